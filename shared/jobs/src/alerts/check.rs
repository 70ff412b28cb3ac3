//! The check that runs each minute.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;
use xclaw_core::db::{Changes, DbError, Stored};
use xclaw_core::ports::Firing;
use xclaw_core::{OwnerId, id};
use xclaw_finance::{Market, Quote, Session, Symbol};
use xclaw_portfolio::ledger;

use super::book::{Alert, Book, Watcher};
use super::day::{self, Past};
use super::rule::{Condition, Scene};
use super::{cost, wording};
use crate::exchange::{MARKETS, code};
use crate::push::{Destination, Push};
use crate::{JobError, Jobs};

const AT_ONCE: usize = 16;
const BARS_AT_ONCE: usize = 4;
/// The part of its minute that a check may spend on bars.
const BARS_PATIENCE: Duration = Duration::from_secs(20);
/// Outside trading, the books are opened this often for what a crash left unsent.
const TIDY_MINUTES: i64 = 10;

/// One check's view of a market, which all owners share.
struct View {
    session: Session,
    at: Timestamp,
    live: HashMap<Symbol, (Quote, Past)>,
}

impl Jobs {
    pub(crate) async fn check_alerts(&self, firing: &Firing) -> Result<(), JobError> {
        let Some(market) = MARKETS.into_iter().find(|it| code(*it) == firing.subject) else {
            return Ok(());
        };
        let data = &self.0.market;
        match day::trading(data.calendar(), market, data.now()) {
            Some(session) => self.visit_books(market, Some((session, firing.at))).await,
            None if firing.at.as_second() / 60 % TIDY_MINUTES == 0 => {
                self.visit_books(market, None).await
            }
            None => Ok(()),
        }
    }

    /// Without a session it only sends what is unsent, and tidies the index.
    pub(super) async fn visit_books(
        &self,
        market: Market,
        trading: Option<(Session, Timestamp)>,
    ) -> Result<(), JobError> {
        let db = &self.0.db;
        let watchers = Watcher::list(db, market).await?;
        let opened = stream::iter(watchers).map(|watcher| self.open_book(market, watcher));
        let (mut books, mut outcomes) = (Vec::new(), Vec::new());
        for opened in opened.buffer_unordered(AT_ONCE).collect::<Vec<_>>().await {
            outcomes.push(opened.map(|book| books.extend(book)));
        }
        let alerts = books.iter().flat_map(|(_, book)| book.value.watching(market));
        let symbols: BTreeSet<_> = alerts.map(|alert| alert.listing.symbol.clone()).collect();
        let view = match trading {
            Some((session, at)) => Some(self.alert_view(symbols, session, at).await),
            None => None,
        };
        if books.is_empty() {
            outcomes.push(self.prune_watch(market).await);
        }
        let visits =
            stream::iter(books).map(|(owner, book)| self.visit_book(owner, book, view.as_ref()));
        outcomes.extend(visits.buffer_unordered(AT_ONCE).collect::<Vec<_>>().await);
        let lasting = |outcome: &Result<(), JobError>| match outcome {
            Err(JobError::Db(error @ (DbError::Damaged(..) | DbError::Newer(_)))) => {
                tracing::warn!(%error, "an owner's alerts were passed over");
                true
            }
            _ => false,
        };
        outcomes.retain(|outcome| !lasting(outcome));
        outcomes.into_iter().collect()
    }

    async fn open_book(
        &self,
        market: Market,
        watcher: Stored<Watcher>,
    ) -> Result<Option<(OwnerId, Stored<Book>)>, JobError> {
        let book = Book::load(&self.0.db, &watcher.value.owner).await?;
        let book = book.filter(|book| book.value.needs(market));
        if book.is_none() {
            let mut changes = Changes::default();
            changes.remove(&watcher);
            self.0.db.try_commit(changes).await?;
        }
        Ok(book.map(|book| (watcher.value.owner, book)))
    }

