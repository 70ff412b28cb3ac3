//! Booking through the tool.

use futures::future::join_all;
use serde_json::json;
use xclaw_testkit::market::Fault;

use super::{Desk, assert_has, pick, trade, with};

const COSTS: &[&str] = &["shares", "avg_cost", "diluted_cost", "realized_pnl"];

#[tokio::test]
async fn fees_a_dividend_and_bonus_shares_give_the_brokers_figures() {
    for desk in Desk::on_each_store().await {
        let deal = |action, shares, price, fee: f64| {
            with(trade(action, "000001", shares, price), json!({"fee": fee}))
        };
        for (args, costs) in [
            (deal("buy", 1000, 10, 5.10), json!([1000, 10, 10.0051, 0])),
            (deal("buy", 1000, 12, 5.12), json!([2000, 11, 11.0051, 0])),
            (deal("sell", 500, 14, 8.57), json!([1500, 11, 10.0125, 1488.875])),
            (
                json!({"action": "dividend", "symbol": "平安银行", "amount": 450}),
                json!([1500, 11, 9.7125, 1488.875]),
            ),
            (
                json!({"action": "bonus", "symbol": "000001.SZ", "shares": 300}),
                json!([1800, 9.1667, 8.0938, 1488.875]),
            ),
        ] {
            assert_eq!(pick(&desk.ok(args).await.data["positions"][0], COSTS), costs);
        }
        // At 9.90, which is 180 below the 3431.21 at a price of 10.
        let total = &desk.ok(json!({"action": "pnl"})).await.data["total"];
        assert_eq!(
            pick(total, &["unrealized_pnl", "dividends", "total_pnl"]),
            json!([1312.335, 450, 3251.21])
        );
    }
}

#[tokio::test]
async fn a_second_buy_adds_and_a_partial_sale_leaves_the_average() {
    for desk in Desk::on_each_store().await {
        desk.ok(trade("buy", "贵州茅台", 100, 1500)).await;
        desk.ok(trade("buy", "600519", 200, 1800)).await;
        let sold = desk.ok(trade("sell", "gzmt", 50, 1900)).await;
        assert_eq!(pick(&sold.data["positions"][0], COSTS), json!([250, 1700, 1660, 10000]));
        assert_eq!(
            sold.text,
            "已记账（批次 3）：2026-12-25 卖出 贵州茅台（600519.SH） 50 股，价格 1900.00，金额 95000.00 元，费用 0.00 元\n\
             没有给出费用，按 0 记。\n\
             现持有 250 股，买入均价 1700.00（不含费用），摊薄成本 1660.00（含费用和分红），已实现盈亏 +10000.00 元\n\
             只是记账，没有下单。"
        );
    }
}

#[tokio::test]
async fn bonus_shares_and_splits_keep_the_total_cost() {
    for desk in Desk::on_each_store().await {
        desk.ok(trade("opening", "601318", 1000, 50)).await;
        for args in [
            json!({"action": "bonus", "shares": 100}),
            json!({"action": "split", "from": 10, "to": 11}),
        ] {
            desk.ok(with(args, json!({"symbol": "601318"}))).await;
            let view = desk.ok(json!({"action": "view"})).await;
            assert_eq!(
                pick(&view.data["positions"][0], &["shares", "avg_cost", "unrealized_pnl"]),
                json!([1100, 45.4545, 1100 * 51 - 50_000])
            );
            assert_eq!(
                desk.ok(json!({"action": "undo"})).await.data["positions"][0]["shares"],
                1000
            );
        }
    }
}

#[tokio::test]
async fn what_cannot_be_true_is_refused_with_the_reason_and_changes_nothing() {
    for desk in Desk::on_each_store().await {
        desk.refuses(json!({"action": "undo"}), "没有可撤销").await;
        let buy = trade("buy", "600519", 100, 1500);
        desk.ok(with(buy.clone(), json!({"date": "2026-12-01"}))).await;
        desk.ok(trade("sell", "600519", 40, 1500)).await;
        for (change, reason) in [
            (json!({"action": "sell", "shares": 61}), "只持有 60"),
            (json!({"action": "sell", "symbol": "601318"}), "没有持仓"),
            (json!({"action": "sell", "date": "2026-11-30"}), "没有持仓"),
            (json!({"action": "sell", "date": "2026-12-02"}), "批次 2"),
            (json!({"shares": -1}), "数量必须是正数"),
            (json!({"shares": 0}), "数量必须是正数"),
            (json!({"shares": 1e15}), "不合理"),
            (json!({"shares": 1e300}), "不合理"),
            (json!({"price": 1e25}), "不合理"),
            (json!({"price": 0}), "价格必须是正数"),
            (json!({"price": null}), "请向用户询问"),
            (json!({"fee": -1}), "费用不能是负数"),
            (json!({"date": "2026-12-26"}), "未来"),
            (json!({"date": "昨天"}), "不是有效的日期"),
            (json!({"symbol": "上证指数"}), "指数，不能持有"),
            (json!({"symbol": "ylzg"}), "样例纸管（002002.SZ）"),
            (json!({"symbol": " "}), "缺少 symbol"),
            (json!({"symbol": "000001", "name": "样例成长混合"}), "asset_type=otc"),
            (json!({"currency": "USD"}), "以 CNY 计价"),
            (json!({"action": "dividend"}), "不使用 shares"),
        ] {
            desk.refuses(with(buy.clone(), change), reason).await;
        }
        desk.refuses(json!({"action": "undo", "batch": 1}), "批次 2").await;
        desk.refuses(json!({"action": "undo", "symbol": "601318"}), "不使用 symbol").await;
        desk.refuses(json!({"action": "commission", "rate": 2.5}), "0.00025").await;
        desk.refuses(json!({"action": "cash", "amount": -1}), "金额").await;
    }
}

