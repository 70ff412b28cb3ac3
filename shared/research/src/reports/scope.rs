//! Which stocks a report is about, and what the owner has in them.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt, stream};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xclaw_agent::{ToolContext, ToolError};
use xclaw_finance::ledger::Asset;
use xclaw_finance::{Market, Symbol};
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{self, Account, Holding};
use xclaw_portfolio::watchlist::Watchlist;
use xclaw_tools::{SessionHoldings, interpret, with_doubts};

use super::entry::Failure;

const MOST_NAMED: usize = 100;
const LONGEST_NAME: usize = 100;
const LOOKUPS_AT_A_TIME: usize = 10;

/// What a report is asked to cover.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wanted {
    /// In place of the holdings and the watchlist.
    pub symbols: Vec<String>,
    /// Which market's holdings and watchlist, or where to look for `symbols` first.
    pub market: Option<Market>,
}

pub(super) struct Scope {
    account: Account,
    /// Each once, holdings first, with the name that is known for it.
    pub stocks: Vec<(Symbol, Option<String>)>,
    pub failures: Vec<Failure>,
    /// What else a symbol could have meant.
    pub doubts: Vec<String>,
}

impl Scope {
    /// From the store alone, so it can refuse a report at once. It lacks the `symbols`.
    pub(super) async fn load(context: &ToolContext, wanted: &Wanted) -> Result<Self, ToolError> {
        let too_long = |symbol: &String| symbol.chars().count() > LONGEST_NAME;
        if wanted.symbols.len() > MOST_NAMED || wanted.symbols.iter().any(too_long) {
            let why = format!("symbols 最多 {MOST_NAMED} 项，每项是一个代码或名称。");
            return Err(ToolError::new(why).with_data(json!({"error": "too_many"})));
        }
        let (db, owner) = (&context.db, &context.owner);
        let (account, list) =
            tokio::try_join!(ledger::account(db, owner), Watchlist::load(db, owner))?;
        let mut scope =
            Self { account, stocks: Vec::new(), failures: Vec::new(), doubts: Vec::new() };
        if !wanted.symbols.is_empty() {
            return Ok(scope);
        }
        let held = scope.open_holdings().map(|(symbol, it)| (symbol.clone(), it.name.clone()));
        let watched = list.entries().iter().map(|it| (it.symbol.clone(), it.name.clone()));
        let in_market = |symbol: &Symbol| wanted.market.is_none_or(|it| it == symbol.market());
        let stocks = held.chain(watched).filter(|(symbol, _)| in_market(symbol)).collect();
        scope.set(stocks);
        if scope.stocks.is_empty() {
            let place = if wanted.market.is_some() { "这个市场" } else { "现在" };
            let why = format!("{place}没有自选股和持仓。请先用 /watch add 添加，或指定股票。");
            return Err(ToolError::new(why).with_data(json!({"error": "empty"})));
        }
        Ok(scope)
    }

    /// Adds the stocks that `wanted` names.
    pub(super) async fn resolve(
        &mut self,
        data: &MarketData,
        wanted: &Wanted,
    ) -> Result<(), ToolError> {
        let lookups = wanted.symbols.iter().map(|name| interpret(data, name, wanted.market, None));
        let lookups = stream::iter(Vec::from_iter(lookups)).buffered(LOOKUPS_AT_A_TIME);
        let mut stocks = std::mem::take(&mut self.stocks);
        for (name, meaning) in wanted.symbols.iter().zip(lookups.collect::<Vec<_>>().await) {
            match meaning {
                Ok(meaning) => {
                    let doubt = with_doubts(String::new(), meaning.others, meaning.unchecked)?;
                    self.doubts.extend((!doubt.is_empty()).then(|| doubt.trim().to_owned()));
                    let name = meaning.listing.known_name().map(String::from);
                    stocks.push((meaning.listing.symbol, name));
                }
                Err(error) => self.failures.push(Failure { title: name.clone(), why: error.text }),
            }
        }
        self.set(stocks);
        Ok(())
    }

    fn set(&mut self, mut stocks: Vec<(Symbol, Option<String>)>) {
        let mut seen = HashSet::new();
        stocks.retain(|(symbol, _)| seen.insert(symbol.clone()));
        stocks.sort_by_key(|(symbol, _)| self.holding(symbol).is_none());
        self.stocks = stocks;
    }

    fn open_holdings(&self) -> impl Iterator<Item = (&Symbol, &Holding)> {
        self.account.holdings.iter().filter_map(|holding| match &holding.asset {
            Asset::Listed(symbol) if holding.position.shares() != Decimal::ZERO => {
                Some((symbol, holding))
            }
            _ => None,
        })
    }

    pub(super) fn holding(&self, symbol: &Symbol) -> Option<&Holding> {
        self.open_holdings().find(|(held, _)| *held == symbol).map(|(_, holding)| holding)
    }

    /// What each market's holdings made in its latest session, whether or not they are analysed.
    pub(super) async fn profits(&self, data: &MarketData, wanted: &Wanted) -> Vec<Value> {
        let mut profits = Vec::new();
        for market in [Market::Cn, Market::Hk, Market::Us] {
            let covered = wanted.symbols.is_empty() && wanted.market.is_none_or(|it| it == market);
            let session = data.calendar().latest_session(market, data.now());
            let Some(session) = session.filter(|_| covered) else { continue };
            let holdings = SessionHoldings::new(self.account.clone(), market, session.date);
            let symbols: Vec<_> = holdings.symbols().cloned().collect();
            let quotes: HashMap<_, _> = (data.quotes(&symbols).await.into_iter().flatten())
                .filter(|quote| market.date_at(quote.value.as_of) == session.date)
                .map(|quote| (quote.value.symbol.clone(), quote))
                .collect();
            let mut profit = holdings.profit(|symbol| quotes.get(symbol).cloned());
            if profit["rows"] != json!([]) || profit["left_out"] != json!([]) {
                (profit["market"], profit["date"]) = (json!(market), json!(session.date));
                profit["unfinished"] = json!(data.now() < session.close);
                profits.push(profit);
            }
        }
        profits
    }
}
