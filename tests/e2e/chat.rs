//! `POST /api/chat`, quick commands and tools.

use futures::future::join_all;
use serde_json::json;
use xclaw_testkit::market::{self, Fault};
use xclaw_testkit::model::{Answer, Role};
use xclaw_testkit::product::send;
use xclaw_testkit::recordings;

use crate::{PRICE, QUESTION, assert_has, product, scripted};

#[tokio::test]
async fn a_stock_question_is_answered_from_the_source_with_every_provider() {
    let providers = [
        ("anthropic", ""),
        ("openai", "responses"),
        ("openai", ""),
        ("deepseek", ""),
        ("qwen", ""),
        ("ollama", ""),
    ];
    for (provider, api) in providers {
        let product = product().await.set("llm_provider", provider).set("llm_api", api);
        let server = product.start().await;

        let (status, body) = send(server.post("/api/chat", json!({ "message": QUESTION }))).await;

        assert_eq!((status, &body["chat_id"]), (200, &json!("web_default")), "{provider}: {body}");
        for part in ["贵州茅台（600519.SH）", PRICE, "腾讯"] {
            assert_has(&body["reply"], part);
        }
        assert_eq!(server.say("web_default", "谢谢").await, "答：谢谢");
        assert_eq!(product.model.refusals(), [""; 0]);
    }
}

#[tokio::test]
async fn a_real_sources_reply_gives_its_own_price() {
    let Some(samples) = recordings::folder("market/samples") else { return };
    let product = product().await;
    // The recording is old, and a fresher quote from the next source would rightly beat it.
    product.market.fail_all_but(&[market::TENCENT], Fault::Empty).replay(
        market::TENCENT,
        std::fs::read(samples.join("tencent_quote_cn_hk_us.gbk.txt")).unwrap(),
    );

    let reply = product.start().await.say("a", QUESTION).await;

    assert_has(&reply, "最新价 1303.38");
    assert_has(&reply, "2026-08-26 12:05:52");
}

#[tokio::test]
async fn with_every_source_down_the_model_is_told_so_and_given_no_price() {
    let product = product().await;
    product.market.fail_all_but(&[], Fault::Html).fail(market::SINA, Fault::DropConnection);

    let reply = product.start().await.say("a", QUESTION).await;

    assert_has(&reply, "所有数据源都失败了");
    assert!(!reply.contains("最新价"), "{reply}");
}

#[tokio::test]
async fn the_first_request_is_small_and_later_ones_only_add_to_it() {
    let product = product().await;
    let server = product.start().await;
    server.say("a", QUESTION).await;
    server.say("a", "再见").await;

    let requests = product.model.requests();
    assert!(requests[0].bytes <= 12_000, "{} bytes", requests[0].bytes);
    for pair in requests.windows(2) {
        let (earlier, later) = (&pair[0].body, &pair[1].body);
        assert_eq!(earlier["tools"], later["tools"]);
        assert!(
            later["messages"]
                .as_array()
                .unwrap()
                .starts_with(earlier["messages"].as_array().unwrap())
        );
    }
}

