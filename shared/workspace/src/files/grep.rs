//! `grep`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Lossy;
use grep_searcher::{Searcher, SearcherBuilder};
use ignore::WalkState;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::text;

use super::glob::Pattern;
use super::page;
use crate::Workspace;
use crate::tree::source_text;

const MOST_MATCHES: usize = 200;
const LINE_CHARS: usize = 300;
const FILE_BYTES: usize = 32 << 20;
/// Enough to tell most binary files, whose rest is then never read.
const HEAD_BYTES: usize = 16 << 10;

/// 用正则表达式逐行搜索工作区里的文件内容
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    pattern: String,
    /// 只搜这个目录或文件
    path: Option<String>,
    /// 只搜这类文件，如 *.py
    glob: Option<String>,
    ignore_case: Option<bool>,
    /// 把 pattern 当作普通文字
    literal: Option<bool>,
}

pub(super) struct Grep(pub Workspace);

#[async_trait]
impl Tool for Grep {
    type Args = Args;

    const NAME: &'static str = "grep";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        self.0.blocking(move |workspace| Ok(search(workspace, &args)?.into_output())).await
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Match {
    path: String,
    line: u64,
    text: String,
}

#[derive(Default)]
struct Findings {
    /// The first in the order of paths, whichever thread came first.
    first: BTreeSet<Match>,
    total: usize,
    /// Files and folders that are too large or cannot be read.
    skipped: usize,
}

impl Findings {
    fn add(&mut self, path: &str, Lines { first, total }: Lines) {
        self.total += total;
        let matches = first.into_iter().map(|(line, text)| Match { path: path.into(), line, text });
        self.first.extend(matches);
        while self.first.len() > MOST_MATCHES {
            self.first.pop_last();
        }
    }

    fn into_output(self) -> Output {
        let Self { first, total, skipped } = self;
        let lines = first.iter().map(|it| format!("{}:{}:{}", it.path, it.line, it.text));
        let lines = page::fitting(lines);
        let matches: Vec<_> = first.iter().take(lines.len()).collect();
        let mut remark = page::tally(lines.len(), total, "处匹配");
        if skipped > 0 {
            remark += &format!("\n[{skipped} 项无法读取或超过 {} MiB，没有搜索]", FILE_BYTES >> 20);
        }
        let data = json!({"matches": matches, "total": total, "skipped": skipped});
        Output::new(lines.join("\n"), data).with_remark(remark)
    }
}

fn search(workspace: &Workspace, args: &Args) -> Result<Findings, ToolError> {
    let from = &workspace.existing(args.path.as_deref())?;
    let only = args.glob.as_deref().filter(|glob| !glob.is_empty());
    let only = &only.map(|glob| Pattern::new(glob, workspace.root(), from)).transpose()?;
    let matcher = RegexMatcherBuilder::new()
        .multi_line(true)
        .line_terminator(Some(b'\n'))
        .case_insensitive(args.ignore_case == Some(true))
        .fixed_strings(args.literal == Some(true))
        .build(&args.pattern)
        .map_err(|why| ToolError::new(format!("正则表达式有误（普通文字请用 literal）：{why}")))?;
    if !from.is_dir() {
        // A file that was asked for by name gets its reason, and is not passed over.
        workspace.text_within(from, FILE_BYTES as u64)?;
    }
    let shared = Mutex::new(Findings::default());
    let findings = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    workspace.walk(from).build_parallel().run(|| {
        let mut reader = Reader::new(matcher.clone());
        Box::new(move |entry| {
            let Ok(entry) = entry else {
                findings().skipped += 1;
                return WalkState::Continue;
            };
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            if is_file && only.as_ref().is_none_or(|only| only.matches(entry.path())) {
                match reader.search(entry.path()) {
                    Ok(Lines { total: 0, .. }) => {}
                    Ok(lines) => findings().add(&workspace.relative(entry.path()), lines),
                    Err(_) => findings().skipped += 1,
                }
            }
            WalkState::Continue
        })
    });
    Ok(shared.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// One file's matching lines.
#[derive(Default)]
struct Lines {
    first: Vec<(u64, String)>,
    total: usize,
}

/// What one thread keeps from file to file.
struct Reader {
    matcher: RegexMatcher,
    searcher: Searcher,
    bytes: Vec<u8>,
}

impl Reader {
    fn new(matcher: RegexMatcher) -> Self {
        let searcher = SearcherBuilder::new().bom_sniffing(false).build();
        Self { matcher, searcher, bytes: Vec::with_capacity(HEAD_BYTES) }
    }

    /// The file is decoded whole, since only all of it tells GBK from UTF-8.
    fn search(&mut self, path: &Path) -> io::Result<Lines> {
        let (file, mut lines) = (File::open(path)?, Lines::default());
        self.bytes.clear();
        if (&file).take(HEAD_BYTES as u64).read_to_end(&mut self.bytes)? == HEAD_BYTES {
            if self.bytes.contains(&0) && encoding_rs::Encoding::for_bom(&self.bytes).is_none() {
                return Ok(lines);
            }
            if file.metadata()?.len() > FILE_BYTES as u64 {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            file.take(FILE_BYTES as u64).read_to_end(&mut self.bytes)?;
        }
        let Some(mut text) = source_text(&self.bytes) else { return Ok(lines) };
        if text.contains('\r') {
            text = Cow::Owned(text.replace("\r\n", "\n"));
        }
        let sink = Lossy(|number, line: &str| {
            lines.total += 1;
            if lines.first.len() < MOST_MATCHES {
                let line = text::abridge(line.trim_end_matches('\n'), LINE_CHARS);
                lines.first.push((number, line.into_owned()));
            }
            Ok(true)
        });
        self.searcher.search_slice(&self.matcher, text.as_bytes(), sink)?;
        Ok(lines)
    }
}
