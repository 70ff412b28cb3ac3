//! Turns of one conversation in one process queue here, in order of arrival, rather than polling
//! the lease. The lease alone is what makes them safe.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct Slots(Mutex<HashMap<String, Arc<Slot>>>);

#[derive(Default)]
pub(super) struct Slot {
    pub turn: tokio::sync::Mutex<()>,
    /// Tells the running turn to look for a request to stop now, and not at its next tick.
    pub nudge: Notify,
}

impl Slots {
    pub(super) fn of(&self, group: String) -> Ticket<'_> {
        let slot = self.lock().entry(group.clone()).or_default().clone();
        Ticket { slots: self, group, slot }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Arc<Slot>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A slot is forgotten when its last ticket is dropped.
pub(super) struct Ticket<'a> {
    slots: &'a Slots,
    group: String,
    slot: Arc<Slot>,
}

impl Deref for Ticket<'_> {
    type Target = Slot;

    fn deref(&self) -> &Slot {
        &self.slot
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut slots = self.slots.lock();
        // Released under the lock, so that two tickets dropped at once cannot each count the other.
        drop(std::mem::take(&mut self.slot));
        if slots.get(&self.group).is_some_and(|slot| Arc::strong_count(slot) == 1) {
            slots.remove(&self.group);
        }
    }
}
