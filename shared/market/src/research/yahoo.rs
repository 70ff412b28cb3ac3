//! Yahoo's company summaries, which need a visitor's cookie and the crumb that goes with it.

use std::sync::Mutex;

use reqwest::StatusCode;
use reqwest::header::{COOKIE, SET_COOKIE};
use serde_json::Value;
use xclaw_finance::Symbol;

use super::json;
use crate::cache::lock;
use crate::fetch::{Host, Reply, encode};
pub(super) use crate::sources::yahoo::HOST;
use crate::{MarketData, SourceError};

const COOKIES: Host = Host { name: "fc.yahoo.com", ..HOST };
const CRUMBS: Host = Host { name: "query1.finance.yahoo.com", ..HOST };
const LONGEST_CRUMB: usize = 64;

/// Kept until Yahoo refuses it.
#[derive(Default)]
pub(crate) struct YahooSession(Mutex<Option<Pass>>);

#[derive(Clone)]
struct Pass {
    cookie: String,
    crumb: String,
}

/// For a Hong Kong or US company, whose spelling needs no escaping.
pub(super) fn ticker(symbol: &Symbol) -> String {
    crate::sources::yahoo::key(symbol).unwrap_or_else(|| symbol.to_string())
}

impl MarketData {
    /// An object with those of `modules` that Yahoo has.
    pub(super) async fn yahoo_summary(
        &self,
        symbol: &Symbol,
        modules: &str,
    ) -> Result<Option<Value>, SourceError> {
        let ticker = ticker(symbol);
        let ask = async |Pass { cookie, crumb }| {
            let target = format!(
                "/v10/finance/quoteSummary/{ticker}?formatted=false&modules={modules}&crumb={}",
                encode(&crumb)
            );
            self.fetcher.get_with(HOST, &target, &[(COOKIE, &cookie)], read_summary).await
        };
        let kept = lock(&self.yahoo.0).clone();
        if let Some(pass) = kept {
            match ask(pass).await {
                Err(SourceError::Status(401 | 403)) => {}
                answer => return answer,
            }
        }
        let pass = self.yahoo_pass().await?;
        *lock(&self.yahoo.0) = Some(pass.clone());
        ask(pass).await
    }

    async fn yahoo_pass(&self) -> Result<Pass, SourceError> {
        let cookie = self.fetcher.get_with(COOKIES, "/", &[], read_cookie).await?;
        let headers = [(COOKIE, cookie.as_str())];
        let crumb =
            self.fetcher.get_with(CRUMBS, "/v1/test/getcrumb", &headers, read_crumb).await?;
        Ok(Pass { cookie, crumb })
    }
}

/// The cookie comes with an error page.
fn read_cookie(reply: &Reply) -> Result<String, SourceError> {
    let set = reply.headers.get_all(SET_COOKIE).into_iter();
    let pairs: Vec<_> = set.filter_map(|value| value.to_str().ok()?.split(';').next()).collect();
    let cookie = json::some(pairs).map(|pairs| pairs.join("; "));
    cookie.ok_or_else(|| reply.text().err().unwrap_or(SourceError::Format))
}

fn read_crumb(reply: &Reply) -> Result<String, SourceError> {
    let crumb = reply.text()?;
    let fit = crumb.len() <= LONGEST_CRUMB && crumb.bytes().all(|byte| byte.is_ascii_graphic());
    fit.then(|| crumb.into()).ok_or(SourceError::Format)
}

fn read_summary(reply: &Reply) -> Result<Option<Value>, SourceError> {
    // Yahoo's own 404 means no data. Anyone else's, a relay's for one, does not.
    let denied = |body: Value| body["quoteSummary"]["error"]["code"] == "Not Found";
    if (reply.status == StatusCode::NOT_FOUND || reply.status.is_success())
        && json::object(&reply.body).is_ok_and(denied)
    {
        return Ok(None);
    }
    let summary =
        json::object(reply.text()?)?.pointer_mut("/quoteSummary/result/0").map(Value::take);
    summary.filter(Value::is_object).map(Some).ok_or(SourceError::Format)
}
