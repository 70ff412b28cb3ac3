//! Also reads Ollama's native lines, which are a choice without the list around it.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Delta;
use crate::draft::{Block, Draft, Echo, parse_arguments};
use crate::wire::{Emit, Parser, argument_text, member};

/// Finish reasons that mean that the server gave up.
const FAILURES: [&str; 3] = ["error", "network_error", "insufficient_system_resource"];

#[derive(Default)]
pub(crate) struct Stream {
    /// Places in the draft.
    text: Option<usize>,
    reasoning: Option<usize>,
    /// Each call's index, if it came with one, and its place.
    calls: Vec<(Option<i64>, usize)>,
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<&'a RawValue>,
    error: Option<Value>,
    message: Option<&'a RawValue>,
    done: Option<bool>,
    done_reason: Option<String>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Piece<'a>>,
    /// The whole reply at once, from a gateway that does not stream.
    message: Option<Piece<'a>>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Piece<'a> {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    thinking: Option<String>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Fragment<'a>>>,
}

#[derive(Deserialize)]
struct Fragment<'a> {
    index: Option<i64>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_cache_hit_tokens: Option<u64>,
    prompt_tokens_details: Option<Cached>,
}

#[derive(Deserialize)]
struct Cached {
    cached_tokens: Option<u64>,
}

impl Parser for Stream {
    fn event(&mut self, data: &[u8], draft: &mut Draft, emit: Emit<'_>) -> serde_json::Result<()> {
        let chunk: Chunk<'_> = serde_json::from_slice(data)?;
        draft.report(chunk.error);
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            self.add(choice.delta.or(choice.message).unwrap_or_default(), draft, emit)?;
            draft.report(choice.error);
            if let Some(reason) = choice.finish_reason.as_deref().filter(|it| FAILURES.contains(it))
            {
                draft.report(Some(json!({"code": reason})));
            }
            draft.set_stop(choice.finish_reason);
        } else if let Some(done) = chunk.done {
            self.add(member(chunk.message)?, draft, emit)?;
            draft.set_stop(chunk.done_reason);
            draft.ended = done;
        }

        let tokens: Tokens = member(chunk.usage).unwrap_or_default();
        let cached = tokens.prompt_tokens_details.and_then(|details| details.cached_tokens);
        let usage = &mut draft.usage;
        for (total, count) in [
            (&mut usage.input_tokens, tokens.prompt_tokens.or(chunk.prompt_eval_count)),
            (&mut usage.cached_tokens, cached.or(tokens.prompt_cache_hit_tokens)),
            (&mut usage.output_tokens, tokens.completion_tokens.or(chunk.eval_count)),
        ] {
            *total = count.unwrap_or(*total);
        }
        Ok(())
    }
}

impl Stream {
    fn add(
        &mut self,
        piece: Piece<'_>,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> serde_json::Result<()> {
        let filled = |text: Option<String>| text.filter(|text| !text.is_empty());
        let reasoning = match filled(piece.reasoning_content) {
            Some(text) => Some((text, Echo::Plain)),
            None => filled(piece.reasoning).or(filled(piece.thinking)).zip(Some(Echo::Never)),
        };
        if let Some((text, echo)) = reasoning {
            emit(Delta::Reasoning(&text));
            grow(&mut self.reasoning, Block::Reasoning { text, echo }, draft);
        }
        if let Some(text) = filled(piece.content).or(filled(piece.refusal)) {
            emit(Delta::Text(&text));
            grow(&mut self.text, Block::text(text), draft);
        }
        for fragment in piece.tool_calls.unwrap_or_default() {
            let function = fragment.function.unwrap_or_default();
            let (id, name) = (fragment.id.unwrap_or_default(), function.name.unwrap_or_default());
            self.merge(fragment.index, id, name, argument_text(function.arguments)?, draft);
        }
        Ok(())
    }

    /// Servers leave out the index or the id, give every call the same one, or repeat the id and
    /// the name in every fragment.
    fn merge(
        &mut self,
        index: Option<i64>,
        id: String,
        name: String,
        more: String,
        draft: &mut Draft,
    ) {
        let latest = || self.calls.iter().rev();
        let with_index = || latest().filter(|(other, _)| index.is_none() || *other == index);
        let has_id = |(_, at): &&(Option<i64>, usize)| match draft.blocks.get(*at) {
            Some(Block::Call { id: other, .. }) => *other == id,
            _ => false,
        };
        let found = match (id.is_empty(), name.is_empty()) {
            (true, true) => with_index().next().or(latest().next()),
            (true, false) => with_index().next(),
            (false, true) => with_index().find(has_id).or(with_index().next()),
            (false, false) => with_index().find(has_id),
        };
        if let Some(Block::Call { id: known_id, name: known_name, arguments }) =
            found.and_then(|&(_, at)| draft.blocks.get_mut(at))
        {
            let named_again = !name.is_empty() && !known_name.is_empty();
            let starts_over = named_again
                && more.starts_with('{')
                && !arguments.is_empty()
                && parse_arguments(arguments).is_some();
            // The same call once more, which must not run twice.
            if starts_over && !id.is_empty() && name == *known_name && more == *arguments {
                return;
            }
            if !starts_over && (!named_again || name == *known_name) {
                arguments.push_str(&more);
                for (known, new) in [(known_id, id), (known_name, name)] {
                    if known.is_empty() {
                        *known = new;
                    }
                }
                return;
            }
        }
        if !(id.is_empty() && name.is_empty() && more.is_empty()) {
            self.calls.push((index, draft.blocks.len()));
            draft.blocks.push(Block::Call { id, name, arguments: more });
        }
    }
}

/// Adds `piece` to the block at `place`, or starts that block with it.
fn grow(place: &mut Option<usize>, mut piece: Block, draft: &mut Draft) {
    match place.and_then(|at| draft.blocks.get_mut(at)) {
        Some(block) => block.body().push_str(piece.body()),
        None => {
            *place = Some(draft.blocks.len());
            draft.blocks.push(piece);
        }
    }
}
