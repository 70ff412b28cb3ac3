//! Statements, news, reports, rankings and macro series, all synthetic. A request that lacks a
//! parameter which the real host needs gets a 404.

pub(super) mod boards;
pub(super) mod filings;
pub(super) mod stories;
pub(super) mod yahoo;

use axum::http::{HeaderMap, header};
use jiff::{SignedDuration, Timestamp};

use super::{Asked, MarketServer, answer};

pub const DATACENTER: &str = "datacenter-web.eastmoney.com";
pub const SINA_STATEMENTS: &str = "quotes.sina.cn";
pub const ARTICLES: &str = "search-api-web.eastmoney.com";
pub const FLASHES: &str = "np-weblist.eastmoney.com";
pub const NOTICES: &str = "np-anotice-stock.eastmoney.com";
pub const SZSE: &str = "www.szse.cn";
pub const REPORTS: &str = "reportapi.eastmoney.com";
pub const TOPICS: &str = "push2ex.eastmoney.com";
pub const EASTMONEY_DELAYED: &str = "push2delay.eastmoney.com";
pub const TENCENT_SECTORS: &str = "proxy.finance.qq.com";
pub const SINA_SECTORS: &str = "vip.stock.finance.sina.com.cn";
pub const TONGHUASHUN: &str = "data.10jqka.com.cn";
pub const YAHOO_COOKIE: &str = "fc.yahoo.com";
pub const YAHOO_CRUMB: &str = "query1.finance.yahoo.com";

impl MarketServer {
    /// The sound reply to the first request so far that went to `host` and holds `piece`.
    pub async fn reply_to(&self, host: &str, piece: &str) -> Vec<u8> {
        let mut requests = self.requests().into_iter();
        let request = requests.find(|it| it.host == host && it.target.contains(piece)).unwrap();
        let asked = Asked {
            rest: &request.target,
            headers: &HeaderMap::new(),
            body: br#"{"stock": ["000001"], "channelCode": ["listedNotice_disc"]}"#,
            time: self.script().time.unwrap_or_else(Timestamp::now),
        };
        let headers = HeaderMap::from_iter([
            (header::COOKIE, yahoo::pass(&asked).0.parse().unwrap()),
            (header::CONTENT_TYPE, "application/json".parse().unwrap()),
        ]);
        let reply = answer(host, &Asked { headers: &headers, ..asked }).unwrap();
        axum::body::to_bytes(reply.into_body(), usize::MAX).await.unwrap().into()
    }
}

impl Asked<'_> {
    fn require(&self, parameters: &[(&str, &str)]) -> Option<()> {
        let given = |(name, value): &(&str, &str)| self.parameter(name).as_deref() == Some(value);
        parameters.iter().all(given).then_some(())
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.parameter(name)?.parse().ok()
    }

    fn ago(&self, hours: i64) -> Timestamp {
        self.time - SignedDuration::from_hours(hours)
    }

    fn beijing(&self, hours_ago: i64, format: &str) -> String {
        self.ago(hours_ago).in_tz("Asia/Shanghai").unwrap().strftime(format).to_string()
    }
}
