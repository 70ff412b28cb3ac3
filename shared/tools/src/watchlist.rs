//! `watchlist_manage`.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::{Age, Board, Market, Quote, Spelling, Status, Symbol, half_width};
use xclaw_market::{Hint, Listing, MarketData, MarketError, Sourced};
use xclaw_portfolio::watchlist::{Entry, Refusal, Watchlist};

use crate::figures;
use crate::market::error::explain;
use crate::market::subject::{exchange_time, money, resolve, title};
use crate::template::render;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Add,
    Remove,
    List,
}

/// 添加、移除、查看自选股（含行情）
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    action: Action,
    /// 代码或名称
    symbol: Option<String>,
    market: Option<Market>,
    name: Option<String>,
    notes: Option<String>,
}

pub(crate) struct WatchlistManage(pub Arc<MarketData>);

#[async_trait]
impl Tool for WatchlistManage {
    type Args = Args;

    const NAME: &'static str = "watchlist_manage";
    const EFFECT: Effect = Effect::Stored;
    const LISTED: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let symbol = args.symbol.as_deref().unwrap_or_default();
        match args.action {
            Action::Add => self.add(symbol, &args, context).await,
            Action::Remove => self.remove(symbol, args.market, context).await,
            Action::List => self.list(context).await,
        }
    }
}

impl WatchlistManage {
    async fn add(
        &self,
        typed: &str,
        args: &Args,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        // The slow part comes first, which leaves other writers little time to get in between.
        let listing = resolve(&self.0, typed, args.market, None).await?;
        let mut list = Watchlist::load(&context.db, &context.owner).await?;
        let named = list.get(&listing.symbol).is_some_and(|entry| entry.name.is_some());
        let given = args.name.as_deref().filter(|name| !name.trim().is_empty());
        let name = given.or(listing.known_name().filter(|_| !named));
        let now = context.db.clock().now();
        let is_new =
            list.add(listing.symbol.clone(), name, args.notes.as_deref(), now).map_err(|why| {
                let kind = if why == Refusal::Full { "full" } else { "too_long" };
                ToolError::new(why.to_string()).with_data(json!({"error": kind}))
            })?;
        let mut text =
            format!("{}：{}", if is_new { "已加入自选" } else { "已在自选中" }, title(&listing));
        if let Some(notes) = list.get(&listing.symbol).and_then(|entry| entry.notes.as_ref()) {
            text += &format!("\n备注：{notes}");
        }
        if listing.known_name().is_none() {
            text += "\n注意：行情源暂时不可用，未能核对这个代码。";
        }
        saved(text, &listing.symbol, list, context).await
    }

    async fn remove(
        &self,
        typed: &str,
        market: Option<Market>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        let mut list = Watchlist::load(&context.db, &context.owner).await?;
        let text = half_width(typed);
        // What is on the list can be removed with every source down, and after a delisting.
        let (codes, is_code) = match Spelling::read(&text, market.unwrap_or(Market::Cn)) {
            Ok(Spelling::Exact(symbol) | Spelling::Shared { stock: symbol, .. }) => {
                (vec![symbol], true)
            }
            Ok(Spelling::Short { hong_kong, shenzhen }) => (vec![hong_kong, shenzhen], true),
            Ok(Spelling::Letters(ticker)) => (vec![ticker], false),
            Ok(Spelling::Name) | Err(_) => (Vec::new(), false),
        };
        let is_meant = |entry: &&Entry| {
            let named = entry.name.as_deref().is_some_and(|name| half_width(name) == text);
            codes.contains(&entry.symbol)
                || named && market.is_none_or(|market| market == entry.symbol.market())
        };
        let meant: Vec<_> = list.entries().iter().filter(is_meant).map(listing).collect();
        let symbol = match meant.as_slice() {
            [only] => Some(only.symbol.clone()),
            [] if is_code => None,
            [] => match self.0.resolve(typed, Hint { market, index: false }).await {
                Ok(listing) => Some(listing.symbol),
                Err(MarketError::NotFound { .. }) => None,
                Err(error) => return Err(explain(typed, &error)),
            },
            _ => return Err(explain(typed, &MarketError::Ambiguous(meant))),
        };
        let Some(entry) = symbol.and_then(|symbol| list.remove(&symbol)) else {
            let why = format!(
                "“{}”不在自选股中，可先查看自选股再用代码移除。",
                xclaw_core::text::abridge(&text, 40)
            );
            return Err(ToolError::new(why).with_data(json!({"error": "absent"})));
        };
        saved(format!("已从自选移除：{}", title(&listing(&entry))), &entry.symbol, list, context)
            .await
    }

