//! Changing a file: the diff that is confirmed, and then the write of just that change.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::json;
use xclaw_agent::{Output, Ruling, ToolContext, ToolError};

use super::diff::Diff;
use super::encoding::Encoding;
use crate::Workspace;
use crate::tree::TEXT_BYTES;

/// A call's arguments, as what they make of a file.
pub(super) trait Rewrite: Clone + Send + 'static {
    fn path(&self) -> &str;

    /// `old` is `None` when there is no such file. The error is the reason alone.
    fn apply(&self, old: Option<&str>) -> Result<String, String>;
}

pub(super) struct Writer {
    workspace: Workspace,
    /// For each call, the fingerprint of the change that was shown.
    shown: Mutex<HashMap<String, u64>>,
}

impl Writer {
    pub(super) fn new(workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone(), shown: Mutex::default() }
    }

    pub(super) async fn propose(
        &self,
        rewrite: &impl Rewrite,
        context: &ToolContext,
    ) -> Result<Ruling, ToolError> {
        let rewrite = rewrite.clone();
        let change = self.workspace.blocking(move |it| Change::plan(it, &rewrite)).await?;
        self.shown().insert(context.call.clone(), change.fingerprint);
        Ok(Ruling::Confirm(change.diff.text))
    }

    pub(super) async fn write(
        &self,
        rewrite: impl Rewrite,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        let shown = self.shown().remove(&context.call);
        let write = move |workspace: &Workspace| {
            let Change { file, bytes, diff, fingerprint } = Change::plan(workspace, &rewrite)?;
            let path = workspace.relative(&file);
            if shown != Some(fingerprint) {
                return Err(unchanged(&path, "文件在等待确认时被改动过，请重新读取后再改"));
            }
            replace(&file, &bytes).map_err(|why| unchanged(&path, &why.to_string()))?;
            let Diff { added, removed, .. } = diff;
            let text = format!("已写入 {path}：增加 {added} 行，删除 {removed} 行。");
            Ok(Output::new(text, json!({"path": path, "added": added, "removed": removed})))
        };
        self.workspace.blocking(write).await
    }

    fn shown(&self) -> MutexGuard<'_, HashMap<String, u64>> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Change {
    file: PathBuf,
    bytes: Vec<u8>,
    diff: Diff,
    /// Of where the file really is, and of what it holds now.
    fingerprint: u64,
}

impl Change {
    fn plan(workspace: &Workspace, rewrite: &impl Rewrite) -> Result<Self, ToolError> {
        let file = workspace.resolve(rewrite.path())?;
        let path = workspace.relative(&file);
        let refused = |why: &str| unchanged(&path, why);
        let before = match file.metadata() {
            Err(why) if why.kind() == io::ErrorKind::NotFound => None,
            // Renaming over it would succeed.
            Ok(facts) if facts.permissions().readonly() => return Err(refused("文件是只读的")),
            _ => Some(workspace.read_bytes(&file, TEXT_BYTES)?),
        };
        let (encoding, old) = Encoding::read(before.as_deref().unwrap_or_default())
            .ok_or_else(|| refused("它是二进制文件，或编码不是 UTF-8、UTF-16、GBK"))?;
        let new = rewrite.apply(before.as_ref().map(|_| &*old)).map_err(|why| refused(&why))?;
        let bytes = encoding.encode(&new);
        if bytes.len() as u64 > TEXT_BYTES {
            return Err(refused(&format!("内容超过 {} MiB", TEXT_BYTES >> 20)));
        }
        let old_name = if before.is_some() { format!("a/{path}") } else { "/dev/null".into() };
        let diff = Diff::between((&old_name, &old), (&format!("b/{path}"), &new));
        let mut hasher = DefaultHasher::new();
        (&file, &before).hash(&mut hasher);
        Ok(Self { file, bytes, diff, fingerprint: hasher.finish() })
    }
}

fn unchanged(path: &str, why: &str) -> ToolError {
    ToolError::new(format!("没有修改 {path}：{why}。"))
}

/// A crash or a full disk leaves the old file whole.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let create = |path: &Path| fs::File::create_new(path);
    let mut draft = tempfile::Builder::new().make_in(folder, create)?;
    if let Ok(old) = file.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and anyone else's write should still succeed.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}
