//! Tools over fundamentals, news, reports, whole markets and the economy.
//!
//! Each one's text is rendered from its `data`, so the two cannot disagree.

mod company;
mod filters;
mod limit_up;
mod markets;

use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::{Value, json};
use xclaw_agent::{Output, ToolError};
use xclaw_market::research::Gap;

pub(crate) use company::{AnalystReports, StockFundamentals, StockNews};
pub(crate) use filters::add_filters;
pub(crate) use limit_up::LimitUpPool;
pub(crate) use markets::{MacroData, MarketOverview};

use super::error::describe;
use crate::market::subject::with_doubts;
use crate::template::render;

/// What a tool found, and what it did not.
struct Findings<'a> {
    template: &'static str,
    data: Value,
    missing: &'a [Gap],
    /// Whether any part came.
    any: bool,
}

impl Findings<'_> {
    /// That there is no data is an answer. Nothing at all, with a source down, is a failure.
    fn present(self) -> Result<Output, ToolError> {
        let Self { template, mut data, missing, any } = self;
        data["missing"] = json!(missing);
        let text = describe_findings(template, &data, missing)?;
        let text = with_doubts(text, &data["others"], data["unchecked"] == true)?;
        if any || missing.iter().all(|gap| gap.failures.is_empty()) {
            return Ok(Output::new(text, data));
        }
        data["error"] = "unavailable".into();
        Err(ToolError::new(text).with_data(data))
    }
}

/// `data` as the research tool called `template` words it, then what is `missing`.
pub fn describe_findings(
    template: &str,
    data: &Value,
    missing: &[Gap],
) -> Result<String, ToolError> {
    let gap = |gap: &Gap| {
        let why: Vec<_> = gap.failures.iter().map(describe).collect();
        context!(part => gap.part.to_string(), why => why.join("；"))
    };
    let gaps = context!(gaps => missing.iter().map(gap).collect::<Vec<_>>());
    let texts = [render(template, Serde(data).into())?, render("research_gaps", gaps)?];
    Ok(texts.join("\n").trim().to_owned())
}

/// One object with the fields of both.
fn merged(first: impl Serialize, second: impl Serialize) -> Value {
    let fields = [json!(first), json!(second)].into_iter().filter_map(|value| match value {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    fields.flatten().collect()
}
