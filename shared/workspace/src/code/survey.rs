//! Going through a folder's files within bounds, and saying what was left out.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use xclaw_agent::{Output, ToolError};

use super::syntax::{Language, Source};
use crate::Workspace;

const FILES: usize = 100_000;
/// With one file's time to parse, it stays within a tool's timeout.
const TIME: Duration = Duration::from_secs(40);
/// The most rows of one list that a result holds.
pub(super) const ROWS: usize = 200;

pub(super) struct Survey<'a> {
    workspace: &'a Workspace,
    /// The file or folder, relative to the root.
    pub base: String,
    /// Relative to the root, and sorted.
    pub files: Vec<String>,
    skipped: Vec<String>,
    pub partial: bool,
    start: Instant,
}

impl<'a> Survey<'a> {
    pub(super) fn of(workspace: &'a Workspace, path: &str) -> Result<Self, ToolError> {
        let (start, from) = (Instant::now(), workspace.resolve(path)?);
        let base = workspace.relative(&from);
        if !from.exists() {
            return Err(ToolError::new(format!("{base} 不存在。")));
        }
        let entries = workspace.walk(&from).build().flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let mut files: Vec<_> = files.take(FILES).map(|it| workspace.relative(it.path())).collect();
        files.sort();
        Ok(Self { workspace, base, partial: files.len() == FILES, files, skipped: vec![], start })
    }

    /// Parses, one at a time, the source files whose text is `wanted`.
    pub(super) fn parse(
        &mut self,
        wanted: impl Fn(&str) -> bool,
        mut see: impl FnMut(&Source),
    ) -> Result<(), ToolError> {
        if !self.files.iter().any(|path| Language::of(path).is_some()) {
            return Err(ToolError::new(
                "这里没有 Rust、Python、JavaScript、TypeScript、Go 或 Java 源文件，请改用 grep。",
            ));
        }
        for path in &self.files {
            let Some(language) = Language::of(path) else { continue };
            if self.start.elapsed() > TIME {
                self.partial = true;
                break;
            }
            match self.workspace.read_text(&self.workspace.root().join(path)) {
                Ok(text) if !wanted(&text) => {}
                Ok(text) => match Source::parse(path, language, text) {
                    Some(source) => see(&source),
                    None => self.skipped.push(format!("不能解析 {path}：嵌套过深或耗时过长。")),
                },
                Err(why) => self.skipped.push(why.text),
            }
        }
        match self.skipped.pop_if(|_| self.files == [self.base.as_str()]) {
            Some(why) => Err(ToolError::new(why)),
            None => Ok(()),
        }
    }

    pub(super) fn report(&self, mut text: String, mut data: Value) -> Output {
        text += &section("跳过的文件", self.skipped.iter().take(10).cloned(), self.skipped.len());
        if self.partial {
            text += "\n\n文件太多，只处理了一部分，结果不完整。请缩小 path。";
        }
        data["skipped"] = json!(self.skipped.len());
        data["partial"] = json!(self.partial);
        Output::new(text.trim(), data)
    }
}

/// A titled list of the first of `total` rows, or nothing if there are none.
pub(super) fn section(title: &str, rows: impl Iterator<Item = String>, total: usize) -> String {
    let rows: Vec<_> = rows.take(ROWS).collect();
    match rows.len() {
        0 => String::new(),
        shown if shown < total => {
            format!("\n\n{title}（共 {total}，只列出前 {shown}）：\n{}", rows.join("\n"))
        }
        _ => format!("\n\n{title}（{total}）：\n{}", rows.join("\n")),
    }
}

pub(super) fn first<T>(rows: &[T]) -> &[T] {
    rows.get(..ROWS).unwrap_or(rows)
}

/// A path's folder, which is empty at the root, and its name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
