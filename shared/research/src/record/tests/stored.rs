//! From a call to the totals, on SQLite and files of bars.

use std::sync::Arc;

use jiff::civil::date;
use rust_decimal::dec;
use serde_json::{Value, json};
use tempfile::TempDir;
use xclaw_agent::{Agency, Registry, ToolContext, ToolOutcome};
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::AnalysisMode;
use xclaw_core::{Clock, OwnerId, Principal, Settings};
use xclaw_finance::{Calendar, Market};
use xclaw_market::MarketData;
use xclaw_moving::Checked;
use xclaw_testkit::TestClock;
use xclaw_testkit::market::MarketServer;

use super::at;
use crate::call::{Action, Call, Vote};
use crate::{Parts, Research};

struct Desk {
    research: Research,
    clock: Arc<TestClock>,
    folder: TempDir,
    _server: MarketServer,
}

fn owner(name: &str) -> OwnerId {
    Principal::administrator().owner(name).unwrap()
}

fn call(id: &str, symbol: &str, made: &str, action: Action) -> Call {
    Call {
        id: id.into(),
        symbol: symbol.to_owned().try_into().unwrap(),
        name: "甲".into(),
        mode: AnalysisMode::Full,
        made_at: at(made),
        date: date(2025, 9, 1),
        price: dec!(10),
        action,
        confidence: 60,
        vetoed: false,
        entry: None,
        stop: None,
        target: None,
        votes: vec![Vote { strategy: "value".into(), action: Action::Sell, confidence: 50 }],
    }
}

fn buy(id: &str, symbol: &str) -> Call {
    call(id, symbol, "2025-09-01T16:00", Action::Buy)
}

impl Desk {
    async fn start() -> Self {
        let (server, clock) =
            (MarketServer::start().await, TestClock::at("2025-09-01T16:00:00+08:00"));
        let folder = tempfile::tempdir().unwrap();
        let mut settings = Settings::read(&Default::default()).unwrap();
        settings.market.relay_url = server.url().parse().ok();
        settings.market.data_dir = Some(folder.path().into());
        let ports = xclaw_local::open(&folder.path().join("data"), clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs.clone(), clock.clone());
        let market = Arc::new(MarketData::new(Http::default(), &settings.market, db.clone()));
        let (model, redactor) = (settings.model.clone(), settings.redactor.clone());
        let agency = Agency {
            model: Arc::new(xclaw_llm::Client::new(Http::default(), model, None, redactor)),
            settings: settings.agent.clone(),
            timezone: settings.timezone.clone(),
            parallel_tools: 1,
        };
        let research = Research::new(Parts { db, blobs: ports.blobs, market, agency, settings });
        Self { research, clock, folder, _server: server }
    }

    /// Up to `time`, 600000 gains 0.10 a day from 10 on September 2, and the index 4 from 4,000.
    fn pass(&self, time: &str) {
        self.clock.advance(at(time).duration_since(self.clock.now()).unsigned_abs());
        for (name, first, step) in [("600000.SH", 9.9, 0.1), ("000300.SH", 3996.0, 4.0)] {
            let calendar = Calendar::default();
            let days = calendar.sessions_after(Market::Cn, date(2025, 8, 31));
            let rows = days.take_while(|it| it.open <= at(time)).zip(0..).map(|(session, n)| {
                let price = format!(",{:.2}", first + step * f64::from(n));
                format!("{}{},1000\n", session.date, price.repeat(4))
            });
            let text = "date,open,high,low,close,volume\n".to_owned() + &rows.collect::<String>();
            std::fs::write(self.folder.path().join(format!("{name}.csv")), text).unwrap();
        }
    }

    async fn score_at(&self, time: &str) {
        self.pass(time);
        let runs = tokio::join!(self.research.score_calls(), self.research.score_calls());
        assert_eq!(runs, (Ok(()), Ok(())));
    }

    async fn enter(&self, name: &str, call: &Call) -> Option<String> {
        self.research.enter(&owner(name), call).await.unwrap().map(|previous| previous.id)
    }

