//! The queue.

use std::sync::Mutex;
use std::time::Duration;

use futures::future::join_all;
use xclaw_core::ports::{Depth, Outgoing, QueueError, Receipt, Received};

use crate::Backend;

const NOW: Duration = Duration::ZERO;
const SECOND: Duration = Duration::from_secs(1);
const LONG: Duration = Duration::from_secs(600);

fn message(group: &str, body: &str) -> Outgoing {
    Outgoing { group: group.into(), dedup: xclaw_core::id::digest(&[body]), body: body.into() }
}

async fn send(on: &Backend, group: &str, body: &str) {
    on.ports.queue.send(&message(group, body)).await.unwrap();
}

async fn take(on: &Backend, hide: Duration) -> Option<Received> {
    on.elsewhere.queue.receive(hide, NOW).await.unwrap()
}

async fn depth(on: &Backend) -> [u64; 3] {
    let Depth { waiting, in_flight, dead } = on.ports.queue.depth().await.unwrap();
    [waiting, in_flight, dead]
}

async fn a_message_arrives_unchanged_and_is_gone_once_acknowledged(on: Backend) {
    for body in ["{\"text\":\"茅台 📈 <&>\"}\t\r\n".into(), "x".repeat(Outgoing::BODY_BYTES)] {
        send(&on, &"~".repeat(128), &body).await;
        assert_eq!(depth(&on).await, [1, 0, 0]);
        let received = take(&on, LONG).await.unwrap();
        assert!(received.body == body);
        assert_eq!(depth(&on).await, [0, 1, 0]);
        on.ports.queue.acknowledge(&received.receipt).await.unwrap();
        assert_eq!(depth(&on).await, [0, 0, 0]);
    }
}

async fn a_group_waits_for_its_message_in_flight_and_others_do_not(on: Backend) {
    for (group, body) in [("a", "a1"), ("a", "a2"), ("b", "b1")] {
        send(&on, group, body).await;
    }
    let first = take(&on, LONG).await.unwrap();
    assert_eq!([first.body, take(&on, LONG).await.unwrap().body], ["a1", "b1"]);
    assert!(take(&on, LONG).await.is_none());
    on.ports.queue.acknowledge(&first.receipt).await.unwrap();
    assert_eq!(take(&on, LONG).await.unwrap().body, "a2");
}

async fn an_unacknowledged_message_comes_again_ahead_of_its_group(on: Backend) {
    send(&on, "a", "first").await;
    send(&on, "a", "second").await;
    let lost = take(&on, SECOND).await.unwrap();
    on.let_pass(2).await;
    let again = take(&on, LONG).await.unwrap();
    assert_eq!(again.body, "first");
    assert_ne!(again.receipt, lost.receipt);
}

async fn hiding_can_be_extended_shortened_and_ended(on: Backend) {
    let queue = &on.ports.queue;
    send(&on, "a", "body").await;
    let received = take(&on, 3 * SECOND).await.unwrap();
    queue.hide(&received.receipt, LONG).await.unwrap();
    on.let_pass(4).await;
    assert!(take(&on, LONG).await.is_none());
    queue.hide(&received.receipt, SECOND).await.unwrap();
    on.let_pass(2).await;
    let received = take(&on, LONG).await.unwrap();
    queue.hide(&received.receipt, NOW).await.unwrap();
    assert_eq!(queue.receive(LONG, 5 * SECOND).await.unwrap().unwrap().body, "body");
}

async fn a_repeated_send_is_dropped(on: Backend) {
    send(&on, "a", "body").await;
    on.elsewhere.queue.send(&message("a", "body")).await.unwrap();
    assert_eq!(depth(&on).await, [1, 0, 0]);
}

async fn a_waiting_receiver_gets_a_later_send_from_any_process(on: Backend) {
    for process in 0..2 {
        let body = process.to_string();
        let send_later = async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            on.process(process).queue.send(&message(&body, &body)).await.unwrap();
        };
        let (received, ()) = tokio::join!(on.ports.queue.receive(LONG, LONG), send_later);
        assert_eq!(received.unwrap().unwrap().body, body);
    }
    assert!(on.ports.queue.receive(LONG, SECOND).await.unwrap().is_none());
}

