//! `chat`, `quote`, `tool`, `status` and `doctor`.

use serde_json::{Value, json};
use xclaw_testkit::market::{self, Fault};
use xclaw_testkit::model::Answer;

use crate::{PRICE, QUESTION, assert_has, product, scripted};

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn the_terminal_and_the_api_share_an_owner_while_the_server_runs() {
    let product = product().await;
    let server = product.start().await;

    let one = product.run(&["agent", "--chat-id", "a", "-m", QUESTION]).await;
    let piped = product
        .run_with_input(&["chat", "--chat-id", "a", "--json"], "你好\r\n\n/exit\n不该发出\n")
        .await;

    assert!(one.ok && piped.ok);
    assert_has(&one.stdout, PRICE);
    assert_has(&one.stderr, "stock_quote");
    assert_eq!(
        json_lines(&piped.stdout),
        [json!({ "chat_id": "a", "status": "completed", "reply": "答：你好" })]
    );
    assert_eq!(server.history("a").await, [QUESTION, one.stdout.trim_end(), "你好", "答：你好"]);
    let status = json_lines(&product.run(&["status", "--json", "--chat-id", "a"]).await.stdout);
    assert_eq!(
        (&status[0]["usage"]["owner"]["calls"], &status[0]["queue"]["waiting"]),
        (&json!(3), &json!(0))
    );
}

#[tokio::test]
async fn the_model_cannot_drive_the_terminal_and_its_failure_fails_the_command() {
    let product = scripted(vec![Answer::text("红\u{1b}[31m字"), Answer::error(401, "{}")]).await;

    assert_eq!(product.run(&["chat", "-m", "一"]).await.stdout, "红[31m字\n");

    let failed = product.run(&["chat", "-m", "二"]).await;
    assert_eq!((failed.ok, failed.stdout.as_str()), (false, ""));
}

#[tokio::test]
async fn quote_prints_one_result_for_each_symbol_and_fails_if_any_does() {
    let product = product().await;

    let all = product.run(&["quote", "茅台", "hk700", "aapl", "--json"]).await;
    let symbols: Vec<_> =
        json_lines(&all.stdout).iter().map(|quote| quote["data"]["symbol"].clone()).collect();
    assert_eq!((all.ok, json!(symbols)), (true, json!(["600519.SH", "00700.HK", "AAPL.US"])));

    let some = product.run(&["quote", "600519", "不存在的公司"]).await;
    assert!(!some.ok);
    assert_has(some.stdout, PRICE);
    assert_has(some.stderr, "没有找到");
}

#[tokio::test]
async fn quotes_for_many_codes_take_one_request() {
    let product = product().await;
    let codes = "600519 601318 603001 603002 688981 510300 000001 300750 920001 00700 AAPL.US";
    let args: Vec<_> = ["quote", "--json"].into_iter().chain(codes.split(' ')).collect();
    let run = product.run(&args).await;
    assert_eq!((run.ok, json_lines(&run.stdout).len()), (true, 11));
    assert_eq!(product.market.requests().len(), 1);
}

#[tokio::test]
async fn tools_are_listed_in_each_format_and_run_by_name() {
    let product = product().await;
    for (format, schema) in [
        ("openai", "/0/function/parameters"),
        ("mcp", "/0/inputSchema"),
        ("anthropic", "/0/input_schema"),
    ] {
        let tools = json_lines(&product.run(&["tool", "list", "--format", format]).await.stdout);
        assert_eq!(tools[0].pointer(schema).unwrap()["required"], json!(["symbol"]));
    }

    let run = product
        .run_with_input(&["tool", "run", "stock_quote", "-", "--json"], r#"{"symbol": "600519"}"#)
        .await;
    assert_eq!(json_lines(&run.stdout)[0]["data"]["price"], 1234.56);
    for (args, cause) in
        [(["stock_qoute", "{}"], "stock_quote"), (["stock_quote", "{symbol"], "JSON object")]
    {
        let run = product.run(&["tool", "run", args[0], args[1]]).await;
        assert!(!run.ok);
        assert_has(run.stderr, cause);
    }
}

#[tokio::test]
async fn doctor_calls_nothing_unless_asked_and_fails_on_what_is_broken() {
    let product = product().await;
    assert!(product.run(&["doctor"]).await.ok);
    assert_eq!((product.model.requests().len(), product.market.requests().len()), (0, 0));
    assert!(product.run(&["doctor", "--online"]).await.ok);

    // A last resort that fails is only a warning.
    product.market.fail(market::SINA, Fault::Status(403)).fail(market::YAHOO, Fault::Status(429));
    let product = product.set("api_key", "sk-wrong-key");
    let doctor = product.run(&["doctor", "--online"]).await;

    let failures: Vec<_> = doctor
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("FAIL")?.split_whitespace().next())
        .collect();
    assert_eq!((doctor.ok, failures), (false, vec!["model", "sina"]));
    assert!(!doctor.stdout.contains("sk-wrong-key"));
}

#[tokio::test]
async fn every_command_has_help_and_honours_the_config_option() {
    let product = product().await;
    std::fs::write(product.home().join("other.yaml"), "timezone: Mars/Olympus\n").unwrap();

    for command in
        ["start", "gateway", "doctor", "status", "chat", "tool list", "tool run x", "quote x"]
    {
        let args: Vec<_> = command.split(' ').collect();
        assert_has(product.run(&[&args[..], &["--help"]].concat()).await.stdout, "--config");
        let run = product.run(&[&args[..], &["--config", "other.yaml"]].concat()).await;
        assert!(!run.ok, "{command}");
        assert_has(run.stdout + &run.stderr, "`timezone` in other.yaml");
    }
}
