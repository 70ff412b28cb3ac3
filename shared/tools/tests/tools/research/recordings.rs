//! Real replies, through the tools. Each test returns early without `XCLAW_RECORDINGS`.

use serde_json::json;
use xclaw_testkit::market::research::{
    DATACENTER, NOTICES, REPORTS, SINA_SECTORS, TENCENT_SECTORS, TOPICS,
};
use xclaw_testkit::market::{EASTMONEY, Fault, SINA, TENCENT, YAHOO};
use xclaw_testkit::recordings;

use super::at;
use crate::Rig;

/// Quotes are down, so that a symbol which the stand-in lacks is taken as typed.
async fn replaying(day: &str, files: &[(&str, &str)]) -> Option<Rig> {
    let folder = recordings::folder("market/samples")?;
    let rig = Rig::at(&format!("{day}T21:00:00+08:00")).await;
    rig.server.fail(TENCENT, Fault::Empty).fail(SINA, Fault::Empty).fail(EASTMONEY, Fault::Empty);
    for (host, file) in files {
        rig.server.restore(host).replay(host, std::fs::read(folder.join(file)).unwrap());
    }
    Some(rig)
}

#[tokio::test]
async fn a_half_year_is_read_and_not_passed_off_as_twelve_months() {
    let files = [
        (DATACENTER, "eastmoney_financials_600519.json"),
        (TENCENT, "tencent_quote_cn_hk_us.gbk.txt"),
    ];
    let Some(rig) = replaying("2026-08-26", &files).await else { return };
    let outcome = rig.about("stock_fundamentals", "600519.SH").await;
    let half = &outcome.data["statements"]["periods"][0];
    assert_eq!(
        json!(["period_end", "revenue", "net_profit", "roe_pct"].map(|key| &half[key])),
        json!(["2026-06-30", 92_278_072_083.21, 44_516_880_421.86, 16.75])
    );
    assert_eq!(at(&outcome, &["/trailing", "/valuation/pe_ttm"]), json!([null, 20.01]));
    rig.server.fail(YAHOO, Fault::Empty);
    let mut ratios = Vec::new();
    for symbol in ["600519.SH", "00700.HK", "AAPL.US"] {
        let outcome = rig.about("stock_fundamentals", symbol).await;
        ratios.push(at(&outcome, &["/valuation/pb", "/valuation/dividend_yield_pct"]));
    }
    assert_eq!(json!(ratios), json!([[6.48, 3.99], [3.12, 1.19], [42.06, null]]));
}

#[tokio::test]
async fn the_recorded_denials_are_no_data() {
    let files =
        [(DATACENTER, "eastmoney_datacenter_empty.json"), (YAHOO, "yahoo_quotesummary_404.json")];
    let Some(rig) = replaying("2026-08-26", &files).await else { return };
    let cpi = rig.run("get_macro_data", json!({"indicator": "cpi"})).await;
    for outcome in [cpi, rig.about("search_analyst_reports", "AAPL.US").await] {
        assert_eq!((outcome.ok, &outcome.data["missing"][0]["reason"]), (true, &json!("no_data")));
    }
}

#[tokio::test]
async fn alibaba_trades_in_dollars_and_reports_in_yuan() {
    let files = [(YAHOO, "yahoo_quotesummary_BABA.json")];
    let Some(rig) = replaying("2025-02-24", &files).await else { return };
    let outcome = rig.about("stock_fundamentals", "BABA.US").await;
    let valuation = &outcome.data["valuation"];
    assert_eq!(
        json!(["price", "currency", "pe_ttm", "pb", "dividend_yield_pct"].map(|it| &valuation[it])),
        json!([143.75, "USD", 20.92, null, 1.39])
    );
    let trailing = &outcome.data["trailing"];
    assert_eq!(
        json!(["revenue", "currency", "roe_pct", "debt_to_equity_pct"].map(|it| &trailing[it])),
        json!([981_767_028_736u64, "CNY", 10.27, 24.14])
    );
    let ratings = rig.about("search_analyst_reports", "BABA.US").await;
    let coverage = &ratings.data["coverage"];
    let (consensus, newest) = (&coverage["consensus"], &coverage["reports"][0]);
    assert_eq!(
        json!([coverage["currency"], consensus["target_mean"], consensus["buy"], newest["date"]]),
        json!(["USD", 152.75, 27, "2025-02-21"])
    );
}

