//! XClaw as a server.

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::product::{Client, Product, send};

use crate::users::{ALICE, BOB, holding, with_users};
use crate::{PRICE, assert_has, product};

async fn serving() -> Product {
    product().await.set("mcp_server_enabled", true)
}

fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

fn call(tool: &str, arguments: Value) -> Value {
    request("tools/call", json!({ "name": tool, "arguments": arguments }))
}

async fn reply(client: &Client, path: &str, message: Value) -> Value {
    let (status, body) = send(client.post(path, message)).await;
    assert_eq!(status, 200, "{body}");
    body
}

#[tokio::test]
async fn the_python_xclaws_plain_posts_get_its_answers() {
    let product = serving().await;
    let server = product.start().await;
    let ask = async |message| reply(&server, "/mcp", message).await;

    let greeting = ask(request("initialize", json!({}))).await;
    assert_eq!(greeting["id"], 7);
    assert_eq!(greeting["result"]["protocolVersion"], "2024-11-05");
    assert_eq!(greeting["result"]["capabilities"], json!({ "tools": { "listChanged": false } }));
    assert_eq!(greeting["result"]["serverInfo"]["name"], "xclaw");
    let notice = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    assert_eq!(ask(notice).await, json!({ "jsonrpc": "2.0" }));
    assert_has(ask(json!({ "id": "a", "method": "tools/list" })).await, "inputSchema");
    let quote = ask(call("stock_quote", json!({ "symbol": "600519" }))).await;
    assert_has(&quote["result"]["content"][0]["text"], PRICE);
    assert_eq!(ask(call("nothing", Value::Null)).await["result"]["isError"], true);

    for (message, code) in [
        (request("no/such", json!({})), -32601),
        (request("tools/call", json!({})), -32602),
        (call("stock_quote", json!("600519")), -32602),
        (json!([]), -32600),
        (json!("text"), -32600),
    ] {
        assert_eq!(ask(message.clone()).await["error"]["code"], code, "{message}");
    }
    let (status, broken) = send(server.post("/mcp", json!({})).body("{")).await;
    assert_eq!((status, &broken["error"]["code"]), (200, &json!(-32700)));
    assert_eq!(send(server.request(Method::GET, "/mcp")).await.0, 405);
}

#[tokio::test]
async fn each_version_is_agreed_to_and_a_batch_is_answered() {
    let product = serving().await;
    let server = product.start().await;
    let post =
        |body| server.post("/mcp", body).header("accept", "application/json, text/event-stream");

    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let (_, agreed) =
            send(post(request("initialize", json!({ "protocolVersion": version })))).await;
        assert_eq!(agreed["result"]["protocolVersion"], version);
    }
    let notice = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    assert_eq!(post(notice.clone()).send().await.unwrap().status(), 202);
    let chart = call("stock_history", json!({ "symbol": "600519", "chart": true }));
    let (_, replies) = send(post(json!([notice, request("ping", json!({})), chart]))).await;
    assert_eq!(replies.as_array().unwrap().len(), 2);
    assert_eq!(replies[1]["result"]["content"][1]["mimeType"], "image/png");
}

#[tokio::test]
async fn it_is_off_by_default_and_otherwise_as_closed_as_the_api() {
    let ping = request("ping", json!({}));
    let product = product().await;
    let server = product.start().await;
    assert_eq!(send(server.post("/mcp", ping.clone())).await.0, 404);
    assert_eq!(server.get("/api/config").await["mcp_server_enabled"], false);

    let product = serving().await.set("rate_limit_per_minute", 2);
    let server = product.start().await;
    assert_eq!(server.get("/api/config").await["mcp_server_enabled"], true);
    for (name, value) in [("host", "elsewhere.example"), ("origin", "https://elsewhere.example")] {
        assert_eq!(send(server.post("/mcp", ping.clone()).header(name, value)).await.0, 403);
    }
    assert_eq!(send(server.request(Method::POST, "/mcp").body(ping.to_string())).await.0, 415);
    assert_eq!(send(server.post("/mcp", call("x", json!("x".repeat(1 << 20))))).await.0, 413);
    reply(&server, "/mcp", json!(vec![ping; 5])).await;
    // More than twice the limit, in case a minute ends halfway.
    let calls = json!(vec![call("watchlist_manage", json!({ "action": "list" })); 5]);
    assert_eq!(send(server.post("/mcp", calls)).await.0, 429);
}

#[tokio::test]
async fn tools_act_on_the_callers_own_data_with_a_models_rights() {
    let product = with_users(serving().await);
    let server = product.start().await;
    let (alice, bob) = (holding(&server, ALICE), holding(&server, BOB));
    let add = call("watchlist_manage", json!({ "action": "add", "symbol": "600519" }));
    assert_eq!(send(holding(&server, "guess").post("/mcp", add.clone())).await.0, 401);
    reply(&alice, "/mcp?chat_id=work", add).await;

    let list = call("watchlist_manage", json!({ "action": "list" }));
    for (who, path, count) in
        [(&alice, "/mcp?chat_id=work", 1), (&alice, "/mcp", 0), (&bob, "/mcp?chat_id=work", 0)]
    {
        let listed = reply(who, path, list.clone()).await;
        assert_eq!(listed["result"]["structuredContent"]["items"].as_array().unwrap().len(), count);
    }
    let target = json!({ "action": "add", "name": "x", "url": "https://api.day.app/key" });
    assert_has(reply(&alice, "/mcp", call("push_target", target)).await, "只能由用户本人添加");
}
