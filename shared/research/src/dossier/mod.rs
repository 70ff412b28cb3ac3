//! Everything that is known of one stock at one moment, each part fetched at most once.

mod opening;

use std::sync::Arc;

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_agent::Skill;
use xclaw_finance::Quote;
use xclaw_finance::rules::Rules;
use xclaw_market::{History, Listing, MarketData};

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
    /// For the user and not the model: what else the symbol could have meant. Often empty.
    pub doubts: String,
    /// Never with `as_of`.
    pub quote: Option<Quote>,
    /// With today's name, which news is searched by.
    searched_as: Listing,
}

/// One kind of evidence, in Chinese, for the model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exhibit {
    pub text: String,
    /// What could not be had, one short phrase each.
    pub missing: Vec<String>,
}

/// What code alone can tell of the risks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    /// Each is a reason to veto, whatever the risk analyst says: a delisting warning, a suspension.
    pub grave: Vec<String>,
    pub others: Vec<String>,
}

impl Dossier {
    /// What the analysts' tool called `name` gives. `None` if there is no such tool.
    pub(crate) async fn exhibit(&self, _name: &str) -> Option<Exhibit> {
        None
    }

    /// Those of the analysts' tools that `names` lists, all bound to this stock and moment.
    pub(crate) fn tools(self: &Arc<Self>, _names: &[&str]) -> Skill {
        Skill::new("dossier")
    }

    pub(crate) async fn flags(&self) -> Flags {
        Flags::default()
    }
}
