//! Writes a request's JSON member by member, so that the history is never copied into a tree.

use serde::Serialize;
use serde_json::{Map, Value};

pub(super) struct Body<'a> {
    bytes: Vec<u8>,
    extra: &'a Map<String, Value>,
}

impl<'a> Body<'a> {
    /// A member of `extra` replaces ours of that name, and a null one removes it.
    pub(super) fn new(extra: &'a Map<String, Value>) -> Self {
        let mut bytes = Vec::with_capacity(16 * 1024);
        bytes.push(b'{');
        Self { bytes, extra }
    }

    pub(super) fn set(&mut self, name: &str, value: impl Serialize) -> serde_json::Result<()> {
        if self.extra.contains_key(name) { Ok(()) } else { self.write(name, value) }
    }

    pub(super) fn set_some(
        &mut self,
        name: &str,
        value: Option<impl Serialize>,
    ) -> serde_json::Result<()> {
        value.map_or(Ok(()), |value| self.set(name, value))
    }

    pub(super) fn finish(mut self) -> serde_json::Result<Vec<u8>> {
        for (name, value) in self.extra.iter().filter(|(_, value)| !value.is_null()) {
            self.write(name, value)?;
        }
        self.bytes.push(b'}');
        Ok(self.bytes)
    }

    fn write(&mut self, name: &str, value: impl Serialize) -> serde_json::Result<()> {
        if self.bytes.len() > 1 {
            self.bytes.push(b',');
        }
        serde_json::to_writer(&mut self.bytes, name)?;
        self.bytes.push(b':');
        serde_json::to_writer(&mut self.bytes, &value)
    }
}

/// `None` for blank text, which providers refuse.
pub(super) fn filled(text: &str) -> Option<&str> {
    (!text.trim_start().is_empty()).then_some(text)
}