    async fn ask(&self, name: &str, args: Value) -> ToolOutcome {
        let registry = Registry::new(vec![self.research.skill()], &["investment".into()]);
        let context = ToolContext::new(owner(name), self.research.0.db.clone());
        registry.run("track_record", serde_json::from_value(args).unwrap(), &context).await.unwrap()
    }

    async fn samples(&self) -> [Value; 3] {
        let data = self.ask("a", json!({})).await.data;
        [0, 1, 2].map(|at| data["horizons"][at]["calls"]["sample"].clone())
    }
}

#[tokio::test]
async fn a_call_is_stored_once_and_each_owner_has_their_own_previous() {
    let desk = Desk::start().await;
    let (one, two) = (buy("1", "600000.SH"), buy("2", "600000.SH"));
    let other = buy("3", "600036.SH");
    assert_eq!(tokio::join!(desk.enter("a", &one), desk.enter("a", &other)), (None, None));
    assert_eq!(desk.enter("a", &two).await.unwrap(), "1");
    assert_eq!(desk.enter("a", &one).await, None);
    assert_eq!(desk.enter("b", &Call { action: Action::Sell, ..two }).await, None);

    assert_eq!(desk.ask("a", json!({})).await.data["recent"].as_array().unwrap().len(), 3);
    assert_eq!(desk.ask("b", json!({})).await.data["recent"][0]["action"], "buy");
}

#[tokio::test]
async fn scores_come_as_days_settle_and_a_stock_and_day_counts_once() {
    let desk = Desk::start().await;
    std::fs::write(desk.folder.path().join("000001.SZ.csv"), "broken").unwrap();
    desk.enter("b", &buy("0", "000001.SZ")).await;
    desk.enter("a", &call("1", "600000.SH", "2025-09-01T17:00", Action::Hold)).await;
    for name in ["b", "a"] {
        desk.enter(name, &buy("2", "600000.SH")).await;
    }
    desk.enter("a", &call("3", "600000.SH", "2025-09-01T15:40", Action::Watch)).await;

    desk.score_at("2025-09-03T14:00").await;
    assert_eq!(desk.samples().await, [0, 0, 0]);
    desk.score_at("2025-09-09T14:00").await;
    assert_eq!(desk.samples().await, [1, 0, 0]);
    desk.score_at("2025-09-30T16:00").await;
    assert_eq!(desk.samples().await, [1, 1, 1]);

    let shown = desk.ask("a", json!({})).await;
    let sample = |mean: f64| json!({"sample": 1, "hit_rate_pct": null, "mean_pct": mean});
    // 10 to 10.50 is 4.8929% after fees, and the index's 4,000 to 4,020 is 0.5%.
    let week = json!({
        "days": 5, "calls": sample(4.89), "over_index": sample(4.39), "always_buying": sample(4.89),
        "no_view": 1, "untradable": 0, "unpriced": 0,
    });
    assert_eq!(shown.data["horizons"][1], week);
    for line in [
        "- 5 个交易日：样本 1，平均 +4.89%，不足 20 个，不给命中率\n",
        "- 2025-09-01 甲（600000.SH）持有：1 日 +1%，5 日 +5%，20 日 +20%；同股同日已计过一次",
        "观望：不计分\n",
    ] {
        assert!(shown.text.contains(line), "{}", shown.text);
    }
    assert!(!format!("{shown:?}").contains("000001"));
    // The first vote to sell lost 5.1033%, where selling the index would have lost 0.5%.
    let votes = desk.ask("a", json!({"strategy": "value"})).await.data;
    assert_eq!(votes["horizons"][1]["over_index"], sample(-4.6));
    let form = desk.research.form_of("value").await.unwrap();
    assert_eq!((form.votes, form.hits), (1, 0));

    let stock = json!({"symbol": "600000.SH"});
    assert_eq!(desk.ask("a", stock.clone()).await.data["horizons"][1], week);
    let unasked = Desk::start().await;
    unasked.pass("2025-09-30T16:00");
    assert_eq!(desk.ask("c", stock.clone()).await, unasked.ask("c", stock).await);
    for bad in [json!({"mode": "deep"}), json!({"mode": "full", "strategy": "value"})] {
        assert!(!desk.ask("a", bad).await.ok);
    }
}

