//! `code_analyze`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Output, ToolError};

use super::definitions::{self, Definition};
use super::imports;
use super::survey::{Survey, first, section};
use crate::Workspace;

/// 分析源文件或目录：定义及其签名和行号、导入、规模、分支最多的函数
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 文件或目录，默认整个工作区
    #[serde(default)]
    path: String,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let (mut files, mut defined, mut imported) =
        (vec![], Vec::<Definition>::new(), BTreeSet::<String>::new());
    let mut survey = Survey::of(workspace, &args.path)?;
    survey.parse(
        |_| true,
        |source| {
            files.push((source.path.clone(), source.text.lines().count(), source.has_errors()));
            defined.extend(definitions::of(source));
            imported.extend(imports::of(source));
        },
    )?;
    files.sort_by_key(|(_, lines, _)| Reverse(*lines));
    let lines: usize = files.iter().map(|(_, lines, _)| lines).sum();
    let sizes = files.iter().take(30).map(|(path, lines, is_broken)| {
        format!("{path}：{lines} 行{}", if *is_broken { "，有解析不了的语法" } else { "" })
    });
    let mut knotty: Vec<_> = defined.iter().filter(|it| it.branches > 0).collect();
    knotty.sort_by_key(|it| Reverse(it.branches));
    let knots = knotty
        .iter()
        .take(10)
        .map(|it| format!("{}:{} {}：{} 个分支", it.path, it.line, it.full_name(), it.branches));
    let rows = defined.iter().map(|it| {
        let indent = if it.owner.is_some() { "  " } else { "" };
        format!("{indent}{}:{}-{} {}", it.path, it.line, it.end_line, it.signature)
    });
    let imported: Vec<_> = imported.into_iter().collect();
    let text = [
        format!("{} 个文件，{lines} 行，{} 个定义。", files.len(), defined.len()),
        section("文件，从大到小", sizes, files.len()),
        section("分支最多的定义", knots, knotty.len()),
        section("定义", rows, defined.len()),
        section("导入", imported.iter().cloned(), imported.len()),
    ];
    let data = json!({
        "files": files.len(), "lines": lines, "definitions": first(&defined),
        "total_definitions": defined.len(), "imports": first(&imported),
    });
    Ok(survey.report(text.concat(), data))
}
