//! The store's range queries.

use std::collections::BTreeSet;

use xclaw_core::ports::Expect::Anything;
use xclaw_core::ports::{Key, Query, StoreError, Write};

use crate::Backend;
use crate::backend::{put, put_until};

/// The sort keys on each page.
async fn pages(on: &Backend, mut query: Query) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    loop {
        let page = on.elsewhere.store.query(&query).await.unwrap();
        assert!(page.items.len() <= query.limit);
        pages.push(page.items.into_iter().map(|item| item.key.sort).collect());
        query.after = page.next;
        if query.after.is_none() {
            return pages;
        }
    }
}

async fn any_query_finds_what_a_sorted_set_would(on: Backend) {
    // Wildcards of SQL, both cases, and two characters that UTF-16 orders the other way round.
    let alphabet = ['a', 'A', '%', '_', '茅', '\u{ff5e}', '\u{10ffff}'];
    let mut random = fastrand::Rng::with_seed(7);
    let text = |random: &mut fastrand::Rng, lengths: std::ops::Range<usize>| -> String {
        (0..random.usize(lengths)).map(|_| random.choice(alphabet).unwrap()).collect()
    };
    let keys: BTreeSet<_> = (0..90).map(|_| text(&mut random, 1..4)).collect();
    let mut writes: Vec<_> = keys.iter().map(|sort| put(sort, "", 1, Anything)).collect();
    writes.push(Write { key: Key::new("p2", "a"), ..put("", "", 1, Anything) });
    on.ports.store.write(&writes).await.unwrap();

    for _ in 0..60 {
        let prefix = text(&mut random, 0..2);
        let after = format!("{prefix}{}", text(&mut random, 0..3));
        let query = Query {
            after: (random.bool() && !after.is_empty()).then_some(after),
            descending: random.bool(),
            limit: random.choice([2, 7, usize::MAX]).unwrap(),
            ..Query::new("p", &prefix)
        };
        let is_past = |key: &String| {
            query.after.as_ref().is_none_or(|at| if query.descending { key < at } else { key > at })
        };
        let mut expected: Vec<_> =
            keys.iter().filter(|key| key.starts_with(&prefix) && is_past(key)).cloned().collect();
        if query.descending {
            expected.reverse();
        }
        assert_eq!(pages(&on, query.clone()).await.concat(), expected, "{query:?}");
    }
}

async fn large_items_come_about_a_megabyte_at_a_time(on: Backend) {
    let sorts: Vec<_> = (0..25).map(|n| format!("{n:02}")).collect();
    let value = "v".repeat(100_000);
    let writes: Vec<_> = sorts.iter().map(|sort| put(sort, &value, 1, Anything)).collect();
    on.ports.store.write(&writes).await.unwrap();
    let pages = pages(&on, Query::new("p", "")).await;
    assert!(pages.iter().all(|page| page.len() <= 11), "{pages:?}");
    assert_eq!(pages.concat(), sorts);
}

async fn expired_items_neither_show_nor_hide_what_follows(on: Backend) {
    let expiring = ["a", "b", "c", "d", "f"].map(|sort| put_until(sort, "", on.in_seconds(1)));
    on.ports.store.write(&expiring).await.unwrap();
    on.ports.store.write(&[put_until("e", "", on.in_seconds(2))]).await.unwrap();
    on.advance(1);
    for descending in [false, true] {
        let query = Query { limit: 2, descending, ..Query::new("p", "") };
        assert_eq!(pages(&on, query).await.concat(), ["e"]);
    }
}

async fn a_malformed_query_is_refused(on: Backend) {
    let refused = [
        Query::new("", ""),
        Query::new("p", "s".repeat(1025)),
        Query { limit: 0, ..Query::new("p", "") },
        Query { after: Some(String::new()), ..Query::new("p", "") },
        Query { after: Some("a".into()), ..Query::new("p", "b") },
    ];
    for query in refused {
        let outcome = on.ports.store.query(&query).await;
        assert!(matches!(outcome, Err(StoreError::Invalid(_))), "{query:?}");
    }
}

on_both![
    any_query_finds_what_a_sorted_set_would,
    large_items_come_about_a_megabyte_at_a_time,
    expired_items_neither_show_nor_hide_what_follows,
    a_malformed_query_is_refused,
];
