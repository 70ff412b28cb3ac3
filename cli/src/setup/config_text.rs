//! Changing a few keys of a config file, and keeping its other lines and its comments.

use serde_json::Value;

const HEADER: &str = "# XClaw settings. xclaw.config.example.yaml explains every key.";

/// Sets each of `settings` in `text`. Null removes a key.
pub(super) fn update(text: &str, settings: &[(&str, Value)]) -> String {
    let text = if text.trim().is_empty() { HEADER } else { text };
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    for (key, value) in settings {
        // A JSON scalar is valid YAML, whatever characters it holds.
        let new = (!value.is_null()).then(|| format!("{key}: {value}"));
        let sets_key = |line: &String| {
            line.strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with(':'))
        };
        match lines.iter().position(sets_key) {
            Some(at) => drop(lines.splice(at..=at, new)),
            None => lines.extend(new),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn other_lines_and_comments_stay() {
        let old = "# mine\r\nmodel : old\r\nmodel_x: 1\r\nbase_url: http://old\r\nmcp_servers:\r\n  - model: inner\r\n";
        let settings =
            [("model", json!("a: \"b\" #c")), ("base_url", Value::Null), ("web_port", json!(9))];
        assert_eq!(
            update(old, &settings),
            "# mine\nmodel: \"a: \\\"b\\\" #c\"\nmodel_x: 1\nmcp_servers:\n  - model: inner\nweb_port: 9\n"
        );
    }
}
