//! A security's price at one moment, and whether it can be believed.

use jiff::Timestamp;
use rust_decimal::{Decimal, RoundingStrategy, dec};
use serde::{Deserialize, Serialize};

use crate::{Currency, Symbol};

/// Prices and amounts are in whole units of `currency`. What the source did not give is `None`,
/// never 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    pub symbol: Symbol,
    pub name: String,
    pub currency: Currency,
    pub as_of: Timestamp,
    pub status: Status,
    /// The last price in regular hours.
    pub price: Option<Decimal>,
    pub prev_close: Option<Decimal>,
    pub open: Option<Decimal>,
    pub high: Option<Decimal>,
    pub low: Option<Decimal>,
    pub bid: Option<Decimal>,
    pub ask: Option<Decimal>,
    /// In shares.
    pub volume: Option<u64>,
    pub amount: Option<Decimal>,
    pub limit_up: Option<Decimal>,
    pub limit_down: Option<Decimal>,
    /// Shares in a lot, where that varies by security.
    pub lot_size: Option<u64>,
    /// Trailing twelve months; negative on a loss.
    pub pe_ttm: Option<Decimal>,
    pub float_cap: Option<Decimal>,
    pub total_cap: Option<Decimal>,
    /// A mainland ETF's indicative net value per unit.
    pub iopv: Option<Decimal>,
    /// Over `iopv`, as the source works it out.
    pub premium_pct: Option<Decimal>,
    /// The last US trade before or after regular hours, when it is newer than `price`.
    pub extended: Option<Trade>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trade {
    pub price: Decimal,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Traded,
    /// No trade yet on the quote's day, as in the opening auction.
    Untraded,
    Suspended,
    /// Delisted, or a code that has been retired.
    Delisted,
}

/// How old a quote is, in days at its exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Age {
    Today,
    /// A weekend or holiday could explain it.
    Earlier,
    /// No weekend or holiday explains it.
    Stale,
}

/// Why a quote's figures cannot all be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Nonsense {
    #[error("the high is below the low")]
    HighBelowLow,
    #[error("the price is far outside the day's range")]
    PriceOutsideRange,
    #[error("amount ÷ volume is far outside the day's range")]
    AverageOutsideRange,
}

/// Block trades, extended hours and Hong Kong's nominal close can fall outside the day's range.
/// A wrong unit is out by a factor of ten or more.
const SLACK: Decimal = dec!(1.25);

impl Quote {
    /// A quote with no figures yet.
    pub fn new(symbol: Symbol, name: String, as_of: Timestamp) -> Self {
        Self {
            currency: symbol.currency(),
            symbol,
            name,
            as_of,
            status: Status::Traded,
            price: None,
            prev_close: None,
            open: None,
            high: None,
            low: None,
            bid: None,
            ask: None,
            volume: None,
            amount: None,
            limit_up: None,
            limit_down: None,
            lot_size: None,
            pe_ttm: None,
            float_cap: None,
            total_cap: None,
            iopv: None,
            premium_pct: None,
            extended: None,
        }
    }

    /// Against the previous close. Without a trade there is no change, not one of 0.
    pub fn change(&self) -> Option<Decimal> {
        self.price.filter(|_| self.status == Status::Traded)?.checked_sub(self.prev_close?)
    }

