//! `xclaw analyze` and `/ask`.

use serde_json::{Value, json};
use xclaw_testkit::Gate;
use xclaw_testkit::model::{Answer, Seen};

use crate::{assert_has, product_with};

pub(crate) fn analyst(_: &Seen) -> Answer {
    let result = json!({"subject": "贵州茅台", "action": "hold", "confidence": 60, "summary": "走势平稳",
        "for_holders": "持有", "for_others": "等待", "overturn": []});
    Answer::text(result.to_string())
}

#[tokio::test]
async fn the_command_keeps_progress_on_standard_error() {
    let product = product_with(analyst).await;
    let finished = product.run(&["analyze", "茅台", "--mode", "quick", "--json"]).await;
    let outcome: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(outcome["data"]["action"], "hold", "{outcome}");
    assert_has(finished.stderr, "technical: started\ntechnical: finished\ndecision: started");
}

#[tokio::test]
async fn a_polled_ask_has_its_result_as_data() {
    let product = product_with(analyst).await;
    let server = product.start().await;
    let turn = server.submit("a", "/ask 茅台 quick").await;
    server.outcome(&turn).await;
    let event = &server.get(&format!("/api/turns/{turn}")).await["events"][0];
    let told = json!([event["type"], event["data"]["action"], event["data"]["opinions"]]);
    let opinion = json!({"title": "技术面分析师", "action": "hold", "summary": "走势平稳"});
    assert_eq!(told, json!(["result", "hold", [opinion]]));
}

#[tokio::test]
async fn ask_can_be_stopped_and_outlives_a_crash() {
    let (gate, held) = (Gate::new(), |seen: &Seen| seen.system.starts_with("你是决策"));
    let hold = gate.clone();
    let model = move |seen: &Seen| {
        if held(seen) { analyst(seen).held(hold.clone()) } else { analyst(seen) }
    };
    let product = product_with(model).await;
    let server = product.start().await;
    assert_has(server.say("a", "/ask").await, "用法：/ask");

    let (reply, ()) = tokio::join!(server.say("a", "/ask 茅台 standard"), async {
        gate.reached().await;
        server.say("a", "/stop").await;
    });
    assert_eq!(reply, "已停止。");

    let turn = server.submit("a", "/ask 茅台 快速").await;
    gate.reached_by(2).await;
    server.kill().await;
    gate.open();
    let server = product.start().await;
    assert_has(server.outcome(&turn).await, "贵州茅台（600519.SH）：持有");
    assert_eq!(product.model.requests().iter().filter(|seen| !held(seen)).count(), 2 + 1);
}
