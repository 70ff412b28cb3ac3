//! Why nothing was imported, and what to do about it.

use std::fmt::Display;

use serde_json::{Value, json};
use xclaw_agent::ToolOutcome;
use xclaw_finance::ledger::Refusal;
use xclaw_portfolio::ledger::{Balance, Refused};
use xclaw_sheets::statement::Fault;

use super::{outcome, report};

const MOST_LISTED: usize = 100;
const OPENING: &str = "请导出更早的交割单一并导入，或先按更早的日期记下期初持仓";

pub(super) fn plain(why: &dyn Display, data: Value) -> ToolOutcome {
    outcome(false, &[format!("没有导入：{why}。")], data)
}

/// `refusals` are the first of the ledger's `refused`.
pub(super) fn of_rows(faults: &[Fault], refusals: &[Refused], refused: usize) -> ToolOutcome {
    let total = faults.len() + refused;
    // What could not be read comes first, since it may be why the ledger refuses the rest.
    let unread = faults.iter().map(|fault| (Some(fault.row), fault.why.clone()));
    let unbooked = refusals.iter().map(|refused| (refused.row, explained(refused)));
    let listed: Vec<_> = unread.chain(unbooked).take(MOST_LISTED).collect();
    let mut lines = vec![format!("没有导入，账本没有变化。有 {total} 处需要处理：")];
    lines.extend(listed.iter().map(|(row, why)| match row {
        Some(row) => format!("- 第 {row} 行：{why}"),
        None => format!("- 账本里已有的记录：{why}"),
    }));
    if total > listed.len() {
        lines.push(format!("另有 {} 处没有列出。", total - listed.len()));
    }
    let errors = listed.iter().map(|(row, why)| json!({"row": row, "message": why}));
    outcome(false, &lines, json!({"errors": Value::from_iter(errors), "error_count": total}))
}

pub(super) fn of_balances(balances: &[Balance]) -> ToolOutcome {
    let mut lines = vec![
        "没有导入，账本没有变化：这些证券已按当时的持仓入账，再导入那天及以前的成交，股数会重复计算。"
            .to_owned(),
    ];
    lines.extend(balances.iter().map(|Balance { asset, name, date, batch }| {
        let name = name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
        format!("- {name}{}：{date} 的期初持仓，在第 {batch} 批", report::code(asset))
    }));
    lines.push("请先撤销这些期初持仓所在的批次再导入，或者只导入上述日期之后的成交。".into());
    let covered = balances.iter().map(|Balance { asset, name, date, batch }| {
        json!({"symbol": report::code(asset), "name": name, "date": date, "batch": batch})
    });
    outcome(false, &lines, json!({"covered": Value::from_iter(covered)}))
}

fn explained(refused: &Refused) -> String {
    let why = match refused.refusal {
        Refusal::Shares => "数量不是正数，或大得不合理".into(),
        Refusal::Price => "价格不是正数，或大得不合理".into(),
        Refusal::Fee => "费用是负数，或大得不合理".into(),
        Refusal::Amount => "金额不是正数，或大得不合理".into(),
        Refusal::Future => "日期在未来".into(),
        Refusal::TooEarly => "日期早于 1970 年".into(),
        Refusal::OutOfOrder => "日期早于已记的记录".into(),
        Refusal::NotHeld => format!("当时没有持仓；{OPENING}"),
        Refusal::MoreThanHeld { held } => {
            format!("超过了当时持有的 {} 股；{OPENING}", held.normalize())
        }
    };
    let asset = refused.asset.as_ref().map_or_else(|| "资金".into(), report::code);
    format!("{} {asset} {why}", refused.date)
}
