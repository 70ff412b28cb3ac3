//! Trying a call again after a failure that may pass.

use std::time::Duration;

use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};

use super::{Entry, Output, ToolContext, ToolError};

const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1500)];

impl Entry {
    pub(super) async fn run_with_retries(
        &self,
        arguments: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        let (first, mut pauses) = (Instant::now(), PAUSES.into_iter());
        loop {
            let began = Instant::now();
            let error = match self.runner.run_json(arguments, context).await {
                Err(error) if error.transient && !error.in_doubt => error,
                outcome => return outcome,
            };
            // An attempt that the time limit cut off would hide the cause.
            let fits = |pause: &Duration| first.elapsed() + *pause + began.elapsed() < self.timeout;
            match pauses.next().filter(fits) {
                Some(pause) => sleep(pause).await,
                None => return Err(error),
            }
        }
    }
}
