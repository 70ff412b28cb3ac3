//! An owner's files: what they sent, and what tools made for them.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::db::{Db, DbError};
use crate::ports::BlobKey;
use crate::{OwnerId, Principal, text};

const MEDIA_TYPES: [(&str, &str); 17] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("svg", "image/svg+xml"),
    ("csv", "text/csv"),
    ("tsv", "text/tab-separated-values"),
    ("txt", "text/plain"),
    ("html", "text/html"),
    ("md", "text/markdown"),
    ("json", "application/json"),
    ("pdf", "application/pdf"),
    ("xls", "application/vnd.ms-excel"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"),
];

/// A stored file, as replies and tool results refer to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attachment {
    /// Safe as a file name and in a URL's path.
    pub id: String,
    /// A file name to suggest when saving it.
    pub name: String,
    /// What it shows, in Chinese.
    pub title: String,
    pub media_type: String,
    /// Where it is in its owner's space, if it was sent or written there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Attachment {
    pub(super) fn new(id: String, name: &str, title: &str) -> Self {
        let is_safe = |c: &char| c.is_alphanumeric() || "-_.".contains(*c);
        let safe: String = name.chars().filter(is_safe).collect();
        let (name, media_type) = (safe.trim_start_matches('.').into(), kind(&id).1.into());
        Self { id, name, title: title.to_owned(), media_type, path: None }
    }
}

/// Stores `content`. Its id is a hash of it, so a tool that runs again stores nothing new.
pub async fn save(
    db: &Db,
    owner: &OwnerId,
    name: &str,
    title: &str,
    content: Bytes,
) -> Result<Attachment, DbError> {
    let id = id_of(owner, name, &content);
    db.blobs().put(&BlobKey::new(path(owner.principal(), &id))?, content).await?;
    Ok(Attachment::new(id, name, title))
}

pub(super) fn id_of(owner: &OwnerId, name: &str, content: &[u8]) -> String {
    let hash = hex::encode(&Sha256::digest(content)[..16]);
    format!("{}{hash}.{}", owner.short_key(), kind(name).0)
}

/// One of the caller's own files, with its media type. Anyone else's is simply not there.
pub async fn load(
    db: &Db,
    caller: &Principal,
    id: &str,
) -> Result<Option<(Bytes, &'static str)>, DbError> {
    match BlobKey::new(path(caller, id)) {
        Ok(key) if !id.contains('/') => {
            Ok(db.blobs().get(&key).await?.map(|content| (content, kind(id).1)))
        }
        _ => Ok(None),
    }
}

/// The ids of the owner's files, in order.
pub async fn list(db: &Db, owner: &OwnerId) -> Result<Vec<String>, DbError> {
    let start = owner.short_key();
    let folder = path(owner.principal(), &start);
    let keys = db.blobs().list(&BlobKey::new(folder.trim_end_matches('/'))?).await?;
    let names = keys.iter().filter_map(|key| key.as_str().strip_prefix(&folder));
    Ok(names.map(|name| format!("{start}{name}")).collect())
}

pub async fn remove_all(db: &Db, owner: &OwnerId) -> Result<(), DbError> {
    for id in list(db, owner).await? {
        remove(db, owner, &id).await?;
    }
    Ok(())
}

pub(super) async fn remove(db: &Db, owner: &OwnerId, id: &str) -> Result<(), DbError> {
    Ok(db.blobs().delete(&BlobKey::new(path(owner.principal(), id))?).await?)
}

/// The extension that goes with `content`, if it starts like a picture that models can read.
pub fn image_extension(content: &[u8]) -> Option<&'static str> {
    match content {
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [0xff, 0xd8, 0xff, ..] => Some("jpg"),
        [b'G', b'I', b'F', b'8', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}

/// An id starts with its owner's short key, which gives each owner a folder.
fn path(caller: &Principal, id: &str) -> String {
    let (owner, file) = text::split_at_char(id, OwnerId::SHORT_KEY_CHARS);
    format!("files/{}/{owner}/{file}", caller.key())
}

fn kind(name: &str) -> (&'static str, &'static str) {
    let extension = name.rsplit('.').next().unwrap_or_default();
    let known = MEDIA_TYPES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(extension));
    known.unwrap_or(("bin", "application/octet-stream"))
}
