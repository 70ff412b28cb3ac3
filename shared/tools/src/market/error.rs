//! Telling the model why there is no figure, and what to do next.

use minijinja::context;
use minijinja::value::Serde;
use serde_json::json;
use xclaw_agent::ToolError;
use xclaw_core::http::HttpError;
use xclaw_core::text::abridge;
use xclaw_finance::SymbolError;
use xclaw_market::{Failure, MarketError, SourceError};

use crate::template::render;

/// `query` is the symbol as it was typed.
pub fn explain(query: &str, error: &MarketError) -> ToolError {
    let failures: &[_] = match error {
        MarketError::NotFound { unanswered: failures } | MarketError::Unavailable(failures) => {
            failures
        }
        _ => &[],
    };
    let candidates: &[_] = if let MarketError::Ambiguous(all) = error { all } else { &[] };
    let kind = match error {
        MarketError::Empty => "empty",
        MarketError::TooLong => "too_long",
        MarketError::BadSymbol(SymbolError::UnknownIndex) => "unknown_index",
        MarketError::BadSymbol(SymbolError::UnknownRange) => "unknown_range",
        MarketError::BadSymbol(_) => "bad_symbol",
        MarketError::NotFound { .. } if failures.is_empty() => "not_found",
        MarketError::NotFound { .. } => "unconfirmed",
        MarketError::Ambiguous(_) => "ambiguous",
        MarketError::Unavailable(_) => "unavailable",
        MarketError::NoBars { .. } => "no_bars",
        MarketError::File { .. } => "bad_file",
    };
    let details = match error {
        MarketError::NoBars { first, last } => vec![first.to_string(), last.to_string()],
        MarketError::File { name, why } => vec![name.clone(), why.clone()],
        _ => Vec::new(),
    };
    let context = context! {
        details,
        kind,
        query => abridge(query.trim(), 40).into_owned(),
        failures => failures.iter().map(describe).collect::<Vec<_>>().join("；"),
        candidates => Serde(candidates),
    };
    let failures: Vec<_> = (failures.iter())
        .map(|failure| json!({"source": failure.source.id(), "error": failure.error.to_string()}))
        .collect();
    render("market_error", context)
        .map_or_else(|broken| broken, ToolError::new)
        .with_data(json!({"error": kind, "candidates": candidates, "failures": failures}))
}

pub(crate) fn describe(failure: &Failure) -> String {
    let why = match &failure.error {
        SourceError::Http(HttpError::Timeout) => "响应超时",
        SourceError::Http(HttpError::TooLarge) => "返回的内容过大",
        SourceError::Http(HttpError::Connection(_)) => "连接失败",
        SourceError::Status(status) => &format!("返回 HTTP {status}"),
        SourceError::Empty => "返回了空内容",
        SourceError::Html => "返回了网页而不是数据",
        SourceError::Format => "返回的格式无法识别",
        SourceError::Nonsense(_) => "返回的数字自相矛盾",
        SourceError::BadBar(date, _) => &format!("返回的 {date} K线数字不合理"),
        SourceError::Adjustment => "返回的复权价与不复权价对不上",
        SourceError::Crowded => "排队的请求过多",
    };
    format!("{}{why}", failure.source.name())
}
