//! A stand-in for the market data hosts, reached as a relay: `<url>/HOST/PATH?QUERY`.
//!
//! It shares no code with the product's parsers, and every figure it makes up is synthetic.

mod bars;
mod days;
mod eastmoney_quotes;
mod quotes;
pub mod research;
mod search;
mod securities;
mod yahoo_chart;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use jiff::Timestamp;

pub use days::{DIVIDEND_DAY, SPLIT_DAY};
pub use securities::{CROWD, MOUTAI_PREV_CLOSE, MOUTAI_PRICE, MOUTAI_VOLUME};

use self::research::{boards, filings, stories, yahoo};
use crate::{Gate, Server};

pub const TENCENT: &str = "qt.gtimg.cn";
pub const SINA: &str = "hq.sinajs.cn";
pub const TENCENT_SEARCH: &str = "smartbox.gtimg.cn";
pub const SINA_SEARCH: &str = "suggest3.sinajs.cn";
pub const EASTMONEY_SEARCH: &str = "searchapi.eastmoney.com";
pub const TENCENT_BARS: [&str; 3] = ["web.ifzq.gtimg.cn", "ifzq.gtimg.cn", "proxy.finance.qq.com"];
pub const SINA_BARS: &str = "money.finance.sina.com.cn";
pub const SINA_FACTORS: &str = "finance.sina.com.cn";
pub const EASTMONEY: &str = "push2.eastmoney.com";
pub const EASTMONEY_BARS: &str = "push2his.eastmoney.com";
pub const YAHOO: &str = "query2.finance.yahoo.com";

/// The host, the start of the path, and what answers. The first that fits is used.
const ROUTES: &[(&str, &str, Handler)] = &[
    (research::DATACENTER, "/api/data/v1/get?", filings::datacenter),
    (research::SINA_STATEMENTS, "/cn/api/openapi.php/CompanyFinanceService.", filings::sina),
    (research::ARTICLES, "/search/jsonp?", stories::articles),
    (research::FLASHES, "/comm/web/getFastNewsList?", stories::flashes),
    (research::NOTICES, "/api/security/ann?", stories::notices),
    (research::SZSE, "/api/disc/announcement/annList", stories::szse),
    (research::REPORTS, "/report/list?", stories::reports),
    (research::TOPICS, "/getTopicZDFenBu?", boards::breadth),
    (research::TOPICS, "/getTopicZTPool?", boards::eastmoney_pool),
    (research::TONGHUASHUN, "/dataapi/limit_up/limit_up_pool?", boards::tonghuashun_pool),
    (EASTMONEY, "/api/qt/ulist.np/get?", boards::counts),
    (EASTMONEY, "/api/qt/clist/get?", boards::list),
    (research::EASTMONEY_DELAYED, "/api/qt/clist/get?", boards::list),
    (research::SINA_SECTORS, "/q/view/newSinaHy.php", boards::sina_sectors),
    (research::YAHOO_COOKIE, "/", yahoo::cookie),
    (research::YAHOO_CRUMB, "/v1/test/getcrumb", yahoo::crumb),
    (YAHOO, "/v10/finance/quoteSummary/", yahoo::summary),
    (YAHOO, "/ws/fundamentals-timeseries/v1/finance/timeseries/", yahoo::timeseries),
    (YAHOO, "/v1/finance/search?", yahoo::news),
    (TENCENT_BARS[2], "/ifzqgtimg/appstock/app/mktHs/rank?", boards::tencent_sectors),
    (TENCENT, "/q=", |it| gbk(quotes::tencent(it.rest, it.time))),
    (SINA, "/list=", |it| gbk(quotes::sina(it.rest, it.time))),
    (TENCENT_SEARCH, "/s3/?", |it| utf8(search::tencent(&it.parameter("q")?))),
    (SINA_SEARCH, "/suggest/", |it| {
        gbk(search::sina(&it.parameter("key")?, &it.parameter("type")?))
    }),
    (EASTMONEY_SEARCH, "/api/suggest/get?", |it| utf8(search::eastmoney(&it.parameter("input")?))),
    (TENCENT_BARS[0], "/appstock/app/", bars::tencent),
    (TENCENT_BARS[1], "/appstock/app/", bars::tencent),
    (TENCENT_BARS[2], "/ifzqgtimg/appstock/app/", bars::tencent),
    (SINA_BARS, "/quotes_service/api/json_v2.php/CN_MarketData.getKLineData?", bars::sina),
    (SINA_FACTORS, "/realstock/company/", bars::sina_factors),
    (EASTMONEY_BARS, "/api/qt/stock/kline/get?", bars::eastmoney),
    (EASTMONEY, "/api/qt/stock/get?", eastmoney_quotes::single),
    (EASTMONEY, "/api/qt/ulist.np/get?", eastmoney_quotes::list),
    (YAHOO, "/v8/finance/chart/", yahoo_chart::answer),
];

/// `None` is a 404.
type Handler = fn(&Asked) -> Option<Response>;

struct Asked<'a> {
    /// What follows the route's start, still percent-encoded.
    rest: &'a str,
    headers: &'a HeaderMap,
    body: &'a [u8],
    time: Timestamp,
}