#[tokio::test]
async fn a_strategy_is_found_by_any_of_its_names_and_a_slip_is_no_empty_record() {
    let desk = Desk::start().await;
    for name in ["ChanLun", "缠论", "chan_theory"] {
        assert_eq!(desk.ask("a", json!({"strategy": name})).await.data["strategy"], "chanlun");
    }
    let slip = desk.ask("a", json!({"strategy": "chanlnu"})).await;
    assert_eq!((slip.ok, slip.text.as_str()), (false, "没有策略 chanlnu。"));
}

#[tokio::test]
async fn a_call_abroad_is_set_against_its_own_index() {
    for (stock, index, excess) in [("00700.HK", "HSI.HK", 4.0), ("AAPL.US", "SPX.US", 3.0)] {
        let desk = Desk::start().await;
        for (name, last) in [(stock, 105.0), (index, 105.0 - excess)] {
            let days = [("02", 100.0), ("03", 100.0), ("04", last)];
            let rows = days.map(|(day, it)| format!("2025-09-{day},{it},{it},{it},{it},9\n"));
            let text = "date,open,high,low,close,volume\n".to_owned() + &rows.concat();
            std::fs::write(desk.folder.path().join(format!("{name}.csv")), text).unwrap();
        }
        desk.enter("a", &call("1", stock, "2025-09-03T08:00", Action::Hold)).await;
        desk.score_at("2025-09-05T09:00").await;
        let score = &desk.ask("a", json!({})).await.data["recent"][0]["scores"][0];
        let figures = ["gain_pct", "over_index_pct"].map(|name| score[name].as_f64());
        assert_eq!(figures, [Some(5.0), Some(excess)], "{score}");
    }
}

#[tokio::test]
async fn the_hit_rate_appears_with_the_twentieth_call() {
    let desk = Desk::start().await;
    let calendar = Calendar::default();
    for (n, session) in calendar.sessions_after(Market::Cn, date(2025, 8, 31)).take(20).enumerate()
    {
        let action = if n < 5 { Action::Sell } else { Action::Buy };
        let made = format!("{}T16:00", session.date);
        desk.enter("a", &call(&n.to_string(), "600000.SH", &made, action)).await;
    }
    for (time, sample, rate) in
        [("2025-09-29T16:00", 19, json!(null)), ("2025-09-30T16:00", 20, json!(75))]
    {
        desk.score_at(time).await;
        let data = desk.ask("a", json!({"mode": "full"})).await.data;
        let calls = &data["horizons"][0]["calls"];
        assert_eq!((&calls["sample"], &calls["hit_rate_pct"]), (&json!(sample), &rate));
    }
}

#[tokio::test]
async fn the_record_moves_with_an_export_and_outlasts_an_owner() {
    let (old, new, other) = tokio::join!(Desk::start(), Desk::start(), Desk::start());
    old.enter("a", &buy("1", "600000.SH")).await;
    other.enter("b", &buy("2", "600000.SH")).await;
    old.score_at("2025-09-03T16:00").await;
    let file = tempfile::tempfile().unwrap();
    xclaw_moving::export(&old.research.0.db, None, &file).await.unwrap();
    let file = Checked::read(file).unwrap();

    assert!(file.restore(&other.research.0.db).await.unwrap().refused_shared > 0);
    assert_eq!(other.samples().await, [0, 0, 0]);
    assert_eq!(file.restore(&new.research.0.db).await.unwrap().refused_shared, 0);
    assert_eq!(new.ask("a", json!({})).await, old.ask("a", json!({})).await);

    assert!(xclaw_moving::delete(&new.research.0.db, &owner("a")).await.unwrap());
    new.score_at("2025-09-30T16:00").await;
    assert_eq!(new.samples().await, [1, 1, 1]);
    assert_eq!(new.ask("a", json!({})).await.data["recent"], json!([]));
}
