//! The workspace's folder, and the one guard on the way to its files.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use serde_json::json;
use xclaw_agent::ToolError;
use xclaw_core::repo::space::{BadPath, FilePath, is_sensitive};
use xclaw_core::{Settings, text};
use xclaw_files::local::{self, Refused};
use xclaw_process::Sandbox;
use xclaw_shell::Shell;

/// The largest file that is read whole.
pub(crate) const TEXT_BYTES: u64 = 2 * 1024 * 1024;

/// Clones are the same workspace.
#[derive(Clone)]
pub struct Workspace(Arc<Parts>);

struct Parts {
    root: PathBuf,
    /// Everyone's holdings and the config file, which often lie in the working directory.
    private: Vec<PathBuf>,
    shell: Shell,
}

impl Workspace {
    pub fn open(folder: &Path, settings: &Settings) -> io::Result<Self> {
        let root = folder.canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let mut private = Sandbox::secrets();
        private.extend(settings.storage.data_dir.canonicalize());
        Ok(Self(Arc::new(Parts { shell: Shell::new(root.clone(), settings), root, private })))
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
        let denied = |why: &str| refused(&why).with_data(json!({"permission": "denied"}));
        let given = Path::new(path.trim());
        let relative = given.strip_prefix(self.root()).unwrap_or(given).to_string_lossy();
        if matches!(&*relative, "" | "." | "./") {
            return Ok(self.root().to_owned());
        }
        let relative = FilePath::parse(&relative).map_err(Refused::from);
        match relative.and_then(|relative| local::within(self.root(), &relative)) {
            Ok(real) if self.is_private(&real) => Err(denied("这是 XClaw 的数据目录或配置文件")),
            Ok(real) => Ok(real),
            Err(Refused::Path(BadPath::Outside)) => {
                Err(denied("只能访问工作区之内，不能用 .. 或链接越出它"))
            }
            Err(Refused::Path(why @ BadPath::Sensitive)) => Err(denied(&why.to_string())),
            Err(why) => Err(refused(&why)),
        }
    }

    /// Where a search starts: the root, or a `path` that must exist.
    pub(crate) fn existing(&self, path: Option<&str>) -> Result<PathBuf, ToolError> {
        let real = self.resolve(path.unwrap_or_default())?;
        match real.exists() {
            true => Ok(real),
            false => Err(ToolError::new(format!("{} 不存在。", self.relative(&real)))),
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
        // Only with `require_git` do the rules of the folders around a repository stop at its top.
        let in_repository = from.ancestors().any(|folder| folder.join(".git").exists());
        walk.hidden(false).require_git(in_repository).filter_entry(move |entry| {
            let name = entry.file_name().to_string_lossy();
            name != ".git" && !is_sensitive(&name) && !workspace.is_private(entry.path())
        });
        walk
    }

    /// The text of a resolved file.
    pub(crate) fn read_text(&self, path: &Path) -> Result<String, ToolError> {
        self.text_within(path, TEXT_BYTES)
    }

    /// The same with another limit.
    pub(crate) fn text_within(&self, path: &Path, most: u64) -> Result<String, ToolError> {
        let text = source_text(&self.read_bytes(path, most)?).map(Cow::into_owned);
        text.ok_or_else(|| self.unreadable(path, "它是二进制文件"))
    }

    /// The content of a resolved file of at most `most` bytes.
    pub(crate) fn read_bytes(&self, path: &Path, most: u64) -> Result<Vec<u8>, ToolError> {
        let failed = |why: io::Error| match why.kind() {
            io::ErrorKind::NotFound => self.unreadable(path, "文件不存在"),
            _ => self.unreadable(path, &why.to_string()),
        };
        let facts = path.metadata().map_err(failed)?;
        if !facts.is_file() {
            let why = if facts.is_dir() { "它是目录" } else { "它不是普通文件" };
            return Err(self.unreadable(path, why));
        }
        if facts.len() > most {
            return Err(self.unreadable(path, &format!("文件超过 {} MiB", most >> 20)));
        }
        std::fs::read(path).map_err(failed)
    }

    fn unreadable(&self, path: &Path, why: &str) -> ToolError {
        ToolError::new(format!("不能读取 {}：{why}。", self.relative(path)))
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

    pub(crate) fn is_private(&self, path: &Path) -> bool {
        self.0.private.iter().any(|private| path.starts_with(private))
    }
}

/// `None` for a binary file. Old sources have stray bytes, which read as U+FFFD.
pub(crate) fn source_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = text::decode(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes));
    Some(text).filter(|text| !text.contains('\0'))
}
