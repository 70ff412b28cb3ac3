use serde_json::json;
use xclaw_testkit::market::research::{SINA_SECTORS, TENCENT_SECTORS, TONGHUASHUN, TOPICS};
use xclaw_testkit::market::{EASTMONEY, Fault};

use super::{at, stamped};
use crate::{NOW, Rig};

const OVERVIEW: &str = "market_overview";
const POOL: &str = "stock_zt_pool";

#[tokio::test]
async fn an_overview_ranks_from_both_ends_and_names_what_it_lacks() {
    let text = "
A股概览（时间为北京时间）
- 上证指数（000001.SH）3030.00 点，+1.00%（2026-03-02 14:30，腾讯财经）
- 深证成指（399001.SZ）10100.00 点，+1.00%（2026-03-02 14:30，腾讯财经）
- 沪深300（000300.SH）3960.00 点，-1.00%（2026-03-02 14:30，腾讯财经）
- 北证50（899050.BJ）1010.00 点，+1.00%（2026-03-02 14:30，腾讯财经）
沪深两市成交额 125.63 亿元（截至 2026-03-02 14:30，腾讯财经）
涨跌家数（2026-03-02；@东方财富@）：上涨 3000，下跌 1000，平盘 50，涨停约 60，跌停约 4
行业板块（最近交易时段；@腾讯财经@）
- 领涨：样例酿酒 +2.50%（样例啤酒领涨）
- 领跌：样例造纸 -1.25%
个股（最近交易时段；@东方财富@）
- 领涨：样例0（603100.SH）+7.50%、样例1（603101.SH）+7.45%、样例2（603102.SH）+7.40%、样例3（603103.SH）+7.35%、样例4（603104.SH）+7.30%
- 领跌：样例298（603398.SH）-7.40%、样例297（603397.SH）-7.35%、样例296（603396.SH）-7.30%、样例295（603395.SH）-7.25%、样例294（603394.SH）-7.20%
数据源没有提供：399006.SZ、000688.SH。";
    let outcome = Rig::start().await.run(OVERVIEW, json!({})).await;
    assert_eq!(outcome.text, stamped(text));
    let turnover = json!({"amount": 12_562_500_000u64, "currency": "CNY", "as_of": NOW, "sources": ["tencent"]});
    assert_eq!(outcome.data["turnover"], turnover);
}

#[tokio::test]
async fn breadth_sectors_and_stocks_each_fail_over() {
    let sectors = ["/sectors/source", "/sectors/gainers/0/change_pct", "/sectors/losers/0/name"];
    let rig = Rig::start().await;
    rig.server.fail(TENCENT_SECTORS, Fault::Html).fail(EASTMONEY, Fault::Status(502));
    let outcome = rig.run(OVERVIEW, json!({})).await;
    assert_eq!(at(&outcome, &sectors), json!(["sina", 2.5, "样例造纸"]));
    assert!(outcome.text.contains("个股（最近交易时段，延时行情；"));

    let rig = Rig::start().await;
    for host in [TENCENT_SECTORS, SINA_SECTORS, TOPICS] {
        rig.server.fail(host, Fault::Empty);
    }
    let outcome = rig.run(OVERVIEW, json!({})).await;
    assert_eq!(at(&outcome, &sectors), json!(["eastmoney", 2.5, "样例造纸"]));
    assert!(outcome.text.contains("）：上涨 2900，下跌 900，平盘 40\n"), "{}", outcome.text);
}

#[tokio::test]
async fn a_source_that_ranks_one_way_only_is_passed_over() {
    let rig = Rig::start().await;
    let best: Vec<_> =
        (1..=20).map(|at| json!({"bd_name": at.to_string(), "bd_zdf": -at})).collect();
    rig.server.replay(TENCENT_SECTORS, json!({"data": best}).to_string());
    assert_eq!(rig.run(OVERVIEW, json!({})).await.data["sectors"]["source"], "sina");
}

#[tokio::test]
async fn without_breadth_the_rest_still_comes() {
    let rig = Rig::start().await;
    rig.server.fail(TOPICS, Fault::Html).fail(EASTMONEY, Fault::Status(502));
    let outcome = rig.run(OVERVIEW, json!({"include_sectors": false})).await;
    assert!(outcome.ok && outcome.text.contains("沪深两市成交额 125.63 亿元"));
    let gap = "未能获取：涨跌家数（东方财富返回了网页而不是数据；东方财富返回 HTTP 502）";
    assert!(outcome.text.contains(gap), "{}", outcome.text);
    assert_eq!((&outcome.data["breadth"], rig.asked(TENCENT_SECTORS)), (&json!(null), 0));
}

