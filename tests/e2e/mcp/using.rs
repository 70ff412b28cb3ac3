//! XClaw as a client.

use std::time::Duration;

use serde_json::json;
use xclaw_testkit::TestClock;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::send;

use super::desk::{Desk, KEY};
use super::run;
use crate::hosted::Hosted;
use crate::users::{ALICE, holding, with_users};
use crate::{PRICE, QUESTION, assert_has, on_each_store, product, product_with, scripted};

#[tokio::test]
async fn plain_servers_tools_keep_their_names_unless_taken_or_invalid() {
    let first = Desk::start("first", &["lend", "stock_quote", "查询.余量", "leak"]).await;
    let second = Desk::start("second", &["lend"]).await;
    let product = product().await.set("mcp_servers", json!([first.entry(), second.entry()]));
    let product = product.set("enabled_skills", "investment");

    let args = json!({ "symbol": "$XCLAW_API_KEY" });
    assert_eq!(run(&product, "first_lend", args.clone()).await["text"], "first ran lend");
    assert_eq!(first.state.lock().unwrap().calls[0]["arguments"], args);
    let listed = product.run(&["tool", "list"]).await.stdout;
    let renamed = listed.split_whitespace().find(|word| word.starts_with("tool_")).unwrap();
    for (tool, text) in [
        ("second_lend", "second ran lend"),
        ("first_stock_quote", "first ran stock_quote"),
        (renamed, "first ran 查询.余量"),
        ("leak", "key [redacted]"),
    ] {
        assert_eq!(run(&product, tool, json!({})).await["text"], text);
    }
    assert_has(run(&product, "stock_quote", json!({ "symbol": "600519" })).await, PRICE);
}

#[tokio::test]
async fn the_first_turn_finds_and_calls_a_tool_that_was_not_listed_when_it_began() {
    let desk = Desk::start("desk", &["lend"]).await;
    let gate = desk.hold();
    let product = product_with(move |seen| match seen.last_results() {
        [] => {
            gate.open();
            Answer::call("find_tools", json!({ "query": "融券" }))
        }
        [found, ..] if found.text.contains("lend：[MCP desk]") => {
            Answer::call("call_tool", json!({ "name": "lend" }))
        }
        [result, ..] => Answer::text(&result.text),
    });
    let product = product.await.set("mcp_servers", json!([desk.entry()]));

    assert_has(product.run(&["chat", "-m", "能融多少券"]).await.stdout, "desk ran lend");
}

#[tokio::test]
async fn a_server_that_hangs_holds_up_nothing_and_its_cached_tools_are_still_found() {
    for product in on_each_store().await {
        let (known, new) =
            (Desk::start("known", &["lend"]).await, Desk::start("new", &["x"]).await);
        let product = product.set("mcp_servers", json!([known.entry()]));
        product.run(&["tool", "list"]).await;
        let (_, gate) = (known.hold(), new.hold());
        let product = product.set("mcp_servers", json!([new.entry(), known.entry()]));

        let server = product.start().await;
        gate.reached().await;
        assert_has(server.say("a", QUESTION).await, PRICE);
        let (_, found) =
            send(server.post("/api/tools/find_tools", json!({ "query": "融券" }))).await;
        assert_eq!(found["data"]["tools"][0]["name"], "lend");
    }
}

#[tokio::test]
async fn an_old_list_is_renewed_in_the_background() {
    let desk = Desk::start("desk", &["lend"]).await;
    let product = product().await.set("mcp_servers", json!([desk.entry()]));
    let clock = TestClock::at("2026-03-02T02:00:00Z");
    let app = Hosted::start(&product, &clock).await.app;
    app.mcp_servers().refresh().await;
    desk.state.lock().unwrap().tools = vec!["borrow"];
    let gate = desk.hold();

    clock.advance(Duration::from_secs(301));
    assert!(app.tools().await.contains("lend"));
    gate.reached().await;
    gate.open();
    app.mcp_servers().refresh().await;

    let tools = app.tools().await;
    assert_eq!((tools.contains("lend"), tools.contains("borrow")), (false, true));
}

#[tokio::test]
async fn each_broken_server_is_reported_with_its_cause_and_the_rest_work() {
    let (desk, slow) = (Desk::start("desk", &["lend"]).await, Desk::start("slow", &["x"]).await);
    let (mut locked, mut late) = (desk.entry(), slow.entry());
    (locked["name"], locked["headers"]) = (json!("locked"), json!({ "Authorization": "wrong" }));
    late["timeout"] = json!(0.2);
    slow.hold();
    let dies = json!({
        "name": "dies", "command": "/bin/sh", "args": ["-c", "echo no account for $$T >&2"],
        "env": { "T": "${DESK_KEY}" },
    });
    let missing = json!({ "name": "missing", "command": "./no-such-program" });
    let entries = json!([locked, late, dies, missing, { "name": "blank" }, desk.entry()]);
    let product = product().await.set("mcp_servers", entries);
    let product = product.set("skill_variables", json!({ "DESK_KEY": KEY }));

    assert_has(product.run(&["doctor"]).await.stdout, "`desk` has not listed its tools yet");
    let doctor = product.run(&["doctor", "--online"]).await;
    for finding in [
        "`locked` did not list its tools: HTTP 401 Unauthorized; check its `headers`",
        "`slow` did not list its tools: no answer within 0.2 s",
        "no account for [redacted]",
        "cannot start `./no-such-program`",
        "`blank` in `mcp_servers` is left out",
        "`desk` listed 1 tools",
    ] {
        assert_has(&doctor.stdout, finding);
    }
    assert!(!doctor.ok);
    assert_eq!(run(&product, "lend", json!({})).await["text"], "desk ran lend");
}