impl Asked<'_> {
    fn parameter(&self, name: &str) -> Option<String> {
        let query = self.rest.split_once('?').map_or(self.rest, |(_, query)| query);
        let url = reqwest::Url::parse(&format!("x:?{query}")).ok()?;
        url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

fn gbk(text: String) -> Option<Response> {
    Some(encoding_rs::GBK.encode(&text).0.into_owned().into_response())
}

fn utf8(text: impl ToString) -> Option<Response> {
    Some(text.to_string().into_response())
}

/// A way for a host to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    DropConnection,
    /// A firewall's page, with status 200.
    Html,
    /// No body, with status 200.
    Empty,
    Status(u16),
    /// No answer, ever.
    Stall,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarketRequest {
    pub host: String,
    /// The path and query, still percent-encoded.
    pub target: String,
}

pub struct MarketServer {
    server: Server,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    requests: Vec<MarketRequest>,
    faults: HashMap<String, Fault>,
    replays: HashMap<String, Vec<u8>>,
    gate: Option<Gate>,
    time: Option<Timestamp>,
}

impl MarketServer {
    pub async fn start() -> Self {
        let script = Arc::default();
        let router = Router::new().fallback(relay).with_state(Arc::clone(&script));
        Self { server: Server::start(router).await, script }
    }

    /// The value for `market_relay_url`.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<MarketRequest> {
        self.script().requests.clone()
    }

    /// Drops the requests so far, so that a long run does not grow.
    pub fn forget(&self) -> &Self {
        self.script().requests.clear();
        self
    }

    /// Makes `host` fail until it is restored.
    pub fn fail(&self, host: &str, fault: Fault) -> &Self {
        self.script().faults.insert(host.into(), fault);
        self
    }

    /// Makes every host fail, but for those in `spared`.
    pub fn fail_all_but(&self, spared: &[&str], fault: Fault) -> &Self {
        for (host, ..) in ROUTES.iter().filter(|(host, ..)| !spared.contains(host)) {
            self.fail(host, fault);
        }
        self
    }

    /// Makes `host` answer every acceptable request with `body` until it is restored. The start of
    /// a path may follow the host, to leave its other paths alone.
    pub fn replay(&self, host: &str, body: impl Into<Vec<u8>>) -> &Self {
        self.script().replays.insert(host.into(), body.into());
        self
    }

    /// Ends a fault or a replay.
    pub fn restore(&self, host: &str) -> &Self {
        let mut script = self.script();
        script.faults.remove(host);
        script.replays.remove(host);
        self
    }

    /// Keeps every reply back until `gate` opens. The product gives a source a few seconds only.
    pub fn hold(&self, gate: Gate) -> &Self {
        self.script().gate = Some(gate);
        self
    }

    /// Stamps quotes with this RFC 3339 time instead of the present.
    pub fn stamp(&self, time: &str) -> &Self {
        self.script().time = Some(time.parse().unwrap());
        self
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }
}

async fn relay(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let whole = uri.path_and_query().unwrap().as_str().trim_start_matches('/');
    let (host, target) = whole.split_at(whole.find('/').unwrap_or(whole.len()));
    let (gate, fault, replay, time) = {
        let mut script = script.lock().unwrap();
        script.requests.push(MarketRequest { host: host.into(), target: target.into() });
        let replay = script.replays.iter().find(|(start, _)| whole.starts_with(*start));
        let (fault, replay) = (script.faults.get(host), replay.map(|(_, body)| body));
        (script.gate.clone(), fault.copied(), replay.cloned(), script.time)
    };
    if let Some(gate) = gate {
        gate.pass().await;
    }
    if let Some(fault) = fault {
        return fail(fault).await;
    }
    let asked = Asked {
        rest: target,
        headers: &headers,
        body: &body,
        time: time.unwrap_or_else(Timestamp::now),
    };
    (refuse(host, asked.headers))
        .or_else(|| replay.map(IntoResponse::into_response))
        .or_else(|| answer(host, &asked))
        .unwrap_or_else(|| (StatusCode::NOT_FOUND, Html("<html>Not Found</html>")).into_response())
}

async fn fail(fault: Fault) -> Response {
    let page = Html("<!DOCTYPE html><html><script>var id=\"7\";</script>Blocked</html>");
    match fault {
        Fault::DropConnection => {
            let broken = async { Err::<Vec<u8>, _>(std::io::Error::other("dropped")) };
            Body::from_stream(futures::stream::once(broken)).into_response()
        }
        Fault::Html => page.into_response(),
        Fault::Empty => ().into_response(),
        Fault::Status(status) => (StatusCode::from_u16(status).unwrap(), page).into_response(),
        Fault::Stall => std::future::pending().await,
    }
}

fn refuse(host: &str, headers: &HeaderMap) -> Option<Response> {
    let starts = |name, start: &str| {
        headers.get(name).is_some_and(|v| v.as_bytes().starts_with(start.as_bytes()))
    };
    let browser = starts(header::USER_AGENT, "Mozilla/");
    let referred = starts(header::REFERER, "https://finance.sina.com.cn");
    if host == TENCENT && !browser {
        Some(quotes::NO_MATCH.into_response())
    } else if !browser || (host.contains("sina") && !referred) {
        Some((StatusCode::FORBIDDEN, "Forbidden").into_response())
    } else {
        None
    }
}

fn answer(host: &str, asked: &Asked) -> Option<Response> {
    ROUTES.iter().filter(|(name, ..)| *name == host).find_map(|(_, start, handler)| {
        handler(&Asked { rest: asked.rest.strip_prefix(start)?, ..*asked })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_client_without_the_usual_headers_is_turned_away() {
        let server = MarketServer::start().await;
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let tencent = client.get(format!("{}/{TENCENT}/q=sh600519", server.url()));
        assert_eq!(tencent.send().await.unwrap().text().await.unwrap(), quotes::NO_MATCH);
        let sina = client.get(format!("{}/{SINA}/list=sh600519", server.url()));
        let sina = sina.header(header::USER_AGENT, "Mozilla/5.0").send().await.unwrap();
        assert_eq!(sina.status(), StatusCode::FORBIDDEN);
    }
}
