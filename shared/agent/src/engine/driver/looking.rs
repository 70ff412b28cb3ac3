//! Getting images before the model's eyes, or the vision model's.

use std::collections::HashMap;

use bytes::Bytes;
use futures::future::try_join_all;
use xclaw_core::db::{Changes, DbError};
use xclaw_core::repo::files::{self, Attachment};
use xclaw_core::text;
use xclaw_llm::{ErrorKind, Image, Message, Model, Request, Stop};

use super::{Break, Driver};
use crate::machine::{Entry, Sight};
use crate::{cost, notices};

const PROMPT: &str = include_str!("../../../prompts/vision.md");
const QUESTION_CHARS: usize = 2000;
/// Under 10 MB in base64.
const IMAGE_BYTES: usize = 7 << 20;
/// In one request.
const MOST_IMAGES: usize = 10;
const MOST_BYTES: usize = 15 << 20;

/// The content of the images that this attempt has read, by id.
pub(super) type Album = HashMap<String, Option<Bytes>>;

impl Driver<'_> {
    pub(super) fn has_images_to_look_at(&self) -> bool {
        self.machine.sight().is_none() && self.record.request.attachments.iter().any(is_image)
    }

    /// Settles what the model gets of the message's images, once for all attempts.
    pub(super) async fn look(&mut self) -> Result<(), Break> {
        let files = self.record.request.attachments.iter().filter(|file| is_image(file));
        let files: Vec<_> = files.cloned().collect();
        let mut sight = Sight::default();
        for file in files {
            self.fetch(vec![file.id.clone()]).await?;
            let content = self.album.get(&file.id).cloned().flatten();
            match admit(&file, content, &sight.images) {
                Ok(image) => sight.images.push(image),
                Err(why) => {
                    self.album.remove(&file.id);
                    sight.faults.push(notices::image_unseen(&file.name, &why));
                }
            }
        }
        let engine = self.engine;
        if let Some(vision) = engine.parts.vision.as_deref().filter(|_| !sight.images.is_empty()) {
            self.describe(vision, &mut sight).await?;
        }
        Ok(self.journal(Entry::Looked { sight }, Changes::default()).await?)
    }

    async fn describe(&mut self, vision: &dyn Model, sight: &mut Sight) -> Result<(), Break> {
        let question = self.record.request.input.question().unwrap_or_default();
        let messages = [
            Message::Images { images: std::mem::take(&mut sight.images) },
            Message::User { text: text::abridge(question, QUESTION_CHARS).into_owned() },
        ];
        let request = Request { system: PROMPT, tools: &[], messages: &messages, cache_key: None };
        match self.attend(vision.complete(request, None)).await? {
            Ok(reply) => {
                sight.usage = cost::of(&request, &reply);
                let said = reply.text();
                if reply.stop == Stop::Refused || said.trim().is_empty() {
                    sight.faults.push(notices::vision_failed(ErrorKind::Moderated));
                    return Ok(());
                }
                sight.description = said.trim().to_owned();
                // Half a table of holdings must not pass for the whole.
                if reply.stop == Stop::Length {
                    sight.faults.push(notices::HALF_SEEN.into());
                }
            }
            Err(error) => {
                tracing::warn!(%error, "the vision model failed");
                sight.faults.push(notices::vision_failed(error.kind));
            }
        }
        Ok(())
    }

    /// How many of the conversation's images, from the oldest on, the model is no longer shown.
    pub(super) fn images_withheld(&self) -> usize {
        let all: Vec<_> = self.images().collect();
        if self.machine.is_blind() || self.engine.parts.vision.is_some() {
            return all.len();
        }
        let mut bytes = 0;
        let fits = |image: &&&Image| {
            bytes += image.size;
            bytes <= MOST_BYTES
        };
        all.len() - all.iter().rev().take(MOST_IMAGES).take_while(fits).count()
    }

    pub(super) fn shows_images(&self) -> bool {
        self.images().count() > self.images_withheld()
    }

    /// Gives the images in `messages` their content. A note stands in for those that are not shown.
    pub(super) async fn illustrate(
        &mut self,
        messages: Vec<Message>,
    ) -> Result<Vec<Message>, DbError> {
        let withheld = self.images_withheld();
        self.fetch(self.images().skip(withheld).map(|image| image.id.clone()).collect()).await?;
        let mut illustrated = Vec::with_capacity(messages.len());
        let mut place = 0;
        for message in messages {
            let Message::Images { mut images } = message else {
                illustrated.push(message);
                continue;
            };
            let sent = images.len();
            images.retain_mut(|image| {
                place += 1;
                image.content = self.album.get(&image.id).cloned().flatten().unwrap_or_default();
                place > withheld && !image.content.is_empty()
            });
            if images.len() < sent {
                illustrated.push(Message::User { text: notices::images_gone(sent - images.len()) });
            }
            if !images.is_empty() {
                illustrated.push(Message::Images { images });
            }
        }
        Ok(illustrated)
    }

    fn images(&self) -> impl Iterator<Item = &Image> {
        let own = self.machine.sight().into_iter().flat_map(|sight| &sight.images);
        self.context.images().chain(own)
    }

    async fn fetch(&mut self, mut ids: Vec<String>) -> Result<(), DbError> {
        ids.retain(|id| !self.album.contains_key(id));
        let (db, caller) = (&self.engine.parts.db, self.record.request.owner.principal());
        let loads: Vec<_> = ids.iter().map(|id| files::load(db, caller, id)).collect();
        let found = try_join_all(loads).await?;
        let contents = found.into_iter().map(|file| file.map(|(content, _)| content));
        self.album.extend(ids.into_iter().zip(contents));
        Ok(())
    }
}

fn is_image(file: &Attachment) -> bool {
    // An SVG is text.
    file.media_type.starts_with("image/") && file.media_type != "image/svg+xml"
}

fn admit(file: &Attachment, content: Option<Bytes>, earlier: &[Image]) -> Result<Image, String> {
    let content = content.ok_or("文件已不存在，请重新发送")?;
    // Providers refuse a media type that the content belies, and file names often do.
    let media_type = match files::image_extension(&content) {
        Some("jpg") => "image/jpeg".to_owned(),
        Some(extension) => format!("image/{extension}"),
        None => return Err("它不是 PNG、JPEG、GIF 或 WebP 图片".into()),
    };
    let size = content.len();
    if size > IMAGE_BYTES {
        return Err(format!("它超过 {} MiB，请压缩或截图后重发", IMAGE_BYTES >> 20));
    }
    let together = size + earlier.iter().map(|image| image.size).sum::<usize>();
    if earlier.len() >= MOST_IMAGES || together > MOST_BYTES {
        return Err(format!(
            "一次最多看 {MOST_IMAGES} 张、共 {} MiB，请分开发送",
            MOST_BYTES >> 20
        ));
    }
    Ok(Image { id: file.id.clone(), media_type, size, content })
}
