//! Typed records: versions, large values and purging.

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::Expect::{Absent, Anything};
use xclaw_core::ports::{BlobKey, Key, Query, Write};

use crate::Backend;
use crate::backend::{key, put};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note(pub String);

impl Record for Note {}

pub(crate) fn large(character: &str) -> Note {
    Note(character.repeat(Write::VALUE_BYTES))
}

pub(crate) fn creating(sort: &str, note: &Note) -> Changes {
    Changes::default().put(key(sort), note, Absent).clone()
}

pub(crate) async fn read(db: &Db, sort: &str) -> Option<Stored<Note>> {
    db.get(&key(sort)).await.unwrap()
}

async fn blobs(on: &Backend, folder: &str) -> Vec<BlobKey> {
    on.ports.blobs.list(&BlobKey::new(folder).unwrap()).await.unwrap()
}

async fn racing_updates_are_none_of_them_lost(on: Backend) {
    on.db().commit(creating("a", &Note(String::new()))).await.unwrap();
    let append = async |writer| {
        let db = on.db_on(on.process(writer));
        loop {
            let mut note = read(&db, "a").await.unwrap();
            note.value.0.push('x');
            match db.commit(Changes::default().replace(&note).clone()).await {
                Ok(_) => break,
                Err(error) => assert!(error.is_conflict(), "{error}"),
            }
        }
    };
    join_all((0..12).map(append)).await;
    assert_eq!(read(&on.db(), "a").await.unwrap().value.0.len(), 12);
}

async fn a_large_record_lives_in_one_blob_for_as_long_as_it_is_large(on: Backend) {
    let db = on.db();
    db.commit(creating("a", &large("茅"))).await.unwrap();
    assert!(read(&db, "a").await.unwrap().value == large("茅"));
    for (next, blob_count) in [(large("x"), 1), (Note("small".into()), 0), (large("y"), 1)] {
        let mut note = read(&db, "a").await.unwrap();
        note.value = next;
        db.commit(Changes::default().replace(&note).clone()).await.unwrap();
        assert!(db.query::<Note>(Query::new("p", "")).await.unwrap()[0].value == note.value);
        assert_eq!(blobs(&on, "records").await.len(), blob_count);
    }
    let note = read(&db, "a").await.unwrap();
    db.commit(Changes::default().remove(&note).clone()).await.unwrap();
    assert_eq!(blobs(&on, "records").await, []);
}

async fn a_large_write_that_conflicts_takes_only_its_own_blob_away(on: Backend) {
    let db = on.db();
    db.commit(creating("a", &large("x"))).await.unwrap();
    assert!(db.commit(creating("a", &large("y"))).await.unwrap_err().is_conflict());
    assert_eq!(blobs(&on, "records").await.len(), 1);
    assert!(read(&db, "a").await.unwrap().value == large("x"));
}

async fn records_too_large_together_still_commit_at_once(on: Backend) {
    let (db, note, mut changes) = (on.db(), Note("x".repeat(300_000)), Changes::default());
    for n in 0..15 {
        changes.put(key(&n.to_string()), &note, Absent);
    }
    db.commit(changes).await.unwrap();
    let notes = db.query::<Note>(Query::new("p", "")).await.unwrap();
    assert_eq!(notes.iter().filter(|stored| stored.value == note).count(), 15);
    let some = db.query::<Note>(Query { limit: 13, ..Query::new("p", "") }).await.unwrap();
    assert_eq!(some.len(), 13);
}

async fn only_a_record_that_expires_first_gets_an_expiring_blob(on: Backend) {
    let mut changes = Changes::default();
    changes.put_until(key("week"), &large("x"), Absent, on.in_seconds(7 * 86_400));
    changes.put_until(key("month"), &large("x"), Absent, on.in_seconds(30 * 86_400));
    on.db().commit(changes).await.unwrap();
    let expiring = blobs(&on, BlobKey::EXPIRING).await;
    assert_eq!(expiring.len(), 1);
    on.ports.blobs.delete(&expiring[0]).await.unwrap();
    assert!(read(&on.db(), "month").await.is_some());
    let lost = on.db().get::<Note>(&key("week")).await.unwrap_err();
    assert_eq!(lost.to_string(), "record p/week is damaged: its blob is missing");
}

async fn a_newer_record_is_refused_and_an_older_one_read(on: Backend) {
    #[derive(Serialize, Deserialize)]
    struct Later(String);
    impl Record for Later {
        const VERSION: u32 = 2;
    }
    let (db, mut changes) = (on.db(), creating("old", &Note("old".into())));
    changes.put(key("new"), &Later("new".into()), Absent);
    db.commit(changes).await.unwrap();
    assert_eq!(db.get::<Note>(&key("new")).await.unwrap_err(), DbError::Newer("p/new".into()));
    assert_eq!(db.get::<Later>(&key("old")).await.unwrap().unwrap().value.0, "old");
}

async fn a_damaged_record_is_named_but_not_quoted(on: Backend) {
    for value in [r#"{"v":1,"d":600519}"#, r#"{"v":"600519"}"#, r#"{"v":1}"#, "600519"] {
        on.ports.store.write(&[put("a", value, 1, Anything)]).await.unwrap();
        let error = on.db().get::<Note>(&key("a")).await.unwrap_err().to_string();
        assert!(error.starts_with("record p/a is damaged") && !error.contains("600519"), "{error}");
    }
}

async fn a_purge_takes_one_partition_with_its_blobs(on: Backend) {
    let db = on.db();
    for batch in 0..3 {
        let mut changes = Changes::default();
        for n in 0..80 {
            changes.put(key(&format!("{batch}-{n}")), &Note(String::new()), Absent);
        }
        db.commit(changes).await.unwrap();
    }
    let (mut changes, other) = (creating("large", &large("x")), Key::new("p2", "large"));
    changes.put_until(key("brief"), &large("x"), Absent, on.in_seconds(60));
    changes.add(key("sum"), vec![("count", 1)], on.in_seconds(60), None);
    changes.put(other.clone(), &large("y"), Absent);
    db.commit(changes).await.unwrap();

    db.purge("p").await.unwrap();
    assert_eq!(on.ports.store.query(&Query::new("p", "")).await.unwrap().items, []);
    assert_eq!(blobs(&on, BlobKey::EXPIRING).await, []);
    assert_eq!(blobs(&on, "records").await.len(), 1);
    assert!(db.get::<Note>(&other).await.unwrap().unwrap().value == large("y"));
}

on_both![
    racing_updates_are_none_of_them_lost,
    a_large_record_lives_in_one_blob_for_as_long_as_it_is_large,
    a_large_write_that_conflicts_takes_only_its_own_blob_away,
    records_too_large_together_still_commit_at_once,
    only_a_record_that_expires_first_gets_an_expiring_blob,
    a_newer_record_is_refused_and_an_older_one_read,
    a_damaged_record_is_named_but_not_quoted,
    a_purge_takes_one_partition_with_its_blobs,
];
