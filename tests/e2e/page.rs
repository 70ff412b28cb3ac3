//! Serving the web page. What it does in a browser is tested in `page/tests`.

use reqwest::{Client, Response};

use crate::{assert_has, product};

const SCRIPT: &str = include_str!("../../page/dist/app.js");

/// Without a token, and with the body as it was sent.
async fn fetch(url: String, headers: &[(&str, &str)]) -> Response {
    let client = Client::builder().no_proxy().no_gzip().build().unwrap();
    let request = headers.iter().fold(client.get(url), |it, &(name, value)| it.header(name, value));
    request.send().await.unwrap()
}

#[tokio::test]
async fn the_page_needs_no_token_and_comes_under_a_strict_policy() {
    let product = product().await.set("web_auth_token", "token-for-the-page-test");
    let server = product.start().await;

    let page = fetch(format!("{}/", server.url()), &[]).await;

    assert_eq!(page.status(), 200);
    assert_eq!(page.headers()["content-type"], "text/html; charset=utf-8");
    assert_eq!(page.headers()["x-content-type-options"], "nosniff");
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    for rule in ["default-src 'none';", "script-src 'self';", "frame-ancestors 'none'"] {
        assert_has(policy, rule);
    }
    assert!(!policy.contains("unsafe") && !policy.contains("http") && !policy.contains('*'));
    assert_has(page.text().await.unwrap(), "app.js");
    assert_eq!(fetch(format!("{}/api/sessions", server.url()), &[]).await.status(), 401);
}

#[tokio::test]
async fn a_file_comes_plain_or_gzipped_and_not_again_while_it_is_unchanged() {
    let product = product().await;
    let server = product.start().await;
    let url = || format!("{}/app.js", server.url());

    let plain = fetch(url(), &[]).await;
    let version = plain.headers()["etag"].to_str().unwrap().to_owned();
    assert_eq!(plain.headers().get("content-encoding"), None);
    assert!(plain.text().await.unwrap() == SCRIPT);

    let packed = fetch(url(), &[("accept-encoding", "br, gzip")]).await;
    assert_eq!(packed.headers()["content-encoding"], "gzip");
    let packed = packed.bytes().await.unwrap();
    assert!(packed.starts_with(&[0x1f, 0x8b]) && packed.len() < SCRIPT.len() / 2);
    assert!(packed.ends_with(&u32::try_from(SCRIPT.len()).unwrap().to_le_bytes()));

    assert_eq!(fetch(url(), &[("if-none-match", &version)]).await.status(), 304);
    assert_eq!(fetch(url(), &[("if-none-match", "W/\"older\"")]).await.status(), 200);
}

#[tokio::test]
async fn with_the_web_turned_off_there_is_no_page() {
    let product = product().await.set("web_enabled", false);
    let server = product.start().await;
    for path in ["/", "/app.js"] {
        assert_eq!(fetch(format!("{}{path}", server.url()), &[]).await.status(), 404);
    }
}
