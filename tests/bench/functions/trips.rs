//! The longest chain of calls to the table in a turn with no tools.

use std::time::Duration;

use crate::account::TableCall;
use crate::stack::{PLAIN, Stack, ask, work};
use crate::tls::Tls;

/// Long enough that calls which are made together overlap.
const LATENCY: Duration = Duration::from_millis(50);

pub(crate) async fn run(tls: &Tls) {
    println!("\nsequential DynamoDB round trips of a turn with no tools (target 4)");
    let stack = Stack::start(tls).await;
    let (mut chat, mut worker) = (stack.function("chat").await, stack.function("worker").await);
    let mut webhook = stack.function("webhook-feishu").await;
    stack.account.books().latency = LATENCY;
    for (id, which) in [(1, "first"), (2, "later")] {
        for path in ["/api/chat", "/api/chat/stream"] {
            ask(&mut chat, path, &path.replace('/', "-"), PLAIN).await;
            report(&stack, &format!("{path}, {which} turn"));
        }
        work(&mut worker, &stack.receive(&mut webhook, "a", id).await).await;
        report(&stack, &format!("Feishu, {which} turn"));
        work(&mut worker, &stack.submit(&mut chat, "queued").await).await;
        report(&stack, &format!("through the queue, {which} turn"));
    }
}

fn report(stack: &Stack, name: &str) {
    let calls = std::mem::take(&mut stack.account.books().table_calls);
    let of =
        |prefix: &'static str| move |call: &TableCall| call.charge.partition.starts_with(prefix);
    let (rate, delivery) = (chain(&calls, of("rate#")), chain(&calls, of("outbox#")));
    let turn = chain(&calls, |_| true) - rate - delivery;
    println!("  {name:32}{turn}, and {rate} for the rate limit and {delivery} for delivery");
}

/// `calls` are in the order of their ends.
fn chain(calls: &[TableCall], counts: impl Fn(&TableCall) -> bool) -> usize {
    let (mut length, mut free_from) = (0, None);
    for call in calls.iter().filter(|call| counts(call)) {
        if free_from.is_none_or(|from| call.began >= from) {
            (length, free_from) = (length + 1, Some(call.ended));
        }
    }
    length
}
