//! Everything that is known of one stock at one moment, each part fetched at most once.

mod exhibits;
mod flags;
mod offered;
mod opening;
mod outside;
mod prices;
mod risk;
mod score;
mod shelf;
#[cfg(test)]
mod tests;
mod tools;
mod trend;

use std::sync::Arc;

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_finance::rules::{Commission, Rules};
use xclaw_finance::{Bar, Quote};
use xclaw_market::{History, Listing, MarketData};

pub(crate) use offered::offer;
pub(crate) use tools::NAMES as TOOLS;

pub(crate) struct Dossier {
    pub market: Arc<MarketData>,
    pub listing: Listing,
    /// Nothing from after this day is in it.
    pub as_of: Option<Date>,
    /// Daily bars, adjusted so that the newest close is the price that was traded.
    pub history: History,
    /// The newest price, and its day.
    pub price: Decimal,
    pub date: Date,
    /// That price in Chinese, with its currency, change, time and source, and any staleness or suspension.
    pub price_line: String,
    /// Whether `date`'s session is over.
    pub settled: bool,
    /// Its lot and its price limits.
    pub rules: Rules,
    commission: Commission,
    /// For the user and not the model: what else the symbol could have meant. Often empty.
    pub doubts: String,
    /// Never with `as_of`.
    pub quote: Option<Quote>,
    /// A whole session has closed since `date`.
    behind: bool,
    /// With today's name, which news is searched by.
    searched_as: Listing,
    shelf: shelf::Shelf,
}

/// One kind of evidence, in Chinese, for the model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exhibit {
    pub text: String,
    /// What could not be had, one short phrase each.
    pub missing: Vec<String>,
}

/// What code alone can tell of the risks. No stranger's words are in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    /// Each is a reason to veto, whatever the risk analyst says: a delisting warning, a suspension.
    pub grave: Vec<String>,
    pub others: Vec<String>,
}

impl Dossier {
    /// The day that it speaks of.
    fn day(&self) -> Date {
        self.as_of.unwrap_or_else(|| self.market.today(self.listing.symbol.market()))
    }

    /// The bars without those that only fill in a suspension.
    fn traded_bars(&self) -> Vec<Bar> {
        let all = &self.history.bars;
        all.iter()
            .zip(Bar::suspensions(all))
            .filter(|(_, idle)| !idle)
            .map(|(bar, _)| *bar)
            .collect()
    }
}
