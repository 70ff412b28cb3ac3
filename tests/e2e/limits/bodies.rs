//! What comes in over HTTP: requests, and the replies of outside services.

use std::convert::Infallible;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::routing::get;
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use xclaw_app::http::{Access, Surface};
use xclaw_testkit::model::Answer;
use xclaw_testkit::platforms::StandIn;
use xclaw_testkit::platforms::qq::{self, Qq};
use xclaw_testkit::product::{Client, send};
use xclaw_testkit::{Server, TestClock};

use super::{MIB, assert_refused, capped};
use crate::files::{tool, upload};
use crate::hosted::Hosted;
use crate::{assert_has, product, product_with};

const TOKEN: &str = "administrators-token-0123";

/// The whole answer to a chunked body that never ends. A client library would report the reset.
async fn flood(server: &Client, path: &str) -> String {
    let address = server.url().trim_start_matches("http://");
    let (mut reading, mut writing) = TcpStream::connect(address).await.unwrap().into_split();
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {TOKEN}\r\n\
         Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
    );
    writing.write_all(head.as_bytes()).await.unwrap();
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    let writer =
        tokio::spawn(async move { while writing.write_all(chunk.as_bytes()).await.is_ok() {} });
    let mut answer = Vec::new();
    let _ = reading.read_to_end(&mut answer).await;
    writer.abort();
    String::from_utf8(answer).unwrap()
}

fn padded(json: &str, bytes: usize) -> String {
    json.to_owned() + &" ".repeat(bytes - json.len())
}

#[tokio::test]
async fn messages_bodies_and_nesting() {
    let (product, platform) = (product_with(|_| Answer::text("收到")).await, Qq::start().await);
    let product = product.with_settings(platform.settings()).set("web_auth_token", TOKEN);
    let product = product.set("mcp_server_enabled", true);
    let server = capped(&product).await;
    let chat = |body: String| send(server.request(Method::POST, "/api/chat").body(body));
    let message = |bytes| json!({ "message": "a".repeat(bytes) }).to_string();
    let nested = |levels: usize| {
        format!(r#"{{"message": "a", "x": {}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1))
    };

    for (over, limit) in [
        (message(MIB - 100), "256 KiB"),
        (padded(&message(1), 16 * MIB), "1 MiB"),
        (nested(500_000), "64 levels"),
    ] {
        assert_refused(chat(over).await, limit);
    }
    for (path, limit) in [
        ("/api/chat", "1 MiB"),
        ("/api/chat/stream", "1 MiB"),
        ("/api/tools/stock_quote", "1 MiB"),
        ("/mcp", "1 MiB"),
        ("/webhook/qq", "1 MiB"),
        ("/api/files?name=a", "20 MiB"),
        ("/api/investment/statements", "20 MiB"),
        ("/api/skills", "20 MiB"),
    ] {
        let answer = flood(&server, path).await;
        assert!(answer.starts_with("HTTP/1.1 413") && answer.contains(limit), "{path}: {answer}");
    }
    assert_eq!(server.get("/api/sessions").await, json!([]));
    assert_eq!(server.get("/api/files").await["files"], json!([]));

    for under in [nested(64), padded(&message(1), MIB), message(256 * 1024)] {
        assert_eq!(chat(under).await.1["reply"], "收到");
    }
    let event = platform.event("lin", 1, json!({ "content": "你好" })).to_string();
    assert_eq!(qq::signed(qq::SECRET, &padded(&event, MIB)).send(server.url()).await.0, 200);
    assert_eq!(xclaw_testkit::platforms::shown(&platform, "lin", 1).await, ["收到"]);
}

#[tokio::test]
async fn uploads_and_what_is_shown_of_them() {
    let product = product().await;
    let server = capped(&product).await;
    assert_refused(upload(&server, "a.txt", vec![b'a'; 48 * MIB]).await, "20 MiB");
    assert_eq!(upload(&server, "a.txt", vec![b'a'; 20 * MIB]).await.1["bytes"], 20 * MIB);
    assert_eq!(server.get("/api/files").await["used_bytes"], 20 * MIB);
    let read = tool(&server, "read_file", json!({ "path": "a.txt" })).await;
    assert!((15_000..=16_000).contains(&read["text"].as_str().unwrap().chars().count()));
    assert_has(&read["text"], "offset");
}

#[tokio::test]
async fn uploads_through_lambda() {
    let product = product().await.set("web_auth_token", TOKEN);
    let app = Hosted::start(&product, &TestClock::at("2026-03-02T14:30:00+08:00")).await.app;
    let access = Access::for_function(app.settings());
    let api = Server::start(xclaw_app::http::router(app, Surface::ApiFunction, access)).await;
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let upload = |bytes| {
        let request = http.post(format!("{}/api/files?name=a.txt", api.url()));
        send(request.bearer_auth(TOKEN).body(vec![b'a'; bytes]))
    };
    assert_refused(upload(16 * MIB).await, "4 MiB");
    assert_eq!(upload(4 * MIB).await.1["path"], "a.txt");
}

#[tokio::test]
async fn replies_of_outside_services() {
    let endless = async || {
        let chunk = Ok::<_, Infallible>(Bytes::from(vec![b'a'; MIB]));
        ([("content-type", "text/plain")], Body::from_stream(futures::stream::repeat(chunk)))
    };
    let site = Router::new().route("/under", get(async || padded("正文", 10 * MIB)));
    let site = Server::start(site.fallback(endless)).await;
    let product = product().await.set("base_url", site.url()).set("market_relay_url", site.url());
    let product = product.set("web_fetch_allowed_networks", "127.0.0.1");
    let server = capped(&product).await;
    let fetch =
        |path| tool(&server, "web_fetch", json!({ "url": format!("{}{path}", site.url()) }));

    assert_has(&fetch("/over").await["text"], "10 MiB");
    assert_has(tool(&server, "stock_quote", json!({ "symbol": "600519" })).await, "10 MiB");
    assert_eq!(send(server.message("a", "你好")).await.0, 502);
    assert_has(&fetch("/under").await["text"], "正文");
    let said = |line: &str| line.contains("the stream broke off") && line.contains("10 MiB");
    xclaw_testkit::platforms::eventually(|| server.log().lines().any(said).then_some(())).await;
}
