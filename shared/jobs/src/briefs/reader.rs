//! One owner's part of a brief.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use jiff::civil::Date;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};
use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError};
use xclaw_finance::{Market, Status, Symbol};
use xclaw_market::research::Bulletin;
use xclaw_portfolio::ledger;
use xclaw_portfolio::watchlist::Watchlist;
use xclaw_tools::SessionHoldings;

use super::snapshot::Snapshot;
use super::subscriptions::readable;
use crate::layout::render;

/// What an owner has in one market. `None` is a record that cannot be read.
pub(super) struct Reader {
    holdings: Option<SessionHoldings>,
    watched: Option<Vec<Symbol>>,
}

type Text = Result<String, minijinja::Error>;

impl Reader {
    pub(super) async fn load(
        db: &Db,
        owner: &OwnerId,
        market: Market,
        session: Date,
    ) -> Result<Self, DbError> {
        let (account, list) = tokio::join!(ledger::account(db, owner), Watchlist::load(db, owner));
        let watched = |list: Watchlist| {
            let symbols = list.entries().iter().map(|entry| entry.symbol.clone());
            symbols.filter(|symbol| symbol.market() == market).collect()
        };
        Ok(Self {
            holdings: readable(account)?.map(|it| SessionHoldings::new(it, market, session)),
            watched: readable(list)?.map(watched),
        })
    }

    /// Each once, and holdings first.
    pub(super) fn symbols(&self) -> Vec<Symbol> {
        let held = self.holdings.iter().flat_map(SessionHoldings::symbols);
        let mut seen = HashSet::new();
        held.chain(self.watched.iter().flatten()).filter(|it| seen.insert(*it)).cloned().collect()
    }

    /// The whole message.
    pub(super) fn brief(&self, snapshot: &Snapshot) -> Text {
        let symbols = self.symbols();
        // To add a section to a push, load its data in `load` and list it here. An empty one is
        // left out, and `snapshot.edition.kind` tells the after-close review from the brief.
        let sections =
            [self.profit(snapshot)?, self.movers(snapshot)?, notices(&symbols, snapshot)?];
        let quotes = symbols.iter().filter_map(|symbol| snapshot.quotes.get(symbol));
        let times = quotes.clone().map(|quote| quote.value.as_of);
        render(
            "brief",
            context! {
                head => snapshot.head.as_str(),
                sections => Serde(&sections),
                times => Serde(times.clone().min().zip(times.max())),
                sources => Serde(quotes.map(|it| it.source.name()).collect::<BTreeSet<_>>()),
            },
        )
    }

    fn profit(&self, snapshot: &Snapshot) -> Text {
        let quote = |symbol: &Symbol| snapshot.quotes.get(symbol).cloned();
        let profit = self.holdings.as_ref().map(|holdings| holdings.profit(quote));
        let today = snapshot.edition.market.date_at(snapshot.taken_at) == snapshot.session;
        render("profit", context!(it => Serde(profit), today, session => Serde(snapshot.session)))
    }

    fn movers(&self, snapshot: &Snapshot) -> Text {
        let (mut moved, mut suspended, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
        for symbol in self.watched.iter().flatten() {
            let quote = snapshot.quotes.get(symbol).map(|quote| &quote.value);
            match quote.map(|quote| (quote, quote.change_pct())) {
                Some((quote, Some(change))) => moved.push((quote, change)),
                Some((quote, _)) if quote.status == Status::Suspended => {
                    suspended.push(title(symbol, snapshot));
                }
                _ => lacking.push(title(symbol, snapshot)),
            }
        }
        moved.sort_by_key(|(_, change)| Reverse(change.abs()));
        let moved = moved.into_iter().map(|(quote, change)| {
            json!({"title": title(&quote.symbol, snapshot), "price": quote.price, "change": change})
        });
        let moved = Serde(Value::from_iter(moved));
        let (readable, session) = (self.watched.is_some(), Serde(snapshot.session));
        render("movers", context!(readable, session, moved, suspended, lacking))
    }
}

fn notices(symbols: &[Symbol], snapshot: &Snapshot) -> Text {
    let Snapshot { bulletin, notices_since, edition, .. } = snapshot;
    let companies: Vec<_> = symbols.iter().filter(|it| Bulletin::covers(it)).collect();
    let filed = companies.iter().filter_map(|symbol| {
        let (all, company) = (bulletin.of(symbol), title(symbol, snapshot));
        let newest = all.first()?;
        Some(json!({"company": company, "title": newest.title, "url": newest.url, "count": all.len()}))
    });
    let unchecked = companies.iter().filter(|symbol| !bulletin.is_complete(symbol));
    render(
        "notices",
        context! {
            sourceless => edition.market != Market::Cn && !symbols.is_empty(),
            companies => companies.len(),
            since => Serde(notices_since),
            filed => Serde(Value::from_iter(filed)),
            unchecked => unchecked.map(|it| title(it, snapshot)).collect::<Vec<_>>(),
        },
    )
}

fn title(symbol: &Symbol, snapshot: &Snapshot) -> String {
    let quote = snapshot.quotes.get(symbol);
    quote.map_or_else(|| symbol.to_string(), |quote| format!("{}（{symbol}）", quote.value.name))
}
