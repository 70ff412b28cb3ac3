//! `git_bisect_start`, `git_bisect_step` and `git_bisect_reset`.

mod search;

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use xclaw_agent::{Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError};

use self::search::{Search, Verdict};
use super::{confirm, within};
use crate::Workspace;

/// 用git bisect二分查找引入问题的提交。给出command则自动找到底并恢复原状
#[derive(Deserialize, JsonSchema)]
pub(super) struct StartArgs {
    /// 正常的提交
    good: String,
    /// 有问题的提交，默认HEAD
    bad: Option<String>,
    /// 测试命令：退出码0为正常，125为跳过，其他为有问题
    command: Option<String>,
    /// 仓库所在目录，默认工作区
    repo: Option<String>,
}

pub(super) struct Start(pub Workspace);

impl Start {
    /// The search, with its good and its bad commit.
    async fn plan(&self, args: &StartArgs) -> Result<(Search<'_>, String, String), ToolError> {
        let search = Search::of(&self.0, args.repo.as_deref()).await?;
        if search.repository.is_bisecting() {
            return Err(ToolError::new("已有一次二分查找在进行，请先用 git_bisect_reset 结束它。"));
        }
        let good = search.repository.commit(&args.good).await?;
        let bad = search.repository.commit(args.bad.as_deref().unwrap_or("HEAD")).await?;
        let ordered = search.repository.read(&["merge-base", "--is-ancestor", &good, &bad]).await;
        if good == bad || ordered.is_err() {
            return Err(ToolError::new("good 必须是 bad 之前的提交。"));
        }
        Ok((search, good, bad))
    }
}

#[async_trait]
impl Tool for Start {
    type Args = StartArgs;

    const NAME: &'static str = "git_bisect_start";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const TIMEOUT: Duration = Duration::from_secs(540);
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &StartArgs, _: &ToolContext) -> Result<Ruling, ToolError> {
        let (search, good, bad) = self.plan(args).await?;
        let mut question =
            format!("在 ./{} 里二分查找，会切换工作目录的版本：{good}..{bad}", search.folder);
        let test = args.command.as_deref().map(|command| within(&search.folder, command));
        question.extend(test.iter().map(|test| format!("\n每个版本上运行：{test}")));
        let start = search.command("bisect start");
        let commands: Vec<_> = test.iter().chain([&start]).map(String::as_str).collect();
        Ok(confirm(&self.0, &commands, question).await)
    }

    async fn run(&self, args: StartArgs, _: &ToolContext) -> Result<Output, ToolError> {
        let (search, good, bad) = self.plan(&args).await?;
        if !search.git("status --porcelain --untracked-files=no").await?.is_empty() {
            return Err(ToolError::new("仓库里有未提交的改动，请先提交或暂存。什么都没有改动。"));
        }
        match args.command.as_deref().filter(|command| !command.trim().is_empty()) {
            Some(command) => search.to_the_end(&good, &bad, command).await,
            None => {
                search.git(&format!("bisect start {bad} {good} --")).await?;
                search.report().await
            }
        }
    }
}

/// 告诉git bisect当前提交是否正常，并切换到下一个
#[derive(Deserialize, JsonSchema)]
pub(super) struct StepArgs {
    /// 刚测试的提交
    commit: String,
    verdict: Verdict,
    repo: Option<String>,
}

pub(super) struct Step(pub Workspace);

#[async_trait]
impl Tool for Step {
    type Args = StepArgs;

    const NAME: &'static str = "git_bisect_step";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &StepArgs, _: &ToolContext) -> Result<Ruling, ToolError> {
        let search = Search::under_way(&self.0, args.repo.as_deref()).await?;
        let command =
            search.command(&args.verdict.on(&search.repository.commit(&args.commit).await?));
        Ok(confirm(&self.0, &[&command], command.clone()).await)
    }

    async fn run(&self, args: StepArgs, _: &ToolContext) -> Result<Output, ToolError> {
        let search = Search::under_way(&self.0, args.repo.as_deref()).await?;
        search.git(&args.verdict.on(&search.repository.commit(&args.commit).await?)).await?;
        search.report().await
    }
}

/// 结束git bisect，回到开始前的版本
#[derive(Deserialize, JsonSchema)]
pub(super) struct ResetArgs {
    repo: Option<String>,
}

pub(super) struct Reset(pub Workspace);

#[async_trait]
impl Tool for Reset {
    type Args = ResetArgs;

    const NAME: &'static str = "git_bisect_reset";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &ResetArgs, _: &ToolContext) -> Result<Ruling, ToolError> {
        let command =
            Search::under_way(&self.0, args.repo.as_deref()).await?.command("bisect reset");
        Ok(confirm(&self.0, &[&command], command.clone()).await)
    }

    async fn run(&self, args: ResetArgs, _: &ToolContext) -> Result<Output, ToolError> {
        let search = Search::under_way(&self.0, args.repo.as_deref()).await?;
        search.git("bisect reset").await?;
        let head = search.repository.describe("HEAD").await?;
        Ok(Output::new(format!("二分查找已结束，回到 {head}"), Value::Null))
    }
}
