//! `bash`.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError};
use xclaw_core::text;
use xclaw_process::Captured;

use crate::Shell;

/// What is shown of each end of a long stream.
const END_CHARS: usize = 2000;

/// 在工作区运行 shell 命令。沙箱内没有网络，只有工作区可写
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    pub command: String,
    /// 秒，默认 30
    #[schemars(range(min = 1, max = 120))]
    timeout: Option<u64>,
}

pub(crate) struct Bash(pub Shell);

#[async_trait]
impl Tool for Bash {
    type Args = Args;

    const NAME: &'static str = "bash";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const LISTED: bool = true;
    const TIMEOUT: Duration = Duration::from_secs(135);
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &Args, _: &ToolContext) -> Result<Ruling, ToolError> {
        if args.command.trim().is_empty() || args.command.contains('\0') {
            return Err(ToolError::new("command 不能为空，也不能含有 NUL 字符。"));
        }
        Ok(self.0.judge(&args.command).await)
    }

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let seconds = args.timeout.unwrap_or(30);
        let finished = self.0.run(&args.command, Duration::from_secs(seconds)).await?;
        let code = finished.status.and_then(|status| status.code());
        let mut text = match (finished.status, code) {
            (None, _) => format!("命令超过 {seconds} 秒，已被终止。"),
            (_, None) => "命令被信号终止。".into(),
            (_, Some(code)) => format!("退出码 {code}"),
        };
        let ((stdout, stdout_cut), (stderr, stderr_cut)) =
            (ends(&finished.stdout), ends(&finished.stderr));
        for (title, stream) in [("", &stdout), ("标准错误：\n", &stderr)] {
            if !stream.is_empty() {
                text = format!("{text}\n{title}{}", stream.trim_end());
            }
        }
        let data = json!({
            "exit_code": code,
            "timed_out": finished.status.is_none(),
            "stdout": stdout,
            "stderr": stderr,
            "truncated": stdout_cut || stderr_cut,
        });
        match finished.status {
            Some(_) => Ok(Output::new(text, data)),
            None => Err(ToolError::new(text).with_data(data)),
        }
    }
}

/// The start and the end of a stream, and whether anything between them is missing.
fn ends(stream: &Captured) -> (String, bool) {
    let whole = String::from_utf8_lossy(&stream.bytes);
    let (start, rest) = text::split_at_char(&whole, END_CHARS);
    let (middle, end) = text::split_at_char(rest, rest.chars().count().saturating_sub(END_CHARS));
    let is_cut = stream.cut || !middle.is_empty();
    let gap = if is_cut { "\n……（输出太长，中间已省略）……\n" } else { "" };
    (format!("{start}{gap}{end}"), is_cut)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use serde_json::Value;
    use xclaw_agent::{Registry, Skill, ToolOutcome};
    use xclaw_core::Principal;
    use xclaw_core::db::Db;
    use xclaw_testkit::TestClock;

    use super::*;

    fn shell_in(folder: &tempfile::TempDir, only_programs: Option<Vec<String>>) -> Shell {
        let root = folder.path().canonicalize().unwrap();
        Shell { data_dir: root.join("data"), root, only_programs }
    }

    fn context_in(folder: &tempfile::TempDir) -> ToolContext {
        let clock = TestClock::at("2026-03-02T14:30:00+08:00");
        let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs, clock);
        ToolContext::new(Principal::administrator().owner("me").unwrap(), db)
    }

    #[tokio::test]
    async fn with_no_one_to_ask_a_change_is_refused_and_a_secret_denied() {
        let [folder, store] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let registry = Registry::new(vec![shell_in(&folder, None).add_to(Skill::new("x"))], &[]);
        let context = context_in(&store);
        for (command, permission) in [("touch made", "unconfirmed"), ("cat .env", "denied")] {
            let args = serde_json::from_value(json!({ "command": command })).unwrap();
            let ToolOutcome { data, .. } = registry.run("bash", args, &context).await.unwrap();
            assert_eq!(data["permission"], permission);
        }
        assert!(!folder.path().join("made").exists());
    }

    #[tokio::test]
    async fn reading_runs_unasked_just_when_there_is_a_sandbox() {
        let [folder, store] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("a"), "words").unwrap();
        for only_programs in [None, Some(vec!["cat".into()])] {
            let shell = shell_in(&folder, only_programs);
            let registry = Registry::new(vec![shell.add_to(Skill::new("x"))], &[]);
            let args = serde_json::from_value(json!({ "command": "cat a" })).unwrap();
            let data = registry.run("bash", args, &context_in(&store)).await.unwrap().data;
            match shell.unconfined().await {
                None => assert_eq!(data["stdout"], "words"),
                Some(_) => assert_eq!(data["permission"], "unconfirmed"),
            }
        }
    }

    #[tokio::test]
    async fn strict_mode_runs_no_shell() {
        let folder = tempfile::tempdir().unwrap();
        let (shell, time) = (shell_in(&folder, Some(vec!["echo".into()])), Duration::from_secs(30));
        assert_eq!(shell.run("echo 'a; b'", time).await.unwrap().stdout.bytes, b"a; b\n");
        assert!(shell.run("echo a; echo b", time).await.unwrap_err().text.contains("严格模式"));
    }

    #[tokio::test]
    async fn the_exit_code_and_both_ends_of_the_output_are_told() {
        let [folder, store] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let args = Args { command: "seq 9999; echo 坏 >&2; exit 3".into(), timeout: None };
        let Output { text, data, .. } =
            Bash(shell_in(&folder, None)).run(args, &context_in(&store)).await.unwrap();
        assert!(text.starts_with("退出码 3\n1\n2\n") && text.ends_with("9999\n标准错误：\n坏"));
        assert!(text.contains("已省略") && text.len() < 4200);
        assert_eq!(data["truncated"], Value::Bool(true));
    }
}
