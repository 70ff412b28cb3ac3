//! `infra/relay/nginx.conf`, between the real binary and the market stand-in.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::market::{Fault, TENCENT, YAHOO, research};
use xclaw_testkit::product::Product;

use super::nginx::{Nginx, free_address, replaced};
use super::{checkout, shipped};
use crate::files::tool;
use crate::{PRICE, assert_has, product};

const SITE: &str = "infra/relay/nginx.conf";
const PASSWORD: &str = "password-of-the-relay";

fn listed_hosts() -> BTreeSet<String> {
    shipped(SITE).lines().filter_map(|line| Some(line.trim().strip_suffix(" 0;")?.into())).collect()
}

/// The same nginx plays the sources' side of TLS, with a certificate for all but `uncertified`.
/// It takes a host for the `upstream` of that name, so no name is looked up.
async fn relay(product: &Product, uncertified: &str) -> Option<Nginx> {
    let certified = listed_hosts().into_iter().filter(|host| host != uncertified);
    let mut nginx = Nginx::prepare(certified.collect())?;
    fs::write(nginx.path("passwords"), format!("xclaw:{{PLAIN}}{PASSWORD}\n")).unwrap();
    let (sources, market) = (free_address(), product.market.url());
    let mut site = [
        ("/etc/nginx/xclaw-relay.passwords", nginx.path("passwords")),
        ("/etc/ssl/certs/ca-certificates.crt", nginx.certificate()),
        ("223.5.5.5", free_address().to_string()),
    ]
    .iter()
    .fold(shipped(SITE), |site, (old, new)| replaced(&site, old, new));
    for host in listed_hosts() {
        site += &format!("upstream {host} {{ server {sources}; }}\n");
    }
    site += &format!(
        "server {{
            listen {sources} ssl;
            ssl_certificate /etc/ssl/xclaw/fullchain.pem;
            ssl_certificate_key /etc/ssl/xclaw/privkey.pem;
            if ($http_authorization) {{ return 400; }}
            if ($ssl_server_name != $host) {{ return 421; }}
            location / {{ proxy_pass {market}/$host$request_uri; }}
        }}"
    );
    nginx.start(&site).await;
    Some(nginx)
}

fn through(product: Product, nginx: &Nginx, password: &str) -> Product {
    let url = nginx.url.replace("://", &format!("://xclaw:{password}@"));
    let trust = [("SSL_CERT_FILE".into(), nginx.certificate())];
    product.set("market_relay_url", url).with_variables(trust.into())
}

#[tokio::test]
async fn gbk_referers_cookies_and_posts_all_pass() {
    let product = product().await.set("stock_data_source", "sina").set("log_level", "debug");
    let Some(nginx) = relay(&product, "").await else { return };
    let product = through(product, &nginx, PASSWORD);
    product.market.fail(research::NOTICES, Fault::Status(500));
    let server = product.start().await;

    let quote = tool(&server, "stock_quote", json!({ "symbol": "600519" })).await;
    let company = tool(&server, "stock_fundamentals", json!({ "symbol": "AAPL" })).await;
    let news = tool(&server, "stock_news", json!({ "symbol": "000001.SZ" })).await;

    for part in ["贵州茅台", PRICE, "新浪"] {
        assert_has(&quote, part);
    }
    assert_eq!(company["data"]["missing"], json!([]), "{company}\n{}", nginx.log());
    let asked = product.market.requests();
    assert!(asked.iter().any(|it| it.host == YAHOO && it.target.contains("quoteSummary")));
    assert_has(news, "disc.static.szse.cn");
    let shown = format!("{}{}", server.get("/api/config").await, server.log());
    assert!(!shown.contains(PASSWORD), "{shown}");
}

#[tokio::test]
async fn only_the_passwords_holder_is_served_and_only_with_the_sources() {
    let product = product().await;
    let Some(nginx) = relay(&product, "").await else { return };
    let client = nginx.client("127.0.0.1");
    let status = async |method, path: &str, password: Option<&str>| {
        let mut request = client.request(method, format!("{}/{path}", nginx.url));
        if password.is_some() {
            request = request.basic_auth("xclaw", password);
        }
        request.send().await.unwrap().status().as_u16()
    };
    let target = "/q=sh600519%2C%E8%8C%85//a?b=%20c";
    let quote = format!("{TENCENT}{target}");

    assert_eq!(status(Method::GET, &quote, None).await, 401);
    assert_eq!(status(Method::GET, &quote, Some("wrong")).await, 401);
    assert_eq!(status(Method::DELETE, &quote, Some(PASSWORD)).await, 403);
    for path in ["", "unlisted.test/", &format!("{TENCENT}.test/")] {
        assert_eq!(status(Method::GET, path, Some(PASSWORD)).await, 403, "{path}");
    }
    assert_eq!(product.market.requests(), []);
    assert_eq!(status(Method::GET, &quote, Some(PASSWORD)).await, 200, "{}", nginx.log());
    assert_eq!(product.market.requests()[0].target, target);

    let refused = through(product, &nginx, "an-old-password").run(&["quote", "600519"]).await;
    assert!(!refused.ok);
    assert_has(refused.stderr, "401");
}

#[tokio::test]
async fn a_source_with_anothers_certificate_is_passed_over() {
    let product = product().await;
    let Some(nginx) = relay(&product, TENCENT).await else { return };
    let product = through(product, &nginx, PASSWORD);

    assert_has(product.run(&["quote", "600519"]).await.stdout, PRICE);

    assert!(product.market.requests().iter().all(|request| request.host != TENCENT));
    assert_has(nginx.log(), "certificate does not match");
}

fn hosts_in(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|it| hosts_in(&it.unwrap().path())).collect();
    }
    let is_host = |text: &&str| {
        text.split('.').all(|label| {
            !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        }) && [".com", ".cn", ".hk", ".net", ".org"].iter().any(|end| text.ends_with(end))
    };
    fs::read_to_string(path).unwrap().split('"').filter(is_host).map(String::from).collect()
}

#[test]
fn the_relay_lists_exactly_the_hosts_in_the_code() {
    let named = BTreeSet::from_iter(hosts_in(&checkout().join("shared/market/src")));

    assert_eq!(listed_hosts(), named);
}
