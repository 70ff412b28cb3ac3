//! Installed skills in the store: one index of manifests, and a package for each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::ports::{Expect, Key, StoreError};

use crate::SkillError;
use crate::manifest::Manifest;
use crate::package::Package;

const PARTITION: &str = "skills";
const ATTEMPTS: usize = 20;

/// By [`crate::manifest::key`].
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Index(pub BTreeMap<String, Manifest>);

impl Record for Index {}

fn index_key() -> Key {
    Key::new(PARTITION, "index")
}

fn package_key(key: &str) -> Key {
    Key::new(PARTITION, format!("package#{key}"))
}

pub(crate) async fn index(db: &Db) -> Result<Index, DbError> {
    Ok(db.get(&index_key()).await?.map(|stored| stored.value).unwrap_or_default())
}

pub(crate) async fn package(db: &Db, key: &str) -> Result<Package, SkillError> {
    let stored = db.get(&package_key(key)).await?;
    stored.map(|stored| stored.value).ok_or_else(|| SkillError::Unknown(key.into()))
}

/// Stores a skill under `key`, or with `None` removes it, together with its place in the index.
pub(crate) async fn set(
    db: &Db,
    key: &str,
    skill: Option<(&Manifest, &Package)>,
) -> Result<(), DbError> {
    let (index_key, package_key) = (index_key(), package_key(key));
    for _ in 0..ATTEMPTS {
        let (stored, old) =
            tokio::try_join!(db.get::<Index>(&index_key), db.get::<Package>(&package_key))?;
        let mut index = stored.as_ref().map(|it| it.value.clone()).unwrap_or_default();
        let mut changes = Changes::default();
        let existed = index.0.remove(key).is_some();
        index.0.extend(skill.map(|(manifest, _)| (key.to_owned(), manifest.clone())));
        match (skill, old) {
            (None, _) if !existed => return Ok(()),
            (None, None) => &mut changes,
            (None, Some(old)) => changes.remove(&old),
            (Some((_, package)), None) => changes.put(package_key.clone(), package, Expect::Absent),
            (Some((_, package)), Some(mut old)) => {
                old.value = package.clone();
                changes.replace(&old)
            }
        };
        match stored {
            // An empty index would stand in the way of a restore.
            Some(stored) if index.0.is_empty() => changes.remove(&stored),
            Some(mut stored) => {
                stored.value = index;
                changes.replace(&stored)
            }
            None => changes.put(index_key.clone(), &index, Expect::Absent),
        };
        if db.try_commit(changes).await? {
            return Ok(());
        }
    }
    Err(StoreError::Conflict.into())
}
