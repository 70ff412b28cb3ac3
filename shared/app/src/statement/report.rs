//! What an import understood, added and passed over, and the positions that result.

use jiff::civil::Date;
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::{Value, json};
use xclaw_agent::ToolOutcome;
use xclaw_finance::ledger::{Asset, Entry, Event};
use xclaw_portfolio::ledger::{Booked, Fact, Holding, operation};
use xclaw_sheets::statement::{Line, Statement};

use super::outcome;

const SHOWN_LINES: usize = 10;
const LISTED_LINES: usize = 100;
const SHOWN_ROWS: usize = 10;

pub(super) fn of(statement: &Statement, booked: &Booked, dry_run: bool) -> ToolOutcome {
    let Booked { added, skipped, batch, account, overlap, .. } = booked;
    let mut text = vec![match (dry_run, added) {
        (true, _) => format!("预览，账本没有变化：将新增 {added} 条，{skipped} 条账本里已有。"),
        (false, 0) => format!("没有新的记录：新增 0 条，{skipped} 条账本里已有。"),
        (false, _) => format!(
            "已导入：新增 {added} 条，{skipped} 条账本里已有。如果有误，这一批可以整批撤销。"
        ),
    }];
    text.extend(summary(statement));
    if dry_run {
        text.extend(statement.lines.iter().take(SHOWN_LINES).map(described));
        let more = statement.lines.len().saturating_sub(SHOWN_LINES);
        text.extend((more > 0).then(|| format!("- 另有 {more} 条")));
    }
    let passed_over = statement.passed_over.iter();
    text.extend(
        passed_over.map(|(why, rows)| format!("略过 {} 条{why}：{}。", rows.len(), named(rows))),
    );
    let doubts = [
        (
            &overlap.twins,
            "与账本里手工记录或另一份导出的记录日期、数量、金额都相同，已当作同一笔；如果是另一笔，请手工补记。",
        ),
        (
            &overlap.before_opening,
            "不晚于账本里该证券的一笔转入；如果转入的股份已包含它们，就重复计算了，请撤销其中一批。",
        ),
    ];
    let doubts =
        doubts.iter().filter(|(rows, _)| !rows.is_empty()).map(|(rows, why)| named(rows) + why);
    let warnings: Vec<_> = statement.warnings.iter().cloned().chain(doubts).collect();
    text.extend(warnings.iter().map(|warning| format!("注意：{warning}")));

    let (held, closed): (Vec<_>, Vec<_>) =
        account.holdings.iter().partition(|holding| !holding.position.shares().is_zero());
    text.push(
        if held.is_empty() {
            "\n导入后没有持仓。"
        } else {
            "\n导入后的持仓（摊薄成本含费用和分红）："
        }
        .into(),
    );
    text.extend(held.iter().chain(&closed).copied().map(position_text));

    let passed_over = statement.passed_over.iter().map(|(why, rows)| {
        json!({"reason": why, "count": rows.len(), "rows": rows[..rows.len().min(SHOWN_ROWS)]})
    });
    let data = json!({
        "dry_run": dry_run,
        "batch": batch,
        "added": added,
        "already_present": skipped,
        "summary": summary(statement),
        "lines": Value::from_iter(statement.lines.iter().take(LISTED_LINES).map(line_data)),
        "line_count": statement.lines.len(),
        "passed_over": Value::from_iter(passed_over),
        "warnings": warnings,
        "positions": Value::from_iter(held.into_iter().map(position_data)),
        "closed": Value::from_iter(closed.into_iter().map(position_data)),
    });
    outcome(true, &text, data)
}

fn named(rows: &[usize]) -> String {
    let shown: Vec<_> = rows.iter().take(SHOWN_ROWS).map(usize::to_string).collect();
    format!("第 {} 行{}", shown.join("、"), if rows.len() > SHOWN_ROWS { "等" } else { "" })
}

pub(super) fn period(statement: &Statement) -> Option<(Date, Date)> {
    let dates = statement.lines.iter().map(|line| line.entry.date);
    let dates = dates.chain(statement.cash.iter().map(|cash| cash.date));
    dates.clone().min().zip(dates.max())
}

