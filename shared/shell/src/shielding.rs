//! What a command must not read or change although it lies in the workspace.

use std::fs::{self, FileType};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use xclaw_core::repo::space::is_sensitive;
use xclaw_process::Sandbox;

/// Published code, which is full of names like `cacert.pem` and does not work without them.
const PACKAGES: [&str; 2] = ["node_modules", "site-packages"];
const SAMPLES: [&str; 3] = [".example", ".sample", ".template"];
/// Where a repository names programs that git would later run outside the sandbox.
const GIT_CONTROLS: [&str; 6] =
    ["commondir", "config", "config.worktree", "hooks", "modules", "worktrees"];

/// To be held while the command runs.
#[derive(Default)]
pub(crate) struct Shields {
    substitutes: Vec<NamedTempFile>,
    /// Files that would point git to another config. What is absent cannot be made read-only.
    forbidden: Vec<PathBuf>,
}

impl Shields {
    pub(crate) fn raise(sandbox: &mut Sandbox, root: &Path) -> io::Result<Self> {
        let (mut shields, mut folders) = (Self::default(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            // What cannot be searched now could be opened up by the command.
            let Ok(entries) = fs::read_dir(folder.join(".")) else {
                sandbox.hide(&folder);
                continue;
            };
            for entry in entries.flatten() {
                let Ok(kind) = entry.file_type() else { continue };
                let (name, path) = (entry.file_name(), folder.join(entry.file_name()));
                let name = name.to_string_lossy();
                if name == ".git" {
                    shields.guard_repository(sandbox, &path, kind)?;
                } else if is_secret(&name, kind) {
                    // A link to the workspace itself would hide all of it.
                    if !path.canonicalize().is_ok_and(|real| root.starts_with(real)) {
                        sandbox.hide(&path);
                    }
                } else if kind.is_dir() && !PACKAGES.contains(&&*name) && !sandbox.hides(&path) {
                    folders.push(path);
                }
            }
        }
        Ok(shields)
    }

    /// Links are passed over: showing one would show whatever it leads to.
    fn guard_repository(
        &mut self,
        sandbox: &mut Sandbox,
        git: &Path,
        kind: FileType,
    ) -> io::Result<()> {
        if kind.is_file() {
            sandbox.read(git);
        }
        if !kind.is_dir() {
            return Ok(());
        }
        // It fails when the folder is there, or when the command could not make it either.
        let _ = fs::create_dir(git.join("hooks"));
        for path in GIT_CONTROLS.map(|name| git.join(name)).iter().filter(|it| !it.is_symlink()) {
            sandbox.read(path);
        }
        self.forbidden.extend(Some(git.join("commondir")).filter(|file| !file.exists()));
        let config = git.join("config");
        if config.is_file() && !config.is_symlink() {
            let content = fs::read(&config)?;
            let text = String::from_utf8_lossy(&content);
            if text.lines().any(holds_login) {
                let mut copy = NamedTempFile::new()?;
                for line in text.lines().filter(|line| !holds_login(line)) {
                    writeln!(copy, "{line}")?;
                }
                sandbox.substitute(&config, copy.path());
                self.substitutes.push(copy);
            }
        }
        Ok(())
    }
}

impl Drop for Shields {
    fn drop(&mut self) {
        for file in self.forbidden.iter().filter(|file| fs::remove_file(file).is_ok()) {
            tracing::warn!("removed {}, which a command had made", file.display());
        }
    }
}

/// A socket or a pipe counts, since it leads to a process outside.
fn is_secret(name: &str, kind: FileType) -> bool {
    let is_plain = kind.is_file() || kind.is_dir() || kind.is_symlink();
    !is_plain || names_secret(name)
}

pub(crate) fn names_secret(name: &str) -> bool {
    is_sensitive(name) && !SAMPLES.iter().any(|ending| name.ends_with(ending))
}

fn holds_login(line: &str) -> bool {
    let line = line.to_lowercase();
    let host = line.split_once("http").and_then(|(_, address)| address.split('/').nth(2));
    host.is_some_and(|host| host.contains('@'))
        || ["extraheader", "password", "token"].iter().any(|key| line.trim_start().starts_with(key))
}
