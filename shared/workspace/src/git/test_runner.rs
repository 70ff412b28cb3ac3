//! `test_runner`.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError};

use super::{confirm, last_words, within};
use crate::Workspace;

const MOST_SECONDS: u64 = 480;
/// The sandbox has no network, so tools that would try it are told not to.
const COMMANDS: [(&str, &str); 10] = [
    ("Cargo.toml", "cargo test --offline"),
    ("go.mod", "go test ./..."),
    ("package.json", "npm test"),
    ("pom.xml", "mvn --offline --quiet test"),
    ("gradlew", "./gradlew --offline test"),
    ("pyproject.toml", "python3 -m pytest -q"),
    ("pytest.ini", "python3 -m pytest -q"),
    ("setup.py", "python3 -m pytest -q"),
    ("requirements.txt", "python3 -m pytest -q"),
    ("Makefile", "make test"),
];

/// 在沙箱里运行项目的测试（没有网络）
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 项目目录，默认工作区
    path: Option<String>,
    /// 默认按项目类型选择
    command: Option<String>,
    /// 秒，默认120，最多480
    timeout: Option<u64>,
}

pub(super) struct TestRunner(pub Workspace);

impl TestRunner {
    fn command(&self, args: &Args) -> Result<String, ToolError> {
        let path = self.0.resolve(args.path.as_deref().unwrap_or_default())?;
        let folder = self.0.relative(&path);
        if !path.is_dir() {
            return Err(ToolError::new(format!("没有 {folder} 这个目录。")));
        }
        let given = args.command.as_deref().filter(|command| !command.trim().is_empty());
        let unknown = || ToolError::new("看不出这个项目怎样运行测试，请用 command 给出命令。");
        Ok(within(&folder, given.or_else(|| usual(&path)).ok_or_else(unknown)?))
    }
}

fn usual(folder: &Path) -> Option<&'static str> {
    let has_python_tests = || {
        let mut names = folder.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
        names.any(|name| {
            name.to_str().is_some_and(|it| it.starts_with("test") && it.ends_with(".py"))
        })
    };
    let known = COMMANDS.into_iter().find(|(file, _)| folder.join(file).is_file());
    known
        .map(|(_, command)| command)
        .or_else(|| has_python_tests().then_some("python3 -m unittest"))
}

#[async_trait]
impl Tool for TestRunner {
    type Args = Args;

    const NAME: &'static str = "test_runner";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const TIMEOUT: Duration = Duration::from_secs(MOST_SECONDS + 20);
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &Args, _: &ToolContext) -> Result<Ruling, ToolError> {
        let command = self.command(args)?;
        Ok(confirm(&self.0, &[&command], command.clone()).await)
    }

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let command = self.command(&args)?;
        let seconds = args.timeout.unwrap_or(120).clamp(1, MOST_SECONDS);
        let finished = self.0.shell().run(&command, Duration::from_secs(seconds)).await?;
        let passed = finished.status.is_some_and(|status| status.success());
        let verdict = match finished.status {
            None => format!("超过 {seconds} 秒，已被终止"),
            Some(_) if passed => "通过".into(),
            Some(status) => format!("没有通过（{status}）"),
        };
        let exit_code = finished.status.and_then(|status| status.code());
        Ok(Output::new(
            format!("$ {command}\n{verdict}\n{}", last_words(&finished, 6000)),
            json!({ "command": command, "passed": passed, "exit_code": exit_code }),
        ))
    }
}