#[tokio::test]
async fn a_back_dated_buy_changes_the_sale_after_it_until_it_is_undone() {
    for desk in Desk::on_each_store().await {
        let on = |date, args| with(args, json!({"date": date}));
        desk.ok(on("2026-12-01", trade("buy", "600519", 100, 10))).await;
        let before = desk.ok(on("2026-12-10", trade("sell", "600519", 50, 30))).await;
        let after = desk.ok(on("2026-12-05", trade("buy", "600519", 100, 20))).await;
        assert_eq!(pick(&after.data["positions"][0], COSTS), json!([150, 15, 10, 750]));
        let undone = desk.ok(json!({"action": "undo"})).await;
        assert_eq!(undone.data["positions"], before.data["positions"]);
        assert_has(&undone.text, "已撤销批次 3：2026-12-05 买入 贵州茅台");
        desk.ok(json!({"action": "undo"})).await;
        let empty = desk.ok(json!({"action": "undo"})).await;
        assert_eq!(pick(&empty.data, &["positions", "closed"]), json!([[], []]));
    }
}

#[tokio::test]
async fn cash_and_a_commission_count_only_once_they_are_set() {
    let desk = Desk::on_sqlite().await;
    let buy = trade("buy", "600519", 100, 100);
    assert_eq!(desk.ok(buy.clone()).await.data["cash"], json!([]));
    desk.ok(json!({"action": "cash", "amount": 50_000})).await;
    desk.ok(json!({"action": "commission", "rate": 0.0001, "fee": 5})).await;

    let sold = desk.ok(trade("sell", "600519", 100, 100)).await;
    assert_has(&sold.text, "（万 1）估算：佣金 5.00，印花税 5.00，其他 0.10");
    assert_eq!(sold.data["cash"], json!([{"currency": "CNY", "balance": 59_989.9}]));
    let given = desk.ok(with(buy.clone(), json!({"fee": 0, "date": "2026-12-01"}))).await;
    assert_eq!((&given.data["entry"]["fee"], &given.data["cash"]), (&json!(0), &sold.data["cash"]));

    let undone = desk.ok(json!({"action": "undo", "batch": 4})).await;
    assert_eq!(undone.data["cash"][0]["balance"], 50_000);
    desk.ok(json!({"action": "undo", "batch": 3})).await;
    assert_eq!(desk.ok(buy).await.data["entry"]["fee"], 0);
}

#[tokio::test]
async fn a_us_trade_takes_new_yorks_date_even_when_chinas_is_given() {
    let desk = Desk::on_sqlite().await;
    let buy = json!({"action": "buy", "symbol": "AAPL", "shares": 0.1, "price": 0.3});
    for date in [json!(null), json!("2026-12-25")] {
        let booked = desk.ok(with(buy.clone(), json!({"date": date}))).await;
        assert_eq!(pick(&booked.data["entry"], &["date", "amount"]), json!(["2026-12-24", 0.03]));
    }
    desk.refuses(with(buy, json!({"date": "2026-12-26"})), "未来").await;
}

#[tokio::test]
async fn a_code_is_booked_while_the_sources_are_down_and_stays_unpriced() {
    let desk = Desk::on_sqlite().await;
    desk.market.fail_all_but(&[], Fault::Html);
    desk.ok(trade("buy", "603001", 100, 8)).await;
    let view = desk.ok(json!({"action": "view"})).await;
    assert_has(&view.text, "未定价：没有取到行情");
    assert_eq!(pick(&view.data["total"], &["market_value", "complete"]), json!([null, false]));
}

#[tokio::test]
async fn fifty_parallel_buys_all_count() {
    for desk in Desk::on_each_store().await {
        join_all((1..=50).map(|price| desk.ok(trade("buy", "600519", 100, price)))).await;
        let view = desk.ok(json!({"action": "view"})).await;
        assert_eq!(pick(&view.data["positions"][0], COSTS), json!([5000, 25.5, 25.5, 0]));
        let second = desk.ok(json!({"action": "history", "page": 2})).await.data;
        let batches = second["entries"].as_array().unwrap().iter().map(|it| it["batch"].as_u64());
        assert!(batches.eq((1..=20).rev().map(Some)) && second["next_page"].is_null(), "{second}");
    }
}