async fn parallel_consumers_get_each_message_once_and_each_group_in_order(on: Backend) {
    let bodies = |group| (0..6).map(move |n| format!("{group}{n}"));
    for group in ["a", "b", "c"] {
        for body in bodies(group) {
            send(&on, group, &body).await;
        }
    }
    let seen = Mutex::new(Vec::new());
    let consume = async |consumer| {
        let queue = &on.process(consumer).queue;
        while let Some(received) = queue.receive(LONG, NOW).await.unwrap() {
            seen.lock().unwrap().push(received.body);
            queue.acknowledge(&received.receipt).await.unwrap();
        }
    };
    join_all((0..4).map(consume)).await;
    let mut seen = seen.into_inner().unwrap();
    seen.sort_by_key(|body| body.chars().next());
    assert_eq!(seen, ["a", "b", "c"].into_iter().flat_map(bodies).collect::<Vec<_>>());
}

async fn a_message_received_twenty_times_is_dead_and_frees_its_group(on: Backend) {
    let queue = &on.ports.queue;
    send(&on, "a", "poison").await;
    send(&on, "a", "next").await;
    for _ in 0..20 {
        let received = queue.receive(LONG, 5 * SECOND).await.unwrap().unwrap();
        assert_eq!(received.body, "poison");
        queue.hide(&received.receipt, NOW).await.unwrap();
    }
    assert_eq!(queue.receive(LONG, 5 * SECOND).await.unwrap().unwrap().body, "next");
    assert_eq!(depth(&on).await, [0, 1, 1]);
}

async fn a_dead_letter_is_kept_and_not_delivered(on: Backend) {
    on.ports.queue.dead_letter(&message("a", "body")).await.unwrap();
    assert!(take(&on, LONG).await.is_none());
    assert_eq!(depth(&on).await, [0, 0, 1]);
}

async fn what_sqs_would_refuse_is_refused(on: Backend) {
    let refused = [
        message("", "body"),
        message("茅台", "body"),
        message("a b", "body"),
        message(&"a".repeat(129), "body"),
        message("a", ""),
        message("a", "\u{1}"),
        message("a", &"x".repeat(Outgoing::BODY_BYTES + 1)),
        Outgoing { dedup: String::new(), ..message("a", "body") },
    ];
    let queue = &on.ports.queue;
    for message in refused {
        assert!(matches!(queue.send(&message).await, Err(QueueError::Invalid(_))));
        assert!(matches!(queue.dead_letter(&message).await, Err(QueueError::Invalid(_))));
    }
    assert_eq!(depth(&on).await, [0, 0, 0]);
    assert!(queue.hide(&Receipt("made up".into()), LONG).await.is_err());
}

on_both![
    a_message_arrives_unchanged_and_is_gone_once_acknowledged,
    a_group_waits_for_its_message_in_flight_and_others_do_not,
    an_unacknowledged_message_comes_again_ahead_of_its_group,
    hiding_can_be_extended_shortened_and_ended,
    a_repeated_send_is_dropped,
    a_waiting_receiver_gets_a_later_send_from_any_process,
    parallel_consumers_get_each_message_once_and_each_group_in_order,
    a_message_received_twenty_times_is_dead_and_frees_its_group,
    a_dead_letter_is_kept_and_not_delivered,
    what_sqs_would_refuse_is_refused,
];

// moto differs from SQS on the next two, so they run on SQLite alone.

#[tokio::test]
async fn a_stale_receipt_has_no_power_over_a_redelivered_message() {
    let on = Backend::sqlite();
    send(&on, "a", "body").await;
    let stale = take(&on, SECOND).await.unwrap().receipt;
    on.advance(1);
    take(&on, LONG).await.unwrap();
    on.ports.queue.acknowledge(&stale).await.unwrap();
    assert!(on.ports.queue.hide(&stale, NOW).await.is_err());
    assert_eq!(depth(&on).await, [0, 1, 0]);
}

#[tokio::test]
async fn a_send_is_remembered_for_five_minutes_even_once_acknowledged() {
    let on = Backend::sqlite();
    send(&on, "a", "body").await;
    on.ports.queue.acknowledge(&take(&on, LONG).await.unwrap().receipt).await.unwrap();
    for (seconds, waiting) in [(299, 0), (1, 1)] {
        on.advance(seconds);
        send(&on, "a", "body").await;
        assert_eq!(depth(&on).await, [waiting, 0, 0]);
    }
}
