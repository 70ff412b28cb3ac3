//! `write_file`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use xclaw_agent::{Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError};

use super::change::{Rewrite, Writer};
use super::encoding::with_line_ends_of;

/// 在工作区里新建或整个重写文本文件；局部修改用 edit
#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct Args {
    path: String,
    content: String,
    /// 追加到末尾；默认覆盖
    append: Option<bool>,
}

impl Rewrite for Args {
    fn path(&self) -> &str {
        &self.path
    }

    fn apply(&self, old: Option<&str>) -> Result<String, String> {
        let old = old.unwrap_or_default();
        let kept = if self.append == Some(true) { old } else { "" };
        Ok(format!("{kept}{}", with_line_ends_of(old, &self.content)))
    }
}

pub(super) struct WriteFile(pub Writer);

#[async_trait]
impl Tool for WriteFile {
    type Args = Args;

    const NAME: &'static str = "write_file";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::Medium;
    const LISTED: bool = true;

    async fn judge(&self, args: &Args, context: &ToolContext) -> Result<Ruling, ToolError> {
        self.0.propose(args, context).await
    }

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        self.0.write(args, context).await
    }
}
