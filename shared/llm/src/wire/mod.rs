//! The three wire formats: for each, a request writer and a stream parser that does no I/O.

mod body;
mod call_ids;
mod chat;
mod messages;
mod responses;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::value::RawValue;
use xclaw_core::http::HttpError;
use xclaw_core::settings::Api;

use crate::draft::Draft;
use crate::endpoint::Endpoint;
use crate::sse::EventReader;
use crate::{Delta, Request};

pub(crate) fn request_body(to: &Endpoint, request: Request<'_>) -> serde_json::Result<Vec<u8>> {
    match to.settings.api {
        Api::Messages => messages::request::body(to, request),
        Api::Chat => chat::request::body(to, request),
        Api::Responses => responses::request::body(to, request),
    }
}

type Emit<'a> = &'a mut dyn FnMut(Delta<'_>);

trait Parser: Send {
    /// Adds one event, which is a JSON object, to the draft.
    fn event(&mut self, data: &[u8], draft: &mut Draft, emit: Emit<'_>) -> serde_json::Result<()>;
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum StreamError {
    #[error(transparent)]
    Http(#[from] HttpError),
    /// Skipping the event could drop a digit from the middle of a figure.
    #[error("an event could not be read: {0}")]
    Unreadable(#[from] serde_json::Error),
}

/// Turns a reply's bytes into a [`Draft`].
pub(crate) struct Decoder {
    reader: EventReader,
    parser: Box<dyn Parser>,
    pub draft: Draft,
}

impl Decoder {
    pub(crate) fn new(api: Api) -> Self {
        let parser: Box<dyn Parser> = match api {
            Api::Messages => Box::<messages::stream::Stream>::default(),
            Api::Chat => Box::<chat::stream::Stream>::default(),
            Api::Responses => Box::<responses::stream::Stream>::default(),
        };
        Self { reader: EventReader::default(), parser, draft: Draft::default() }
    }

    pub(crate) fn push(&mut self, chunk: &[u8], emit: Emit<'_>) -> Result<(), StreamError> {
        let mut parsed = Ok(());
        self.reader.push(chunk, &mut |data| {
            if parsed.is_ok() {
                parsed = event(&mut *self.parser, data, &mut self.draft, emit);
            }
        })?;
        Ok(parsed?)
    }

    pub(crate) fn finish(mut self, emit: Emit<'_>) -> Draft {
        // Half an event is what a broken connection leaves; the draft says if the reply was whole.
        self.reader.finish(&mut |data| drop(event(&mut *self.parser, data, &mut self.draft, emit)));
        self.draft
    }
}

fn event(
    parser: &mut dyn Parser,
    data: &[u8],
    draft: &mut Draft,
    emit: Emit<'_>,
) -> serde_json::Result<()> {
    match data {
        _ if draft.ended => {}
        b"[DONE]" => draft.ended = true,
        [b'{', ..] => parser.event(data, draft, &mut |delta| {
            if !matches!(delta, Delta::Text("") | Delta::Reasoning("")) {
                emit(delta);
            }
        })?,
        // Gateways send words such as `ping`.
        _ => {}
    }
    Ok(())
}

/// Reads a member that was left unread until the event's type was known, because an event that we
/// do not know may use the same name for another shape.
fn member<'a, T: Deserialize<'a> + Default>(raw: Option<&'a RawValue>) -> serde_json::Result<T> {
    raw.map_or_else(|| Ok(T::default()), |raw| serde_json::from_str(raw.get()))
}

/// Arguments are JSON text in a string, or (from Ollama) the object itself.
fn argument_text(raw: Option<&RawValue>) -> serde_json::Result<String> {
    match raw {
        Some(raw) if !raw.get().starts_with('"') => Ok(raw.get().into()),
        quoted => member(quoted),
    }
}
