//! Images in a request, held to what providers require of them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::seen::{Prompt, Role};
use super::{require, string};

const ENCODED_BYTES: usize = 10_000_000;
const SIGNATURES: [(&str, &[u8]); 4] = [
    ("image/png", b"\x89PNG\r\n\x1a\n"),
    ("image/jpeg", b"\xff\xd8\xff"),
    ("image/gif", b"GIF8"),
    ("image/webp", b"RIFF"),
];

pub(super) fn decode(media_type: &str, data: &str) -> Result<Vec<u8>, String> {
    require(data.len() <= ENCODED_BYTES, "an image may be 10 MB at most")?;
    let content = STANDARD.decode(data).map_err(|why| format!("bad base64 in an image: {why}"))?;
    let fits =
        SIGNATURES.iter().any(|(kind, start)| *kind == media_type && content.starts_with(start));
    require(fits, "an image must be of its media type, which is PNG, JPEG, GIF or WebP")?;
    Ok(content)
}

/// A user's content in either of OpenAI's formats, whose parts have the types `text` and `image`.
pub(super) fn read_user(
    content: &Value,
    [text, image]: [&str; 2],
    url_of: impl Fn(&Value) -> Option<&str>,
    prompt: &mut Prompt,
) -> Result<(), String> {
    if let Some(whole) = content.as_str() {
        prompt.text(Role::User, whole);
        return Ok(());
    }
    for part in content.as_array().ok_or("content must be a string or a list")? {
        match string(part, "type")? {
            kind if kind == text => prompt.text(Role::User, string(part, "text")?),
            kind if kind == image => {
                let url =
                    url_of(part).and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
                let (media_type, data) = url.ok_or("an image part needs a base64 data URL")?;
                prompt.image(decode(media_type, data)?);
            }
            other => return Err(format!("a {other} part cannot be in a user's message")),
        }
    }
    Ok(())
}
