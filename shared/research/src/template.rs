//! Prompts and layouts, which are files in `prompts/` and `templates/`.

use std::sync::LazyLock;

use minijinja::{Environment, Value};
use xclaw_agent::ToolError;
use xclaw_tools::Templates;
use xclaw_tools::figures::fixed;

const FILES: &[(&str, &str)] = &[
    // The dossier.
    ("dossier/backtest", include_str!("../templates/dossier/backtest.j2")),
    ("dossier/bars", include_str!("../templates/dossier/bars.j2")),
    ("dossier/bollinger", include_str!("../templates/dossier/bollinger.j2")),
    ("dossier/heading", include_str!("../templates/dossier/heading.j2")),
    ("dossier/index", include_str!("../templates/dossier/index.j2")),
    ("dossier/news", include_str!("../templates/dossier/news.j2")),
    ("dossier/position", include_str!("../templates/dossier/position.j2")),
    ("dossier/quote", include_str!("../templates/dossier/quote.j2")),
    ("dossier/risk", include_str!("../templates/dossier/risk.j2")),
    ("dossier/score", include_str!("../templates/dossier/score.j2")),
    ("dossier/trend", include_str!("../templates/dossier/trend.j2")),
    ("dossier/price", include_str!("../templates/dossier/price.j2")),
    // The team.
    ("team/briefing", include_str!("../prompts/team/briefing.j2")),
    ("team/decision", include_str!("../prompts/team/decision.j2")),
    ("team/holdings", include_str!("../prompts/team/holdings.j2")),
    ("team/intelligence", include_str!("../prompts/team/intelligence.j2")),
    ("team/plan", include_str!("../prompts/team/plan.j2")),
    ("team/portfolio", include_str!("../prompts/team/portfolio.j2")),
    ("team/question", include_str!("../prompts/team/question.j2")),
    ("team/risk", include_str!("../prompts/team/risk.j2")),
    ("team/rules", include_str!("../prompts/team/rules.j2")),
    ("team/single", include_str!("../prompts/team/single.j2")),
    ("team/strategy", include_str!("../prompts/team/strategy.j2")),
    ("team/technical", include_str!("../prompts/team/technical.j2")),
    ("team/view", include_str!("../prompts/team/view.j2")),
    ("team/dashboard", include_str!("../templates/team/dashboard.j2")),
    ("team/size", include_str!("../templates/team/size.j2")),
    // Strategies.
    ("strategies/brief", include_str!("../templates/strategies/brief.j2")),
    ("strategies/condition", include_str!("../templates/strategies/condition.j2")),
    ("strategies/evidence", include_str!("../templates/strategies/evidence.j2")),
    ("strategies/scan", include_str!("../templates/strategies/scan.j2")),
    // The track record.
    ("track_record", include_str!("../templates/track_record.j2")),
    // Reports.
    ("reports/history", include_str!("../templates/reports/history.j2")),
    ("reports/summary", include_str!("../templates/reports/summary.j2")),
    ("reports/message", include_str!("../templates/reports/message.j2")),
    ("reports/page.html", include_str!("../templates/reports/page.html")),
];

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| Templates::new(FILES).with(add_filters));

fn add_filters(templates: &mut Environment<'static>) {
    templates.add_filter("fixed", |value: Option<f64>, places: u32| fixed(value?, places));
}

pub(crate) fn render(name: &str, context: Value) -> Result<String, ToolError> {
    TEMPLATES.render(name, context)
}
