//! The one place that keeps a list of messages valid for every provider.

use xclaw_core::text;
use xclaw_llm::{Message, Part, ToolResult};

use crate::notices;

/// About what providers count for a phone's screenshot, once they have scaled it down.
const IMAGE_TOKENS: u64 = 1600;

/// Removes signed reasoning, which is worthless once anything before it has changed. Plain
/// reasoning stays: DeepSeek refuses a history without it.
pub(crate) fn unsign(messages: &mut Vec<Message>) {
    messages.retain_mut(|message| {
        let Message::Assistant { parts } = message else { return true };
        parts.retain(|part| !matches!(part, Part::Reasoning(thought) if thought.signed.is_some()));
        !parts.is_empty()
    });
}

/// Gives every call exactly one result, straight after it, and drops empty messages and results
/// without a call. A sound history comes back unchanged.
pub(crate) fn repair(messages: Vec<Message>) -> Vec<Message> {
    let mut repaired = Vec::with_capacity(messages.len());
    let mut messages = messages.into_iter().peekable();
    while let Some(message) = messages.next() {
        match message {
            Message::User { text } if text.trim().is_empty() => {}
            Message::User { .. } | Message::Images { .. } => repaired.push(message),
            Message::Results { .. } => {}
            Message::Assistant { parts } => {
                let mut found = Vec::new();
                while let Some(Message::Results { results }) =
                    messages.next_if(|next| matches!(next, Message::Results { .. }))
                {
                    found.extend(results);
                }
                let results = results_for(&parts, found);
                let speaks = |part: &Part| matches!(part, Part::Text { text, .. } if !text.trim().is_empty());
                if !results.is_empty() {
                    repaired.extend([Message::Assistant { parts }, Message::Results { results }]);
                } else if parts.iter().any(speaks) {
                    repaired.push(Message::Assistant { parts });
                }
            }
        }
    }
    repaired
}

fn results_for(parts: &[Part], mut found: Vec<ToolResult>) -> Vec<ToolResult> {
    let mut results = Vec::new();
    for part in parts {
        let Part::Call(call) = part else { continue };
        results.push(match found.iter().position(|result| result.call_id == call.id) {
            Some(at) => found.remove(at),
            None => ToolResult {
                call_id: call.id.clone(),
                text: notices::RESULT_LOST.into(),
                is_error: true,
            },
        });
    }
    results
}

pub(crate) fn estimate_tokens(messages: &[Message]) -> u64 {
    let of_part = |part: &Part| match part {
        Part::Text { text, .. } => text::estimate_tokens(text),
        Part::Reasoning(thought) => text::estimate_tokens(&thought.text),
        Part::Call(call) => {
            text::estimate_tokens(&serde_json::to_string(&call.arguments).unwrap_or_default()) + 10
        }
    };
    let of_message = |message: &Message| match message {
        Message::User { text } => text::estimate_tokens(text),
        Message::Images { images } => images.len() as u64 * IMAGE_TOKENS,
        Message::Assistant { parts } => parts.iter().map(of_part).sum(),
        Message::Results { results } => {
            results.iter().map(|r| text::estimate_tokens(&r.text)).sum()
        }
    };
    messages.iter().map(|message| of_message(message) + 4).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use xclaw_llm::ToolCall;

    use super::*;

    fn message() -> impl Strategy<Value = Message> {
        let text = || prop::sample::select(vec!["", " ", "茅台"]).prop_map(String::from);
        let ids = || prop::sample::subsequence(vec!["a", "b", "c"], 0..=3).prop_shuffle();
        let call = |id: &str| {
            Part::Call(ToolCall { id: id.into(), name: "t".into(), arguments: <_>::default() })
        };
        let result =
            |id: &str| ToolResult { call_id: id.into(), text: format!("of {id}"), is_error: false };
        prop_oneof![
            text().prop_map(|text| Message::User { text }),
            (text(), ids()).prop_map(move |(text, ids)| Message::Assistant {
                parts: [Part::text(text)].into_iter().chain(ids.into_iter().map(call)).collect(),
            }),
            ids().prop_map(move |ids| Message::Results {
                results: ids.into_iter().map(result).collect()
            }),
        ]
    }

    fn call_ids(message: Option<&Message>) -> Vec<&str> {
        let Some(Message::Assistant { parts }) = message else { return Vec::new() };
        parts
            .iter()
            .filter_map(|p| if let Part::Call(call) = p { Some(&*call.id) } else { None })
            .collect()
    }

    fn result_ids(message: Option<&Message>) -> Vec<&str> {
        let Some(Message::Results { results }) = message else { return Vec::new() };
        results.iter().map(|result| &*result.call_id).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_history_comes_out_paired_and_keeps_its_calls(broken in prop::collection::vec(message(), 0..12)) {
            let repaired = repair(broken.clone());
            prop_assert!(result_ids(repaired.first()).is_empty());
            for at in 0..repaired.len() {
                prop_assert_eq!(call_ids(repaired.get(at)), result_ids(repaired.get(at + 1)));
            }
            let calls = |history: &[Message]| history.iter().map(|m| call_ids(Some(m)).len()).sum::<usize>();
            prop_assert_eq!(calls(&repaired), calls(&broken));
            prop_assert_eq!(repair(repaired.clone()), repaired);
        }
    }
}
