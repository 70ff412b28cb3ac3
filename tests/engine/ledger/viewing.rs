//! Positions at market prices, and the export.

use std::time::Duration;

use serde_json::json;
use xclaw_core::repo::files;
use xclaw_testkit::market::Fault;

use super::{Desk, assert_has, pick, trade, with};

/// Long enough for the cache to forget a quote.
const A_WHILE: Duration = Duration::from_secs(120);

async fn hold(desk: &Desk, symbol: &str, shares: i64, price: i64) {
    desk.ok(with(trade("buy", symbol, shares, price), json!({"date": "2026-12-01"}))).await;
}

#[tokio::test]
async fn the_total_is_in_yuan_at_a_stated_rate_from_one_request_for_quotes() {
    let desk = Desk::on_sqlite().await;
    hold(&desk, "601318", 1000, 40).await;
    hold(&desk, "AAPL", 10, 100).await;
    desk.ok(json!({"action": "cash", "amount": 34_804.75})).await;
    desk.world.clock.advance(A_WHILE);
    let earlier = desk.market.requests().len();

    let view = desk.ok(json!({"action": "view"})).await;

    assert_eq!(
        view.text,
        "持仓 2 项：\n\
         - 中国平安（601318.SH） 1000 股，买入均价 40.00，摊薄成本 40.00 元；已实现 0.00，分红 0.00\n  \
         现价 51.00（2026-12-25 10:00，腾讯财经），市值 51000.00，浮动盈亏 +11000.00，今日盈亏 +1000.00，占比 51.00%\n\
         - 苹果（AAPL.US） 10 股，买入均价 100.00，摊薄成本 100.00 美元；已实现 0.00，分红 0.00\n  \
         现价 202.50（美东 2026-12-24 21:00，腾讯财经），市值 2025.00，浮动盈亏 +1025.00，今日盈亏 +25.00，占比 14.20%\n\
         CNY 小计：市值 51000.00，现金 34804.75，总资产 85804.75，浮动盈亏 +11000.00，已实现 0.00，分红 0.00，总盈亏 +11000.00，今日盈亏 +1000.00\n\
         USD 小计：市值 2025.00，浮动盈亏 +1025.00，已实现 0.00，分红 0.00，总盈亏 +1025.00，今日盈亏 +25.00\n\
         合计（人民币）：市值 65195.25，现金 34804.75，总资产 100000.00，浮动盈亏 +18185.25，已实现 0.00，分红 0.00，总盈亏 +18185.25，今日盈亏 +1175.25\n\
         汇率：1 USD = 7.01 元（2026-12-25 10:00，腾讯财经），盈亏也按此折算，不含汇兑损益。\n\
         买入均价是移动平均，不含费用；摊薄成本 =（投入 − 收回）÷ 持有数量，含费用和分红；浮动盈亏和已实现已扣费用。\n\
         这里只记账，不会下单。"
    );
    let requests = desk.market.requests().split_off(earlier);
    assert_eq!(requests.iter().filter(|it| !it.target.contains("USDCNY")).count(), 1);
}

#[tokio::test]
async fn what_has_no_price_or_no_rate_is_named_and_left_out_of_the_total() {
    let desk = Desk::on_sqlite().await;
    let fund = json!({"asset_type": "otc", "name": "样例成长混合"});
    desk.ok(with(trade("buy", "000001", 500, 2), fund)).await;
    desk.refuses(trade("sell", "000001", 100, 2), "otc 或 stock").await;
    desk.ok(trade("sell", "样例成长混合", 100, 2)).await;
    desk.ok(with(trade("buy", "000001", 100, 10), json!({"asset_type": "stock"}))).await;
    for symbol in ["002001", "603005", "200002"] {
        hold(&desk, symbol, 100, 3).await;
    }
    let quotes = desk.ok(json!({"action": "view"})).await;
    assert_eq!(quotes.data["unpriced"], json!(["otc:000001", "603005.SH"]));
    for part in [
        "样例成长混合（000001，场外） 400 份",
        "未定价：场外品种没有行情",
        "未定价：已退市",
        "停牌，停牌前价格 3.30",
        "CNY 小计：市值 1320.00，",
        "合计（人民币，不完整）",
        "不含未定价持仓的市值与浮动盈亏：样例成长混合（000001，场外）、样例退（603005.SH）",
    ] {
        assert_has(&quotes.text, part);
    }

    desk.world.clock.advance(A_WHILE);
    desk.market.fail_all_but(&[], Fault::Html);
    let view = desk.ok(json!({"action": "view"})).await;
    assert_has(&view.text, "没有取到 HKD 的汇率");
    assert_eq!(view.data["missing_rates"], json!(["HKD"]));
}

#[tokio::test]
async fn a_stale_quote_is_marked_and_gives_no_profit_for_today() {
    let desk = Desk::on_sqlite().await;
    hold(&desk, "601318", 100, 40).await;
    desk.world.clock.advance(A_WHILE);
    desk.market.stamp("2026-12-15T07:00:00Z");
    let view = desk.ok(json!({"action": "view"})).await;
    assert_has(&view.text, "行情已过期，当时价格 51.00（2026-12-15 15:00");
    assert_eq!(pick(&view.data["positions"][0], &["stale", "day_pnl"]), json!([true, null]));
}

#[tokio::test]
async fn what_was_sold_out_today_is_still_in_todays_profit() {
    let desk = Desk::on_sqlite().await;
    assert_eq!(
        desk.ok(json!({"action": "view"})).await.text,
        "当前没有持仓。\n这里只记账，不会下单。"
    );
    hold(&desk, "601318", 100, 40).await;
    desk.ok(trade("sell", "601318", 100, 53)).await;
    desk.ok(json!({"action": "dividend_tax", "symbol": "601318", "amount": 20})).await;
    let view = desk.ok(json!({"action": "pnl"})).await;
    assert_eq!(pick(&view.data["total"], &["day_pnl", "total_pnl"]), json!([300, 1280]));
    assert_has(&view.text, "- 中国平安（601318.SH） 已实现 +1300.00，分红 -20.00 元");
}

#[tokio::test]
async fn the_export_keeps_codes_as_text_and_runs_no_formula() {
    let desk = Desk::on_sqlite().await;
    let fund = json!({"asset_type": "otc", "name": "=SUM(1,\"2\");@x"});
    desk.ok(with(trade("buy", "-1+1", 5, 2), fund)).await;
    hold(&desk, "000001", 100, 10).await;
    let export = desk.ok(json!({"action": "export"})).await;
    let file = files::load(&desk.world.db, desk.owner.principal(), &export.attachments[0].id).await;
    assert_eq!(
        String::from_utf8(file.unwrap().unwrap().0.into()).unwrap(),
        "\u{feff}日期,时间,代码,名称,操作,数量,价格,金额,费用,现金变动,币种,备注,批次,来源\r\n\
         2026-12-01,,000001.SZ,平安银行,买入,100,10,1000,0,-1000,CNY,,2,手工\r\n\
         2026-12-25,,\"'-1+1（场外）\",\"'=SUM(1,\"\"2\"\")；@x\",买入,5,2,10,0,-10,CNY,,1,手工\r\n"
    );
}
