//! Deaths, lost responses and records from the future.

use std::time::Duration;

use serde_json::json;
use xclaw_core::ports::{Change, Expect, Revision, Write};
use xclaw_portfolio::ledger;
use xclaw_testkit::faults::Fault;

use super::{Desk, TODAY, assert_has, buys, import, line, skills, statement, trade, with};
use crate::world::{owner, request};

const FAULTS: [Fault; 4] =
    [Fault::DeathBefore, Fault::DeathAfter, Fault::LostResponse, Fault::LateLanding];
const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn a_fault_at_any_write_of_a_turn_that_buys_records_the_buy_once() {
    for mut desk in Desk::on_each_store().await {
        for fault in FAULTS {
            for nth in 1.. {
                let chat = format!("{fault:?} at write {nth}");
                let process = || desk.world.process_with(&[], |db| skills(&desk.market, db));
                let (turn, doomed) = (request(&chat, "买"), process());
                doomed.store.fail_write(nth, fault);
                let first = doomed.run(&turn).await;
                assert!(first.is_ok() || doomed.store.is_dead(), "{chat}: {first:?}");
                desk.world.let_leases_lapse();

                assert_has(&process().run(&turn).await.unwrap().reply, "现持有 100 股");
                desk.owner = turn.owner;
                assert_eq!(desk.shares().await, 100.into(), "{chat}");
                assert_eq!(desk.stored("batch#").await.len(), 1, "{chat}");
                if doomed.store.calls().writes < nth {
                    assert!(nth > 4, "{chat}: the turn made fewer writes than it has steps");
                    break;
                }
            }
        }
    }
}

#[tokio::test]
async fn a_fault_at_any_write_of_an_import_leaves_all_or_nothing_and_no_litter() {
    for mut desk in Desk::on_each_store().await {
        for fault in FAULTS {
            for nth in 1.. {
                let case = format!("{fault:?} at write {nth}");
                desk.owner = owner(&case);
                let (db, store) = desk.watched();
                store.fail_write(nth, fault);
                let first = import(&db, &desk.owner, buys(0..1100)).await;
                assert!(first.is_ok() || store.is_dead(), "{case}");

                let rows = ledger::to_csv(&desk.world.db, &desk.owner).await.unwrap().1;
                assert!(rows == 1100 || rows == 0 && first.is_err(), "{case}: {rows}");
                assert_eq!(desk.shares().await, rows.into(), "{case}");
                desk.world.clock.advance(HOUR);
                assert_eq!(desk.import(buys(0..1100)).await.unwrap().skipped, rows, "{case}");
                // The snapshot, the batch and its two chunks.
                assert_eq!(desk.stored("").await.len(), 4, "{case}");
                if store.calls().writes < nth {
                    assert!(nth > 4, "{case}: the import was not staged");
                    break;
                }
            }
        }
    }
}

#[tokio::test]
async fn an_import_that_was_swept_away_cannot_be_published() {
    for desk in Desk::on_each_store().await {
        desk.import(buys(0..50)).await.unwrap();
        let db = &desk.world.db;
        let slow = ledger::book(db, &desk.owner, statement(buys(50..99)), TODAY).await.unwrap();
        desk.world.clock.advance(HOUR);
        // This sweeps, and leaves the snapshot alone because it is never committed.
        ledger::book(db, &desk.owner, statement(vec![line(100, 0, 1)]), TODAY).await.unwrap();
        assert!(!db.try_commit(slow.changes).await.unwrap());

        desk.ok(json!({"action": "undo"})).await;
        desk.world.clock.advance(HOUR);
        desk.import(vec![line(100, 0, 1)]).await.unwrap();
        assert_eq!(desk.stored("").await.len(), 2);
    }
}

#[tokio::test]
async fn a_record_from_a_newer_version_is_refused_untouched() {
    for mut desk in Desk::on_each_store().await {
        for prefix in ["account", "batch#", "rows#"] {
            desk.owner = owner(prefix);
            desk.import(buys(0..50)).await.unwrap();
            let item = desk.stored(prefix).await.remove(0);
            let value = item.value.replacen(r#""v":1"#, r#""v":99"#, 1);
            let (revision, expect) = (Revision(1), Expect::Anything);
            let change = Change::Put { value, revision, expires: None, expect };
            desk.world.ports.store.write(&[Write { key: item.key, change }]).await.unwrap();
            let back_dated = with(trade("buy", "600519", 1, 1), json!({"date": "2026-01-05"}));
            for args in [back_dated, json!({"action": "undo"}), json!({"action": "export"})] {
                desk.refuses(args, "更新版本").await;
            }
        }
    }
}