#[tokio::test]
async fn apples_years_are_read_newest_first() {
    let files = [(&*format!("{YAHOO}/ws/"), "yahoo_timeseries_income_AAPL.json")];
    let Some(rig) = replaying("2025-10-29", &files).await else { return };
    let outcome = rig.about("stock_fundamentals", "AAPL.US").await;
    let year = &outcome.data["statements"]["periods"][0];
    assert_eq!(
        json!(["period_end", "revenue", "net_profit", "revenue_yoy_pct"].map(|key| &year[key])),
        json!(["2024-09-30", 391_035_000_000u64, 93_736_000_000u64, 2.02])
    );
}

#[tokio::test]
async fn yahoos_articles_are_put_in_order() {
    let files = [(&*format!("{YAHOO}/v1/"), "yahoo_search_BABA.json")];
    let Some(rig) = replaying("2025-02-25", &files).await else {
        return;
    };
    let outcome = rig.about("stock_news", "BABA.US").await;
    let items = outcome.data["news"]["items"].as_array().unwrap();
    let times: Vec<_> = items.iter().map(|item| item["published_at"].as_str().unwrap()).collect();
    let clocks = ["19:13:21", "11:26:18", "09:00:17", "08:34:00"];
    assert_eq!(times, clocks.map(|clock| format!("2025-02-24T{clock}-05:00")));
}

#[tokio::test]
async fn a_notice_dated_tomorrow_and_a_report_are_read() {
    let files = [
        (NOTICES, "eastmoney_announcements_688110.json"),
        (REPORTS, "eastmoney_reports_600519.json"),
    ];
    let Some(rig) = replaying("2026-09-17", &files).await else { return };
    let news = rig.about("stock_news", "688110.SH").await;
    let notice = &news.data["announcements"]["items"][0];
    assert_eq!(
        json!(["published_at", "notice_date", "recency"].map(|key| &notice[key])),
        json!(["2026-09-17T19:01:36+08:00", "2026-09-18", "recent"])
    );
    let reports = rig.about("search_analyst_reports", "600519.SH").await;
    let report = &reports.data["coverage"]["reports"][0];
    assert_eq!(
        json!([report["firm"], report["rating"], report["date"], report["eps_forecasts"][0]]),
        json!(["中邮证券", "买入", "2026-07-23", 67.19])
    );
}

#[tokio::test]
async fn breadth_sectors_and_gainers_are_read() {
    let files = [
        (TOPICS, "eastmoney_breadth_buckets.json"),
        (SINA_SECTORS, "sina_sectors_one_row.gbk.txt"),
        (EASTMONEY, "eastmoney_clist_gainers.json"),
    ];
    let Some(rig) = replaying("2026-07-01", &files).await else { return };
    rig.server.fail(TENCENT_SECTORS, Fault::Empty);
    let data = rig.run("market_overview", json!({})).await.data;
    assert_eq!(
        json!(["date", "up", "down", "flat", "limit_up"].map(|key| &data["breadth"][key])),
        json!(["2026-07-01", 4367, 910, 25, 134])
    );
    let (sector, stocks) = (&data["sectors"]["gainers"][0], &data["stocks"]["gainers"]);
    assert_eq!(
        json!(["name", "change_pct", "amount", "leader"].map(|key| &sector[key])),
        json!(["玻璃行业", 0.01, 9_066_360_698u64, "菲利华"])
    );
    assert_eq!(
        json!([
            stocks[0]["symbol"],
            stocks[0]["price"],
            stocks[0]["change_pct"],
            stocks[4]["symbol"]
        ]),
        json!(["688004.SH", 27.38, 19.98, "920200.BJ"])
    );
}

#[tokio::test]
async fn the_pools_prices_are_in_thousandths() {
    let files = [(TOPICS, "eastmoney_limit_up_pool.jsonp.txt")];
    let Some(rig) = replaying("2024-09-23", &files).await else { return };
    let outcome = rig.run("stock_zt_pool", json!({"date": "20240923"})).await;
    let (pool, first) = (&outcome.data["pool"], &outcome.data["pool"]["stocks"][0]);
    assert_eq!(
        json!([
            pool["total"],
            first["symbol"],
            first["price"],
            first["streak"],
            first["first_sealed"]
        ]),
        json!([54, "000004.SZ", 16.06, 4, "09:25:00"])
    );
}