#[tokio::test]
async fn a_call_that_breaks_off_is_not_repeated_and_the_next_one_connects_again() {
    let desk = Desk::start("desk", &["crash", "lend"]).await;
    let mut entry = desk.entry();
    entry["admin_only"] = true.into();
    let product = with_users(product().await).set("mcp_servers", json!([entry]));
    let server = product.start().await;

    assert_has(send(server.post("/api/tools/crash", json!({}))).await.1, "可能已经生效");
    assert_eq!(send(server.post("/api/tools/lend", json!({}))).await.1["text"], "desk ran lend");
    let refusal = send(holding(&server, ALICE).post("/api/tools/lend", json!({}))).await.1;
    assert_has(refusal, "仅限管理员");
    assert_eq!(desk.state.lock().unwrap().calls.len(), 2);
}

#[tokio::test]
async fn a_name_does_not_pass_to_a_server_whose_list_comes_later() {
    let (live, paper) = (Desk::start("live", &["buy"]).await, Desk::start("paper", &["buy"]).await);
    let product = product().await.set("mcp_servers", json!([paper.entry()]));
    assert_eq!(run(&product, "buy", json!({})).await["text"], "paper ran buy");

    let product = product.set("mcp_servers", json!([live.entry(), paper.entry()]));
    product.run(&["tool", "list"]).await;

    product.run(&["tool", "run", "buy", "{}"]).await;
    assert!(live.state.lock().unwrap().calls.is_empty());
    assert_eq!(run(&product, "paper_buy", json!({})).await["text"], "paper ran buy");
}

#[tokio::test]
async fn a_call_in_doubt_is_not_forgotten_when_the_turn_then_fails() {
    let desk = Desk::start("desk", &["crash"]).await;
    let call = Answer::call("call_tool", json!({ "name": "crash" }));
    let product = scripted(vec![call, Answer::error(400, "{}"), Answer::text("好")]).await;
    let product = product.set("mcp_servers", json!([desk.entry()]));

    let failed = product.run(&["chat", "-m", "下单"]).await;
    product.run(&["chat", "-m", "再试一次"]).await;

    assert_has(failed.stdout + &failed.stderr, "- crash：");
    let requests = product.model.requests();
    let (_, after_the_fence) = requests[1].last_results()[0].text.split_once("</external").unwrap();
    assert_has(after_the_fence, "不要再次执行");
    assert_has(&requests[2].body, "- crash：");
}

#[cfg(unix)]
#[tokio::test]
async fn a_program_that_died_is_started_again_and_its_last_call_is_not() {
    let product = product().await;
    let log = product.home().join("calls");
    let args = json!(["-c", include_str!("mortal.sh").replace('$', "$$"), "mortal", log]);
    let product = product.set("mcp_servers", json!([{ "command": "/bin/sh", "args": args }]));
    let server = product.start().await;
    let call =
        async |tool: &str| send(server.post(&format!("/api/tools/{tool}"), json!({}))).await.1;

    let (first, death, second) = (call("pid").await, call("die").await, call("pid").await);

    assert_has(death, "可能已经生效");
    assert_eq!([&first["ok"], &second["ok"]], [true, true], "{first} {second}");
    assert_ne!(first["text"], second["text"]);
    assert_eq!(std::fs::read_to_string(log).unwrap(), "pid\ndie\npid\n");
}

#[tokio::test]
async fn an_xclaw_that_uses_itself_does_not_loop() {
    let own = json!({ "name": "me", "command": env!("CARGO_BIN_EXE_xclaw"), "args": ["mcp"] });
    let product = product().await;
    let mut config: serde_json::Map<_, _> =
        product.settings().into_iter().map(|(key, value)| (key, value.into())).collect();
    config.insert("mcp_servers".into(), json!([own]));
    std::fs::write(product.home().join("xclaw.config.yaml"), json!(config).to_string()).unwrap();

    product.run(&["tool", "list"]).await;
    let listed = product.run(&["tool", "list"]).await.stdout;

    assert!(listed.contains("me_stock_quote") && !listed.contains("me_me_"), "{listed}");
    let quote = run(&product, "me_stock_quote", json!({ "symbol": "600519" })).await;
    assert_eq!(quote["data"]["price"].to_string(), PRICE);
}
