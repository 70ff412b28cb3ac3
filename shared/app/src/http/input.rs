//! Reading bodies, queries and paths, with errors that name the field and the cause.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xclaw_core::limits::{BODY_BYTES, JSON_DEPTH};
use xclaw_core::text;

use super::Api;
use super::caller::ShowedToken;
use super::error::ApiError;

/// A client that is still sending sees a reset and not our 413, so this much more is read and dropped.
const DRAINED_BYTES: usize = 32 * BODY_BYTES;
const BODY_TIME: Duration = Duration::from_secs(60);

/// A JSON object, read into `T`. No body at all is the empty object.
pub(super) struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Api> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &Api) -> Result<Self, ApiError> {
        let (parts, body) = request.into_parts();
        let bytes = read(body, BODY_BYTES).await?;
        // Another site's form can post any other type without asking first, but cannot add a token.
        let has_token = parts.extensions.get::<ShowedToken>().is_some();
        let harmless = bytes.is_empty() && !parts.headers.contains_key(header::ORIGIN);
        if !has_token && !harmless && !is_json(&parts.headers) {
            return Err(ApiError::invalid(
                "content_type",
                &["body"],
                "Send the header Content-Type: application/json",
            ));
        }
        let value = parse(&bytes)?;
        serde_path_to_error::deserialize(&value).map(Self).map_err(|error| {
            let (path, why) = (error.path().to_string(), error.inner().to_string());
            match why.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
                Some(field) => ApiError::invalid("missing", &["body", field], "Field required")
                    .with_input(Some(&value)),
                None => ApiError::invalid("type_error", &["body", &path], text::abridge(&why, 200))
                    .with_input(value.get(&path)),
            }
        })
    }
}

pub(super) async fn read(body: Body, limit: usize) -> Result<Vec<u8>, ApiError> {
    let late =
        |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "The body did not arrive within a minute");
    tokio::time::timeout(BODY_TIME, collect(body, limit)).await.map_err(late)?
}

async fn collect(body: Body, limit: usize) -> Result<Vec<u8>, ApiError> {
    let (mut bytes, mut length, mut chunks) = (Vec::new(), 0, body.into_data_stream());
    while length <= limit + DRAINED_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let chunk =
            chunk.map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, "The body broke off"))?;
        length += chunk.len();
        if length <= limit {
            bytes.extend_from_slice(&chunk);
        }
    }
    if length > limit {
        let why = format!("The body is larger than the limit of {} MiB", limit >> 20);
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    Ok(bytes)
}

pub(super) fn is_json(headers: &HeaderMap) -> bool {
    let given =
        headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let kind = given.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    kind == "application/json" || kind.starts_with("application/") && kind.ends_with("+json")
}

fn parse(bytes: &[u8]) -> Result<Value, ApiError> {
    let invalid = |why: String| ApiError::invalid("json_invalid", &["body"], why);
    let text = std::str::from_utf8(bytes).map_err(|_| invalid("The body is not UTF-8".into()))?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(Map::new().into());
    }
    check_depth(text)?;
    match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err(ApiError::invalid("dict_type", &["body"], "The body must be a JSON object")),
        Err(error) => Err(invalid(format!("The body is not valid JSON: {error}"))),
    }
}

pub(super) fn check_depth(json: &str) -> Result<(), ApiError> {
    if depth(json) > JSON_DEPTH {
        let why = format!("The JSON is nested deeper than the limit of {JSON_DEPTH} levels");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    Ok(())
}

fn depth(json: &str) -> usize {
    let (mut open, mut deepest, mut in_string, mut escaped) = (0_usize, 0, false, false);
    for byte in json.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => open += 1,
            b']' | b'}' if !in_string => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    deepest
}

pub(super) struct Params<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Api> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Api) -> Result<Self, ApiError> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|why| ApiError::invalid("type_error", &["query"], why.body_text()))
    }
}

/// The one variable part of a route's path.
pub(super) struct Segment<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Api> for Segment<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let path = Path::from_request_parts(parts, api).await;
        path.map(|path| Self(path.0))
            .map_err(|why| ApiError::invalid("type_error", &["path"], why.body_text()))
    }
}

pub(super) fn idempotency_key(headers: &axum::http::HeaderMap) -> Result<Option<String>, ApiError> {
    Ok(match headers.get("idempotency-key").map(|key| std::str::from_utf8(key.as_bytes())) {
        None | Some(Ok("")) => None,
        Some(Ok(key)) => Some(format!("http:{key}")),
        Some(Err(_)) => {
            return Err(ApiError::invalid(
                "value_error",
                &["header", "idempotency-key"],
                "It is not UTF-8",
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_inside_strings_are_not_nesting() {
        assert_eq!(depth(r#"{"a": "[[\"{{\\", "b": [[]], "c": {}}"#), 3);
    }
}
