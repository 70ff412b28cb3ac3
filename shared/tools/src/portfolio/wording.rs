//! Rows and refusals in Chinese.

use serde_json::{Value, json};
use xclaw_agent::ToolError;
use xclaw_core::db::DbError;
use xclaw_finance::ledger::{Asset, Event, Refusal};
use xclaw_finance::{Board, Market};
use xclaw_portfolio::ledger::{Account, BookError, Fact, Origin, Refused, Setting, operation};

use super::asset::{id, title, unit};
use super::recording::per_ten_thousand;
use crate::figures::{self, price, signed};

const REFUSALS_SHOWN: usize = 5;

pub(super) fn measure(asset: &Asset) -> &'static str {
    match asset {
        Asset::Listed(symbol) if symbol.board() == Board::Bond => "张",
        Asset::Listed(symbol) if symbol.board() != Board::Fund => "股",
        _ => "份",
    }
}

/// `2026-03-02 买入 贵州茅台（600519.SH） 100 股，价格 1500.00，…`
pub(super) fn row(fact: &Fact, name: Option<&str>) -> String {
    let details = match fact {
        Fact::Entry(entry) => {
            let (money, measure) = (unit(entry.asset.currency()), measure(&entry.asset));
            let figures = match entry.event {
                Event::Buy(fill) | Event::Sell(fill) | Event::Opening(fill) => format!(
                    "{} {measure}，价格 {}，金额 {} {money}，费用 {} {money}",
                    fill.shares.normalize(),
                    price(fill.price().unwrap_or_default().round_dp(6)),
                    price(fill.gross),
                    price(fill.fee),
                ),
                Event::TransferOut { shares }
                | Event::Bonus { shares }
                | Event::Merge { shares } => {
                    format!("{} {measure}", shares.normalize())
                }
                Event::Dividend { amount } | Event::DividendTax { amount } => {
                    format!("{} {money}", price(amount))
                }
                Event::Split { from, to } => format!("每 {from} {measure}变为 {to} {measure}"),
            };
            format!("{} {figures}", title(&entry.asset, name))
        }
        Fact::Movement { currency, amount, label, .. } => {
            format!("{label} {} {}", signed(*amount), unit(*currency))
        }
        Fact::Setting(Setting::Balance { currency, amount, .. }) => {
            format!("{} {}", price(*amount), unit(*currency))
        }
        Fact::Setting(Setting::Commission { rate, .. }) => {
            let market = match rate.market {
                Market::Cn => "A股",
                Market::Hk => "港股",
                Market::Us => "美股",
            };
            format!("{market}万 {}，最低 {}", per_ten_thousand(rate.rate), price(rate.minimum))
        }
    };
    format!("{} {} {details}", fact.date(), operation(fact))
}

/// The same for programs.
pub(super) fn row_data(batch: Option<u64>, fact: &Fact) -> Value {
    let (mut shares, mut sum, mut fill) = (None, None, None);
    let mut with_shares = |action, count| {
        shares = Some(count);
        action
    };
    let mut with_sum = |action, amount| {
        sum = Some(amount);
        action
    };
    let mut with_fill = |action, it| {
        fill = Some(it);
        action
    };
    let action = match *fact {
        Fact::Entry(ref entry) => match entry.event {
            Event::Buy(it) => with_fill("buy", it),
            Event::Sell(it) => with_fill("sell", it),
            Event::Opening(it) => with_fill("opening", it),
            Event::TransferOut { shares } => with_shares("transfer_out", shares),
            Event::Bonus { shares } => with_shares("bonus", shares),
            Event::Merge { shares } => with_shares("merge", shares),
            Event::Dividend { amount } => with_sum("dividend", amount),
            Event::DividendTax { amount } => with_sum("dividend_tax", amount),
            Event::Split { .. } => "split",
        },
        Fact::Movement { amount, .. } => with_sum("cash_movement", amount),
        Fact::Setting(Setting::Balance { amount, .. }) => with_sum("cash", amount),
        Fact::Setting(Setting::Commission { .. }) => "commission",
    };
    json!({
        "batch": batch,
        "date": fact.date(),
        "action": action,
        "symbol": fact.asset().map(id),
        "shares": figures::json(fill.map(|it| it.shares).or(shares)),
        "price": figures::json(fill.and_then(|it| it.price()).map(|it| it.round_dp(6))),
        "amount": figures::json(fill.map(|it| it.gross).or(sum)),
        "fee": figures::json(fill.map(|it| it.fee)),
    })
}

pub(super) fn origin(origin: &Origin) -> &'static str {
    match origin {
        Origin::Manual => "手工记账",
        Origin::Statement { .. } => "对账单导入",
        Origin::Python { .. } => "Python 版导入",
    }
}

pub(super) fn reason(refusal: Refusal) -> String {
    match refusal {
        Refusal::Shares => "数量必须是正数，且不能大得或小得不合理",
        Refusal::Price => "价格必须是正数，且不能高得不合理",
        Refusal::Fee => "费用不能是负数或高得不合理（佣金费率写作小数，万 2.5 是 0.00025）",
        Refusal::Amount => "金额必须是正数，且不能大得不合理",
        Refusal::Future => "日期在未来，只能记录已经发生的交易",
        Refusal::TooEarly => "日期早于 1970 年",
        Refusal::MoreThanHeld { held } => {
            return format!("数量超过持仓，当时只持有 {}", held.normalize());
        }
        Refusal::NotHeld => "当时没有持仓（更早的持仓可用 opening 补记）",
        Refusal::OutOfOrder => "日期早于已有的记录",
    }
    .into()
}

pub(super) fn failure(error: BookError, account: &Account) -> ToolError {
    let text = match error {
        BookError::Db(error) => return unreadable(error),
        BookError::TooLong => "一次记入的行数太多".into(),
        BookError::NoSuchBatch => "没有可撤销的批次；可用 history 查看批次号".into(),
        BookError::Covered(_) => "这些成交已经包含在期初持仓里".into(),
        BookError::NeededBy(later) => {
            format!("第 {later} 批导入的文件里也有这一批的记录，请先撤销第 {later} 批")
        }
        BookError::Refused { refusals, total } => {
            let shown = refusals.iter().take(REFUSALS_SHOWN).map(|it| refused(it, account));
            let more = (total > REFUSALS_SHOWN).then(|| format!("共 {total} 处"));
            shown.chain(more).collect::<Vec<_>>().join("；")
        }
    };
    ToolError::new(format!("{text}。账本没有改动。"))
}

fn refused(refused: &Refused, account: &Account) -> String {
    let Refused { asset, date, refusal, booked_in, .. } = refused;
    let Some(asset) = asset else { return reason(*refusal) };
    let title = title(asset, account.holding(asset).and_then(|it| it.name.as_deref()));
    let reason = reason(*refusal);
    match booked_in {
        Some(batch) => format!("这会使批次 {batch} 中 {date} {title}的记录不成立：{reason}"),
        None => format!("{date} {title}：{reason}"),
    }
}

/// Trying again does not help with data from a newer version.
pub(super) fn unreadable(error: DbError) -> ToolError {
    match error {
        DbError::Newer(_) => {
            ToolError::new("账本由更新版本的 XClaw 写入，请先升级。账本没有改动。")
        }
        other => other.into(),
    }
}
