//! A dispatched event, which is the same over the webhook and over the gateway.

use jiff::Timestamp;
use serde_json::Value;

use crate::api::filled;
use crate::{Content, Incoming, Media, MediaKind, Origin, replay};

/// `None` for what needs no answer.
pub(super) fn parse(envelope: &Value, now: Timestamp) -> Option<Incoming> {
    let event = &envelope["d"];
    let ours: Vec<_> = list(&event["mentions"]).filter(|who| who["is_you"] == true).collect();
    let group = match envelope["t"].as_str()? {
        "C2C_MESSAGE_CREATE" => false,
        "GROUP_AT_MESSAGE_CREATE" => true,
        "GROUP_MESSAGE_CREATE" if !ours.is_empty() => true,
        _ => return None,
    };
    if event["author"]["bot"] == true || replay::is_outdated(&event["timestamp"], now) {
        return None;
    }
    let sender = filled(&event["author"][if group { "member_openid" } else { "user_openid" }])?;
    let chat = if group { filled(&event["group_openid"])? } else { sender };
    let mut text = event["content"].as_str().unwrap_or_default().to_owned();
    for id in ours.iter().flat_map(|who| [&who["id"], &who["member_openid"]]).filter_map(filled) {
        text = text.replace(&format!("<@{id}>"), " ").replace(&format!("<@!{id}>"), " ");
    }
    Some(Incoming {
        channel: "qq".into(),
        group,
        chat: chat.into(),
        sender: sender.into(),
        origin: Origin::new(filled(&event["id"])?, now),
        content: content(text.trim(), &event["attachments"]),
    })
}

fn content(text: &str, attachments: &Value) -> Content {
    let (mut lines, mut media, mut unread) = (vec![text], Vec::new(), None);
    for attachment in list(attachments) {
        let kind = attachment["content_type"].as_str().unwrap_or_default();
        let name = filled(&attachment["filename"]).map(Into::into);
        match (kind.split('/').next(), filled(&attachment["url"])) {
            (Some("voice"), _) => match filled(&attachment["asr_refer_text"]) {
                Some(transcript) => lines.push(transcript),
                None => unread = Some("语音"),
            },
            (Some("video"), _) => unread = Some("视频"),
            (kind, Some(url)) => {
                let kind = if kind == Some("image") { MediaKind::Image } else { MediaKind::File };
                media.push(Media { kind, key: url.into(), name });
            }
            (_, None) => unread = Some("这类"),
        }
    }
    lines.retain(|line| !line.is_empty());
    match unread {
        Some(kind) if lines.is_empty() && media.is_empty() => Content::Unsupported(kind.into()),
        _ => Content::Said { text: lines.join("\n"), media },
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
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
        fn only_a_mention_of_the_bot_is_answered_and_only_it_is_removed(
            text in "[^<]{0,40}", id in "[0-9A-F]{1,32}", is_you: bool,
        ) {
            let envelope = json!({ "t": "GROUP_MESSAGE_CREATE", "d": {
                "id": "m", "group_openid": "G", "author": { "member_openid": "M" },
                "content": format!("<@{id}> <@other>{text}"),
                "mentions": [{ "id": "other" }, { "id": id, "is_you": is_you }],
            }});
            prop_assert_eq!(
                parse(&envelope, Timestamp::UNIX_EPOCH).map(|message| message.content),
                is_you.then(|| Content::text(format!("<@other>{}", text.trim_end())))
            );
        }
    }
}
