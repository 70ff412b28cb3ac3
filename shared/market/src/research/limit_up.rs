//! The mainland stocks that stand at their upper limit.

use std::collections::HashSet;
use std::time::Duration;

use encoding_rs::UTF_8;
use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::{Market, Symbol};

use super::json::{self, Field};
use super::overview::{TOPIC_QUERY, TOPICS};
use super::part::Attempt;
use super::{Fetched, Figure, Gap, Part};
use crate::fetch::Host;
use crate::{MarketData, Source, SourceError};

const TONGHUASHUN: Host =
    Host { name: "data.10jqka.com.cn", referer: "https://data.10jqka.com.cn/", encoding: UTF_8 };
const TONGHUASHUN_FIELDS: &str =
    "199112,10,9001,330323,330324,330325,9002,330329,133971,133970,1968584,3475914,9003,9004";
const LIFETIME: Duration = Duration::from_secs(60);
const PAGE: usize = 200;
const PAGES: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitUpPool {
    pub date: Date,
    /// By the source's count, which can exceed the stocks that it lists.
    pub total: usize,
    /// The longest streak first, then the earliest to reach the limit.
    pub stocks: Vec<LimitUp>,
}

/// Money is in yuan, and times are Beijing's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitUp {
    pub symbol: Symbol,
    pub name: String,
    pub price: Option<Figure>,
    pub change_pct: Option<Figure>,
    /// Days in a row at the limit, this one included.
    pub streak: Option<u32>,
    pub first_sealed: Option<Time>,
    /// How often it came off the limit that day.
    pub breaks: Option<u32>,
    /// The unfilled bids at the limit.
    pub sealing_amount: Option<Figure>,
    pub amount: Option<Figure>,
    pub industry: Option<String>,
    pub reason: Option<String>,
}

struct Page {
    total: Option<u32>,
    /// Unreadable rows included.
    rows: usize,
    stocks: Vec<LimitUp>,
}

type Read = fn(&str, Date) -> Result<Option<Page>, SourceError>;

impl MarketData {
    /// For a trading day.
    pub async fn limit_up_pool(&self, date: Date) -> Result<Fetched<LimitUpPool>, Gap> {
        let day = &date.strftime("%Y%m%d").to_string();
        let eastmoney = |page| {
            format!(
                "/getTopicZTPool?{TOPIC_QUERY}&Pageindex={page}&pagesize={PAGE}&sort=fbt:asc\
                 &date={day}"
            )
        };
        let tonghuashun = |page| {
            format!(
                "/dataapi/limit_up/limit_up_pool?page={}&limit={PAGE}&filter=HS,GEM2STAR\
                 &order_field=330324&order_type=0&date={day}&field={TONGHUASHUN_FIELDS}",
                page + 1
            )
        };
        let attempts = vec![
            Attempt::new(
                Source::Eastmoney,
                TOPICS,
                self.pool(TOPICS, eastmoney, date, read_eastmoney),
            ),
            Attempt::new(
                Source::Tonghuashun,
                TONGHUASHUN,
                self.pool(TONGHUASHUN, tonghuashun, date, read_tonghuashun),
            ),
        ];
        self.part(Part::LimitUp, day, LIFETIME, attempts).await
    }

    async fn pool(
        &self,
        host: Host,
        target: impl Fn(usize) -> String,
        date: Date,
        read: Read,
    ) -> Result<Option<LimitUpPool>, SourceError> {
        let (mut stocks, mut rows, mut total) = (Vec::new(), 0, None);
        for page in 0..PAGES {
            let page = self.fetcher.get(host, &target(page), |reply| read(reply, date)).await?;
            let Some(page) = page else { break };
            (rows, total) = (rows + page.rows, page.total.map(|total| total as usize));
            stocks.extend(page.stocks);
            if page.rows < PAGE || total.is_some_and(|total| rows >= total) {
                break;
            }
        }
        // During a session the list shifts between pages.
        let mut seen = HashSet::new();
        stocks.retain(|stock| seen.insert(stock.symbol.clone()));
        stocks
            .sort_by_key(|it| (std::cmp::Reverse(it.streak), it.first_sealed.unwrap_or(Time::MAX)));
        let total = total.unwrap_or_default().max(stocks.len());
        Ok(json::some(stocks).map(|stocks| LimitUpPool { date, total, stocks }))
    }
}

fn page(
    list: &Value,
    total: &Value,
    stock: impl FnMut(&Value) -> Option<LimitUp>,
) -> Result<Option<Page>, SourceError> {
    let rows = list.as_array().map_or(0, Vec::len);
    Ok(json::rows(list, stock)?.map(|stocks| Page { total: total.count(), rows, stocks }))
}

fn positive(field: &Value) -> Option<Figure> {
    field.figure()?.positive()
}

fn read_eastmoney(reply: &str, date: Date) -> Result<Option<Page>, SourceError> {
    let Some(data) = json::data(reply)? else { return Ok(None) };
    // `qdate` is the newest day that the source has, so the pool cannot be of a later one.
    if data["qdate"].date().ok_or(SourceError::Format)? < date {
        return Ok(None);
    }
    page(&data["pool"], &data["tc"], |row| {
        // 92500 is 09:25:00.
        let clock = |digits: u32| Time::strptime("%H%M%S", format!("{digits:06}")).ok();
        Some(LimitUp {
            symbol: json::stock(row["c"].as_str()?)?,
            name: row["n"].name()?,
            price: positive(&row["p"]).map(|it| Figure((it.0 / Decimal::ONE_THOUSAND).normalize())),
            change_pct: row["zdp"].figure().map(Figure::rounded),
            streak: row["lbc"].count().filter(|days| *days > 0),
            first_sealed: row["fbt"].count().filter(|digits| *digits > 0).and_then(clock),
            breaks: row["zbc"].count(),
            sealing_amount: positive(&row["fund"]),
            amount: positive(&row["amount"]),
            industry: row["hybk"].name(),
            reason: None,
        })
    })
}

fn read_tonghuashun(reply: &str, date: Date) -> Result<Option<Page>, SourceError> {
    let data = &json::object(reply)?["data"];
    let sealed = |row: &Value| row["first_limit_up_time"].epoch(Market::Cn);
    if sealed(&data["info"][0]).is_some_and(|time| time.date() != date) {
        return Ok(None);
    }
    page(&data["info"], &data["page"]["total"], |row| {
        Some(LimitUp {
            symbol: json::stock(row["code"].as_str()?)?,
            name: row["name"].name()?,
            price: positive(&row["latest"]),
            change_pct: row["change_rate"].figure().map(Figure::rounded),
            streak: None,
            first_sealed: sealed(row)
                .map(|it| Market::Cn.time_zone().to_datetime(it.timestamp()).time()),
            breaks: None,
            sealing_amount: None,
            amount: None,
            industry: None,
            reason: row["reason_type"].name(),
        })
    })
}
