//! The outbox itself, over a sender that fails as it is told to.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use xclaw_channels::outbox::{Delivery, Flushed, Kind, Letter, Outbox};
use xclaw_channels::{Dialect, Limits, Markup, Origin, Payload, SendError, Sender, Sending};
use xclaw_core::repo::files;
use xclaw_core::{OwnerId, Principal};

use crate::rig::Rig;

#[derive(Default)]
struct Scripted {
    outcomes: Mutex<VecDeque<Result<(), SendError>>>,
    /// The text, the number and the key of each attempt.
    tried: Mutex<Vec<(String, u32, String)>>,
    replies: Option<u32>,
}

#[async_trait]
impl Sender for Scripted {
    fn dialect(&self) -> Dialect {
        Dialect { markup: Markup::Plain, limit: 200, size: str::len }
    }

    fn limits(&self, _: bool) -> Limits {
        Limits { replies: self.replies, rate: (100, Duration::from_secs(1)) }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        let Payload::Text(text) = payload else { return Err(SendError::Unsupported) };
        self.tried.lock().unwrap().push((text.into(), sending.number, sending.key.into()));
        tokio::task::yield_now().await;
        self.outcomes.lock().unwrap().pop_front().unwrap_or(Ok(()))
    }
}

impl Scripted {
    fn with(outcomes: impl IntoIterator<Item = Result<(), SendError>>) -> Self {
        Self { outcomes: Mutex::new(outcomes.into_iter().collect()), ..Self::default() }
    }

    /// The first character of each attempt.
    fn starts(&self) -> String {
        self.tried.lock().unwrap().iter().filter_map(|(text, ..)| text.chars().next()).collect()
    }
}

fn owner() -> OwnerId {
    Principal::platform("test", false).owner("lin").unwrap()
}

fn origin(id: &str) -> Origin {
    serde_json::from_value(serde_json::json!({"id": id, "received_at": "2026-12-25T00:00:00Z"}))
        .unwrap()
}

/// One part for each character of `parts`.
fn letter(kind: Kind, parts: &str) -> Letter {
    let text = parts.chars().map(|c| c.to_string().repeat(80) + "\n\n").collect();
    Letter { id: parts.into(), kind, text, attachments: Vec::new() }
}

fn outage() -> Result<(), SendError> {
    // Too long to wait for within one flush.
    Err(SendError::Passing { why: "down".into(), wait: Some(Duration::from_secs(60)) })
}

#[tokio::test]
async fn a_retry_sends_only_what_is_missing_under_the_same_number_and_key() {
    let (rig, owner, sender) =
        (Rig::start(vec![]).await, owner(), Scripted::with([Ok(()), outage()]));
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.hear(&origin("1")).await.unwrap();
    for flushed in [Flushed::Later, Flushed::Done, Flushed::Done] {
        outbox.post(&letter(Kind::Reply, "abc")).await.unwrap();
        assert_eq!(outbox.flush().await.unwrap(), flushed);
    }
    assert_eq!(sender.starts(), "abbc");
    let tried = sender.tried.lock().unwrap().clone();
    assert_eq!(tried.iter().map(|it| it.1).collect::<Vec<_>>(), [1, 2, 2, 3]);
    assert!(tried[1].2 == tried[2].2 && tried[2].2 != tried[3].2);
    assert_eq!(outbox.delivery("abc").await.unwrap(), Some(Delivery::Delivered));
}

#[tokio::test]
async fn two_workers_with_the_same_letter_send_it_once() {
    let (rig, owner, sender) = (Rig::start(vec![]).await, owner(), Scripted::default());
    let work = async || {
        let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
        outbox.post(&letter(Kind::Push, "abc")).await.unwrap();
        outbox.flush().await.unwrap()
    };
    assert_eq!(tokio::join!(work(), work()), (Flushed::Done, Flushed::Done));
    assert_eq!(sender.starts(), "abc");
}

#[tokio::test]
async fn a_long_outage_keeps_the_letter_and_lets_later_ones_pass() {
    let (rig, owner) = (Rig::start(vec![]).await, owner());
    let sender = Scripted::with([outage(), outage(), outage()]);
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.post(&letter(Kind::Push, "a")).await.unwrap();
    outbox.post(&letter(Kind::Push, "b")).await.unwrap();
    for flushed in [Flushed::Later, Flushed::Later, Flushed::GaveUp] {
        assert_eq!(outbox.flush().await.unwrap(), flushed);
    }
    assert_eq!(outbox.delivery("a").await.unwrap(), Some(Delivery::Kept("down".into())));

    assert!(outbox.hear(&origin("1")).await.unwrap().unwrap().found_kept);
    outbox.flush().await.unwrap();
    assert_eq!(sender.starts(), "aaab【");
}

