//! Positions at market prices, and their sums.

use std::collections::HashMap;

use futures::future::{join, join_all};
use jiff::civil::Date;
use rust_decimal::{Decimal, dec};
use xclaw_finance::ledger::Asset;
use xclaw_finance::{Age, Currency, ExchangeRate, Quote, Status, Symbol};
use xclaw_market::{MarketData, Sourced};
use xclaw_portfolio::ledger::{Account, Holding};

const CURRENCIES: [Currency; 4] = [Currency::Cny, Currency::Cnh, Currency::Hkd, Currency::Usd];

pub(super) struct Valuation<'a> {
    pub rows: Vec<Valued<'a>>,
    pub subtotals: Vec<Subtotal>,
    /// In yuan, without the currencies that have no rate.
    pub total: Sums,
}

pub(super) struct Valued<'a> {
    pub holding: &'a Holding,
    pub quote: Option<(Sourced<Quote>, Age)>,
    pub price: Option<Decimal>,
    pub sums: Sums,
}

pub(super) struct Subtotal {
    pub currency: Currency,
    pub rate: Option<Sourced<ExchangeRate>>,
    pub sums: Sums,
}

/// Each is the sum of the parts that are known, and `None` when no part is.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub value: Option<Decimal>,
    pub unrealised: Option<Decimal>,
    pub day: Option<Decimal>,
    pub realised: Option<Decimal>,
    pub dividends: Option<Decimal>,
    pub cash: Option<Decimal>,
}

impl Sums {
    fn plus(self, other: Self, rate: Decimal) -> Self {
        let add = |sum: Option<Decimal>, part: Option<Decimal>| {
            part.map(|part| sum.unwrap_or_default() + part * rate).or(sum)
        };
        Self {
            value: add(self.value, other.value),
            unrealised: add(self.unrealised, other.unrealised),
            day: add(self.day, other.day),
            realised: add(self.realised, other.realised),
            dividends: add(self.dividends, other.dividends),
            cash: add(self.cash, other.cash),
        }
    }

    pub(super) fn profit(&self) -> Option<Decimal> {
        Some(self.realised? + self.dividends? + self.unrealised.unwrap_or_default())
    }

    pub(super) fn assets(&self) -> Option<Decimal> {
        self.value.map(|value| value + self.cash.unwrap_or_default()).or(self.cash)
    }
}

impl Subtotal {
    pub(super) fn in_yuan(&self) -> Option<Decimal> {
        let rate = self.rate.as_ref().map(|rate| rate.value.rate);
        rate.or((self.currency == Currency::Cny).then_some(Decimal::ONE))
    }
}

impl<'a> Valued<'a> {
    /// What is known with no quote.
    fn at_cost(holding: &'a Holding) -> Self {
        let (realised, dividends) = (holding.position.realised(), holding.position.dividends());
        let sums = Sums { realised: Some(realised), dividends: Some(dividends), ..Sums::default() };
        Self { holding, quote: None, price: None, sums }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.holding.position.shares().is_zero()
    }

    fn quoted(mut self, sourced: Sourced<Quote>, age: Age) -> Self {
        let (quote, position) = (&sourced.value, &self.holding.position);
        self.price = match quote.status {
            _ if quote.currency != self.holding.asset.currency() => None,
            Status::Delisted => None,
            Status::Traded => quote.price,
            Status::Suspended | Status::Untraded => quote.price.or(quote.prev_close),
        };
        if let Some(price) = self.price {
            if self.is_open() {
                self.sums.value = Some(position.shares() * price);
                self.sums.unrealised = Some(position.unrealised(price));
            }
            let date = quote.symbol.market().date_at(quote.as_of);
            let prev_close = quote.prev_close.filter(|_| age != Age::Stale);
            self.sums.day = prev_close.and_then(|close| position.day_profit(date, price, close));
        }
        Self { quote: Some((sourced, age)), ..self }
    }
}

impl<'a> Valuation<'a> {
    pub(super) async fn of(account: &'a Account, data: &MarketData) -> Self {
        let symbols: Vec<_> = account.holdings.iter().filter_map(|it| to_quote(it, data)).collect();
        let rates = join_all(currencies(account).map(|currency| async move {
            match currency {
                Currency::Cny => (currency, None),
                _ => (currency, data.exchange_rate(currency, Currency::Cny).await.ok()),
            }
        }));
        let (quotes, rates) = join(data.quotes(&symbols), rates).await;
        let mut quotes: HashMap<_, _> = symbols.into_iter().zip(quotes).collect();
        let quote = |symbol: &Symbol| {
            let quote = quotes.remove(symbol)?.ok()?;
            let age = data.calendar().age(&quote.value, data.now());
            Some((quote, age))
        };
        Self::at(account, quote, rates)
    }

    /// With a subtotal for each currency in `rates`.
    pub(super) fn at(
        account: &'a Account,
        mut quote: impl FnMut(&Symbol) -> Option<(Sourced<Quote>, Age)>,
        rates: Vec<(Currency, Option<Sourced<ExchangeRate>>)>,
    ) -> Self {
        let value = |holding: &'a Holding| {
            if let Asset::Listed(symbol) = &holding.asset
                && let Some((quote, age)) = quote(symbol)
            {
                return Valued::at_cost(holding).quoted(quote, age);
            }
            Valued::at_cost(holding)
        };
        let rows: Vec<_> = account.holdings.iter().map(value).collect();
        let subtotal = |(currency, rate)| {
            let cash = account.cash.iter().find(|it| it.currency == currency).map(|it| it.balance);
            let sums = (rows.iter().filter(|row| row.holding.asset.currency() == currency))
                .fold(Sums { cash, ..Sums::default() }, |sum, row| {
                    sum.plus(row.sums, Decimal::ONE)
                });
            Subtotal { currency, rate, sums }
        };
        let subtotals: Vec<_> = rates.into_iter().map(subtotal).collect();
        let total = (subtotals.iter().filter_map(|it| Some((it.sums, it.in_yuan()?))))
            .fold(Sums::default(), |total, (sums, rate)| total.plus(sums, rate));
        Self { rows, subtotals, total }
    }

    /// In per cent of the total, cash included.
    pub(super) fn weight(&self, row: &Valued) -> Option<Decimal> {
        let currency = row.holding.asset.currency();
        let rate = self.subtotals.iter().find(|it| it.currency == currency)?.in_yuan()?;
        let total = self.total.assets().filter(|total| *total > Decimal::ZERO)?;
        (row.sums.value? * rate * dec!(100)).checked_div(total)
    }
}

pub(super) fn currencies(account: &Account) -> impl Iterator<Item = Currency> {
    CURRENCIES.into_iter().filter(|&currency| {
        account.holdings.iter().any(|it| it.asset.currency() == currency)
            || account.cash.iter().any(|it| it.currency == currency)
    })
}

/// What was sold out in a session is still part of that day's profit.
pub(super) fn counts_in(holding: &Holding, session: Option<Date>) -> bool {
    holding.position.last_date() >= session || !holding.position.shares().is_zero()
}

fn to_quote(holding: &Holding, data: &MarketData) -> Option<Symbol> {
    let Asset::Listed(symbol) = &holding.asset else { return None };
    let session = data.calendar().latest_session(symbol.market(), data.now());
    counts_in(holding, session.map(|session| session.date)).then(|| symbol.clone())
}
