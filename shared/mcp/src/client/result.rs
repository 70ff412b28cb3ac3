//! What a server's tool returned, as text, data and attachments.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use xclaw_agent::{Output, ToolError};
use xclaw_core::Redactor;
use xclaw_core::repo::files;

const MOST_FILES: usize = 10;

pub(super) fn output(
    tool: &str,
    result: &Value,
    credentials: &Redactor,
) -> Result<Output, ToolError> {
    let data = redacted(&result["structuredContent"], credentials);
    let (mut lines, mut kept) = (Vec::new(), Vec::new());
    let (failed, mut has_words) = (result["isError"] == true, false);
    for block in result["content"].as_array().into_iter().flatten() {
        let part = block.get("resource").unwrap_or(block);
        if let Some(words) = part["text"].as_str() {
            has_words = true;
            lines.push(words.to_owned());
        } else if let Some(encoded) = part["data"].as_str().or(part["blob"].as_str()) {
            let packed: String = encoded.split_whitespace().collect();
            lines.push(match BASE64_STANDARD.decode(packed) {
                Ok(_) if failed => "（调用失败，随附的文件没有保存。）".into(),
                Ok(_) if kept.len() == MOST_FILES => "（文件过多，这一个没有保存。）".into(),
                Ok(content) => {
                    let name = format!("{tool}-{}.{}", kept.len() + 1, extension(part, &content));
                    let line = format!("（文件 {name} 已作为附件交给用户。）");
                    kept.push((name, content));
                    line
                }
                Err(_) => "（有一个文件的编码已损坏，没有保存。）".into(),
            });
        } else if let Some(uri) = part["uri"].as_str() {
            lines.push(format!("链接：{} {uri}", part["name"].as_str().unwrap_or_default()));
        } else {
            lines.push(block.to_string());
        }
    }
    if !has_words && !data.is_null() {
        lines.push(data.to_string());
    } else if !result["content"].is_array() {
        lines.push(result.to_string());
    }
    let text =
        if lines.is_empty() { "（没有返回内容。）".into() } else { lines.join("\n") };
    let text = credentials.redact(&text);
    if failed {
        return Err(ToolError::new(text).with_data(data));
    }
    Ok(kept.into_iter().fold(Output::new(text, data), |output, (name, content)| {
        output.with_attachment(name, format!("{tool} 返回的文件"), content)
    }))
}

fn extension<'a>(part: &'a Value, content: &[u8]) -> &'a str {
    let is_extension = |word: &&str| {
        (1..=4).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_alphanumeric())
    };
    let after = |field: &str, mark: char| {
        part[field].as_str()?.rsplit_once(mark).map(|(_, last)| last).filter(is_extension)
    };
    let named = || after("uri", '.').or_else(|| after("mimeType", '/'));
    files::image_extension(content).or_else(named).unwrap_or("bin")
}

fn redacted(value: &Value, credentials: &Redactor) -> Value {
    match value {
        Value::String(words) => credentials.redact(words).into(),
        Value::Array(items) => items.iter().map(|item| redacted(item, credentials)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| (key.clone(), redacted(item, credentials))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use xclaw_core::Secret;

    use super::*;

    fn read(result: Value) -> Result<Output, ToolError> {
        output("t", &result, &Redactor::new([Secret::new("key-12345")]))
    }

    #[test]
    fn every_kind_of_content_is_accounted_for() {
        let output = read(json!({"content": [
            {"type": "text", "text": "甲"},
            {"type": "resource", "resource": {"uri": "x://a", "text": "乙"}},
            {"type": "resource", "resource": {"uri": "file:///a.xlsx", "blob": "UEs="}},
            {"type": "audio", "mimeType": "audio/wav", "data": "UEs="},
            {"type": "image", "mimeType": "image/png", "data": "not base64!"},
            {"type": "resource_link", "name": "年报", "uri": "x://b"},
        ]}));
        let expected = "甲\n乙\n（文件 t-1.xlsx 已作为附件交给用户。）\n（文件 t-2.wav 已作为附件交给用户。）\n\
            （有一个文件的编码已损坏，没有保存。）\n链接：年报 x://b";
        assert_eq!(output.unwrap().text, expected);

        let failure = read(json!({"content": [{"data": "UEs="}], "isError": true}));
        assert_eq!(failure.unwrap_err().text, "（调用失败，随附的文件没有保存。）");
    }

    #[test]
    fn data_alone_is_shown_and_a_key_in_it_is_not() {
        let output = read(json!({"content": [], "structuredContent": {"a": ["key-12345", 1.5]}}));
        let Output { text, data, .. } = output.unwrap();
        assert_eq!(text, r#"{"a":["[redacted]",1.5]}"#);
        assert_eq!(data, json!({"a": ["[redacted]", 1.5]}));

        let error = read(json!({"content": [{"text": "bad key-12345"}], "isError": true}));
        assert_eq!(error.unwrap_err().text, "bad [redacted]");
        assert_eq!(read(json!({"price": 3})).unwrap().text, r#"{"price":3}"#);
    }
}
