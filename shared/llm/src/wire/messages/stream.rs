use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Delta;
use crate::draft::{Block, Draft, Echo};
use crate::wire::{Emit, Parser, argument_text, member};

#[derive(Default)]
pub(crate) struct Stream {
    /// From the provider's index to a place in the draft.
    places: HashMap<u64, usize>,
    /// Input tokens that the cache had no part in, and those written to it.
    fresh_tokens: u64,
    written_tokens: u64,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    index: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    content_block: Option<&'a RawValue>,
    delta: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<Vec<Piece<'a>>>,
    stop_reason: Option<String>,
    usage: Option<&'a RawValue>,
}

/// A block, or a delta to one.
#[derive(Default, Deserialize)]
struct Piece<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    text: Option<String>,
    thinking: Option<String>,
    signature: Option<String>,
    data: Option<String>,
    id: Option<String>,
    name: Option<String>,
    input: Option<&'a RawValue>,
    partial_json: Option<String>,
}

#[derive(Default, Deserialize)]
struct Tokens {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Parser for Stream {
    fn event(&mut self, data: &[u8], draft: &mut Draft, emit: Emit<'_>) -> serde_json::Result<()> {
        let event: Event<'_> = serde_json::from_slice(data)?;
        draft.report(event.error);
        match &*event.kind {
            "message_start" => self.count(member::<Message<'_>>(event.message)?.usage, draft),
            "content_block_start" => {
                let index = member(event.index)?;
                self.places.remove(&index);
                if let Some(block) = start(member(event.content_block)?, emit)? {
                    self.places.insert(index, draft.blocks.len());
                    draft.blocks.push(block);
                }
            }
            "content_block_delta" => {
                let (index, delta): (u64, Piece<'_>) = (member(event.index)?, member(event.delta)?);
                if delta.kind == "text_delta" && !self.places.contains_key(&index) {
                    self.places.insert(index, draft.blocks.len());
                    draft.blocks.push(Block::text(String::new()));
                }
                if let Some(block) =
                    self.places.get(&index).and_then(|&at| draft.blocks.get_mut(at))
                {
                    extend(block, delta, emit);
                }
            }
            "message_delta" => {
                draft.set_stop(member::<Message<'_>>(event.delta)?.stop_reason);
                self.count(event.usage, draft);
            }
            "message_stop" => draft.ended = true,
            // The whole reply at once, from a gateway that does not stream.
            "message" => {
                let message: Message<'_> = serde_json::from_slice(data)?;
                for piece in message.content.unwrap_or_default() {
                    draft.blocks.extend(start(piece, emit)?);
                }
                draft.set_stop(message.stop_reason);
                self.count(message.usage, draft);
            }
            "error" => draft.report(Some(serde_json::from_slice(data)?)),
            _ => {}
        }
        Ok(())
    }
}

impl Stream {
    /// Counts are totals so far, and each event may give only some of them.
    fn count(&mut self, usage: Option<&RawValue>, draft: &mut Draft) {
        let tokens: Tokens = member(usage).unwrap_or_default();
        let usage = &mut draft.usage;
        self.fresh_tokens = tokens.input_tokens.unwrap_or(self.fresh_tokens);
        self.written_tokens = tokens.cache_creation_input_tokens.unwrap_or(self.written_tokens);
        usage.cached_tokens = tokens.cache_read_input_tokens.unwrap_or(usage.cached_tokens);
        usage.output_tokens = tokens.output_tokens.unwrap_or(usage.output_tokens);
        usage.input_tokens = self
            .fresh_tokens
            .saturating_add(self.written_tokens)
            .saturating_add(usage.cached_tokens);
    }
}

fn start(piece: Piece<'_>, emit: Emit<'_>) -> serde_json::Result<Option<Block>> {
    Ok(Some(match &*piece.kind {
        "text" => {
            let text = piece.text.unwrap_or_default();
            emit(Delta::Text(&text));
            Block::text(text)
        }
        "thinking" => {
            let text = piece.thinking.unwrap_or_default();
            emit(Delta::Reasoning(&text));
            let signed = json!({"signature": piece.signature.unwrap_or_default()});
            Block::Reasoning { text, echo: Echo::Signed(signed) }
        }
        "redacted_thinking" => Block::Reasoning {
            text: String::new(),
            echo: Echo::Signed(json!({"data": piece.data})),
        },
        "tool_use" => {
            // In a stream, `{}` only holds the place of the deltas.
            let input = argument_text(piece.input)?;
            Block::Call {
                id: piece.id.unwrap_or_default(),
                name: piece.name.unwrap_or_default(),
                arguments: if input.split_whitespace().collect::<String>() == "{}" {
                    String::new()
                } else {
                    input
                },
            }
        }
        _ => return Ok(None),
    }))
}

fn extend(block: &mut Block, delta: Piece<'_>, emit: Emit<'_>) {
    let piece = match block {
        Block::Text { .. } => delta.text.inspect(|text| emit(Delta::Text(text))),
        Block::Reasoning { echo, .. } => {
            if let (Echo::Signed(signed), Some(more)) = (echo, delta.signature)
                && let Some(Value::String(signature)) = signed.get_mut("signature")
            {
                signature.push_str(&more);
            }
            delta.thinking.inspect(|text| emit(Delta::Reasoning(text)))
        }
        Block::Call { .. } => delta.partial_json,
    };
    block.body().push_str(&piece.unwrap_or_default());
}
