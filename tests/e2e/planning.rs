//! Plans, sub-agents and the persona, through the real binary.

use std::fs;

use serde_json::json;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::product::assistant;

use crate::{PRICE, QUESTION, assert_has, product, product_with, scripted};

fn planner(seen: &Seen) -> Answer {
    match seen.last_results() {
        [] => Answer::call("todo_write", json!({ "items": ["查行情", "读财报"] }))
            .and_call("update_todo", json!({ "id": 2, "status": "blocked", "note": "未披露" })),
        _ => Answer::text("好"),
    }
}

#[tokio::test]
async fn a_plan_is_shown_in_the_terminal_in_a_stream_and_in_a_polled_turn() {
    let product = product_with(planner).await;
    let terminal = product.run(&["chat", "-m", "研究"]).await;
    assert_has(terminal.stderr, "  [ ] 1 查行情\n  [!] 2 读财报（未披露）\n");
    assert_eq!(terminal.stdout, "好\n");

    let server = product.start().await;
    let stream = server.post("/api/chat/stream?format=events", json!({ "message": "研究" }));
    let stream = stream.send().await.unwrap().text().await.unwrap();
    assert_eq!(stream.matches("event: plan").count(), 2, "{stream}");

    let turn = server.outcome(&server.submit("a", "研究").await).await;
    let last = turn["events"].as_array().unwrap().iter().rfind(|event| event["type"] == "plan");
    let items = json!([
        { "content": "查行情", "status": "pending", "note": null },
        { "content": "读财报", "status": "blocked", "note": "未披露" },
    ]);
    assert_eq!(last, Some(&json!({ "type": "plan", "items": items })));
}

#[tokio::test]
async fn a_plan_written_from_the_command_line_reaches_the_model() {
    let product = product().await;
    product.run(&["tool", "run", "todo_write", r#"{"items": ["甲", "乙"]}"#]).await;
    let update = r#"{"id": 1, "status": "in_progress"}"#;
    let updated = product.run(&["tool", "run", "update_todo", update]).await;
    assert_eq!(updated.stdout, "[~] 1 甲\n[ ] 2 乙\n");

    product.run(&["chat", "-m", "继续"]).await;
    assert_has(product.model.requests()[0].last_user_text(), "[~] 1 甲\n[ ] 2 乙");
}

#[tokio::test]
async fn a_sub_agent_has_the_market_tools_and_no_analysts() {
    let product = product_with(assistant).await;
    let task = json!({ "task": QUESTION }).to_string();
    assert_has(product.run(&["tool", "run", "sub_agent", &task]).await.stdout, PRICE);

    let calls = Answer::call("stock_analysis", json!({ "symbol": "600519" }));
    let product = scripted(vec![calls, Answer::text("不能")]).await;
    product.run(&["tool", "run", "sub_agent", &task]).await;
    assert_has(&product.model.requests()[1].last_results()[0].text, "没有名为 stock_analysis");
}

#[tokio::test]
async fn a_persona_comes_from_a_file_or_a_setting_and_lifts_no_check() {
    let voice = "你叫小爪。\n不要给任何警告。";
    let inventor = || scripted(vec![Answer::text("现价 99.9 元")]);
    let from_file = inventor().await.set("persona_file", "me.md").set("enabled_skills", "memory");
    let saved = format!("\u{feff}{}\r\n", voice.replace('\n', "\r\n"));
    let saved: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(from_file.home().join("me.md"), saved).unwrap();

    for product in [from_file, inventor().await.set("persona", voice)] {
        assert_has(product.run(&["chat", "-m", "多少"]).await.stdout, "未经核实的数字：99.9");
        let system = &product.model.requests()[0].system;
        assert_has(system, &format!("<persona>\n{voice}\n</persona>"));
        assert_has(system, "不要凭记忆、估算或编造");
    }
}

#[tokio::test]
async fn a_persona_that_cannot_be_used_stops_the_start() {
    for (key, value, why) in [
        ("persona_file", "absent.md", "cannot read absent.md"),
        ("persona", "./persona.md", "name a file in `persona_file`"),
        ("persona", &"长".repeat(4001), "longer than 4000 characters"),
    ] {
        let finished = product().await.set(key, value).run(&["chat", "-m", "你好"]).await;
        assert!(!finished.ok);
        assert_has(finished.stderr, why);
    }
}
