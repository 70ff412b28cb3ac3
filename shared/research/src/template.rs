//! Prompts and layouts, which are files in `prompts/` and `templates/`.

use std::sync::LazyLock;

use minijinja::Value;
use xclaw_agent::ToolError;
use xclaw_tools::Templates;

const FILES: &[(&str, &str)] = &[
    // The dossier.
    ("dossier/price", include_str!("../templates/dossier/price.j2")),
    // The team.
    // Strategies.
    // The track record.
    ("track_record", include_str!("../templates/track_record.j2")),
    // Reports.
    ("reports/history", include_str!("../templates/reports/history.j2")),
    ("reports/summary", include_str!("../templates/reports/summary.j2")),
    ("reports/message", include_str!("../templates/reports/message.j2")),
    ("reports/page.html", include_str!("../templates/reports/page.html")),
];

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| Templates::new(FILES));

pub(crate) fn render(name: &str, context: Value) -> Result<String, ToolError> {
    TEMPLATES.render(name, context)
}
