//! `code_search`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Output, ToolError};

use super::definitions;
use super::survey::{ROWS, Survey, first, section};
use super::syntax::{excerpt, line};
use crate::Workspace;

/// 按名称查找函数、类型等符号的定义和引用，不含注释和字符串
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 符号名，可带所属类型，如 Store.open
    name: String,
    /// 文件或目录，默认整个工作区
    #[serde(default)]
    path: String,
    /// 同时列出引用
    #[serde(default)]
    references: bool,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let mut parts = args.name.trim().rsplit(['.', ':']).filter(|part| !part.is_empty());
    let name = parts.next().ok_or_else(|| ToolError::new("name 不能为空。"))?;
    let (owner, lower) = (parts.next(), name.to_lowercase());
    let (mut exact, mut near, mut references, mut total) = (vec![], vec![], vec![], 0);
    let mut survey = Survey::of(workspace, &args.path)?;
    survey.parse(
        |text| text.to_lowercase().contains(&lower),
        |source| {
            let mut defined = std::collections::HashSet::new();
            for found in definitions::of(source).into_iter().filter(|it| it.kind != "impl") {
                defined.insert(found.name_at);
                if found.name == name && (owner.is_none() || found.owner.as_deref() == owner) {
                    exact.push(found);
                } else if found.name.to_lowercase().contains(&lower) {
                    near.push(found);
                }
            }
            if !args.references {
                return;
            }
            let (lines, mut last): (Vec<_>, _) = (source.text.lines().collect(), 0);
            source.visit(|node, _| {
                let is_use = node.kind().contains("identifier")
                    && source.of(node) == name
                    && !defined.contains(&node.start_byte());
                if is_use && line(node) != last {
                    (last, total) = (line(node), total + 1);
                    if references.len() < ROWS {
                        let code = excerpt(lines.get(last - 1).unwrap_or(&""));
                        references.push((source.path.clone(), last, code));
                    }
                }
            });
        },
    )?;
    let (title, shown) = match exact.is_empty() {
        true => ("名称相近的定义", &near),
        false => ("定义", &exact),
    };
    let rows = shown
        .iter()
        .map(|it| format!("{}:{} {}｜{}", it.path, it.line, it.full_name(), it.signature));
    let uses = references.iter().map(|(path, line, code)| format!("{path}:{line} {code}"));
    let text = [
        if exact.is_empty() { "没有找到同名的定义。".into() } else { String::new() },
        section(title, rows, shown.len()),
        section("引用，按名称匹配，可能含同名的其他符号", uses, total),
        if args.references && total == 0 {
            "\n\n没有找到引用。".into()
        } else {
            String::new()
        },
    ];
    let data = json!({
        "definitions": first(&exact), "similar": first(&near),
        "references": references, "total_references": total,
    });
    Ok(survey.report(text.concat(), data))
}
