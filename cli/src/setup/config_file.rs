//! The config file as it was found, and replacing it.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xclaw_core::text;

use crate::files;

pub(super) struct ConfigFile<'a> {
    path: &'a Path,
    bytes: Option<Vec<u8>>,
}

impl<'a> ConfigFile<'a> {
    pub(super) fn read(path: &'a Path) -> Result<Self> {
        match std::fs::read(path) {
            Ok(bytes) => Ok(Self { path, bytes: Some(bytes) }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self { path, bytes: None }),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub(super) fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        self.bytes.as_deref().and_then(text::decode).unwrap_or_default()
    }

    /// Returns where the old file is kept, if there was one.
    pub(super) fn replace(&self, text: &str) -> Result<Option<PathBuf>> {
        let backup = self.path.with_added_extension("bak");
        if let Some(bytes) = &self.bytes {
            files::write_private(&backup, bytes)?;
        }
        files::write_private(self.path, text.as_bytes())?;
        Ok(self.exists().then_some(backup))
    }
}
