//! IBKR's activity statement: many tables in one file, each row starting with its section and kind.

use rust_decimal::Decimal;
use xclaw_finance::ledger::{Asset, Event};
use xclaw_finance::{Currency, Exchange, Symbol};

use super::amounts;
use super::cells::Cells;
use super::columns::Field;
use super::record::Effect;
use crate::table::Row;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Trades,
    /// Dividends and the tax withheld from them.
    Payments,
    Cash,
    CorporateActions,
    Transfers,
}

pub(super) fn is_header(row: &Row) -> bool {
    row.cell(1) == "Header" && row.width() > 2
}

/// `None` for the sections that only sum up the others.
pub(super) fn section(row: &Row) -> Option<Section> {
    Some(match row.cell(0) {
        "Trades" | "交易" => Section::Trades,
        "Dividends" | "Payment In Lieu Of Dividends" | "Withholding Tax" | "股息" | "代扣税" => {
            Section::Payments
        }
        "Deposits & Withdrawals" | "Interest" | "Fees" | "存款和取款" | "利息" | "费用" => {
            Section::Cash
        }
        "Corporate Actions" | "公司行动" => Section::CorporateActions,
        "Transfers" | "转账" => Section::Transfers,
        _ => return None,
    })
}

pub(super) fn is_order(cells: &Cells) -> bool {
    matches!(cells.text(Field::Detail), "Order" | "ORDER" | "订单")
}

/// Whether a row says again what another says: a closed lot, or a fill below its order.
pub(super) fn is_repetition(cells: &Cells, file_has_orders: bool) -> bool {
    match cells.text(Field::Detail) {
        "Trade" | "EXECUTION" | "交易" => file_has_orders,
        "ClosedLot" | "CLOSED_LOT" | "WashSale" | "SYMBOL_SUMMARY" | "ASSET_SUMMARY" => true,
        _ => false,
    }
}

pub(super) fn is_stock(cells: &Cells) -> bool {
    let category = cells.text(Field::Category);
    // A Flex query without symbols leaves the ISIN of a currency trade empty.
    let is_nameless = cells.columns.has(Field::Isin)
        && cells.text(Field::Isin).is_empty()
        && cells.text(Field::Code).is_empty();
    ["Stocks", "STK", "股票"].iter().any(|word| category.starts_with(word))
        || category.is_empty() && !is_nameless
}

pub(super) fn has_flag(cells: &Cells, flag: &str) -> bool {
    cells.text(Field::Flags).split(';').any(|given| given == flag)
}

pub(super) fn payment(cells: &Cells, currency: Currency) -> Result<Effect, String> {
    let amount = amounts::cash(cells)?.ok_or("缺少金额")?;
    // Tax is withheld from interest too.
    let Some(symbol) = described(cells) else { return Ok(Effect::Cash(currency, amount)) };
    if symbol.currency() != currency {
        return Err(format!(
            "股息的币种与 {symbol} 的交易币种不同；请把金额和币种换成 {}",
            symbol.currency()
        ));
    }
    // A correction comes as the same row with the other sign.
    let event = match amount {
        amount if amount > Decimal::ZERO => Event::Dividend { amount },
        amount => Event::DividendTax { amount: -amount },
    };
    Ok(Effect::Holding(Asset::Listed(symbol), event))
}

pub(super) fn corporate_action(cells: &Cells) -> Result<Effect, String> {
    let description = cells.text(Field::Description);
    let is_split =
        ["Split", "Stock Dividend", "拆股", "分股"].iter().any(|word| description.contains(word));
    match (described(cells), cells.nonzero(Field::Shares)?) {
        // A reverse split is two rows, one for the old shares and one for the new.
        (Some(symbol), Some(shares))
            if is_split && shares > Decimal::ZERO && !is_reverse(description) =>
        {
            Ok(Effect::Holding(Asset::Listed(symbol), Event::Bonus { shares }))
        }
        _ => Err(cells
            .fault_in(Field::Description, "这种公司行动无法自动记账；请删去这一行，再手工记录")),
    }
}

fn is_reverse(description: &str) -> bool {
    let ratio = || {
        let (before, after) = description.split_once(" for ")?;
        let figure = |word: Option<&str>| word?.parse::<Decimal>().ok();
        Some(figure(before.rsplit(' ').next())? < figure(after.split(' ').next())?)
    };
    ratio().unwrap_or(false)
}

/// A description starts `AAPL(US0378331005)`.
fn described(cells: &Cells) -> Option<Symbol> {
    let (code, rest) = cells.text(Field::Description).split_once('(')?;
    let code = code.trim().replace(' ', ".");
    let is_number = code.starts_with(|c: char| c.is_ascii_digit());
    match code.len() {
        _ if !rest.contains(')') => None,
        6 if is_number => code.parse().ok(),
        _ => Symbol::new(if is_number { Exchange::HongKong } else { Exchange::Us }, &code).ok(),
    }
}
