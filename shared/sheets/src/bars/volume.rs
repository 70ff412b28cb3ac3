//! Telling lots from shares, which files seldom say.

use xclaw_finance::Bar;

use super::columns::Columns;

const LOT: f64 = 100.0;

/// The shares in one unit of the file's volume, and what to tell the user of that. `None` if
/// nothing tells.
pub(super) fn unit(
    columns: &Columns,
    rows: &[(Bar, Option<f64>)],
) -> Option<(f64, Option<&'static str>)> {
    const CONVERTED: Option<&str> = Some("文件的成交量以手计，已换算为股。");
    if let Some(unit) = columns.volume_unit {
        return Some((unit, None));
    }
    // The newest bars, where a forward adjustment has moved prices least.
    let implied = |(bar, volume): &(Bar, Option<f64>)| {
        Some(bar.amount? / (volume.filter(|v| *v > 0.0)? * bar.close))
    };
    let mut units: Vec<_> = rows.iter().rev().filter_map(implied).take(21).collect();
    units.sort_by(f64::total_cmp);
    Some(match *units.get(units.len() / 2)? {
        0.5..2.0 => (1.0, None),
        50.0..200.0 => (LOT, CONVERTED),
        // A backward adjustment has raised the prices, and with them what the amount seems to buy.
        2.0..50.0 if columns.is_eastmoney => (LOT, CONVERTED),
        _ => (1.0, Some("成交量与成交额、价格对不上，无法确定其单位，已按股处理。")),
    })
}
