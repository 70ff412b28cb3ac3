//! `repo_structure`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Output, ToolError};

use super::survey::{ROWS, Survey, first, section, split};
use super::syntax::Language;
use crate::Workspace;

const PACKAGES: &str =
    "Cargo.toml package.json pyproject.toml setup.py go.mod pom.xml build.gradle build.gradle.kts";
const BUILDS: &str = "requirements.txt Makefile justfile CMakeLists.txt Dockerfile compose.yaml \
    docker-compose.yml Gemfile composer.json";
const ENTRIES: &str = "main.rs main.go main.py __main__.py app.py cli.py manage.py Main.java \
    main.js main.ts main.jsx main.tsx server.js server.ts";

/// 代码库概览：目录树、语言、清单文件和入口
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 目录，默认整个工作区
    #[serde(default)]
    path: String,
    /// 层数，默认 2
    depth: Option<usize>,
}

pub(super) fn run(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let survey = Survey::of(workspace, &args.path)?;
    if survey.files == [survey.base.as_str()] {
        return Err(ToolError::new("path 应是目录；分析单个文件请用 code_analyze。"));
    }
    let mut languages = BTreeMap::<_, usize>::new();
    for language in survey.files.iter().filter_map(|path| language(path)) {
        *languages.entry(language).or_default() += 1;
    }
    let mut ranked: Vec<_> = languages.iter().collect();
    ranked.sort_by_key(|(_, files)| Reverse(**files));
    let such = |test: fn(&str) -> bool| {
        let mut paths: Vec<_> = survey.files.iter().filter(|it| test(it)).cloned().collect();
        paths.sort_by_key(|path| path.matches('/').count());
        paths
    };
    let (manifests, entries) = (such(is_manifest), such(is_entry));
    // A shallower tree that is whole tells more than the start of a deep one.
    let wanted = args.depth.unwrap_or(2).clamp(1, 10);
    let mut trees = (2..=wanted).rev().map(|depth| (depth, tree(&survey, depth)));
    let (depth, rows) =
        trees.find(|(_, rows)| rows.len() <= ROWS).unwrap_or_else(|| (1, tree(&survey, 1)));
    let why = if depth < wanted { "，更深的放不下，请缩小 path" } else { "" };
    let text = [
        format!("共 {} 个文件，不含被忽略的。", survey.files.len()),
        section("语言", ranked.iter().map(|(name, n)| format!("{name}：{n} 个文件")), ranked.len()),
        section("清单与构建文件", manifests.iter().take(40).cloned(), manifests.len()),
        section("入口，按文件名推断", entries.iter().take(40).cloned(), entries.len()),
        section(&format!("目录树，{depth} 层{why}"), rows.iter().cloned(), rows.len()),
    ];
    let data = json!({
        "files": survey.files.len(), "languages": languages,
        "manifests": first(&manifests), "entry_points": first(&entries),
    });
    Ok(survey.report(text.concat(), data))
}

fn tree(survey: &Survey<'_>, depth: usize) -> Vec<String> {
    // How many files lie below each entry: none, if it is a file.
    let mut entries = BTreeMap::<Vec<&str>, usize>::new();
    for path in &survey.files {
        let below = path.strip_prefix(&survey.base).unwrap_or(path).trim_start_matches('/');
        let parts: Vec<_> = below.split('/').collect();
        for start in (1..=depth).filter_map(|count| parts.get(..count)) {
            *entries.entry(start.to_vec()).or_default() += usize::from(start.len() < parts.len());
        }
    }
    let row = |(parts, files): (Vec<&str>, usize)| {
        let name = format!("{}{}", "  ".repeat(parts.len() - 1), parts.last().unwrap_or(&""));
        if files == 0 { name } else { format!("{name}/ ({files})") }
    };
    entries.into_iter().map(row).collect()
}

fn language(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1 {
        "c" | "h" => "C",
        "cc" | "cpp" | "hpp" => "C++",
        "cs" => "C#",
        "css" | "scss" => "CSS",
        "html" => "HTML",
        "kt" => "Kotlin",
        "md" => "Markdown",
        "php" => "PHP",
        "rb" => "Ruby",
        "sh" => "Shell",
        "sql" => "SQL",
        "swift" => "Swift",
        "vue" => "Vue",
        _ => Language::of(path)?.name(),
    })
}

pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|it| it == name)
}

pub(super) fn is_package_manifest(name: &str) -> bool {
    is_among(PACKAGES, name)
}

fn is_manifest(path: &str) -> bool {
    let (folder, name) = split(path);
    is_package_manifest(name) || is_among(BUILDS, name) || folder == ".github/workflows"
}

fn is_entry(path: &str) -> bool {
    let (folder, name) = split(path);
    is_among(ENTRIES, name)
        || name.ends_with("Application.java")
        || split(folder).1 == "bin" && Language::of(name).is_some()
        || name.starts_with("index.")
            && matches!(folder, "" | "src")
            && Language::of(name).is_some()
}
