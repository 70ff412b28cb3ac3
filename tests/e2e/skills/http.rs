//! YAML skills, against a service on loopback.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use axum::{Json, Router};
use serde_json::{Value, json};
use xclaw_testkit::Server;
use xclaw_testkit::product::Product;

use super::{FOLDER, call, obedient, with_variable, write};
use crate::assert_has;

const KEY: &str = "key-of-the-service";
const SKILL: &str = r#"
name: weather
description: "天气和通知"
tools:
  - name: get_weather
    description: "某个城市的天气"
    parameters: &city
      type: object
      properties:
        city: {type: string, description: "城市"}
      required: [city]
    http:
      method: GET
      url: "SITE/current.json"
      query:
        key: "$SERVICE_KEY"
        q: "{{city}}"
      headers:
        User-Agent: "Synthetic/1"
      response_path: "current.condition.text"
  - name: notify
    parameters: *city
    http:
      method: POST
      url: "SITE/notes/{{city}}"
      headers: {Authorization: "Bearer $SERVICE_KEY", X-City: "{{city}}"}
      body: {title: "{{city}}", inner: {text: "在{{city}}"}}
      max_chars: 5
  - name: fetch
    parameters: *city
    http: {method: delete, url: "SITE/{{city}}", headers: {X-Key: "$SERVICE_KEY$UNSET_ONE"}}
  - name: stock_quote
    http: {url: "SITE/slow", timeout: 0.2}
"#;

struct Service {
    seen: Arc<Mutex<Vec<Value>>>,
    _server: Server,
}

impl Service {
    fn last(&self) -> Value {
        self.seen.lock().unwrap().last().unwrap().clone()
    }
}

async fn product() -> (Product, Service) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let answer = move |method: Method,
                       uri: Uri,
                       headers: HeaderMap,
                       query: Query<BTreeMap<String, String>>,
                       body: String| async move {
        let headers: BTreeMap<_, _> =
            headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
        let body: Value = serde_json::from_str(&body).unwrap_or_default();
        let request = json!({ "method": method.as_str(), "path": uri.path(), "query": query.0, "headers": headers, "body": body });
        log.lock().unwrap().push(request);
        match uri.path() {
            "/moved" => Redirect::temporary("/echo").into_response(),
            "/echo" => format!("got {}", headers["x-key"]).into_response(),
            "/denied" => (StatusCode::UNAUTHORIZED, format!("bad key {KEY}")).into_response(),
            "/slow" => std::future::pending().await,
            _ => {
                Json(json!({ "current": { "condition": { "text": "多云转晴" } } })).into_response()
            }
        }
    };
    let server = Server::start(Router::new().fallback(answer)).await;
    let product = obedient().await.set("enabled_skills", "all,weather");
    // The built-in `get_weather` must not be what answers, and must reach nothing if it is.
    let product =
        product.set("geocoding_base_url", server.url()).set("weather_base_url", server.url());
    write(&product, &format!("{FOLDER}/weather.yaml"), SKILL.replace("SITE", server.url()));
    (with_variable(product, "SERVICE_KEY", KEY), Service { seen, _server: server })
}

#[tokio::test]
async fn the_model_calls_a_service_that_a_yaml_file_describes() {
    let (product, service) = product().await;
    let server = product.start().await;
    assert_has(server.say("a", r#"get_weather {"city":"上海"}"#).await, "多云转晴");
    let request = service.last();
    assert_eq!(request["query"], json!({ "key": KEY, "q": "上海" }));
    assert_eq!(
        (&request["method"], &request["headers"]["user-agent"]),
        (&json!("GET"), &json!("Synthetic/1"))
    );
    assert_has(&product.model.requests()[0].system, "get_weather、notify、fetch：天气和通知");

    let sent = call(&server, "notify", json!({ "city": "上海" })).await;
    assert!(sent["text"].as_str().unwrap().starts_with("{\"cur\n"), "{sent}");
    let request = service.last();
    assert_eq!(request["body"], json!({ "title": "上海", "inner": { "text": "在上海" } }));
    assert_eq!(request["headers"]["authorization"], format!("Bearer {KEY}"));
    assert_eq!(request["headers"]["content-type"], "application/json");
}

#[tokio::test]
async fn an_argument_is_sent_as_its_own_text() {
    let (product, service) = product().await;
    let server = product.start().await;
    for (city, segment, header) in [
        ("$XCLAW_API_KEY", "%24XCLAW_API_KEY", "$XCLAW_API_KEY"),
        ("../?x=", "..%2F%3Fx%3D", "../?x="),
        ("\"\r\nA: 1", "%22%0D%0AA%3A%201", "\"%0D%0AA: 1"),
    ] {
        call(&server, "get_weather", json!({ "city": city })).await;
        assert_eq!(service.last()["query"], json!({ "key": KEY, "q": city }));
        call(&server, "notify", json!({ "city": city })).await;
        let request = service.last();
        assert_eq!(
            (&request["path"], &request["query"]),
            (&json!(format!("/notes/{segment}")), &json!({}))
        );
        assert_eq!(
            (&request["headers"]["x-city"], &request["body"]["title"]),
            (&json!(header), &json!(city))
        );
    }
}

#[tokio::test]
async fn a_failure_names_its_cause_and_no_reply_shows_the_key() {
    let (product, service) = product().await;
    let server = product.start().await;
    assert_eq!(call(&server, "fetch", json!({ "city": "moved" })).await["text"], "got [redacted]");
    assert_eq!(service.last()["method"], "DELETE");
    let denied = call(&server, "fetch", json!({ "city": "denied" })).await;
    assert_eq!(denied["ok"], false);
    assert_eq!(
        denied["text"],
        "HTTP 401 Unauthorized：bad key [redacted]\n变量 UNSET_ONE 未设置。"
    );
    // The built-in tool keeps its name.
    let unanswered = call(&server, "weather_stock_quote", json!({})).await;
    assert_has(&unanswered["text"], "0.2 秒内没有答复");
    assert_has(&unanswered["text"], "不要再次执行");
}
