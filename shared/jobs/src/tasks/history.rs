//! What becomes of a time that is due, and what a task's recent runs say about it.

use jiff::{SignedDuration, Timestamp};
use xclaw_core::ports::Timing;
use xclaw_core::repo::tasks::{Run, RunState, Status, Task};
use xclaw_finance::Calendar;

use super::{Call, Rule};
use crate::push::LATE;

pub(super) const MOST_FAILURES: usize = 3;
const MOST_RUNS: usize = 10;
const TOO_LATE: SignedDuration = SignedDuration::from_hours(6);
const LOOK_BACK: SignedDuration = SignedDuration::from_hours(31 * 24);

/// Adds the run that `call` asks for, after any that were missed. `false` means that it is not wanted.
pub(super) fn begin(task: &mut Task, call: &Call, calendar: &Calendar, now: Timestamp) -> bool {
    let Call { due, manual, .. } = *call;
    let mut run = Run { id: call.id.clone(), due, manual, late: false, state: RunState::Running };
    if !manual {
        let Ok(rule) = Rule::read(&task.trigger) else { return false };
        let accounted_for = task.last_due.max(task.active_since).unwrap_or(task.created_at);
        let repeats = matches!(rule.timing, Timing::Cron(..));
        if task.status != Status::Active
            || (repeats || task.last_due.is_some()) && due <= accounted_for
        {
            return false;
        }
        let start = accounted_for.max(due.checked_sub(LOOK_BACK).unwrap_or(due));
        for due in rule.after(start, calendar).take_while(|time| *time < due) {
            add(task, Run { id: String::new(), due, state: RunState::Missed, ..run.clone() });
        }
        let delay = now.duration_since(due);
        run.late = delay > LATE;
        let overtaken = rule.after(due, calendar).next().is_some_and(|next| next <= now);
        if delay > TOO_LATE || run.late && overtaken {
            (run.state, run.late) = (RunState::Missed, false);
            task.status = if repeats { Status::Active } else { Status::Missed };
        }
        task.last_due = Some(due);
    }
    add(task, run);
    task.status != Status::Cancelled
}

fn add(task: &mut Task, run: Run) {
    task.runs.push(run);
    task.runs.drain(..task.runs.len().saturating_sub(MOST_RUNS));
}

pub(super) fn keeps_failing(task: &Task) -> bool {
    let recent = task.runs.iter().rev().filter(|run| Some(run.due) > task.active_since);
    let failed = recent.filter_map(|run| match run.state {
        RunState::Failed | RunState::Undelivered | RunState::Kept => Some(true),
        RunState::Delivered | RunState::Silent => Some(false),
        RunState::Running | RunState::Stopped | RunState::Unlinked | RunState::Missed => None,
    });
    failed.take_while(|failed| *failed).count() >= MOST_FAILURES
}
