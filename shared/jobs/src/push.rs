//! Bringing a message that nobody has just asked for to its owner.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xclaw_agent::{Engine, Input, Progress, ToolContext, ToolError, TurnId, TurnRequest, Watch};
use xclaw_channels::outbox::{Delivery, Flushed, Kind, Letter, Outbox};
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_core::ports::QueueError;
use xclaw_core::repo::files::Attachment;
use xclaw_core::repo::links;
pub(crate) use xclaw_core::repo::tasks::Destination;
use xclaw_finance::Market;

use crate::{Job, JobError, Jobs};

/// A note waits no longer for a busy conversation. It then joins that conversation's line.
const NOTE_PATIENCE: Duration = Duration::from_millis(200);
/// EventBridge Scheduler takes up to a minute, and the queue a little more.
pub(crate) const LATE: SignedDuration = SignedDuration::from_mins(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Push {
    /// A hash of its cause. A push with the same id and destination is delivered once.
    pub(crate) id: String,
    pub(crate) to: Destination,
    /// In Markdown.
    pub(crate) text: String,
    /// Files of the speaker's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attachments: Vec<Attachment>,
    /// When it should arrive, if it is to say that it is late.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) due: Option<Timestamp>,
}

impl Push {
    pub(crate) fn new(id: String, to: Destination, text: String) -> Self {
        Self { id, to, text, attachments: Vec::new(), due: None }
    }

    /// As it reads when it leaves the queue at `now`.
    pub(crate) fn as_of(&self, now: Timestamp) -> Self {
        let mut push = self.clone();
        if let Some(due) = self.due.filter(|due| now.duration_since(*due) > LATE) {
            let due = Market::Cn.minute_at(due);
            push.text = format!("（这条推送迟到了，原定北京时间 {due}）\n\n{}", self.text);
        }
        push
    }
}

impl Jobs {
    /// Where a tool's caller wants results, and what to warn them of, in Chinese.
    pub(crate) async fn destination(
        &self,
        context: &ToolContext,
        target: Option<String>,
    ) -> Result<(Destination, Option<String>), ToolError> {
        let speaker = context.speaker.clone().without_rights();
        let warning = match &target {
            Some(name) => {
                let targets = self.0.channels.targets().list(&self.0.db, &context.owner).await?;
                let names: Vec<_> = targets.iter().map(|target| target.name()).collect();
                if !names.contains(&name.as_str()) {
                    return Err(ToolError::new(format!(
                        "没有名为“{name}”的推送目标（现有：{}）。可用 /push add 添加。",
                        if names.is_empty() { "无".into() } else { names.join("、") }
                    )));
                }
                None
            }
            None => self.0.channels.get(speaker.principal().channel()).and_then(|channel| {
                let why = channel.cannot_push(&speaker)?.trim_end_matches('。');
                Some(format!("注意：{why}。发不出的结果会留到你下次发消息时；要准时收到，请用 /push 添加推送目标。"))
            }),
        };
        Ok((Destination { speaker, conversation: context.conversation.clone(), target }, warning))
    }

    /// Whose data a push to `to` may hold. It is looked up each time, so `/unlink` takes effect.
    pub(crate) async fn data_owner(&self, to: &Destination) -> Result<OwnerId, DbError> {
        links::home(&self.0.db, &to.speaker).await
    }

    /// Once this returns, `push` will be delivered.
    pub(crate) async fn push(&self, push: Push) -> Result<(), QueueError> {
        let group = push.to.speaker.key();
        self.enqueue(&Job::Push(push), &group).await
    }

    /// Sends `push` and adds it to its conversation. `None` means that it must be tried again later.
    pub(crate) async fn deliver(
        &self,
        engine: &Engine,
        push: &Push,
    ) -> Result<Option<Delivery>, JobError> {
        let delivery = self.send(push).await?;
        let Destination { speaker, conversation, .. } = &push.to;
        let id = TurnId::caused_by(speaker, &format!("push {}", push.id));
        // A text that is built anew for a retry may differ from the one that was stored.
        let request = engine.request(speaker.principal(), &id).await?.unwrap_or_else(|| {
            let note = Input::Note(push.text.clone());
            let mut request = TurnRequest::new(id, speaker.clone(), conversation, note);
            request.attachments = push.attachments.clone();
            request
        });
        let watch = Watch::default().until(Some(Instant::now() + NOTE_PATIENCE));
        if engine.run(&request, watch).await? == Progress::Suspended {
            engine.submit(&request).await?;
        }
        Ok(delivery)
    }

    /// Sends `push` to its target, or else to its chat platform. A web owner has neither, and reads
    /// the conversation. `None` means that it must be tried again later.
    pub(crate) async fn send(&self, push: &Push) -> Result<Option<Delivery>, DbError> {
        let (db, speaker) = (&self.0.db, &push.to.speaker);
        let mut letter = Letter {
            id: push.id.clone(),
            kind: Kind::Push,
            text: push.text.clone(),
            attachments: push.attachments.clone(),
        };
        let mut miss = None;
        if let Some(name) = &push.to.target {
            let owner = self.data_owner(&push.to).await?;
            let delivery = match self.0.channels.targets().find(db, &owner, name).await? {
                Some(target) => mail(&target.outbox(db, speaker), &letter).await?,
                None => Some(Delivery::Lost(format!("there is no push target {name}"))),
            };
            let Some(Delivery::Kept(why) | Delivery::Lost(why)) = delivery else {
                return Ok(delivery);
            };
            letter.text = format!("（未能发到推送目标“{name}”）\n\n{}", push.text);
            miss = Some(Delivery::Lost(why));
        }
        let delivery = match self.0.channels.get(speaker.principal().channel()) {
            Some(channel) => mail(&Outbox::of_chat(db, speaker, channel.sender()), &letter).await?,
            None => Some(Delivery::Delivered),
        };
        Ok(delivery.map(|delivery| miss.unwrap_or(delivery)))
    }
}

async fn mail(outbox: &Outbox<'_>, letter: &Letter) -> Result<Option<Delivery>, DbError> {
    outbox.post(letter).await?;
    match outbox.flush().await? {
        Flushed::Later => Ok(None),
        Flushed::Done | Flushed::GaveUp => outbox.delivery(&letter.id).await,
    }
}
