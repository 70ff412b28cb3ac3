//! What each kind of message holds.

use serde_json::Value;

use crate::{Content, Media, MediaKind};

const STRUCK: &str = "lineThrough";

/// `content` is JSON. Mentions stay as their placeholders.
pub(super) fn read(kind: &str, content: &str) -> Content {
    let content: Value = serde_json::from_str(content).unwrap_or_default();
    let alone = |media| Content::Said { text: String::new(), media: vec![media] };
    let said = match kind {
        "text" => content["text"].as_str().map(Content::text),
        "post" => post(&content),
        "image" => image(&content).map(alone),
        "file" => content["file_key"].as_str().map(|key| {
            let name = content["file_name"].as_str().map(str::to_owned);
            alone(Media { kind: MediaKind::File, key: key.into(), name })
        }),
        _ => None,
    };
    said.unwrap_or_else(|| Content::Unsupported(name(kind).into()))
}

fn name(kind: &str) -> &'static str {
    match kind {
        "audio" => "语音",
        "media" => "视频",
        "sticker" => "表情",
        "location" => "位置",
        "folder" => "文件夹",
        "interactive" => "卡片",
        "merge_forward" => "合并转发",
        "share_chat" | "share_user" => "名片",
        _ => "这类",
    }
}

fn image(holder: &Value) -> Option<Media> {
    Some(Media { kind: MediaKind::Image, key: holder["image_key"].as_str()?.into(), name: None })
}

/// Rich text, which may be wrapped in the name of its language.
fn post(content: &Value) -> Option<Content> {
    let mut candidates = [content].into_iter().chain(content.as_object()?.values());
    let post = candidates.find(|post| post["content"].is_array())?;
    let (mut text, mut media) = (post["title"].as_str().unwrap_or_default().to_owned(), Vec::new());
    for line in post["content"].as_array()? {
        text.push('\n');
        for node in line.as_array().into_iter().flatten() {
            let field = |name: &str| node[name].as_str().unwrap_or_default();
            match field("tag") {
                "img" => media.extend(image(node)),
                "at" if field("user_id").starts_with("@_") => text.extend([field("user_id"), " "]),
                "at" => text.extend(["@", field("user_name"), " "]),
                "a" if field("href") != field("text") => {
                    text.extend(["[", field("text"), "](", field("href"), ")"]);
                }
                "media" => text.push_str("[视频]"),
                // A figure that was struck out must not read as one that stands.
                _ if node["style"].as_array().is_some_and(|all| all.contains(&STRUCK.into())) => {
                    text.extend(["~~", field("text"), "~~"]);
                }
                _ => text.push_str(field("text")),
            }
        }
    }
    Some(Content::Said { text: text.trim().to_owned(), media })
}
