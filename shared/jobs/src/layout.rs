//! The layouts of tasks, alerts and briefs, which are files in `templates/`.

use std::sync::LazyLock;

use minijinja::{Environment, Error, ErrorKind, Value};

const FILES: &[(&str, &str)] = &[
    ("task", include_str!("../templates/task.j2")),
    ("tasks", include_str!("../templates/tasks.j2")),
    ("alert_created", include_str!("../templates/alert_created.j2")),
    ("alert_figures", include_str!("../templates/alert_figures.j2")),
    ("alert_adjusted", include_str!("../templates/alert_adjusted.j2")),
    ("alert_offer", include_str!("../templates/alert_offer.j2")),
    ("brief", include_str!("../templates/briefs/brief.j2")),
    ("market", include_str!("../templates/briefs/market.j2")),
    ("profit", include_str!("../templates/briefs/profit.j2")),
    ("movers", include_str!("../templates/briefs/movers.j2")),
    ("notices", include_str!("../templates/briefs/notices.j2")),
    ("subscriptions", include_str!("../templates/briefs/subscriptions.j2")),
];

static TEMPLATES: LazyLock<Result<Environment, Error>> = LazyLock::new(|| {
    let mut templates = xclaw_tools::templates(FILES)?;
    templates.add_filter("edition", edition);
    Ok(templates)
});

pub(crate) fn render(name: &str, context: Value) -> Result<String, Error> {
    let broken = |error: &Error| Error::new(ErrorKind::SyntaxError, error.to_string());
    Ok(TEMPLATES.as_ref().map_err(broken)?.get_template(name)?.render(context)?.trim().into())
}

fn edition(market: &str, kind: &str) -> String {
    let market = match market {
        "CN" => "A股",
        "HK" => "港股",
        _ => "美股",
    };
    let kind = match kind {
        "open" => "盘前简报",
        "close" => "收盘复盘",
        _ => "盘中快照",
    };
    format!("{market}{kind}")
}