pub(super) fn code(asset: &Asset) -> String {
    match asset {
        Asset::Listed(symbol) => symbol.to_string(),
        // As `portfolio_manage` names it, so that it is never taken for the stock.
        Asset::Unlisted { code, .. } => format!("otc:{code}"),
    }
}

fn word(entry: &Entry) -> &'static str {
    operation(&Fact::Entry(entry.clone()))
}

fn summary(statement: &Statement) -> Option<String> {
    let (first, last) = period(statement)?;
    Some(format!("读到 {first} 至 {last} 的记录：{}。", kinds(statement)))
}

fn kinds(statement: &Statement) -> String {
    let mut counts = Vec::<(&str, usize)>::new();
    let words = statement.lines.iter().map(|line| word(&line.entry));
    for word in words.chain(statement.cash.iter().map(|_| "资金变动")) {
        match counts.iter_mut().find(|(counted, _)| *counted == word) {
            Some((_, count)) => *count += 1,
            None => counts.push((word, 1)),
        }
    }
    counts.iter().map(|(word, count)| format!("{word} {count} 条")).collect::<Vec<_>>().join("，")
}

fn described(Line { entry, row, .. }: &Line) -> String {
    let (word, code) = (word(entry), code(&entry.asset));
    format!("- 第 {row} 行：{} {word} {code} {}", entry.date, figures(entry))
}

fn line_data(Line { entry, row, name, .. }: &Line) -> Value {
    json!({
        "row": row,
        "date": entry.date,
        "operation": word(entry),
        "symbol": code(&entry.asset),
        "name": name,
        "figures": figures(entry),
    })
}

fn figures(entry: &Entry) -> String {
    match entry.event {
        Event::Buy(fill) | Event::Sell(fill) | Event::Opening(fill) => {
            let [shares, gross, fee] =
                [fill.shares, fill.gross, fill.fee].map(|figure| figure.normalize());
            format!("{shares} 股，金额 {gross}，费用 {fee}")
        }
        Event::TransferOut { shares } | Event::Bonus { shares } | Event::Merge { shares } => {
            format!("{shares} 股")
        }
        Event::Dividend { amount } | Event::DividendTax { amount } => amount.to_string(),
        Event::Split { from, to } => format!("{from} 股变 {to} 股"),
    }
}

fn position_text(Holding { asset, name, position, .. }: &Holding) -> String {
    let name = name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
    let unlisted = if matches!(asset, Asset::Unlisted { .. }) {
        "（场外或非上市品种，没有行情）"
    } else {
        ""
    };
    let held = match position.average_cost().zip(position.diluted_cost()) {
        Some((average, diluted)) => format!(
            "{} 股，买入均价 {:.4}，摊薄成本 {:.4}",
            position.shares().normalize(),
            rounded(average, 4),
            rounded(diluted, 4)
        ),
        None => "已清仓".into(),
    };
    let realised = rounded(position.realised(), 2);
    format!(
        "- {name}{}{unlisted}：{held}，已实现盈亏 {realised:.2} {}",
        code(asset),
        asset.currency()
    )
}

fn position_data(Holding { asset, name, position, .. }: &Holding) -> Value {
    let number = |figure: Decimal, places| match rounded(figure, places) {
        whole if whole.is_integer() => json!(whole.to_i64()),
        figure => json!(figure.to_string().parse::<f64>().ok()),
    };
    json!({
        "symbol": code(asset),
        "name": name,
        "unlisted": matches!(asset, Asset::Unlisted { .. }),
        "currency": asset.currency(),
        "shares": number(position.shares(), 8),
        "avg_cost": position.average_cost().map(|cost| number(cost, 4)),
        "diluted_cost": position.diluted_cost().map(|cost| number(cost, 4)),
        "realized_pnl": number(position.realised(), 4),
    })
}

fn rounded(figure: Decimal, places: u32) -> Decimal {
    figure.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero)
}
