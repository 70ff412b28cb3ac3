//! Analysts' reports, ratings and price targets.

use std::time::Duration;

use encoding_rs::UTF_8;
use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::{Market, Symbol};

use super::json::{self, Field};
use super::part::Attempt;
use super::{Fetched, Figure, Gap, Part, datacenter, document, is_company, yahoo};
use crate::fetch::Host;
use crate::{MarketData, Source, SourceError};

const HOST: Host =
    Host { name: "reportapi.eastmoney.com", referer: datacenter::REFERER, encoding: UTF_8 };
const MODULES: &str = "price,financialData,recommendationTrend,upgradeDowngradeHistory";
const LIFETIME: Duration = Duration::from_secs(30 * 60);
const MOST: usize = 50;
const TITLE_CHARS: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// The first day searched.
    pub since: Date,
    /// Of the targets and earnings forecasts.
    pub currency: Option<String>,
    /// How many the source has since then, which can be more than it gave.
    pub total: Option<u32>,
    /// Newest first. For Hong Kong and the US they are ratings, with no title.
    pub reports: Vec<Report>,
    /// Hong Kong and the US only.
    pub consensus: Option<Consensus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub date: Date,
    pub firm: String,
    pub title: Option<String>,
    pub rating: Option<String>,
    pub previous_rating: Option<String>,
    pub target_low: Option<Figure>,
    pub target_high: Option<Figure>,
    /// The year that the first of `eps_forecasts` is for, when the source says.
    pub forecast_year: Option<u32>,
    /// For the source's "this year", and the two after it.
    pub eps_forecasts: [Option<Figure>; 3],
    pub url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Consensus {
    pub strong_buy: Option<u32>,
    pub buy: Option<u32>,
    pub hold: Option<u32>,
    pub sell: Option<u32>,
    pub strong_sell: Option<u32>,
    pub target_mean: Option<Figure>,
    pub target_low: Option<Figure>,
    pub target_high: Option<Figure>,
}

impl MarketData {
    /// Up to 50 from the last `days`. `None` for an index, a mainland fund or a bond.
    pub async fn analyst_reports(
        &self,
        symbol: &Symbol,
        days: u16,
    ) -> Option<Result<Fetched<Coverage>, Gap>> {
        let today = self.today(symbol.market());
        let since = today.saturating_sub(i32::from(days).days());
        let attempt = match symbol.market() {
            _ if !is_company(symbol) => return None,
            Market::Cn => {
                let target = format!(
                    "/report/list?qType=0&code={}&beginTime={since}&endTime={}&pageNo=1\
                     &pageSize={MOST}&industryCode=*&industry=*&rating=*&ratingChange=*",
                    symbol.code(),
                    today.saturating_add(1.day())
                );
                let read = move |reply: &str| read_eastmoney(reply, symbol, since);
                self.attempt(Source::Eastmoney, HOST, target, read)
            }
            market => Attempt::new(Source::Yahoo, yahoo::HOST, async move {
                let summary = self.yahoo_summary(symbol, MODULES).await?;
                Ok(summary.and_then(|summary| from_yahoo(&summary, market, since)))
            }),
        };
        Some(self.part(Part::Reports, &format!("{symbol}/{since}"), LIFETIME, vec![attempt]).await)
    }
}

impl Coverage {
    fn tidy(mut self) -> Option<Self> {
        self.reports.retain(|report| report.date >= self.since);
        self.reports.sort_by_key(|report| std::cmp::Reverse(report.date));
        self.reports.truncate(MOST);
        (!self.reports.is_empty() || self.consensus.is_some()).then_some(self)
    }
}

fn price(field: &Value) -> Option<Figure> {
    field.figure()?.rounded().positive()
}

fn read_eastmoney(
    reply: &str,
    symbol: &Symbol,
    since: Date,
) -> Result<Option<Coverage>, SourceError> {
    let reply = json::object(reply)?;
    let report = |row: &Value| {
        let eps = |year| row[format!("predict{year}Eps")].figure()?.nonzero();
        let report = Report {
            date: row["publishDate"].date()?,
            firm: row["orgSName"].name()?,
            title: row["title"].prose(TITLE_CHARS),
            rating: row["emRatingName"].name(),
            previous_rating: row["lastEmRatingName"].name(),
            target_low: price(&row["indvAimPriceL"]),
            target_high: price(&row["indvAimPriceT"]),
            forecast_year: reply["currentYear"].count(),
            eps_forecasts: ["ThisYear", "NextYear", "NextTwoYear"].map(eps),
            url: document("H3", &row["infoCode"]),
        };
        (row["stockCode"] == symbol.code()).then_some(report)
    };
    let reports = json::rows(&reply["data"], report)?.unwrap_or_default();
    let (currency, total) = (Some("CNY".into()), reply["hits"].count());
    Ok(Coverage { since, currency, total, reports, consensus: None }.tidy())
}

fn from_yahoo(summary: &Value, market: Market, since: Date) -> Option<Coverage> {
    let list = |module: &str, key: &str| summary[module][key].as_array().into_iter().flatten();
    let rating = |row: &Value| {
        Some(Report {
            date: row["epochGradeDate"].epoch(market)?.date(),
            firm: row["firm"].name()?,
            rating: row["toGrade"].name(),
            previous_rating: row["fromGrade"].name(),
            ..Report::default()
        })
    };
    let ratings = list("upgradeDowngradeHistory", "history").filter_map(rating);
    let reports: Vec<_> = ratings.filter(|report| report.date >= since).collect();
    let month = list("recommendationTrend", "trend").find(|trend| trend["period"] == "0m");
    let votes = ["strongBuy", "buy", "hold", "sell", "strongSell"].map(|key| month?[key].count());
    // Five zeros are how Yahoo writes that it has no ratings.
    let rated = votes.iter().flatten().any(|votes| *votes > 0);
    let [strong_buy, buy, hold, sell, strong_sell] = votes.map(|votes| votes.filter(|_| rated));
    let [target_mean, target_low, target_high] = ["Mean", "Low", "High"]
        .map(|it| price(&summary["financialData"][format!("target{it}Price")]));
    let consensus = Consensus {
        strong_buy,
        buy,
        hold,
        sell,
        strong_sell,
        target_mean,
        target_low,
        target_high,
    };
    let coverage = Coverage {
        since,
        // Targets are in the currency traded in, unlike the rest of their module.
        currency: summary["price"]["currency"].currency(),
        total: reports.len().try_into().ok(),
        reports,
        consensus: (consensus != Consensus::default()).then_some(consensus),
    };
    coverage.tidy()
}
