//! Imports: what is new, in which order, and at what cost.

use jiff::civil::time;
use rust_decimal::Decimal;
use serde_json::json;
use xclaw_finance::ledger::Refusal;
use xclaw_portfolio::ledger::{self, BookError, Line};

use super::{Desk, TODAY, buys, import, line, statement};
use crate::world::owner;

#[tokio::test]
async fn an_overlap_adds_only_what_is_new_and_an_undone_import_can_come_again() {
    for desk in Desk::on_each_store().await {
        let counts = async |rows| {
            let booked = desk.import(buys(rows)).await.unwrap();
            (booked.added, booked.skipped, booked.batch)
        };
        assert_eq!(counts(0..1200).await, (1200, 0, Some(1)));
        assert_eq!(counts(0..1200).await, (0, 1200, None));
        assert_eq!(counts(1100..1300).await, (100, 100, Some(2)));
        // It holds a hundred of the second file's rows, which would go with it.
        desk.refuses(json!({"action": "undo", "batch": 1}), "2").await;
        desk.ok(json!({"action": "undo", "batch": 2})).await;
        assert_eq!(desk.shares().await, 1200.into());
        assert_eq!(counts(0..1300).await, (100, 1200, Some(3)));
        assert_eq!(desk.shares().await, 1300.into());
    }
}

#[tokio::test]
async fn a_preview_gives_the_same_positions_and_writes_nothing() {
    let desk = Desk::on_sqlite().await;
    let (db, store) = desk.watched();
    let preview = ledger::preview(&db, &desk.owner, statement(buys(0..50)), TODAY).await.unwrap();
    assert!(preview.changes.is_empty() && store.calls().writes == 0);
    assert_eq!(preview.account.holdings, desk.import(buys(0..50)).await.unwrap().account.holdings);
}

#[tokio::test]
async fn every_refusal_is_reported_with_its_row() {
    let desk = Desk::on_sqlite().await;
    let mut lines = vec![line(1, 9, -5), line(2, 8, 10), line(3, -1, 1), line(4, 7, -11)];
    lines.extend((5..205).map(|row| line(row, 6, -99)));
    let Err(BookError::Refused { refusals, total }) = desk.import(lines).await else { panic!() };
    assert_eq!((refusals.len(), total), (100, 203));
    assert_eq!(
        refusals[..3].iter().map(|it| (it.row.unwrap(), it.refusal)).collect::<Vec<_>>(),
        [
            (1, Refusal::NotHeld),
            (3, Refusal::Future),
            (4, Refusal::MoreThanHeld { held: 10.into() })
        ]
    );
    assert_eq!(desk.stored("").await, []);
}

#[tokio::test]
async fn times_order_a_day_and_an_entry_without_one_follows_what_was_booked() {
    let desk = Desk::on_sqlite().await;
    let at = |hour, mut line: Line| {
        line.entry.time = Some(time(hour, 0, 0, 0));
        line
    };
    desk.import(vec![at(14, line(1, 0, -5)), at(10, line(2, 0, 10))]).await.unwrap();
    desk.import(vec![line(3, 0, -5)]).await.unwrap();
    desk.import(vec![line(4, 0, 7)]).await.unwrap();
    // Seven are held by the end of the day, but none at nine.
    assert!(desk.import(vec![at(9, line(5, 0, -1))]).await.is_err());
    desk.import(vec![at(9, line(6, 0, 1))]).await.unwrap();
    assert_eq!(desk.shares().await, 8.into());
}

#[tokio::test]
async fn the_snapshot_is_what_a_replay_gives_whatever_the_order_of_booking() {
    let (desk, mut random) = (Desk::on_sqlite().await, fastrand::Rng::with_seed(4));
    let (db, mut accepted) = (&desk.world.db, Vec::new());
    for row in 0..150 {
        let mut line = line(row, random.i64(0..4), random.i64(1..9) * [1, -1][row % 2]);
        line.entry.time = random.bool().then(|| time(random.i8(9..15), 0, 0, 0));
        if let xclaw_finance::ledger::Event::Buy(fill) = &mut line.entry.event {
            fill.gross += Decimal::from(row);
        }
        if let Ok(booked) = desk.import(vec![line.clone()]).await {
            accepted.push(line);
            let at_once = statement(accepted.clone());
            let replayed = ledger::preview(db, &owner("other"), at_once, TODAY).await.unwrap();
            assert_eq!(booked.account.holdings, replayed.account.holdings, "row {row}");
        }
    }
    assert!((100..150).contains(&accepted.len()), "{}", accepted.len());
}

#[tokio::test]
async fn viewing_and_booking_cost_the_same_however_long_the_ledger_is() {
    let desk = Desk::on_sqlite().await;
    let mut costs = Vec::new();
    for rows in [500, 5000] {
        let (owner, (db, store)) = (owner(&rows.to_string()), desk.watched());
        import(&db, &owner, buys(0..rows)).await.unwrap();
        let imported = store.calls().bytes_written;
        let (db, store) = desk.watched();
        ledger::account(&db, &owner).await.unwrap();
        import(&db, &owner, vec![Line { fingerprint: None, ..line(0, 0, -1) }]).await.unwrap();
        let calls = store.calls();
        assert!(calls.bytes_read + calls.bytes_written < 2000, "{calls:?}");
        costs.push((imported, (calls.gets, calls.queries, calls.writes)));
    }
    assert!(costs[1].0 < costs[0].0 * 11 && costs[0].1 == costs[1].1, "{costs:?}");
}

#[tokio::test]
async fn history_pages_run_across_chunks_and_batches() {
    let desk = Desk::on_sqlite().await;
    desk.import((1..=1010).map(|row| line(row, 2000 - row as i64, 1)).collect()).await.unwrap();
    desk.import(vec![line(0, 989, 1)]).await.unwrap();
    let asset = line(0, 0, 1).entry.asset;
    for asset in [None, Some(&asset)] {
        for (range, count) in [(0..5, 5), (8..15, 7), (1005..1020, 6), (1011..1020, 0)] {
            let page = ledger::history(&desk.world.db, &desk.owner, asset, range.clone()).await;
            let dates: Vec<_> = page.unwrap().iter().map(|past| past.fact.date()).collect();
            let expected = range.take(count).map(|nth| line(0, 989 + nth as i64, 1).entry.date);
            assert_eq!(dates, expected.collect::<Vec<_>>());
        }
    }
}
