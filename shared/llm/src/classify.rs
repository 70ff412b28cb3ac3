//! Tells from a provider's error what went wrong. Statuses differ between providers and are absent
//! inside a stream, so the error's own words come first.

use serde_json::Value;

use crate::ErrorKind::{self, *};

/// Matched without case, in this order.
const MARKS: &[(ErrorKind, &[&str])] = &[
    (
        RegionRefused,
        &["unsupported_country", "location is not supported", "not available in your region"],
    ),
    (BadKey, &["authentication_error", "invalid_api_key", "invalidapikey", "incorrect api key"]),
    (
        NoBalance,
        &[
            "insufficient_quota",
            "enforced_spend_limit_reached",
            "insufficient balance",
            "credit balance is too low",
            "billing_error",
            "arrearage",
            "freetieronly",
            "余额不足",
        ],
    ),
    (
        StaleReasoning,
        &[
            "bound to a different conversation",
            "invalid `signature`",
            "encrypted_content",
            "encrypted content",
            "required following item",
            "required 'reasoning' item",
        ],
    ),
    (RateLimited, &["rate_limit"]),
    (
        ContextOverflow,
        &[
            "prompt is too long",
            "request_too_large",
            "context_length_exceeded",
            "maximum context length",
            "exceeds the context window",
            "range of input length should be",
            "exceed_context_size_error",
        ],
    ),
    (
        Moderated,
        &[
            "data_inspection_failed",
            "datainspectionfailed",
            "content_filter",
            "content_policy_violation",
            "content exists risk",
        ],
    ),
    (UnknownModel, &["model_not_found", "model not exist"]),
    // llama.cpp answers 500 to a history that it cannot read, and to an image for a blind model.
    (Rejected, &["failed to parse tool call arguments", "image input"]),
];

/// A provider's error, as loosely as they come.
pub(crate) struct Complaint(Value);

impl Complaint {
    pub(crate) fn from_body(body: &[u8]) -> Self {
        match serde_json::from_slice::<Value>(body) {
            Ok(mut body) => match body.get_mut("error").map(Value::take) {
                Some(error @ Value::Object(_)) => Self(error),
                Some(error @ Value::String(_)) if body.get("message").is_none() => Self(error),
                _ => Self(body),
            },
            Err(_) => Self(String::from_utf8_lossy(body).into()),
        }
    }

    pub(crate) fn from_event(error: Value) -> Self {
        Self(error)
    }

    /// `status` is `None` for an error under a 200.
    pub(crate) fn kind(&self, status: Option<u16>) -> ErrorKind {
        let code = &self.0["code"];
        let code = code.as_u64().or_else(|| code.as_str()?.parse().ok());
        let status = status.map(u64::from).or(code.filter(|code| (400..600).contains(code)));
        let words = self.0.to_string().to_lowercase();
        let says = |mark: &str| words.contains(mark);
        let marked = MARKS.iter().find(|(_, marks)| marks.iter().copied().any(says));
        match (status, marked) {
            (_, Some((RegionRefused, _))) => RegionRefused,
            (Some(401), _) => BadKey,
            (Some(402), _) | (_, Some((NoBalance, _))) => NoBalance,
            (Some(429), _) => RateLimited,
            (_, Some((kind, _))) => *kind,
            (Some(403), _) if says("request not allowed") => RegionRefused,
            (Some(403), _) if says("permission") || says("accessdenied") => BadKey,
            (Some(404), _) if says("model") => UnknownModel,
            (Some(413), _) => ContextOverflow,
            (Some(408 | 504), _) => Timeout,
            (Some(409 | 500..), _) => Unavailable,
            (None, _) if !says("invalid_request_error") => Unavailable,
            _ => Rejected,
        }
    }

    /// The provider's words on one line. They may hold a secret.
    pub(crate) fn text(&self) -> String {
        let label = self.0["code"].as_str().or(self.0["type"].as_str());
        let text = match (label, self.0["message"].as_str().or(self.0.as_str())) {
            (Some(label), Some(message)) => format!("{label}: {message}"),
            (None, Some(message)) => message.into(),
            (_, None) => self.0.to_string(),
        };
        let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_recorded_error_is_classified() {
        let Some(folder) = xclaw_testkit::recordings::folder("llm") else { return };
        let mut kinds = Vec::new();
        for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if let Some(name) = name.strip_prefix("error-") {
                let status = name.split(['-', '.']).find_map(|word| word.parse().ok());
                let complaint = Complaint::from_body(&std::fs::read(entry.path()).unwrap());
                kinds.push((name.to_owned(), complaint.kind(status)));
            }
        }
        kinds.sort_by(|a, b| a.0.cmp(&b.0));
        let expected = [
            ("anthropic-401.json", BadKey),
            ("deepseek-400-tool-choice.json", Rejected),
            ("llamacpp-400-context.json", ContextOverflow),
            ("llamacpp-500-bad-history.json", Rejected),
            ("ollama-404.json", UnknownModel),
            ("openai-400-model.json", UnknownModel),
        ];
        assert_eq!(kinds, expected.map(|(name, kind)| (name.to_owned(), kind)));
    }

    #[test]
    fn synthetic_errors_are_classified_by_their_words_and_then_by_status() {
        let cases = [
            (Some(403), json!({"code": "unsupported_country_region_territory"}), RegionRefused),
            (
                Some(403),
                json!({"type": "forbidden", "message": "Request not allowed"}),
                RegionRefused,
            ),
            (Some(403), json!({"type": "permission_error"}), BadKey),
            (Some(403), json!("blocked by a proxy"), Rejected),
            (Some(402), json!({}), NoBalance),
            (Some(429), json!({"code": "insufficient_quota"}), NoBalance),
            (
                Some(429),
                json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
                NoBalance,
            ),
            (Some(429), json!({"message": "near the maximum context length"}), RateLimited),
            (Some(400), json!({"code": "Arrearage"}), NoBalance),
            (
                Some(400),
                json!({"message": "Range of input length should be [1, 9]"}),
                ContextOverflow,
            ),
            (Some(413), json!("too big"), ContextOverflow),
            (Some(400), json!({"code": "invalid_encrypted_content"}), StaleReasoning),
            (Some(404), json!("no such route"), Rejected),
            (Some(529), json!({"type": "overloaded_error"}), Unavailable),
            (Some(504), json!({}), Timeout),
            (None, json!({"type": "overloaded_error"}), Unavailable),
            (None, json!({"type": "rate_limit_error"}), RateLimited),
            (None, json!({"type": "invalid_request_error"}), Rejected),
            (None, json!({"code": "data_inspection_failed"}), Moderated),
            (None, json!({"code": "401"}), BadKey),
            (None, json!({"code": 400}), Rejected),
            (None, json!({"code": 20015}), Unavailable),
        ];
        for (status, error, kind) in cases {
            let body = json!({"error": error}).to_string();
            assert_eq!(Complaint::from_body(body.as_bytes()).kind(status), kind, "{body}");
        }
    }
}
