//! The arguments of `portfolio_manage`.

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Number;
use xclaw_agent::ToolError;
use xclaw_finance::{Currency, Market};

/// 持仓账本：记录交易，查看持仓盈亏。只记账，不下单；缺价格要问用户
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// opening=期初持仓，bonus=送转股，cash=设现金余额，commission=设佣金(rate，fee为最低佣金)
    pub(super) action: Action,
    pub(super) symbol: Option<String>,
    pub(super) market: Option<Market>,
    /// 场外基金等无行情品种填otc
    pub(super) asset_type: Option<Kind>,
    /// otc的名称
    pub(super) name: Option<String>,
    pub(super) shares: Option<Number>,
    pub(super) price: Option<Number>,
    pub(super) fee: Option<Number>,
    /// 分红、红利税或现金的总额
    pub(super) amount: Option<Number>,
    pub(super) date: Option<String>,
    /// split：每from股变为to股
    pub(super) from: Option<Number>,
    pub(super) to: Option<Number>,
    pub(super) currency: Option<Money>,
    pub(super) rate: Option<Number>,
    /// undo的批次，默认最近
    pub(super) batch: Option<u64>,
    pub(super) page: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    Buy,
    Sell,
    View,
    Pnl,
    Dividend,
    DividendTax,
    Bonus,
    Split,
    Opening,
    Cash,
    Commission,
    History,
    Undo,
    Export,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Stock,
    Otc,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Money {
    Cny,
    Hkd,
    Usd,
}

impl Args {
    pub(super) fn symbol(&self) -> Option<&str> {
        filled(&self.symbol)
    }

    pub(super) fn name(&self) -> Option<&str> {
        filled(&self.name)
    }

    /// The one named, or else that of `market`.
    pub(super) fn currency(&self) -> Option<Currency> {
        match (self.currency, self.market) {
            (Some(Money::Cny), _) | (None, Some(Market::Cn)) => Some(Currency::Cny),
            (Some(Money::Hkd), _) | (None, Some(Market::Hk)) => Some(Currency::Hkd),
            (Some(Money::Usd), _) | (None, Some(Market::Us)) => Some(Currency::Usd),
            (None, None) => None,
        }
    }

    /// Ignoring the `symbol` of an undo, or the `fee` of a dividend, would book what was not meant.
    pub(super) fn refuse_unused(&self) -> Result<(), ToolError> {
        let used: &[_] = match self.action {
            Action::Buy | Action::Sell | Action::Opening => {
                &["symbol", "shares", "price", "fee", "date"]
            }
            Action::Dividend | Action::DividendTax => &["symbol", "amount", "date"],
            Action::Bonus => &["symbol", "shares", "date"],
            Action::Split => &["symbol", "from", "to", "date"],
            Action::Cash => &["amount", "currency"],
            Action::Commission => &["rate", "fee", "market"],
            Action::Undo => &["batch"],
            Action::View | Action::Pnl | Action::History | Action::Export => return Ok(()),
        };
        // Some models send a zero for each number that they do not need.
        let set =
            |number: &Option<Number>| number.as_ref().is_some_and(|n| n.as_f64() != Some(0.0));
        let given = [
            ("symbol", self.symbol().is_some()),
            ("date", filled(&self.date).is_some()),
            ("shares", set(&self.shares)),
            ("price", set(&self.price)),
            ("fee", set(&self.fee)),
            ("amount", set(&self.amount)),
            ("from", set(&self.from)),
            ("to", set(&self.to)),
            ("rate", set(&self.rate)),
            ("batch", self.batch.is_some_and(|batch| batch > 0)),
        ];
        match given.into_iter().find(|(name, given)| *given && !used.contains(name)) {
            Some((name, _)) => Err(ToolError::new(format!(
                "这个 action 不使用 {name}，只使用 {}。账本没有改动。",
                used.join("、")
            ))),
            None => Ok(()),
        }
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// By its digits, so that 0.1 is a tenth.
pub(super) fn exact(name: &str, number: &Option<Number>) -> Result<Option<Decimal>, ToolError> {
    let Some(digits) = number.as_ref().map(Number::to_string) else { return Ok(None) };
    let value = Decimal::from_str_exact(&digits).or_else(|_| Decimal::from_scientific(&digits));
    let absurd = |_| ToolError::new(format!("{name} 的数值 {digits} 不合理，账本没有改动。"));
    Ok(Some(value.map_err(absurd)?.normalize()))
}

/// `meaning` says in Chinese what to ask for.
pub(super) fn needed(
    name: &str,
    meaning: &str,
    number: &Option<Number>,
) -> Result<Decimal, ToolError> {
    exact(name, number)?.ok_or_else(|| {
        ToolError::new(format!("缺少 {name}（{meaning}），账本没有改动。请向用户询问，不要估计。"))
    })
}
