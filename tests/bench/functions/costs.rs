//! What a turn uses of each billed thing, and the monthly bill that follows.

use std::time::Duration;

use xclaw_testkit::Gate;

use crate::function::Function;
use crate::stack::{PLAIN, Stack, WITH_TOOL, ask, work};
use crate::tls::Tls;

const TURNS: u64 = 200;
/// How long the model is taken to need for a turn.
const WAIT: Duration = Duration::from_secs(20);
const GIGABYTES: f64 = 0.25;
/// Two queues, which Lambda polls about 15 times a minute each.
const IDLE_RECEIVES: f64 = 2.0 * 15.0 * 60.0 * 24.0 * 30.0;

/// The alarms watch 12 metrics, and the functions write 4 of their own while they are in use.
const ALARMS: f64 = 12.0 * 0.10;
const METRICS: f64 = 4.0 * 0.30;

/// For each turn.
#[derive(Clone, Copy)]
struct Usage {
    reads: f64,
    writes: f64,
    queue_calls: f64,
    stored_bytes: f64,
    log_bytes: f64,
}

struct Rig {
    stack: Stack,
    chat: Function,
    webhook: Function,
    worker: Function,
    messages: u64,
}

#[derive(Clone, Copy)]
enum Turn {
    Web(&'static str),
    Feishu,
}

pub(crate) async fn run(tls: &Tls) {
    let stack = Stack::start(tls).await;
    let (chat, worker) = (stack.function("chat").await, stack.function("worker").await);
    let webhook = stack.function("webhook-feishu").await;
    let mut rig = Rig { stack, chat, webhook, worker, messages: 0 };

    println!("\nfor each turn, mean of {TURNS} in one chat, compactions included");
    let plain = rig.measure("plain", Turn::Web(PLAIN), TURNS).await.shown("a plain turn");
    let quote = rig.measure("quote", Turn::Web(WITH_TOOL), TURNS).await.shown("with a quote");
    let feishu = rig.measure("feishu", Turn::Feishu, TURNS).await.shown("a plain turn at Feishu");
    let wait = rig.waiting().await.shown(&format!("added by {WAIT:?} of waiting"));
    let typical = quote.plus(feishu, 1.0).plus(plain, -1.0).plus(wait, 1.0);
    bills(typical.shown("Feishu, a quote and the wait"));

    println!("\nfor each plain turn, among more owners");
    let mut owners = 0;
    for wanted in [100, 1000] {
        while owners < wanted {
            owners += 1;
            rig.take(&format!("owner{owners}"), Turn::Web(PLAIN)).await;
        }
        let usage = rig.measure(&format!("among{owners:04}"), Turn::Web(PLAIN), TURNS).await;
        usage.shown(&format!("{owners} owners"));
    }
}

impl Rig {
    async fn take(&mut self, chat: &str, turn: Turn) {
        self.messages += 1;
        match turn {
            Turn::Web(message) => ask(&mut self.chat, "/api/chat", chat, message).await,
            Turn::Feishu => {
                let delivery = self.stack.receive(&mut self.webhook, chat, self.messages).await;
                work(&mut self.worker, &delivery).await;
            }
        }
    }

    async fn measure(&mut self, chat: &str, turn: Turn, turns: u64) -> Usage {
        let before = self.so_far();
        for _ in 0..turns {
            self.take(chat, turn).await;
        }
        self.so_far().plus(before, -1.0).divided(turns as f64)
    }

    /// A running turn renews its lease and its message's visibility, and looks for a request to stop.
    async fn waiting(&mut self) -> Usage {
        let quick = self.measure("quick", Turn::Feishu, 1).await;
        let gate = Gate::new();
        *self.stack.stall.lock().unwrap() = Some(gate.clone());
        let release = async {
            gate.reached().await;
            tokio::time::sleep(WAIT).await;
            gate.open();
        };
        tokio::join!(self.measure("stuck", Turn::Feishu, 1), release).0.plus(quick, -1.0)
    }

    fn so_far(&self) -> Usage {
        let books = self.stack.account.books();
        let charges = || books.table_calls.iter().map(|call| &call.charge);
        let logs = [&self.chat, &self.webhook, &self.worker].map(|function| function.log().len());
        Usage {
            reads: charges().map(|charge| charge.reads as f64).sum(),
            writes: charges().map(|charge| charge.writes as f64).sum(),
            queue_calls: books.queue_calls as f64,
            stored_bytes: books.table.lasting_bytes() as f64,
            log_bytes: logs.iter().sum::<usize>() as f64,
        }
    }
}

impl Usage {
    fn plus(self, other: Self, times: f64) -> Self {
        Self {
            reads: self.reads + times * other.reads,
            writes: self.writes + times * other.writes,
            queue_calls: self.queue_calls + times * other.queue_calls,
            stored_bytes: self.stored_bytes + times * other.stored_bytes,
            log_bytes: self.log_bytes + times * other.log_bytes,
        }
    }

    fn divided(self, by: f64) -> Self {
        self.plus(self, 1.0 / by - 1.0)
    }

    fn shown(self, name: &str) -> Self {
        let Self { reads, writes, queue_calls, stored_bytes, log_bytes } = self;
        println!(
            "  {name:30}{reads:6.1} read units,{writes:6.1} write units,{queue_calls:4.1} SQS calls,\
             {stored_bytes:6.0} bytes kept,{log_bytes:5.0} logged"
        );
        self
    }
}

/// At the list prices of the US regions, with no free tier.
fn bills(turn: Usage) {
    // Lambda receives and deletes each message, and writes about 400 bytes of log for each invocation.
    let (queue_calls, log_bytes) = (turn.queue_calls + 2.0, turn.log_bytes + 2.0 * 400.0);
    let lambda = 2.0 * 0.20e-6 + WAIT.as_secs_f64() * GIGABYTES * 0.000_016_666_7;
    let table = turn.reads * 0.125e-6 + turn.writes * 0.625e-6;
    println!("\nUS dollars a month for such turns");
    for turns in [0.0, 3_000.0, 1_000_000.0] {
        let parts = [
            ("Lambda", turns * lambda),
            ("DynamoDB requests", turns * table),
            ("storage and its backup", turns * turn.stored_bytes * (0.25e-9 + 0.20e-9)),
            ("SQS", (turns * queue_calls + IDLE_RECEIVES) * 0.50e-6),
            ("gateway", turns * 1.00e-6),
            ("logs", turns * log_bytes * 0.50e-9),
            ("alarms and metrics", ALARMS + if turns > 0.0 { METRICS } else { 0.0 }),
        ];
        let total: f64 = parts.iter().map(|(_, dollars)| dollars).sum();
        let parts = parts.map(|(name, dollars)| format!("{name} {dollars:.2}")).join(", ");
        println!("  {turns:9} turns {total:7.2}: {parts}");
    }
}
