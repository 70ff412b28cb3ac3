//! The ledger as a CSV file for Excel.

use std::collections::HashMap;

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError};
use xclaw_finance::ledger::{Asset, Entry, Event};

use super::records::{Header, Row, Shelf};
use super::{Fact, Origin, Setting};

/// Without the byte order mark, Excel reads the file in the system's code page.
const HEADING: &str =
    "\u{feff}日期,时间,代码,名称,操作,数量,价格,金额,费用,现金变动,币种,备注,批次,来源\r\n";

/// The whole ledger by date, and how many rows that is.
pub async fn to_csv(db: &Db, owner: &OwnerId) -> Result<(String, usize), DbError> {
    let shelf = Shelf::new(db, owner);
    let (account, _) = shelf.account().await?;
    let names: HashMap<_, _> =
        account.holdings.iter().filter_map(|it| Some((&it.asset, it.name.as_deref()?))).collect();
    let mut latest = HashMap::<Date, Option<Time>>::new();
    let mut lines = Vec::new();
    let write = |header: &Header, Row { fact, .. }| {
        let (date, time) = (fact.date(), fact.entry().and_then(|entry| entry.time));
        // As in the positions, a row with no time follows what was booked before it.
        let latest = latest.entry(date).or_default();
        *latest = time.max(*latest);
        let name = fact.asset().and_then(|asset| names.get(asset).copied());
        lines.push(((date, time.or(*latest)), line(header, &fact, name.unwrap_or_default())));
    };
    shelf.scan(account.last_batch, write).await?;
    lines.sort_by_key(|(moment, _)| *moment);
    let count = lines.len();
    let mut csv = String::from(HEADING);
    csv.extend(lines.into_iter().map(|(_, line)| line));
    Ok((csv, count))
}

/// What a row is called in Chinese.
pub fn operation(fact: &Fact) -> &'static str {
    match fact {
        Fact::Entry(entry) => match entry.event {
            Event::Buy(_) => "买入",
            Event::Sell(_) => "卖出",
            Event::Opening(_) => "期初持仓",
            Event::TransferOut { .. } => "转出",
            Event::Dividend { .. } => "分红",
            Event::DividendTax { .. } => "红利税",
            Event::Bonus { .. } => "送转股",
            Event::Merge { .. } => "份额调减",
            Event::Split { .. } => "拆合股",
        },
        Fact::Movement { .. } => "资金变动",
        Fact::Setting(Setting::Balance { .. }) => "设置现金",
        Fact::Setting(Setting::Commission { .. }) => "设置佣金",
    }
}

#[derive(Default)]
struct Cells {
    time: Option<Time>,
    code: String,
    shares: Option<Decimal>,
    price: Option<Decimal>,
    amount: Option<Decimal>,
    fee: Option<Decimal>,
    flow: Option<Decimal>,
    currency: String,
    note: String,
}

fn line(header: &Header, fact: &Fact, name: &str) -> String {
    let mut cells = Cells::default();
    match fact {
        Fact::Entry(entry) => cells = of_entry(entry),
        Fact::Movement { currency, amount, label, .. } => {
            (cells.flow, cells.currency) = (Some(*amount), currency.to_string());
            cells.note.clone_from(label);
        }
        Fact::Setting(Setting::Balance { currency, amount, .. }) => {
            (cells.amount, cells.currency) = (Some(*amount), currency.to_string());
        }
        Fact::Setting(Setting::Commission { rate, .. }) => {
            let market = format!("{:?}", rate.market).to_uppercase();
            cells.note = format!("{market} 费率 {}，最低 {}", rate.rate, rate.minimum);
        }
    }
    let number = |value: Option<Decimal>| value.map(|it| it.normalize().to_string());
    let origin = match &header.origin {
        Origin::Manual => "手工".into(),
        Origin::Statement { label } => format!("对账单 {label}"),
        Origin::Python { label } => format!("Python 版 {label}"),
    };
    let cells = [
        Some(fact.date().to_string()),
        cells.time.map(|time| time.to_string()),
        Some(text(&cells.code)),
        Some(text(name)),
        Some(operation(fact).into()),
        number(cells.shares),
        number(cells.price),
        number(cells.amount),
        number(cells.fee),
        number(cells.flow),
        Some(cells.currency),
        Some(text(&cells.note)),
        Some(header.id.to_string()),
        Some(text(&origin)),
    ];
    cells.map(Option::unwrap_or_default).join(",") + "\r\n"
}

fn of_entry(entry: &Entry) -> Cells {
    let mut cells = Cells {
        time: entry.time,
        // With a suffix a code is no number, so Excel keeps its zeros.
        code: match &entry.asset {
            Asset::Listed(symbol) => symbol.to_string(),
            Asset::Unlisted { code, .. } => format!("{code}（场外）"),
        },
        flow: Some(entry.event.cash_flow()),
        currency: entry.asset.currency().to_string(),
        ..Cells::default()
    };
    match entry.event {
        Event::Buy(fill) | Event::Sell(fill) | Event::Opening(fill) => {
            (cells.shares, cells.price) =
                (Some(fill.shares), fill.price().map(|it| it.round_dp(6)));
            (cells.amount, cells.fee) = (Some(fill.gross), Some(fill.fee));
        }
        Event::TransferOut { shares } | Event::Bonus { shares } | Event::Merge { shares } => {
            cells.shares = Some(shares);
        }
        Event::Dividend { amount } | Event::DividendTax { amount } => cells.amount = Some(amount),
        Event::Split { from, to } => cells.note = format!("每 {from} 股变为 {to} 股"),
    }
    cells
}

/// A cell of someone's own text, which a spreadsheet must not run.
fn text(text: &str) -> String {
    // Where Excel's separator is a semicolon it ignores our quotes, and one would start a cell.
    let text = text.replace(char::is_control, " ").replace(';', "；").replace('"', "\"\"");
    match text.trim() {
        "" => String::new(),
        text if text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) => {
            format!("\"'{text}\"")
        }
        text if text.contains([',', '"']) => format!("\"{text}\""),
        text => text.into(),
    }
}
