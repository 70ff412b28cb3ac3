//! Numbers and times that serialise as programs expect them.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use xclaw_finance::Market;

/// A decimal that is a number in JSON, where a `Decimal` is a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Figure(pub Decimal);

impl Figure {
    /// No real figure comes near this, and anything below it can be scaled without overflow.
    const LARGEST: u64 = 10u64.pow(17);

    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let number = text.parse().or_else(|_| Decimal::from_scientific(text)).ok()?;
        (number.abs() < Self::LARGEST.into()).then(|| Self(number.normalize()))
    }

    /// To two places, as ratios are published.
    pub(super) fn rounded(self) -> Self {
        Self(self.0.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero).normalize())
    }

    pub(super) fn times(self, unit: u64) -> Option<Self> {
        Some(Self(self.0.checked_mul(unit.into())?.normalize()))
    }

    /// In per cent. A share of nothing, or of a loss, has no meaning.
    pub(super) fn share_of(self, whole: Self) -> Option<Self> {
        Some(Self(self.0.checked_div(whole.positive()?.0)?).times(100)?.rounded())
    }

    pub(super) fn positive(self) -> Option<Self> {
        (self.0 > Decimal::ZERO).then_some(self)
    }

    /// For fields where a source writes 0 for "unknown".
    pub(super) fn nonzero(self) -> Option<Self> {
        (!self.0.is_zero()).then_some(self)
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits = self.0.normalize().to_string();
        match digits.parse() {
            Ok(whole) => serializer.serialize_i64(whole),
            Err(_) => serializer.serialize_f64(digits.parse().map_err(ser::Error::custom)?),
        }
    }
}

/// A time that is written in RFC 3339 with an exchange's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    time: Timestamp,
    offset: Offset,
}

impl Moment {
    pub(super) fn new(time: Timestamp, market: Market) -> Self {
        Self { time, offset: market.time_zone().to_offset(time) }
    }

    pub fn timestamp(self) -> Timestamp {
        self.time
    }

    /// The date at the exchange.
    pub fn date(self) -> Date {
        self.offset.to_datetime(self.time).date()
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.0}", self.time.display_with_offset(self.offset)))
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let offset = Pieces::parse(&text).map_err(de::Error::custom)?.to_numeric_offset();
        let time = text.parse().map_err(de::Error::custom)?;
        Ok(Self { time, offset: offset.unwrap_or(Offset::UTC) })
    }
}

/// Whole days from `earlier` to `later`.
pub(super) fn days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}
