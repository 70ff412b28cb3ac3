//! The web page, as the `api` function serves it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use serde_json::json;
use tokio::process::Command;
use xclaw_testkit::market::MOUTAI_PRICE;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::assistant;

use crate::deployment::{Deployment, Storage, TOKEN};

const SCRIPT: &str = include_str!("../../page/dist/app.js");

#[tokio::test]
async fn the_page_needs_no_token_and_its_gzipped_files_go_out_as_binary() {
    let model = ModelServer::start(assistant).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Sqlite, model).await else { return };
    lambdas.attach("api");

    let page = lambdas.anonymous(Method::GET, "/").send().await.unwrap();
    assert_eq!(page.status(), 200);
    assert!(page.headers().contains_key("content-security-policy"));
    assert!(page.text().await.unwrap().contains("app.js"));

    let event = json!({
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": "/app.js",
        "rawQueryString": "",
        "headers": { "host": "api.example", "accept-encoding": "gzip" },
        "requestContext": {
            "stage": "$default",
            "timeEpoch": 0,
            "http": { "method": "GET", "path": "/app.js", "sourceIp": "127.0.0.1" },
        },
        "isBase64Encoded": false,
    });
    let reply = lambdas.invoke("api", &event).await;
    assert_eq!(reply["headers"]["content-encoding"], "gzip", "{reply}");
    assert_eq!(reply["isBase64Encoded"], true);
    let packed = BASE64_STANDARD.decode(reply["body"].as_str().unwrap()).unwrap();
    assert!(packed.starts_with(&[0x1f, 0x8b]));
    assert!(packed.ends_with(&u32::try_from(SCRIPT.len()).unwrap().to_le_bytes()));
}

#[tokio::test]
async fn a_question_asked_in_a_browser_is_answered() {
    if std::env::var_os("TEST_CHROMIUM").is_none() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "no Chromium; use tests/run");
        return;
    }
    let model = ModelServer::start(assistant).await;
    let Some(lambdas) = Deployment::start(Storage::Aws, model).await else { return };

    let run = Command::new("npm")
        .args(["test", "--", "deployed.spec.ts"])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../page"))
        .env("TEST_PAGE_URL", lambdas.url())
        .env("TEST_PAGE_TOKEN", TOKEN)
        .env("TEST_PAGE_PRICE", MOUTAI_PRICE.to_string())
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();

    let printed = [run.stdout, run.stderr].concat();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&printed));
    assert_eq!(lambdas.model.requests().len(), 2);
}
