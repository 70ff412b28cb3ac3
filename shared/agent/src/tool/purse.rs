//! What a turn can spare for the errands of its tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::time::Instant;

/// Outside any turn it sets no bound. Clones share what has been spent.
#[derive(Clone, Default)]
pub(crate) struct Purse {
    bounds: Option<(u64, Instant)>,
    spent: Arc<AtomicU64>,
    counted: Arc<AtomicU64>,
}

impl Purse {
    pub(crate) fn new(tokens: u64, until: Instant) -> Self {
        Self { bounds: Some((tokens, until)), ..Self::default() }
    }

    pub(crate) fn narrow(&self, tokens: u64, until: Instant) -> (u64, Instant) {
        (tokens.min(self.left()), self.bounds.map_or(until, |(_, own)| own.min(until)))
    }

    pub(crate) fn left(&self) -> u64 {
        self.bounds.map_or(u64::MAX, |(tokens, _)| {
            tokens.saturating_sub(self.spent.load(Ordering::Relaxed))
        })
    }

    pub(crate) fn spend(&self, tokens: u64) {
        self.spent.fetch_add(tokens, Ordering::Relaxed);
    }

    /// What has been spent since this was last asked.
    pub(crate) fn uncounted(&self) -> u64 {
        let spent = self.spent.load(Ordering::Relaxed);
        spent - self.counted.swap(spent, Ordering::Relaxed)
    }
}
