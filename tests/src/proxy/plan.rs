//! Which calls are spoilt.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Call, Fault, Peer};

/// Of the rules that would spoil a call, the first does.
#[derive(Clone, Debug)]
pub struct Rule {
    pub peers: Vec<Peer>,
    pub fault: Fault,
    pub when: When,
    /// The rule sees only the calls whose body has this text.
    pub mention: &'static str,
}

/// Calls are counted from 1, among those that the rule sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    /// Every call that has not been made before, so that only retries get through.
    FirstTry,
    Nth(usize),
    Outage {
        from: usize,
        lasts: Duration,
    },
}

impl Rule {
    pub fn new(peers: &[Peer], fault: Fault, when: When) -> Self {
        Self { peers: peers.into(), fault, when, mention: "" }
    }

    #[must_use]
    pub fn mentioning(self, mention: &'static str) -> Self {
        Self { mention, ..self }
    }
}

#[derive(Default)]
pub(super) struct Plan {
    rules: Vec<(Rule, Progress)>,
    pub calls: usize,
}

#[derive(Default)]
struct Progress {
    calls: usize,
    tried: HashSet<BTreeSet<String>>,
    down_until: Option<Instant>,
}

impl Progress {
    fn is_down(&self) -> bool {
        self.down_until.is_some_and(|until| Instant::now() < until)
    }
}

impl Plan {
    pub(super) fn new(rules: &[Rule]) -> Self {
        Self { rules: rules.iter().map(|rule| (rule.clone(), <_>::default())).collect(), calls: 0 }
    }

    pub(super) fn judge(&mut self, peer: Peer, call: &Call) -> Option<Fault> {
        self.calls += 1;
        let body = String::from_utf8_lossy(&call.body);
        let mut verdict = None;
        for (rule, progress) in &mut self.rules {
            if !rule.peers.contains(&peer) || !body.contains(rule.mention) {
                continue;
            }
            progress.calls += 1;
            let strikes = match rule.when {
                When::Always => true,
                When::FirstTry => progress.tried.insert(gist(call)),
                When::Nth(nth) => progress.calls == nth,
                When::Outage { from, lasts } => {
                    if progress.calls == from {
                        progress.down_until = Some(Instant::now() + lasts);
                    }
                    progress.is_down()
                }
            };
            verdict = verdict.or(strikes.then_some(rule.fault));
        }
        verdict
    }

    /// The fault of an outage that `peer` is in.
    pub(super) fn outage(&self, peer: Peer) -> Option<Fault> {
        let mut down = self.rules.iter().filter(|(_, progress)| progress.is_down());
        down.find(|(rule, _)| rule.peers.contains(&peer)).map(|(rule, _)| rule.fault)
    }
}

/// The words that a call shares with its retries, which differ in the order of their fields, their
/// request token and the present second.
fn gist(call: &Call) -> BTreeSet<String> {
    let mut body: Value = serde_json::from_slice(&call.body).unwrap_or_default();
    body.as_object_mut().and_then(|body| body.remove("ClientRequestToken"));
    let text = format!("{} {} {} {body}", call.method, call.target, call.operation());
    let is_second = |word: &str| word.len() == 10 && word.bytes().all(|it| it.is_ascii_digit());
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !is_second(word)).map(String::from).collect()
}
