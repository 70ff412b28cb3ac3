//! Each active task's schedule: putting it, answering its firings, and mending it.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use xclaw_core::db::Stored;
use xclaw_core::ports::{Firing, Function, Schedule, SchedulerError, Timing};
use xclaw_core::repo::owners;
use xclaw_core::repo::tasks::{self, Status, Task, Trigger};
use xclaw_core::{OwnerId, id};

use super::Rule;
use super::running::Cause;
use crate::{JobError, Jobs};

const PREFIX: &str = "task-";
const OWNERS_AT_A_TIME: usize = 100;
/// A younger schedule may belong to a task that is about to be stored.
const ORPHANED_AFTER: SignedDuration = SignedDuration::from_mins(10);

/// Two callers may reach for one id at once. With the trigger in the name, the loser cannot
/// replace the winner's schedule.
pub(super) fn name(owner: &OwnerId, task: &Task) -> String {
    let trigger = match &task.trigger {
        Trigger::Once { at } => at.to_string(),
        Trigger::Cron { expression, zone, .. } => format!("{expression} {zone}"),
    };
    prefix_of(owner) + &id::digest(&[&owner.key(), &task.id.to_string(), &trigger])
}

fn prefix_of(owner: &OwnerId) -> String {
    format!("{PREFIX}{}-", owner.short_key())
}

impl Jobs {
    pub(super) async fn put_schedule(
        &self,
        owner: &OwnerId,
        task: &Task,
        rule: &Rule,
    ) -> Result<(), SchedulerError> {
        let schedule = Schedule {
            name: name(owner, task),
            timing: rule.timing.clone(),
            function: Function::ScheduledTask,
            subject: format!("{}#{}", owner.key(), task.id),
        };
        self.0.ports.scheduler.put(&schedule).await
    }

    /// Follows a commit that changed `task`'s status. A failure is left to the next repair.
    pub(super) async fn align_schedule(&self, owner: &OwnerId, task: &Task) {
        let align = async {
            if task.status != Status::Active {
                self.0.ports.scheduler.remove(&name(owner, task)).await?;
            }
            // A pause and a resumption may cross, and one removal must not outlast both.
            match tasks::get(&self.0.db, owner, task.id).await? {
                Some(now) => self.mend(owner, now, false).await,
                None => Ok(()),
            }
        };
        if let Err(error) = align.await {
            tracing::warn!(%error, "a task's schedule is left to the next repair");
        }
    }

    /// Follows an owner's deletion. A failure is left to the next repair.
    pub async fn unschedule_tasks(&self, owner: &OwnerId) {
        let scheduler = &self.0.ports.scheduler;
        let remove = async {
            for (name, _) in scheduler.list(&prefix_of(owner)).await? {
                scheduler.remove(&name).await?;
            }
            Ok::<_, SchedulerError>(())
        };
        if let Err(error) = remove.await {
            tracing::warn!(%error, "a deleted owner's schedules are left to the next repair");
        }
    }

    pub(crate) async fn fire_task(&self, firing: &Firing) -> Result<(), JobError> {
        let subject = firing.subject.split_once('#');
        let Some((owner, Ok(id))) = subject.map(|(owner, id)| (owner, id.parse())) else {
            return Ok(());
        };
        let Some((owner, Stored { value: task, .. })) = self.find_task(owner, id).await? else {
            return Ok(());
        };
        let is_wanted = task.status == Status::Active && name(&owner, &task) == firing.name;
        let Some(rule) = read(&task).filter(|_| is_wanted) else { return Ok(()) };
        let due = match &rule.timing {
            Timing::Once(at) => *at,
            Timing::Cron(cron, zone) => {
                let minute = Timestamp::from_second(firing.at.as_second() / 60 * 60).ok();
                let Some(due) = minute.filter(|due| cron.fires_at(*due, zone)) else {
                    return Ok(());
                };
                due
            }
        };
        // When nothing tells whether a weekday trades, a run too many is the smaller harm.
        if let Some(market) = rule.trading_days
            && self.0.market.trading_day(market, market.date_at(due)).await.trades == Some(false)
        {
            return Ok(());
        }
        Ok(self.call_task(&owner, &task, Cause::Due(due)).await?)
    }

    /// Gives every active task its schedule, and removes the other schedules. It goes on after a
    /// failure, and returns one.
    pub async fn repair_tasks(&self) -> Result<(), JobError> {
        let (mut outcome, orphans) = self.claim_schedules().await?;
        for name in &orphans {
            outcome = outcome.and(self.0.ports.scheduler.remove(name).await.map_err(Into::into));
        }
        // A task that was resumed or created meanwhile is either seen by this second look, or
        // followed by a put of its own that comes after the removal.
        if !orphans.is_empty() {
            outcome = outcome.and(self.claim_schedules().await?.0);
        }
        outcome
    }

    /// Puts the schedules that are missing. Returns how that went, and the names of the orphans.
    async fn claim_schedules(&self) -> Result<(Result<(), JobError>, Vec<String>), JobError> {
        let (db, scheduler) = (&self.0.db, &self.0.ports.scheduler);
        let began = db.clock().now();
        let mut unclaimed: HashMap<_, _> = scheduler.list(PREFIX).await?.into_iter().collect();
        let (mut after, mut outcome, mut saw_all) = (None, Ok(()), true);
        loop {
            let mut page = owners::list(db, after.as_ref(), OWNERS_AT_A_TIME).await?;
            let lists =
                futures::future::join_all(page.iter().map(|owner| tasks::list(db, owner))).await;
            for (owner, list) in page.iter().zip(lists) {
                let list = list.unwrap_or_else(|error| {
                    (outcome, saw_all) = (Err(error.into()), false);
                    Vec::new()
                });
                for task in list.into_iter().filter(|task| task.value.status == Status::Active) {
                    let is_scheduled = unclaimed.remove(&name(owner, &task.value)).is_some();
                    outcome = self.mend(owner, task, is_scheduled).await.and(outcome);
                }
            }
            after = page.pop();
            if after.is_none() {
                break;
            }
        }
        unclaimed.retain(|_, put_at| saw_all && began.duration_since(*put_at) > ORPHANED_AFTER);
        Ok((outcome, unclaimed.into_keys().collect()))
    }

    pub(super) async fn mend(
        &self,
        owner: &OwnerId,
        mut stored: Stored<Task>,
        is_scheduled: bool,
    ) -> Result<(), JobError> {
        let (task, now) = (&mut stored.value, self.0.db.clock().now());
        let Some(rule) = read(task).filter(|_| task.status == Status::Active) else {
            return Ok(());
        };
        match rule.timing {
            // Its only firing may have come before the task was stored.
            Timing::Once(at) if at <= now => {
                return Ok(self.call_task(owner, task, Cause::Due(at)).await?);
            }
            _ if is_scheduled => {}
            _ => self.put_schedule(owner, task, &rule).await?,
        }
        if task.needs_scheduling {
            (task.needs_scheduling, task.active_since) = (false, Some(now));
            self.save_task(&stored).await?;
        }
        Ok(())
    }
}

fn read(task: &Task) -> Option<Rule> {
    let rule = Rule::read(&task.trigger);
    rule.inspect_err(|_| tracing::error!(task = task.id, "a stored task's cron or zone is invalid"))
        .ok()
}
