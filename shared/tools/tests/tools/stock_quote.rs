//! `stock_quote` as the model and programs see it.

use std::time::Duration;

use serde_json::{Value, json};
use xclaw_agent::ToolOutcome;
use xclaw_testkit::market::{Fault, SINA, TENCENT};
use xclaw_testkit::recordings;

use crate::{Rig, pick};

impl Rig {
    async fn quote(&self, args: Value) -> ToolOutcome {
        self.run("stock_quote", args).await
    }

    async fn quote_of(&self, symbol: &str) -> ToolOutcome {
        self.quote(json!({"symbol": symbol})).await
    }

    async fn quote_line(&self, symbol: &str, line: usize) -> String {
        self.quote_of(symbol).await.text.lines().nth(line).unwrap().into()
    }
}

#[tokio::test]
async fn the_definition_is_short_and_gives_the_market_no_default() {
    let rig = Rig::start().await;
    let (tool, _) = rig.registry.definitions().find(|(it, _)| it.name == "stock_quote").unwrap();
    assert_eq!(tool.description, "查询A股、港股、美股、ETF、指数的最新行情");
    assert_eq!(
        tool.input_schema,
        json!({"type": "object", "required": ["symbol"], "properties": {
            "symbol": {"type": "string", "description": "代码、名称或拼音缩写"},
            "market": {"type": "string", "enum": ["CN", "HK", "US"], "description": "用户指明市场时才填"},
            "asset_type": {"type": "string", "enum": ["stock", "index", "future"]},
        }})
    );
}

#[tokio::test]
async fn a_quote_is_named_dated_and_sourced() {
    let text = "贵州茅台（600519.SH）\n\
                最新价 1234.56 元，涨跌 +34.56（+2.88%）\n\
                前收 1200.00，开盘 1200.00，最高 1234.56，最低 1200.00，涨停价 1320.00，跌停价 1080.00\n\
                成交量 250.00 万股，成交额 30.43 亿元，总市值 1.50 万亿元，市盈率(TTM) 20.50\n\
                行情时间：北京时间 2026-03-02 14:30:00；来源：腾讯财经";
    let data = json!({
        "symbol": "600519.SH", "name": "贵州茅台", "currency": "CNY",
        "price": 1234.56, "prev_close": 1200, "change": 34.56, "change_pct": 2.88,
        "open": 1200, "high": 1234.56, "low": 1200, "bid": null, "ask": null,
        "volume": 2_500_000, "amount": 3_043_200_000u64, "limit_up": 1320, "limit_down": 1080,
        "index": false, "lot_size": null, "pe_ttm": 20.5, "extended": null,
        "float_cap": 1_200_000_000_000u64, "total_cap": 1_500_000_000_000u64,
        "as_of": "2026-03-02T14:30:00+08:00", "source": "tencent", "status": "traded",
        "suspended": false, "stale": false, "others": [], "unchecked": false,
    });
    let outcome = Rig::start().await.quote_of("贵州茅台").await;
    assert_eq!(
        outcome,
        ToolOutcome {
            ok: true,
            text: text.into(),
            data,
            attachments: vec![],
            aside: None,
            untrusted_chars: 0
        }
    );
}

#[tokio::test]
async fn last_fridays_us_close_is_not_passed_off_as_todays() {
    let rig = Rig::start().await;
    rig.server.stamp("2026-02-27T16:00:00-05:00").fail(TENCENT, Fault::Html);
    let outcome = rig.quote_of("aapl").await;
    assert_eq!(
        outcome.text,
        "苹果（AAPL.US，美股）\n\
         最新价 202.50 美元，涨跌 +2.50（+1.25%）\n\
         前收 200.00，开盘 200.00，最高 202.50，最低 200.00\n\
         成交量 250.00 万股，成交额 5.03 亿美元\n\
         行情时间：美东时间 2026-02-27 16:00:00（北京时间 2026-02-28 05:00:00），常规交易时段；来源：新浪财经\n\
         注意：这是 2026-02-27 的行情，不是今天的。"
    );
    assert_eq!(
        pick(&outcome, &["as_of", "source", "stale"]),
        json!(["2026-02-27T16:00:00-05:00", "sina", false])
    );
}

#[tokio::test]
async fn a_year_old_quote_is_marked_stale_with_its_date() {
    let rig = Rig::start().await;
    rig.server.stamp("2025-03-03T15:00:00+08:00");
    let outcome = rig.quote_of("600519").await;
    assert!(outcome.text.ends_with("\n注意：数据已过期，停留在 2025-03-03，不能当作当前价格。"));
    assert_eq!(outcome.data["stale"], true);
}

#[tokio::test]
async fn each_price_comes_in_its_own_unit() {
    let rig = Rig::start().await;
    for (symbol, line, expected) in [
        ("上证指数", 1, "最新价 3030.00 点，涨跌 +30.00（+1.00%）"),
        ("hk9992", 1, "最新价 198.00 港元，涨跌 -2.00（-1.00%）"),
        ("80700", 1, "最新价 363.60 元人民币，涨跌 +3.60（+1.00%）"),
        ("900901", 1, "最新价 0.505 美元，涨跌 +0.005（+1.00%）"),
        ("510300", 3, "成交量 250.00 万份，成交额 1000.50 万元"),
        ("恒指", 3, "成交额 502.50 亿港元"),
    ] {
        assert_eq!(rig.quote_line(symbol, line).await, expected);
    }
}

