//! Bringing a message's images and files into its owner's own space.

use std::time::Duration;

use bytes::Bytes;
use xclaw_channels::{Media, MediaKind, SendError};
use xclaw_core::db::DbError;
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_core::repo::files::{self, Attachment};
use xclaw_core::repo::space::SpaceError;

use super::Exchange;
use crate::uploads::{MOST_ATTACHMENTS as MOST, UploadError};

const PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Fetched {
    pub files: Vec<Attachment>,
    /// A line for each that is missing.
    pub notes: String,
}

pub(super) async fn fetch(exchange: &Exchange<'_>, media: &[Media]) -> Result<Fetched, DbError> {
    let mut fetched = Fetched::default();
    for (index, media) in media.iter().take(MOST).enumerate() {
        let what = if media.kind == MediaKind::Image { "图片" } else { "文件" };
        match download(exchange, media).await {
            Ok(content) => {
                let name = match (files::image_extension(&content), &media.name) {
                    (Some(extension), _) if media.kind == MediaKind::Image => {
                        format!("{what}{}.{extension}", index + 1)
                    }
                    (_, Some(name)) => name.clone(),
                    (_, None) => format!("{what}{}", index + 1),
                };
                match exchange.app.upload(exchange.owner, &name, content).await {
                    Ok((path, entry)) => fetched.files.push(entry.attachment(path.as_str())),
                    Err(UploadError::Space(SpaceError::Db(error))) => return Err(error),
                    Err(why) => fetched.notes += &format!("\n（一个{what}没有收下：{why}。）"),
                }
            }
            Err(SendError::TooLarge) => {
                fetched.notes +=
                    &format!("\n（一个{what}超过 {} MiB，没有收下。）", UPLOAD_BYTES >> 20);
            }
            Err(error) => {
                tracing::error!(%error, "cannot download what came with a message");
                fetched.notes += &format!("\n（一个{what}未能下载，请重新发送。）");
            }
        }
    }
    if media.len() > MOST {
        fetched.notes += &format!("\n（一条消息最多带 {MOST} 个附件，其余的没有收下。）");
    }
    Ok(fetched)
}

async fn download(exchange: &Exchange<'_>, media: &Media) -> Result<Bytes, SendError> {
    let attempt = || exchange.channel.download(&exchange.message.origin, media);
    match attempt().await {
        Err(SendError::Passing { .. }) => {
            tokio::time::sleep(PAUSE).await;
            attempt().await
        }
        outcome => outcome,
    }
}
