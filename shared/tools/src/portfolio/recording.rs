//! From arguments to the batch that they book.

use jiff::civil::Date;
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, dec};
use xclaw_agent::ToolError;
use xclaw_finance::ledger::{Asset, Entry, Event, Fill, Refusal};
use xclaw_finance::rules::{Commission, Rules, Side};
use xclaw_finance::{Currency, Market};
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{Account, Batch, Fact, Line, Origin, Rate, Setting};

use super::args::{Action, Args, exact, needed};
use super::{asset, wording};
use crate::figures::price;
use crate::market::dates;

/// One row to book, and what the reply must say about how it was filled in.
pub(super) struct Draft {
    pub fact: Fact,
    pub name: Option<String>,
    pub notes: Vec<String>,
}

impl Draft {
    pub(super) fn batch(&self) -> Batch {
        let mut batch = Batch::new(Origin::Manual, Vec::new());
        match &self.fact {
            Fact::Entry(entry) => {
                let (entry, name) = (entry.clone(), self.name.clone());
                batch.lines.push(Line { entry, name, fingerprint: None, row: None });
            }
            Fact::Setting(setting) => batch.settings.push(*setting),
            Fact::Movement { .. } => {}
        }
        batch
    }

    fn setting(setting: Setting, note: &str) -> Self {
        Self { fact: Fact::Setting(setting), name: None, notes: vec![note.into()] }
    }
}

pub(super) fn balance(data: &MarketData, args: &Args) -> Result<Draft, ToolError> {
    let amount = needed("amount", "现在的现金余额", &args.amount)?;
    let currency = args.currency().unwrap_or(Currency::Cny);
    let setting = Setting::Balance { date: data.today(asset::home(currency)), currency, amount };
    Ok(Draft::setting(setting, "此后记入的交易会增减现金；补记今天以前的交易不会。"))
}

pub(super) fn commission(data: &MarketData, args: &Args) -> Result<Draft, ToolError> {
    let rate = Rate {
        market: args.market.unwrap_or(data.default_market()),
        rate: needed("rate", "佣金费率，万 2.5 写作 0.00025", &args.rate)?,
        minimum: exact("fee", &args.fee)?.unwrap_or_default(),
    };
    let note = match rate.rate.is_zero() && rate.minimum.is_zero() {
        true => "此后没有给出 fee 的交易，费用按 0 记。",
        false => "此后没有给出 fee 的交易，按此佣金加法定税费估算。",
    };
    Ok(Draft::setting(Setting::Commission { date: data.today(Market::Cn), rate }, note))
}

/// What happened, before anything is looked up.
fn event(args: &Args) -> Result<Event, ToolError> {
    let fill = |meaning| {
        let shares = needed("shares", "数量", &args.shares)?;
        let (price, fee) = (needed("price", meaning, &args.price)?, exact("fee", &args.fee)?);
        Fill::at(shares, price, fee.unwrap_or_default()).map_err(refuse)
    };
    let amount = || needed("amount", "总金额，不是每股金额", &args.amount);
    Ok(match args.action {
        Action::Buy => Event::Buy(fill("成交价")?),
        Action::Sell => Event::Sell(fill("成交价")?),
        Action::Opening => Event::Opening(fill("每股成本")?),
        Action::Dividend => Event::Dividend { amount: amount()? },
        Action::DividendTax => Event::DividendTax { amount: amount()? },
        Action::Bonus => {
            Event::Bonus { shares: needed("shares", "新增的股数", &args.shares)? }
        }
        _ => Event::Split {
            from: needed("from", "每 from 股变为 to 股", &args.from)?,
            to: needed("to", "每 from 股变为 to 股", &args.to)?,
        },
    })
}

pub(super) async fn entry(
    data: &MarketData,
    account: &Account,
    args: &Args,
) -> Result<Draft, ToolError> {
    let (event, asked) = (event(args)?, dates::date("date", args.date.as_deref())?);
    let (asset, name) = asset::find(data, account, args).await?;
    if args.currency.is_some() && args.currency() != Some(asset.currency()) {
        let (title, currency) = (asset::title(&asset, name.as_deref()), asset.currency());
        return Err(ToolError::new(format!("{title}以 {currency} 计价，请按这个币种提供金额。")));
    }
    let mut notes = Vec::new();
    let date = day(data, &asset, asked, &mut notes);
    let mut entry = Entry { asset, date, time: None, event };
    // Fees can be worked out only for figures that make sense.
    entry.check(data.today(Market::Cn)).map_err(refuse)?;
    if args.fee.is_none() {
        notes.extend(add_fee(&mut entry, account));
    }
    Ok(Draft { fact: Fact::Entry(entry), name, notes })
}

fn refuse(refusal: Refusal) -> ToolError {
    ToolError::new(format!("{}。账本没有改动。", wording::reason(refusal)))
}

fn day(data: &MarketData, asset: &Asset, asked: Option<Date>, notes: &mut Vec<String>) -> Date {
    let today = data.today(match asset {
        Asset::Listed(symbol) => symbol.market(),
        Asset::Unlisted { .. } => Market::Cn,
    });
    match asked {
        // After midnight in China, New York is still in the day before.
        Some(asked) if asked > today && asked <= data.today(Market::Cn) => {
            notes.push(format!("交易所当地还是 {today}，按这一天记账。"));
            today
        }
        asked => asked.unwrap_or(today),
    }
}

/// Gives a trade the owner's usual fee, and says which that is.
fn add_fee(entry: &mut Entry, account: &Account) -> Option<String> {
    let (side, fill) = match &mut entry.event {
        Event::Buy(fill) => (Side::Buy, fill),
        Event::Sell(fill) => (Side::Sell, fill),
        _ => return None,
    };
    let rated = match &entry.asset {
        Asset::Listed(symbol) => account.rate(symbol.market()).map(|rate| (symbol, rate)),
        Asset::Unlisted { .. } => None,
    };
    let Some((symbol, Rate { rate, minimum, .. })) = rated else {
        return Some("没有给出费用，按 0 记。".into());
    };
    let (shares, commission) = (fill.shares.ceil().to_u64()?, Commission { rate, minimum });
    let fees = Rules::of(symbol, None).fees(commission, entry.date, side, shares, fill.gross);
    fill.fee = fees.total();
    Some(format!(
        "没有给出费用，按你设置的佣金（万 {}）估算：佣金 {}，印花税 {}，其他 {}。",
        per_ten_thousand(rate),
        price(fees.commission),
        price(fees.stamp_duty),
        price(fees.other),
    ))
}

pub(super) fn per_ten_thousand(rate: Decimal) -> Decimal {
    rate.saturating_mul(dec!(10_000)).normalize()
}
