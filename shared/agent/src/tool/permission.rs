//! Allow, confirm or deny: what a call needs beyond its caller's right to the tool.

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::{Entry, ToolContext, ToolError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    /// Holds all that the person must see to decide, such as the command or the diff.
    Confirm(String),
    /// Holds the reason. Nobody can overrule it.
    Deny(String),
}

/// A call that needs confirming.
#[non_exhaustive]
pub struct Question<'a> {
    pub tool: &'a str,
    pub arguments: &'a Map<String, Value>,
    /// From [`Ruling::Confirm`]. The model wrote some of it.
    pub detail: &'a str,
    pub context: &'a ToolContext,
}

#[derive(Debug)]
pub enum Decision {
    Yes,
    /// Holds what the model is told.
    No(String),
}

/// Whoever answers for a skill's calls.
#[async_trait]
pub trait Approver: Send + Sync {
    async fn decide(&self, question: Question<'_>) -> Decision;
}

/// Confirms whatever it is asked. A denial is never put to it.
pub struct AutoApprove;

#[async_trait]
impl Approver for AutoApprove {
    async fn decide(&self, _: Question<'_>) -> Decision {
        Decision::Yes
    }
}

const NOBODY: &str = "这个操作需要确认，但现在没有人可以确认。";

impl Entry {
    /// A refusal's `data` has `permission`: `denied` or `unconfirmed`.
    pub(super) async fn clear(
        &self,
        arguments: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<(), ToolError> {
        let (permission, why) = match self.runner.judge_json(arguments, context).await? {
            Ruling::Allow => return Ok(()),
            Ruling::Deny(why) => {
                ("denied", format!("{why}这类操作始终被禁止，不要换一种写法再试。"))
            }
            Ruling::Confirm(detail) => {
                let tool = &self.definition.name;
                let question = Question { tool, arguments, detail: &detail, context };
                match &self.approver {
                    None => ("unconfirmed", NOBODY.into()),
                    Some(approver) => match approver.decide(question).await {
                        Decision::Yes => return Ok(()),
                        Decision::No(why) => ("unconfirmed", why),
                    },
                }
            }
        };
        Err(ToolError::new(format!("没有执行：{why}"))
            .with_data(json!({ "permission": permission })))
    }
}
