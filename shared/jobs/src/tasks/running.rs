//! One run of a task, from the queue to its recipient. Every step is safe to repeat.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xclaw_agent::{Engine, Input, Progress, TurnError, TurnId, TurnRequest, Watch};
use xclaw_channels::outbox::{Delivery, Outbox};
use xclaw_core::db::{Changes, DbError, Stored};
use xclaw_core::ports::QueueError;
use xclaw_core::repo::owners;
use xclaw_core::repo::tasks::{self, Kind, Run, RunState, Status, Task, Trigger};
use xclaw_core::{OwnerId, id};

use super::{history, wording};
use crate::push::Push;
use crate::{Job, JobError, Jobs, Outcome};

/// Asks for a run. It only points at the task, so it holds nobody's words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub(crate) id: String,
    /// The owner's key.
    owner: String,
    task: u32,
    pub(super) due: Timestamp,
    pub(super) manual: bool,
    pub(crate) needs_model: bool,
}

/// Why a task runs. The same cause leads to one run, however often it comes.
#[derive(Clone, Copy)]
pub(super) enum Cause<'a> {
    Due(Timestamp),
    /// Holds the id of the tool call that asked for it.
    Asked(&'a str),
}

impl Jobs {
    /// Queues a run.
    pub(super) async fn call_task(
        &self,
        owner: &OwnerId,
        task: &Task,
        cause: Cause<'_>,
    ) -> Result<(), QueueError> {
        let (cause, due) = match cause {
            Cause::Due(due) => (due.to_string(), Some(due)),
            Cause::Asked(call) => (call.to_owned(), None),
        };
        let id = id::digest(&[&super::schedules::name(owner, task), &cause]);
        let call = Call {
            id,
            owner: owner.key(),
            task: task.id,
            due: due.unwrap_or(self.0.db.clock().now()),
            manual: due.is_none(),
            needs_model: task.kind != Kind::Reminder,
        };
        // One group for an owner, whose hundred tasks would otherwise take every worker.
        self.enqueue(&Job::Task(call), &id::digest(&["tasks", &owner.key()])).await
    }

    pub(crate) async fn run_task(
        &self,
        engine: &Engine,
        call: &Call,
        deadline: Option<Instant>,
    ) -> Result<Outcome, JobError> {
        let Some((owner, task, run)) = self.begin_run(call).await? else {
            return Ok(Outcome::Done);
        };
        let to = task.destination(&owner);
        let heading = wording::heading(&task, &run, &self.zone_of(&task));
        let mut push = Push::new(run.id.clone(), to, String::new());
        let state = if self.data_owner(&push.to).await? != owner {
            Some(RunState::Unlinked)
        } else if task.kind == Kind::Reminder {
            let says_more = task.prompt != task.description;
            push.text = if says_more { format!("{heading}\n\n{}", task.prompt) } else { heading };
            self.deliver(engine, &push).await?.as_ref().map(state_of)
        } else {
            let speaker = &push.to.speaker;
            let id = TurnId::caused_by(speaker, &format!("task {}", run.id));
            let request = engine.request(speaker.principal(), &id).await?.unwrap_or_else(|| {
                let input = Input::Scheduled {
                    heading: heading.clone(),
                    prompt: wording::prompt(&task, &heading),
                };
                TurnRequest::new(id, speaker.clone(), &task.conversation, input)
            });
            match engine.run(&request, Watch::default().until(deadline)).await {
                Ok(Progress::Suspended) => return Ok(Outcome::Suspended),
                Ok(Progress::Ended(ending))
                    if ending.status() == xclaw_agent::Status::Cancelled =>
                {
                    Some(RunState::Stopped)
                }
                Ok(Progress::Ended(ending)) if ending.reply.is_empty() => Some(RunState::Silent),
                Ok(Progress::Ended(ending)) => {
                    let failed = ending.failure().map(|_| RunState::Failed);
                    (push.text, push.attachments) = (ending.reply, ending.attachments);
                    self.send(&push).await?.map(|delivery| failed.unwrap_or(state_of(&delivery)))
                }
                Err(TurnError::OverBudget(setting)) => {
                    push.text = format!(
                        "{heading}\n\n今天的 token 预算（{setting}）已用完，本次没有运行。"
                    );
                    self.deliver(engine, &push).await?.map(|_| RunState::Failed)
                }
                Err(error) => return Err(error.into()),
            }
        };
        let Some(state) = state else { return Ok(Outcome::Later) };
        self.end_run(call, state).await?;
        Ok(Outcome::Done)
    }

