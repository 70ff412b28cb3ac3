//! What a person sent, from the fields of a verified delivery.

use jiff::Timestamp;

use super::xml::Fields;
use crate::{Content, Incoming, Media, MediaKind, Origin, replay};

/// The detail that holds where a picture can be had without a token.
pub(crate) const PICTURE_URL: &str = "picture_url";

/// `None` for an event or a replay.
pub(crate) fn read(
    channel: &str,
    fields: &Fields,
    now: Timestamp,
) -> Result<Option<Incoming>, &'static str> {
    let kind = fields.get("MsgType").ok_or("it has no MsgType")?;
    if kind == "event" || replay::is_outdated(&fields.get("CreateTime").into(), now) {
        return Ok(None);
    }
    let sender = fields.get("FromUserName").ok_or("it has no FromUserName")?;
    let mut origin = Origin::new(fields.get("MsgId").ok_or("it has no MsgId")?, now);
    if let Some(url) = fields.get("PicUrl").filter(|_| kind == "image") {
        origin = origin.with(PICTURE_URL, url);
    }
    Ok(Some(Incoming {
        channel: channel.into(),
        group: false,
        chat: sender.into(),
        sender: sender.into(),
        origin,
        content: content(kind, fields),
    }))
}

fn content(kind: &str, fields: &Fields) -> Content {
    let unsupported = |name: &str| Content::Unsupported(name.into());
    match kind {
        "text" => Content::text(fields.get("Content").unwrap_or_default()),
        "image" => {
            let key = fields.get("MediaId").unwrap_or_default().into();
            let media = vec![Media { kind: MediaKind::Image, key, name: None }];
            Content::Said { text: String::new(), media }
        }
        "voice" => fields.get("Recognition").map_or_else(|| unsupported("语音"), Content::text),
        "link" => {
            let lines = ["Title", "Description", "Url"].iter().filter_map(|name| fields.get(name));
            Content::text(lines.collect::<Vec<_>>().join("\n"))
        }
        "video" | "shortvideo" => unsupported("视频"),
        "location" => unsupported("位置"),
        "file" => unsupported("文件"),
        _ => unsupported("这类"),
    }
}
