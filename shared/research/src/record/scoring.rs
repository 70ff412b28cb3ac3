//! Scoring what is due. A call's scores, its share of the totals and its place in the index change
//! in one transaction, so any number of runs count it once.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::Duration;

use jiff::civil::Date;
use tokio::time::{Instant, timeout};
use xclaw_core::db::{Changes, DbError, Stored};
use xclaw_finance::Symbol;
use xclaw_finance::rules::Rules;
use xclaw_market::{BarsRequest, Source};

use super::score::{Mark, Score};
use super::shelf::{self, Draft, Waiting};
use super::totals::{Places, Scope, Totals};
use super::trade::{self, Follower, Outcome, Tape};
use crate::Research;
use crate::benchmark::index_of;
use crate::call::{Action, Call};

const RUN_TIME: Duration = Duration::from_secs(240);
const FETCH_TIME: Duration = Duration::from_secs(30);
const AT_ONCE: usize = 500;
/// After so many, a call is scored without the index.
const INDEX_FAILURES: u32 = 5;
/// About three months of them.
const MOST_FAILURES: u32 = 90;

#[derive(Default)]
struct Prices {
    stock: Option<Tape>,
    index: Option<Tape>,
}

impl Research {
    /// Scores the calls that are due, for a few minutes at most. It is safe to repeat, in any
    /// process, and at the same time.
    pub async fn score_calls(&self) -> Result<(), DbError> {
        let deadline = Instant::now() + RUN_TIME;
        loop {
            let mut due = shelf::due(&self.0.db, AT_ONCE).await?;
            if due.is_empty() {
                return Ok(());
            }
            // The earliest call on a stock and day is the one that counts.
            due.sort_by_key(|it| (it.value.symbol.clone(), it.value.made_at));
            for calls in due.chunk_by(|a, b| a.value.symbol == b.value.symbol) {
                let prices = self.prices(&calls[0].value).await;
                for waiting in calls {
                    let landed = self.attend(waiting, &prices).await?;
                    if Instant::now() >= deadline {
                        return Ok(());
                    }
                    // Another run is at work. What it leaves is due in the next round, in order.
                    if !landed {
                        break;
                    }
                }
            }
        }
    }

    async fn prices(&self, earliest: &Waiting) -> Prices {
        let market = earliest.symbol.market();
        let start = market.date_at(earliest.made_at);
        let Some(stock) = self.tape(&earliest.symbol, start).await else {
            return Prices::default();
        };
        let index = match index_of(market) {
            Some((index, _)) => self.tape(&index, start).await,
            None => None,
        };
        // An index is never suspended, so one that is behind the stock has a source that lags.
        Prices { index: index.filter(|index| index.covers(&stock)), stock: Some(stock) }
    }

    async fn tape(&self, symbol: &Symbol, start: Date) -> Option<Tape> {
        // The limits of the first day come from an earlier close.
        let request = BarsRequest {
            start: Some(start),
            warm_up: 5,
            proportional: true,
            ..Default::default()
        };
        let history = match timeout(FETCH_TIME, self.0.market.history(symbol, request)).await {
            Ok(history) => history.map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        };
        let history =
            history.inspect_err(|error| tracing::warn!(error, "no bars to score on")).ok()?;
        let settled = history.bars.len().saturating_sub(usize::from(history.unfinished));
        let live = history.source != Source::File;
        Some(Tape::new(&history.bars[..settled], history.raw_closes.as_deref(), live))
    }

    /// Takes `waiting` out of what is due. `false` means that it lost a race.
    async fn attend(&self, waiting: &Stored<Waiting>, prices: &Prices) -> Result<bool, DbError> {
        let failures = waiting.value.failures;
        let ready = match prices.stock {
            Some(_) => prices.index.is_some() || failures >= INDEX_FAILURES,
            None => failures >= MOST_FAILURES,
        };
        let scored = if ready { self.score(&waiting.value, prices).await } else { Ok(None) };
        let changes = match scored {
            Err(error @ (DbError::Damaged(..) | DbError::Newer(_))) => {
                tracing::error!(%error, "a call cannot be scored");
                None
            }
            changes => changes?,
        };
        let mut changes = changes.unwrap_or_else(|| {
            let pause =
                Duration::from_secs(1800 << failures.min(6)).min(Duration::from_secs(86400));
            let (due, mut changes) = (self.0.db.clock().after(pause), Changes::default());
            Waiting { due, failures: failures + 1, ..waiting.value.clone() }.put(&mut changes);
            changes
        });
        changes.remove(waiting);
        self.0.db.try_commit(changes).await
    }

