//! `stock_history` as the model and programs see it.

use serde_json::{Value, json};
use xclaw_agent::ToolOutcome;
use xclaw_testkit::market::{Fault, SINA_BARS, SINA_FACTORS};

use crate::{Rig, pick};

impl Rig {
    async fn history_of(&self, mut args: Value) -> ToolOutcome {
        args["chart"] = json!(false);
        self.run("stock_history", args).await
    }
}

#[tokio::test]
async fn bars_are_named_dated_and_sourced() {
    let args = json!({"symbol": "茅台", "market": "CN", "period": "daily", "asset_type": "stock",
        "start_date": "2026/2/25", "end_date": "20260302", "limit": 2});
    let outcome = Rig::start().await.history_of(args).await;
    assert_eq!(
        outcome.text,
        "贵州茅台（600519.SH）\n\
         日线，前复权，单位：元；截至 2026-03-02；来源：腾讯财经（北京时间 2026-03-02 14:30 获取）\n\
         注意：最后一根K线尚未走完，不是最终数字。\n\
         日期 开盘 最高 最低 收盘 涨跌幅 成交量(股)\n\
         2026-02-27 1222.09 1228.09 1194.00 1200.00 -1.81% 260.00万\n\
         2026-03-02 1200.00 1234.56 1200.00 1234.56 +2.88% 250.00万\n\
         只列出最近 2 根，区间内更早的 2 根未列出；可调大 limit（最多 120）、缩短区间或改用周线、月线。\n\
         此复权价可能按加减现金分红计算，不能直接用来算收益；涨跌幅另按等比复权计算。"
    );
    assert_eq!(
        outcome.data,
        json!({
            "symbol": "600519.SH", "name": "贵州茅台", "currency": "CNY", "source": "tencent",
            "period": "daily", "adjust": "forward", "proportional": false, "as_of": "2026-03-02",
            "fetched_at": "2026-03-02T14:30:00+08:00", "unfinished": true, "stale": false,
            "others": [], "unchecked": false, "left_out": 2, "bars": [
                {"date": "2026-02-27", "open": 1222.09, "high": 1228.09, "low": 1194, "close": 1200,
                 "change_pct": -1.81, "volume": 2_600_000, "amount": 3_148_717_000u64},
                {"date": "2026-03-02", "open": 1200, "high": 1234.56, "low": 1200, "close": 1234.56,
                 "change_pct": 2.88, "volume": 2_500_000, "amount": 3_043_200_000u64},
            ],
        })
    );
}

#[tokio::test]
async fn a_split_is_never_shown_as_a_fall() {
    let args = |adjust| json!({"symbol": "300750", "adjust": adjust, "end_date": "2025-09-15", "limit": 1});
    let change = |outcome: &ToolOutcome| outcome.data["bars"][0]["change_pct"].as_f64();
    let rig = Rig::start().await;
    assert!(change(&rig.history_of(args("forward")).await).unwrap().abs() < 3.0);
    for adjust in ["none", "backward"] {
        let outcome = rig.history_of(args(adjust)).await;
        assert_eq!((change(&outcome), &outcome.data["adjust"]), (None, &json!(adjust)));
        assert!(!outcome.text.contains('%'), "{}", outcome.text);
    }
}

#[tokio::test]
async fn a_change_before_a_dividend_is_the_one_that_traded() {
    let args = |adjust| json!({"symbol": "300750", "adjust": adjust, "end_date": "2025-06-13"});
    let rig = Rig::start().await;
    let (shown, raw) = (rig.history_of(args("forward")).await, rig.history_of(args("none")).await);
    let close = |at: usize| raw.data["bars"][at]["close"].as_f64().unwrap();
    for at in 1..30 {
        let change = shown.data["bars"][at]["change_pct"].as_f64().unwrap();
        assert!((change - (close(at) / close(at - 1) - 1.0) * 100.0).abs() < 0.0051, "{at}");
    }
}

#[tokio::test]
async fn the_limit_has_a_default_and_a_ceiling() {
    let rig = Rig::start().await;
    for (limit, period, count) in [(None, "monthly", 30), (Some(999), "weekly", 120)] {
        let outcome =
            rig.history_of(json!({"symbol": "AAPL", "limit": limit, "period": period})).await;
        assert_eq!(outcome.data["bars"].as_array().unwrap().len(), count);
    }
}

#[tokio::test]
async fn a_year_old_file_is_marked_stale_and_what_it_lacks_is_unknown() {
    let rig = Rig::start().await;
    rig.save(
        "603001.csv",
        "date,open,high,low,close\n2025-02-28,9,10,8,10\n2025-03-03,10,11,10,11\n",
    );
    let outcome = rig.history_of(json!({"symbol": "603001", "adjust": "none"})).await;
    for part in [
        "名称未知（603001.SH）\n日线，视为已复权，单位：元；截至 2025-03-03；来源：本地文件\n",
        "注意：数据已过期，停留在 2025-03-03",
        "没有按所要求的方式复权",
        "2025-02-28 9.00 10.00 8.00 10.00 未知 未知\n2025-03-03 10.00 11.00 10.00 11.00 +10.00% 未知",
    ] {
        assert!(outcome.text.contains(part), "{}", outcome.text);
    }
    assert_eq!(pick(&outcome, &["name", "stale", "source"]), json!([null, true, "file"]));
    assert_eq!((&outcome.data["bars"][1]["volume"], rig.server.requests()), (&Value::Null, vec![]));
}

#[tokio::test]
async fn one_working_source_is_enough_and_none_gives_no_figures() {
    let rig = Rig::start().await;
    rig.server.fail_all_but(&[SINA_BARS, SINA_FACTORS], Fault::Html);
    let text = rig.history_of(json!({"symbol": "603001"})).await.text;
    assert!(text.starts_with(
        "名称未知（603001.SH）\n日线，等比前复权，单位：元；截至 2026-03-02；来源：新浪财经"
    ));
    let outcome = rig.history_of(json!({"symbol": "00700"})).await;
    assert_eq!((outcome.ok, &outcome.data["error"]), (false, &json!("unavailable")));
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let rig = Rig::start().await;
    rig.save(
        "601318.csv",
        "date,open,high,low,close\n2026-02-26,1,1,1,1\n2026-02-27,1,x,1,1\n2026-03-02,1,1,1,1\n",
    );
    for (mut args, cause) in [
        (json!({"start_date": "2026-02-30"}), "start_date“2026-02-30”不是有效的日期"),
        (json!({"end_date": "上周"}), "end_date“上周”不是有效的日期"),
        (json!({"start_date": "2026-02-02", "end_date": "2026-01-02"}), "晚于 end_date"),
        (json!({"start_date": "2026-03-03"}), "还没有数据"),
        (
            json!({"start_date": "2026-02-28", "end_date": "2026-03-01"}),
            "此前最后一根是 2026-02-27",
        ),
        (json!({"end_date": "2001-01-01"}), "取到的数据是 2015-01-05 至 2026-03-02"),
        (json!({"limit": 0}), "limit"),
        (json!({"asset_type": "future"}), "不支持期货"),
        (json!({"symbol": "601999"}), "没有找到“601999”"),
        (json!({"symbol": "601318"}), "601318.csv：第 3 行"),
    ] {
        args.as_object_mut().unwrap().entry("symbol").or_insert(json!("600519"));
        let outcome = rig.history_of(args).await;
        assert!(!outcome.ok && outcome.text.contains(cause), "{cause}: {outcome:?}");
    }
}