#[tokio::test]
async fn ten_messages_at_once_to_a_new_chat_on_two_servers_all_count() {
    let product = product().await;
    let servers = [product.start().await, product.start().await];
    let messages: Vec<_> = (0..10).map(|n| format!("第{n}条")).collect();

    let replies = join_all(
        messages.iter().zip(servers.iter().cycle()).map(|(text, server)| server.say("a", text)),
    )
    .await;

    assert_eq!(replies, messages.iter().map(|text| format!("答：{text}")).collect::<Vec<_>>());
    servers[0].say("a", "最后").await;
    let last = product.model.requests().pop().unwrap();
    for text in &messages {
        let asked = last
            .messages
            .iter()
            .position(|m| m.role == Role::User && m.text.starts_with(text))
            .unwrap();
        assert_eq!(last.messages[asked + 1].text, format!("答：{text}"));
    }
    assert_eq!(servers[1].get("/api/sessions").await.as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn reasoning_beside_a_tool_call_comes_back_unchanged_after_a_restart() {
    for api in ["messages", "chat", "responses"] {
        let thought = "先查行情，\n再回答。";
        let call =
            Answer::call("stock_quote", json!({ "symbol": "600519" })).with_reasoning(thought);
        let product = scripted(vec![call, Answer::text("查到了"), Answer::text("不客气")])
            .await
            .set("llm_api", api);
        let server = product.start().await;
        server.say("a", QUESTION).await;
        server.kill().await;

        assert_eq!(product.start().await.say("a", "谢谢").await, "不客气");

        assert_eq!(product.model.requests()[2].messages[1].reasoning, thought, "{api}");
        assert_eq!(product.model.refusals(), [""; 0]);
    }
}

#[tokio::test]
async fn one_chat_never_sees_another() {
    let product = product().await;
    let server = product.start().await;
    server.say("a", "我持有 300 股").await;

    server.say("b", "你好").await;
    send(
        server.post(
            "/api/chat",
            json!({ "chat_id": "a", "conversation": "其他", "message": "你好" }),
        ),
    )
    .await;

    let sizes: Vec<_> =
        product.model.requests().iter().map(|request| request.messages.len()).collect();
    assert_eq!(sizes, [1, 1, 1]);
}

#[tokio::test]
async fn reset_clears_the_context_and_keeps_the_history() {
    let product = product().await;
    let server = product.start().await;
    assert_has(server.say("a", "/reset").await, "已清空");
    assert_eq!(server.get("/api/sessions").await, json!([]));
    server.say("a", "一").await;

    assert_has(server.say("a", " /RESET ").await, "已清空");
    server.say("a", "二").await;
    server.say("a", "三").await;

    let sizes: Vec<_> =
        product.model.requests().iter().map(|request| request.messages.len()).collect();
    assert_eq!(sizes, [1, 1, 3]);
    assert_eq!(server.history("a").await, ["一", "答：一", "二", "答：二", "三", "答：三"]);
}

#[tokio::test]
async fn with_no_model_the_server_explains_and_quick_commands_work() {
    let product = product().await.set("api_key", "").set("base_url", "");
    let server = product.start().await;

    assert_has(server.say("a", QUESTION).await, "xclaw setup");
    assert_has(server.say("a", "/quote 茅台").await, PRICE);
    assert_has(server.say("a", "/help").await, "/quote");
    assert_has(server.say("a", "/whoami").await, "chat_id：a");
    assert_has(server.say("a", "/stop").await, "没有正在进行");
}

#[tokio::test]
async fn a_spent_daily_budget_refuses_that_owner_and_stores_nothing() {
    let costly = || Answer::text("好").with_usage(900, 100).with_cached(600);
    let product = scripted(vec![costly(), costly()])
        .await
        .set("daily_token_budget", 1000)
        .set("total_daily_token_budget", 2000);
    let server = product.start().await;
    server.say("a", "一").await;

    let (status, body) = send(server.message("a", "二")).await;
    assert_eq!(status, 429);
    assert_has(&body["detail"], "（daily_token_budget）");
    assert_eq!(server.history("a").await, ["一", "好"]);
    assert_has(
        server.say("a", "/usage").await,
        "1 次，共 1000 token：输入 900（其中缓存命中 600），输出 100",
    );

    server.say("b", "一").await;
    let (status, body) = send(server.message("c", "一").header("prefer", "respond-async")).await;
    assert_eq!(status, 429);
    assert_has(&body["detail"], "total_daily_token_budget");
}

#[tokio::test]
async fn a_tool_runs_over_http_with_no_model() {
    let product = product().await;
    let server = product.start().await;
    let run = |name: &str, args| send(server.post(&format!("/api/tools/{name}?chat_id=a"), args));

    let (status, quote) = run("stock_quote", json!({ "symbol": "gzmt" })).await;
    assert_eq!((status, &quote["ok"]), (200, &json!(true)));
    assert_eq!(
        (&quote["data"]["symbol"], &quote["data"]["price"]),
        (&json!("600519.SH"), &json!(1234.56))
    );

    let (status, refusal) = run("stock_quote", json!({ "symbol": "600519", "market": "JP" })).await;
    assert_eq!((status, &refusal["ok"]), (200, &json!(false)));
    assert_has(&refusal["text"], "market");
    assert_eq!(run("stock_quotes", json!({})).await.0, 404);
}

#[tokio::test]
async fn a_skill_that_is_not_enabled_has_no_tools() {
    let product = product().await.set("enabled_skills", r#"["memory"]"#);
    let server = product.start().await;

    assert_has(server.say("a", QUESTION).await, "没有名为 stock_quote 的工具");
    assert_eq!(
        product.model.requests()[0].tools,
        ["structured_memory_update", "sub_agent", "find_tools", "call_tool"]
    );
    assert_eq!(
        send(server.post("/api/tools/stock_quote", json!({ "symbol": "600519" }))).await.0,
        404
    );
    for (skill, commands) in [
        ("investment", "ask,ask 茅台,backtest 茅台,portfolio,quote 茅台,record,report,watch"),
        ("task_management", "alert,brief,tasks"),
        ("messaging", "push"),
    ] {
        for command in commands.split(',') {
            let reply = server.say("a", &format!("/{command}")).await;
            assert_has(reply, &format!("enabled_skills 中加入 {skill}。"));
        }
    }
    assert_eq!(product.market.requests(), []);
}

#[tokio::test]
async fn a_price_that_no_tool_or_user_gave_gets_a_note() {
    let call = Answer::call("stock_quote", json!({ "symbol": "600519" }));
    let (sound, invented) =
        ("现价约 1234.6 元，高于你的成本 1100 元。", "刚才是 1,234.56 元，目标价 1888。");
    let product =
        scripted(vec![call, Answer::text(sound), Answer::text(invented), Answer::text(invented)])
            .await;
    let server = product.start().await;

    assert_eq!(server.say("a", "我的成本是1100，茅台现在呢").await, sound);
    assert_has(
        server.say("a", "目标呢").await,
        &format!("{invented}\n\n⚠️ 未经核实的数字：1888。"),
    );

    // Having said it before makes it no truer, and a stream gets the note too.
    let stream = server.post("/api/chat/stream", json!({ "chat_id": "a", "message": "再说一遍" }));
    assert_has(stream.send().await.unwrap().text().await.unwrap(), "未经核实的数字：1888。");
}
