//! The faults that the workload is run through.

use std::time::Duration;

use xclaw_testkit::proxy::Fault::{
    CutOff, Fail, Garbage, Hang, HangAfter, Json, Lost, Page, Reset, Throttle, Truncate,
};
use xclaw_testkit::proxy::Peer::{DynamoDb, Model, Platform, Scheduler, Source, Sqs};
use xclaw_testkit::proxy::{Peer, Rule, When};

use super::orders::DEEDS;
use super::scene::Backend;
use super::workload::Case;
use super::{each, is_wide};

const PLATFORMS: [&str; 5] = ["feishu", "wecom", "qq", "dingtalk", "wechat_mp"];
const EVERY_PEER: [Peer; 6] = [Model, Source, Platform, DynamoDb, Sqs, Scheduler];
const OUTSIDE: [Peer; 3] = [Model, Source, Platform];
/// Longer than any client goes on retrying in place.
const OUTAGE: Duration = Duration::from_secs(4);

/// Each set of rules on each back end that has its peers. The platforms take turns.
fn on_both(plans: impl IntoIterator<Item = Vec<Rule>>) -> Vec<Case> {
    let (mut cases, mut platforms) = (Vec::new(), PLATFORMS.into_iter().cycle());
    for rules in plans {
        let mut peers = rules.iter().flat_map(|rule| &rule.peers);
        let is_for_aws = peers.all(|peer| !OUTSIDE.contains(peer));
        for backend in Backend::at_hand() {
            if backend == Backend::Aws || !is_for_aws {
                let chosen = platforms.by_ref().take(if is_wide() { PLATFORMS.len() } else { 1 });
                cases.extend(chosen.map(|platform| Case::new(backend, platform, &rules)));
            }
        }
    }
    cases
}

/// A case for each call that the workload makes on `backend` when nothing fails.
async fn sweep(backend: Backend, rule: impl Fn(usize) -> Rule) -> Vec<Case> {
    let calls = Case::new(backend, PLATFORMS[0], &[]).run().await;
    let case = |nth: usize| Case::new(backend, PLATFORMS[nth % PLATFORMS.len()], &[rule(nth)]);
    (1..=calls).map(case).collect()
}

// One test, so that all the cases wait out their leases together.
#[tokio::test(flavor = "multi_thread")]
async fn nothing_acknowledged_is_lost_and_no_effect_happens_twice() {
    let cases = [kills().await, hangs_and_outages().await, failed_first_tries()].concat();
    each(&cases, async |case| _ = case.run().await).await;
}

fn failed_first_tries() -> Vec<Case> {
    let first_try = |peers: &[Peer], fault| vec![Rule::new(peers, fault, When::FirstTry)];
    let mut plans = vec![
        first_try(&EVERY_PEER, Throttle),
        first_try(&EVERY_PEER, Lost),
        first_try(&EVERY_PEER, CutOff),
        // The clients of SQS and Scheduler leave garbage to a later call, which is a first try again.
        first_try(&[Model, Source, Platform, DynamoDb], Garbage),
    ];
    if is_wide() {
        plans.extend([Reset, Fail].map(|fault| first_try(&EVERY_PEER, fault)));
        plans.extend([Page, Json, Truncate].map(|fault| first_try(&OUTSIDE, fault)));
    }
    let mut cases = on_both(plans);
    // JSON that is not the platform's must not pass for its word that a message arrived.
    let foreign = first_try(&[Model, Platform], Json);
    cases.extend(PLATFORMS.map(|platform| Case::new(Backend::Sqlite, platform, &foreign)));
    cases
}

async fn hangs_and_outages() -> Vec<Case> {
    let down = |peer, fault, from| Rule::new(&[peer], fault, When::Outage { from, lasts: OUTAGE });
    let hanging = |fault| EVERY_PEER.map(|peer| Rule::new(&[peer], fault, When::Nth(1))).to_vec();
    let mut plans = vec![
        hanging(Hang),
        // The model fails with tools' work behind it, which its reply must own up to.
        vec![down(Model, Fail, 1).mentioning(DEEDS[0])],
        vec![down(Platform, Reset, 1)],
        vec![down(DynamoDb, Throttle, 1)],
        vec![down(DynamoDb, Lost, 1).mentioning(DEEDS[0])],
        vec![down(Sqs, Fail, 1)],
    ];
    if is_wide() {
        plans.extend([hanging(HangAfter), vec![down(Scheduler, Fail, 1)]]);
    }
    let mut cases = on_both(plans);
    if is_wide() && Backend::at_hand().contains(&Backend::Aws) {
        let rule = |from: usize| Rule {
            peers: vec![DynamoDb, Sqs],
            ..down(DynamoDb, [Throttle, Fail, Lost][from % 3], from)
        };
        cases.extend(sweep(Backend::Aws, rule).await);
    }
    cases
}

async fn kills() -> Vec<Case> {
    let after = |peer, text| vec![Rule::new(&[peer], HangAfter, When::Nth(1)).mentioning(text)];
    let mut cases = on_both([
        after(Source, ""),
        after(Model, DEEDS[0]),
        after(Platform, DEEDS[0]),
        after(DynamoDb, DEEDS[0]),
        after(Scheduler, "ScheduleExpression"),
        after(Sqs, r#"manual\":true"#),
    ]);
    for backend in Backend::at_hand().into_iter().filter(|_| is_wide()) {
        let rule = |nth| Rule::new(&EVERY_PEER, HangAfter, When::Nth(nth));
        cases.extend(sweep(backend, rule).await);
    }
    cases.iter_mut().for_each(|case| case.kills = true);
    cases
}
