//! A report as a chat message and as a page.

use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::{Value, json};
use xclaw_agent::{Initiator, ToolError};
use xclaw_finance::Market;

use super::entry::{Entry, Failure};
use super::shelf::Report;
use crate::template::render;

#[derive(Serialize)]
pub(super) struct Findings {
    pub made_at: Timestamp,
    pub has_model: bool,
    pub entries: Vec<Entry>,
    pub profits: Vec<Value>,
    pub failures: Vec<Failure>,
    /// Beyond `strategy_report_max_symbols`.
    pub left_out: Vec<String>,
    pub doubts: Vec<String>,
}

impl Findings {
    /// The report and its page.
    pub(super) fn lay_out(
        mut self,
        id: u64,
        initiator: Initiator,
    ) -> Result<(Report, String), ToolError> {
        let changed = |entry: &Entry| entry.verdict.as_ref().is_some_and(|it| it.changed);
        self.entries.sort_by_key(|entry| !changed(entry));
        let title = format!("投资报告 {}", Market::Cn.date_at(self.made_at));
        let counts = context! {
            it => Serde(&self),
            rated => self.entries.iter().filter(|entry| entry.verdict.is_some()).count(),
            changed => self.entries.iter().filter(|entry| changed(entry)).count(),
        };
        let summary = render("reports/summary", counts)?;
        let charts: Vec<_> = self.entries.iter().map(|entry| &entry.chart).collect();
        let facts = context! {
            it => Serde(&self),
            title => title.as_str(),
            summary => summary.as_str(),
            charts => Serde(&charts),
            tokens => self.entries.iter().map(|entry| entry.tokens).sum::<u64>(),
            policy => Report::POLICY,
            markets => Serde(json!({"CN": "A股", "HK": "港股", "US": "美股"})),
        };
        let trigger = match initiator {
            Initiator::Person => "manual",
            Initiator::Model => "chat",
            Initiator::Schedule => "schedule",
        };
        let report = Report {
            id,
            title,
            summary,
            content_markdown: render("reports/message", facts.clone())?,
            symbol_count: self.entries.len(),
            trigger_source: trigger.into(),
            created_at: self.made_at,
            findings: json!(self),
        };
        // The name's extension is what has every value escaped.
        Ok((report, render("reports/page.html", facts)?))
    }
}
