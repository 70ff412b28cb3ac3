//! Price alerts, from the tool to the owner's conversation.

use std::time::Duration;

use serde_json::{Value, json};
use xclaw_agent::{ToolOutcome, conversations};
use xclaw_app::{App, Config};
use xclaw_core::Clock;
use xclaw_core::ports::{Firing, Function};
use xclaw_core::settings::Sources;
use xclaw_testkit::faults::{Fault, FaultyStore};
use xclaw_testkit::market::TENCENT;

use super::{Desk, owner};
use crate::{assert_has, product};

const A: &str = "a";
const B: &str = "b";

impl Desk {
    async fn create(&self, who: &str, symbol: &str, condition: &str, value: Value) -> ToolOutcome {
        let args =
            json!({"action": "create", "symbol": symbol, "condition": condition, "value": value});
        self.run(who, "price_alert", args).await
    }

    async fn buy(&self, symbol: &str, price: u32, date: &str) {
        let args =
            json!({"action": "buy", "symbol": symbol, "shares": 100, "price": price, "date": date});
        self.must(A, "portfolio_manage", args).await;
    }

    /// Moves on, to a quote for `key` alone.
    fn quote(&self, minutes: u64, key: &str, prev_close: f64, price: f64) {
        self.clock.advance(Duration::from_secs(60 * minutes));
        let now = self.clock.now();
        let time = now.in_tz("Asia/Shanghai").unwrap().strftime("%Y%m%d%H%M%S").to_string();
        let mut row = vec![String::new(); 88];
        (row[1], row[2], row[30]) = ("SAMPLE".into(), key.chars().skip(2).collect(), time);
        let (high, low) = (price.max(prev_close), price.min(prev_close));
        for (at, value) in
            [(3, price), (4, prev_close), (5, prev_close), (6, 9.0), (33, high), (34, low)]
        {
            row[at] = value.to_string();
        }
        let reply = format!("v_{key}=\"{}\";\n", row.join("~"));
        self.product.market.stamp(&now.to_string()).replay(TENCENT, reply);
    }

    /// 贵州茅台 trades at `price`. Returns how many pushes A has had.
    async fn trade(&self, minutes: u64, price: f64) -> usize {
        self.quote(minutes, "sh600519", 1200.0, price);
        self.hosted.tick().await;
        self.heard(A).await.len()
    }

    /// Newest first.
    async fn heard(&self, who: &str) -> Vec<String> {
        let messages = conversations::recent_messages(self.hosted.app.db(), &owner(who)).await;
        messages.unwrap().iter().map(|message| json!(message).to_string()).collect()
    }

    fn firing(&self, function: Function) -> Firing {
        Firing { function, name: "alerts-cn".into(), subject: "cn".into(), at: self.clock.now() }
    }
}

const MORNING: &str = "2026-06-25T10:00:00+08:00";

#[tokio::test]
async fn an_alert_fires_once_for_each_crossing_and_only_in_trading_hours() {
    let desk = Desk::at(MORNING).await;
    assert_has(desk.create(A, "茅台", "below", json!(1190)).await.text, "价格跌到 1190.00 元");
    assert_has(desk.create(B, "茅台", "above", json!(1100)).await.text, "已经满足");
    for (minutes, price, pushes) in [
        (1, 1195.0, 0),
        (1, 1190.0, 1),
        (1, 1200.0, 1),
        (1, 1180.0, 1),
        (30, 1180.0, 2),
        (40, 1170.0, 2),
        (1, 1200.0, 2),
        // 11:45, then 13:01.
        (30, 1150.0, 2),
        (76, 1150.0, 3),
    ] {
        assert_eq!(desk.trade(minutes, price).await, pushes, "{}", desk.clock.now());
    }
    assert_has(&desk.heard(A).await[0], "最新价 1150.00 元，涨跌幅 -4.17%（2026-06-25 13:01）");
    assert!(desk.heard(B).await.is_empty() && desk.product.model.requests().is_empty());
}

#[tokio::test]
async fn repeats_rivals_and_a_crash_at_any_write_lead_to_one_push() {
    for (nth, fault) in (0..5).flat_map(|n| [(n, Fault::DeathBefore), (n, Fault::DeathAfter)]) {
        let desk = Desk::at(MORNING).await;
        desk.create(A, "600519", "fall", json!(3)).await;
        desk.quote(1, "sh600519", 1200.0, 1150.0);
        let (ports, store) = FaultyStore::wrap(&desk.hosted.ports);
        let sources = Sources::default().with_values("the test", desk.product.settings());
        let rival = App::new(Config::read(&sources).unwrap(), ports, desk.clock.clone());
        store.fail_writes(std::iter::repeat_n(Fault::None, nth).chain([fault]));
        let (firing, jobs) = (desk.firing(Function::PriceAlerts), desk.hosted.app.jobs());
        if nth < 4 {
            drop(rival.jobs().fire(&firing).await);
        }
        let (first, second) = tokio::join!(jobs.fire(&firing), jobs.fire(&firing));
        first.and(second).unwrap();
        assert_eq!(desk.trade(1, 1150.0).await, 1, "{nth} {fault:?}");
    }
}

