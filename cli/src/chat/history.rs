//! The lines that an owner has typed, kept between runs.

use std::path::PathBuf;
use std::{fs, io};

use rustyline::DefaultEditor;
use xclaw_core::{OwnerId, Redactor, Settings};

/// The commands that take a key or a code, and what a webhook's address has before its key.
const BEFORE_A_SECRET: [&str; 8] =
    ["/push", "／push", "/link", "／link", "token=", "key=", "/hook/", "hooks."];

#[derive(Clone)]
pub(crate) struct History {
    file: PathBuf,
    redactor: Redactor,
}

impl History {
    pub(super) const LINES: usize = 1000;

    pub(crate) fn of(settings: &Settings, owner: &OwnerId) -> Self {
        let file = settings.storage.data_dir.join("history").join(owner.short_key());
        Self { file, redactor: settings.redactor.clone() }
    }

    pub(crate) fn delete(&self) -> io::Result<()> {
        match fs::remove_file(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    pub(super) fn load(&self, editor: &mut DefaultEditor) {
        if self.file.exists()
            && let Err(error) = editor.load_history(&self.file)
        {
            eprintln!("warning: cannot read {}: {error}", self.file.display());
        }
    }

    /// The editor makes the file readable by its owner only.
    pub(super) fn add(&self, editor: &mut DefaultEditor, line: &str) {
        if line.trim().is_empty() || line.starts_with(' ') || self.holds_secret(line) {
            return;
        }
        let mut save = || -> rustyline::Result<()> {
            self.file.parent().map_or(Ok(()), fs::create_dir_all)?;
            editor.add_history_entry(line)?;
            editor.append_history(&self.file)
        };
        if let Err(error) = save() {
            eprintln!("warning: cannot write {}: {error}", self.file.display());
        }
    }

    fn holds_secret(&self, line: &str) -> bool {
        let lower = line.to_lowercase();
        BEFORE_A_SECRET.iter().any(|sign| lower.contains(sign))
            || self.redactor.redact(line) != line
    }
}
