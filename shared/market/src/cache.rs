//! Public market data, kept in this process and shared with others through the store.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::OnceCell;
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::id;
use xclaw_core::ports::{Expect, Key, Write};
use xclaw_finance::Market;

use crate::{MarketData, MarketError};

const MEMORY_BYTES: usize = 4 << 20;
/// A slow store must not cost more than the request that it saves.
const STORE_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Lifetime {
    Fixed(Duration),
    /// This long while the market is active, and otherwise until it next is.
    Trading(Market, Duration),
}

impl MarketData {
    /// The value kept under `key`, or else what `fetch` gives. Callers at the same moment share one
    /// fetch, and failures are not kept. Every owner sees the value, so it must be public.
    pub(crate) async fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        lifetime: Lifetime,
        fetch: impl Future<Output = Result<T, MarketError>>,
    ) -> Result<T, MarketError> {
        self.cached_as(key, |_| lifetime, fetch).await
    }

    /// Like [`Self::cached`], where the value decides how long it is kept.
    pub(crate) async fn cached_as<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        lifetime: impl FnOnce(&T) -> Lifetime,
        fetch: impl Future<Output = Result<T, MarketError>>,
    ) -> Result<T, MarketError> {
        let flight = self.cache.flight(key);
        let (mut fetch, mut own) = (Some(Box::pin(fetch)), None);
        let shared = flight.get_or_init(|| async {
            if let Some(entry) = self.cache.get(key).await {
                return Ok(Some(entry));
            }
            let Some(fetch) = fetch.take() else { return Ok(None) };
            let value = own.insert(fetch.await?);
            let entry = Entry::new(value, self.expiry(lifetime(value)));
            self.cache.put(entry.iter().map(|entry| (key.into(), entry.clone())).collect()).await;
            Ok(entry)
        });
        // Even the caller that fetched reads the entry, so that all see the same last digits.
        match (shared.await.clone()?.and_then(|entry| entry.read()).or(own), fetch) {
            (Some(value), _) => Ok(value),
            // Another version of the program wrote it.
            (None, Some(fetch)) => fetch.await,
            (None, None) => Err(MarketError::Unavailable(Vec::new())),
        }
    }

    pub(crate) fn expiry(&self, lifetime: Lifetime) -> Timestamp {
        match lifetime {
            Lifetime::Fixed(time) => self.clock.after(time),
            Lifetime::Trading(market, time) => (self.calendar.quiet_until(market, self.now()))
                .unwrap_or_else(|| self.clock.after(time)),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    json: Arc<RawValue>,
    expires: Timestamp,
}

impl Record for Entry {}

impl Entry {
    pub(crate) fn new(value: &impl Serialize, expires: Timestamp) -> Option<Self> {
        Some(Self { json: to_raw_value(value).ok()?.into(), expires })
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.json.get()).ok()
    }
}

type Flight = OnceCell<Result<Option<Entry>, MarketError>>;

pub(crate) struct Cache {
    db: Db,
    memory: Mutex<Memory>,
    flights: Mutex<HashMap<String, Weak<Flight>>>,
}

impl Cache {
    pub(crate) fn new(db: Db) -> Self {
        Self { db, memory: Mutex::default(), flights: Mutex::default() }
    }

    /// Looks in this process only.
    pub(crate) fn at_hand(&self, key: &str) -> Option<Entry> {
        let now = self.db.clock().now();
        lock(&self.memory).entries.get(key).filter(|entry| now < entry.expires).cloned()
    }

    pub(crate) async fn get(&self, key: &str) -> Option<Entry> {
        if let Some(entry) = self.at_hand(key) {
            return Some(entry);
        }
        let entry = optional(self.db.get::<Entry>(&place(key))).await??.value;
        lock(&self.memory).insert(key.into(), entry.clone());
        Some(entry)
    }

    /// No key may come twice.
    pub(crate) async fn put(&self, entries: Vec<(String, Entry)>) {
        for batch in entries.chunks(Write::TRANSACTION_ITEMS) {
            let mut changes = Changes::default();
            for (key, entry) in batch {
                lock(&self.memory).insert(key.clone(), entry.clone());
                changes.put_until(place(key), entry, Expect::Anything, entry.expires);
            }
            optional(self.db.commit(changes)).await;
        }
    }

    fn flight(&self, key: &str) -> Arc<Flight> {
        let mut flights = lock(&self.flights);
        flights.retain(|_, flight| flight.upgrade().is_some_and(|it| !it.initialized()));
        flights.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let flight = Arc::default();
            flights.insert(key.into(), Arc::downgrade(&flight));
            flight
        })
    }
}

fn place(key: &str) -> Key {
    Key::new(format!("market#{}", id::digest(&[key])), "cached")
}

async fn optional<T>(work: impl Future<Output = Result<T, DbError>>) -> Option<T> {
    match tokio::time::timeout(STORE_TIME, work).await {
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) => tracing::warn!(%error, "the market cache could not use the store"),
        Err(_) => tracing::warn!("the market cache gave up waiting for the store"),
    }
    None
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Memory {
    entries: HashMap<String, Entry>,
    bytes: usize,
}

impl Memory {
    /// When it is full, whatever expires first goes.
    fn insert(&mut self, key: String, entry: Entry) {
        self.remove(&key);
        self.bytes += weight(&key, &entry);
        self.entries.insert(key, entry);
        while self.bytes > MEMORY_BYTES
            && let Some((key, _)) = self.entries.iter().min_by_key(|(_, entry)| entry.expires)
        {
            self.remove(&key.clone());
        }
    }

    fn remove(&mut self, key: &str) {
        self.bytes -= self.entries.remove(key).map_or(0, |entry| weight(key, &entry));
    }
}

fn weight(key: &str, entry: &Entry) -> usize {
    key.len() + entry.json.get().len() + size_of::<(String, Entry)>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_and_keeps_what_lasts_longest() {
        let (mut memory, value) = (Memory::default(), "x".repeat(MEMORY_BYTES / 3));
        for second in [3, 1, 4, 4, 2] {
            let entry = Entry::new(&value, Timestamp::from_second(second).unwrap()).unwrap();
            memory.insert(second.to_string(), entry);
        }
        let mut keys: Vec<_> = memory.entries.keys().collect();
        keys.sort();
        assert_eq!(keys, ["3", "4"]);
        assert_eq!(memory.bytes, 2 * weight("3", &memory.entries["3"]));
    }
}
