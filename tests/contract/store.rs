//! The store's gets and writes.

use std::time::Duration;

use futures::future::join_all;
use xclaw_core::ports::Expect::{Absent, Anything};
use xclaw_core::ports::{Change, Expect, Item, Key, Revision, StoreError, Write};

use crate::Backend;
use crate::backend::{add, delete, key, put, put_until};

const CONFLICT: Result<(), StoreError> = Err(StoreError::Conflict);

fn at(revision: u64) -> Expect {
    Expect::Revision(Revision(revision))
}

async fn value(on: &Backend, sort: &str) -> Option<String> {
    on.elsewhere.store.get(&key(sort)).await.unwrap().map(|item| item.value)
}

async fn an_item_reads_back_exactly_in_another_process(on: Backend) {
    let texts = ["", "贵州茅台 📈", "a\0b", "'; DROP TABLE items; --", "#n0 = :v0", "007", "1e3"];
    for (text, revision) in texts.into_iter().zip([1, u64::MAX, 1 << 63, (1 << 53) + 1, 5, 6, 7]) {
        let key = Key::new(format!("分区{text}"), format!("{text}键"));
        let write = Write { key: key.clone(), ..put("", text, revision, Absent) };
        on.ports.store.write(&[write]).await.unwrap();
        let item = Item { key: key.clone(), value: text.into(), revision: Revision(revision) };
        assert_eq!(on.elsewhere.store.get(&key).await, Ok(Some(item)));
    }
    assert_eq!(value(&on, "missing").await, None);
}

async fn every_expectation_holds_alone_and_in_a_transaction(on: Backend) {
    let store = &on.ports.store;
    for (name, company) in [("alone", vec![]), ("together", vec![put("other", "", 1, Anything)])] {
        let write = async |write| store.write(&[vec![write], company.clone()].concat()).await;
        assert_eq!(write(put(name, "no", 9, at(1))).await, CONFLICT);
        assert_eq!(write(delete(name, at(1))).await, CONFLICT);
        assert_eq!(write(delete(name, Absent)).await, Ok(()));
        assert_eq!(write(delete(name, Anything)).await, Ok(()));
        assert_eq!(write(put(name, "first", u64::MAX, Absent)).await, Ok(()));
        assert_eq!(write(put(name, "no", 9, Absent)).await, CONFLICT);
        assert_eq!(write(delete(name, Absent)).await, CONFLICT);
        assert_eq!(write(put(name, "no", 9, at(u64::MAX - 1))).await, CONFLICT);
        assert_eq!(value(&on, name).await.unwrap(), "first");
        assert_eq!(write(put(name, "second", 2, at(u64::MAX))).await, Ok(()));
        assert_eq!(write(put(name, "third", 3, Anything)).await, Ok(()));
        assert_eq!(write(delete(name, at(2))).await, CONFLICT);
        assert_eq!(value(&on, name).await.unwrap(), "third");
        assert_eq!(write(delete(name, at(3))).await, Ok(()));
        assert_eq!(value(&on, name).await, None);
    }
}

async fn a_transaction_that_conflicts_leaves_no_trace(on: Backend) {
    let store = &on.ports.store;
    store.write(&[put("kept", "old", 1, Absent), put("taken", "old", 1, Absent)]).await.unwrap();
    let writes = [
        put("new", "x", 2, Absent),
        add("sum", 1, None),
        delete("kept", Anything),
        put("taken", "x", 2, Absent),
    ];
    assert_eq!(store.write(&writes).await, CONFLICT);
    let values = join_all(["new", "sum", "kept", "taken"].map(|sort| value(&on, sort))).await;
    assert_eq!(values, [None, None, Some("old".into()), Some("old".into())]);
}

async fn an_item_is_absent_from_the_second_in_which_it_expires(on: Backend) {
    let store = &on.ports.store;
    let expires = on.in_seconds(10) + Duration::from_millis(900);
    store.write(&["a", "b"].map(|sort| put_until(sort, "old", expires))).await.unwrap();
    on.clock.advance(Duration::from_millis(9_999));
    assert_eq!(value(&on, "a").await.unwrap(), "old");
    assert_eq!(store.write(&[put("a", "no", 2, Absent)]).await, CONFLICT);
    assert_eq!(store.write(&[put("b", "kept", 2, at(1))]).await, Ok(()));

    on.clock.advance(Duration::from_millis(1));
    assert_eq!(value(&on, "a").await, None);
    assert_eq!(store.write(&[put("a", "no", 2, at(1))]).await, CONFLICT);
    assert_eq!(store.write(&[delete("a", at(1))]).await, CONFLICT);
    assert_eq!(store.write(&[put("a", "new", 2, Absent)]).await, Ok(()));
    assert_eq!(value(&on, "a").await.unwrap(), "new");
    assert_eq!(value(&on, "b").await.unwrap(), "kept");
}

async fn counters_add_up_and_take_the_latest_expiry(on: Backend) {
    let store = &on.ports.store;
    let count = async |amounts, expires| {
        let change = Change::Add { amounts, expires, only_below: None };
        store.write(&[Write { key: key("sum"), change }]).await.unwrap();
    };
    // Some of these names are the adapter's own attributes or DynamoDB's reserved words.
    count(vec![("expires", 1 << 60), ("pk", 2)], Some(on.in_seconds(5))).await;
    count(vec![("expires", 1), ("count", -3)], None).await;
    on.advance(5);
    let value = r#"{"count":-3,"expires":1152921504606846977,"pk":2}"#.to_owned();
    let item = Item { key: key("sum"), value, revision: Revision(0) };
    assert_eq!(store.get(&key("sum")).await, Ok(Some(item)));
    count(vec![("pk", 1)], Some(on.in_seconds(5))).await;
    on.advance(5);
    assert_eq!(store.get(&key("sum")).await, Ok(None));
}