    /// In per cent, to two places.
    pub fn change_pct(&self) -> Option<Decimal> {
        let pct = self.change()?.checked_mul(dec!(100))?.checked_div(self.prev_close?)?;
        Some(pct.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero).normalize())
    }

    /// Stale only after a gap longer than any holiday, which tells whether a security still trades.
    /// Whether its price is current is for [`Calendar::age`](crate::Calendar::age) to say.
    pub fn age_by_gap(&self, now: Timestamp) -> Age {
        let market = self.symbol.market();
        match market.date_at(now).duration_since(market.date_at(self.as_of)).as_hours() / 24 {
            ..=0 => Age::Today,
            days if days <= market.longest_break() => Age::Earlier,
            _ => Age::Stale,
        }
    }

    /// Catches fields read from the wrong place or in the wrong unit.
    pub fn check(&self) -> Result<(), Nonsense> {
        let (Some(low), Some(high)) = (self.low, self.high) else { return Ok(()) };
        let outside = |value| !(low / SLACK..=high.saturating_mul(SLACK)).contains(&value);
        // An index's level has nothing to do with the prices of the shares that were traded.
        let amount = self.amount.filter(|_| !self.symbol.is_index());
        let average =
            amount.zip(self.volume).and_then(|(sum, shares)| sum.checked_div(shares.into()));
        if high < low {
            Err(Nonsense::HighBelowLow)
        } else if self.price.is_some_and(outside) {
            Err(Nonsense::PriceOutsideRange)
        } else if average.is_some_and(outside) {
            Err(Nonsense::AverageOutsideRange)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn quote(symbol: &str, as_of: &str) -> Quote {
        Quote {
            price: Some(dec!(10.1)),
            prev_close: Some(dec!(10)),
            high: Some(dec!(10.2)),
            low: Some(dec!(9.9)),
            volume: Some(50_000),
            amount: Some(dec!(502_000)),
            ..Quote::new(symbol.parse().unwrap(), "样例".into(), as_of.parse().unwrap())
        }
    }

    fn stock() -> Quote {
        quote("600000", "2026-03-02T15:00+08:00")
    }

    #[test]
    fn a_change_needs_a_trade_and_a_previous_close() {
        assert_eq!((stock().change(), stock().change_pct()), (Some(dec!(0.1)), Some(dec!(1))));
        for quote in [
            Quote { price: None, ..stock() },
            Quote { prev_close: None, ..stock() },
            Quote { status: Status::Suspended, ..stock() },
            Quote { status: Status::Untraded, ..stock() },
        ] {
            assert_eq!((quote.change(), quote.change_pct()), (None, None));
        }
    }

    #[test]
    fn half_a_hundredth_of_a_per_cent_rounds_away_from_zero() {
        for (price, pct) in [(dec!(8.01), "0.13"), (dec!(7.99), "-0.13"), (dec!(7.9999), "0")] {
            let quote = Quote { price: Some(price), prev_close: Some(dec!(8)), ..stock() };
            assert_eq!(quote.change_pct().unwrap().to_string(), pct);
        }
    }

    #[test]
    fn figures_that_cannot_all_be_true_are_caught() {
        for (quote, verdict) in [
            (Quote { high: Some(dec!(9.8)), ..stock() }, Err(Nonsense::HighBelowLow)),
            (Quote { price: Some(dec!(101)), ..stock() }, Err(Nonsense::PriceOutsideRange)),
            (Quote { volume: Some(500), ..stock() }, Err(Nonsense::AverageOutsideRange)),
            (Quote { volume: Some(0), ..stock() }, Ok(())),
            (Quote { volume: Some(500), symbol: "sh000001".parse().unwrap(), ..stock() }, Ok(())),
        ] {
            assert_eq!(quote.check(), verdict, "{quote:?}");
        }
    }

    #[test]
    fn a_holiday_does_not_make_a_quote_stale() {
        for (symbol, as_of, now, age) in [
            ("600000", "2026-03-02T15:00+08:00", "2026-03-02T23:59+08:00", Age::Today),
            ("600000", "2026-03-02T15:00+08:00", "2026-03-03T00:01+08:00", Age::Earlier),
            ("600000", "2026-02-13T15:00+08:00", "2026-02-24T09:00+08:00", Age::Earlier),
            ("600000", "2026-02-13T15:00+08:00", "2026-02-25T09:00+08:00", Age::Stale),
            ("600000", "2025-03-02T15:00+08:00", "2026-03-02T15:00+08:00", Age::Stale),
            ("00700", "2026-04-02T16:00+08:00", "2026-04-08T09:00+08:00", Age::Earlier),
            ("00700", "2026-04-02T16:00+08:00", "2026-04-09T09:00+08:00", Age::Stale),
            ("AAPL", "2026-07-02T16:00-04:00", "2026-07-02T23:59-04:00", Age::Today),
            ("AAPL", "2026-07-02T16:00-04:00", "2026-07-03T00:01-04:00", Age::Earlier),
            ("AAPL", "2026-07-02T16:00-04:00", "2026-07-06T09:00-04:00", Age::Earlier),
            ("AAPL", "2026-07-02T16:00-04:00", "2026-07-07T09:00-04:00", Age::Stale),
        ] {
            assert_eq!(
                quote(symbol, as_of).age_by_gap(now.parse().unwrap()),
                age,
                "{symbol} at {now}"
            );
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_true_day_passes_and_lots_read_as_shares_do_not(
            cents in 100..500_000i64,
            rise in 0..60i64,
            lots in 1..10_000_000u64,
        ) {
            let low = Decimal::new(cents, 2);
            let high = low * Decimal::new(100 + rise, 2);
            let day = |volume| Quote {
                price: Some(high),
                high: Some(high),
                low: Some(low),
                volume: Some(volume),
                amount: Some((low + high) * Decimal::from(lots * 50)),
                ..stock()
            };
            prop_assert_eq!(day(lots * 100).check(), Ok(()));
            for wrong in [lots, lots * 10, lots * 10_000] {
                prop_assert_eq!(day(wrong).check(), Err(Nonsense::AverageOutsideRange));
            }
        }
    }
}
