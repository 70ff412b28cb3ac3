//! Market briefs, from subscribing to the push.

use std::time::Duration;

use serde_json::json;
use xclaw_app::{App, Config, Handled};
use xclaw_core::db::Changes;
use xclaw_core::ports::{Expect, Key};
use xclaw_core::settings::Sources;
use xclaw_core::{Area, OwnerId};
use xclaw_testkit::faults::FaultyStore;
use xclaw_testkit::market::{Fault, TENCENT, research};
use xclaw_testkit::platforms::targets::{ALL, PushServices};

use super::{Desk, owner};
use crate::hosted::Hosted;
use crate::{assert_has, product};

const HIDE: Duration = Duration::from_secs(60);
const MONDAY_NOON: &str = "2026-03-02T12:00+08:00";
const MONDAY_CLOSE: &str = "2026-03-02T15:00+08:00";
const MONDAY_REVIEW: &str = "2026-03-02T15:35+08:00";

impl Desk {
    async fn subscribe(&self, who: &str, market: &str, kind: &str) -> String {
        let args = json!({"action": "subscribe", "market": market, "kind": kind});
        self.must(who, "market_push", args).await
    }

    async fn hold(&self, who: &str, symbol: &str, date: &str) {
        let args = json!({"action": "buy", "symbol": symbol, "shares": 100, "price": 50, "fee": 5, "date": date});
        self.must(who, "portfolio_manage", args).await;
    }

    /// What is in `who`'s conversations.
    fn got(&self, who: &str) -> Vec<String> {
        let file = self.product.home().join("xclaw.data/store.sqlite3");
        let store = rusqlite::Connection::open(file).unwrap();
        let query = "SELECT value ->> '$.d.content' FROM items
            WHERE partition LIKE ?1 AND sort LIKE 'message#%' ORDER BY sort";
        let mut query = store.prepare(query).unwrap();
        let rows = query.query_map([format!("session#{}%", owner(who).key())], |row| row.get(0));
        rows.unwrap().map(Result::unwrap).collect()
    }

    #[track_caller]
    fn only(&self, who: &str) -> String {
        let mut got = self.got(who);
        assert_eq!(got.len(), 1, "{who}: {got:?}");
        got.remove(0)
    }
}

#[tokio::test]
async fn a_review_holds_the_market_and_only_its_readers_own_figures() {
    let desk = Desk::at(MONDAY_NOON).await;
    desk.hold("a", "600519", "2026-02-02").await;
    desk.hold("a", "601318", "2026-03-02").await;
    desk.hold("a", "00700", "2026-02-02").await;
    for symbol in ["000001", "300750", "002001"] {
        desk.must("b", "watchlist_manage", json!({"action": "add", "symbol": symbol})).await;
    }
    assert_has(desk.subscribe("a", "CN", "close").await, "北京时间 2026-03-02 15:35");
    desk.subscribe("b", "CN", "close").await;
    assert_eq!(desk.schedules("brief-").await, ["brief-cn-close"]);
    let before = desk.product.market.requests().len();
    desk.tick(MONDAY_REVIEW, MONDAY_CLOSE).await;

    let (a, b) = (desk.only("a"), desk.only("b"));
    for part in
        ["A股收盘复盘 2026-03-02", "上证指数 3030.00，+1.00%", "上涨 3000", "样例酿酒 +2.50%"]
    {
        assert_has(&a, part);
        assert_has(&b, part);
    }
    // 100 × (1234.56 − 1200), and 100 × (51 − 50) − 5 on the day's purchase.
    assert_has(&a, "本市场合计：+3551.00 元");
    assert_has(&a, "贵州茅台（600519.SH）：[关于修订＜公司章程＞的公告](https://");
    assert_has(&b, "- 宁德时代（300750.SZ） 230.00，+15.00%\n- 平安银行");
    assert_has(&b, "停牌：样例停牌");
    assert!(!b.contains("茅台") && !b.contains("盈亏") && !a.contains("宁德"));
    assert!(!a.contains("腾讯控股") && !a.contains("迟到"));
    let asked = desk.product.market.requests().split_off(before);
    let count = |host| asked.iter().filter(|it| it.host == host).count();
    assert_eq!((count(TENCENT), count(research::NOTICES)), (2, 1));
    let view = desk.must("a", "portfolio_manage", json!({"action": "view"})).await;
    assert_has(view.lines().find(|line| line.starts_with("CNY 小计")).unwrap(), "+3551.00");
    assert!(desk.product.model.requests().is_empty());
}

#[tokio::test]
async fn a_pre_open_brief_names_its_day_and_is_skipped_once_the_market_is_open() {
    let desk = Desk::at("2026-02-27T12:00+08:00").await;
    desk.hold("a", "600519", "2026-02-02").await;
    desk.subscribe("a", "CN", "open").await;
    desk.tick("2026-03-02T09:10+08:00", "2026-02-27T15:00+08:00").await;
    let brief = desk.only("a");
    for part in
        ["迟到了，原定北京时间 2026-03-02 08:45", "上一交易日盈亏（2026-02-27）", "+3456.00"]
    {
        assert_has(&brief, part);
    }
    assert!(!brief.contains("今日"), "{brief}");
    desk.tick("2026-03-03T09:30+08:00", MONDAY_CLOSE).await;
    desk.only("a");
}