#[tokio::test]
async fn a_security_without_a_trade_says_why_and_shows_no_change() {
    let rig = Rig::start().await;
    assert_eq!(rig.quote_line("002001", 1).await, "停牌中，停牌前价格 3.30 元");
    assert_eq!(
        rig.quote_line("603004", 1).await,
        "尚无成交（可能未开盘、在集合竞价或停牌），参考价 20.00 元"
    );
    rig.server.fail(TENCENT, Fault::Empty);
    rig.clock.advance(Duration::from_secs(5));
    for (symbol, line, suspended) in [
        ("002001", "停牌中，没有最新价", true),
        ("603004", "尚无成交（可能未开盘、在集合竞价或停牌），没有最新价", false),
        ("603005", "已退市或代码已停用，没有价格。", false),
        (
            "430001",
            "已退市或代码已停用，没有价格。北交所旧代码已改为 920 开头，请按名称再查。",
            false,
        ),
    ] {
        assert_eq!(rig.quote_line(symbol, 1).await, line);
        let figures = pick(&rig.quote_of(symbol).await, &["price", "change_pct", "suspended"]);
        assert_eq!(figures, json!([null, null, suspended]));
    }
}

#[tokio::test]
async fn the_arguments_choose_among_meanings_and_the_rest_are_mentioned() {
    let rig = Rig::start().await;
    let outcome =
        rig.quote(json!({"symbol": "中国平安", "market": "HK", "asset_type": "stock"})).await;
    assert!(outcome.text.starts_with("中国平安（02318.HK，港股）\n"));
    assert!(outcome.text.ends_with("\n也可能指：中国平安（601318.SH）。需要时请用完整代码查询。"));

    let outcome = rig.quote(json!({"symbol": "000001", "asset_type": "index"})).await;
    assert_eq!(outcome.data["name"], "上证指数");

    rig.server.fail_all_but(&[TENCENT], Fault::Empty);
    assert!(rig.quote_of("byd").await.text.ends_with("请核对名称。"));
}

#[tokio::test]
async fn an_ambiguous_name_gives_candidates_and_no_price() {
    let text = "不能确定“ylzg”指哪只证券。请确认后用完整代码再查：\n\
                - 样例重工（603001.SH）\n\
                - 样例纸管（002002.SZ）";
    let data = json!({"error": "ambiguous", "failures": [], "candidates": [
        {"symbol": "603001.SH", "name": "样例重工"},
        {"symbol": "002002.SZ", "name": "样例纸管"},
    ]});
    let outcome = Rig::start().await.quote_of("ylzg").await;
    assert_eq!(
        outcome,
        ToolOutcome {
            ok: false,
            text: text.into(),
            data,
            attachments: vec![],
            aside: None,
            untrusted_chars: 0
        }
    );
}

#[tokio::test]
async fn when_every_source_fails_it_says_so_and_gives_no_price() {
    let rig = Rig::start().await;
    rig.server.fail(TENCENT, Fault::Html);
    assert!(rig.quote_of("ZZZZ.US").await.text.contains("不能确定它不存在"));

    rig.server.fail_all_but(&[TENCENT], Fault::Status(502));
    let text = "暂时无法获取“茅台”的数据，所有数据源都失败了\
                （新浪财经返回 HTTP 502；腾讯财经返回了网页而不是数据；东方财富返回 HTTP 502）。请稍后重试，不要估计数字。";
    let data = json!({"error": "unavailable", "candidates": [], "failures": [
        {"source": "sina", "error": "answered with HTTP 502"},
        {"source": "tencent", "error": "sent a web page instead of data"},
        {"source": "eastmoney", "error": "answered with HTTP 502"},
    ]});
    assert_eq!(
        rig.quote_of("茅台").await,
        ToolOutcome {
            ok: false,
            text: text.into(),
            data,
            attachments: vec![],
            aside: None,
            untrusted_chars: 0
        }
    );
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let rig = Rig::start().await;
    for (args, cause) in [
        (json!({"symbol": "  "}), "symbol 不能为空"),
        (json!({"symbol": "茅".repeat(5000)}), "…”太长"),
        (json!({"symbol": "sh60051"}), "“sh60051”不是有效的代码"),
        (json!({"symbol": "005827"}), "不支持场外基金"),
        (json!({"symbol": "^N225"}), "不支持指数“^N225”"),
        (json!({"symbol": "RB", "asset_type": "future"}), "不支持期货行情"),
    ] {
        let outcome = rig.quote(args).await;
        assert!(!outcome.ok && outcome.text.contains(cause), "{outcome:?}");
    }
    assert_eq!(rig.server.requests(), []);
    assert_eq!(
        rig.quote_of("{{ 1 }}").await.text,
        "没有找到“{{ 1 }}”。请核对代码或名称，每次只查一只。"
    );
}

#[tokio::test]
async fn a_recorded_after_hours_price_is_kept_apart_from_the_close() {
    let Some(samples) = recordings::folder("market/samples") else { return };
    let recording = std::fs::read(samples.join("sina_quote_us_after_hours.gbk.txt")).unwrap();
    let rig = Rig::start().await;
    rig.server.fail(TENCENT, Fault::Empty).replay(SINA, recording);
    assert_eq!(
        rig.quote_line("AAPL", 4).await,
        "盘前/盘后价 311.421 美元（美东时间 2026-07-07 19:59:00）"
    );
    assert_eq!(
        pick(&rig.quote_of("AAPL").await, &["price", "extended"]),
        json!([310.66, {"price": 311.421, "as_of": "2026-07-07T19:59:00-04:00"}])
    );
}

#[tokio::test]
async fn a_quote_from_another_market_than_the_one_asked_for_says_so() {
    let rig = Rig::start().await;
    for (market, noted) in [("HK", true), ("CN", false)] {
        let text = rig.quote(json!({"symbol": "茅台", "market": market})).await.text;
        assert_eq!(text.contains("不在所指定的市场"), noted, "{text}");
    }
}
