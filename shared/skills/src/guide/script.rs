//! Running a skill's script in a copy of its folder that no other call sees.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use xclaw_agent::{Output, ToolError};
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_core::{Redactor, text};
use xclaw_process::{Captured, Finished, Limits};

use crate::package::{self, Package};
use crate::place::off_thread;
use crate::settings::Host;
use crate::{SkillError, manifest};

pub(super) const TIME: Duration = Duration::from_secs(30);
const STDOUT_CHARS: usize = 8000;
const STDERR_CHARS: usize = 2000;
/// Well past what is shown, so that a secret is never cut in two before it is blanked.
const CAPTURED_BYTES: usize = 64 * 1024;
const MOST_ATTACHMENTS: usize = 10;

pub(super) struct Call<'a> {
    /// Within the package.
    pub path: String,
    pub args: Vec<String>,
    pub variables: &'a [String],
}

pub(super) async fn run(
    package: Package,
    call: Call<'_>,
    host: &Host,
) -> Result<Output, ToolError> {
    let interpreter = interpreter(&call.path, package.get(&call.path).unwrap_or_default())?;
    let copy = off_thread(move || Scratch::of(package)).await?;
    let finished = spawn(&copy, interpreter, &call, host).await;
    let written = off_thread(move || copy.written()).await;
    let finished =
        finished.map_err(|why| ToolError::new(format!("脚本 {} 无法启动：{why}", call.path)))?;

    let redactor = host.redactor(call.variables);
    let mut lines = vec![shown(&finished.stdout, STDOUT_CHARS, &redactor)];
    let stderr = shown(&finished.stderr, STDERR_CHARS, &redactor);
    lines.extend((!stderr.is_empty()).then(|| format!("标准错误：\n{stderr}")));
    lines.retain(|line| !line.is_empty());
    let data = json!({ "exit_code": finished.status.and_then(|status| status.code()) });
    let failure = match finished.status {
        None => Some(format!("脚本超过 {} 秒，已被终止。", TIME.as_secs())),
        Some(status) => (!status.success()).then(|| format!("脚本失败（{status}）。")),
    };
    if let Some(failure) = failure {
        lines.insert(0, failure);
        return Err(ToolError::new(lines.join("\n")).with_data(data));
    }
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
    // A script often prints what it fetched.
    Ok(files.into_iter().fold(Output::new(text, data).untrusted(true), attach))
}

/// The one place where a script becomes a process.
async fn spawn(
    copy: &Scratch,
    interpreter: Vec<OsString>,
    call: &Call<'_>,
    host: &Host,
) -> std::io::Result<Finished> {
    let mut words = interpreter.into_iter().chain([copy.folder().join(&call.path).into()]);
    let mut command = xclaw_process::command(words.next().unwrap_or_default());
    let variables =
        call.variables.iter().filter_map(|name| Some((name, host.variables.get(name)?)));
    command.args(words).args(&call.args).current_dir(copy.folder()).envs(variables);
    command.envs([
        ("PYTHONUTF8", "1"),
        ("PYTHONUNBUFFERED", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ]);
    command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, copy.temporary())));
    xclaw_process::run(&mut command, b"", Limits { time: TIME, output_bytes: CAPTURED_BYTES }).await
}

/// The words that go before the script's path. A `#!` line is read here and not left to the system,
/// so that it also works with CRLF, and where temporary files may not be executed.
fn interpreter(path: &str, content: &[u8]) -> Result<Vec<OsString>, ToolError> {
    let programs: &[&str] = match path.rsplit('.').next() {
        Some("py") if cfg!(windows) => &["python", "py"],
        Some("py") => &["python3", "python"],
        Some("sh") => &["bash", "sh"],
        _ => {
            let text = manifest::decode(content).unwrap_or_default();
            let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
            return Ok(line.unwrap_or_default().split_whitespace().map(OsString::from).collect());
        }
    };
    let program = programs.iter().find_map(|name| xclaw_process::find(name));
    let missing =
        || ToolError::new(format!("运行 {path} 需要 {}，但 PATH 中没有。", programs.join(" 或 ")));
    Ok(vec![program.ok_or_else(missing)?.into()])
}

fn shown(stream: &Captured, chars: usize, redactor: &Redactor) -> String {
    // Cut in mid-character, UTF-8 could pass for GBK.
    let text = text::decode(&stream.bytes).filter(|_| !stream.cut);
    let text = text.unwrap_or_else(|| String::from_utf8_lossy(&stream.bytes));
    match text::split_at_char(redactor.redact(&text).trim_end(), chars) {
        (whole, "") if !stream.cut => whole.into(),
        (start, _) => format!("{start}\n（输出过长，只保留了前 {chars} 个字符。）"),
    }
}

/// The package on the disk, until this is dropped.
struct Scratch {
    root: TempDir,
    package: Package,
}

#[derive(Default)]
struct Written {
    files: Vec<(String, Vec<u8>)>,
    left_out: usize,
}

impl Scratch {
    fn of(package: Package) -> Result<Self, SkillError> {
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

    fn folder(&self) -> PathBuf {
        self.root.path().join("skill")
    }

    fn temporary(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    /// The files that are new or changed.
    fn written(self) -> Result<Written, SkillError> {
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