#[tokio::test]
async fn a_part_that_is_refused_twice_gives_way_to_a_notice_and_the_rest() {
    let (rig, owner) = (Rig::start(vec![]).await, owner());
    let refused = || Err(SendError::Refused("no".into()));
    let sender = Scripted::with([Ok(()), refused(), refused()]);
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.hear(&origin("1")).await.unwrap();
    outbox.post(&letter(Kind::Reply, "abc")).await.unwrap();
    outbox.flush().await.unwrap();
    outbox.hear(&origin("2")).await.unwrap();
    outbox.flush().await.unwrap();
    assert_eq!(sender.starts(), "abb（c");
    let numbers: Vec<_> = sender.tried.lock().unwrap().iter().map(|it| it.1).collect();
    assert_eq!(numbers, [1, 2, 1, 2, 3]);
    assert_eq!(outbox.delivery("abc").await.unwrap(), Some(Delivery::Lost("no".into())));
}

#[tokio::test]
async fn interim_messages_leave_room_in_a_quota_and_the_last_reply_says_that_more_follows() {
    let (rig, owner) = (Rig::start(vec![]).await, owner());
    let sender = Scripted { replies: Some(3), ..Scripted::default() };
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.hear(&origin("1")).await.unwrap();
    for letter in
        [letter(Kind::Interim, "i"), letter(Kind::Interim, "j"), letter(Kind::Reply, "abc")]
    {
        outbox.post(&letter).await.unwrap();
    }
    outbox.flush().await.unwrap();
    assert_eq!(sender.starts(), "iabc");
    let hints: Vec<_> =
        sender.tried.lock().unwrap().iter().map(|it| it.0.contains("继续")).collect();
    assert_eq!(hints, [false, false, true, false]);
}

#[tokio::test]
async fn a_file_that_cannot_be_sent_is_named_instead() {
    let (rig, owner, sender) = (Rig::start(vec![]).await, owner(), Scripted::default());
    let file = files::save(&rig.db, &owner, "a.csv", "账本", "1,2".into()).await.unwrap();
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.post(&Letter { attachments: vec![file], ..letter(Kind::Reply, "a") }).await.unwrap();
    outbox.flush().await.unwrap();
    assert!(sender.tried.lock().unwrap()[1].0.contains("账本无法在这里发送"));
}

#[tokio::test]
async fn kept_letters_that_use_up_the_quota_say_how_to_get_the_answer() {
    let (rig, owner) = (Rig::start(vec![]).await, owner());
    let sender =
        Scripted { replies: Some(2), ..Scripted::with([Err(SendError::Closed("late".into()))]) };
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.post(&letter(Kind::Reply, "ab")).await.unwrap();
    outbox.flush().await.unwrap();
    outbox.hear(&origin("1")).await.unwrap();
    outbox.flush().await.unwrap();
    assert_eq!(sender.starts(), "a【b");
    assert!(sender.tried.lock().unwrap()[2].0.contains("继续"));
}

#[tokio::test]
async fn where_a_file_takes_the_last_reply_the_text_before_it_says_that_more_follows() {
    let (rig, owner) = (Rig::start(vec![]).await, owner());
    let sender = Scripted { replies: Some(3), ..Scripted::default() };
    let file = files::save(&rig.db, &owner, "a.csv", "账本", "1,2".into()).await.unwrap();
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.hear(&origin("1")).await.unwrap();
    let attachments = vec![file; 2];
    outbox.post(&Letter { attachments, ..letter(Kind::Reply, "ab") }).await.unwrap();
    outbox.flush().await.unwrap();
    let tried = sender.tried.lock().unwrap();
    assert_eq!([0, 1].map(|at| tried[at].0.contains("继续")), [false, true]);
}

#[tokio::test]
async fn under_a_quota_the_answer_goes_before_the_pushes_that_were_kept() {
    let (rig, owner) = (Rig::start(vec![]).await, owner());
    let sender =
        Scripted { replies: Some(5), ..Scripted::with([Err(SendError::Closed("shut".into()))]) };
    let outbox = Outbox::of_chat(&rig.db, &owner, &sender);
    outbox.post(&letter(Kind::Push, "p")).await.unwrap();
    outbox.flush().await.unwrap();
    outbox.hear(&origin("1")).await.unwrap();
    outbox.flush().await.unwrap();
    outbox.post(&letter(Kind::Reply, "a")).await.unwrap();
    outbox.flush().await.unwrap();
    assert_eq!(sender.starts(), "pa【");
}
