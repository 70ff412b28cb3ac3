//! What a model call counts for in the budgets.

use xclaw_core::repo::usage::Usage;
use xclaw_core::text;
use xclaw_llm::{Message, Part, Reply, Request};

use crate::context::history;

/// What the provider says that a call cost, or an estimate: a silent one must not escape the budgets.
pub(crate) fn of(request: &Request<'_>, reply: &Reply) -> Usage {
    if reply.usage.tokens() > 0 { reply.usage } else { estimate(request, reply.parts.clone()) }
}

pub(crate) fn estimate(request: &Request<'_>, parts: Vec<Part>) -> Usage {
    let tools = serde_json::to_string(request.tools).unwrap_or_default();
    let prefix = text::estimate_tokens(request.system) + text::estimate_tokens(&tools);
    Usage {
        input_tokens: prefix + history::estimate_tokens(request.messages),
        cached_tokens: 0,
        output_tokens: history::estimate_tokens(&[Message::Assistant { parts }]),
        calls: 1,
    }
}
