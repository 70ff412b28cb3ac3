//! Creating tasks and keeping their list, by tool, route, command and chat.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use xclaw_core::db::Changes;
use xclaw_core::repo::tasks::{self, Task};
use xclaw_testkit::product::send;

use super::{Desk, reminder};
use crate::{assert_has, product};

#[tokio::test]
async fn bad_input_is_refused_with_its_reason_and_nothing_is_saved() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    for (args, why) in [
        (json!({ "cron_expression": "0 9 * *" }), "需要 5 段"),
        (json!({ "cron_expression": "61 9 * * *" }), "分 0-59"),
        (json!({ "cron_expression": "0 9 30 2 *" }), "没有这样的日期"),
        (json!({ "cron_expression": "0 9 * * *", "timezone": "Mars/Base" }), "没有时区"),
        (json!({ "cron_expression": "*/7 * * * *" }), "至少要隔 5 分钟"),
        (json!({ "cron_expression": "0 9 * * 6", "trading_days": "CN" }), "交易日"),
        (json!({ "cron_expression": "0 9 * * *", "target": "群" }), "没有名为“群”"),
        (json!({ "run_once_at": "2025-09-30 07:59" }), "已经过去"),
        (json!({}), "要填一个"),
    ] {
        let outcome = desk.try_add(args).await;
        assert!(!outcome.ok && outcome.text.contains(why), "{why}: {}", outcome.text);
    }
    assert_eq!(desk.schedules().await, 0);
    for id in 1..=100 {
        assert_eq!(desk.add(reminder("* * * * *")).await.data["id"], id);
    }
    assert_has(desk.try_add(reminder("0 9 * * *")).await.text, "最多 100 个");
    desk.act("cancel", 7).await;
    assert_eq!(desk.add(reminder("0 9 * * *")).await.data["id"], 101);
    assert_eq!(desk.schedules().await, 100);
}

#[tokio::test]
async fn the_oldest_tasks_that_have_ended_make_room_and_no_id_comes_back() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    let db = desk.hosted.app.db();
    desk.add(reminder("0 9 * * *")).await;
    let first = tasks::get(db, &desk.owner, 1).await.unwrap().unwrap().value;
    for _ in 2..=104 {
        let mut changes = Changes::default();
        let ended = Task { status: tasks::Status::Completed, ..first.clone() };
        tasks::add(db, &mut changes, &desk.owner, ended).await.unwrap();
        db.commit(changes).await.unwrap();
    }
    desk.add(reminder("0 9 * * *")).await;
    let ids = tasks::list(db, &desk.owner).await.unwrap().into_iter().map(|task| task.value.id);
    assert_eq!(Vec::from_iter(ids), Vec::from_iter([1].into_iter().chain(5..=105)));
}

#[tokio::test]
async fn the_routes_the_command_line_and_the_chat_manage_the_same_tasks() {
    let product = product().await;
    let server = product.start().await;
    let new = |cron| {
        let body = json!({ "chat_id": "me", "description": "日报", "cron_expression": cron });
        send(server.post("/api/investment/tasks", body))
    };
    let ask = |method, path: &str| {
        send(server.request(method, &format!("/api/investment/tasks{path}?chat_id=me")))
    };
    assert_eq!(new("每天").await.0, 422);
    let (_, row) = new("0 0 29 2 *").await;
    assert_eq!(json!([row["id"], row["chat_id"], row["status"]]), json!([1, "me", "active"]));
    let add =
        ["cron", "add", "交房租", "--at", "2099-01-01 09:00", "--remind-only", "--chat-id", "me"];
    assert_has(product.run(&add).await.stdout, "2099年1月1日 周四 09:00");
    assert_eq!(ask(Method::POST, "/1/pause").await.0, 200);
    assert_has(server.say("me", "/tasks").await, "日报（已暂停）");
    assert_has(product.run(&["status", "--chat-id", "me"]).await.stdout, "1 active, 1 paused");
    assert_has(server.say("me", "/tasks 恢复１").await, "已恢复");
    assert_has(server.say("other", "/tasks cancel 1").await, "没有编号为 1");
    assert_eq!(ask(Method::DELETE, "/1").await.1, json!({ "ok": true }));
    assert_eq!(
        [ask(Method::POST, "/1/run").await.0, ask(Method::POST, "/9/run").await.0],
        [409, 404]
    );

    assert!(product.run(&["cron", "run", "2", "--chat-id", "me"]).await.ok);
    let delivered = async {
        while ask(Method::GET, "").await.1[0]["runs"][0]["state"] != "delivered" {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), delivered).await.unwrap();
    server.say("me", "刚才说什么").await;
    let [seen] = &product.model.requests()[..] else { panic!() };
    assert_has(&seen.body, "交房租");
}

#[tokio::test]
async fn a_preview_counts_weekdays_from_sunday_and_follows_daylight_saving() {
    let product = product().await;
    let preview = async |cron, from, zone| {
        product
            .run(&["cron", "preview", cron, "--from", from, "--timezone", zone, "-n", "2"])
            .await
            .stdout
    };
    assert_eq!(
        preview("30 15 * * 1-5", "2026-03-06 15:30", "Asia/Shanghai").await,
        "2026-03-09T15:30:00+08:00\n2026-03-10T15:30:00+08:00\n"
    );
    assert_eq!(
        preview("30 9 * * 1-5", "2026-03-06", "America/New_York").await,
        "2026-03-06T09:30:00-05:00\n2026-03-09T09:30:00-04:00\n"
    );
}
