//! Who is asked, when, and within which budgets.

use xclaw_agent::{Event, StepState};

use super::*;

#[tokio::test]
async fn each_mode_consults_its_analysts_and_then_decides() {
    for (mode, first, then) in [
        ("quick", &["技术面"][..], &["决策"][..]),
        ("standard", &["情报", "技术面"], &["决策"]),
        ("full", &["情报", "技术面", "风控"], &["决策"]),
        ("strategy", &["情报", "技术面", "风控"], &["策略", "策略", "决策"]),
    ] {
        let settings =
            json!({"agent_strategy_routing": "manual", "agent_skills": ["breakout", "momentum"]});
        let rig = team("", json!({}), settings).await;
        let outcome = analyze(&rig, mode).await;
        let mut asked = asked(&rig);
        asked[..first.len()].sort_unstable();
        assert_eq!(asked, [first, then].concat(), "{}", outcome.text);
        assert_eq!(outcome.data["action"], "buy");
    }
}

#[tokio::test]
async fn three_analysts_work_at_once_and_the_verdict_comes_first() {
    let gate = Gate::new();
    let rig = held_team(&["技术面", "情报", "风控"], &gate, NOW, json!({})).await;
    let (listener, mut events) = tokio::sync::mpsc::unbounded_channel();
    let context = rig.context("me").heard_by(Some(listener));
    let analysis = ask(&rig, &context, "full");
    tokio::pin!(analysis);
    tokio::select! {
        outcome = &mut analysis => panic!("{}", outcome.text),
        () = gate.reached_by(3) => gate.open(),
    }
    let outcome = analysis.await;
    let top = "**贵州茅台（600519.SH）：买入**（信心 70/100）\n决策的结论\n- 已持有：继续持有\n- 未持有：回踩 1230 元买入\n";
    assert!(outcome.text.starts_with(top), "{}", outcome.text);
    for part in [
        "买入价 1230.00 元，止损价 1180.00 元，目标价 1350.00 元",
        "盈亏比 2.4",
        "2026-03-02：均线向上",
        "收盘跌破 1180 元",
        "调用模型 4 次",
        "不构成投资建议",
    ] {
        says(&outcome, part);
    }
    let events: Vec<_> = std::iter::from_fn(|| events.try_recv().ok()).collect();
    let last = Event::Progress { step: "decision".into(), state: StepState::Finished };
    assert_eq!((events.len(), events.last()), (8, Some(&last)));
}

#[tokio::test]
async fn an_analyst_alone_must_assess_the_risk_too() {
    for (risk, action) in
        [(json!({"level": "low", "veto": false, "summary": "无"}), "buy"), (json!(null), "watch")]
    {
        let rig = team("独立", json!({"risk": risk}), json!({"agent_arch": "single"})).await;
        assert_eq!(analyze(&rig, "full").await.data["action"], action);
        assert_eq!(times(&rig, "独立"), asked(&rig).len());
    }
}

#[tokio::test]
async fn a_slow_analyst_leaves_time_for_the_decision() {
    let rig =
        held_team(&["情报"], &Gate::new(), NOW, json!({"agent_orchestrator_timeout_s": 6})).await;
    let outcome = analyze(&rig, "standard").await;
    says(&outcome, "情报分析师：超出时间预算");
    assert_eq!(outcome.data["action"], "buy");
}

#[tokio::test]
async fn the_token_budget_keeps_enough_for_the_decision() {
    let model =
        ModelServer::start(|seen| Answer::text(sound(seen).to_string()).with_usage(9000, 0));
    let settings = json!({"agent_token_budget": 32_000, "agent_strategy_routing": "manual", "agent_skills": ["breakout"]});
    let rig = Rig::with(NOW, model.await, settings).await;
    says(&analyze(&rig, "strategy").await, "超出 token 预算");
    assert_eq!((times(&rig, "策略"), times(&rig, "决策")), (0, 1));

    let rig = team("", json!({}), json!({"agent_token_budget": 100})).await;
    let outcome = analyze(&rig, "full").await;
    assert_eq!((outcome.ok, &outcome.data["action"], asked(&rig).len()), (false, &json!(null), 0));
}
