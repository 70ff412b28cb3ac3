//! `static_scan`. A finding quotes no code, so none can show a secret.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Output, ToolError};

use super::rules;
use super::survey::{Survey, first, section};
use crate::Workspace;

/// 静态扫描源码：语法错误、危险调用、被吞掉的错误、TODO 和硬编码密钥
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 文件或目录，默认整个工作区
    #[serde(default)]
    path: String,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let (mut findings, mut files) = (Vec::new(), 0);
    let mut survey = Survey::of(workspace, &args.path)?;
    survey.parse(
        |_| true,
        |source| {
            files += 1;
            let found = rules::check(source).into_iter();
            findings.extend(found.map(|(rule, line, why)| (rule, source.path.clone(), line, why)));
        },
    )?;
    findings.sort();
    let rows = findings.iter().map(|(_, path, line, why)| format!("{path}:{line} {why}"));
    let text = format!(
        "扫描了 {files} 个源文件，发现 {} 处。规则只看语法，结论需读源码确认。{}",
        findings.len(),
        section("发现，重要的在前", rows, findings.len())
    );
    let listed: Vec<Value> = first(&findings)
        .iter()
        .map(|(rule, path, line, _)| json!({ "rule": rule, "path": path, "line": line }))
        .collect();
    Ok(survey.report(text, json!({ "files": files, "findings": listed, "total": findings.len() })))
}
