//! A transaction being put together.

use bytes::Bytes;
use jiff::Timestamp;

use super::{DbError, Raw, Record, Stored, envelope};
use crate::ports::{BlobKey, Change, Expect, Key, Revision, Write};
use crate::{Clock, id};

/// Writes that land together or not at all, by [`Db::commit`](super::Db::commit).
#[derive(Clone, Debug, Default)]
pub struct Changes {
    puts: Vec<Put>,
    others: Vec<Write>,
    outdated: Vec<BlobKey>,
}

#[derive(Clone, Debug)]
struct Put {
    key: Key,
    version: u32,
    json: Result<String, DbError>,
    expires: Option<Timestamp>,
    expect: Expect,
}

/// A transaction ready for the store.
pub(super) struct Sealed {
    pub writes: Vec<Write>,
    /// To be stored before the transaction.
    pub spilled: Vec<(BlobKey, Bytes)>,
    /// To be deleted after it.
    pub outdated: Vec<BlobKey>,
}

impl Changes {
    /// Writes a record. To overwrite one that may be large, use [`Self::replace`].
    pub fn put<T: Record>(&mut self, key: Key, record: &T, expect: Expect) -> &mut Self {
        self.push(key, record, expect, None)
    }

    /// Writes a record that is gone at `expires`.
    pub fn put_until<T: Record>(
        &mut self,
        key: Key,
        record: &T,
        expect: Expect,
        expires: Timestamp,
    ) -> &mut Self {
        self.push(key, record, expect, Some(expires))
    }

    /// Writes a record that was read from another store.
    pub fn put_raw(&mut self, key: Key, record: &Raw, expect: Expect) -> &mut Self {
        let json = Ok(record.json.get().to_owned());
        self.puts.push(Put { key, version: record.version, json, expires: None, expect });
        self
    }

    /// Writes `stored` back, provided that nobody else has written it since it was read.
    pub fn replace<T: Record>(&mut self, stored: &Stored<T>) -> &mut Self {
        self.outdated.extend(stored.blob.clone());
        self.put(stored.key.clone(), &stored.value, stored.unchanged())
    }

    /// Writes a record that is gone at `expires`, in place of `old` as it was read.
    pub fn replace_until<T: Record>(
        &mut self,
        key: Key,
        record: &T,
        old: Option<&Stored<T>>,
        expires: Timestamp,
    ) -> &mut Self {
        self.outdated.extend(old.and_then(|old| old.blob.clone()));
        self.put_until(key, record, old.map_or(Expect::Absent, Stored::unchanged), expires)
    }

    /// Deletes a record, provided that nobody has written it since it was read.
    pub fn remove<T>(&mut self, stored: &Stored<T>) -> &mut Self {
        self.outdated.extend(stored.blob.clone());
        self.delete(stored.key.clone(), stored.unchanged())
    }

    /// Deletes by key. For a record that may be large, use [`Self::remove`].
    pub fn delete(&mut self, key: Key, expect: Expect) -> &mut Self {
        self.others.push(Write { key, change: Change::Delete { expect } });
        self
    }

    /// Adds to counters; see [`Change::Add`].
    pub fn add(
        &mut self,
        key: Key,
        amounts: Vec<(&'static str, i64)>,
        expires: Timestamp,
        only_below: Option<(&'static str, i64)>,
    ) -> &mut Self {
        let change = Change::Add { amounts, expires: Some(expires), only_below };
        self.others.push(Write { key, change });
        self
    }

    pub fn append(&mut self, other: Self) -> &mut Self {
        self.puts.extend(other.puts);
        self.others.extend(other.others);
        self.outdated.extend(other.outdated);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.puts.is_empty() && self.others.is_empty()
    }

    fn push<T: Record>(
        &mut self,
        key: Key,
        record: &T,
        expect: Expect,
        expires: Option<Timestamp>,
    ) -> &mut Self {
        let json =
            serde_json::to_string(record).map_err(|error| envelope::unreadable(&key, &error));
        self.puts.push(Put { key, version: T::VERSION, json, expires, expect });
        self
    }

    pub(super) fn seal(self, revision: Revision, clock: &dyn Clock) -> Result<Sealed, DbError> {
        // What is left for records once every item may have become a pointer to a blob.
        let mut room = Write::TRANSACTION_BYTES - 256 * Write::TRANSACTION_ITEMS;
        let mut sealed =
            Sealed { writes: self.others, spilled: Vec::new(), outdated: self.outdated };
        for Put { key, version, json, expires, expect } in self.puts {
            let json = json?;
            let mut value = envelope::inline(version, &json);
            if value.len() <= Write::VALUE_BYTES.min(room) {
                room -= value.len();
            } else {
                let expiring = expires.is_some_and(|at| at < clock.after(BlobKey::EXPIRING_AFTER));
                let folder = envelope::folder(&key.partition, expiring)?;
                let name = id::digest(&[&key.sort, &revision.0.to_string()]);
                let blob = BlobKey::new(format!("{}/{name}", folder.as_str()))?;
                value = envelope::spilled(version, &blob);
                sealed.spilled.push((blob, json.into()));
            }
            sealed
                .writes
                .push(Write { key, change: Change::Put { value, revision, expires, expect } });
        }
        Ok(sealed)
    }
}
