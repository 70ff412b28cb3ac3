//! Importing a Python XClaw's folder, on both stores.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use xclaw_core::db::Db;
use xclaw_core::repo::sessions;
use xclaw_core::repo::tasks::{self, Trigger};
use xclaw_core::settings::Sources;
use xclaw_core::{OwnerId, Principal, Settings};
use xclaw_finance::ledger::Asset;
use xclaw_memory::Book;
use xclaw_moving::python::{self, ImportError, Report, Source};
use xclaw_portfolio::ledger;
use xclaw_portfolio::watchlist::Watchlist;
use xclaw_testkit::product::assistant;
use xclaw_testkit::{folders, recordings};

use crate::moving::dying;
use crate::world::{World, owner};

fn synthetic() -> TempDir {
    let folder = TempDir::new().unwrap();
    folders::write_python(folder.path());
    folder
}

async fn import(db: &Db, folder: &Path) -> Result<Report, ImportError> {
    python::import(db, &Settings::read(&Sources::default()).unwrap(), &Source::open(folder)?).await
}

/// All that an owner has, oldest first.
async fn state(db: &Db, owner: &OwnerId) -> Value {
    let mut conversations = json!({});
    for session in sessions::list(db, owner.principal(), None, 99).await.unwrap() {
        if session.owner == *owner {
            let all = sessions::messages(db, owner, session.id, None, 999).await.unwrap();
            conversations[&session.conversation] =
                all.iter().map(|it| json!({ "role": it.role, "content": it.content })).collect();
        }
    }
    let book = Book::load(db, owner).await.unwrap();
    let mut memories: Vec<_> =
        book.memories().map(|it| json!([it.content, it.category, it.confidence])).collect();
    memories.reverse();
    let watchlist = Watchlist::load(db, owner).await.unwrap();
    let watchlist: Value =
        watchlist.entries().iter().map(|it| json!([it.symbol, it.name, it.notes])).collect();
    let mut positions = json!({});
    for holding in ledger::account(db, owner).await.unwrap().holdings {
        let Asset::Listed(symbol) = holding.asset else { panic!("it is not listed") };
        let figures = [holding.position.shares(), holding.position.average_cost().unwrap()];
        positions[symbol.to_string()] =
            json!(figures.map(|it| it.to_string().parse::<f64>().unwrap()));
    }
    let tasks = tasks::list(db, owner).await.unwrap().into_iter().map(|task| {
        let (task, when) = (
            &task.value,
            match &task.value.trigger {
                Trigger::Once { at } => at.to_string(),
                Trigger::Cron { expression, zone, .. } => format!("{expression} {zone}"),
            },
        );
        json!([task.id, task.description, task.prompt, when, task.status, task.needs_scheduling])
    });
    json!({
        "conversations": conversations, "notes": book.notes(), "memories": memories,
        "watchlist": watchlist, "positions": positions, "tasks": tasks.collect::<Value>(),
    })
}

fn club() -> OwnerId {
    Principal::platform("feishu", true).owner("oc_club").unwrap()
}

#[tokio::test]
async fn what_is_certain_is_imported_and_the_rest_is_listed() {
    let folder = synthetic();
    for world in World::on_each_store(assistant).await {
        let report = import(&world.db, folder.path()).await.unwrap();

        let chen = state(&world.db, &owner("chen")).await;
        assert_eq!(
            chen["positions"],
            json!({ "601318.SH": [700.0, 48.1], "MSFT.US": [2.5, 390.3] })
        );
        assert_eq!(
            chen["watchlist"],
            json!([["601318.SH", "中国平安", "看分红"], ["09988.HK", null, null]])
        );
        assert_eq!(
            chen["memories"],
            json!([["三年内要买房", "目标", 0.9], ["小结要简短", null, 0.8]])
        );
        assert_eq!(chen["notes"], "# 规矩\n\n不追高。\n");
        assert_eq!(chen["conversations"]["scheduled"][1]["content"], "今天平盘");
        let tasks = json!([
            [1, "收盘", "盘后小结", "5 15 * * 1-5 Asia/Shanghai", "active", true],
            [2, "过期", "交房租", "2025-04-01T01:00:00Z", "missed", false],
        ]);
        assert_eq!(chen["tasks"], tasks);
        assert_eq!(
            state(&world.db, &club()).await["conversations"]["main"][119]["content"],
            "第120句"
        );

        let listed = json!(report).to_string();
        for part in [
            "position 601318.SH, 700 shares at 48.1: the Python XClaw kept only the last buy",
            "position 000001 (基金), 5000 shares at 1.2, was not imported",
            "position GZMT (CN)",
            "position 600000 (CN)",
            "watchlist entry 宁德",
            "is not a valid cron",
            "neither a cron nor a time",
            "1 is now Monday",
            "marked as missed",
            "archived memories left out: 1",
            "chat 4: ",
            "messages: 1 row(s)",
        ] {
            assert!(listed.contains(part), "{part} is not in {listed}");
        }

        world.process(&[]).say("chen", "我是谁").await;
        let seen = world.model.requests().remove(0).messages;
        assert_eq!(seen.len(), 3);
        assert_eq!(
            (&*seen[0].text, &*seen[1].text),
            ("叫我老陈\n\n[2025-03-03 01:03 UTC]", "好的，老陈")
        );
    }
}

