//! `dep_graph`.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Output, ToolError};
use xclaw_core::text::abridge;

use super::graph::{Graph, Level};
use super::survey::{Survey, first, section};
use crate::Workspace;

/// 由 import 得出代码的依赖图：内部依赖、循环依赖和外部依赖
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 文件或目录，默认整个工作区
    #[serde(default)]
    path: String,
    /// 粒度，默认 folder；package 是有清单文件的目录
    #[serde(default)]
    level: Option<Level>,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let mut survey = Survey::of(workspace, &args.path)?;
    let graph = Graph::of(workspace, &mut survey, args.level.unwrap_or_default())?;
    let (edges, cycles) = (graph.pairs(), graph.cycles());
    let mut outside: Vec<_> = graph.outside.iter().collect();
    outside.sort_by_key(|(_, files)| Reverse(**files));
    let importers = graph.edges.iter().filter(|(_, all)| !all.is_empty());
    let count = importers.clone().count();
    let rows = importers.map(|(from, all)| {
        let all: Vec<_> = all.iter().map(String::as_str).collect();
        format!("{from} -> {}", abridge(&all.join(", "), 1000))
    });
    let groups = cycles.iter().map(|group| abridge(&group.join(", "), 1000).into_owned());
    let used = outside.iter().map(|(name, files)| format!("{name}：{files} 个文件"));
    let text = [
        format!("{} 个部分，{} 条依赖，{} 组循环。", graph.edges.len(), edges.len(), cycles.len()),
        section("循环依赖，每行一组", groups, cycles.len()),
        section("内部依赖", rows, count),
        section("外部依赖，含标准库", used, outside.len()),
        section("未能解析的导入", graph.missing.iter().cloned(), graph.missing.len()),
    ];
    let data = json!({
        "edges": first(&edges), "total_edges": edges.len(), "cycles": first(&cycles),
        "outside": first(&outside), "unresolved": first(&graph.missing),
    });
    Ok(survey.report(text.concat(), data))
}
