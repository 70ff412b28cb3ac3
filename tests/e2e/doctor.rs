//! What `doctor --online` tries, and its advice, from the command line and through the API.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde_json::json;
use xclaw_app::doctor::{Depth, Grade};
use xclaw_testkit::market::{self, Fault, research};
use xclaw_testkit::model::{Answer, KEY};
use xclaw_testkit::product::{assistant, send};
use xclaw_testkit::{Gate, TestClock, web};

use crate::hosted::Hosted;
use crate::users::holding;
use crate::{assert_has, product, product_with};

const TOKEN: &str = "token-of-the-administrator";

/// The line of `report` that starts with `start`, and the next.
#[track_caller]
fn finding(report: &str, start: &str) -> String {
    let lines: Vec<_> =
        report.lines().skip_while(|line| !line.starts_with(start)).take(2).collect();
    assert!(!lines.is_empty(), "no {start:?} in:\n{report}");
    lines.join("\n")
}

#[tokio::test]
async fn every_model_source_and_search_provider_is_tried_and_each_failure_has_its_advice() {
    let product = product_with(|seen| match &*seen.model {
        "abroad" => Answer::error(403, json!({"error": {"code": "unsupported_country_region"}})),
        "gone" => Answer::error(404, json!({"error": {"code": "model_not_found"}})),
        _ => assistant(seen),
    });
    let product = product.await.set("fallback_model", "abroad").set("vision_model", "eyes");
    let product = product.set("agent_model", "gone").set("bocha_api_key", web::KEY);
    let product = product.set("tavily_api_key", "wrong-search-key");
    // Neither would be asked while the source ahead of it works.
    let blocked = Fault::Status(403);
    product.market.fail(research::SZSE, blocked).fail(market::EASTMONEY_BARS, blocked);

    let doctor = product.run(&["doctor", "--online"]).await;

    for (start, part) in [
        ("ok    model", "answered"),
        ("FAIL  fallback", "does not serve this region: set `fallback_provider`"),
        ("ok    vision", "answered"),
        ("FAIL  analysts", "set `agent_model`"),
        ("ok    data", "hosts of bars"),
        ("warn  data", "push2his.eastmoney.com, www.szse.cn: answered with HTTP 403"),
        ("warn  data", "docs/relay.md"),
        ("ok    search", "bocha answered"),
        ("FAIL  search", "check `tavily_api_key`"),
    ] {
        assert_has(finding(&doctor.stdout, start), part);
    }
    assert!(!doctor.ok && doctor.stdout.matches("warn  data").count() == 1, "{}", doctor.stdout);
    let requests = product.model.requests();
    let shown = requests.iter().filter(|seen| seen.messages.iter().any(|it| !it.images.is_empty()));
    assert_eq!(shown.map(|seen| &*seen.model).collect::<Vec<_>>(), ["eyes"]);
    let asked: Vec<_> = product.market.requests().into_iter().map(|it| it.host).collect();
    for host in [
        market::SINA_FACTORS,
        market::EASTMONEY_SEARCH,
        research::SINA_STATEMENTS,
        research::FLASHES,
        research::REPORTS,
        research::EASTMONEY_DELAYED,
        research::SINA_SECTORS,
        research::TONGHUASHUN,
        research::YAHOO_CRUMB,
    ] {
        assert!(asked.iter().any(|it| it == host), "{host}");
    }
}

#[tokio::test]
async fn the_route_is_the_administrators_and_tells_no_secret() {
    let refusal = json!({"error": {"message": format!("cannot parse {KEY} {TOKEN}")}});
    let product = product_with(move |_| Answer::error(400, &refusal)).await;
    let product = product.set("web_auth_token", TOKEN).set("multi_user_mode", true);
    let product = product.set("user_tokens", "token-of-another-user");
    let server = product.start().await;

    let user = holding(&server, "token-of-another-user");
    assert_eq!(send(user.request(Method::POST, "/api/doctor")).await.0, 403);
    assert!(product.model.requests().is_empty());

    let (status, report) = send(server.request(Method::POST, "/api/doctor")).await;
    assert_eq!((status, &report["ok"]), (200, &json!(false)));
    let report = report.to_string();
    assert!(report.contains("`llm_extra_body`") && report.contains("[redacted]"), "{report}");
    assert!(!report.contains(KEY) && !report.contains(TOKEN), "{report}");
}

#[tokio::test]
async fn a_bad_address_or_token_is_named() {
    let mut product = product().await.set("web_auth_token", TOKEN);
    let server = product.start().await;
    let elsewhere = format!("{}/elsewhere", server.url());
    let with_query = format!("{}/?token=1", server.url());
    let other_scheme = server.url().replace("http", "ftp");
    for (token, url, cause) in [
        ("", server.url(), "XCLAW_WEB_AUTH_TOKEN"),
        ("wrong-token", server.url(), "401 Unauthorized"),
        (TOKEN, elsewhere.as_str(), "give the address of the API"),
        (TOKEN, with_query.as_str(), "address alone"),
        (TOKEN, other_scheme.as_str(), "must start with https://"),
    ] {
        product = product.set("web_auth_token", token);
        let doctor = product.run(&["doctor", "--online", "--url", url]).await;
        assert!(!doctor.ok);
        assert_has(doctor.stderr, cause);
    }
    assert!(product.model.requests().is_empty());
}

#[tokio::test]
async fn what_hangs_is_reported_when_time_is_up() {
    let gate = Gate::new();
    let product = product_with(move |seen| assistant(seen).held(gate.clone())).await;
    product.market.fail_all_but(&[], Fault::Stall);
    let hosted = Hosted::start(&product, &TestClock::at(&Timestamp::now().to_string())).await;

    let until = Some(tokio::time::Instant::now() + Duration::from_millis(300));
    let report = hosted.app.examine(Depth::Online { until }).await;

    for (subject, grade) in [("model", Grade::Fail), ("quotes", Grade::Fail), ("data", Grade::Warn)]
    {
        let found = report.findings.iter().rfind(|it| it.subject == subject).unwrap();
        assert!(found.grade == grade && found.advice.is_some(), "{found:?}");
        assert_has(&found.text, "no answer in time");
    }
}
