//! `find_tools` and `call_tool`, which keep the prompt's tool list short and unchanging.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xclaw_llm::ToolDefinition;

use super::{Effect, Entry, Output, Tool, ToolContext, ToolError, schema};

pub(super) const CALL_TOOL: &str = "call_tool";
const MOST_MATCHES: usize = 5;

/// 查找未列出的工具，返回其参数定义
#[derive(Deserialize, JsonSchema)]
pub(super) struct FindArgs {
    /// 要做的事或工具名；留空则列出全部名称
    #[serde(default)]
    query: Option<String>,
}

pub(super) struct FindTools(pub Vec<Arc<Entry>>);

#[async_trait]
impl Tool for FindTools {
    type Args = FindArgs;

    const NAME: &'static str = "find_tools";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: FindArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let query = args.query.unwrap_or_default().to_lowercase();
        let wanted = terms(&query);
        let allowed = self.0.iter().filter(|tool| tool.permits(&context.speaker));
        let mut ranked: Vec<_> = allowed
            .map(|tool| (score(&query, &wanted, &tool.definition), &tool.definition))
            .collect();
        ranked.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let matches = ranked.iter().take(MOST_MATCHES).take_while(|(score, _)| *score > 0).count();
        let (found, others) = ranked.split_at(matches);

        let found: Vec<_> = found.iter().map(|(_, tool)| *tool).collect();
        let others: Vec<_> = others.iter().map(|(_, tool)| tool.name.as_str()).collect();
        let mut lines: Vec<_> = found
            .iter()
            .map(|tool| format!("{}：{}\n参数：{}", tool.name, tool.description, tool.input_schema))
            .collect();
        if found.is_empty() && !query.is_empty() {
            lines.push("没有匹配的工具。".into());
        }
        if !others.is_empty() {
            lines.push(format!("其他工具（可按名称查找）：{}", others.join("、")));
        }
        Ok(Output::new(lines.join("\n\n"), json!({ "tools": found, "others": others })))
    }
}

fn score(query: &str, wanted: &BTreeSet<String>, tool: &ToolDefinition) -> usize {
    let offered = terms(&format!("{} {}", tool.name, tool.description).to_lowercase());
    let named = query.contains(&tool.name);
    wanted.intersection(&offered).count() + if named { 100 } else { 0 }
}

/// Latin words, and pairs of neighbouring characters for Chinese, which has no spaces.
fn terms(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() > 1);
    let chars: Vec<_> = text.chars().collect();
    let pairs =
        chars.windows(2).filter(|pair| pair.iter().all(|c| c.is_alphabetic() && !c.is_ascii()));
    words.map(str::to_owned).chain(pairs.map(String::from_iter)).collect()
}

/// 调用 find_tools 找到的工具
#[derive(Deserialize, JsonSchema)]
struct CallArgs {
    name: String,
    /// 该工具的参数
    #[schemars(with = "Option<Map<String, Value>>")]
    arguments: Option<Value>,
}

pub(super) fn call_tool() -> ToolDefinition {
    schema::define::<CallArgs>(CALL_TOOL)
}

/// The name of the tool that a call is meant for.
pub(crate) fn target<'a>(name: &'a str, args: &'a Map<String, Value>) -> &'a str {
    args.get("name").and_then(Value::as_str).filter(|_| name == CALL_TOOL).unwrap_or(name)
}

/// Turns a `call_tool` into the call inside it, so that the target's own checks apply.
pub(super) fn unwrap_call(
    name: &str,
    args: Map<String, Value>,
) -> Result<(String, Map<String, Value>), ToolError> {
    if name != CALL_TOOL {
        return Ok((name.to_owned(), args));
    }
    if let Some(stray) = args.keys().find(|key| *key != "name" && *key != "arguments") {
        return Err(ToolError::new(format!("参数有误，未执行：{stray} 应放在 arguments 里。")));
    }
    let call: CallArgs = schema::parse(&args)?;
    let args = match call.arguments {
        None => Some(Map::new()),
        Some(Value::Object(args)) => Some(args),
        // Models often encode a nested object as text.
        Some(Value::String(text)) => serde_json::from_str(&text).ok(),
        Some(_) => None,
    };
    Ok((
        call.name,
        args.ok_or_else(|| ToolError::new("参数有误，未执行：arguments 必须是 JSON 对象。"))?,
    ))
}
