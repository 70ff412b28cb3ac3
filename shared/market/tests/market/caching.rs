use std::time::Duration;

use futures::future::join_all;
use jiff::civil::date;
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::ports::{Item, Key, Page, Query, Store, StoreError, Write};
use xclaw_core::settings::MarketSettings;
use xclaw_finance::Adjust;
use xclaw_market::{Hint, MarketData};
use xclaw_testkit::Gate;
use xclaw_testkit::market::{TENCENT, TENCENT_BARS};

use crate::history::last;
use crate::{Rig, symbol};

const HOUR: u64 = 3600;

impl Rig {
    /// Another process on the same store.
    fn neighbour(&self) -> MarketData {
        MarketData::new(Http::default(), &self.settings, self.db.clone())
    }

    fn asked(&self, host: &str) -> usize {
        self.hosts_asked().iter().filter(|it| *it == host).count()
    }
}

#[tokio::test]
async fn a_quote_is_kept_for_as_long_as_it_cannot_change() {
    for (now, stamp, seconds) in [
        ("2026-03-02T14:30", "2026-03-02T14:30", 5),
        // From Friday evening to Monday's auction, and across the Spring Festival.
        ("2026-03-06T18:00", "2026-03-06T15:00", 63 * HOUR),
        ("2026-02-13T18:00", "2026-02-13T15:00", 255 * HOUR),
        // Neither of these is the latest close.
        ("2026-03-06T18:00", "2026-03-06T14:00", 5),
        ("2026-03-06T18:00", "2026-03-05T15:00", 5),
    ] {
        let rig = Rig::set_up(&format!("{now}+08:00"), MarketSettings::default()).await;
        rig.server.stamp(&format!("{stamp}+08:00"));
        let (moutai, neighbour) = (symbol("600519"), rig.neighbour());
        let first = rig.data.quote(&moutai).await;
        rig.clock.advance(Duration::from_secs(seconds - 1));
        assert_eq!(
            [rig.data.quote(&moutai).await, neighbour.quote(&moutai).await],
            [first.clone(), first]
        );
        assert_eq!(rig.asked(TENCENT), 1, "{stamp}");
        rig.clock.advance(Duration::from_secs(1));
        neighbour.quote(&moutai).await.unwrap();
        assert_eq!(rig.asked(TENCENT), 2, "{stamp}");
    }
}

#[tokio::test]
async fn the_index_and_the_bank_that_share_a_code_are_cached_apart() {
    let rig = Rig::start().await;
    for data in [&rig.data, &rig.data, &rig.neighbour()] {
        for (text, name, close) in [("sh000001", "上证指数", 3030.0), ("000001", "平安银行", 9.9)]
        {
            let listing = data.resolve(text, Hint::default()).await.unwrap();
            let history = data.history(&listing.symbol, last(1, Adjust::None)).await.unwrap();
            assert_eq!((&*listing.name, history.bars[0].close), (name, close));
        }
    }
    assert_eq!(rig.server.requests().len(), 4);
}

#[tokio::test]
async fn fifty_symbols_take_one_request_together_or_one_by_one() {
    let symbols: Vec<_> = (0..50).map(|n| symbol(&format!("6010{n:02}"))).collect();
    let row = |n| format!("v_sh6010{n:02}=\"1~X~~10{}20260302143000\";", "~".repeat(27));
    let rig = Rig::start().await;
    rig.server.replay(TENCENT, (0..50).map(row).collect::<String>());
    let together = rig.data.quotes(&symbols).await;
    assert_eq!((together.iter().flatten().count(), rig.server.requests().len()), (50, 1));

    rig.clock.advance(Duration::from_secs(5));
    assert_eq!(join_all(symbols.iter().map(|it| rig.data.quote(it))).await, together);
    assert_eq!(rig.server.requests().len(), 2);
}

#[tokio::test]
async fn a_caller_that_gives_up_does_not_take_the_others_with_it() {
    let (rig, gate) = (Rig::start().await, Gate::new());
    rig.server.hold(gate.clone());
    let (moutai, bank) = (symbol("600519"), symbol("000001"));
    let impatient = async {
        tokio::select! {
            biased;
            _ = rig.data.quote(&moutai) => panic!("the reply is held"),
            () = gate.reached() => {}
        }
        gate.open();
    };
    let ((), quote) = tokio::join!(impatient, rig.data.quote(&bank));
    assert_eq!(quote.unwrap().value.name, "平安银行");
}

#[tokio::test]
async fn bars_are_fetched_once_and_afresh_after_an_ex_date() {
    let rig = Rig::set_up("2025-06-13T18:00+08:00", MarketSettings::default()).await;
    let all = join_all((1..9).map(|bars| rig.history("600519", last(bars, Adjust::Forward)))).await;
    rig.clock.advance(Duration::from_secs(48 * HOUR));
    assert_eq!(rig.history("600519", last(1, Adjust::Forward)).await, all[0]);
    assert_eq!(rig.asked(TENCENT_BARS[0]), 1);

    rig.clock.advance(Duration::from_secs(24 * HOUR));
    rig.server.stamp("2025-06-16T15:00+08:00");
    let friday = rig.history("600519", last(2, Adjust::Forward)).await.bars[0];
    let traded = rig.history("600519", last(2, Adjust::None)).await.bars[0];
    assert_eq!((friday.date, traded.close - friday.close), (date(2025, 6, 13), 24.0));
}

#[tokio::test]
async fn a_failure_is_not_kept() {
    let rig = Rig::with_only(&[]).await;
    assert!(rig.data.history(&symbol("600519"), last(1, Adjust::None)).await.is_err());
    rig.server.restore(TENCENT_BARS[1]);
    rig.history("600519", last(1, Adjust::None)).await;
}

#[tokio::test]
async fn a_broken_store_costs_only_the_sharing() {
    let rig = Rig::start().await;
    let blobs = xclaw_local::open(rig.folder.path(), rig.clock.clone()).unwrap().blobs;
    let db = Db::new(std::sync::Arc::new(BrokenStore), blobs, rig.clock.clone());
    let data = MarketData::new(Http::default(), &rig.settings, db);
    for _ in 0..2 {
        data.quote(&symbol("600519")).await.unwrap();
        data.history(&symbol("600519"), last(1, Adjust::None)).await.unwrap();
    }
    assert_eq!(rig.server.requests().len(), 2);
}

struct BrokenStore;

#[async_trait::async_trait]
impl Store for BrokenStore {
    async fn get(&self, _: &Key) -> Result<Option<Item>, StoreError> {
        Err(StoreError::Failed("no table".into()))
    }

    async fn query(&self, _: &Query) -> Result<Page, StoreError> {
        Err(StoreError::Failed("no table".into()))
    }

    async fn write(&self, _: &[Write]) -> Result<(), StoreError> {
        Err(StoreError::Failed("no table".into()))
    }
}
