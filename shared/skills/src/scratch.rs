//! A copy of a skill's files for one run of its code, and what that run leaves there.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;
use xclaw_agent::Output;
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_process::Sandbox;

use crate::package::{self, Package};
use crate::settings::Host;
use crate::{SkillError, manifest};

const MOST_ATTACHMENTS: usize = 10;

/// The package on the disk, until this is dropped.
pub(crate) struct Scratch {
    root: TempDir,
    package: Package,
}

#[derive(Default)]
pub(crate) struct Written {
    files: Vec<(String, Vec<u8>)>,
    left_out: usize,
}

impl Scratch {
    pub(crate) fn of(package: Package) -> Result<Self, SkillError> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.prefix("xclaw-skill-").tempdir();
        let root = root.map_err(|why| SkillError::disk(&std::env::temp_dir(), why))?;
        let copy = Self { root, package };
        fs::create_dir(copy.temporary()).map_err(|why| SkillError::disk(copy.root.path(), why))?;
        for (path, content) in copy.package.files() {
            write(&copy.folder().join(path), &runnable(path, content))
                .map_err(|why| SkillError::disk(Path::new(path), why))?;
        }
        Ok(copy)
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.root.path().join("skill")
    }

    fn temporary(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    /// `program` at work in this copy: in a sandbox that also shows `readable`, if there is one.
    pub(crate) async fn command(
        &self,
        program: &OsStr,
        readable: &[&Path],
        host: &Host,
    ) -> Command {
        let mut command = match Sandbox::around(&self.folder()).await {
            Ok(mut sandbox) => {
                for path in readable {
                    sandbox.read(path);
                }
                sandbox
                    .write(&self.temporary())
                    .hide(&host.data_dir)
                    .keep_network()
                    .command(program)
            }
            Err(_) => xclaw_process::command(program),
        };
        command.current_dir(self.folder());
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, self.temporary())));
        command
    }

    /// The files that are new or changed.
    pub(crate) fn written(self) -> Result<Written, SkillError> {
        let (mut written, mut room) = (Written::default(), UPLOAD_BYTES as u64);
        for path in package::paths(&self.folder())?.iter().filter(|it| !package::is_hidden(it)) {
            let file = self.folder().join(path);
            let failed = |why| SkillError::disk(Path::new(path), why);
            let size = fs::metadata(&file).map_err(failed)?.len();
            let before = self.package.get(path).map(|content| runnable(path, content));
            if before.is_some_and(|it| {
                it.len() as u64 == size && fs::read(&file).is_ok_and(|now| now == it)
            }) {
                continue;
            }
            if size > room || written.files.len() == MOST_ATTACHMENTS {
                written.left_out += 1;
            } else {
                room -= size;
                let name = path.rsplit('/').next().unwrap_or_default().to_owned();
                written.files.push((name, fs::read(&file).map_err(failed)?));
            }
        }
        Ok(written)
    }
}

/// The result of a run that succeeded: `lines`, with the files that it wrote as attachments.
pub(crate) fn deliver(
    mut lines: Vec<String>,
    data: Value,
    written: Result<Written, SkillError>,
) -> Output {
    let Written { files, left_out } = written.unwrap_or_else(|why| {
        lines.push(format!("脚本生成的文件无法取回：{why}"));
        Written::default()
    });
    lines.extend(files.iter().map(|(name, _)| format!("已作为附件发给用户：{name}")));
    if left_out > 0 {
        let limit = format!("{MOST_ATTACHMENTS} 个、共 {} MiB", UPLOAD_BYTES >> 20);
        lines.push(format!("另有 {left_out} 个文件超出附件上限（{limit}），未发送。"));
    }
    let text = if lines.is_empty() {
        "脚本已执行，没有输出。".into()
    } else {
        lines.join("\n")
    };
    let attach = |output: Output, (name, content): (String, _)| {
        output.with_attachment(&name, &name, content)
    };
    files.into_iter().fold(Output::new(text, data), attach)
}

/// A shell cannot read CRLF or a byte-order mark, nor Python UTF-16 or GBK that is not declared.
fn runnable(path: &str, content: &[u8]) -> Vec<u8> {
    let is_declared = |text: &String| {
        let declares = |line: &str| line.starts_with('#') && line.contains("coding");
        path.ends_with(".py") && !content.contains(&0) && text.lines().take(2).any(declares)
    };
    let is_source = path.ends_with(".sh") || path.ends_with(".py") || content.starts_with(b"#!");
    let text = is_source.then(|| manifest::decode(content)).flatten().filter(|it| !is_declared(it));
    text.map_or_else(|| content.into(), String::into_bytes)
}

fn write(path: &Path, content: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, content)?;
    // Scripts call each other, and an archive or the store keeps no modes.
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
