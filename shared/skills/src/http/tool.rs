//! Calling an endpoint, and what the model is shown of its reply.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use xclaw_agent::{Description, Effect, Output, Runner, Skill, ToolContext, ToolError};
use xclaw_core::http::{HttpError, read_body};
use xclaw_core::text;
use xclaw_llm::ToolDefinition;

use super::Endpoint;
use super::request::Filling;
use crate::settings::Host;

const ERROR_CHARS: usize = 500;

struct HttpTool(Endpoint, Arc<Host>);

impl Endpoint {
    pub(crate) fn equip(&self, skill: Skill, host: &Arc<Host>) -> Skill {
        let definition = ToolDefinition {
            name: self.name.clone(),
            description: self.description.clone(),
            input_schema: self.parameters.clone(),
        };
        let mut description = Description::new(definition, self.timeout + Duration::from_secs(5));
        description.effect = if self.read_only { Effect::ReadOnly } else { Effect::Outside };
        description.alias = Some(format!("{}_{}", skill.name().replace('-', "_"), self.name));
        skill.with_described(description, HttpTool(self.clone(), host.clone()))
    }
}

#[async_trait]
impl Runner for HttpTool {
    async fn run_json(
        &self,
        args: &Map<String, Value>,
        _: &ToolContext,
    ) -> Result<Output, ToolError> {
        let Self(endpoint, host) = self;
        let variables = endpoint.variables();
        let redactor = host.redactor(&variables);
        let failure = |why: String| {
            let unset = host.unset(&variables).join("、");
            let hint =
                if unset.is_empty() { unset } else { format!("\n变量 {unset} 未设置。") };
            ToolError::new(format!("{}{hint}", text::abridge(&redactor.redact(&why), ERROR_CHARS)))
        };
        let request = Filling { endpoint, args, variables: &host.variables }.request();
        let request = request.map_err(|why| failure(format!("请求未发出：{why}")))?;
        let exchange = async {
            let response = request.send(&host.http).await?;
            Ok::<_, HttpError>((response.status(), read_body(response).await?))
        };
        let unanswered = |why: String| match endpoint.read_only {
            true => failure(why).transient_if(true),
            false => failure(why).in_doubt(),
        };
        let Ok(reply) = tokio::time::timeout(endpoint.timeout, exchange).await else {
            let seconds = endpoint.timeout.as_secs_f64();
            return Err(unanswered(format!("{} 在 {seconds} 秒内没有答复。", endpoint.host())));
        };
        let (status, body) =
            reply.map_err(|why| unanswered(format!("请求 {} 失败：{why}。", endpoint.host())))?;
        let data = json!({ "status": status.as_u16() });
        let body = text::decode(&body).unwrap_or_else(|| String::from_utf8_lossy(&body));
        if !status.is_success() {
            return Err(failure(format!("HTTP {status}：{}", extract(&body, ""))).with_data(data));
        }
        let found = extract(&body, &endpoint.response_path);
        let text = match text::split_at_char(redactor.redact(&found).trim(), endpoint.max_chars) {
            ("", "") => format!("HTTP {status}，没有内容。"),
            (whole, "") => whole.into(),
            (start, _) => format!("{start}\n（只保留了前 {} 个字符。）", endpoint.max_chars),
        };
        Ok(Output::new(text, data))
    }
}

/// The part of a JSON reply that `path` names, with its figures as they were written.
fn extract(body: &str, path: &str) -> String {
    let Ok(mut current) = serde_json::from_str::<&RawValue>(body) else { return body.into() };
    for step in path.split('.').filter(|step| !step.is_empty()) {
        match child(current, step) {
            Some(child) => current = child,
            // Unmarked, an error's body could pass for the figure that was asked for.
            None => {
                return format!(
                    "（回复里没有 {path} 中的 {step}，以下是它的上一级。）\n{}",
                    plain(current)
                );
            }
        }
    }
    plain(current)
}

fn child<'a>(parent: &'a RawValue, step: &str) -> Option<&'a RawValue> {
    if let Ok(fields) = serde_json::from_str::<HashMap<String, &RawValue>>(parent.get()) {
        return fields.get(step).copied();
    }
    let items: Vec<&RawValue> = serde_json::from_str(parent.get()).ok()?;
    let index = match step.strip_prefix('-') {
        Some(back) => items.len().checked_sub(back.parse().ok()?)?,
        None => step.parse().ok()?,
    };
    items.get(index).copied()
}

/// Text comes without its quotes, and Chinese without its escapes.
fn plain(json: &RawValue) -> String {
    serde_json::from_str(json.get()).unwrap_or_else(|_| unescaped(json.get()))
}

/// Rewrites only the strings: a number that is parsed may lose digits.
fn unescaped(mut json: &str) -> String {
    let mut done = String::new();
    while let Some((before, rest)) = json.find('"').map(|at| json.split_at(at)) {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        done.extend([before, &Value::from(text).to_string()]);
        json = rest.split_at(strings.byte_offset()).1;
    }
    done + json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_through_mappings_and_lists() {
        let body = r#"{"results": [{"text": "\u6674"}, {"price": 1234.50}]}"#;
        assert_eq!(extract(body, "results.0.text"), "晴");
        assert_eq!(extract(body, "results.0"), r#"{"text": "晴"}"#);
        assert_eq!(extract(body, "results.-1.price"), "1234.50");
        let note = "（回复里没有 results.1.close 中的 close，以下是它的上一级。）";
        assert_eq!(extract(body, "results.1.close"), format!("{note}\n{{\"price\": 1234.50}}"));
        assert_eq!(extract("v_sh=1", "a.b"), "v_sh=1");
    }

    #[test]
    fn figures_keep_their_digits_beside_escaped_chinese() {
        let body = r#"{"名":"\u8305\"","order":202612250000000000123,"price":10.50}"#;
        assert_eq!(extract(body, ""), body.replace(r"\u8305", "茅"));
    }
}
