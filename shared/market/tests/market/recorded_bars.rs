//! Real bars, and Eastmoney's and Yahoo's real quotes. These need `XCLAW_RECORDINGS`.

use std::collections::HashMap;

use jiff::civil::Date;
use rust_decimal::dec;
use serde_json::{Value, json};
use xclaw_finance::Adjust::{self, Backward, Forward};
use xclaw_finance::Period;
use xclaw_market::{BarsRequest, History, MarketError};
use xclaw_testkit::market::{EASTMONEY, EASTMONEY_BARS, SINA_BARS, TENCENT, TENCENT_BARS, YAHOO};
use xclaw_testkit::recordings::folder;

use crate::history::last;
use crate::{Rig, symbol};

/// The file, its symbol and adjustment, its number of bars, and facts about one of them.
#[rustfmt::skip]
const EXPECTED: [(&str, &str, Adjust, usize, &str); 11] = [
    ("tencent_kline_sh600519_qfq.txt", "600519", Forward, 5, "2026-10-20 open=1321.01 high=1335 low=1316.14 close=1331.88 volume=3413600 amount=4525399000"),
    ("tencent_kline_sh600519_hfq.txt", "600519", Backward, 3, "2026-10-20 close=9298.83 before=9259.94"),
    ("tencent_kline_sh688981_qfq.txt", "688981", Forward, 3, "2026-10-20 close=101.98 volume=29936506 amount=3005545000"),
    ("tencent_kline_bj920001_qfq.txt", "920001", Forward, 5, "2026-10-20 close=10.43 volume=1910300 amount=19900300"),
    ("tencent_kline_hk00700_day.json", "00700", Adjust::None, 4, "2026-08-25 close=442 volume=13032108"),
    ("tencent_kline_usAAPL_day_qfq.json", "AAPL", Forward, 320, "2026-07-07 open=315.29 high=315.48 low=310.15 close=310.66 volume=42490002"),
    ("tencent_kline_usAAPL_week_qfq.json", "AAPL", Forward, 320, "2026-07-02 close=308.63"),
    ("sina_kline_sh600519_day.json", "600519", Adjust::None, 6, "2026-09-15 close=1272.75 volume=1376172"),
    ("eastmoney_kline_000300_day.json", "000300", Forward, 3, "2026-09-30 open=4356.8 close=4357.62 volume=16294962600 amount=356491548621.4"),
    ("yahoo_chart_AAPL_6mo.json", "AAPL", Forward, 127, "2025-10-29 close=269.7 before=269 volume=43332154"),
    // 4 × 13.237: this chart ends before the split of 2024, so only that of 2021 is undone.
    // The volume is a quarter of the chart's, so that price times volume is unchanged.
    ("yahoo_chart_NVDA_split.json", "NVDA", Adjust::None, 252, "2021-02-01 close=52.948 volume=54301000"),
];

fn sample(name: &str) -> Option<Vec<u8>> {
    Some(std::fs::read(folder("market/samples")?.join(name)).unwrap())
}

async fn replaying(host: &str, reply: impl Into<Vec<u8>>) -> Rig {
    let rig = Rig::with_only(&[host]).await;
    rig.server.replay(host, reply);
    rig
}

fn assert_facts(history: &History, facts: &str) {
    let (date, facts) = facts.split_once(' ').unwrap();
    let at = history.bars.iter().position(|bar| bar.date == date.parse::<Date>().unwrap()).unwrap();
    let mut bar = json!(history.bars[at]);
    bar["before"] = json!(at.checked_sub(1).map(|before| history.bars[before].close));
    for (name, value) in facts.split(' ').map(|fact| fact.split_once('=').unwrap()) {
        assert_eq!(bar[name].as_f64(), value.parse().ok(), "{name} of {}", history.symbol);
    }
}

#[tokio::test]
async fn every_recording_of_bars_gives_its_known_values() {
    let Some(samples) = folder("market/samples") else { return };
    let names =
        samples.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    assert_eq!(
        names.filter(|it| it.contains("_kline_") || it.contains("_chart_")).count(),
        EXPECTED.len()
    );
    for (name, code, adjust, count, facts) in EXPECTED {
        let host = match name.split_once('_').unwrap().0 {
            "tencent" => TENCENT_BARS[0],
            "sina" => SINA_BARS,
            "yahoo" => YAHOO,
            _ => EASTMONEY_BARS,
        };
        let rig = replaying(host, sample(name).unwrap()).await;
        rig.server.restore(TENCENT);
        let period = if name.contains("week") { Period::Weekly } else { Period::Daily };
        let history = rig.history(code, BarsRequest { period, ..last(400, adjust) }).await;
        assert_eq!(history.bars.len(), count, "{name}");
        assert_facts(&history, facts);
    }
}

