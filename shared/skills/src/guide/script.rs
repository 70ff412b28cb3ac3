//! Running a skill's script in a copy of its folder that no other call sees.

use std::ffi::OsString;
use std::time::Duration;

use serde_json::json;
use xclaw_agent::{Output, ToolError};
use xclaw_core::{Redactor, text};
use xclaw_process::{Captured, Finished, Limits};

use crate::package::Package;
use crate::place::off_thread;
use crate::scratch::{self, Scratch};
use crate::settings::Host;
use crate::{manifest, python};

pub(super) const TIME: Duration = Duration::from_secs(30);
const STDOUT_CHARS: usize = 8000;
const STDERR_CHARS: usize = 2000;
/// Well past what is shown, so that a secret is never cut in two before it is blanked.
const CAPTURED_BYTES: usize = 64 * 1024;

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
        let error = ToolError::new(lines.join("\n")).with_data(data);
        return Err(if finished.status.is_none() { error.in_doubt() } else { error });
    }
    Ok(scratch::deliver(lines, data, written))
}

/// The one place where a script becomes a process.
async fn spawn(
    copy: &Scratch,
    interpreter: Vec<OsString>,
    call: &Call<'_>,
    host: &Host,
) -> std::io::Result<Finished> {
    let mut words = interpreter.into_iter().chain([copy.folder().join(&call.path).into()]);
    let mut command = copy.command(&words.next().unwrap_or_default(), &[], host).await;
    let variables =
        call.variables.iter().filter_map(|name| Some((name, host.variables.get(name)?)));
    command.args(words).args(&call.args).envs(variables);
    command.envs([
        ("PYTHONUTF8", "1"),
        ("PYTHONUNBUFFERED", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ]);
    xclaw_process::run(&mut command, b"", Limits { time: TIME, output_bytes: CAPTURED_BYTES }).await
}

/// The words that go before the script's path. A `#!` line is read here and not left to the system,
/// so that it also works with CRLF, and where temporary files may not be executed.
fn interpreter(path: &str, content: &[u8]) -> Result<Vec<OsString>, ToolError> {
    let programs: &[&str] = match path.rsplit('.').next() {
        Some("py") => &python::INTERPRETERS,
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
