//! `/run`: a shell command that the model asked for waits here for its person's word. The model is
//! not told the code, so nobody can confirm a command without having seen it as it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::{Map, Value};
use xclaw_agent::{
    Approver, AutoApprove, Decision, Initiator, Question, Registry, Skill, ToolContext, TurnRequest,
};
use xclaw_core::db::DbError;
use xclaw_core::id;

use crate::App;

const WAIT: Duration = Duration::from_secs(5 * 60);
const OFF: &str = "这里不能运行命令：需要在 xclaw start 的配置里打开 bash_enabled。";
const NONE_WAITS: &str = "没有等待确认的命令：它可能已经运行，或超过 5 分钟已失效。";
const ASKED: &str = "命令在等待确认。请用户在 5 分钟内发送 /run 查看命令原文并确认。\
    每个对话只保留最后一条，不要再次调用。";

/// Kept in memory, so that a restart or a restore never revives a command.
pub(crate) struct Waiting {
    /// The same tool, needing no further confirmation. What is denied is denied here too.
    confirmed: Skill,
    calls: Mutex<HashMap<String, Call>>,
}

#[derive(Clone)]
struct Call {
    tool: String,
    arguments: Map<String, Value>,
    detail: String,
    code: String,
    expires: Timestamp,
}

#[async_trait]
impl Approver for Waiting {
    async fn decide(&self, question: Question<'_>) -> Decision {
        let Question { tool, arguments, detail, context, .. } = question;
        if context.initiator == Initiator::Schedule {
            return Decision::No("定时任务不能运行命令。".into());
        }
        let call = Call {
            tool: tool.into(),
            arguments: arguments.clone(),
            detail: detail.into(),
            code: (100_000 + id::unique() % 900_000).to_string(),
            expires: context.db.clock().after(WAIT),
        };
        self.current(context).insert(key(context), call);
        Decision::No(ASKED.into())
    }
}

impl Waiting {
    pub(crate) fn new(skill: Skill) -> Self {
        let approver: Arc<dyn Approver> = Arc::new(AutoApprove);
        Self { confirmed: skill.asking(&approver), calls: Mutex::default() }
    }

    fn current(&self, context: &ToolContext) -> MutexGuard<'_, HashMap<String, Call>> {
        let mut calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|_, call| call.expires > context.db.clock().now());
        calls
    }

    /// The call that `code` confirms, once, or else the reply.
    fn take(&self, context: &ToolContext, code: &str) -> Result<Call, String> {
        let mut calls = self.current(context);
        let call = calls.get(&key(context)).ok_or(NONE_WAITS)?.clone();
        if call.code != code {
            let opening = if code.is_empty() { "" } else { "确认码不对，没有运行。" };
            let (command, code) = (verbatim(&call.detail), call.code);
            return Err(format!(
                "{opening}等待确认的命令：\n{command}\n确认运行请发送：/run {code}"
            ));
        }
        calls.remove(&key(context));
        Ok(call)
    }
}

pub(super) async fn run(app: &App, request: &TurnRequest, code: &str) -> Result<String, DbError> {
    let Some(waiting) = &app.0.extensions.waiting else { return Ok(OFF.into()) };
    if !request.owner.principal().is_administrator() {
        return Ok("只有管理员可以运行命令。".into());
    }
    let context = ToolContext::of_turn(request, app.db().clone()).await?;
    let call = match waiting.take(&context, code) {
        Ok(call) => call,
        Err(reply) => return Ok(reply),
    };
    let registry = Registry::new(vec![waiting.confirmed.clone()], &[]);
    Ok(verbatim(&registry.run(&call.tool, call.arguments, &context).await?.text))
}

fn key(context: &ToolContext) -> String {
    id::digest(&[&context.speaker.key(), &context.conversation])
}

/// A code block that `text` cannot end, with the characters that would not show spelled out.
fn verbatim(text: &str) -> String {
    let spell = |c: char| match c {
        '\n' | '\t' | '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.chars().map(spell).collect::<String>())
}