#[tokio::test]
async fn yahoos_recorded_chart_gives_yesterdays_close_and_its_search_gives_listings() {
    let Some(chart) = sample("yahoo_chart_AAPL_6mo.json") else { return };
    let quote = replaying(YAHOO, chart).await.quote("AAPL").await.unwrap().value;
    assert_eq!(
        (quote.price, quote.prev_close, quote.volume),
        (Some(dec!(269.7)), Some(dec!(269)), Some(43_332_154))
    );
    let rig = replaying(YAHOO, sample("yahoo_search_BABA.json").unwrap()).await;
    assert_eq!(rig.meaning("alibaba group", None).await, "? BABA.US 09988.HK BABX.US");
}

#[tokio::test]
async fn eastmoneys_recorded_quotes_give_their_known_values() {
    let Some(single) = sample("eastmoney_stock_get_600519.json") else { return };
    let quote = replaying(EASTMONEY, single).await.quote("600519").await.unwrap().value;
    assert_eq!(
        [quote.price, quote.prev_close, quote.change_pct(), quote.amount, quote.pe_ttm],
        [dec!(1272.75), dec!(1277.96), dec!(-0.41), dec!(1_756_915_149), dec!(19.54)].map(Some)
    );
    assert_eq!(
        (quote.volume, quote.as_of),
        (Some(1_376_200), "2026-09-15T16:11:58+08:00".parse().unwrap())
    );

    // Whoever recorded the list did not ask for the time, and a quote without one is refused.
    let list = sample("eastmoney_ulist_index_etf_hk_us.json").unwrap();
    let symbols = ["sh000001", "00700", "IXIC", "SPY", "000001", "NDX"].map(symbol);
    let undated = replaying(EASTMONEY, list.clone()).await.data.quotes(&symbols).await;
    assert!(undated.iter().all(|it| matches!(it, Err(MarketError::Unavailable(_)))));
    let mut list: Value = serde_json::from_slice(&list).unwrap();
    for row in list["data"]["diff"].as_array_mut().unwrap() {
        row["f124"] = json!(1_787_023_260);
    }
    let quotes = replaying(EASTMONEY, list.to_string()).await.data.quotes(&symbols).await;
    assert_eq!(quotes[0].as_ref().unwrap().value.prev_close, Some(dec!(3982.65)));
    let prices: Vec<_> = quotes.into_iter().map(|it| it.ok()?.value.price).collect();
    let known = [dec!(3963.85), dec!(438.6), dec!(26644.91), dec!(772.67)].map(Some);
    assert_eq!(prices, [&known[..], &[None, None]].concat());
}

/// Sina's real forward-adjusted prices stand in for Tencent's, of which no long run is recorded.
#[tokio::test]
async fn factors_worked_out_from_real_prices_give_the_real_returns() {
    let Some(bars) = folder("market/bars") else { return };
    let read =
        |name| xclaw_sheets::read_bars(&std::fs::read(bars.join(name)).unwrap()).unwrap().bars;
    for (code, key) in [("300750", "sz300750"), ("600519", "sh600519")] {
        let raw = read(format!("{code}_raw.csv"));
        let forward: HashMap<_, _> =
            read(format!("{code}_qfq.csv")).into_iter().map(|it| (it.date, it)).collect();
        let row = |it: &xclaw_finance::Bar| {
            json!([
                it.date,
                it.open.to_string(),
                it.close.to_string(),
                it.high.to_string(),
                it.low.to_string()
            ])
        };
        let adjusted: Value = raw.iter().map(|it| row(&forward[&it.date])).collect();
        let reply = json!({"data": {key: {"day": raw.iter().map(row).collect::<Value>(), "qfqday": adjusted}}});
        let rig = replaying(TENCENT_BARS[0], reply.to_string()).await;
        let history =
            rig.history(code, BarsRequest { proportional: true, ..last(1500, Forward) }).await;
        assert_eq!(history.bars.len(), 1455);
        for pair in history.bars.windows(2) {
            let real = forward[&pair[1].date].close / forward[&pair[0].date].close;
            assert!(
                (pair[1].close / pair[0].close - real).abs() < 3e-4,
                "{code} on {}",
                pair[1].date
            );
        }
    }
}
