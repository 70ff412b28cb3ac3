//! Scheduled tasks, from their creation to their recipient.

mod managing;
mod repair;
mod running;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use xclaw_agent::{ToolOutcome, conversations};
use xclaw_core::ports::Firing;
use xclaw_core::repo::tasks;
use xclaw_core::{Clock, OwnerId, Principal};
use xclaw_testkit::TestClock;
use xclaw_testkit::platforms::{StandIn, feishu::Feishu};
use xclaw_testkit::product::Product;

use crate::hosted::Hosted;

/// One owner, from Tuesday 2025-09-30 08:00 in Beijing, the eve of a holiday.
struct Desk {
    hosted: Hosted,
    clock: Arc<TestClock>,
    owner: OwnerId,
}

impl Desk {
    async fn open(product: &Product) -> Self {
        let clock = TestClock::at("2025-09-30T00:00:00Z");
        let owner = Principal::administrator().owner("me").unwrap();
        Self { hosted: Hosted::start(product, &clock).await, clock, owner }
    }

    async fn on_feishu(product: Product) -> (Self, Feishu, Product) {
        let feishu = Feishu::start().await;
        let product = product.with_settings(feishu.settings());
        let owner = Principal::platform("feishu", false).owner("lin").unwrap();
        let desk = Self { owner, ..Self::open(&product).await };
        desk.clock.advance(desk.clock.now().duration_until(Timestamp::now()).unsigned_abs());
        assert_eq!(
            feishu.message("lin", 1, "/whoami").send(desk.hosted.webhooks.url()).await.0,
            200
        );
        desk.hosted.drain().await;
        (desk, feishu, product)
    }

    async fn tool(&self, name: &str, args: Value) -> ToolOutcome {
        let args = serde_json::from_value(args).unwrap();
        self.hosted.app.run_tool(self.owner.clone(), name, args).await.unwrap()
    }

    async fn try_add(&self, mut args: Value) -> ToolOutcome {
        (args["description"], args["prompt"]) = ("早课".into(), "看看自选".into());
        self.tool("schedule_task", args).await
    }

    async fn add(&self, args: Value) -> ToolOutcome {
        let outcome = self.try_add(args).await;
        assert!(outcome.ok, "{}", outcome.text);
        outcome
    }

    async fn act(&self, verb: &str, id: u32) {
        let outcome = self.tool(&format!("{verb}_scheduled_task"), json!({ "task_id": id })).await;
        assert!(outcome.ok, "{}", outcome.text);
        self.hosted.drain().await;
    }

    /// Sets the clock to a time in Beijing in 2025, and fires what is due.
    async fn reach(&self, time: &str) {
        let time: Timestamp = format!("2025-{time}+08:00").parse().unwrap();
        self.clock.advance(self.clock.now().duration_until(time).unsigned_abs());
        self.hosted.tick().await;
    }

    async fn next_firing(&self, hours: u64) -> Firing {
        self.clock.advance(Duration::from_secs(hours * 3600));
        self.hosted.ports.scheduler.due().await.unwrap().remove(0)
    }

    /// The task's status, and the states of its runs from the oldest.
    async fn story(&self, id: u32) -> String {
        let task = tasks::get(self.hosted.app.db(), &self.owner, id).await.unwrap().unwrap().value;
        format!("{:?} {:?}", task.status, Vec::from_iter(task.runs.iter().map(|run| run.state)))
    }

    async fn history(&self) -> Vec<String> {
        let messages = conversations::recent_messages(self.hosted.app.db(), &self.owner).await;
        messages.unwrap().into_iter().rev().map(|message| message.content).collect()
    }

    async fn schedules(&self) -> usize {
        self.hosted.ports.scheduler.list("task-").await.unwrap().len()
    }
}

fn reminder(cron: &str) -> Value {
    json!({ "cron_expression": cron, "remind_only": true })
}
