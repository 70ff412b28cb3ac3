//! Cuts a reply's bytes into events: server-sent events, lines of JSON, or one JSON document.

use std::mem;

use serde::de::IgnoredAny;
use xclaw_core::http::HttpError;
use xclaw_core::limits::REPLY_BYTES;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Works on bytes, because a chunk may end inside a character.
#[derive(Default)]
pub(crate) struct EventReader {
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    data: Vec<u8>,
    after_cr: bool,
    /// Decided by the first line that holds anything.
    framing: Option<Framing>,
    total: usize,
}

#[derive(Clone, Copy)]
enum Framing {
    Events,
    JsonLines,
    /// JSON over several lines, which only the end of the reply completes.
    Document,
}

impl EventReader {
    /// Calls `on_event` with the data of each event that `chunk` completes.
    pub(crate) fn push(
        &mut self,
        mut chunk: &[u8],
        on_event: &mut impl FnMut(&[u8]),
    ) -> Result<(), HttpError> {
        self.total += chunk.len();
        if self.total > REPLY_BYTES {
            return Err(HttpError::TooLarge);
        }
        while let Some(&first) = chunk.first() {
            if mem::take(&mut self.after_cr) && first == b'\n' {
                chunk = &chunk[1..];
                continue;
            }
            let Some(end) = chunk.iter().position(|byte| matches!(byte, b'\r' | b'\n')) else {
                self.line.extend_from_slice(chunk);
                break;
            };
            self.line.extend_from_slice(&chunk[..end]);
            self.end_line(on_event);
            self.after_cr = chunk[end] == b'\r';
            chunk = &chunk[end + 1..];
        }
        Ok(())
    }

    /// Hands over what the reply ended on without a blank line.
    pub(crate) fn finish(&mut self, on_event: &mut impl FnMut(&[u8])) {
        self.end_line(on_event);
        dispatch(&mut self.data, on_event);
    }

    fn end_line(&mut self, on_event: &mut impl FnMut(&[u8])) {
        let mut line = self.line.as_slice();
        if self.framing.is_none() {
            line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_start();
            self.framing = match line.first() {
                None => None,
                Some(b'{') if serde_json::from_slice::<IgnoredAny>(line).is_ok() => {
                    Some(Framing::JsonLines)
                }
                Some(b'{') => Some(Framing::Document),
                Some(_) => Some(Framing::Events),
            };
        }
        let (data, ends_event) = match self.framing {
            None => (None, false),
            // An error can come as bare JSON after keep-alive comments.
            Some(Framing::Events) if line.starts_with(b"{") => (Some(line), true),
            Some(Framing::Events) => (line.strip_prefix(b"data:"), line.is_empty()),
            Some(Framing::JsonLines) => (Some(line), true),
            Some(Framing::Document) => (Some(line), false),
        };
        if let Some(data) = data {
            self.data.extend_from_slice(data.strip_prefix(b" ").unwrap_or(data));
            self.data.push(b'\n');
        }
        if ends_event {
            dispatch(&mut self.data, on_event);
        }
        self.line.clear();
    }
}

fn dispatch(data: &mut Vec<u8>, on_event: &mut impl FnMut(&[u8])) {
    let event = data.trim_ascii();
    if !event.is_empty() {
        on_event(event);
    }
    data.clear();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The events of `body`, which must not depend on how it is cut.
    fn events(body: &str) -> Vec<String> {
        let read = |size: usize| {
            let mut events = Vec::new();
            let mut keep = |data: &[u8]| events.push(String::from_utf8(data.to_vec()).unwrap());
            let mut reader = EventReader::default();
            body.as_bytes().chunks(size).for_each(|chunk| reader.push(chunk, &mut keep).unwrap());
            reader.finish(&mut keep);
            events
        };
        (1..body.len()).for_each(|size| assert_eq!(read(size), read(body.len())));
        read(body.len())
    }

    #[test]
    fn every_line_ending_gives_the_same_events() {
        let body =
            "\u{feff}data: 茅台\n\n: wait\n\nevent: x\nid: 1\ndata:a\ndata: b\n\ndata:\n\ndata: c";
        for ending in ["\n", "\r", "\r\n"] {
            assert_eq!(events(&body.replace('\n', ending)), ["茅台", "a\nb", "c"]);
        }
    }

    #[test]
    fn bare_json_is_read_by_the_line_or_as_one_document() {
        assert_eq!(events("\n{\"a\":1}\n\n{\"b\":2}"), [r#"{"a":1}"#, r#"{"b":2}"#]);
        assert_eq!(events("{\n\"a\":\n\n{}\n}\n"), ["{\n\"a\":\n\n{}\n}"]);
        assert_eq!(events(": wait\n\n{\"a\":1}\n"), [r#"{"a":1}"#]);
    }

    #[test]
    fn a_reply_over_the_limit_is_refused() {
        let mut reader = EventReader::default();
        assert_eq!(reader.push(&vec![b'x'; REPLY_BYTES], &mut |_| {}), Ok(()));
        assert_eq!(reader.push(b"x", &mut |_| {}), Err(HttpError::TooLarge));
    }
}
