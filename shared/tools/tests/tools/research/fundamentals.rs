use std::time::Duration;

use serde_json::json;
use xclaw_testkit::market::research::{DATACENTER, SINA_STATEMENTS, YAHOO_COOKIE, YAHOO_CRUMB};
use xclaw_testkit::market::{Fault, TENCENT, YAHOO};

use super::{at, stamped};
use crate::{NOW, Rig};

const TOOL: &str = "stock_fundamentals";

#[tokio::test]
async fn year_to_date_figures_are_labelled_and_rolled_into_twelve_months() {
    let outcome = Rig::start().await.about(TOOL, "茅台").await;
    let text = "
贵州茅台（600519.SH）基本面
估值（按 2026-03-02 的价格；@腾讯财经@）
- 股价 1234.56 元，总市值 1.50 万亿元，市盈率(TTM) 20.50，市净率 6.25
近十二个月（截至 2025-09-30；币种 CNY；@东方财富@）
- 营收 1290.00 亿元，归母净利润 680.00 亿元
财报（各期均为年初至期末的累计值，ROE 未年化；币种 CNY；@东方财富@）
- 截至 2025-09-30：营收 990.00 亿元，营收同比 +10.00%，归母净利润 480.00 亿元，净利同比 +20.00%，毛利率 90.13%，ROE 24.00%，每股收益 48.00 元
- 截至 2024-12-31：营收 1200.00 亿元，归母净利润 600.00 亿元，毛利率 90.13%，ROE 30.00%，每股收益 60.00 元
- 截至 2024-09-30：营收 900.00 亿元，归母净利润 400.00 亿元，毛利率 90.13%，ROE 20.00%，每股收益 40.00 元";
    assert_eq!(outcome.text, stamped(text));
    assert_eq!(
        outcome.data["valuation"],
        json!({"source": "tencent", "fetched_at": NOW, "date": "2026-03-02", "currency": "CNY",
            "price": 1234.56, "total_cap": 1_500_000_000_000u64, "pe_ttm": 20.5, "pb": 6.25,
            "dividend_yield_pct": null})
    );
}

#[tokio::test]
async fn a_company_that_reports_in_another_currency_gets_no_ratio_that_mixes_the_two() {
    let text = "
腾讯控股（00700.HK，港股）基本面
估值（按 2026-02-27 的价格；@雅虎财经@）
- 股价 400.00 港元，总市值 3.00 万亿港元，市盈率(TTM) 18.46，股息率 1.25%
近十二个月（截至 2025-12-31；币种 CNY；@雅虎财经@）
- 营收 6000.00 亿元人民币，归母净利润 1500.00 亿元人民币，净利率 25.00%，有息负债/股东权益 30.50%
财报（按财年；币种 CNY；@雅虎财经@）
- 截至 2024-12-31：营收 5000.00 亿元人民币，营收同比 +25.00%，归母净利润 1000.00 亿元人民币，毛利率 40.00%
- 截至 2023-12-31：营收 4000.00 亿元人民币，归母净利润 -200.00 亿元人民币
注意：财报以 CNY 计，股价和市值以 HKD 计，不能直接相除。";
    let rig = Rig::start().await;
    assert_eq!(rig.about(TOOL, "00700").await.text, stamped(text));
    let apple = rig.about(TOOL, "AAPL.US").await;
    assert_eq!(at(&apple, &["/valuation/pb", "/trailing/period_end"]), json!([3.5, "2025-12-31"]));
}

#[tokio::test]
async fn each_mainland_part_has_a_second_source() {
    let rig = Rig::start().await;
    rig.server.fail(DATACENTER, Fault::Html);
    let outcome = rig.about(TOOL, "600519").await;
    let found = at(&outcome, &["/statements/source", "/trailing/net_profit", "/missing"]);
    assert_eq!(found, json!(["sina", 68_000_000_000u64, []]));

    let rig = Rig::start().await;
    rig.server.fail(TENCENT, Fault::Empty);
    let text = "
估值（按 2026-02-27 的价格；@东方财富@）
- 总市值 1.40 万亿元，市盈率(TTM) 为负（亏损），市净率 6.00";
    assert!(rig.about(TOOL, "600519").await.text.contains(&stamped(text)));
}

