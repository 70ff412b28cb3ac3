//! The stored memories and watchlist, on both stores.

use std::time::Duration;

use futures::future::join_all;
use xclaw_core::repo::owners;
use xclaw_finance::{Exchange, Symbol};
use xclaw_memory::{Book, Edit, NewMemory, Refusal};
use xclaw_portfolio::watchlist::{self, Watchlist};
use xclaw_testkit::model::Answer;

use crate::world::{World, owner};

async fn worlds() -> Vec<World> {
    World::on_each_store(|_| Answer::empty()).await
}

fn symbol(n: usize) -> Symbol {
    Symbol::new(Exchange::Shanghai, &(600_000 + n).to_string()).unwrap()
}

fn standing(book: &Book) -> Vec<(u64, Option<u64>)> {
    book.memories().map(|memory| (memory.id, memory.superseded_by)).collect()
}

#[tokio::test]
async fn the_figure_that_was_said_last_wins_and_none_is_dropped() {
    let world = World::scripted(Vec::new()).await;
    let (mut book, now) =
        (Book::load(&world.db, &owner("a")).await.unwrap(), world.db.clock().now());
    book.add_all(
        ["茅台止损价 180", "茅台止损价 150", "平安止损价 40"].map(|it| NewMemory::new(it, now)),
    );
    assert_eq!(standing(&book), [(3, None), (2, None), (1, Some(2))]);
    let found: Vec<_> = book.search("180").iter().map(|(_, memory)| memory.id).collect();
    assert_eq!(found, [2, 1]);

    // Neither an import of the old figure nor a new category brings it back.
    book.add(NewMemory::new("茅台止损价 180", now - Duration::from_secs(60))).unwrap();
    book.edit(1, Edit { category: Some("风控".into()), ..Edit::default() }, now).unwrap();
    assert_eq!(standing(&book), [(3, None), (2, None), (1, Some(2))]);

    let again = book.add(NewMemory::new("茅台止损价：１８０。", now)).unwrap();
    assert_eq!((again.id, again.merged), (1, true));
    assert_eq!(standing(&book), [(1, None), (3, None), (2, Some(1))]);

    assert_eq!(book.forget(1).unwrap().len(), 2);
    assert_eq!(book.forget(1), Err(Refusal::Unknown(1)));
    assert_eq!(book.add(NewMemory::new("新的", now)).unwrap().id, 4);
}

#[tokio::test]
async fn a_full_list_is_stored_whole_and_refuses_only_what_is_new() {
    for world in worlds().await {
        let (db, me, now) = (&world.db, owner("a"), world.db.clock().now());
        let fact = |n: usize| NewMemory::new(format!("第{n}条{}", "事".repeat(30)), now);
        let mut book = Book::load(db, &me).await.unwrap();
        assert!(book.add_all((0..5000).map(fact)).iter().all(Result::is_ok));
        db.commit(book.into_changes(db).await.unwrap()).await.unwrap();
        assert_eq!(owners::list(db, None, 10).await.unwrap(), std::slice::from_ref(&me));
        let mut book = Book::load(db, &me).await.unwrap();
        assert_eq!(book.add(fact(5000)), Err(Refusal::TooMany));
        assert!(book.add(fact(7)).unwrap().merged);
        assert_eq!(book.add(NewMemory::new(" 。", now)), Err(Refusal::Empty));
        assert_eq!(book.add(NewMemory { confidence: 1.1, ..fact(7) }), Err(Refusal::Confidence));
        assert_eq!(book.set_notes(&"长".repeat(Book::NOTES_CHARS + 1)), Err(Refusal::LongNotes));
        assert_eq!(book.memories().len(), 5000);

        let mut list = Watchlist::load(db, &me).await.unwrap();
        for n in 0..500 {
            assert_eq!(list.add(symbol(n), Some("名"), Some("注"), now), Ok(true));
        }
        db.commit(list.into_changes(db).await.unwrap()).await.unwrap();
        let mut list = Watchlist::load(db, &me).await.unwrap();
        assert_eq!(list.add(symbol(500), None, None, now), Err(watchlist::Refusal::Full));
        assert_eq!(list.add(symbol(7), Some(""), Some("新注"), now), Ok(false));
        let entry = list.get(&symbol(7)).unwrap();
        assert_eq!((entry.name.as_deref(), entry.notes.as_deref()), (Some("名"), Some("新注")));
    }
}

#[tokio::test]
async fn parallel_writers_lose_nothing() {
    for world in worlds().await {
        let (db, me, now) = (&world.db, &owner("a"), world.db.clock().now());
        join_all((0..12).map(|n| async move {
            loop {
                let mut book = Book::load(db, me).await.unwrap();
                book.add(NewMemory::new(format!("第{n}条"), now)).unwrap();
                if db.try_commit(book.into_changes(db).await.unwrap()).await.unwrap() {
                    break;
                }
            }
            loop {
                let mut list = Watchlist::load(db, me).await.unwrap();
                list.add(symbol(n), None, None, now).unwrap();
                if db.try_commit(list.into_changes(db).await.unwrap()).await.unwrap() {
                    break;
                }
            }
        }))
        .await;
        assert_eq!(Book::load(db, me).await.unwrap().memories().len(), 12);
        assert_eq!(Watchlist::load(db, me).await.unwrap().entries().len(), 12);
    }
}
