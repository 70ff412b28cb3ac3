//! `mermaid_diagram`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Output, ToolError};

use super::graph::{Graph, Level};
use super::resolve::upwards;
use super::survey::{Survey, split};
use crate::Workspace;

const NODES: usize = 60;
/// Mermaid refuses to draw more than 500.
const EDGES: usize = 300;

/// 按真实的依赖关系或目录结构生成 Mermaid 架构图
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 目录，默认整个工作区
    #[serde(default)]
    path: String,
    /// 默认 dependencies
    kind: Option<Kind>,
    /// 依赖图的粒度，默认 folder
    level: Option<Level>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Dependencies,
    Structure,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let mut survey = Survey::of(workspace, &args.path)?;
    let (mermaid, is_cut) = match args.kind {
        Some(Kind::Structure) => folders(&survey),
        Some(Kind::Dependencies) | None => {
            dependencies(&Graph::of(workspace, &mut survey, args.level.unwrap_or_default())?)
        }
    };
    let note = if is_cut {
        "\n图太大，只画了主要部分。可缩小 path 或换更粗的 level。"
    } else {
        ""
    };
    let text = format!("```mermaid\n{mermaid}```{note}");
    Ok(survey.report(text, json!({ "mermaid": mermaid, "cut": is_cut })))
}

fn dependencies(graph: &Graph) -> (String, bool) {
    let edges = graph.pairs();
    let mut degrees: BTreeMap<_, usize> = graph.edges.keys().map(|it| (it.as_str(), 0)).collect();
    for part in edges.iter().flat_map(|(from, to)| [*from, *to]) {
        *degrees.entry(part).or_default() += 1;
    }
    let mut nodes: Vec<_> = degrees.keys().copied().collect();
    nodes.sort_by_key(|part| Reverse(degrees.get(part)));
    draw(&nodes, &edges)
}

fn folders(survey: &Survey<'_>) -> (String, bool) {
    let all = survey.files.iter().flat_map(|file| upwards(split(file).0));
    let below: BTreeSet<_> = all.filter(|folder| folder.len() > survey.base.len()).collect();
    let edges: Vec<_> = below.iter().map(|folder| (split(folder).0, *folder)).collect();
    let mut nodes: Vec<_> = std::iter::once(survey.base.as_str()).chain(below).collect();
    nodes.sort_by_key(|folder| folder.matches('/').count());
    draw(&nodes, &edges)
}

/// The chart of the first nodes, and whether anything was left out.
fn draw(nodes: &[&str], edges: &[(&str, &str)]) -> (String, bool) {
    let ids: BTreeMap<_, _> = nodes.iter().copied().zip(0..NODES).collect();
    let boxes = ids.iter().map(|(name, id)| format!("  n{id}[\"{}\"]\n", label(name)));
    let arrow = |(from, to): &(&str, &str)| {
        Some(format!("  n{} --> n{}\n", ids.get(*from)?, ids.get(*to)?))
    };
    let arrows: Vec<_> = edges.iter().filter_map(arrow).take(EDGES).collect();
    let is_cut = ids.len() < nodes.len() || arrows.len() < edges.len();
    (format!("flowchart LR\n{}{}", boxes.collect::<String>(), arrows.concat()), is_cut)
}

/// Labels are read as Markdown and HTML, so all but the plainest characters become entities.
pub(super) fn label(name: &str) -> String {
    let escape = |c: char| match c.is_alphanumeric() || matches!(c, '/' | '.' | '-') {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    if name.is_empty() { ".".into() } else { name.chars().map(escape).collect() }
}
