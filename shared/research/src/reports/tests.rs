use rust_decimal::dec;
use serde_json::{Value, json};
use xclaw_agent::Initiator;
use xclaw_core::repo::usage::Usage;

use super::entry::{Entry, Failure, Held};
use super::layout::Findings;
use super::shelf::Report;
use crate::call::Call;
use crate::rig::Rig;
use crate::team::Analysis;

const HOSTILE: &str = r#""><script>alert(1)</script><img src=x onerror=alert(1)>[点我](x)"#;

fn call(action: &str) -> Call {
    let call = json!({
        "id": "1", "symbol": "600519.SH", "name": "甲", "mode": "full", "made_at": "2026-03-02T09:00:00Z",
        "date": "2026-03-02", "price": 10, "action": action, "confidence": 60, "vetoed": false,
        "stop": 9, "votes": [],
    });
    serde_json::from_value(call).unwrap()
}

/// With `text` wherever a source or the model has a say.
fn entry(text: &str, before: Option<&str>, now: Option<&str>) -> Entry {
    let mut entry = Entry {
        symbol: call("buy").symbol,
        title: text.into(),
        price: dec!(10),
        unit: "元",
        price_line: text.into(),
        change_pct: Some(dec!(-1.5)),
        held: Some(Held { shares: dec!(100), unrealised: Some("+12.00".into()) }),
        score: Some(62),
        scoring: text.into(),
        risks: vec![text.into()],
        verdict: None,
        unrated: None,
        missing: Vec::new(),
        tokens: 0,
        chart: None,
    };
    entry.judge(Analysis {
        call: now.map(call),
        previous: before.map(call),
        summary: text.into(),
        for_holders: format!("减仓{text}"),
        for_others: "别追".into(),
        missing: vec![text.into()],
        usage: Usage::default(),
        text: String::new(),
        data: Value::Null,
    });
    entry
}

/// The message and the page.
fn lay_out(text: &str, entries: Vec<Entry>) -> (String, String) {
    let sum = json!({"profit": "-3.00", "unit": "元"});
    let findings = Findings {
        made_at: call("buy").made_at,
        has_model: true,
        entries,
        profits: vec![json!({
            "market": "CN", "date": "2026-03-02", "unfinished": false, "totals": [sum],
            "rows": [{"title": text, "sum": sum}], "left_out": [text],
        })],
        failures: vec![Failure { title: text.into(), why: text.into() }],
        left_out: vec![text.into()],
        doubts: vec![text.into()],
    };
    let (report, page) = findings.lay_out(1, Initiator::Person).unwrap();
    (report.content_markdown, page)
}

#[test]
fn markup_in_a_name_or_from_the_model_stays_text() {
    let both =
        |text| lay_out(text, vec![entry(text, Some("buy"), Some("sell")), entry(text, None, None)]);
    let ((message, page), (_, harmless)) = (both(HOSTILE), both("甲"));

    assert!(page.contains("&lt;script&gt;"), "{page}");
    for mark in ['<', '>', '"'] {
        assert_eq!(page.matches(mark).count(), harmless.matches(mark).count(), "{mark}");
    }
    assert!(message.contains("点我") && !message.contains(['<', '[']), "{message}");
}

#[test]
fn changed_calls_come_first_and_the_rest_keep_their_order() {
    let entries = vec![
        entry("甲股", Some("buy"), Some("buy")),
        entry("乙股", None, Some("hold")),
        entry("丙股", Some("buy"), Some("sell")),
        entry("丁股", Some("buy"), None),
    ];
    let (message, page) = lay_out("戊", entries);

    for text in [&message, &page] {
        assert!(["丙股", "甲股", "乙股", "丁股"].map(|name| text.find(name).unwrap()).is_sorted());
        assert!(text.contains("共 4 只，1 只评级有变，1 只未能评级"), "{text}");
    }
    assert!(message.contains("【有变】丙股［持仓］：买入 → **卖出**"), "{message}");
    for part in [r#""down">-1.50%"#, r#""up">+12.00 元"#, "持仓者：减仓", "止损 9.00（元）"]
    {
        assert!(page.contains(part), "no {part} in {page}");
    }
}

#[tokio::test]
async fn one_call_makes_one_report_and_only_the_newest_are_kept() {
    let rig = Rig::start().await;
    let (context, args) = (rig.context("me"), json!({"symbols": ["600519"]}));
    let (research, owner) = (&rig.research, &context.owner);
    let first = rig.run_in(&context, "investment_report", args.clone()).await;
    rig.clock.advance(std::time::Duration::from_secs(60));
    assert_eq!(rig.run_in(&context, "investment_report", args).await, first);
    let [first] = <[Report; 1]>::try_from(research.reports(owner).await.unwrap()).unwrap();

    for id in 1..=50 {
        research.shelve(owner, Report { id, ..first.clone() }, "页".into()).await.unwrap();
    }

    let kept = research.reports(owner).await.unwrap();
    assert!(kept.iter().map(|report| report.id).eq((1..=50).rev()));
    assert_eq!(research.report_page(owner, first.id).await.unwrap(), None);
}
