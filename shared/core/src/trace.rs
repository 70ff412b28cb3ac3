//! One id on every log line about one message or job, in whichever process.
//!
//! The id is never stored or sent: each process works it out from the message. For a message from a
//! person, it is the id of its turn.

use std::fmt::Display;

use tracing::Span;

const NAME: &str = "trace";

/// Marks log lines with `id`, at every log level.
pub fn span(id: &dyn Display) -> Span {
    tracing::error_span!(NAME, trace_id = %id)
}

/// The same, for work that may be a part of something that has its id already.
pub fn current_or(id: &dyn Display) -> Span {
    let current = Span::current();
    if current.metadata().is_some_and(|span| span.name() == NAME) { current } else { span(id) }
}
