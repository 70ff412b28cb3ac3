//! Dates in arguments.

use jiff::civil::Date;
use xclaw_agent::ToolError;
use xclaw_core::text::abridge;
use xclaw_finance::half_width;

/// Reads the argument called `name`, as `2026-03-02`, `20260302`, `2026/3/2` or `2026年3月2日`.
/// Blank text is no date.
pub fn date(name: &str, text: Option<&str>) -> Result<Option<Date>, ToolError> {
    let Some(text) = text.map(half_width).filter(|text| !text.is_empty()) else { return Ok(None) };
    let plain = text.trim_end_matches('日').replace(['/', '.', '年', '月'], "-");
    let date = plain.parse().or_else(|_| Date::strptime("%Y-%m-%d", &plain)).ok();
    date.filter(|date: &Date| (1900..=2200).contains(&date.year())).map(Some).ok_or_else(|| {
        ToolError::new(format!("{name}“{}”不是有效的日期，请写成 YYYY-MM-DD。", abridge(&text, 40)))
    })
}

/// Reads `start_date` and `end_date`. The start is after neither the end nor `today`.
pub(crate) fn range(
    start: Option<&str>,
    end: Option<&str>,
    today: Date,
) -> Result<(Option<Date>, Option<Date>), ToolError> {
    match (date("start_date", start)?, date("end_date", end)?) {
        (Some(start), Some(end)) if start > end => Err(ToolError::new(format!(
            "start_date（{start}）晚于 end_date（{end}），请核对日期。"
        ))),
        (Some(start), _) if start > today => Err(ToolError::new(format!(
            "start_date（{start}）晚于交易所当地的今天（{today}），还没有数据。"
        ))),
        range => Ok(range),
    }
}
