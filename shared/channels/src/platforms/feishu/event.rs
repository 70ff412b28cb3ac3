//! Events, from the webhook or the long connection, and whom they mention.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::content;
use crate::{Content, Incoming, Origin, replay};

/// The detail that holds a group message's mentions until they are settled.
const MENTIONS: &str = "mentions";
const PLACEHOLDER: &str = "@_user_";

#[derive(Serialize, Deserialize)]
struct Mention {
    /// The placeholder in the text.
    key: String,
    id: String,
    name: String,
}

/// `None` for an event that needs no answer.
pub(super) fn read(envelope: &Value, now: Timestamp) -> Result<Option<Incoming>, &'static str> {
    let (sender, message) = (&envelope["event"]["sender"], &envelope["event"]["message"]);
    if envelope["header"]["event_type"] != "im.message.receive_v1"
        || sender["sender_type"].as_str().is_some_and(|kind| kind != "user")
        || replay::is_outdated(&message["create_time"], now)
    {
        return Ok(None);
    }
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let ids = [&message["message_id"], &message["chat_id"], &sender["sender_id"]["open_id"]];
    let [id, chat, sender] = ids.map(text);
    if id.is_empty() || chat.is_empty() || sender.is_empty() {
        return Err("The message lacks its message_id, chat_id or open_id");
    }
    let mentions = message["mentions"].as_array().into_iter().flatten().map(|mention| Mention {
        key: text(&mention["key"]),
        id: text(&mention["id"]["open_id"]),
        name: text(&mention["name"]),
    });
    let mentions: Vec<_> = mentions.filter(|one| one.key.starts_with(PLACEHOLDER)).collect();
    let group = message["chat_type"] != "p2p";
    let mut content = content::read(&text(&message["message_type"]), &text(&message["content"]));
    match (group, mentions.as_slice()) {
        (false, _) => name_people(&mut content, &mentions, None),
        (true, []) => return Ok(None),
        // Either it is ours or the message will be dropped, and the queue must see a bare `/stop`.
        (true, [only]) => name_people(&mut content, &mentions, Some(&only.id)),
        (true, _) => {}
    }
    let origin = Origin::new(id, now);
    let origin = if group { origin.with(MENTIONS, json!(mentions).to_string()) } else { origin };
    Ok(Some(Incoming { channel: "feishu".into(), group, chat, sender, origin, content }))
}

/// Whether a group's `message` mentions `bot`. Leaves no placeholder in its text.
pub(super) fn settle_mentions(message: &mut Incoming, bot: &str) -> bool {
    let mentions = message.origin.details.remove(MENTIONS).unwrap_or_default();
    let mentions: Vec<Mention> = serde_json::from_str(&mentions).unwrap_or_default();
    name_people(&mut message.content, &mentions, Some(bot));
    mentions.iter().any(|mention| mention.id == bot)
}

/// Puts names for the placeholders, and nothing for the bot's.
fn name_people(content: &mut Content, mentions: &[Mention], bot: Option<&str>) {
    let Content::Said { text, .. } = content else { return };
    let mut pieces = text.split(PLACEHOLDER);
    let mut named = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let matches = mentions.iter().filter_map(|mention| {
            Some((mention, piece.strip_prefix(mention.key.strip_prefix(PLACEHOLDER)?)?))
        });
        // The longest key: `@_user_10` is not `@_user_1` and a zero.
        match matches.min_by_key(|(_, rest)| rest.len()) {
            Some((mention, rest)) if Some(&*mention.id) == bot => named.push_str(rest),
            Some((mention, rest)) => named.extend(["@", &mention.name, rest]),
            None => named.extend([PLACEHOLDER, piece]),
        }
    }
    *text = named.replace("@_all", "@所有人").trim().to_owned();
}
