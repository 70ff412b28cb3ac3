//! What every case asks of the product at once, and what must hold afterwards.

use std::sync::Mutex;
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use xclaw_core::OwnerId;
use xclaw_core::ports::{Firing, Function};
use xclaw_core::repo::tasks;
use xclaw_testkit::product::{Client, Running};
use xclaw_testkit::proxy::{Fault, Peer, Rule, When};

use super::orders::{self, DISTANT, Order, REVIEW};
use super::scene::{BackDoor, Backend, Scene};

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub backend: Backend,
    pub platform: &'static str,
    pub rules: Vec<Rule>,
    /// The server gets SIGKILL at the first call that is spoilt, and another takes its place.
    pub kills: bool,
}

/// Prints its log if the case fails.
struct Witness(Option<Running>);

impl Drop for Witness {
    fn drop(&mut self) {
        if let Some(server) = self.0.as_ref().filter(|_| std::thread::panicking()) {
            eprintln!("{}", server.log());
        }
    }
}

impl Case {
    pub(super) fn new(backend: Backend, platform: &'static str, rules: &[Rule]) -> Self {
        Self { backend, platform, rules: rules.into(), kills: false }
    }

    /// Returns how many calls the product made.
    pub(super) async fn run(&self) -> usize {
        let scene = Scene::new(self.backend, self.platform).await;
        let (platform, proxy, door) = (&*scene.platform, &scene.proxy, &scene.back_door().await);
        // The reader's message is not sent. It only makes the platform take pushes to that chat.
        let [by_webhook, reader] =
            [("lin", 1), ("wang", 2)].map(|(chat, id)| Order::on(platform, chat, id));
        let (in_place, queued) = (Order::in_place("chen"), Order::queued("zhao"));
        let by_hand = Order::command("sun", "/tasks run 1");
        let firing = schedule(&reader.owner, door).await;
        schedule(&by_hand.owner, door).await;

        let first = scene.product.start().await;
        let current = Mutex::new(Client::clone(&first));
        let client = || current.lock().unwrap().clone();
        let mut server = Witness(Some(first));
        proxy.follow(&self.rules);
        // An order that has been acknowledged is never sent again, nor is its turn polled.
        let insist = async |order: &Order| {
            while !order.offer(&client()).await {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        let mut work = Box::pin(async {
            let fire = async || door.app.jobs().fire(&firing).await.unwrap();
            let orders = [&by_webhook, &in_place, &queued, &by_hand];
            tokio::join!(join_all(orders.iter().map(|it| insist(it))), fire(), fire());
            door.drained().await;
        });
        tokio::select! {
            () = &mut work => {}
            () = proxy.struck(), if self.kills => {
                server.0.take().unwrap().kill().await;
                let next = server.0.insert(scene.product.start().await);
                *current.lock().unwrap() = Client::clone(next);
                work.await;
            }
        }
        let calls = proxy.calls();
        assert!(proxy.strikes() > 0 || self.may_miss(), "no call was spoilt");
        proxy.follow(&[]);

        let whole = self.is_recoverable();
        for order in [&in_place, &queued] {
            order.check(&order.reply(&client()).await, whole, door).await;
        }
        let has_key = ["feishu", "qq"].contains(&self.platform);
        let reply = self.shown_once(platform.shown(&by_webhook.chat), has_key);
        by_webhook.check(&reply, whole, door).await;
        let push = self.shown_once(platform.shown(&reader.chat), self.platform == "feishu");
        assert!(!whole || push.contains(REVIEW), "{push}");
        for (order, fewest) in [(&reader, 1), (&by_hand, usize::from(whole))] {
            let task = tasks::get(door.app.db(), &order.owner, 1).await.unwrap().unwrap().value;
            assert!((fewest..=1).contains(&task.runs.len()), "{}: {:?}", order.chat, task.runs);
        }
        assert_eq!(scene.product.model.refusals(), [""; 0]);
        calls
    }

    /// The one message in `shown`. Without an idempotency key, it may come again if the sender cannot
    /// know or record that it arrived.
    fn shown_once(&self, mut shown: Vec<String>, has_key: bool) -> String {
        let leaves_doubt = |rule: &Rule| match rule.when {
            When::Outage { .. } => rule.peers.contains(&Peer::DynamoDb),
            _ => rule.peers.contains(&Peer::Platform) && rule.fault.arrives(),
        };
        if !has_key && shown.len() == 2 && (self.kills || self.rules.iter().any(leaves_doubt)) {
            shown.dedup();
        }
        assert_eq!(shown.len(), 1, "{} showed {shown:?}", self.platform);
        shown.remove(0)
    }

    /// Whether retries can do everything. Otherwise a reply may say that something failed.
    fn is_recoverable(&self) -> bool {
        self.rules.iter().all(|rule| match rule.when {
            When::Outage { .. } | When::Always => rule.peers == [Peer::Platform],
            _ => rule.fault != Fault::Page || !rule.peers.contains(&Peer::Model),
        })
    }

    /// A sweep may count past the calls of this run, whose number varies a little.
    fn may_miss(&self) -> bool {
        self.rules
            .iter()
            .all(|rule| matches!(rule.when, When::Nth(2..) | When::Outage { from: 2.., .. }))
    }
}

/// Gives `owner` a task for the model, and returns the firing that its schedule will send.
async fn schedule(owner: &OwnerId, door: &BackDoor) -> Firing {
    let task = json!({ "description": "复盘", "prompt": "写复盘", "run_once_at": DISTANT });
    let made = door.app.run_tool(owner.clone(), "schedule_task", task.as_object().unwrap().clone());
    assert!(made.await.unwrap().ok);
    Firing {
        function: Function::ScheduledTask,
        name: orders::schedules(owner, door).await.remove(0),
        subject: format!("{}#1", owner.key()),
        at: jiff::Timestamp::now(),
    }
}
