//! A robot callback, which is the same over the webhook and over Stream.

use jiff::Timestamp;
use serde_json::Value;

use super::errors::QUOTA_SPENT;
use crate::api::{filled, number};
use crate::{Content, Incoming, Media, MediaKind, Origin};

/// The origin's details: where to reply, and until which millisecond.
pub(super) const SESSION: &str = "session";
pub(super) const SESSION_ENDS: &str = "session_ends";

/// `None` for what needs no answer.
pub(super) fn parse(event: &Value, now: Timestamp) -> Option<Incoming> {
    let withheld = number(&event["errorCode"]) == Some(20001);
    if withheld {
        tracing::error!("a message came without its content: {QUOTA_SPENT}");
    }
    let group = match number(&event["conversationType"])? {
        1 => false,
        2 => true,
        _ => return None,
    };
    let is_own = filled(&event["senderId"]).is_some_and(|id| event["chatbotUserId"] == id);
    if is_own || (group && event["isInAtList"] == false) {
        return None;
    }
    let sender = filled(&event["senderStaffId"]).or(filled(&event["senderId"]))?;
    let chat = if group { filled(&event["conversationId"])? } else { sender };
    let mut origin = Origin::new(filled(&event["msgId"])?, now);
    if let Some(session) = filled(&event["sessionWebhook"]) {
        origin = origin.with(SESSION, session);
    }
    if let Some(end) = number(&event["sessionWebhookExpiredTime"]) {
        origin = origin.with(SESSION_ENDS, end.to_string());
    }
    let content = match withheld {
        true => Content::Unsupported("钉钉本月额度用完后发来的".into()),
        false => content(event, group),
    };
    let (chat, sender) = (chat.to_owned(), sender.to_owned());
    Some(Incoming { channel: "dingtalk".into(), group, chat, sender, origin, content })
}

fn content(event: &Value, group: bool) -> Content {
    let inner = &event["content"];
    let words = |text: &Value| text.as_str().map(|text| Content::text(text.trim()));
    let alone =
        |kind| Some(Content::Said { text: String::new(), media: vec![media(inner, kind)?] });
    let (content, name) = match event["msgtype"].as_str().unwrap_or_default() {
        "text" => (words(&event["text"]["content"]), "这类"),
        "richText" => (inner["richText"].as_array().map(|nodes| rich(nodes, group)), "这类"),
        "picture" => (alone(MediaKind::Image), "这类图片"),
        "file" => (alone(MediaKind::File), "这类文件"),
        "audio" => (filled(&inner["recognition"]).map(Content::text), "语音"),
        "video" => (None, "视频"),
        _ => (None, "这类"),
    };
    content.unwrap_or_else(|| Content::Unsupported(name.into()))
}

fn rich(nodes: &[Value], group: bool) -> Content {
    let mut lines: Vec<_> = nodes.iter().filter_map(|node| node["text"].as_str()).collect();
    // Unlike a plain text, a rich one keeps the mention, as a node of its own.
    let is_mention = |line: &str| line.starts_with('@') && !line.contains(char::is_whitespace);
    if group && lines.len() > 1 && lines.first().is_some_and(|line| is_mention(line.trim())) {
        lines.remove(0);
    }
    // Joined bare, the 100 before a picture and the 200 after it would read as 100200.
    let lines: Vec<_> = lines.into_iter().map(str::trim).filter(|line| !line.is_empty()).collect();
    let media = nodes.iter().filter_map(|node| media(node, MediaKind::Image)).collect();
    Content::Said { text: lines.join("\n"), media }
}

fn media(node: &Value, kind: MediaKind) -> Option<Media> {
    let key = filled(&node["downloadCode"]).or(filled(&node["pictureDownloadCode"]))?;
    Some(Media { kind, key: key.into(), name: filled(&node["fileName"]).map(Into::into) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn a_message_has_the_right_owner_or_none(
            kind in 0..4u8, staff in "[a-z]{0,2}", opaque in "[A-Z]{0,2}", text in ".{0,40}",
        ) {
            let event = json!({
                "msgId": "m", "conversationType": kind.to_string(), "conversationId": "0",
                "senderStaffId": staff, "senderId": opaque,
                "msgtype": "text", "text": { "content": text },
            });
            let sender = [&*staff, &*opaque].into_iter().find(|id| !id.is_empty());
            let chat = match kind { 1 => sender, 2 => sender.and(Some("0")), _ => None };
            prop_assert_eq!(
                parse(&event, Timestamp::UNIX_EPOCH).map(|message| (message.chat, message.content)),
                chat.map(|chat| (chat.to_owned(), Content::text(text.trim())))
            );
        }
    }
}