    async fn list(&self, context: &ToolContext) -> Result<Output, ToolError> {
        let list = Watchlist::load(&context.db, &context.owner).await?;
        let symbols: Vec<_> = list.entries().iter().map(|entry| entry.symbol.clone()).collect();
        let quotes: Vec<_> = self.0.quotes(&symbols).await.into_iter().map(Result::ok).collect();
        let pairs = || list.entries().iter().zip(quotes.iter().map(Option::as_ref));
        let rows: Vec<_> = pairs().map(|(entry, quote)| row(entry, quote, &self.0)).collect();
        let items: Vec<_> =
            pairs().map(|(entry, quote)| priced_item(entry, quote, &self.0)).collect();
        let unpriced = quotes.iter().filter(|quote| quote.is_none()).count();
        Ok(Output::new(render("watchlist", context!(rows, unpriced))?, json!({"items": items})))
    }
}

async fn saved(
    text: String,
    symbol: &Symbol,
    list: Watchlist,
    context: &ToolContext,
) -> Result<Output, ToolError> {
    let items: Vec<_> = list.entries().iter().map(item).collect();
    let output = Output::new(text, json!({"symbol": symbol, "items": items}));
    Ok(output.with_changes(list.into_changes(&context.db).await?))
}

fn listing(entry: &Entry) -> Listing {
    let name = entry.name.clone().unwrap_or_else(|| "名称未知".into());
    Listing { symbol: entry.symbol.clone(), name }
}

fn row(entry: &Entry, quote: Option<&Sourced<Quote>>, data: &MarketData) -> minijinja::Value {
    let (market, board) = (entry.symbol.market(), entry.symbol.board());
    let places = if matches!(board, Board::Fund | Board::Bond) { 3 } else { 2 };
    // A price stands beside the source's name for the security, whatever the owner calls it.
    let name = quote.map_or_else(|| listing(entry).name, |quote| quote.value.name.clone());
    let quote = quote.map(|Sourced { source, value: quote }| {
        context! {
            status => Serde(quote.status),
            price => quote.price.map(|price| figures::padded(price, places)),
            unit => if board == Board::Index { "点" } else { money(quote.currency, market) },
            change_pct => quote.change_pct().map(figures::signed),
            zone => if market == Market::Us { "美东时间" } else { "北京时间" },
            as_of => market.minute_at(quote.as_of),
            age => Serde(data.calendar().age(quote, data.now())),
            source => source.name(),
        }
    });
    context! {
        alias => entry.name.clone().filter(|own| *own != name),
        title => title(&Listing { symbol: entry.symbol.clone(), name }),
        notes => entry.notes.as_ref().map(|notes| notes.replace('\n', " ")),
        quote,
    }
}

fn item(entry: &Entry) -> Value {
    json!({"symbol": entry.symbol, "name": entry.name, "notes": entry.notes})
}

fn priced_item(entry: &Entry, quote: Option<&Sourced<Quote>>, data: &MarketData) -> Value {
    let value = quote.map(|quote| &quote.value);
    json!({
        "symbol": entry.symbol,
        "name": entry.name.as_ref().or(value.map(|quote| &quote.name)),
        "notes": entry.notes,
        "index": entry.symbol.is_index(),
        "currency": value.map(|quote| quote.currency),
        "price": figures::json(value.and_then(|quote| quote.price)),
        "change_pct": figures::json(value.and_then(Quote::change_pct)),
        "as_of": value.map(|quote| exchange_time(entry.symbol.market(), quote.as_of)),
        "source": quote.map(|quote| quote.source.id()),
        "suspended": value.map(|quote| quote.status == Status::Suspended),
        "stale": value.map(|quote| data.calendar().age(quote, data.now()) == Age::Stale),
    })
}
