//! What following a call would have earned, at prices that could have been traded.

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use rust_decimal::{Decimal, RoundingStrategy, dec};
use serde::{Deserialize, Serialize};
use xclaw_finance::rules::{Commission, Rules, Side};
use xclaw_finance::{Bar, Board, Calendar, Market, Session};

use crate::call::Action;

/// In the security's currency. It only decides how much the least commission weighs.
const STAKE: Decimal = dec!(100000);
/// An order must reach the opening auction to get the opening price.
const NOTICE: SignedDuration = SignedDuration::from_mins(10);
/// The sessions within which a call must become tradable.
const ENTRY_PATIENCE: usize = 5;
/// The sessions for which an exit waits, and after which a lack of bars is taken for a suspension.
const PATIENCE: usize = 60;

/// The sessions whose open a reader of a call could trade at.
pub(super) fn sessions(
    calendar: &Calendar,
    market: Market,
    made_at: Timestamp,
) -> impl Iterator<Item = Session> {
    let day = market.date_at(made_at);
    let all = calendar.session(market, day).into_iter().chain(calendar.sessions_after(market, day));
    all.filter(move |session| session.open.duration_since(made_at) >= NOTICE)
}

/// One security's settled days.
pub(super) struct Tape {
    /// Those that traded, adjusted by multiplication, each with its real close if that is known.
    days: Vec<(Bar, Option<f64>)>,
    /// The last day with any bar.
    newest: Option<Date>,
    /// Whether the bars reach the present, so that their end is the security's own silence.
    live: bool,
}

impl Tape {
    pub(super) fn new(bars: &[Bar], raw_closes: Option<&[f64]>, live: bool) -> Self {
        let days = (bars.iter().zip(Bar::suspensions(bars)).enumerate())
            .filter(|(_, (_, idle))| !idle)
            .map(|(at, (bar, _))| (*bar, raw_closes.and_then(|raw| raw.get(at).copied())));
        Self { days: days.collect(), newest: bars.last().map(|bar| bar.date), live }
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        self.newest >= other.newest
    }

    fn reaches(&self, day: Date) -> bool {
        self.newest >= Some(day)
    }

    fn find(&self, day: Date) -> Option<usize> {
        self.days.binary_search_by_key(&day, |(bar, _)| bar.date).ok()
    }

