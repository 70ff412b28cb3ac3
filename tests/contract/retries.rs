//! A commit happens once, or says that it cannot tell, whatever is lost on the way.

use serde_json::Value;
use xclaw_core::db::{Changes, DbError};
use xclaw_core::ports::{Query, StoreError};
use xclaw_testkit::faults::Fault::{
    Busy, DeathAfter, DeathBefore, LateLanding, LostRequest, LostResponse,
};

use crate::Backend;
use crate::backend::key;
use crate::records::{Note, creating, large, read};

fn counting(on: &Backend, mut changes: Changes) -> Changes {
    changes.add(key("sum"), vec![("count", 1)], on.in_seconds(60), None);
    changes
}

async fn count(on: &Backend) -> u64 {
    let counters = on.db().counters::<Value>(Query::new("p", "sum")).await.unwrap();
    counters.first().map_or(0, |(_, counters)| counters["count"].as_u64().unwrap())
}

fn is_in_doubt<T>(outcome: &Result<T, DbError>) -> bool {
    matches!(outcome, Err(DbError::Store(StoreError::Unanswered(_))))
}

async fn a_guarded_commit_lands_once_through_any_two_faults(on: Backend) {
    let faults = [Busy, LostRequest, LostResponse, LateLanding];
    let pairs = faults.into_iter().flat_map(|first| faults.map(|second| [first, second]));
    for (commits, pair) in (1..).zip(pairs) {
        let ((db, store), sort) = (on.faulty_db(), format!("note{commits}"));
        store.fail_writes(pair);
        let outcome = db.commit(counting(&on, creating(&sort, &Note(String::new())))).await;
        store.land().await;
        let stored = on.ports.store.get(&key(&sort)).await.unwrap().unwrap();
        assert_eq!((outcome, count(&on).await), (Ok(stored.revision), commits), "{pair:?}");
    }
}

async fn an_unguarded_addition_is_never_repeated(on: Backend) {
    for (fault, total) in [(LostRequest, 0), (LostResponse, 1), (LateLanding, 2)] {
        let (db, store) = on.faulty_db();
        store.fail_writes([fault]);
        assert!(is_in_doubt(&db.commit(counting(&on, Changes::default())).await));
        store.land().await;
        assert_eq!(count(&on).await, total);
    }
}

async fn a_removal_succeeds_through_any_fault(on: Backend) {
    for fault in [Busy, LostRequest, LostResponse, LateLanding] {
        let (db, store) = on.faulty_db();
        db.commit(creating("a", &Note(String::new()))).await.unwrap();
        let note = read(&db, "a").await.unwrap();
        store.fail_writes([fault]);
        db.commit(Changes::default().remove(&note).clone()).await.unwrap();
        assert!(read(&db, "a").await.is_none());
    }
}

async fn a_commit_that_landed_and_was_overwritten_is_not_called_a_conflict(on: Backend) {
    let (db, store) = on.faulty_db();
    store.fail_writes([LostResponse]);
    // The read-back is held up for most of a second, and meanwhile someone else writes.
    store.fail_reads(vec![StoreError::Busy("injected".into()); 7]);
    let overwrite = async {
        let note = loop {
            if let Some(note) = read(&on.db(), "a").await {
                break note;
            }
        };
        on.db().commit(Changes::default().replace(&note).clone()).await.unwrap();
    };
    let commit = db.commit(counting(&on, creating("a", &Note(String::new()))));
    let (outcome, ()) = tokio::join!(commit, overwrite);
    assert!(outcome.is_ok() || is_in_doubt(&outcome), "{outcome:?}");
    assert_eq!(count(&on).await, 1);
}

async fn a_commit_in_doubt_keeps_the_blob_that_it_may_need(on: Backend) {
    let (db, store) = on.faulty_db();
    store.fail_writes([LateLanding]);
    store.fail_reads([StoreError::Failed("injected".into())]);
    assert!(is_in_doubt(&db.commit(creating("a", &large("x"))).await));
    store.land().await;
    assert!(read(&db, "a").await.unwrap().value == large("x"));
}

async fn a_process_that_dies_leaves_all_of_a_commit_or_none(on: Backend) {
    for (fault, landed) in [(DeathBefore, false), (DeathAfter, true)] {
        let (db, store) = on.faulty_db();
        store.fail_write(1, fault);
        assert!(db.commit(counting(&on, creating("a", &large("x")))).await.is_err());
        assert!(db.get::<Note>(&key("a")).await.is_err());
        assert_eq!(read(&on.db(), "a").await.is_some(), landed);
        assert_eq!(count(&on).await, u64::from(landed));
    }
}

async fn a_store_that_stays_busy_is_given_up_on(on: Backend) {
    let (db, store) = on.faulty_db();
    store.fail_writes([Busy; 100]);
    let outcome = db.commit(creating("a", &Note(String::new()))).await;
    assert!(matches!(outcome, Err(DbError::Store(StoreError::Busy(_)))));
    assert_eq!(store.calls().writes, 8);
}

async fn a_read_is_tried_again_unless_that_cannot_help(on: Backend) {
    let (db, store) = on.faulty_db();
    let failed = StoreError::Failed("injected".into());
    store.fail_reads([StoreError::Busy(String::new()), StoreError::Unanswered(String::new())]);
    assert!(read(&db, "a").await.is_none());
    store.fail_reads([failed.clone()]);
    assert_eq!(db.get::<Note>(&key("a")).await.unwrap_err(), failed.into());
    assert_eq!(store.calls().gets, 4);
}

on_both![
    a_guarded_commit_lands_once_through_any_two_faults,
    an_unguarded_addition_is_never_repeated,
    a_removal_succeeds_through_any_fault,
    a_commit_that_landed_and_was_overwritten_is_not_called_a_conflict,
    a_commit_in_doubt_keeps_the_blob_that_it_may_need,
    a_process_that_dies_leaves_all_of_a_commit_or_none,
    a_store_that_stays_busy_is_given_up_on,
    a_read_is_tried_again_unless_that_cannot_help,
];
