//! Empty ports of either kind, on a clock that the test moves.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tempfile::TempDir;
use xclaw_aws::Aws;
use xclaw_core::Clock;
use xclaw_core::db::Db;
use xclaw_core::ports::{Change, Expect, Key, Ports, Revision, Write};
use xclaw_testkit::TestClock;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::faults::FaultyStore;

const START: &str = "2027-01-04T01:30:00Z";

pub(crate) struct Backend {
    pub ports: Ports,
    /// The same data, as another process would open it.
    pub elsewhere: Ports,
    pub clock: Arc<TestClock>,
    folder: Option<TempDir>,
}

impl Backend {
    pub(crate) fn sqlite() -> Self {
        let (folder, clock) = (TempDir::new().unwrap(), TestClock::at(START));
        let open = || xclaw_local::open(folder.path(), clock.clone()).unwrap();
        Self { ports: open(), elsewhere: open(), clock, folder: Some(folder) }
    }

    pub(crate) async fn aws() -> Option<Self> {
        let (peers, clock) = (AwsPeers::from_env()?, TestClock::at(START));
        let (aws, stack) = (Aws::emulated(&peers.dynamodb, &peers.moto), peers.create().await);
        let open = async || aws.ports(&stack.storage, clock.clone()).await.unwrap();
        Some(Self { ports: open().await, elsewhere: open().await, clock, folder: None })
    }

    /// One of the two processes, by turns.
    pub(crate) fn process(&self, turn: u64) -> &Ports {
        if turn.is_multiple_of(2) { &self.ports } else { &self.elsewhere }
    }

    pub(crate) fn db(&self) -> Db {
        self.db_on(&self.ports)
    }

    pub(crate) fn db_on(&self, ports: &Ports) -> Db {
        Db::new(ports.store.clone(), ports.blobs.clone(), self.clock.clone())
    }

    pub(crate) fn faulty_db(&self) -> (Db, Arc<FaultyStore>) {
        let (ports, store) = FaultyStore::wrap(&self.ports);
        (self.db_on(&ports), store)
    }

    pub(crate) fn in_seconds(&self, seconds: u64) -> Timestamp {
        self.clock.after(Duration::from_secs(seconds))
    }

    pub(crate) fn advance(&self, seconds: u64) {
        self.clock.advance(Duration::from_secs(seconds));
    }

    /// Lets time pass for the queue, which on SQS keeps its own.
    pub(crate) async fn let_pass(&self, seconds: u64) {
        match self.folder {
            Some(_) => self.advance(seconds),
            None => tokio::time::sleep(Duration::from_secs(seconds)).await,
        }
    }
}

pub(crate) fn key(sort: &str) -> Key {
    Key::new("p", sort)
}

pub(crate) fn put(sort: &str, value: &str, revision: u64, expect: Expect) -> Write {
    let (value, revision) = (value.to_owned(), Revision(revision));
    Write { key: key(sort), change: Change::Put { value, revision, expires: None, expect } }
}

pub(crate) fn put_until(sort: &str, value: &str, expires: Timestamp) -> Write {
    let (value, revision, expires) = (value.to_owned(), Revision(1), Some(expires));
    let change = Change::Put { value, revision, expires, expect: Expect::Anything };
    Write { key: key(sort), change }
}

pub(crate) fn delete(sort: &str, expect: Expect) -> Write {
    Write { key: key(sort), change: Change::Delete { expect } }
}

pub(crate) fn add(sort: &str, amount: i64, only_below: Option<i64>) -> Write {
    let only_below = only_below.map(|limit| ("count", limit));
    let change = Change::Add { amounts: vec![("count", amount)], expires: None, only_below };
    Write { key: key(sort), change }
}
