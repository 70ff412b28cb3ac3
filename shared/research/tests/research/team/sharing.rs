//! Work that is done once: across owners, and across interruptions.

use std::time::Duration;

use xclaw_agent::Errand;
use xclaw_testkit::market::TENCENT;

use super::*;

const IN_SESSION: &str = "2026-03-02T14:00:00+08:00";

fn pass(rig: &Rig, minutes: u64, now: &str) {
    rig.clock.advance(Duration::from_secs(60 * minutes));
    rig.server.stamp(now);
}

/// Has the source quote 贵州茅台 at 1150.
async fn fall(rig: &Rig) {
    let url = format!("{}/{TENCENT}/q=sh600519", rig.server.url());
    let request = reqwest::Client::new().get(url).header("user-agent", "Mozilla/5.0");
    let quote = request.send().await.unwrap().bytes().await.unwrap();
    let mut fields: Vec<_> = quote.split(|byte| *byte == b'~').collect();
    // The price and the day's low.
    (fields[3], fields[34]) = (b"1150.00", b"1150.00");
    rig.server.replay(TENCENT, fields.join(&b'~'));
}

#[tokio::test]
async fn a_rerun_repeats_no_finished_analyst_even_after_the_close() {
    let gate = Gate::new();
    let rig = held_team(&["决策"], &gate, IN_SESSION, json!({})).await;
    let context = rig.context("me");
    tokio::select! {
        outcome = ask(&rig, &context, "full") => panic!("{}", outcome.text),
        () = gate.reached() => gate.open(),
    }
    pass(&rig, 180, NOW);
    let (second, third) = (ask(&rig, &context, "full").await, ask(&rig, &context, "full").await);
    assert_eq!(asked(&rig)[3..], ["决策", "决策"]);
    assert_eq!((&second.data["usage"]["calls"], &second.data), (&json!(4), &third.data));
}

#[tokio::test]
async fn two_owners_at_once_share_the_work_but_not_the_holdings() {
    let rig = sound_team().await;
    let (rich, other) = (rig.context("rich"), rig.context("other"));
    let buy = json!({"action": "buy", "symbol": "601318", "shares": 77_700, "price": 50});
    assert!(rig.run_in(&rich, "portfolio_manage", buy).await.ok);

    let (first, second) = tokio::join!(ask(&rig, &rich, "full"), ask(&rig, &other, "full"));

    assert_eq!((asked(&rig).len(), times(&rig, "组合")), (5, 1));
    assert_ne!(first.data["reused"], second.data["reused"]);
    // 77,700 × 51 = 3,962,700, of which 15% buys 483 shares at 1230, and 1% covers a stop on 792.
    assert_eq!((&first.data["shares"], &second.data["shares"]), (&json!(400), &json!(null)));
    for seen in rig.model.requests() {
        assert_eq!(seen.messages[0].text.contains("中国平安"), role(&seen) == "组合");
    }
    let holds_advice = async |partition: &str| {
        let records = rig.db.raw(partition, None).await.unwrap().records;
        serde_json::to_string(&records).unwrap().contains("组合的结论")
    };
    assert!(holds_advice(&Errand::private_partition(&rich.owner)).await);
    assert!(!holds_advice("analysis#600519.SH").await);
    assert!(!second.text.contains("组合的结论"));
}

#[tokio::test]
async fn a_reused_plan_is_checked_again_and_the_close_ends_the_reuse() {
    let rig = held_team(&[], &Gate::new(), IN_SESSION, json!({})).await;
    assert_eq!(analyze(&rig, "quick").await.data["action"], "buy");
    pass(&rig, 10, "2026-03-02T14:10:00+08:00");
    fall(&rig).await;

    let outcome = analyze(&rig, "quick").await;
    for part in ["沿用 2026-03-02 14:00 的分析", "已拒绝：止损价不低于现价", "结论已改变"]
    {
        says(&outcome, part);
    }
    assert_eq!((&outcome.data["action"], asked(&rig).len()), (&json!("watch"), 2));

    rig.server.restore(TENCENT);
    pass(&rig, 170, NOW);
    assert_eq!(analyze(&rig, "quick").await.data["reused"], false);
}

async fn recorded(rig: &Rig) -> Vec<Value> {
    rig.run("track_record", json!({})).await.data["recent"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_move_in_the_price_revives_no_refused_plan_and_repeats_no_veto() {
    for (who, changes) in [
        ("决策", json!({"entry": 1150, "stop": 1100, "target": 1200})),
        ("风控", json!({"veto": true})),
    ] {
        let rig = team_at(IN_SESSION, who, changes, json!({})).await;
        assert_eq!(analyze(&rig, "full").await.data["action"], "watch");
        pass(&rig, 10, "2026-03-02T14:10:00+08:00");
        fall(&rig).await;
        let data = analyze(&rig, "full").await.data;
        assert_eq!((&data["reused"], data["price"].as_f64()), (&json!(true), Some(1150.0)));
        assert_eq!((&data["action"], recorded(&rig).await.len()), (&json!("watch"), 1));
    }
}

#[tokio::test]
async fn a_call_is_dated_when_it_could_first_be_read() {
    let gate = Gate::new();
    let rig = held_team(&["组合"], &gate, IN_SESSION, json!({})).await;
    let buy = json!({"action": "buy", "symbol": "601318", "shares": 100, "price": 50});
    assert!(rig.run("portfolio_manage", buy).await.ok);
    let context = rig.context("me");
    tokio::select! {
        outcome = ask(&rig, &context, "quick") => panic!("{}", outcome.text),
        () = gate.reached() => gate.open(),
    }
    pass(&rig, 180, NOW);
    ask(&rig, &context, "quick").await;
    assert_eq!(recorded(&rig).await[0]["made_at"], "2026-03-02T09:00:00Z");
}
