//! The workspace's folder, and the one guard on the way to its files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use xclaw_agent::ToolError;
use xclaw_core::repo::space::{FilePath, is_sensitive};
use xclaw_core::{Settings, text};
use xclaw_files::local;
use xclaw_shell::Shell;

/// The largest file that is read whole.
pub(crate) const TEXT_BYTES: u64 = 2 * 1024 * 1024;

/// Clones are the same workspace.
#[derive(Clone)]
pub struct Workspace(Arc<Parts>);

struct Parts {
    root: PathBuf,
    /// Everyone's holdings, which often lie in the working directory.
    data_dir: Option<PathBuf>,
    shell: Shell,
}

impl Workspace {
    pub fn open(folder: &Path, settings: &Settings) -> io::Result<Self> {
        let root = folder.canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let data_dir = settings.storage.data_dir.canonicalize().ok();
        Ok(Self(Arc::new(Parts { shell: Shell::new(root.clone(), settings), root, data_dir })))
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn shell(&self) -> &Shell {
        &self.0.shell
    }

    /// Where `path` really is. It is relative, or absolute and below the root, and need not exist.
    pub(crate) fn resolve(&self, path: &str) -> Result<PathBuf, ToolError> {
        let refused = |why: &dyn std::fmt::Display| {
            ToolError::new(format!("不能使用路径 {}：{why}。", text::abridge(path, 200)))
        };
        let given = Path::new(path.trim());
        let relative = given.strip_prefix(self.root()).unwrap_or(given).to_string_lossy();
        if matches!(&*relative, "" | "." | "./") {
            return Ok(self.root().to_owned());
        }
        let relative = FilePath::parse(&relative).map_err(|why| refused(&why))?;
        let real = local::within(self.root(), &relative).map_err(|why| refused(&why))?;
        match self.is_data(&real) {
            true => Err(refused(&"这是 XClaw 的数据目录")),
            false => Ok(real),
        }
    }

    /// How the model is told of a resolved path.
    pub(crate) fn relative(&self, path: &Path) -> String {
        let parts = path.strip_prefix(self.root()).unwrap_or(path).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// A walk below a resolved path that honours ignore files, follows no link and sees no secret.
    pub(crate) fn walk(&self, from: &Path) -> WalkBuilder {
        let workspace = self.clone();
        let mut walk = WalkBuilder::new(from);
        walk.hidden(false).require_git(false).filter_entry(move |entry| {
            let name = entry.file_name().to_string_lossy();
            name != ".git" && !is_sensitive(&name) && !workspace.is_data(entry.path())
        });
        walk
    }

    /// The text of a resolved file.
    pub(crate) fn read_text(&self, path: &Path) -> Result<String, ToolError> {
        let refused =
            |why: &str| ToolError::new(format!("不能读取 {}：{why}。", self.relative(path)));
        let failed = |why: io::Error| match why.kind() {
            io::ErrorKind::NotFound => refused("文件不存在"),
            _ => refused(&why.to_string()),
        };
        let facts = path.metadata().map_err(failed)?;
        if !facts.is_file() {
            return Err(refused("它不是普通文件"));
        }
        if facts.len() > TEXT_BYTES {
            return Err(refused(&format!("文件超过 {} MiB", TEXT_BYTES >> 20)));
        }
        let bytes = std::fs::read(path).map_err(failed)?;
        let text = text::decode(&bytes).filter(|text| !text.contains('\0'));
        Ok(text.ok_or_else(|| refused("它是二进制文件"))?.into_owned())
    }

    /// Runs `work` off the async threads.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let workspace = self.clone();
        let outcome = tokio::task::spawn_blocking(move || work(&workspace)).await;
        outcome.map_err(|_| ToolError::new("工具发生内部错误。"))?
    }

    fn is_data(&self, path: &Path) -> bool {
        self.0.data_dir.as_ref().is_some_and(|data| path.starts_with(data))
    }
}
