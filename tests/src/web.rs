//! Stand-ins for five search providers and Open-Meteo, each under a path of its own name. They
//! refuse a request of the wrong shape, and everything that they say is invented.
//!
//! A query for [`NOTHING`] finds nothing, and one for [`TROUBLE`] meets each provider's own way of failing.

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::Server;

pub const KEY: &str = "search-key-0123456789";
pub const NOTHING: &str = "查无此事";
pub const TROUBLE: &str = "出点故障";

type Fields = HashMap<String, String>;
type Reply = Result<Response, StatusCode>;

pub struct WebServices(Server);

impl WebServices {
    pub async fn start() -> Self {
        let router = Router::new()
            .route("/bocha/v1/web-search", post(bocha))
            .route("/tavily/search", post(tavily))
            .route("/serper/search", post(serper))
            .route("/searxng/search", get(searxng))
            .route("/duckduckgo/html/", post(duckduckgo))
            .route("/geocoding/v1/search", get(places))
            .route("/weather/v1/forecast", get(forecast));
        Self(Server::start(router).await)
    }

    pub fn url(&self, service: &str) -> String {
        format!("{}/{service}", self.0.url())
    }

    /// They keep every web tool on this machine, and turn on no provider.
    pub fn settings(&self) -> Vec<(String, String)> {
        let services = ["bocha", "tavily", "serper", "duckduckgo", "geocoding", "weather"];
        let bases = services.map(|service| (format!("{service}_base_url"), self.url(service)));
        let hosts = ("web_fetch_allowed_domains".into(), "127.0.0.1,localhost".into());
        bases.into_iter().chain([hosts]).collect()
    }
}

fn require(holds: bool) -> Result<(), StatusCode> {
    holds.then_some(()).ok_or(StatusCode::BAD_REQUEST)
}

fn authorize(headers: &HeaderMap, name: &str, scheme: &str) -> Result<(), StatusCode> {
    let known = headers.get(name).is_some_and(|value| *value == format!("{scheme}{KEY}"));
    known.then_some(()).ok_or(StatusCode::UNAUTHORIZED)
}

/// With the given names for the title, the address and the snippet.
fn results(query: &Value, count: &Value, names: [&str; 3]) -> Result<Vec<Value>, StatusCode> {
    let (query, count) = query.as_str().zip(count.as_u64()).ok_or(StatusCode::BAD_REQUEST)?;
    let [title, url, snippet] = names;
    let result = |n| json!({title: format!("{query} {n}"), url: format!("https://news.example/{n}"), snippet: "样例\n摘要"});
    Ok((1..=count).filter(|_| query != NOTHING).map(result).collect())
}

fn reply(body: Value) -> Reply {
    Ok(Json(body).into_response())
}

async fn bocha(headers: HeaderMap, Json(body): Json<Value>) -> Reply {
    authorize(&headers, "authorization", "Bearer ")?;
    if body["query"] == TROUBLE {
        return reply(json!({"code": "403", "msg": format!("no balance for {KEY}")}));
    }
    let mut pages = results(&body["query"], &body["count"], ["name", "url", "snippet"])?;
    pages.iter_mut().for_each(|page| page["datePublished"] = "2026-03-02".into());
    reply(json!({"code": 200, "data": {"webPages": {"value": pages}}}))
}

async fn tavily(headers: HeaderMap, Json(body): Json<Value>) -> Reply {
    authorize(&headers, "authorization", "Bearer ")?;
    if body["query"] == TROUBLE {
        return Err(StatusCode::from_u16(432).unwrap());
    }
    let found = results(&body["query"], &body["max_results"], ["title", "url", "content"])?;
    reply(json!({"results": found, "answer": null}))
}

async fn serper(headers: HeaderMap, Json(body): Json<Value>) -> Reply {
    authorize(&headers, "x-api-key", "")?;
    if body["q"] == TROUBLE {
        return Ok(Html("<h1>Maintenance</h1>").into_response());
    }
    reply(json!({"organic": results(&body["q"], &body["num"], ["title", "link", "snippet"])?}))
}

async fn searxng(Query(fields): Query<Fields>) -> Reply {
    require(fields.get("format").is_some_and(|format| format == "json"))?;
    let query = json!(fields.get("q"));
    if query == TROUBLE {
        return reply(json!({"results": [], "unresponsive_engines": [["sample", "timeout"]]}));
    }
    let found = results(&query, &json!(20), ["title", "url", "content"])?;
    reply(json!({"results": found, "unresponsive_engines": []}))
}

async fn duckduckgo(headers: HeaderMap, form: String) -> Reply {
    require(
        headers.get("content-type").is_some_and(|it| it == "application/x-www-form-urlencoded"),
    )?;
    let Query(fields) =
        Query::<Fields>::try_from_uri(&format!("/?{form}").parse().unwrap()).unwrap();
    let query = fields.get("q").ok_or(StatusCode::BAD_REQUEST)?;
    if query == TROUBLE {
        return Ok((StatusCode::ACCEPTED, Html("<form id=challenge-form></form>")).into_response());
    }
    let title = query.replace('&', "&amp;").replace('<', "&lt;");
    let result = |n| {
        format!(
            "<div class='result web-result'><h2><a href='//duckduckgo.com/l/?uddg=https%3A%2F%2Fnews.example%2F{n}&amp;rut=1'>\
             {title} {n}</a></h2><a class=result__snippet><b>样例</b> 摘要</a></div>"
        )
    };
    let found: String = (1..=20).filter(|_| query != NOTHING).map(result).collect();
    Ok(Html(format!("<div id=links>{found}</div>")).into_response())
}

/// It knows two places called 朝阳.
async fn places(Query(fields): Query<Fields>) -> Reply {
    let place = |admin1, latitude| json!({"name": "朝阳", "country": "中国", "admin1": admin1, "latitude": latitude, "longitude": 120.5});
    match fields.get("name").map(String::as_str) {
        Some("朝阳") => reply(json!({"results": [place("北京", 40), place("辽宁", 41)]})),
        Some(TROUBLE) | None => Err(StatusCode::BAD_REQUEST),
        Some(_) => reply(json!({"generationtime_ms": 0.1})),
    }
}

/// It is as many degrees below zero as the place is north of 35°.
async fn forecast(Query(fields): Query<Fields>) -> Reply {
    let number = |name| fields.get(name)?.parse::<f64>().ok();
    let (latitude, days) =
        number("latitude").zip(number("forecast_days")).ok_or(StatusCode::BAD_REQUEST)?;
    require(number("longitude").is_some() && (1.0..=16.0).contains(&days))?;
    require(fields.get("timezone").is_some_and(|zone| zone == "auto"))?;
    let dates: Vec<_> = (1..=days as usize).map(|day| format!("2026-03-{day:02}")).collect();
    let mut body = json!({"current": {"time": "2026-03-01T14:30"}, "daily": {"time": dates}});
    for (part, names) in ["current", "daily"].map(|part| (part, fields.get(part))) {
        for name in names.ok_or(StatusCode::BAD_REQUEST)?.split(',') {
            let value = match name {
                "weather_code" => json!(73),
                "temperature_2m" => json!(35.0 - latitude),
                "temperature_2m_min" => json!(-8.5),
                "temperature_2m_max" => Value::Null,
                _ => return Err(StatusCode::BAD_REQUEST),
            };
            body[part][name] =
                if part == "daily" { vec![value; dates.len()].into() } else { value };
        }
    }
    reply(body)
}
