//! When a task runs, and what becomes of each run.

use std::time::Duration;

use serde_json::json;
use xclaw_agent::Ending;
use xclaw_core::Principal;
use xclaw_core::db::Changes;
use xclaw_core::ports::Firing;
use xclaw_core::repo::{links, tasks};
use xclaw_testkit::model::Answer;
use xclaw_testkit::platforms::StandIn;

use super::{Desk, reminder};
use crate::hosted::Hosted;
use crate::{assert_has, product, product_with, scripted};

#[tokio::test]
async fn a_trading_day_task_skips_holidays_and_working_saturdays_but_runs_by_hand() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    let on = |market| json!({ "cron_expression": "0 9 * * *", "remind_only": true, "trading_days": market });
    assert_eq!(
        desk.add(on("CN")).await.text,
        "已创建提醒 1：早课\n接下来的运行时间（北京时间，仅限A股交易日）：\n- 2025年9月30日 周二 09:00\n- 2025年10月9日 周四 09:00\n- 2025年10月10日 周五 09:00"
    );
    desk.add(on("HK")).await;
    for day in ["09-30", "10-01", "10-02"] {
        desk.reach(&format!("{day} 09:00")).await;
    }
    assert_eq!(desk.story(1).await, "Active [Delivered]");
    assert_eq!(desk.story(2).await, "Active [Delivered, Delivered]");
    desk.reach("10-11 09:00").await;
    assert_eq!(desk.story(1).await, "Active [Delivered]");
    desk.act("run", 1).await;
    assert_eq!(desk.history().await, ["【提醒】早课\n\n看看自选"; 4]);
    let list = desk.tool("list_scheduled_tasks", json!({})).await;
    assert_has(
        &list.text,
        "下次：2025年10月13日 周一 09:00\n- 最近：2025年10月11日 周六 09:00（手动，已送达）",
    );
    assert!(product.model.requests().is_empty());
}

#[tokio::test]
async fn a_task_sees_its_owners_watchlist_reports_on_the_web_and_creates_no_task() {
    let another = json!({ "description": "又", "prompt": "又", "cron_expression": "0 9 * * *" });
    let product = product_with(move |seen| match seen.last_results() {
        [] => Answer::call("watchlist_manage", json!({ "action": "list" }))
            .and_call("schedule_task", another.clone()),
        results => Answer::text(format!("{}\n{}", results[0].text, results[1].text)),
    })
    .await;
    let desk = Desk::open(&product).await;
    desk.tool("watchlist_manage", json!({ "action": "add", "symbol": "600519" })).await;
    desk.add(json!({ "run_once_at": "2025-09-30 08:00:30" })).await;
    desk.reach("09-30 08:00:30").await;
    let [result] = &desk.history().await[..] else { panic!() };
    for part in ["【定时任务】早课\n", "600519", "不能创建"] {
        assert_has(result, part);
    }
    assert_eq!((&*desk.story(1).await, desk.schedules().await), ("Completed [Delivered]", 0));
}

#[tokio::test]
async fn after_downtime_a_recent_run_is_late_and_older_ones_are_missed() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    desk.add(reminder("0 9 * * *")).await;
    desk.add(json!({ "run_once_at": "2025-10-01 09:00", "remind_only": true })).await;
    desk.reach("10-02 10:00").await;
    assert_eq!(desk.story(1).await, "Active [Missed, Missed, Delivered]");
    assert_eq!(desk.story(2).await, "Missed [Missed]");
    assert_eq!(
        desk.history().await,
        ["【提醒】早课（延迟补跑，原定 2025年10月2日 周四 09:00）\n\n看看自选"]
    );

    desk.act("pause", 1).await;
    desk.reach("10-05 09:01").await;
    desk.act("resume", 1).await;
    desk.reach("10-06 09:00").await;
    assert_eq!(desk.story(1).await, "Active [Missed, Missed, Delivered, Delivered]");
}

#[tokio::test]
async fn a_firing_that_is_repeated_extra_or_of_a_cancelled_task_adds_no_push() {
    let (desk, feishu, product) = Desk::on_feishu(product().await).await;
    let other = Hosted::start(&product, &desk.clock).await;
    desk.add(json!({ "cron_expression": "0 * * * *" })).await;
    let firing = desk.next_firing(1).await;
    let fire = async |hosted: &Hosted, minutes: i64| {
        let at = firing.at + jiff::SignedDuration::from_mins(minutes);
        hosted.app.jobs().fire(&Firing { at, ..firing.clone() }).await.unwrap();
        hosted.drain().await;
    };
    tokio::join!(fire(&desk.hosted, 0), fire(&other, 0));
    // Beyond the queue's own window for duplicates.
    desk.clock.advance(Duration::from_secs(3600));
    fire(&other, 0).await;
    fire(&other, 30).await;
    desk.act("cancel", 1).await;
    fire(&other, 60).await;
    assert_eq!(desk.story(1).await, "Cancelled [Delivered]");
    assert_eq!((feishu.shown("lin").len(), product.model.requests().len()), (2, 1));
}

