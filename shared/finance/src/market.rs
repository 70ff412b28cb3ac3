//! The three markets and their exchanges.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{self, TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Market {
    Cn,
    Hk,
    Us,
}

impl Market {
    /// The time zone of the market's exchanges.
    pub fn time_zone(self) -> TimeZone {
        match self {
            Self::Cn | Self::Hk => TimeZone::fixed(tz::offset(8)),
            // The zone database is compiled in, so the lookup cannot fail.
            Self::Us => TimeZone::get("America/New_York").unwrap_or(TimeZone::unknown()),
        }
    }

    /// The date at the market's exchanges.
    pub fn date_at(self, time: Timestamp) -> Date {
        self.time_zone().to_datetime(time).date()
    }

    /// The date and time at the market's exchanges, as `2026-03-02 15:00`.
    pub fn minute_at(self, time: Timestamp) -> String {
        self.time_zone().to_datetime(time).strftime("%F %R").to_string()
    }

    /// The most days between two sessions: Spring Festival, Easter with Ching Ming, and a long
    /// weekend.
    pub(crate) fn longest_break(self) -> i64 {
        match self {
            Self::Cn => 11,
            Self::Hk => 6,
            Self::Us => 4,
        }
    }
}

/// Where a code is valid. The US exchanges share one set of tickers and count as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Exchange {
    Shanghai,
    Shenzhen,
    Beijing,
    HongKong,
    Us,
}

impl Exchange {
    pub fn market(self) -> Market {
        match self {
            Self::Shanghai | Self::Shenzhen | Self::Beijing => Market::Cn,
            Self::HongKong => Market::Hk,
            Self::Us => Market::Us,
        }
    }

    /// What follows the dot in a symbol.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Shanghai => "SH",
            Self::Shenzhen => "SZ",
            Self::Beijing => "BJ",
            Self::HongKong => "HK",
            Self::Us => "US",
        }
    }
}