    /// From one open to another, in per cent.
    pub(super) fn change(&self, from: Date, to: Date) -> Option<Decimal> {
        let open = |day| self.find(day).map(|at| self.days[at].0.open);
        Some(percent(Decimal::try_from(open(to)? / open(from)? - 1.0).ok()?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(super) enum Outcome {
    Scored(Trade),
    /// 观望 is neither a hit nor a miss.
    NoView,
    Untradable,
    /// No source would give usable prices.
    Unpriced,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Trade {
    pub entry_date: Date,
    pub exit_date: Date,
    /// As they traded, where that is known.
    pub entry_price: Decimal,
    pub exit_price: Decimal,
    /// After fees. For a sale, it is what was saved by being out of the stock.
    pub gain_pct: Decimal,
    /// No exit came, so the last close stands in.
    pub stuck: bool,
}

/// Nothing can be said before this day has settled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NotYet(pub Date);

/// Someone who acts on one call.
pub(super) struct Follower<'a> {
    pub tape: &'a Tape,
    pub calendar: &'a Calendar,
    pub rules: Rules,
    pub commission: Commission,
    pub made_at: Timestamp,
    pub now: Timestamp,
}

impl Follower<'_> {
    /// From the first open that allows `action` to the open `days` trading days later, which is
    /// never the same day's (T+1).
    pub(super) fn follow(&self, action: Action, days: usize) -> Result<Outcome, NotYet> {
        let (opening, closing) = match action {
            Action::Watch => return Ok(Outcome::NoView),
            _ if self.rules.board() == Board::Index => return Ok(Outcome::Untradable),
            Action::Buy => (Some(Side::Buy), Side::Sell),
            Action::Hold => (None, Side::Sell),
            Action::Sell => (Some(Side::Sell), Side::Buy),
        };
        let market = self.rules.market();
        let chances = sessions(self.calendar, market, self.made_at).take(ENTRY_PATIENCE);
        let Some(entry) = self.first_open(chances, opening)? else {
            return Ok(Outcome::Untradable);
        };
        let later = self.calendar.sessions_after(market, self.tape.days[entry].0.date);
        let chances: Vec<_> = later.skip(days.saturating_sub(1)).take(PATIENCE).collect();
        let exit = self.first_open(chances.iter().copied(), Some(closing))?;
        let last_chance = chances.last().map(|session| session.date);
        let last = self.tape.days.partition_point(|(bar, _)| Some(bar.date) <= last_chance);
        let trade =
            self.trade(action, entry, exit.unwrap_or(last.saturating_sub(1)), exit.is_none());
        Ok(trade.map_or(Outcome::Unpriced, Outcome::Scored))
    }

    fn first_open(
        &self,
        chances: impl Iterator<Item = Session>,
        side: Option<Side>,
    ) -> Result<Option<usize>, NotYet> {
        for session in chances {
            if !self.is_known(&session) {
                return Err(NotYet(session.date));
            }
            let open = self.tape.find(session.date).filter(|at| !self.is_locked(*at, side));
            if open.is_some() {
                return Ok(open);
            }
        }
        Ok(None)
    }

    /// Bars that stop short may be a source that lags. Only a later bar, or a long wait, tells.
    fn is_known(&self, session: &Session) -> bool {
        let long_silent = || {
            let mut later = self.calendar.sessions_after(self.rules.market(), session.date);
            self.tape.live && later.nth(PATIENCE - 1).is_some_and(|it| it.settled <= self.now)
        };
        session.settled <= self.now && (self.tape.reaches(session.date) || long_silent())
    }

    fn is_locked(&self, at: usize, side: Option<Side>) -> bool {
        let (bar, raw_close) = &self.tape.days[at];
        side.zip(at.checked_sub(1)).is_some_and(|(side, before)| {
            self.rules.opens_at_limit(side, bar, self.tape.days[before].0.close, *raw_close)
        })
    }

    fn trade(&self, action: Action, entry: usize, exit: usize, stuck: bool) -> Option<Trade> {
        let ((first, first_raw), (last, last_raw)) = (self.tape.days[entry], self.tape.days[exit]);
        let last_price = if stuck { last.close } else { last.open };
        let as_traded = |price: f64, bar: Bar, raw: Option<f64>| {
            let real = Decimal::try_from(raw.map_or(price, |raw| price * raw / bar.close));
            Some(real.ok()?.round_dp(4).normalize())
        };
        let entry_price = as_traded(first.open, first, first_raw)?;
        let exit_price = as_traded(last_price, last, last_raw)?;
        let growth = Decimal::try_from(last_price / first.open).ok()?;
        let worth = STAKE.checked_mul(growth)?.round_dp(2);
        let fees = |day, side, amount: Decimal, price| {
            let shares = u64::try_from(amount.checked_div(price)?.round()).ok()?;
            Some(self.rules.fees(self.commission, day, side, shares, amount).total())
        };
        let opening = |side| fees(first.date, side, STAKE, entry_price);
        let closing = |side| fees(last.date, side, worth, exit_price);
        let gain = match action {
            Action::Buy => {
                (worth - closing(Side::Sell)?) / (STAKE + opening(Side::Buy)?) - Decimal::ONE
            }
            Action::Sell => (STAKE - opening(Side::Sell)? - worth - closing(Side::Buy)?) / STAKE,
            Action::Hold | Action::Watch => worth / STAKE - Decimal::ONE,
        };
        let (entry_date, exit_date, gain_pct) = (first.date, last.date, percent(gain));
        Some(Trade { entry_date, exit_date, entry_price, exit_price, gain_pct, stuck })
    }
}

fn percent(fraction: Decimal) -> Decimal {
    let percent = fraction.saturating_mul(Decimal::ONE_HUNDRED);
    percent.round_dp_with_strategy(4, RoundingStrategy::MidpointAwayFromZero).normalize()
}