#[tokio::test]
async fn a_run_cut_off_after_its_turn_is_delivered_without_the_model() {
    let (desk, feishu, product) = Desk::on_feishu(product().await).await;
    let (db, queue) = (desk.hosted.app.db(), &desk.hosted.ports.queue);
    desk.add(json!({ "cron_expression": "0 9 * * *" })).await;
    desk.tool("run_scheduled_task", json!({ "task_id": 1 })).await;
    let hide = Duration::from_secs(60);
    desk.hosted
        .app
        .work(queue.receive(hide, Duration::ZERO).await.unwrap().unwrap(), hide, None)
        .await;
    // Back to what a crash between the turn and the post leaves.
    db.purge(&desk.owner.outbox()).await.unwrap();
    let mut task = tasks::get(db, &desk.owner, 1).await.unwrap().unwrap();
    task.value.runs[0].state = tasks::RunState::Running;
    db.commit(Changes::default().replace(&task).clone()).await.unwrap();

    desk.clock.advance(2 * hide);
    Hosted::start(&product, &desk.clock).await.drain().await;
    assert_eq!(desk.story(1).await, "Active [Delivered]");
    assert_has(feishu.shown("lin").pop().unwrap(), "看看自选");
    assert_eq!((desk.history().await.len(), product.model.requests().len()), (1, 1));
}

#[tokio::test]
async fn a_task_whose_model_keeps_failing_pauses_itself_and_says_so() {
    let product = product_with(|_| Answer::error(401, "no")).await;
    let desk = Desk::open(&product).await;
    desk.add(json!({ "cron_expression": "0 * * * *" })).await;
    for hour in 9..=12 {
        desk.reach(&format!("09-30 {hour:02}:00")).await;
    }
    assert_eq!(
        (&*desk.story(1).await, desk.schedules().await),
        ("Paused [Failed, Failed, Failed]", 0)
    );
    assert_has(desk.history().await.pop().unwrap(), "已自动暂停：连续 3 次");
    desk.act("resume", 1).await;
    desk.reach("09-30 13:00").await;
    assert_has(desk.story(1).await, "Active");
}

#[tokio::test]
async fn so_does_one_that_its_platform_keeps_refusing() {
    let (desk, feishu, _product) = Desk::on_feishu(product().await).await;
    desk.add(reminder("0 9 * * *")).await;
    feishu.deny_address();
    for _ in 0..3 {
        desk.act("run", 1).await;
    }
    assert_eq!(desk.story(1).await, "Paused [Kept, Kept, Kept]");
}

#[tokio::test]
async fn a_reminder_that_is_its_own_name_says_it_once() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    let mut args = reminder("0 9 * * *");
    (args["description"], args["prompt"]) = ("喝水".into(), "喝水".into());
    desk.tool("schedule_task", args).await;
    desk.reach("09-30 09:00").await;
    assert_eq!(desk.history().await, ["【提醒】喝水"]);
}

#[tokio::test]
async fn a_heartbeat_speaks_only_when_there_is_something_to_say() {
    let product = scripted(vec![Answer::text(Ending::SILENCE), Answer::text("有新公告")]).await;
    let desk = Desk::open(&product).await;
    desk.add(json!({ "cron_expression": "0 * * * *", "heartbeat": true })).await;
    desk.reach("09-30 09:00").await;
    desk.reach("09-30 10:00").await;
    assert_has(&product.model.requests()[0].body, Ending::SILENCE);
    assert_eq!(desk.story(1).await, "Active [Silent, Delivered]");
    assert_eq!(desk.history().await, ["【巡检】早课\n\n有新公告"]);
}

#[tokio::test]
async fn an_unlinked_identity_gets_nothing_more() {
    let product = product().await;
    let (home, mut phone) = (Desk::open(&product).await, Desk::open(&product).await);
    phone.owner = Principal::administrator().owner("phone").unwrap();
    let db = home.hosted.app.db();
    links::join(db, &phone.owner, &links::offer(db, &home.owner).await.unwrap().unwrap())
        .await
        .unwrap();
    phone.add(reminder("0 9 * * *")).await;
    links::forget(db, &home.owner).await.unwrap();
    home.reach("09-30 09:00").await;
    assert_eq!(home.story(1).await, "Paused [Unlinked]");
    home.act("resume", 1).await;
    home.reach("10-01 09:00").await;
    assert_eq!((home.history().await.len(), phone.history().await.len()), (2, 0));
}
