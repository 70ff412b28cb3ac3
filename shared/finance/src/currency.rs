//! Currencies, and the rates between them.

use std::fmt;

use jiff::Timestamp;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Currency {
    Cny,
    // The yuan as traded offshore. Only exchange rates tell it from `Cny`.
    Cnh,
    Hkd,
    Usd,
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cny => "CNY",
            Self::Cnh => "CNH",
            Self::Hkd => "HKD",
            Self::Usd => "USD",
        })
    }
}

/// One unit of `base` costs `rate` units of `quote`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExchangeRate {
    pub base: Currency,
    pub quote: Currency,
    pub rate: Decimal,
    pub prev_close: Option<Decimal>,
    pub as_of: Timestamp,
}

impl ExchangeRate {
    /// Older than a long weekend explains.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        now.duration_since(self.as_of).as_hours() > 4 * 24
    }
}
