//! Scheduled tasks, from their creation to their recipient.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_agent::{Ending, ToolOutcome, conversations};
use xclaw_app::{App, Config};
use xclaw_core::db::Changes;
use xclaw_core::ports::{Expect, Firing, Ports, Schedule, Scheduler, SchedulerError};
use xclaw_core::repo::links;
use xclaw_core::repo::tasks::{self, Task, Trigger};
use xclaw_core::settings::Sources;
use xclaw_core::{Clock, OwnerId, Principal};
use xclaw_testkit::TestClock;
use xclaw_testkit::model::Answer;
use xclaw_testkit::platforms::{StandIn, feishu::Feishu};
use xclaw_testkit::product::{Product, send};

use crate::hosted::Hosted;
use crate::{assert_has, product, product_with, scripted};

/// One owner, from Tuesday 2025-09-30 08:00 in Beijing, the eve of a holiday.
struct Desk {
    hosted: Hosted,
    clock: Arc<TestClock>,
    owner: OwnerId,
}

impl Desk {
    async fn open(product: &Product) -> Self {
        let clock = TestClock::at("2025-09-30T00:00:00Z");
        let owner = Principal::administrator().owner("me").unwrap();
        Self { hosted: Hosted::start(product, &clock).await, clock, owner }
    }

    async fn on_feishu(product: Product) -> (Self, Feishu, Product) {
        let feishu = Feishu::start().await;
        let product = product.with_settings(feishu.settings());
        let owner = Principal::platform("feishu", false).owner("lin").unwrap();
        let desk = Self { owner, ..Self::open(&product).await };
        desk.clock.advance(desk.clock.now().duration_until(Timestamp::now()).unsigned_abs());
        assert_eq!(
            feishu.message("lin", 1, "/whoami").send(desk.hosted.webhooks.url()).await.0,
            200
        );
        desk.hosted.drain().await;
        (desk, feishu, product)
    }

    async fn tool(&self, name: &str, args: Value) -> ToolOutcome {
        let args = serde_json::from_value(args).unwrap();
        self.hosted.app.run_tool(self.owner.clone(), name, args).await.unwrap()
    }

    async fn try_add(&self, mut args: Value) -> ToolOutcome {
        (args["description"], args["prompt"]) = ("早课".into(), "看看自选".into());
        self.tool("schedule_task", args).await
    }

    async fn add(&self, args: Value) -> ToolOutcome {
        let outcome = self.try_add(args).await;
        assert!(outcome.ok, "{}", outcome.text);
        outcome
    }

    async fn act(&self, verb: &str, id: u32) {
        let outcome = self.tool(&format!("{verb}_scheduled_task"), json!({ "task_id": id })).await;
        assert!(outcome.ok, "{}", outcome.text);
        self.hosted.drain().await;
    }

    /// Sets the clock to a time in Beijing in 2025, and fires what is due.
    async fn reach(&self, time: &str) {
        let time: Timestamp = format!("2025-{time}+08:00").parse().unwrap();
        self.clock.advance(self.clock.now().duration_until(time).unsigned_abs());
        self.hosted.tick().await;
    }

    async fn next_firing(&self, hours: u64) -> Firing {
        self.clock.advance(Duration::from_secs(hours * 3600));
        self.hosted.ports.scheduler.due().await.unwrap().remove(0)
    }

    /// The task's status, and the states of its runs from the oldest.
    async fn story(&self, id: u32) -> String {
        let task = tasks::get(self.hosted.app.db(), &self.owner, id).await.unwrap().unwrap().value;
        format!("{:?} {:?}", task.status, Vec::from_iter(task.runs.iter().map(|run| run.state)))
    }

    async fn history(&self) -> Vec<String> {
        let messages = conversations::recent_messages(self.hosted.app.db(), &self.owner).await;
        messages.unwrap().into_iter().rev().map(|message| message.content).collect()
    }

    async fn schedules(&self) -> usize {
        self.hosted.ports.scheduler.list("task-").await.unwrap().len()
    }
}

fn reminder(cron: &str) -> Value {
    json!({ "cron_expression": cron, "remind_only": true })
}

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

#[tokio::test]
async fn repair_schedules_what_is_stored_passes_over_bad_tasks_and_prunes_orphans() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    let (db, now) = (desk.hosted.app.db(), desk.clock.now());
    desk.add(reminder("0 9 * * *")).await;
    let damaged = tasks::get(db, &desk.owner, 1).await.unwrap().unwrap().key().clone();
    let not_a_task = xclaw_channels::outbox::Delivery::Waiting;
    db.commit(Changes::default().put(damaged, &not_a_task, Expect::Anything).clone())
        .await
        .unwrap();
    let cron = |cron: &str| Trigger::Cron {
        expression: cron.into(),
        zone: "UTC".into(),
        trading_days: None,
    };
    // The last is a one-off whose firing came before it was stored.
    for trigger in [cron("每天"), cron("0 1 * * *"), Trigger::Once { at: now }] {
        let mut changes = Changes::default();
        let task = Task { needs_scheduling: true, ..Task::new("旧", "旧", trigger, "main", now) };
        tasks::add(db, &mut changes, &desk.owner, task).await.unwrap();
        db.commit(changes).await.unwrap();
    }
    desk.hosted.app.jobs().repair_tasks().await.unwrap();
    assert_eq!(desk.schedules().await, 2);
    desk.reach("09-30 09:00").await;
    assert_eq!(
        [desk.story(3).await, desk.story(4).await],
        ["Active [Delivered]", "Completed [Delivered]"]
    );
    desk.hosted.app.jobs().repair_tasks().await.unwrap();
    assert_eq!(desk.schedules().await, 1);
    assert_has(desk.tool("list_scheduled_tasks", json!({})).await.text, "不会运行");
}

/// Has task 1 resumed just before any removal.
struct Crossed(Arc<Desk>);

#[async_trait::async_trait]
impl Scheduler for Crossed {
    async fn put(&self, schedule: &Schedule) -> Result<(), SchedulerError> {
        self.0.hosted.ports.scheduler.put(schedule).await
    }

    async fn remove(&self, name: &str) -> Result<(), SchedulerError> {
        assert!(self.0.tool("resume_scheduled_task", json!({ "task_id": 1 })).await.ok);
        self.0.hosted.ports.scheduler.remove(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        self.0.hosted.ports.scheduler.list(prefix).await
    }
}

#[tokio::test]
async fn a_task_that_is_resumed_during_a_repair_keeps_its_schedule() {
    let product = product().await;
    let desk = Arc::new(Desk::open(&product).await);
    desk.add(reminder("0 9 * * *")).await;
    // A pause that failed to remove the schedule.
    let db = desk.hosted.app.db();
    let mut task = tasks::get(db, &desk.owner, 1).await.unwrap().unwrap();
    task.value.status = tasks::Status::Paused;
    db.commit(Changes::default().replace(&task).clone()).await.unwrap();
    desk.reach("09-30 08:30").await;

    let ports = Ports { scheduler: Arc::new(Crossed(desk.clone())), ..desk.hosted.ports.clone() };
    let config = Config::read(&Sources::default().with_values("the test", product.settings()));
    App::new(config.unwrap(), ports, desk.clock.clone()).jobs().repair_tasks().await.unwrap();
    desk.reach("09-30 09:00").await;
    assert_eq!(desk.story(1).await, "Active [Delivered]");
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