#[tokio::test]
async fn a_holiday_has_no_review_and_a_half_day_has_one_early() {
    let desk = Desk::at("2026-12-24T09:00+08:00").await;
    desk.subscribe("a", "HK", "close").await;
    let close = "2026-12-24T12:08+08:00";
    desk.tick("2026-12-24T12:20+08:00", close).await;
    assert_has(desk.only("a"), "半日市");
    for time in ["24T16:20", "25T12:20", "25T16:20", "28T12:20"] {
        desk.tick(&format!("2026-12-{time}+08:00"), close).await;
        desk.only("a");
    }
    desk.tick("2026-12-28T16:20+08:00", "2026-12-28T16:08+08:00").await;
    assert_eq!(desk.got("a").len(), 2);
}

#[tokio::test]
async fn sources_that_fail_or_lag_a_day_are_waited_for_and_then_named() {
    for down in [true, false] {
        let desk = Desk::at(MONDAY_NOON).await;
        desk.hold("a", "600519", "2026-02-02").await;
        desk.must("a", "watchlist_manage", json!({"action": "add", "symbol": "300750"})).await;
        desk.subscribe("a", "CN", "close").await;
        if down {
            desk.product.market.fail_all_but(&[], Fault::Status(503));
        }
        desk.tick(MONDAY_REVIEW, "2026-02-27T15:00+08:00").await;
        assert!(desk.got("a").is_empty());
        desk.tick("2026-03-02T15:38+08:00", "2026-02-27T15:00+08:00").await;
        let review = desk.only("a");
        for part in ["2026-03-02 的：指数；成交额；涨跌家数；板块", "无法计算", "的成交：300750.SZ"]
        {
            assert_has(&review, part);
        }
        assert_has(&review, if down { "没有查到或没有查全：600519.SH" } else { "没有新公告" });
        assert!(!review.contains('%') && !review.contains("3456"), "{review}");
    }
}

#[tokio::test]
async fn a_doubled_firing_and_a_crash_halfway_leave_one_push_each() {
    let desk = Desk::at(MONDAY_NOON).await;
    let names: Vec<_> = (0..60).map(|n| format!("reader{n}")).collect();
    for name in &names {
        desk.subscribe(name, "CN", "close").await;
    }
    desk.go_to(MONDAY_REVIEW);
    desk.product.market.stamp(MONDAY_CLOSE);
    let (ports, jobs) = (&desk.hosted.ports, desk.hosted.app.jobs());
    let firing = ports.scheduler.due().await.unwrap().remove(0);
    tokio::try_join!(jobs.fire(&firing), jobs.fire(&firing)).unwrap();
    let next = async || ports.pushes.receive(HIDE, Duration::ZERO).await.unwrap().unwrap();
    // The first step is done but never acknowledged, and the page's process dies at its first push.
    assert_eq!(desk.hosted.app.work(next().await, HIDE, None).await, Handled::Done);
    let asked = desk.product.market.requests().len();
    let (mortal, store) = FaultyStore::wrap(ports);
    let settings = Sources::default().with_values("the test", desk.product.settings());
    let other = App::new(Config::read(&settings).unwrap(), mortal, desk.clock.clone());
    let death = async {
        while store.calls().gets < 100 {
            tokio::task::yield_now().await;
        }
        store.die();
    };
    let (handled, ()) = tokio::join!(other.work(next().await, HIDE, None), death);
    assert_eq!(handled, Handled::Retry);
    desk.hosted.drain().await;
    let served = names.iter().filter(|name| !desk.got(name).is_empty()).count();
    assert!((1..names.len()).contains(&served), "{served}");

    // By now the queue has forgotten what it was sent, and the firing comes a third time.
    desk.tick("2026-03-02T15:50+08:00", MONDAY_CLOSE).await;
    for name in &names {
        assert_has(desk.only(name), "上证指数 3030.00");
    }
    assert_eq!(desk.product.market.requests().len(), asked);
    let depth = ports.pushes.depth().await.unwrap();
    assert_eq!((depth.waiting, depth.in_flight, depth.dead), (0, 0, 0));
}

