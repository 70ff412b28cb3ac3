//! Positions as facts, once for the template and once for programs, so that the two cannot differ.

use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::{Value, json};
use xclaw_finance::ledger::Asset;
use xclaw_finance::{Age, Market, Status};
use xclaw_portfolio::ledger::{Account, Holding};

use super::asset::{id, title, unit};
use super::valuation::{Subtotal, Sums, Valuation, Valued};
use super::wording::measure;
use crate::figures;
use crate::market::subject::exchange_time;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Text,
    Data,
}

pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

impl Style {
    /// `show` writes it, once rounded to `places`. Programs always get at least four.
    fn number(self, value: Option<Decimal>, places: u32, show: fn(Decimal) -> String) -> Value {
        let round = |places| {
            let strategy = RoundingStrategy::MidpointAwayFromZero;
            value.map(|value| value.round_dp_with_strategy(places, strategy).normalize())
        };
        match self {
            Self::Text => json!(round(places).map(show)),
            Self::Data => json!(figures::json(round(places.max(4)))),
        }
    }

    fn sum(self, value: Option<Decimal>) -> Value {
        self.number(value, 2, figures::price)
    }

    pub(super) fn profit(self, value: Option<Decimal>) -> Value {
        self.number(value, 2, figures::signed)
    }

    fn price(self, value: Option<Decimal>) -> Value {
        self.number(value, 4, figures::price)
    }

    /// What needs no quote.
    pub(super) fn holding(self, holding: &Holding) -> Value {
        let Holding { asset, name, position, .. } = holding;
        let facts = json!({
            "symbol": id(asset),
            "name": name,
            "currency": asset.currency(),
            "unlisted": matches!(asset, Asset::Unlisted { .. }),
            "shares": self.number(Some(position.shares()), 8, |shares| shares.to_string()),
            "avg_cost": self.price(position.average_cost()),
            "diluted_cost": self.price(position.diluted_cost()),
            "realized_pnl": self.profit(Some(position.realised())),
            "dividends": self.sum(Some(position.dividends())),
        });
        self.worded(facts, || {
            let (title, unit) = (title(asset, name.as_deref()), unit(asset.currency()));
            json!({"title": title, "unit": unit, "measure": measure(asset)})
        })
    }

    fn worded(self, facts: Value, words: impl FnOnce() -> Value) -> Value {
        if self == Self::Text { merged(facts, words()) } else { facts }
    }

    pub(super) fn account(self, account: &Account) -> Value {
        let those = |open: bool| -> Vec<_> {
            let holdings = account.holdings.iter();
            let those = holdings.filter(|it| it.position.shares().is_zero() != open);
            those.map(|it| self.holding(it)).collect()
        };
        json!({"positions": those(true), "closed": those(false), "cash": self.cash(account)})
    }

    pub(super) fn cash(self, account: &Account) -> Value {
        let cash = account.cash.iter().map(|cash| {
            let facts = json!({"currency": cash.currency, "balance": self.sum(Some(cash.balance))});
            self.worded(facts, || json!({"unit": unit(cash.currency)}))
        });
        cash.collect()
    }

    pub(super) fn valuation(self, account: &Account, all: &Valuation) -> Value {
        let those = |open: bool| -> Vec<_> {
            let rows = all.rows.iter().filter(|row| row.is_open() == open);
            rows.map(|row| self.valued(row, all.weight(row))).collect()
        };
        let lacking = |lacks: fn(&Valued) -> bool| -> Vec<_> {
            let rows = all.rows.iter().filter(|row| row.is_open() && lacks(row));
            rows.map(|row| match self {
                Self::Text => title(&row.holding.asset, row.holding.name.as_deref()),
                Self::Data => id(&row.holding.asset),
            })
            .collect()
        };
        let unpriced = lacking(|row| row.price.is_none());
        let unrated = all.subtotals.iter().filter(|it| it.in_yuan().is_none());
        let unrated: Vec<_> = unrated.map(|it| it.currency).collect();
        let complete = unpriced.is_empty() && unrated.is_empty();
        let earlier = |row: &Valued| {
            row.sums.day.is_some() && row.quote.as_ref().is_some_and(|it| it.1 != Age::Today)
        };
        let facts = json!({
            "positions": those(true),
            "closed": those(false),
            "subtotals": Value::from_iter(all.subtotals.iter().map(|it| self.subtotal(it))),
            "total": merged(self.sums(&all.total), json!({"currency": "CNY", "complete": complete})),
            "unpriced": unpriced,
            "missing_rates": unrated,
            "missing_day_pnl": lacking(|row| row.price.is_some() && row.sums.day.is_none()),
            "stale": lacking(|row| row.price.is_some() && is_stale(row)),
            "day_pnl_is_today": !all.rows.iter().any(earlier),
        });
        merged(self.account(account), facts)
    }

    fn valued(self, row: &Valued, weight: Option<Decimal>) -> Value {
        let quote = row.quote.as_ref().map(|(quote, _)| &quote.value);
        let name = quote.map(|it| it.name.as_str()).or(row.holding.name.as_deref());
        let as_of = quote.map(|it| match (self, it.symbol.market()) {
            (Self::Data, market) => exchange_time(market, it.as_of),
            (Self::Text, market) => {
                let zone = if market == Market::Us { "美东 " } else { "" };
                format!("{zone}{}", market.minute_at(it.as_of))
            }
        });
        let source = row.quote.as_ref().map(|(quote, _)| match self {
            Self::Text => quote.source.name(),
            Self::Data => quote.source.id(),
        });
        let facts = json!({
            "name": name,
            "price": self.price(row.price),
            "market_value": self.sum(row.sums.value),
            "unrealized_pnl": self.profit(row.sums.unrealised),
            "day_pnl": self.profit(row.sums.day),
            "weight_pct": self.sum(weight),
            "as_of": as_of,
            "source": source,
            "status": quote.map(|it| it.status),
            "suspended": quote.is_some_and(|it| it.status == Status::Suspended),
            "stale": is_stale(row),
        });
        let facts = self.worded(facts, || json!({"title": title(&row.holding.asset, name)}));
        merged(self.holding(row.holding), facts)
    }

    fn subtotal(self, subtotal: &Subtotal) -> Value {
        let rate = subtotal.rate.as_ref().map(|it| {
            let (as_of, source) = match self {
                Self::Data => (exchange_time(Market::Cn, it.value.as_of), it.source.id()),
                Self::Text => {
                    let time = Market::Cn.time_zone().to_datetime(it.value.as_of);
                    (time.strftime("%F %R").to_string(), it.source.name())
                }
            };
            let rate = self.number(Some(it.value.rate), 8, figures::price);
            json!({"rate": rate, "as_of": as_of, "source": source})
        });
        let facts = json!({"currency": subtotal.currency, "to_cny": rate});
        merged(self.sums(&subtotal.sums), facts)
    }

    fn sums(self, sums: &Sums) -> Value {
        json!({
            "market_value": self.sum(sums.value),
            "cash": self.sum(sums.cash),
            "assets": self.sum(sums.assets()),
            "unrealized_pnl": self.profit(sums.unrealised),
            "realized_pnl": self.profit(sums.realised),
            "dividends": self.sum(sums.dividends),
            "total_pnl": self.profit(sums.profit()),
            "day_pnl": self.profit(sums.day),
        })
    }
}

fn is_stale(row: &Valued) -> bool {
    row.quote.as_ref().is_some_and(|(_, age)| *age == Age::Stale)
}
