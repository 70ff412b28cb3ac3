//! Tasks, briefs and alerts, mostly on a clock that the test sets.

mod alerts;
mod briefs;
mod tasks;

use std::sync::Arc;

use serde_json::Value;
use xclaw_agent::ToolOutcome;
use xclaw_core::ports::{Change, Expect, Key, Revision, Write};
use xclaw_core::{Clock, OwnerId, Principal};
use xclaw_testkit::TestClock;
use xclaw_testkit::product::Product;

use crate::hosted::Hosted;
use crate::product;

/// The product and its market at one time, for any number of owners.
pub(crate) struct Desk {
    pub product: Product,
    pub clock: Arc<TestClock>,
    pub hosted: Hosted,
}

pub(crate) fn owner(name: &str) -> OwnerId {
    Principal::unauthenticated().owner(name).unwrap()
}

impl Desk {
    async fn at(time: &str) -> Self {
        Self::of(product().await, time).await
    }

    pub(crate) async fn of(product: Product, time: &str) -> Self {
        let clock = TestClock::at(time);
        product.market.stamp(time);
        Self { hosted: Hosted::start(&product, &clock).await, product, clock }
    }

    async fn run(&self, who: &str, tool: &str, args: Value) -> ToolOutcome {
        let args = args.as_object().unwrap().clone();
        self.hosted.app.run_tool(owner(who), tool, args).await.unwrap()
    }

    /// The text of a call that must succeed.
    pub(crate) async fn must(&self, who: &str, tool: &str, args: Value) -> String {
        let outcome = self.run(who, tool, args).await;
        assert!(outcome.ok, "{tool}: {}", outcome.text);
        outcome.text
    }

    fn go_to(&self, time: &str) {
        let ahead = TestClock::at(time).now().duration_since(self.clock.now());
        self.clock.advance(ahead.try_into().unwrap());
    }

    /// Moves on to `time`, and fires what is due.
    pub(crate) async fn tick(&self, time: &str, quotes_of: &str) {
        self.go_to(time);
        self.product.market.stamp(quotes_of);
        self.hosted.tick().await;
    }

    async fn schedules(&self, prefix: &str) -> Vec<String> {
        let all = self.hosted.ports.scheduler.list(prefix).await.unwrap();
        all.into_iter().map(|(name, _)| name).collect()
    }
}

/// Puts what is no record in the place of one.
async fn damage(hosted: &Hosted, partition: &str, sort: &str) {
    let (value, revision) = ("{}".into(), Revision(7));
    let change = Change::Put { value, revision, expires: None, expect: Expect::Anything };
    hosted.ports.store.write(&[Write { key: Key::new(partition, sort), change }]).await.unwrap();
}
