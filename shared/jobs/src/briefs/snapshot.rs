//! The market data of one issue, fetched once for all its readers.

use std::collections::HashMap;

use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use xclaw_core::db::Record;
use xclaw_finance::{Market, Quote, Session, Symbol};
use xclaw_market::research::{Bulletin, Overview};
use xclaw_market::{MarketData, Sourced};

use super::edition::{Edition, Kind};
use crate::layout::render;

/// Ten full requests. Each symbol also costs a read of the store, and these go at once.
const QUOTES_AT_A_TIME: usize = 600;

/// It holds figures of `session` only, so no other day's can be shown.
#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub edition: Edition,
    /// The day that is reported on.
    pub session: jiff::civil::Date,
    pub taken_at: Timestamp,
    /// The part that every reader gets, in Markdown.
    pub head: String,
    pub quotes: HashMap<Symbol, Sourced<Quote>>,
    pub bulletin: Bulletin,
    pub notices_since: Timestamp,
}

impl Record for Snapshot {}

/// The market as a whole, before anyone's symbols are known.
pub(super) struct Survey {
    edition: Edition,
    pub session: Session,
    now: Timestamp,
    overview: Overview,
    /// Whether the day is known to be a trading day, or known not to be.
    certain: bool,
}

impl Survey {
    /// Of the latest session at `now`: before the open, that is the day before's.
    pub(super) async fn take(data: &MarketData, market: Market, now: Timestamp) -> Option<Self> {
        let (calendar, today) = (data.calendar(), market.date_at(now));
        let session = calendar.latest_session(market, now)?;
        let will_open = calendar.session(market, today).is_some_and(|it| now < it.open);
        let edition = Edition { market, kind: if will_open { Kind::Open } else { Kind::Close } };
        let certain = data.trading_day(market, today).await.trades.is_some();
        let mut overview = data.overview(Some(market), true).await;
        overview.indices.retain(|it| it.as_of.date() == session.date && it.change_pct.is_some());
        overview.turnover.take_if(|it| it.as_of.date() != session.date);
        overview.breadth.take_if(|it| it.value.date != session.date);
        // A ranking has no date. Only the indices tell which session the sources are on.
        overview.sectors.take_if(|_| overview.indices.is_empty());
        Some(Self { edition, session, now, overview, certain })
    }

    pub(super) fn is_blank(&self) -> bool {
        self.overview.indices.is_empty()
    }

    /// Adds the quotes and announcements of `symbols`, of which the first matter most.
    pub(super) async fn complete(
        self,
        data: &MarketData,
        symbols: &[Symbol],
    ) -> Result<Snapshot, minijinja::Error> {
        let Self { edition, session, now, overview, certain } = self;
        let (market, calendar) = (edition.market, data.calendar());
        let today = market.date_at(now);
        let previous = calendar.sessions_before(market, today).next().unwrap_or(session);
        let quotes = async {
            let mut quotes = HashMap::new();
            for batch in symbols.chunks(QUOTES_AT_A_TIME) {
                let fetched = data.quotes(batch).await.into_iter().flatten();
                let current = fetched.filter(|it| market.date_at(it.value.as_of) == session.date);
                quotes.extend(current.map(|it| (it.value.symbol.clone(), it)));
            }
            quotes
        };
        let (quotes, bulletin) = tokio::join!(quotes, data.bulletin(symbols, previous.close));
        let shown = |symbol: &Symbol| overview.indices.iter().any(|it| it.symbol == *symbol);
        let lacking = Overview::indices_of(market).filter(|symbol| !shown(symbol));
        let head = context! {
            market => Serde(market),
            kind => Serde(edition.kind),
            today => today.to_string(),
            session => session.date.to_string(),
            unfinished => now < session.close,
            half_day => calendar.session(market, today).is_some_and(|it| it.half_day),
            certain,
            overview => Serde(&overview),
            lacking => Serde(lacking.collect::<Vec<_>>()),
        };
        Ok(Snapshot {
            edition,
            session: session.date,
            taken_at: now,
            head: render("market", head)?,
            quotes,
            bulletin,
            notices_since: previous.close,
        })
    }
}
