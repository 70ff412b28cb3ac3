//! What only the local adapter promises: its file, its permissions and its sweeping.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use rusqlite::Connection;
use tempfile::TempDir;
use xclaw_core::ports::Expect::Absent;
use xclaw_core::ports::{BlobKey, Ports};
use xclaw_core::{Clock, SystemClock};
use xclaw_local::OpenError;
use xclaw_testkit::TestClock;

use crate::backend::{add, key, put, put_until};

const FILE: &str = "store.sqlite3";

fn open(folder: &Path) -> Result<Ports, OpenError> {
    xclaw_local::open(folder, Arc::new(SystemClock))
}

#[tokio::test]
async fn data_outlives_the_process_and_the_python_database_is_left_alone() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("xclaw.db"), "theirs").unwrap();
    open(folder.path()).unwrap().store.write(&[put("a", "kept", 1, Absent)]).await.unwrap();
    let item = open(folder.path()).unwrap().store.get(&key("a")).await.unwrap();
    assert_eq!(item.unwrap().value, "kept");
    assert_eq!(fs::read(folder.path().join("xclaw.db")).unwrap(), b"theirs");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_new_can_be_read_by_other_users() {
    use std::os::unix::fs::PermissionsExt;
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("data");
    let ports = open(&folder).unwrap();
    ports.blobs.put(&BlobKey::new("a/b").unwrap(), "x".into()).await.unwrap();
    for name in ["", FILE, "store.sqlite3-wal", "store.sqlite3-shm", "blobs", "blobs/a/b"] {
        assert_eq!(fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o77, 0);
    }
}

#[test]
fn a_newer_or_foreign_file_is_refused_untouched() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(FILE);
    let refusal = || {
        let before = fs::read(&path).unwrap();
        let error = open(folder.path()).err().unwrap().to_string();
        assert!(fs::read(&path).unwrap() == before && error.contains(FILE));
        error
    };
    drop(open(folder.path()).unwrap());
    Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 1000").unwrap();
    assert!(refusal().contains("newer XClaw"));
    fs::write(&path, "not a database ".repeat(100)).unwrap();
    assert!(refusal().contains("not a database"));
    assert!(open(&path).err().unwrap().to_string().contains("`data_dir`"));
}

#[test]
fn several_openers_can_create_the_file_at_the_same_moment() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    for _ in 0..20 {
        let (parent, start) = (TempDir::new().unwrap(), Barrier::new(4));
        let folder = parent.path().join("data");
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    start.wait();
                    let store = open(&folder).unwrap().store;
                    runtime.block_on(store.write(&[add("sum", 1, None)])).unwrap();
                });
            }
        });
        let sum = runtime.block_on(open(&folder).unwrap().store.get(&key("sum")));
        assert_eq!(sum.unwrap().unwrap().value, r#"{"count":4}"#);
        let file = Connection::open(folder.join(FILE)).unwrap();
        let mode = file.query_one("PRAGMA journal_mode", [], |row| row.get::<_, String>(0));
        assert_eq!(mode.unwrap(), "wal");
    }
}

#[tokio::test]
async fn reads_and_new_openers_go_on_while_a_write_waits_for_another_process() {
    let folder = TempDir::new().unwrap();
    let store = open(folder.path()).unwrap().store;
    let other = Connection::open(folder.path().join(FILE)).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let read_then_release = async {
        assert_eq!(store.get(&key("a")).await, Ok(None));
        assert_eq!(open(folder.path()).unwrap().store.get(&key("a")).await, Ok(None));
        other.execute_batch("COMMIT").unwrap();
    };
    let writes = [put("a", "", 1, Absent)];
    assert_eq!(tokio::join!(store.write(&writes), read_then_release).0, Ok(()));
}

#[tokio::test]
async fn what_has_expired_is_swept_and_nothing_else() {
    let (folder, clock) = (TempDir::new().unwrap(), TestClock::at("2027-01-04T01:30:00Z"));
    let Ports { store, blobs, .. } = xclaw_local::open(folder.path(), clock.clone()).unwrap();
    let blob = |path| BlobKey::new(path).unwrap();
    let soon = clock.after(Duration::from_secs(1));
    for batch in 0..7 {
        let writes: Vec<_> =
            (0..100).map(|n| put_until(&format!("{batch}-{n}"), "", soon)).collect();
        store.write(&writes).await.unwrap();
    }
    for path in ["expiring/a/old", "records/a/old"] {
        blobs.put(&blob(path), "x".into()).await.unwrap();
    }
    clock.advance(BlobKey::EXPIRING_AFTER + Duration::from_secs(1));
    blobs.put(&blob("expiring/a/new"), "x".into()).await.unwrap();
    let later = clock.after(Duration::from_secs(1));
    store.write(&[put("kept", "", 1, Absent), put_until("later", "", later)]).await.unwrap();

    // The blobs are swept after the rows.
    let swept = async {
        while blobs.list(&blob("expiring")).await.unwrap() != [blob("expiring/a/new")] {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), swept).await.unwrap();
    assert!(blobs.get(&blob("records/a/old")).await.unwrap().is_some());
    let file = Connection::open(folder.path().join(FILE)).unwrap();
    assert_eq!(file.query_one("SELECT count(*) FROM items", [], |row| row.get(0)), Ok(2));
}