#[tokio::test]
async fn without_yahoo_the_years_come_from_eastmoney_whose_hong_kong_currency_is_not_believed() {
    let rig = Rig::start().await;
    rig.server.fail(YAHOO, Fault::Status(429));
    let text = "
腾讯控股（00700.HK，港股）基本面
财报（按财年；币种 未确认；@东方财富@）
- 截至 2024-12-31：营收 5000.00 亿，归母净利润 1000.00 亿，ROE 20.50%
注意：财报币种未确认，可能与交易币种不同，不能与股价或市值直接相除。
未能获取：估值（雅虎财经返回 HTTP 429）
未能获取：近十二个月业绩（雅虎财经返回 HTTP 429）
未能获取不等于没有。请稍后重试，不要估计或编造。";
    let outcome = rig.about(TOOL, "00700").await;
    assert_eq!((outcome.ok, outcome.text), (true, stamped(text)));
    let apple = rig.about(TOOL, "AAPL.US").await;
    let found = at(&apple, &["/statements/currency", "/statements/periods/0/net_profit"]);
    assert_eq!(found, json!(["USD", 90_000_000_000u64]));
}

#[tokio::test]
async fn no_data_is_an_answer() {
    let rig = Rig::start().await;
    for symbol in ["603001", "SMPL.US"] {
        let outcome = rig.about(TOOL, symbol).await;
        assert!(outcome.ok);
        assert!(outcome.text.ends_with("）基本面\n数据源没有提供：估值、近十二个月业绩、财报。"));
        let gap = json!({"part": "valuation", "reason": "no_data", "failures": []});
        assert_eq!(outcome.data["missing"][0], gap);
    }
}

#[tokio::test]
async fn a_refused_query_or_another_companys_rows_are_failures() {
    let stranger =
        json!({"SECUCODE": "601318.SH", "REPORT_DATE": "2025-09-30", "PARENTNETPROFIT": 1});
    for reply in [json!({"result": null, "code": 9501}), json!({"result": {"data": [stranger]}})] {
        let rig = Rig::start().await;
        rig.server.replay(DATACENTER, reply.to_string()).fail(SINA_STATEMENTS, Fault::Empty);
        let text = rig.about(TOOL, "600519").await.text;
        assert!(
            text.contains("未能获取：财报（东方财富返回的格式无法识别；新浪财经返回了空内容）"),
            "{text}"
        );
    }
}

#[tokio::test]
async fn the_crumb_is_kept_until_yahoo_refuses_it() {
    let rig = Rig::start().await;
    rig.about(TOOL, "00700").await;
    rig.about(TOOL, "AAPL.US").await;
    assert_eq!([YAHOO_COOKIE, YAHOO_CRUMB, YAHOO].map(|host| rig.asked(host)), [1, 1, 4]);
    rig.clock.advance(Duration::from_secs(86_400));
    rig.server.stamp("2026-03-03T14:30:00+08:00");
    let outcome = rig.about(TOOL, "00700").await;
    assert_eq!(outcome.data["trailing"]["fetched_at"], "2026-03-03T14:30:00+08:00");
    assert_eq!(rig.asked(YAHOO_CRUMB), 2);
}

#[tokio::test]
async fn a_cached_part_keeps_the_time_it_was_fetched() {
    let rig = Rig::start().await;
    rig.about(TOOL, "600519").await;
    rig.clock.advance(Duration::from_secs(600));
    let again = rig.about(TOOL, "600519").await;
    let times = at(&again, &["/statements/fetched_at", "/valuation/fetched_at"]);
    assert_eq!((times, rig.asked(DATACENTER)), (json!([NOW, "2026-03-02T14:40:00+08:00"]), 1));
}
