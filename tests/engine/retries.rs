//! Calls that are made again: by the registry after a passing failure, and by the model after a change.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Skill, Tool, ToolContext, ToolError};
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::question;

use crate::world::{World, results};

/// 测试用
#[derive(Deserialize, JsonSchema)]
struct Args {
    failures: usize,
    transient: bool,
}

struct Flaky(Arc<AtomicUsize>);

#[async_trait]
impl Tool for Flaky {
    type Args = Args;
    const NAME: &'static str = "flaky";
    const EFFECT: Effect = Effect::Outside;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        match self.0.fetch_add(1, SeqCst) < args.failures {
            true => Err(ToolError::new("坏了").transient_if(args.transient)),
            false => Ok(Output::new(format!("第 {} 次", self.0.load(SeqCst)), Value::Null)),
        }
    }
}

#[tokio::test]
async fn only_a_transient_failure_is_retried_and_twice_at_most() {
    let world = World::on_sqlite(|seen| match seen.last_results() {
        [] => Answer::call("flaky", question(seen).parse().unwrap()),
        _ => Answer::text(results(seen)),
    })
    .await;
    for (failures, transient, reply, runs) in
        [(2, true, "第 3 次", 3), (3, true, "坏了", 3), (1, false, "坏了", 1)]
    {
        let count = Arc::new(AtomicUsize::new(0));
        let process =
            world.process_with(&[], |_| vec![Skill::new("toys").with(Flaky(count.clone()))]);
        let message = json!({ "failures": failures, "transient": transient }).to_string();
        assert_eq!((&*process.say("a", &message).await, count.load(SeqCst)), (reply, runs));
    }
}

#[tokio::test]
async fn a_repeated_call_runs_again_after_a_new_act_but_not_in_a_circle() {
    // The same check between different edits, and then between the same one.
    for (edits, runs) in [([1, 2, 3, 4], 8), ([1, 1, 1, 1], 5)] {
        let world = World::on_sqlite(move |seen| match seen.messages.len() / 2 {
            8.. => Answer::text("好"),
            step if step % 2 == 0 => {
                Answer::call("flaky", json!({ "failures": 0, "transient": false }))
            }
            step => {
                Answer::call("flaky", json!({ "failures": edits[step / 2], "transient": true }))
            }
        })
        .await;
        let count = Arc::new(AtomicUsize::new(10));
        let process =
            world.process_with(&[], |_| vec![Skill::new("toys").with(Flaky(count.clone()))]);
        process.say("a", "改").await;
        assert_eq!(count.load(SeqCst) - 10, runs, "{edits:?}");
    }
}
