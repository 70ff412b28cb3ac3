//! How a record is written into an item: `{"v": version, "d": record}`, or `{"v", "blob": key}`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{DbError, Record};
use crate::id;
use crate::ports::{BlobError, BlobKey, Item, Key};

#[derive(Deserialize)]
struct Envelope<'a> {
    v: u32,
    #[serde(borrow)]
    d: Option<&'a RawValue>,
    blob: Option<String>,
}

pub(super) enum Content<T> {
    Inline(T),
    Spilled(BlobKey),
}

pub(super) fn inline(version: u32, json: &str) -> String {
    format!(r#"{{"v":{version},"d":{json}}}"#)
}

pub(super) fn spilled(version: u32, blob: &BlobKey) -> String {
    format!(r#"{{"v":{version},"blob":"{}"}}"#, blob.as_str())
}

/// Where a partition's spilled values are kept.
pub(super) fn folder(partition: &str, expiring: bool) -> Result<BlobKey, BlobError> {
    let root = if expiring { BlobKey::EXPIRING } else { "records" };
    BlobKey::new(format!("{root}/{}", id::digest(&[partition])))
}

pub(super) fn version(item: &Item) -> Result<u32, DbError> {
    let envelope: Envelope =
        serde_json::from_str(&item.value).map_err(|error| unreadable(&item.key, &error))?;
    Ok(envelope.v)
}

pub(super) fn open<T: Record>(item: &Item) -> Result<Content<T>, DbError> {
    let envelope: Envelope =
        serde_json::from_str(&item.value).map_err(|error| unreadable(&item.key, &error))?;
    match envelope {
        Envelope { v, .. } if v > T::VERSION => Err(DbError::Newer(name(&item.key))),
        Envelope { d: Some(json), .. } => Ok(Content::Inline(parse(&item.key, json.get())?)),
        Envelope { blob: Some(key), .. } => Ok(Content::Spilled(BlobKey::new(key)?)),
        Envelope { .. } => Err(damaged(&item.key, "it is empty")),
    }
}

pub(super) fn parse<T: DeserializeOwned>(key: &Key, json: &str) -> Result<T, DbError> {
    serde_json::from_str(json).map_err(|error| unreadable(key, &error))
}

// serde's own message quotes the value, which is someone's private data.
pub(super) fn unreadable(key: &Key, error: &serde_json::Error) -> DbError {
    damaged(key, &format!("{:?} error at column {}", error.classify(), error.column()))
}

pub(super) fn damaged(key: &Key, why: &str) -> DbError {
    DbError::Damaged(name(key), why.to_owned())
}

fn name(key: &Key) -> String {
    format!("{}/{}", key.partition, key.sort)
}