    async fn score(&self, waiting: &Waiting, prices: &Prices) -> Result<Option<Changes>, DbError> {
        let (db, calendar) = (&self.0.db, self.0.market.calendar());
        let Some(call) = shelf::read::<Call>(db, &shelf::call_key(&waiting.id)).await? else {
            return Ok(None);
        };
        let mut score = Draft::<Score>::open(db, shelf::score_key(&call.id)).await?;
        if score.value.stances.is_empty() {
            score.value = Score::blank(&call);
        }
        let (market, now) = (call.symbol.market(), db.clock().now());
        let follower = prices.stock.as_ref().map(|tape| Follower {
            tape,
            calendar,
            rules: Rules::of(&call.symbol, Some(&call.name)),
            commission: self.0.settings.commissions.of(market),
            made_at: call.made_at,
            now,
        });
        let mark = |action, days| match &follower {
            Some(follower) => Mark::of(follower, prices.index.as_ref(), action, days),
            None if action == Action::Watch => Ok(Mark::bare(Outcome::NoView)),
            None => Ok(Mark::bare(Outcome::Unpriced)),
        };
        let counted: Vec<_> = score.value.stances.iter().map(|it| it.marks.len()).collect();
        let awaited = score.value.stances.iter_mut().filter_map(|it| it.advance(mark)).min();

        let mut changes = self.count(&call, &mut score.value, &counted).await?;
        score.put(&mut changes);
        if let Some(day) = awaited {
            let day = day.max(market.date_at(now));
            let sessions = calendar.session(market, day).into_iter();
            let mut settled =
                sessions.chain(calendar.sessions_after(market, day)).map(|it| it.settled);
            let Some(due) = settled.find(|time| *time > now) else { return Ok(None) };
            Waiting { due, failures: 0, ..waiting.clone() }.put(&mut changes);
        }
        Ok(Some(changes))
    }

    /// Adds each stance's marks to the totals, but for as many as `counted` says are in them.
    async fn count(
        &self,
        call: &Call,
        score: &mut Score,
        counted: &[usize],
    ) -> Result<Changes, DbError> {
        let (db, symbol) = (&self.0.db, &call.symbol);
        let mut all = Draft::<Totals>::open(db, shelf::totals_key(None)).await?;
        let mut own = Draft::<Totals>::open(db, shelf::totals_key(Some(symbol))).await?;
        let first = trade::sessions(self.0.market.calendar(), symbol.market(), call.made_at).next();
        let mut places = BTreeMap::<Date, Draft<Places>>::new();
        for (stance, &counted) in score.stances.iter_mut().zip(counted) {
            if let (0, Some(&Mark { outcome, .. })) = (counted, stance.marks.first()) {
                // By the day of the trade, since calls of several days can wait for the same open.
                let day = match outcome {
                    Outcome::Scored(trade) => trade.entry_date,
                    _ => first.map_or(call.date, |session| session.date),
                };
                let places = match places.entry(day) {
                    Entry::Occupied(open) => open.into_mut(),
                    Entry::Vacant(room) => {
                        room.insert(Draft::open(db, shelf::places_key(symbol, day)).await?)
                    }
                };
                stance.scopes.retain(|scope| places.value.take(scope, outcome));
            }
            for (horizon, mark) in stance.marks.iter().enumerate().skip(counted) {
                for scope in &stance.scopes {
                    all.value.add(scope, horizon, stance.action, mark);
                }
                if stance.scopes.contains(&Scope::All) {
                    own.value.add(&Scope::All, horizon, stance.action, mark);
                }
            }
        }
        let mut changes = Changes::default();
        all.put(&mut changes);
        own.put(&mut changes);
        places.into_values().for_each(|places| places.put(&mut changes));
        Ok(changes)
    }
}
