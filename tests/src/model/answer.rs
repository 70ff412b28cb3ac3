//! What a test wants the stand-in to do with one request.

use axum::http::{HeaderMap, HeaderName, StatusCode};
use serde_json::Value;

use super::Seen;
use crate::Gate;

#[derive(Clone, Debug)]
#[must_use]
pub struct Answer {
    pub(super) outcome: Outcome,
    pub(super) headers: HeaderMap,
    pub(super) held: Option<Gate>,
}

#[derive(Clone, Debug)]
pub(super) enum Outcome {
    Reply(Reply),
    Error(StatusCode, String),
    Overflow,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reply {
    pub reasoning: Option<String>,
    pub text: String,
    /// Names and argument text.
    pub calls: Vec<(String, String)>,
    pub out_of_tokens: bool,
    pub cached_tokens: u64,
    pub pace: Pace,
    usage: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pace {
    pub queued: Option<Gate>,
    pub midway: Option<Gate>,
    pub broken_off: bool,
}

impl Reply {
    /// Input tokens, cached ones included, and output tokens.
    pub(super) fn usage(&self, seen: &Seen) -> (u64, u64) {
        let calls: usize = self.calls.iter().map(|(name, text)| name.len() + text.len()).sum();
        let written = self.reasoning.as_ref().map_or(0, String::len) + self.text.len() + calls;
        self.usage.unwrap_or((seen.bytes.div_ceil(3) as u64, written.div_ceil(3) as u64))
    }
}

impl Answer {
    /// A reply that ends properly and holds nothing.
    pub fn empty() -> Self {
        Self::of(Outcome::Reply(Reply::default()))
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::empty().with(|reply| reply.text = text.into())
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::empty().and_call(name, arguments)
    }

    /// A call whose arguments stop inside a string, because the tokens ran out.
    pub fn cut_off_call(name: &str) -> Self {
        Self::empty().and_cut_off_call(name)
    }

    /// `body` is sent as it is: text or a JSON value.
    pub fn error(status: u16, body: impl ToString) -> Self {
        Self::of(Outcome::Error(StatusCode::from_u16(status).unwrap(), body.to_string()))
    }

    /// The format's own error for a request that is larger than the context.
    pub fn overflow() -> Self {
        Self::of(Outcome::Overflow)
    }

    pub fn and_call(self, name: &str, arguments: Value) -> Self {
        self.with(|reply| reply.calls.push((name.into(), arguments.to_string())))
    }

    pub fn and_cut_off_call(self, name: &str) -> Self {
        self.with(|reply| reply.calls.push((name.into(), r#"{"symbol": "贵州"#.into())))
            .out_of_tokens()
    }

    /// Stops for length.
    pub fn out_of_tokens(self) -> Self {
        self.with(|reply| reply.out_of_tokens = true)
    }

    /// Signed in Messages, encrypted in Responses and plain in Chat Completions.
    pub fn with_reasoning(self, text: impl Into<String>) -> Self {
        self.with(|reply| reply.reasoning = Some(text.into()))
    }

    /// Without this, a token is three bytes.
    pub fn with_usage(self, input: u64, output: u64) -> Self {
        self.with(|reply| reply.usage = Some((input, output)))
    }

    /// How many of the input tokens came from the cache.
    pub fn with_cached(self, tokens: u64) -> Self {
        self.with(|reply| reply.cached_tokens = tokens)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        let name: HeaderName = name.parse().unwrap();
        self.headers.insert(name, value.to_string().parse().unwrap());
        self
    }

    /// The connection ends after the first piece of text, or of a call if there is no text.
    pub fn broken_off(self) -> Self {
        self.with(|reply| reply.pace.broken_off = true)
    }

    /// Nothing is sent until the gate opens, not even the status.
    pub fn held(mut self, gate: Gate) -> Self {
        self.held = Some(gate);
        self
    }

    /// The first piece of text is sent at once, and the rest when the gate opens.
    pub fn held_midway(self, gate: Gate) -> Self {
        self.with(|reply| reply.pace.midway = Some(gate))
    }

    /// Only keep-alives are sent until the gate opens.
    pub fn queued(self, gate: Gate) -> Self {
        self.with(|reply| reply.pace.queued = Some(gate))
    }

    fn of(outcome: Outcome) -> Self {
        Self { outcome, headers: HeaderMap::new(), held: None }
    }

    fn with(mut self, change: impl FnOnce(&mut Reply)) -> Self {
        match &mut self.outcome {
            Outcome::Reply(reply) => change(reply),
            Outcome::Error(..) | Outcome::Overflow => panic!("an error has no reply to change"),
        }
        self
    }
}
