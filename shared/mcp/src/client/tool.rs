//! A server's tool as one of ours.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use xclaw_agent::{Description, Output, Risk, Runner, Skill, ToolContext, ToolError};
use xclaw_core::{id, text};
use xclaw_llm::ToolDefinition;

use super::listing::Listing;
use super::remote::{CallError, Remote};
use super::result;

/// What every provider accepts.
const NAME_CHARS: usize = 64;
const HASH_CHARS: usize = 8;
/// Lets the call's own limits come first, since they know whether it was sent.
const MARGIN: Duration = Duration::from_secs(5);

/// A server's `readOnlyHint` is not believed: each tool counts as having outside effects, so it
/// is never run twice.
///
/// No server keeps a name that `is_shared`. Lists arrive in any order, so that name would mean one
/// server when the model found it, and another when it called it.
pub(super) fn skill(
    remote: &Arc<Remote>,
    listing: &Listing,
    is_shared: impl Fn(&str) -> bool,
) -> Skill {
    let server = &remote.spec.name;
    let time = remote.start_time() + remote.spec.timeout + MARGIN;
    listing.tools.iter().fold(
        Skill::new(format!("mcp:{server}")).always_enabled(),
        |skill, tool| {
            let full_name = valid_name(&format!("{server}_{}", tool.name));
            let definition = ToolDefinition {
                name: if is_shared(&tool.name) {
                    full_name.clone()
                } else {
                    valid_name(&tool.name)
                },
                description: format!("[MCP {server}] {}", tool.description),
                input_schema: tool.input_schema.clone(),
            };
            let mut description = Description::new(definition, time);
            description.alias = Some(full_name);
            if remote.spec.admin_only {
                description.risk = Risk::High;
            }
            let runner = RemoteTool { remote: remote.clone(), name: tool.name.clone() };
            skill.with_described(description, runner)
        },
    )
}

/// A name that had to change ends in a hash of the original, which keeps it apart from others.
fn valid_name(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.len() <= NAME_CHARS && name.chars().all(is_allowed) {
        return name.to_owned();
    }
    let words: Vec<_> = name.split(|c| !is_allowed(c)).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "tool".into() } else { words.join("_") };
    let (stem, _) = text::split_at_char(&stem, NAME_CHARS - HASH_CHARS - 1);
    format!("{stem}_{}", text::split_at_char(&id::digest(&[name]), HASH_CHARS).0)
}

struct RemoteTool {
    remote: Arc<Remote>,
    /// The server's name for it.
    name: String,
}

#[async_trait]
impl Runner for RemoteTool {
    async fn run_json(
        &self,
        args: &Map<String, Value>,
        _: &ToolContext,
    ) -> Result<Output, ToolError> {
        let (spec, server) = (&self.remote.spec, &self.remote.spec.name);
        let failed = |what: &str, why| ToolError::new(format!("MCP 服务器 {server} {what}：{why}"));
        let result = self.remote.call(&self.name, args).await.map_err(|error| match error {
            CallError::NotSent(why) => failed("连不上，未执行", why),
            CallError::Refused(why) => failed("返回错误", why),
            CallError::Unanswered(why) => failed("没有给出结果", why).in_doubt(),
        })?;
        result::output(&valid_name(&self.name), &result, &spec.credentials)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn any_name_becomes_one_that_providers_accept_and_stays_distinct() {
        let long = "x".repeat(100);
        let names = ["get-sum", "a_b", "a.b", "a/b", "查询", "下单", &long, &format!("{long}y")];
        let valid = names.map(valid_name);
        assert_eq!(valid[..2], ["get-sum", "a_b"]);
        assert_eq!(HashSet::<_>::from_iter(&valid).len(), names.len());
        for name in valid {
            assert!(name.len() <= 64, "{name}");
            assert!(
                name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b)),
                "{name}"
            );
        }
    }
}
