//! `infra/docker/nginx.conf`, in front of the real server.

use reqwest::{Client, RequestBuilder};
use serde_json::json;
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_testkit::Gate;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::{Running, send};

use super::nginx::{Nginx, replaced};
use super::shipped;
use crate::{assert_has, product, scripted};

const SITE: &str = "infra/docker/nginx.conf";
const TOKEN: &str = "token-behind-the-proxy";
const ONE: &str = "127.0.0.2";
const OTHER: &str = "127.0.0.3";

async fn in_front_of(server: &Running) -> Option<Nginx> {
    let mut nginx = Nginx::prepare(Vec::new())?;
    nginx.start(&replaced(&shipped(SITE), "http://127.0.0.1:8080", server.url())).await;
    Some(nginx)
}

fn say(client: &Client, url: String, message: &str) -> RequestBuilder {
    client.post(url).bearer_auth(TOKEN).json(&json!({ "message": message }))
}

#[tokio::test]
async fn text_passes_while_the_model_is_still_writing() {
    let gate = Gate::new();
    let product =
        scripted(vec![Answer::text("第一行，还没写完。").held_midway(gate.clone())]).await;
    let product = product.set("web_auth_token", TOKEN);
    let server = product.start().await;
    let Some(nginx) = in_front_of(&server).await else { return };

    let request = say(&nginx.client(ONE), format!("{}/api/chat/stream", nginx.url), "你好");
    let mut response = request.send().await.unwrap();

    let first = response.chunk().await.unwrap().unwrap();
    assert_has(String::from_utf8_lossy(&first), "data: 第");
    gate.open();
    assert_has(response.text().await.unwrap(), "[DONE]");
}

#[tokio::test]
async fn the_largest_upload_passes() {
    let product = product().await.set("web_auth_token", TOKEN);
    let server = product.start().await;
    let Some(nginx) = in_front_of(&server).await else { return };

    let request = nginx.client(ONE).post(format!("{}/api/files?name=a.txt", nginx.url));
    let (_, file) = send(request.bearer_auth(TOKEN).body(vec![b'a'; UPLOAD_BYTES])).await;

    assert_eq!(file["bytes"], UPLOAD_BYTES, "{file}");
}

#[tokio::test]
async fn a_clients_address_is_believed_from_the_proxy_and_from_nobody_else() {
    let site = shipped(SITE);
    let advised = site.lines().find_map(|line| line.strip_prefix("#   trusted_proxies")).unwrap();
    let product = product().await.set("web_auth_token", TOKEN).set("rate_limit_per_minute", 1);
    let config = product.home().join("xclaw.config.yaml");
    std::fs::write(config, format!("trusted_proxies{advised}")).unwrap();
    let server = product.start().await;
    let Some(nginx) = in_front_of(&server).await else { return };
    let status = async |from, url: &str, claimed: &str| {
        let request = say(&nginx.client(from), format!("{url}/api/chat"), "/help");
        send(request.header("x-forwarded-for", claimed).header("x-real-ip", claimed)).await.0
    };

    assert_eq!(status(ONE, &nginx.url, "203.0.113.1").await, 200);
    assert_eq!(status(OTHER, &nginx.url, "203.0.113.1").await, 200);
    assert_eq!(status(ONE, &nginx.url, "203.0.113.2").await, 429);
    assert_eq!(status(ONE, server.url(), "203.0.113.3").await, 429);
}

#[tokio::test]
async fn a_proxied_request_is_not_taken_for_a_local_one() {
    let product = product().await.set("trusted_proxies", "127.0.0.1");
    let server = product.start().await;
    let Some(nginx) = in_front_of(&server).await else { return };
    let sessions = async |url: &str| {
        let request = nginx.client("127.0.0.1").get(format!("{url}/api/sessions"));
        send(request.header("host", "localhost")).await
    };

    assert_eq!(sessions(server.url()).await.0, 200);
    let (status, refusal) = sessions(&nginx.url).await;
    assert_eq!(status, 403);
    assert_has(refusal, "Set web_auth_token");
}