    async fn alert_view(&self, symbols: BTreeSet<Symbol>, session: Session, at: Timestamp) -> View {
        let quotes = self.0.market.quotes(&Vec::from_iter(symbols)).await;
        let (now, deadline) = (self.0.market.now(), Instant::now() + BARS_PATIENCE);
        let mut quotes: Vec<_> = quotes.into_iter().flatten().map(|quote| quote.value).collect();
        quotes.retain(|quote| day::is_live(quote, &session, now));
        let with_past = |quote: Quote| async move {
            let past = self.past(&quote, deadline).await;
            (quote.symbol.clone(), (quote, past))
        };
        let live = stream::iter(quotes).map(with_past).buffer_unordered(BARS_AT_ONCE);
        View { session, at, live: live.collect().await }
    }

    async fn visit_book(
        &self,
        owner: OwnerId,
        mut book: Stored<Book>,
        view: Option<&View>,
    ) -> Result<(), JobError> {
        let (db, before) = (&self.0.db, book.value.clone());
        if let Some(view) = view {
            self.judge(&owner, &mut book.value, view).await?;
        }
        if (&before.alerts, &before.costs) != (&book.value.alerts, &book.value.costs) {
            let mut changes = Changes::default();
            changes.replace(&book);
            // The loser of a race has nothing to send: the winner has, or the next check will.
            if !db.try_commit(changes).await? || book.value.unsent.is_empty() {
                return Ok(());
            }
            let Some(written) = Book::load(db, &owner).await? else { return Ok(()) };
            book = written;
        }
        if book.value.unsent.is_empty() {
            return Ok(());
        }
        for (_, push) in std::mem::take(&mut book.value.unsent) {
            if self.data_owner(&push.to).await?.key() == owner.key() {
                self.push(push).await?;
            }
        }
        let mut changes = Changes::default();
        changes.replace(&book);
        db.try_commit(changes).await?;
        Ok(())
    }

    /// Moves the alerts on, and leaves what there is to say in `unsent`, one push for each destination.
    async fn judge(&self, owner: &OwnerId, book: &mut Book, view: &View) -> Result<(), JobError> {
        let (mut account, mut offered) = (None, BTreeSet::new());
        let mut news: Vec<(Market, Destination, Vec<String>)> = Vec::new();
        for alert in &mut book.alerts {
            let Some((quote, past)) = view.live.get(&alert.listing.symbol) else { continue };
            let (symbol, mut lines) = (&quote.symbol, Vec::new());
            let basis = alert.basis;
            for step in past.steps.iter().filter(|step| step.date > basis) {
                let old = alert.condition;
                if let Condition::Above(level) | Condition::Below(level) = &mut alert.condition {
                    *level = step.apply(*level);
                }
                alert.basis = step.date;
                lines.push(wording::adjusted(alert, old, step)?);
                if offered.insert((symbol, step.date))
                    && let Some(shares) =
                        cost::entitled(&self.entries(owner, symbol).await?, step.date)
                {
                    let plan = self.plan(symbol, step).await;
                    lines.push(wording::offer(alert, step, shares, plan)?);
                }
            }
            let mut scene = Scene { quote, session: &view.session, past, cost: None };
            if let Condition::BelowCost(_) = alert.condition {
                let held = match account.take() {
                    Some(held) => held,
                    None => ledger::account(&self.0.db, owner).await?,
                };
                scene.cost = self.cost((owner, &held), symbol, past, &mut book.costs).await?;
                account = Some(held);
            }
            if fires(alert, &scene) {
                lines.push(wording::fired(alert, &scene)?);
            }
            match news.iter_mut().find(|(_, to, _)| *to == alert.to) {
                Some((.., earlier)) => earlier.extend(lines),
                None if lines.is_empty() => {}
                None => news.push((symbol.market(), alert.to.clone(), lines)),
            }
        }
        for (market, to, lines) in news {
            let text = lines.join("\n\n");
            let id = id::digest(&["alert", &owner.key(), &view.at.to_string(), &text]);
            let due = Some(self.0.db.clock().now());
            book.unsent.push((market, Push { due, ..Push::new(id, to, text) }));
        }
        Ok(())
    }
}

fn fires(alert: &mut Alert, scene: &Scene) -> bool {
    let lapses = alert.condition.is_daily().then_some(scene.session.open);
    let cool_down = SignedDuration::from_mins(alert.cool_down_minutes.into());
    let holds = alert.condition.holds(scene);
    holds.is_some_and(|holds| alert.latch.see(holds, scene.quote.as_of, lapses, cool_down))
}
