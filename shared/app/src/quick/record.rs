//! `/record`.

use serde_json::Map;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_core::settings::AnalysisMode;

use crate::App;

pub(super) const TOOL: &str = "track_record";

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<String, DbError> {
    let after = |marks: [&str; 2]| {
        let rest = marks.iter().find_map(|mark| words.strip_prefix(mark))?;
        Some(rest.trim_start_matches(|c: char| c.is_whitespace() || "=:：".contains(c)))
    };
    let (name, value) = match (after(["strategy", "策略"]), after(["mode ", "模式"])) {
        _ if AnalysisMode::NAMED.iter().any(|(mode, _)| *mode == words) => ("mode", words),
        (Some(strategy), _) => ("strategy", strategy),
        (_, Some(mode)) => ("mode", mode),
        _ => ("symbol", words),
    };
    let args = Map::from_iter([(name.into(), value.into())]);
    Ok(app.run_tool(owner.clone(), TOOL, args).await?.text)
}
