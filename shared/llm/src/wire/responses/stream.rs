//! Deltas are for showing; each item is replaced by its whole form once that comes.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Delta;
use crate::draft::{Block, Draft, Echo};
use crate::wire::{Emit, Parser, argument_text, member};

const MESSAGE: &str = "message";
const REASONING: &str = "reasoning";
const CALL: &str = "function_call";

/// One slot for each block of the draft.
#[derive(Default)]
pub(crate) struct Stream(Vec<Slot>);

struct Slot {
    kind: &'static str,
    /// llama.cpp gives calls none.
    id: Option<String>,
    done: bool,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    item: Option<&'a RawValue>,
    item_id: Option<&'a RawValue>,
    delta: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Response<'a> {
    status: Option<String>,
    #[serde(borrow)]
    output: Option<Vec<&'a RawValue>>,
    usage: Option<&'a RawValue>,
    incomplete_details: Option<Incomplete>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Tag<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
struct Item<'a> {
    id: Option<String>,
    phase: Option<String>,
    content: Option<Vec<Value>>,
    summary: Option<Vec<Value>>,
    encrypted_content: Option<String>,
    call_id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<Cached>,
}

#[derive(Deserialize)]
struct Cached {
    cached_tokens: Option<u64>,
}

impl Parser for Stream {
    fn event(&mut self, data: &[u8], draft: &mut Draft, emit: Emit<'_>) -> serde_json::Result<()> {
        let mut event: Event<'_> = serde_json::from_slice(data)?;
        draft.report(event.error.take());
        match event.kind.strip_prefix("response.").unwrap_or(&event.kind) {
            "output_item.added" => self.item(event.item, false, draft, emit)?,
            "output_item.done" => self.item(event.item, true, draft, emit)?,
            "output_text.delta" | "refusal.delta" => self.delta(MESSAGE, &event, draft, emit)?,
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.delta(REASONING, &event, draft, emit)?;
            }
            "function_call_arguments.delta" => self.delta(CALL, &event, draft, emit)?,
            status @ ("completed" | "incomplete" | "failed") => {
                self.end(status, member(event.response)?, draft, emit)?;
            }
            "error" => draft.report(Some(serde_json::from_slice(data)?)),
            // The whole reply at once, from a gateway that does not stream.
            "" => {
                let mut response: Response<'_> = serde_json::from_slice(data).unwrap_or_default();
                if let (Some(status), Some(_)) = (response.status.take(), &response.output) {
                    self.end(&status, response, draft, emit)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Stream {
    /// The places of the unfinished items of a kind, narrowed to the one with `id` if there is one.
    fn open(&self, kind: &str, id: Option<&str>) -> Vec<usize> {
        let open = || self.0.iter().zip(0..).filter(|(slot, _)| slot.kind == kind && !slot.done);
        match open().find(|(slot, _)| id.is_some() && slot.id.as_deref() == id) {
            Some((_, at)) => vec![at],
            None => open().map(|(_, at)| at).collect(),
        }
    }

    fn item(
        &mut self,
        raw: Option<&RawValue>,
        done: bool,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> serde_json::Result<()> {
        let tag: Tag<'_> = member(raw)?;
        let Some(kind) = [MESSAGE, REASONING, CALL].into_iter().find(|kind| tag.kind == *kind)
        else {
            return Ok(());
        };
        let item: Item<'_> = member(raw)?;
        let slot = Slot { kind, id: item.id.clone().filter(|id| !id.is_empty()), done };
        let mut block = block(kind, item, done)?;
        let place = if done { self.open(kind, slot.id.as_deref()).first().copied() } else { None };
        let Some(at) = place else {
            show(kind, block.body(), emit);
            self.0.push(slot);
            draft.blocks.push(block);
            return Ok(());
        };
        let streamed = std::mem::take(draft.blocks[at].body());
        if block.body().is_empty() {
            *block.body() = streamed;
        } else if let Some(unshown) = block.body().strip_prefix(&streamed) {
            show(kind, unshown, emit);
        }
        (self.0[at], draft.blocks[at]) = (slot, block);
        Ok(())
    }

    fn delta(
        &mut self,
        kind: &'static str,
        event: &Event<'_>,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> serde_json::Result<()> {
        let (text, id): (String, Option<String>) = (member(event.delta)?, member(event.item_id)?);
        show(kind, &text, emit);
        let at = match self.open(kind, id.as_deref()).last() {
            Some(&at) => at,
            None => {
                self.0.push(Slot { kind, id, done: false });
                draft.blocks.push(block(kind, Item::default(), false)?);
                self.0.len() - 1
            }
        };
        draft.blocks[at].body().push_str(&text);
        Ok(())
    }

    fn end(
        &mut self,
        status: &str,
        response: Response<'_>,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> serde_json::Result<()> {
        if self.0.iter().all(|slot| !slot.done) {
            for item in response.output.unwrap_or_default() {
                self.item(Some(item), true, draft, emit)?;
            }
        }
        for (block, next) in draft.blocks.iter_mut().zip(self.0.iter().skip(1)) {
            if let (Block::Reasoning { echo: Echo::Signed(signed), .. }, Some(id)) =
                (block, &next.id)
            {
                signed["next"] = json!({next.kind: id});
            }
        }

        let tokens: Tokens = member(response.usage).unwrap_or_default();
        let cached = tokens.input_tokens_details.and_then(|details| details.cached_tokens);
        draft.usage.input_tokens = tokens.input_tokens.unwrap_or_default();
        draft.usage.cached_tokens = cached.unwrap_or_default();
        draft.usage.output_tokens = tokens.output_tokens.unwrap_or_default();
        draft.report(response.error);
        draft.report((status == "failed").then(|| json!({"code": status})));
        let filtered = response.incomplete_details.and_then(|details| details.reason);
        draft.set_stop(filtered.filter(|why| why == "content_filter").or(Some(status.into())));
        draft.ended = true;
        Ok(())
    }
}

fn show(kind: &str, text: &str, emit: Emit<'_>) {
    match kind {
        MESSAGE => emit(Delta::Text(text)),
        REASONING => emit(Delta::Reasoning(text)),
        _ => {}
    }
}

/// An item that is not `done` gives an empty block, for its deltas to fill.
fn block(kind: &str, item: Item<'_>, done: bool) -> serde_json::Result<Block> {
    let (content, summary) = (item.content.unwrap_or_default(), item.summary.unwrap_or_default());
    let text = |parts: &[Value], separator: &str| {
        let texts =
            parts.iter().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
        texts.filter(|_| done).collect::<Vec<_>>().join(separator)
    };
    Ok(match kind {
        MESSAGE => Block::Text { text: text(&content, ""), phase: item.phase },
        CALL => Block::Call {
            id: item.call_id.unwrap_or_default(),
            name: item.name.unwrap_or_default(),
            arguments: argument_text(item.arguments.filter(|_| done))?,
        },
        _ => {
            let text = text(if summary.is_empty() { &content } else { &summary }, "\n\n");
            let encrypted = item.encrypted_content.filter(|encrypted| !encrypted.is_empty());
            // Nothing is stored with the provider, so an id alone would refer to nothing.
            if !done || (encrypted.is_none() && content.is_empty()) {
                return Ok(Block::Reasoning { text, echo: Echo::Never });
            }
            let mut replay = json!({"type": REASONING, "summary": summary});
            let content = (!content.is_empty()).then_some(content);
            let members: [(_, Value); 3] = [
                ("id", item.id.into()),
                ("encrypted_content", encrypted.into()),
                ("content", content.into()),
            ];
            for (name, value) in members.into_iter().filter(|(_, value)| !value.is_null()) {
                replay[name] = value;
            }
            Block::Reasoning { text, echo: Echo::Signed(json!({"item": replay})) }
        }
    })
}