#[tokio::test]
async fn an_import_that_dies_at_any_write_is_finished_by_the_next() {
    let (folder, whole) = (synthetic(), World::on_sqlite(assistant).await);
    let report = json!(import(&whole.db, folder.path()).await.unwrap());
    for writes in 0.. {
        let world = World::on_sqlite(assistant).await;
        if import(&dying(&world, writes), folder.path()).await.is_ok() {
            assert!(writes > 15);
            break;
        }
        assert_eq!(
            json!(import(&world.db, folder.path()).await.unwrap())["confirm"],
            report["confirm"]
        );
        for owner in [owner("chen"), club()] {
            assert_eq!(state(&world.db, &owner).await, state(&whole.db, &owner).await, "{writes}");
        }
    }
}

#[tokio::test]
async fn a_repeat_does_not_bring_back_what_was_removed() {
    let (folder, world, chen) = (synthetic(), World::on_sqlite(assistant).await, owner("chen"));
    let (db, engine) = (&world.db, world.process(&[]).engine);
    import(db, folder.path()).await.unwrap();
    let (mut book, mut list) =
        (Book::load(db, &chen).await.unwrap(), Watchlist::load(db, &chen).await.unwrap());
    book.forget(1).unwrap();
    book.set_notes("").unwrap();
    list.remove(&"601318.SH".parse().unwrap()).unwrap();
    db.commit(book.into_changes(db).await.unwrap()).await.unwrap();
    db.commit(list.into_changes(db).await.unwrap()).await.unwrap();
    for session in sessions::list(db, chen.principal(), None, 9).await.unwrap() {
        engine.delete_session(chen.principal(), session.id).await.unwrap();
    }
    let before = state(db, &chen).await;

    assert_eq!(import(db, folder.path()).await.unwrap().added, <_>::default());

    assert_eq!(state(db, &chen).await, before);
}

#[tokio::test]
async fn a_folder_with_a_hot_journal_gives_its_committed_data_and_is_not_changed() {
    let (live, crashed, world) =
        (synthetic(), TempDir::new().unwrap(), World::on_sqlite(assistant).await);
    let writer = rusqlite::Connection::open(live.path().join("xclaw.db")).unwrap();
    writer.execute_batch("DROP TABLE watchlist; BEGIN; UPDATE portfolio SET shares = 1").unwrap();
    writer.cache_flush().unwrap();
    folders::copy(live.path(), crashed.path());
    let before = folders::files(crashed.path());
    assert!(before.contains_key(Path::new("xclaw.db-journal")));

    import(&world.db, crashed.path()).await.unwrap();

    assert_eq!(state(&world.db, &owner("chen")).await["positions"]["601318.SH"][0], 700.0);
    assert!(folders::files(crashed.path()) == before);
}

#[tokio::test]
async fn a_recorded_folder_imports_to_its_expected_values() {
    let Some(folder) = recordings::folder("xclaw-python") else { return };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let symbol = |row: &Value| match (text(&row["symbol"]), &*text(&row["market"])) {
        (code, _) if code.contains('.') => code,
        (code, "CN") => format!("{code}.SH"),
        (code, market) => format!("{code}.{market}"),
    };
    for world in World::on_each_store(assistant).await {
        let report = import(&world.db, &folder).await.unwrap();
        assert_eq!(report.added.messages, expected["row_counts"]["messages"]);
        assert_eq!(report.confirm.iter().filter(|it| it.text.contains("last buy")).count(), 4);

        let chats = expected["chats"].as_array().unwrap();
        for (chat, principal) in
            chats.iter().zip([Principal::administrator(), Principal::platform("feishu", false)])
        {
            let rows = |name: &str| chat[name].as_array().unwrap().iter();
            let mut conversations = json!({ "main": chat["messages"] });
            if chat["id"] == 2 {
                conversations["scheduled"] = chats[2]["messages"].clone();
            }
            let tasks = rows("scheduled_tasks").zip(1..).map(|(task, id)| {
                let when = match task["cron_expression"].as_str() {
                    Some(cron) => format!("{cron} Asia/Shanghai"),
                    None => {
                        text(&task["next_run_at"]).parse::<jiff::Timestamp>().unwrap().to_string()
                    }
                };
                json!([
                    id,
                    task["description"],
                    task["prompt"],
                    when,
                    task["status"],
                    task["status"] == "active"
                ])
            });
            let wanted = json!({
                "conversations": conversations,
                "notes": chat["agents_md"],
                "memories": rows("memories").map(|it| json!([it["content"], it["category"], it["confidence"]])).collect::<Value>(),
                "watchlist": rows("watchlist").map(|it| json!([symbol(it), it["name"], it["notes"]])).collect::<Value>(),
                "positions": rows("portfolio").map(|it| (symbol(it), json!([it["shares"], it["avg_cost"]]))).collect::<Value>(),
                "tasks": tasks.collect::<Value>(),
            });
            let owner = principal.owner(&text(&chat["external_chat_id"])).unwrap();
            assert_eq!(state(&world.db, &owner).await, wanted);
        }
    }
}
