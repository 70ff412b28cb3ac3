//! When a condition holds, and when that is news.

use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_finance::rules::{Rules, Side};
use xclaw_finance::{Market, Quote, Session, Status};

use super::day::Past;

/// A price, per cent, or a multiple of the usual volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "condition", content = "value", rename_all = "snake_case")]
pub(super) enum Condition {
    Above(Decimal),
    Below(Decimal),
    Rise(Decimal),
    Fall(Decimal),
    Change(Decimal),
    LimitUp,
    LimitDown,
    Volume(Decimal),
    BelowCost(Decimal),
}

#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub quote: &'a Quote,
    /// The quote's.
    pub session: &'a Session,
    pub past: &'a Past,
    /// Of one of today's shares.
    pub cost: Option<Decimal>,
}

impl Scene<'_> {
    /// The previous close, after today's dividend or bonus.
    fn reference(&self) -> Option<Decimal> {
        let today = self.past.steps.last().filter(|step| step.date == self.session.date);
        today.map(|step| step.apply(step.close)).or(self.quote.prev_close)
    }

    pub(super) fn change_pct(&self) -> Option<Decimal> {
        Quote { prev_close: self.reference(), ..self.quote.clone() }.change_pct()
    }

    /// Where an ex-date cannot be ruled out, a fall counts only if the price has been above `level`
    /// since it would have taken effect.
    fn fell_to(&self, level: Decimal) -> Option<bool> {
        let Quote { symbol, price, high, prev_close, .. } = self.quote;
        let highest = (*high).max(prev_close.filter(|_| symbol.market() == Market::Cn));
        let fell = (*price)? <= level;
        (!fell || self.past.complete || highest > Some(level)).then_some(fell)
    }

    fn fell_by(&self, percent: Decimal) -> Option<bool> {
        match self.change_pct()? <= -percent {
            true if !self.past.complete => self.fell_to(less(self.reference()?, percent)),
            fell => Some(fell),
        }
    }

    fn at_limit(&self, side: Side) -> Option<bool> {
        let quote = self.quote;
        let price = quote.price?;
        let (given, extreme, sealed) = match side {
            Side::Buy => (quote.limit_up, quote.high, quote.ask.is_none() && quote.bid.is_some()),
            Side::Sell => (quote.limit_down, quote.low, quote.bid.is_none() && quote.ask.is_some()),
        };
        if let Some(limit) = given {
            return Some(price == limit);
        }
        // The exchanges put N or C before a name for as long as a new listing has no limit.
        let mut name = quote.name.chars();
        if matches!(name.next(), Some('N' | 'C')) && name.next().is_some_and(|c| !c.is_ascii()) {
            return Some(false);
        }
        let rules = Rules::of(&quote.symbol, Some(&quote.name));
        let limits = rules.limit_prices(self.session.date, side, quote.prev_close?);
        // A fund's code does not tell its limit, and only an empty side of the book proves the narrower.
        let sure = if rules.is_special_treatment() { limits.first() } else { limits.last() };
        let reached = sure == Some(&price) || (sealed && limits.first() == Some(&price));
        Some(reached && extreme.is_none_or(|extreme| extreme == price))
    }
}

fn less(price: Decimal, percent: Decimal) -> Decimal {
    price.saturating_mul(Decimal::ONE - percent / Decimal::ONE_HUNDRED)
}

impl Condition {
    /// `None` when the scene does not tell.
    pub(super) fn holds(self, scene: &Scene) -> Option<bool> {
        let quote = scene.quote;
        let price = quote.price.filter(|_| quote.status == Status::Traded)?;
        match self {
            Self::Above(level) => Some(price >= level),
            Self::Below(level) => scene.fell_to(level),
            Self::Rise(percent) => Some(scene.change_pct()? >= percent),
            Self::Fall(percent) => scene.fell_by(percent),
            Self::Change(percent) => {
                Some(scene.change_pct()? >= percent || scene.fell_by(percent)?)
            }
            Self::LimitUp => scene.at_limit(Side::Buy),
            Self::LimitDown => scene.at_limit(Side::Sell),
            Self::Volume(times) => Some(scene.past.volume_ratio(quote, scene.session)? >= times),
            Self::BelowCost(percent) => scene.fell_to(less(scene.cost?, percent)),
        }
    }

    /// Whether it is about one day, and so starts afresh with the next.
    pub(super) fn is_daily(self) -> bool {
        !matches!(self, Self::Above(_) | Self::Below(_) | Self::BelowCost(_))
    }
}

/// Turns a condition that goes on holding into one alert.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Latch {
    /// The owner has been told that it holds.
    pub told: bool,
    /// The time of the quote that last changed `told`.
    pub since: Option<Timestamp>,
    pub fired_at: Option<Timestamp>,
}

impl Latch {
    /// Whether to fire on the quote of `at`. What was told before `lapses` no longer counts.
    pub(super) fn see(
        &mut self,
        holds: bool,
        at: Timestamp,
        lapses: Option<Timestamp>,
        cool_down: SignedDuration,
    ) -> bool {
        // Another instance, or another source, may be a little behind.
        if Some(at) <= self.since {
            return false;
        }
        let told = self.told && self.since >= lapses;
        let cool = self.fired_at.is_none_or(|last| at.duration_since(last) >= cool_down);
        let fires = holds && !told && cool;
        if fires {
            *self = Self { told: true, since: Some(at), fired_at: Some(at) };
        } else if self.told && !holds {
            (self.told, self.since) = (false, Some(at));
        }
        fires
    }
}