#[tokio::test]
async fn a_foreign_overview_is_of_indices_and_says_when_they_are_old() {
    let rig = Rig::start().await;
    rig.server.stamp("2026-02-27T16:00:00-05:00");
    let us = rig.run(OVERVIEW, json!({"market": "US"})).await;
    let line =
        "- 标普500（SPX.US）5050.00 点，+1.00%（2026-02-28 05:00，腾讯财经，不是今天的行情）\n";
    assert!(us.text.contains(line) && us.text.contains("板块只有A股提供"), "{}", us.text);
    rig.server.stamp("2025-03-03T16:00:00+08:00");
    let hk = rig.run(OVERVIEW, json!({"market": "HK"})).await;
    assert!(hk.text.contains("（2025-03-03 16:00，腾讯财经，数据已过期）"), "{}", hk.text);
    assert_eq!(rig.asked(TOPICS), 0);
}

#[tokio::test]
async fn macro_series_keep_their_units_and_a_true_zero() {
    let rig = Rig::start().await;
    let text = "
中国宏观数据（所列为统计期，不是发布日；LPR 为报价日）
CPI 居民消费价格（@东方财富@）
- 2026年01月份：同比 0.7%，环比 0.0%
- 2025-12：同比 -0.2%
PPI 工业生产者出厂价格（@东方财富@）
- 2025-06：同比 -1.5%
注意：这项数据已久未更新，可能不是最新一期。
PMI 采购经理指数，50 为荣枯线（@东方财富@）
- 2026年01月份：制造业 49.0，非制造业 50.4
GDP，年初至期末累计（@东方财富@）
- 2025年第1-4季度：123.46 万亿元，同比 4.4%
货币供应量（@东方财富@）
- 2026年01月份：M2 300.00 万亿元，M2 同比 8.1%，M1 100.00 万亿元，M1 同比 3.2%，M0 12.00 万亿元，M0 同比 10.0%
LPR 贷款市场报价利率（@东方财富@）
- 2026-02-24：1 年期 2.85%，5 年期以上 3.40%";
    assert_eq!(rig.run("get_macro_data", json!({})).await.text, stamped(text));
    let cpi = rig.run("get_macro_data", json!({"indicator": "cpi", "periods": 1})).await;
    let january = json!({"period": "2026-01-01", "label": "2026年01月份",
        "values": {"yoy_pct": 0.7, "mom_pct": 0}});
    let series = json!({"indicator": "cpi", "source": "eastmoney", "fetched_at": NOW,
        "stale": false, "observations": [january]});
    assert_eq!(cpi.data, json!({"series": [series], "missing": []}));
}

#[tokio::test]
async fn the_pool_is_read_past_its_first_page() {
    let rig = Rig::start().await;
    let text = "
2026-03-02 A股涨停股池
共 203 只，可能不含 ST 股、科创板和新股（@东方财富@）。尚未收盘，名单还会变化。按连板数和封板先后列出 2 只：
- 样例202（603302.SH）8.98 元，+10.00%，3 连板，首次封板 10:15:00，炸板 1 次，封单 5000.00 万元，成交额 2.00 亿元，行业 样例机械
- 样例0（603100.SH）11.00 元，+10.00%，首板，首次封板 09:25:00，封单 5000.00 万元，成交额 2.00 亿元，行业 样例机械";
    assert_eq!(rig.run(POOL, json!({"limit": 2})).await.text, stamped(text));
    let cheap = rig.run(POOL, json!({"date": "20260227", "sort_by_price": true})).await;
    assert_eq!(at(&cheap, &["/pool/stocks/1/price", "/unfinished"]), json!([8.99, false]));
}

#[tokio::test]
async fn the_pool_has_a_second_source() {
    let rig = Rig::start().await;
    rig.server.fail(TOPICS, Fault::DropConnection);
    let outcome = rig.run(POOL, json!({"limit": 1})).await;
    assert_eq!(at(&outcome, &["/pool/source", "/pool/total"]), json!(["tonghuashun", 203]));
    let line = "- 样例0（603100.SH）11.00 元，+10.00%，首次封板 10:30:00，题材 样例题材";
    assert_eq!(outcome.text.lines().last(), Some(line));
}

#[tokio::test]
async fn one_days_pool_never_passes_for_anothers() {
    let rig = Rig::at("2026-03-02T08:00:00+08:00").await;
    assert_eq!(rig.run(POOL, json!({})).await.data["pool"]["date"], "2026-02-27");
    for (date, text) in [
        ("20260302", "2026-03-02 还没有开盘，没有涨停数据。最近的交易日是 2026-02-27。"),
        ("2026-02-17", "2026-02-17 A股休市，没有涨停数据。最近的交易日是 2026-02-27。"),
        (
            "20250303",
            "2025-03-03 A股涨停股池\n数据源只保留较近的交易日。\n数据源没有提供：涨停股池。",
        ),
    ] {
        assert_eq!(rig.run(POOL, json!({"date": date})).await.text, text);
    }
    let rig = Rig::start().await;
    rig.server.stamp("2026-02-27T15:00:00+08:00");
    assert_eq!(rig.run(POOL, json!({})).await.data["pool"], json!(null));
    assert_eq!(rig.asked(TONGHUASHUN), 1);
}