#[tokio::test]
async fn owners_are_kept_apart_and_the_schedule_lasts_as_long_as_an_alert() {
    let desk = Desk::at(MORNING).await;
    let cancel =
        async |who| desk.run(who, "price_alert", json!({"action": "cancel", "id": 1})).await;
    desk.create(B, "茅台", "limit_up", Value::Null).await;
    let list = desk.run(A, "price_alert", json!({"action": "list"})).await;
    assert_eq!((list.data, cancel(A).await.ok), (json!({"alerts": []}), false));
    let (gone, new) = tokio::join!(cancel(B), desk.create(A, "茅台", "rise", json!(5)));
    assert_eq!((gone.ok, new.ok, desk.schedules("alerts-").await.len()), (true, true, 1));
    assert_eq!(new.data["alert"]["value"], 5);
    desk.hosted.ports.scheduler.remove("alerts-cn").await.unwrap();
    desk.hosted.app.jobs().fire(&desk.firing(Function::Maintenance)).await.unwrap();
    assert_eq!(desk.schedules("alerts-").await.len(), 1);
    assert_eq!((cancel(A).await.ok, desk.schedules("alerts-").await.len()), (true, 0));
}

#[tokio::test]
async fn what_could_never_fire_is_refused_and_so_is_the_201st() {
    let desk = Desk::at(MORNING).await;
    for (symbol, condition, value, why) in [
        ("00700", "limit_up", Value::Null, "没有涨跌停"),
        ("上证指数", "limit_down", Value::Null, "没有涨跌停"),
        ("茅台", "below_cost", json!(8), "不在持仓中"),
        ("茅台", "below", json!(0), "value 须是"),
        ("603005", "above", json!(2), "已退市"),
    ] {
        assert_has(desk.create(A, symbol, condition, value).await.text, why);
    }
    assert_eq!(desk.schedules("alerts-").await.len(), 0);
    for level in 1..=200 {
        assert!(desk.create(A, "600519", "below", json!(level)).await.ok);
    }
    assert_has(desk.create(A, "600519", "below", json!(201)).await.text, "最多只能有 200 个");
}

#[tokio::test]
async fn a_dividend_moves_the_level_and_offers_the_entry_once() {
    let desk = Desk::at(MORNING).await;
    desk.buy("600519", 1200, "2026-06-01").await;
    desk.create(A, "茅台", "below", json!(1190)).await;
    desk.create(A, "茅台", "below_cost", json!(1)).await;
    for minutes in [24 * 60, 1] {
        desk.quote(minutes, "sh600519", 1175.95, 1176.0);
        desk.hosted.tick().await;
    }
    let heard = desk.heard(A).await;
    assert_eq!((heard.len(), heard[0].matches("合计税前 2405 元").count()), (1, 1), "{heard:?}");
    assert_has(&heard[0], "价格跌到 1166.15 元");
    assert!(!heard[0].contains("最新价"), "{heard:?}");
}

#[tokio::test]
async fn a_cost_from_before_an_unbooked_split_is_no_loss_months_later() {
    let desk = Desk::at(MORNING).await;
    desk.buy("300750", 600, "2025-09-01").await;
    let created = desk.create(A, "300750", "below_cost", json!(10)).await.text;
    assert!(created.contains("持仓成本 200.00 元") && !created.contains("已经满足"), "{created}");
    for (price, pushes) in [(181.0, 0), (179.0, 1)] {
        desk.quote(1, "sz300750", 200.0, price);
        desk.hosted.tick().await;
        assert_eq!(desk.heard(A).await.len(), pushes);
    }
}

#[tokio::test]
async fn the_quick_command_needs_no_model() {
    let product = product().await;
    let server = product.start().await;
    assert_has(server.say(A, "/alert 茅台 跌破 1100").await, "已设置提醒 #1");
    assert_has(server.say(A, "/alert").await, "#1 贵州茅台（600519.SH）价格跌到 1100.00 元");
    assert_has(server.say(A, "/alert cancel 1").await, "已取消");
    assert!(product.model.requests().is_empty());
}

#[tokio::test]
async fn an_alert_that_waited_in_the_queue_says_that_it_is_late() {
    for (wait, late) in [(3, false), (4, true)] {
        let desk = Desk::at(MORNING).await;
        desk.create(A, "600519", "below", json!(1190)).await;
        desk.quote(1, "sh600519", 1200.0, 1150.0);
        desk.hosted.app.jobs().fire(&desk.firing(Function::PriceAlerts)).await.unwrap();
        assert_eq!(desk.trade(wait, 1150.0).await, 1);
        let heard = desk.heard(A).await.remove(0);
        assert_eq!(heard.contains("迟到了，原定北京时间 2026-06-25 10:01"), late, "{heard}");
    }
}

#[tokio::test]
async fn an_unreadable_entry_of_the_index_silences_nobody_else_and_is_repaired() {
    let desk = Desk::at(MORNING).await;
    for who in [A, B] {
        desk.create(who, "600519", "below", json!(1190)).await;
    }
    super::damage(&desk.hosted, "alerts#cn", &owner(B).key()).await;
    assert_eq!((desk.trade(1, 1150.0).await, desk.heard(B).await.len()), (1, 0));
    desk.hosted.app.jobs().maintain().await.unwrap();
    assert_eq!((desk.trade(1, 1150.0).await, desk.heard(B).await.len()), (1, 1));
}