async fn counters_and_records_do_not_mix(on: Backend) {
    let store = &on.ports.store;
    store.write(&[put("record", "{}", 1, Absent), add("sum", 1, None)]).await.unwrap();
    assert_eq!(store.write(&[add("record", 1, None)]).await, CONFLICT);
    assert_eq!(store.write(&[put("sum", "no", 1, Absent)]).await, CONFLICT);
    assert_eq!(store.write(&[delete("record", at(0))]).await, CONFLICT);
    assert_eq!(store.write(&[delete("sum", at(0))]).await, Ok(()));
    assert_eq!(store.write(&[delete("sum", at(0))]).await, CONFLICT);
}

async fn one_of_many_racing_writers_wins_and_the_others_write_nothing(on: Backend) {
    for round in 0..5 {
        let (prize, mark) = (format!("prize{round}"), |racer| format!("mark{round}-{racer}"));
        let race = async |racer: u64| {
            let writes =
                [put(&mark(racer), "", 1, Absent), put(&prize, &racer.to_string(), 1, Absent)];
            on.process(racer).store.write(&writes).await
        };
        let outcomes = join_all((0..12).map(race)).await;
        let winner: u64 = value(&on, &prize).await.unwrap().parse().unwrap();
        for (racer, outcome) in (0..).zip(outcomes) {
            assert_eq!(outcome, if racer == winner { Ok(()) } else { CONFLICT });
            assert_eq!(value(&on, &mark(racer)).await.is_some(), racer == winner);
        }
    }
}

async fn parallel_additions_are_all_counted_and_stop_at_their_limit(on: Backend) {
    let count = async |n, sort, limit| on.process(n).store.write(&[add(sort, 1, limit)]).await;
    assert!(join_all((0..60).map(|n| count(n, "free", None))).await.iter().all(Result::is_ok));
    assert_eq!(value(&on, "free").await.unwrap(), r#"{"count":60}"#);
    let outcomes = join_all((0..60).map(|n| count(n, "capped", Some(25)))).await;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == CONFLICT).count(), 35);
    assert_eq!(value(&on, "capped").await.unwrap(), r#"{"count":25}"#);
}

async fn everything_up_to_the_limits_is_stored(on: Backend) {
    let store = &on.ports.store;
    let (longest, largest) = (Key::new("p".repeat(2048), "s".repeat(1024)), Write::VALUE_BYTES);
    let write = Write { key: longest.clone(), ..put("", &"v".repeat(largest), u64::MAX, Absent) };
    store.write(&[write]).await.unwrap();
    assert_eq!(store.get(&longest).await.unwrap().unwrap().value.len(), largest);

    let share = "v".repeat(Write::TRANSACTION_BYTES / 100);
    let part = |n| Write {
        key: Key::new(&longest.partition, format!("{n:01024}")),
        ..put("", &share, 1, Absent)
    };
    assert_eq!(store.write(&(0..100).map(part).collect::<Vec<_>>()).await, Ok(()));
    assert_eq!(store.write(&[]).await, Ok(()));
}

async fn a_write_past_a_limit_is_refused_whole(on: Backend) {
    let many = |count, bytes| {
        (0..count).map(|n| put(&format!("{n}"), &"v".repeat(bytes), 1, Anything)).collect()
    };
    let adding = |amounts| {
        let change = Change::Add { amounts, expires: None, only_below: None };
        vec![Write { key: key("sum"), change }]
    };
    let refused: [Vec<Write>; 9] = [
        many(100, 0),
        many(1, Write::VALUE_BYTES + 1),
        many(10, Write::VALUE_BYTES),
        vec![delete("first", Anything)],
        vec![delete("", Anything)],
        vec![delete(&"息".repeat(342), Anything)],
        vec![Write { key: Key::new("p".repeat(2049), "s"), ..delete("", Anything) }],
        adding(vec![]),
        adding(vec![("count", 1), ("count", 2)]),
    ];
    for (case, writes) in refused.into_iter().enumerate() {
        let writes = [vec![put("first", "", 1, Anything)], writes].concat();
        let outcome = on.ports.store.write(&writes).await;
        assert!(matches!(outcome, Err(StoreError::Invalid(_))), "case {case}: {outcome:?}");
    }
    assert_eq!(value(&on, "first").await, None);
    assert!(matches!(on.ports.store.get(&key("")).await, Err(StoreError::Invalid(_))));
}

on_both![
    an_item_reads_back_exactly_in_another_process,
    every_expectation_holds_alone_and_in_a_transaction,
    a_transaction_that_conflicts_leaves_no_trace,
    an_item_is_absent_from_the_second_in_which_it_expires,
    counters_add_up_and_take_the_latest_expiry,
    counters_and_records_do_not_mix,
    one_of_many_racing_writers_wins_and_the_others_write_nothing,
    parallel_additions_are_all_counted_and_stop_at_their_limit,
    everything_up_to_the_limits_is_stored,
    a_write_past_a_limit_is_refused_whole,
];
