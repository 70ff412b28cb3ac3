//! A call: what was advised on one stock at one moment.

use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_core::settings::AnalysisMode;
use xclaw_finance::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Buy,
    Hold,
    /// No view, or a veto.
    Watch,
    Sell,
}

impl Action {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Buy => "买入",
            Self::Hold => "持有",
            Self::Watch => "观望",
            Self::Sell => "卖出",
        }
    }
}

/// It holds nothing personal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    /// A hash of the shared work that it came from, so the same call is recorded once.
    pub id: String,
    pub symbol: Symbol,
    pub name: String,
    pub mode: AnalysisMode,
    /// When a reader could first have seen it.
    pub made_at: Timestamp,
    /// The day of the newest price that it saw, and that price.
    pub date: Date,
    pub price: Decimal,
    pub action: Action,
    /// From 0 to 100.
    pub confidence: u8,
    pub vetoed: bool,
    pub entry: Option<Decimal>,
    pub stop: Option<Decimal>,
    pub target: Option<Decimal>,
    pub votes: Vec<Vote>,
}

/// One strategy's view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vote {
    /// Its `name`.
    pub strategy: String,
    pub action: Action,
    pub confidence: u8,
}
