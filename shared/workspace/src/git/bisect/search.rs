//! One bisection. Checking out can run a repository's filters, so that happens in the sandbox.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Output, ToolError};

use crate::Workspace;
use crate::git::repository::{Repository, printed};
use crate::git::{last_words, quoted, within};

const GIT_TIME: Duration = Duration::from_secs(40);
const TEST_TIME: Duration = Duration::from_secs(120);
/// No test starts after this, which leaves time to put the repository back.
const SEARCH_TIME: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Good,
    Bad,
    Skip,
}

impl Verdict {
    pub(super) fn on(self, commit: &str) -> String {
        let word = match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Skip => "skip",
        };
        format!("bisect {word} {commit}")
    }
}

pub(super) struct Search<'a> {
    workspace: &'a Workspace,
    pub repository: Repository,
    /// Empty for the workspace's root.
    pub folder: String,
}

impl<'a> Search<'a> {
    pub(super) async fn of(
        workspace: &'a Workspace,
        folder: Option<&str>,
    ) -> Result<Self, ToolError> {
        let repository = Repository::at(workspace, folder).await?;
        Ok(Self { workspace, folder: workspace.relative(&repository.top), repository })
    }

    pub(super) async fn under_way(
        workspace: &'a Workspace,
        folder: Option<&str>,
    ) -> Result<Self, ToolError> {
        let search = Some(Self::of(workspace, folder).await?);
        (search.filter(|search| search.repository.is_bisecting()))
            .ok_or_else(|| ToolError::new("没有正在进行的二分查找，请先用 git_bisect_start。"))
    }

    /// `words` are ours, or ids of commits.
    pub(super) fn command(&self, words: &str) -> String {
        match &*self.folder {
            "" => format!("git {words}"),
            folder => format!("git -C {} {words}", quoted(&format!("./{folder}"))),
        }
    }

    pub(super) async fn git(&self, words: &str) -> Result<String, ToolError> {
        printed(&self.workspace.shell().run(&self.command(words), GIT_TIME).await?)
    }

    /// How many commits may still be the first bad one.
    async fn suspects(&self) -> Result<u64, ToolError> {
        let range =
            ["rev-list", "--count", "refs/bisect/bad", "--not", "--glob=refs/bisect/good-*"];
        let count = self.repository.read(&range).await?;
        count.parse().map_err(|_| ToolError::new(format!("git 的答复无法理解：{count}")))
    }

    pub(super) async fn report(&self) -> Result<Output, ToolError> {
        let suspects = self.suspects().await?;
        let revision = if suspects == 1 { "refs/bisect/bad" } else { "HEAD" };
        let commit = self.repository.commit(revision).await?;
        let described = self.repository.describe(&commit).await?;
        Ok(match suspects {
            1 => Output::new(
                format!("第一个有问题的提交：{described}"),
                json!({ "first_bad": commit }),
            ),
            _ => Output::new(
                format!("还有 {suspects} 个可疑提交。请测试当前的 {described}"),
                json!({ "current": commit, "suspects": suspects }),
            ),
        })
    }

    /// Finds the first bad commit with `test`, and puts the repository back whatever happens.
    pub(super) async fn to_the_end(
        &self,
        good: &str,
        bad: &str,
        test: &str,
    ) -> Result<Output, ToolError> {
        self.git("bisect start").await?;
        let found = self.narrow(good, bad, test).await;
        match (self.git("bisect reset").await, found) {
            (Ok(_), found) => found,
            (Err(stuck), found) => Err(ToolError::new(format!(
                "{}\n仓库没能恢复原状，请处理后用 git_bisect_reset：{stuck}",
                found.map_or_else(|error| error.text, |output| output.text)
            ))),
        }
    }

    async fn narrow(&self, good: &str, bad: &str, test: &str) -> Result<Output, ToolError> {
        let began = Instant::now();
        // A test that fails or passes everywhere would otherwise blame an innocent commit.
        for (commit, name, expected) in [(bad, "bad", Verdict::Bad), (good, "good", Verdict::Good)]
        {
            self.git(&format!("checkout --quiet --detach {commit}")).await?;
            let (verdict, output) = self.test(test).await?;
            if verdict != expected {
                return Err(ToolError::new(format!(
                    "命令在 {name} 提交上的结果与预期不符，无法查找：\n{output}"
                )));
            }
        }
        self.git(&Verdict::Bad.on(bad)).await?;
        self.git(&Verdict::Good.on(good)).await?;
        while self.suspects().await? > 1 {
            if began.elapsed() > SEARCH_TIME {
                return Err(ToolError::new(
                    "时间用完了，还没有找到。请缩小范围，或不带 command 逐步查找。",
                ));
            }
            self.git(&self.test(test).await?.0.on("HEAD")).await?;
        }
        self.report().await
    }

    async fn test(&self, test: &str) -> Result<(Verdict, String), ToolError> {
        let finished = self.workspace.shell().run(&within(&self.folder, test), TEST_TIME).await?;
        let output = last_words(&finished, 1500);
        let verdict = match finished.status.map(|status| status.code()) {
            None => {
                return Err(ToolError::new(format!(
                    "命令超过 {} 秒，已被终止。",
                    TEST_TIME.as_secs()
                )));
            }
            Some(Some(126 | 127)) => {
                return Err(ToolError::new(format!("命令无法运行：\n{output}")));
            }
            Some(Some(0)) => Verdict::Good,
            Some(Some(125)) => Verdict::Skip,
            Some(_) => Verdict::Bad,
        };
        Ok((verdict, output))
    }
}
