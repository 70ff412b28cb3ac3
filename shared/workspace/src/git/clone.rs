//! `git_clone`.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;
use xclaw_agent::{Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError};

use super::repository::{Repository, finish, git, printed};
use crate::Workspace;

const TIME: Duration = Duration::from_secs(240);
const PASSING: [&str; 4] = ["Connection reset", "early EOF", "timed out", "returned error: 50"];

/// 把git仓库克隆到工作区
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// https地址，或工作区内另一个仓库的目录
    url: String,
    /// 新目录，默认取仓库名
    path: Option<String>,
    /// 只取最近几个提交；要bisect或blame就不要填
    depth: Option<u32>,
}

pub(super) struct Clone(pub Workspace);

impl Clone {
    /// Where from and where to.
    async fn ends(&self, args: &Args) -> Result<(String, PathBuf), ToolError> {
        let given = args.url.trim().trim_end_matches('/');
        let source = match Url::parse(given) {
            Ok(url) if is_public(&url) => url.into(),
            _ if given.contains(':') || given.starts_with('-') => {
                let why = "只能克隆用域名访问的 https 仓库，地址里不能带账号或密码。";
                return Err(ToolError::new(why));
            }
            _ => Repository::at(&self.0, Some(given)).await?.top.to_string_lossy().into_owned(),
        };
        let name = given.rsplit('/').next().unwrap_or_default().trim_end_matches(".git");
        let target = self.0.resolve(args.path.as_deref().unwrap_or(name))?;
        if target.exists() && !target.read_dir().is_ok_and(|mut all| all.next().is_none()) {
            let name = self.0.relative(&target);
            return Err(ToolError::new(format!("目录 {name} 已存在且不是空的，请用 path 另选。")));
        }
        Ok((source, target))
    }
}

fn is_public(url: &Url) -> bool {
    let named = url.domain().map(|name| name.trim_end_matches('.'));
    let named = named.is_some_and(|name| name.contains('.') && !name.ends_with(".localhost"));
    named && url.scheme() == "https" && url.username().is_empty() && url.password().is_none()
}

#[async_trait]
impl Tool for Clone {
    type Args = Args;

    const NAME: &'static str = "git_clone";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const TIMEOUT: Duration = Duration::from_secs(300);
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &Args, _: &ToolContext) -> Result<Ruling, ToolError> {
        let (source, target) = self.ends(args).await?;
        Ok(Ruling::Confirm(format!("把 {source} 克隆到 ./{}", self.0.relative(&target))))
    }

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (source, target) = self.ends(&args).await?;
        let mut git = git(self.0.root(), self.0.root(), "https:file");
        git.args(["clone", "--quiet", "--no-local"]);
        git.args(args.depth.filter(|depth| *depth > 0).map(|depth| format!("--depth={depth}")));
        let finished = finish(git.arg("--").arg(&source).arg(&target), TIME).await?;
        let path = self.0.relative(&target);
        if finished.status.is_none() {
            return Err(ToolError::new(format!(
                "克隆超时，./{path} 里可能有残留。可以用 depth 重试。"
            )));
        }
        printed(&finished).map_err(|error| {
            let passing = PASSING.iter().any(|sign| error.text.contains(sign));
            error.transient_if(passing)
        })?;
        Ok(Output::new(format!("已克隆到 ./{path}。"), json!({ "path": path })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_with_a_host_name_and_no_credentials_is_public() {
        assert!(is_public(&"https://example.com/a/b.git".parse().unwrap()));
        let others = "http://example.com/a https://me:key@example.com/a https://127.0.0.1/a \
            https://0x7f.1/a https://[::1]/a https://localhost./a https://a.localhost/a \
            file:///etc ext::sh ssh://example.com/a";
        for url in others.split_whitespace() {
            assert!(!is_public(&url.parse().unwrap()), "{url}");
        }
    }
}
