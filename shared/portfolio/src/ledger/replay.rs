//! The order of one asset's entries, and the position that they lead to.

use jiff::civil::{Date, Time};
use xclaw_finance::ledger::{Asset, Entry, Event, Position};

use super::{Holding, Refused};

/// An entry without its asset, and where it comes from.
pub(super) struct Step {
    date: Date,
    time: Option<Time>,
    event: Event,
    row: Option<usize>,
    booked_in: Option<u64>,
}

impl Step {
    pub(super) fn new(entry: &Entry, row: Option<usize>, booked_in: Option<u64>) -> Self {
        Self { date: entry.date, time: entry.time, event: entry.event, row, booked_in }
    }
}

impl Holding {
    pub(super) fn empty(asset: Asset) -> Self {
        Self { asset, name: None, position: Position::default(), last_time: None }
    }

    /// Whether `step` comes before an entry that the position already has in it.
    pub(super) fn is_past(&self, step: &Step) -> bool {
        self.position.last_date().is_some_and(|last| {
            step.date < last
                || step.date == last && step.time.is_some() && step.time < self.last_time
        })
    }

    pub(super) fn start_again(&mut self) {
        (self.position, self.last_time) = (Position::default(), None);
    }

    /// Applies `steps`, which are in the order of booking: by date, then time, then that order.
    pub(super) fn advance(&mut self, mut steps: Vec<Step>, refusals: &mut Vec<Refused>) {
        steps.sort_by_key(|step| step.date);
        // An entry with no time follows everything of its day that was booked before it.
        let mut latest = (self.position.last_date(), self.last_time);
        for step in &mut steps {
            latest = latest.max((Some(step.date), step.time));
            step.time = step.time.or(latest.1);
        }
        steps.sort_by_key(|step| (step.date, step.time));
        for Step { date, time, event, row, booked_in } in steps {
            match self.position.apply(date, &event) {
                Ok(()) => self.last_time = time,
                Err(refusal) => {
                    let asset = Some(self.asset.clone());
                    refusals.push(Refused { row, asset, date, refusal, booked_in });
                }
            }
        }
    }
}