    /// A task that is gone and one that cannot be read are both `None`.
    pub(super) async fn find_task(
        &self,
        owner: &str,
        id: u32,
    ) -> Result<Option<(OwnerId, Stored<Task>)>, DbError> {
        let Some(owner) = owners::find(&self.0.db, owner).await? else { return Ok(None) };
        match tasks::get(&self.0.db, &owner, id).await {
            Err(error @ (DbError::Damaged(..) | DbError::Newer(_))) => {
                tracing::error!(%error, "a task cannot be read, and does not run");
                Ok(None)
            }
            task => Ok(task?.map(|task| (owner.without_rights(), task))),
        }
    }

    /// Records the run, unless that has been done. `None` means that it needs no more work.
    async fn begin_run(&self, call: &Call) -> Result<Option<(OwnerId, Task, Run)>, DbError> {
        let (db, calendar) = (&self.0.db, self.0.market.calendar());
        loop {
            let Some((owner, mut task)) = self.find_task(&call.owner, call.task).await? else {
                return Ok(None);
            };
            if let Some(run) = task.value.runs.iter().find(|run| run.id == call.id).cloned() {
                return Ok((run.state == RunState::Running).then_some((owner, task.value, run)));
            }
            if !history::begin(&mut task.value, call, calendar, db.clock().now()) {
                return Ok(None);
            }
            self.save_task(&task).await?;
        }
    }

    async fn end_run(&self, call: &Call, state: RunState) -> Result<(), JobError> {
        while let Some((owner, mut stored)) = self.find_task(&call.owner, call.task).await? {
            let task = &mut stored.value;
            self.update_kept(&owner, task).await?;
            let running = |run: &&mut Run| run.id == call.id && run.state == RunState::Running;
            let Some(run) = task.runs.iter_mut().find(running) else { break };
            run.state = state;
            let was_active = task.status == Status::Active;
            if task.status.is_open() && !call.manual && matches!(task.trigger, Trigger::Once { .. })
            {
                task.status =
                    if state == RunState::Unlinked { Status::Missed } else { Status::Completed };
            } else if was_active && (state == RunState::Unlinked || history::keeps_failing(task)) {
                task.status = Status::Paused;
                // Ahead of the commit, after which a crash would leave it untold.
                self.push(pause_notice(&owner, task, call, state)).await?;
            }
            if self.save_task(&stored).await? {
                if was_active && stored.value.status == Status::Paused {
                    self.align_schedule(&owner, &stored.value).await;
                }
                break;
            }
        }
        Ok(())
    }

    /// A result that was kept may have gone out with a reply since.
    pub(super) async fn update_kept(
        &self,
        owner: &OwnerId,
        task: &mut Task,
    ) -> Result<(), DbError> {
        let speaker = task.destination(owner).speaker;
        let Some(channel) = self.0.channels.get(speaker.principal().channel()) else {
            return Ok(());
        };
        let outbox = Outbox::of_chat(&self.0.db, &speaker, channel.sender());
        for run in task.runs.iter_mut().filter(|run| run.state == RunState::Kept) {
            run.state =
                outbox.delivery(&run.id).await?.as_ref().map_or(RunState::Undelivered, state_of);
        }
        Ok(())
    }

    /// `false` means that someone else wrote it first.
    pub(super) async fn save_task(&self, task: &Stored<Task>) -> Result<bool, DbError> {
        let mut changes = Changes::default();
        changes.replace(task);
        self.0.db.try_commit(changes).await
    }
}

fn state_of(delivery: &Delivery) -> RunState {
    match delivery {
        Delivery::Delivered => RunState::Delivered,
        Delivery::Waiting | Delivery::Kept(_) => RunState::Kept,
        Delivery::Lost(_) => RunState::Undelivered,
    }
}

fn pause_notice(owner: &OwnerId, task: &Task, call: &Call, state: RunState) -> Push {
    let mut to = task.destination(owner);
    if state == RunState::Unlinked {
        (to.speaker, to.conversation) = (owner.clone(), TurnRequest::MAIN_CONVERSATION.into());
    }
    let id = id::digest(&["paused", &call.id]);
    Push::new(id, to, wording::paused(task, state))
}
