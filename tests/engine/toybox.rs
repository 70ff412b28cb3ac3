//! Tools of every kind of effect and fault.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_agent::{Effect, Output, Risk, Skill, Tool, ToolContext, ToolError};
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, Db, Record};
use xclaw_core::ports::{Expect, Key};
use xclaw_testkit::Gate;

/// What the tools did beyond the store.
#[derive(Default)]
pub(crate) struct Traces {
    pub sent: AtomicUsize,
    pub waiting: AtomicUsize,
    pub most_waiting: AtomicUsize,
    /// Holds `wait`.
    pub gate: Gate,
}

pub(crate) fn skill(traces: &Arc<Traces>) -> Skill {
    Skill::new("toys")
        .with(Repeat)
        .with(Wait(traces.clone()))
        .with(Buy)
        .with(Send(traces.clone()))
        .with(Explode)
        .with(Hang)
}

#[derive(Serialize, Deserialize)]
struct Holding(u64);

impl Record for Holding {}

pub(crate) async fn shares(db: &Db, owner: &OwnerId) -> u64 {
    db.get::<Holding>(&Key::new(owner.partition(), "holding"))
        .await
        .unwrap()
        .map_or(0, |held| held.value.0)
}

fn done(text: impl Into<String>) -> Result<Output, ToolError> {
    Ok(Output::new(text, Value::Null))
}

/// 测试用
#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// 重复一段文字
#[derive(Deserialize, JsonSchema)]
struct RepeatArgs {
    text: String,
    times: Option<usize>,
}

struct Repeat;

#[async_trait]
impl Tool for Repeat {
    type Args = RepeatArgs;
    const NAME: &'static str = "repeat";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: RepeatArgs, _: &ToolContext) -> Result<Output, ToolError> {
        done(args.text.repeat(args.times.unwrap_or(1)))
    }
}

struct Wait(Arc<Traces>);

#[async_trait]
impl Tool for Wait {
    type Args = Nothing;
    const NAME: &'static str = "wait";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, _: Nothing, context: &ToolContext) -> Result<Output, ToolError> {
        self.0.most_waiting.fetch_max(self.0.waiting.fetch_add(1, SeqCst) + 1, SeqCst);
        self.0.gate.pass().await;
        self.0.waiting.fetch_sub(1, SeqCst);
        done(format!("持有 {}", shares(&context.db, &context.owner).await))
    }
}

struct Buy;

#[async_trait]
impl Tool for Buy {
    type Args = Nothing;
    const NAME: &'static str = "buy";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, _: Nothing, context: &ToolContext) -> Result<Output, ToolError> {
        let key = Key::new(context.owner.partition(), "holding");
        let held = context.db.get::<Holding>(&key).await?;
        let (shares, expect) =
            held.map_or((100, Expect::Absent), |held| (held.value.0 + 100, held.unchanged()));
        let mut changes = Changes::default();
        changes.put(key, &Holding(shares), expect);
        Ok(done(format!("已买入，持有 {shares}"))?.with_changes(changes))
    }
}

struct Send(Arc<Traces>);

#[async_trait]
impl Tool for Send {
    type Args = Nothing;
    const NAME: &'static str = "send";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;

    async fn run(&self, _: Nothing, _: &ToolContext) -> Result<Output, ToolError> {
        self.0.sent.fetch_add(1, SeqCst);
        done("已发送")
    }
}

struct Explode;

#[async_trait]
impl Tool for Explode {
    type Args = Nothing;
    const NAME: &'static str = "explode";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, _: Nothing, _: &ToolContext) -> Result<Output, ToolError> {
        panic!("a tool's own bug, on purpose")
    }
}

struct Hang;

#[async_trait]
impl Tool for Hang {
    type Args = Nothing;
    const NAME: &'static str = "hang";
    const EFFECT: Effect = Effect::Outside;
    const TIMEOUT: Duration = Duration::from_millis(10);

    async fn run(&self, _: Nothing, _: &ToolContext) -> Result<Output, ToolError> {
        std::future::pending().await
    }
}