#[tokio::test]
async fn repair_restores_the_index_and_an_unreadable_record_stops_nobody() {
    let desk = Desk::at(MONDAY_NOON).await;
    let db = desk.hosted.app.db();
    for who in ["a", "damaged", "deleted"] {
        desk.subscribe(who, "CN", "close").await;
    }
    let wrong = db.raw(&owner("a").area(Area::Briefs), None).await.unwrap().records.remove(0).1;
    let mut changes = Changes::default();
    changes.put_raw(
        Key::new(owner("damaged").area(Area::Ledger), "account"),
        &wrong,
        Expect::Absent,
    );
    changes.delete(Key::new("subscribers#brief-cn-close", owner("a").key()), Expect::Anything);
    db.commit(changes).await.unwrap();
    db.purge(&owner("deleted").area(Area::Briefs)).await.unwrap();
    desk.hosted.ports.scheduler.remove("brief-cn-close").await.unwrap();

    desk.hosted.app.jobs().maintain().await.unwrap();
    assert_eq!(db.raw("subscribers#brief-cn-close", None).await.unwrap().records.len(), 2);
    desk.tick(MONDAY_REVIEW, MONDAY_CLOSE).await;
    desk.only("a");
    assert_has(desk.only("damaged"), "持仓记录无法读取");
    assert!(desk.got("deleted").is_empty());
    for who in ["a", "damaged"] {
        assert_eq!(desk.schedules("brief-").await.len(), 1);
        desk.must(who, "market_push", json!({"action": "unsubscribe"})).await;
    }
    assert!(desk.schedules("brief-").await.is_empty());
}

#[tokio::test]
async fn the_settings_send_a_brief_to_a_push_target_in_new_yorks_time() {
    let services = PushServices::start().await;
    let product = product().await.with_settings(services.settings());
    let product = product.set("push_targets", json!({"phone": ALL[1].1}));
    let product = product.set("market_push", json!(["us:close@phone"]));
    let desk = Desk::of(product, "2026-03-09T12:00-04:00").await;
    desk.hosted.app.jobs().maintain().await.unwrap();
    assert_eq!(desk.schedules("brief-").await, ["brief-us-close"]);
    desk.tick("2026-03-10T04:10+08:00", "2026-03-09T16:00-04:00").await;
    assert_has(services.shown(ALL[1].0).concat(), "美股收盘复盘 2026-03-09");
    assert_has(desk.only(OwnerId::DEFAULT_CHAT_ID), "没有取到 2026-03-09 的：指数 DJI.US");
}

#[tokio::test]
async fn the_quick_command_subscribes_lists_previews_and_refuses() {
    let product = product().await;
    let server = product.start().await;
    for (words, reply) in [
        ("", "现在没有订阅"),
        ("on 日股", "用法"),
        ("now 盘前", "用法"),
        ("on @手机", "没有名为“手机”的推送目标"),
        ("off", "没有可退订"),
        ("on 港股", "港股盘前简报：发到对话"),
        ("off 盘前", "已退订。现在的订阅（只在交易日推送）：\n- 港股收盘复盘"),
        ("now hk", "**港股"),
    ] {
        assert_has(server.say("me", &format!("/brief {words}")).await, reply);
    }
    assert_has(server.say("other", "/brief").await, "现在没有订阅");
    assert!(product.model.requests().is_empty());
}

#[tokio::test]
async fn a_review_that_is_built_in_time_and_waits_in_the_queue_says_that_it_is_late() {
    let desk = Desk::at(MONDAY_NOON).await;
    desk.subscribe("a", "CN", "close").await;
    desk.go_to(MONDAY_REVIEW);
    desk.product.market.stamp(MONDAY_CLOSE);
    let Hosted { app, ports, .. } = &desk.hosted;
    app.jobs().fire(&ports.scheduler.due().await.unwrap()[0]).await.unwrap();
    for _first_step_then_page in 0..2 {
        let step = ports.pushes.receive(HIDE, Duration::ZERO).await.unwrap().unwrap();
        let receipt = step.receipt.clone();
        assert_eq!(app.work(step, HIDE, None).await, Handled::Done);
        ports.pushes.acknowledge(&receipt).await.unwrap();
    }
    desk.go_to("2026-03-02T15:55+08:00");
    desk.hosted.drain().await;
    assert_has(desk.only("a"), "迟到了，原定北京时间 2026-03-02 15:35");
}

#[tokio::test]
async fn an_unreadable_entry_of_the_index_stops_nobody_else_and_is_repaired() {
    let desk = Desk::at(MONDAY_NOON).await;
    for who in ["a", "b"] {
        desk.subscribe(who, "CN", "close").await;
    }
    super::damage(&desk.hosted, "subscribers#brief-cn-close", &owner("b").key()).await;
    desk.tick(MONDAY_REVIEW, MONDAY_CLOSE).await;
    desk.hosted.app.jobs().maintain().await.unwrap();
    desk.tick("2026-03-03T15:35+08:00", "2026-03-03T15:00+08:00").await;
    assert_eq!((desk.got("a").len(), desk.got("b").len()), (2, 1));
}

#[tokio::test]
async fn a_review_on_a_day_off_bears_its_sessions_date() {
    let desk = Desk::at(MONDAY_CLOSE).await;
    desk.go_to("2026-03-07T10:00+08:00");
    let review = desk.must("a", "market_push", json!({"action": "preview"})).await;
    assert_has(review, "**A股收盘复盘 2026-03-06**");
}
