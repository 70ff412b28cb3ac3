//! A file in a request: the whole body, or the one file of a multipart form.

use axum::extract::{FromRequest, Request};
use axum::http::header;
use memchr::memmem;
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_core::text;

use super::Api;
use super::caller::ShowedToken;
use super::error::ApiError;
use super::input;
use crate::chat::Place;

/// Lambda carries 6 MB each way, and a file travels in base64.
const LAMBDA_UPLOAD_BYTES: usize = 4 << 20;

/// What a browser lets another site's page send without asking first.
const FORM_TYPES: [&str; 4] =
    ["", "text/plain", "multipart/form-data", "application/x-www-form-urlencoded"];

pub(super) struct Upload {
    pub content: Vec<u8>,
    /// The name that a form gives it.
    pub name: Option<String>,
}

impl FromRequest<Api> for Upload {
    type Rejection = ApiError;

    async fn from_request(request: Request, api: &Api) -> Result<Self, ApiError> {
        let (parts, body) = request.into_parts();
        let limit = if api.place == Place::Worker { LAMBDA_UPLOAD_BYTES } else { UPLOAD_BYTES };
        let bytes = input::read(body, limit).await?;
        let given = parts.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let given = given.unwrap_or_default();
        let kind = given.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase();
        // A browser names the page's origin in every POST.
        if parts.headers.contains_key(header::ORIGIN)
            && parts.extensions.get::<ShowedToken>().is_none()
            && FORM_TYPES.contains(&kind.as_str())
        {
            let why = "Send the file as the body, with Content-Type: application/octet-stream";
            return Err(ApiError::invalid("content_type", &["body"], why));
        }
        if kind != "multipart/form-data" {
            return Ok(Self { content: bytes, name: None });
        }
        let boundary = given.split(';').find_map(|part| part.trim().strip_prefix("boundary="));
        let file = boundary.and_then(|boundary| only_file(&bytes, boundary.trim_matches('"')));
        let why = "The form must hold one file and nothing else; other fields go in the query";
        file.map(|(headers, file)| Self { content: file.into(), name: file_name(headers) })
            .ok_or_else(|| ApiError::invalid("value_error", &["body"], why))
    }
}

/// A second part is refused, since a `dry_run` field that was ignored would import for real.
fn only_file<'a>(form: &'a [u8], boundary: &str) -> Option<(&'a [u8], &'a [u8])> {
    let split = |bytes: &'a [u8], mark: &str| {
        let (before, rest) = bytes.split_at(memmem::find(bytes, mark.as_bytes())?);
        Some((before, rest.get(mark.len()..)?))
    };
    let (_, part) = split(form, &format!("--{boundary}"))?;
    let (headers, content) = split(part, "\r\n\r\n")?;
    let (file, after) = split(content, &format!("\r\n--{boundary}"))?;
    after.starts_with(b"--").then_some((headers, file))
}

/// curl on a Chinese Windows sends the name in GBK.
fn file_name(headers: &[u8]) -> Option<String> {
    let headers = text::decode(headers)?;
    let (_, rest) = headers.split_once("filename=")?;
    let name = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([';', '\r']).next(),
    };
    name.map(String::from)
}
