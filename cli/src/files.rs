//! Files that hold secrets or people's data.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Replaces `path` in one step with a file that, on Unix, only its owner can read.
pub(crate) fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let draft = Draft::of(path)?;
        draft.file().write_all(content)?;
        draft.publish()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Such a file while it is being written. Dropping it leaves the old one as it was.
pub(crate) struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        // Follow a link, so that it is the file behind it that is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        Ok(Self { file: NamedTempFile::new_in(folder)?, path })
    }

    pub(crate) fn file(&self) -> &File {
        self.file.as_file()
    }

    pub(crate) fn publish(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.file.persist(&self.path).map(drop).map_err(|failed| failed.error)
    }
}
