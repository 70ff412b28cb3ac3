//! Price bars.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One day, week or month. Adjusted prices are not on any tick, so they are floats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    /// The exchange's date. A week or month is dated by its last trading day.
    pub date: Date,
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    /// In shares.
    pub volume: Option<u64>,
    /// In whole units of the security's currency, and never adjusted.
    pub amount: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BarFault {
    #[error("a price is not a positive number")]
    Price,
    #[error("the high is below the low")]
    HighBelowLow,
    #[error("the open or the close is outside the range from low to high")]
    OutsideRange,
}

impl Bar {
    /// Sources round each adjusted price by itself, which can push one just past another.
    const ROUNDING: f64 = 0.0011;

    /// For each of `bars`, whether it only fills in a day without trading. A volume of 0 means
    /// "unknown" where the price moved, or where no bar has any other.
    pub fn suspensions(bars: &[Self]) -> Vec<bool> {
        let counted = bars.iter().any(|bar| bar.volume > Some(0));
        bars.iter().map(|bar| counted && bar.volume == Some(0) && bar.high <= bar.low).collect()
    }

    pub fn check(&self) -> Result<(), BarFault> {
        let inside = |price: f64| {
            price >= self.low * (1.0 - Self::ROUNDING)
                && price <= self.high * (1.0 + Self::ROUNDING)
        };
        if ![self.open, self.high, self.low, self.close].iter().all(|p| p.is_finite() && *p > 0.0) {
            Err(BarFault::Price)
        } else if self.high < self.low {
            Err(BarFault::HighBelowLow)
        } else if !inside(self.open) || !inside(self.close) {
            Err(BarFault::OutsideRange)
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    #[default]
    Daily,
    Weekly,
    Monthly,
}

/// Which prices are moved so that dividends and splits leave no gap. Forward keeps the newest as
/// they traded, and backward the oldest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Adjust {
    None,
    #[default]
    Forward,
    Backward,
}
