//! A request in no particular format, and the rules that all formats share.

use std::collections::HashSet;

use axum::http::HeaderMap;
use serde_json::Value;

use super::{chat, messages, require, responses, string};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Messages,
    Chat,
    Responses,
}

impl Format {
    pub(super) fn of(path: &str) -> Option<Self> {
        let ends = [
            ("/messages", Self::Messages),
            ("/chat/completions", Self::Chat),
            ("/responses", Self::Responses),
        ];
        ends.into_iter().find_map(|(end, format)| path.ends_with(end).then_some(format))
    }
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub format: Format,
    pub path: String,
    pub headers: HeaderMap,
    /// The size of the body.
    pub bytes: usize,
    pub body: Value,
    pub model: String,
    pub system: String,
    /// The tools' names.
    pub tools: Vec<String>,
    /// The same in every format: neighbours with one role are one message, their texts a blank line
    /// apart, and results are a message of their own.
    pub messages: Vec<SeenMessage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SeenMessage {
    pub role: Role,
    pub text: String,
    /// The content of each.
    pub images: Vec<Vec<u8>>,
    /// Empty when none was passed back.
    pub reasoning: String,
    pub calls: Vec<SeenCall>,
    pub results: Vec<SeenResult>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SeenCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenResult {
    pub call_id: String,
    pub text: String,
    /// Only the Messages format can say so.
    pub is_error: bool,
}

impl Seen {
    /// Empty if no user has spoken.
    pub fn last_user_text(&self) -> &str {
        let last = self.messages.iter().rfind(|message| message.role == Role::User);
        last.map_or("", |message| &message.text)
    }

    /// The results since the last assistant message.
    pub fn last_results(&self) -> &[SeenResult] {
        let mut since = self.messages.iter().rev().take_while(|last| last.role != Role::Assistant);
        since.find(|message| message.role == Role::Tool).map_or(&[], |message| &message.results)
    }

    pub(super) fn read(
        format: Format,
        path: &str,
        headers: HeaderMap,
        bytes: &[u8],
    ) -> Result<Self, String> {
        let body: Value =
            serde_json::from_slice(bytes).map_err(|why| format!("bad JSON: {why}"))?;
        require(body["stream"] == true, "the stand-in only streams")?;
        let prompt = match format {
            Format::Messages => messages::read(&body, &headers),
            Format::Chat => chat::read(&body),
            Format::Responses => responses::read(&body),
        }?;
        prompt.check()?;
        let Prompt { system, tools, messages } = prompt;
        let (path, model, bytes) = (path.into(), string(&body, "model")?.into(), bytes.len());
        Ok(Self { format, path, headers, bytes, body, model, system, tools, messages })
    }
}

/// What a format's reader fills in.
#[derive(Default)]
pub(super) struct Prompt {
    pub system: String,
    tools: Vec<String>,
    messages: Vec<SeenMessage>,
}

impl Prompt {
    pub(super) fn tool(&mut self, tool: &Value, schema_key: &str) -> Result<(), String> {
        let name = string(tool, "name")?;
        require(is_identifier(name), "a tool's name must match ^[a-zA-Z0-9_-]{1,64}$")?;
        require(self.tools.iter().all(|other| other != name), "tool names must be unique")?;
        require(tool[schema_key]["type"] == "object", "a tool's schema must be of an object")?;
        self.tools.push(name.into());
        Ok(())
    }

    pub(super) fn text(&mut self, role: Role, text: &str) {
        let so_far = &mut self.message(role).text;
        if !so_far.is_empty() && !text.is_empty() {
            so_far.push_str("\n\n");
        }
        so_far.push_str(text);
    }

    pub(super) fn image(&mut self, content: Vec<u8>) {
        self.message(Role::User).images.push(content);
    }

    pub(super) fn reasoning(&mut self, text: &str) {
        self.message(Role::Assistant).reasoning.push_str(text);
    }

    pub(super) fn call(&mut self, id: &str, name: &str, arguments: Value) -> Result<(), String> {
        require(!id.is_empty() && !name.is_empty(), "a call needs an id and a name")?;
        require(arguments.is_object(), "a call's arguments must be a JSON object")?;
        let call = SeenCall { id: id.into(), name: name.into(), arguments };
        self.message(Role::Assistant).calls.push(call);
        Ok(())
    }

    /// For the formats that carry `arguments` as text.
    pub(super) fn call_with_text(&mut self, id: &str, function: &Value) -> Result<(), String> {
        let arguments = serde_json::from_str(string(function, "arguments")?);
        self.call(id, string(function, "name")?, arguments.unwrap_or_default())
    }

    pub(super) fn result(&mut self, call_id: &str, text: String, is_error: bool) {
        let result = SeenResult { call_id: call_id.into(), text, is_error };
        self.message(Role::Tool).results.push(result);
    }

    fn message(&mut self, role: Role) -> &mut SeenMessage {
        if self.messages.last().is_none_or(|last| last.role != role) {
            let (text, images, reasoning, calls, results) = Default::default();
            self.messages.push(SeenMessage { role, text, images, reasoning, calls, results });
        }
        self.messages.last_mut().unwrap()
    }

    fn check(&self) -> Result<(), String> {
        let mut ids = HashSet::new();
        let mut waiting = HashSet::new();
        for message in &self.messages {
            for SeenResult { call_id, .. } in &message.results {
                if !waiting.remove(call_id) {
                    return Err(format!("the result for {call_id} has no call just before it"));
                }
            }
            if let Some(id) = waiting.iter().next() {
                return Err(format!("the call {id} has no result just after it"));
            }
            for SeenCall { id, .. } in &message.calls {
                require(ids.insert(id), "call ids must be unique")?;
                waiting.insert(id);
            }
        }
        let asks = self.messages.last().is_some_and(|last| last.role != Role::Assistant);
        require(asks, "the conversation must end with a user message or with results")
    }
}

pub(super) fn is_identifier(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
