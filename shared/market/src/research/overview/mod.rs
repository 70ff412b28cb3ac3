//! A market at a glance.

mod breadth;
mod rankings;

use std::time::Duration;

use encoding_rs::UTF_8;
use futures::future::{OptionFuture, join, join3};
use serde::Serialize;
use xclaw_finance::{Age, Currency, Market, Quote, Symbol};

pub use breadth::Breadth;
pub use rankings::{Mover, Ranking};

use super::{Fetched, Figure, Gap, Moment, Part};
use crate::fetch::Host;
use crate::{Failure, MarketData, MarketError, Source, Sourced};

const LIFETIME: Duration = Duration::from_secs(60);
const REFERER: &str = "https://quote.eastmoney.com/";
const PUSH: Host = Host { name: "push2.eastmoney.com", referer: REFERER, encoding: UTF_8 };
pub(super) const TOPICS: Host = Host { name: "push2ex.eastmoney.com", ..PUSH };
/// Not a secret: Eastmoney's own pages send it for every visitor.
pub(super) const TOPIC_QUERY: &str = "ut=7eea3edcaed734bea9cbfc24409ed989&dpt=wz.ztzt";
/// The indices that each cover a whole exchange.
const COMPOSITES: [&str; 2] = ["000001.SH", "399106.SZ"];

/// All but the indices are for the mainland only.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overview {
    pub market: Market,
    pub indices: Vec<IndexLevel>,
    pub turnover: Option<Turnover>,
    pub breadth: Option<Fetched<Breadth>>,
    pub sectors: Option<Fetched<Ranking>>,
    pub stocks: Option<Fetched<Ranking>>,
    pub missing: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct IndexLevel {
    pub symbol: Symbol,
    pub name: String,
    pub level: Option<Figure>,
    pub change_pct: Option<Figure>,
    pub as_of: Moment,
    pub age: Age,
    pub source: Source,
}

/// Shanghai and Shenzhen together, so far that day.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Turnover {
    pub amount: Figure,
    pub currency: Currency,
    pub as_of: Moment,
    pub sources: Vec<Source>,
}

type Quoted = Result<Sourced<Quote>, MarketError>;

fn indices(market: Market) -> &'static [&'static str] {
    match market {
        Market::Cn => {
            &["000001.SH", "399001.SZ", "399006.SZ", "000300.SH", "000688.SH", "899050.BJ"]
        }
        Market::Hk => &["HSI.HK", "HSTECH.HK", "HSCEI.HK"],
        Market::Us => &["DJI.US", "SPX.US", "IXIC.US"],
    }
}

impl Overview {
    /// Those that it has when nothing is missing.
    pub fn indices_of(market: Market) -> impl Iterator<Item = Symbol> {
        indices(market).iter().filter_map(|symbol| symbol.parse().ok())
    }
}

impl MarketData {
    /// Of the default market unless one is given. `ranked` adds the best and worst sectors and stocks.
    pub async fn overview(&self, market: Option<Market>, ranked: bool) -> Overview {
        let market = market.unwrap_or(self.default_market);
        let mainland = market == Market::Cn;
        let shown = indices(market);
        let wanted = shown.iter().chain(COMPOSITES.iter().filter(|_| mainland));
        let symbols: Vec<Symbol> = wanted.filter_map(|symbol| symbol.parse().ok()).collect();
        let breadth = mainland.then(|| self.breadth());
        let rankings = (mainland && ranked).then(|| join(self.sectors(), self.movers()));
        let (breadth, rankings) = (OptionFuture::from(breadth), OptionFuture::from(rankings));
        let (quotes, breadth, rankings) = join3(self.quotes(&symbols), breadth, rankings).await;

        let mut missing = Vec::new();
        let (levels, composites) = quotes.split_at(shown.len().min(quotes.len()));
        let levels = symbols.into_iter().zip(levels).map(|(it, quote)| self.level(it, quote));
        let (sectors, stocks) = rankings.unzip();
        Overview {
            market,
            indices: levels.filter_map(|level| Gap::note(level, &mut missing)).collect(),
            turnover: mainland.then(|| Gap::note(turnover(composites), &mut missing)).flatten(),
            breadth: breadth.and_then(|breadth| Gap::note(breadth, &mut missing)),
            sectors: sectors.and_then(|sectors| Gap::note(sectors, &mut missing)),
            stocks: stocks.and_then(|stocks| Gap::note(stocks, &mut missing)),
            missing,
        }
    }

    fn level(&self, symbol: Symbol, quoted: &Quoted) -> Result<IndexLevel, Gap> {
        let Ok(Sourced { source, value: quote }) = quoted else {
            return Err(Gap { part: Part::Index(symbol), failures: failures(quoted) });
        };
        Ok(IndexLevel {
            name: quote.name.clone(),
            level: quote.price.map(Figure),
            change_pct: quote.change_pct().map(Figure),
            as_of: Moment::new(quote.as_of, symbol.market()),
            age: self.calendar.age(quote, self.now()),
            source: *source,
            symbol,
        })
    }
}

fn failures(quoted: &Quoted) -> Vec<Failure> {
    match quoted {
        Err(
            MarketError::Unavailable(failures) | MarketError::NotFound { unanswered: failures },
        ) => failures.clone(),
        _ => Vec::new(),
    }
}

/// One exchange alone, or two on different days, would pass for the whole.
fn turnover(composites: &[Quoted]) -> Result<Turnover, Gap> {
    let sum = || {
        let [Ok(shanghai), Ok(shenzhen)] = composites else { return None };
        let [one, other] = [shanghai, shenzhen].map(|it| Moment::new(it.value.as_of, Market::Cn));
        let amount = |it: &Sourced<Quote>| Some(Figure(it.value.amount?).positive()?.0);
        let amount = Figure(amount(shanghai)?.checked_add(amount(shenzhen)?)?);
        let mut sources = vec![shanghai.source, shenzhen.source];
        sources.dedup();
        let turnover = Turnover { amount, currency: Currency::Cny, as_of: one.min(other), sources };
        (one.date() == other.date()).then_some(turnover)
    };
    sum().ok_or_else(|| {
        let failures = composites.iter().map(failures).find(|failures| !failures.is_empty());
        Gap { part: Part::Turnover, failures: failures.unwrap_or_default() }
    })
}
