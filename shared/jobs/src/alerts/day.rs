//! What a quote is judged against: the session, earlier volumes and the ex-dates.

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use rust_decimal::{Decimal, dec};
use serde::{Deserialize, Serialize};
use xclaw_finance::{Bar, Calendar, Market, Quote, Session, Status};

const FRESH: SignedDuration = SignedDuration::from_mins(5);
/// How long after trading stops its last price is still looked for.
const GRACE: SignedDuration = SignedDuration::from_mins(2);
const CLOSING_AUCTION: SignedDuration = SignedDuration::from_mins(10);
/// A smaller change of factor is a source's rounding.
const LEAST_STEP: Decimal = dec!(0.0005);
const USUAL_SESSIONS: usize = 5;
/// The auction and the first trades are always heavy, so they are set against this many minutes.
const OPENING_MINUTES: i64 = 30;

/// An ex-date: a dividend, bonus shares, a split or a rights issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Step {
    pub date: Date,
    /// The close before it, as it traded.
    pub close: Decimal,
    /// Turns a price from before it into one from after.
    pub ratio: Decimal,
}

impl Step {
    pub(super) fn apply(&self, price: Decimal) -> Decimal {
        price.saturating_mul(self.ratio).round_dp(3).normalize()
    }
}

/// What a security's bars say on one day.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Past {
    /// Oldest first.
    pub steps: Vec<Step>,
    /// In today's shares.
    pub volume_a_minute: Option<Decimal>,
    /// Whether `steps` would have the quote's day in it, were that an ex-date.
    pub complete: bool,
}

impl Past {
    /// `bars` are adjusted proportionally, and `closes` are theirs as traded.
    pub(super) fn read(calendar: &Calendar, quote: &Quote, bars: &[Bar], closes: &[f64]) -> Self {
        let market = quote.symbol.market();
        let today = market.date_at(quote.as_of);
        let days: Vec<_> = bars.iter().zip(closes).filter(|(bar, _)| bar.date <= today).collect();
        let exact = |value: f64| Decimal::try_from(value).ok();
        let step = |date, close: f64, ratio: Decimal| {
            let real = ratio > Decimal::ZERO && (ratio - Decimal::ONE).abs() >= LEAST_STEP;
            real.then_some(Step { date, close: exact(close)?.round_dp(4), ratio })
        };
        let between = |((old, old_close), (new, new_close)): (&(&Bar, &f64), &(&Bar, &f64))| {
            let ratio = (old.close / **old_close) / (new.close / **new_close);
            step(new.date, **old_close, exact(ratio)?.round_dp(8))
        };
        let mut steps: Vec<_> = days.iter().zip(days.iter().skip(1)).filter_map(between).collect();
        let mut complete = days.last().is_some_and(|(bar, _)| bar.date == today);

        // The mainland's previous close is the exchange's own reference price, which is there before
        // any bar is adjusted. Elsewhere it is known to allow only for splits.
        let earlier = || days.iter().rev().filter(|(bar, _)| bar.date < today);
        let yesterday = calendar.sessions_before(market, today).next().map(|it| it.date);
        if let Some((bar, close)) = earlier().next()
            && (complete || Some(bar.date) == yesterday)
            && let Some((reference, traded)) = quote.prev_close.zip(exact(**close))
            && let Some(ratio) = reference.checked_div(traded.round_dp(4))
            && (market == Market::Cn || !(dec!(0.8)..dec!(1.25)).contains(&ratio))
        {
            steps.retain(|step| step.date != today);
            steps.extend(step(today, **close, ratio));
            complete = true;
        }

        let usual = earlier().filter_map(|(bar, _)| {
            let session = calendar.session(market, bar.date)?;
            let mut since = steps.iter().filter(|step| step.date > bar.date);
            let shares = Decimal::from(bar.volume.filter(|shares| *shares > 0)?);
            let shares = since.try_fold(shares, |sum, step| sum.checked_div(step.ratio))?;
            Some((shares, minutes_traded(&session, session.close)))
        });
        let usual: Vec<_> = usual.take(USUAL_SESSIONS).collect();
        let shares = usual.iter().fold(Decimal::ZERO, |sum, day| sum.saturating_add(day.0));
        let minutes: i64 = usual.iter().map(|day| day.1).sum();
        let volume_a_minute =
            shares.checked_div(minutes.into()).filter(|_| usual.len() == USUAL_SESSIONS);
        Self { steps, volume_a_minute, complete }
    }

    /// 量比: the volume so far, over what recent sessions traded in as many minutes.
    pub(super) fn volume_ratio(&self, quote: &Quote, session: &Session) -> Option<Decimal> {
        let minutes = minutes_traded(session, quote.as_of).max(OPENING_MINUTES);
        let usual = self.volume_a_minute?.checked_mul(minutes.into())?;
        Some(Decimal::from(quote.volume?).checked_div(usual)?.round_dp(2))
    }
}

fn minutes_traded(session: &Session, until: Timestamp) -> i64 {
    let passed = |from: Timestamp, to| until.min(to).duration_since(from).as_mins().max(0);
    passed(session.open, session.close) - session.lunch.map_or(0, |(from, to)| passed(from, to))
}

/// The session whose prices are moving at `now`, or have only just stopped.
pub(super) fn trading(calendar: &Calendar, market: Market, now: Timestamp) -> Option<Session> {
    let session = calendar.session(market, market.date_at(now))?;
    let auction = if market == Market::Hk { CLOSING_AUCTION } else { SignedDuration::ZERO };
    let resting = session.lunch.is_some_and(|(from, to)| from + GRACE < now && now < to);
    (session.open <= now && now <= session.close + auction + GRACE && !resting).then_some(session)
}

/// Whether `quote` is a real trade of this session, and recent.
pub(super) fn is_live(quote: &Quote, session: &Session, now: Timestamp) -> bool {
    quote.status == Status::Traded
        && quote.price.is_some_and(|price| price > Decimal::ZERO)
        && quote.as_of >= session.open
        && now.duration_since(quote.as_of).abs() <= FRESH
}
