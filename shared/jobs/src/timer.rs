//! Does in a long-lived process what EventBridge Scheduler does on AWS.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tracing::Instrument;
use xclaw_core::ports::{Firing, Function, Scheduler};
use xclaw_core::{Clock, trace};

/// With pauses that double from a second, the last comes after eight and a half minutes.
const ATTEMPTS: u32 = 10;
/// As long as a Lambda may run.
const ATTEMPT_TIME: Duration = Duration::from_secs(900);
const BEATS_BEFORE_MAINTENANCE: u32 = 5;
const BEATS_BETWEEN_MAINTENANCE: u32 = 3600;

#[derive(Clone)]
pub struct Timer<F> {
    pub scheduler: Arc<dyn Scheduler>,
    pub clock: Arc<dyn Clock>,
    /// How often it looks for what is due. Every other pause is a multiple of this.
    pub beat: Duration,
    pub fire: F,
}

pub(crate) fn maintenance(clock: &dyn Clock) -> Firing {
    let (name, subject) = (Function::Maintenance.name().into(), String::new());
    Firing { function: Function::Maintenance, name, subject, at: clock.now() }
}

impl<F, Fired, E> Timer<F>
where
    F: Fn(Firing) -> Fired + Clone + Send + Sync + 'static,
    Fired: Future<Output = Result<(), E>> + Send + 'static,
    E: Display + Send + 'static,
{
    /// Runs until it is dropped. A firing that is cut short by that is due again at the next start.
    pub async fn run(self) -> Infallible {
        tokio::select! {
            never = self.fire_what_is_due() => never,
            never = self.maintain() => never,
        }
    }

    async fn fire_what_is_due(&self) -> Infallible {
        let (mut tasks, mut under_way) = (JoinSet::new(), HashMap::new());
        loop {
            while tasks.try_join_next().is_some() {}
            under_way.retain(|_, task: &mut tokio::task::AbortHandle| !task.is_finished());
            let due = self.scheduler.due().await.unwrap_or_else(|error| {
                tracing::error!(%error, "cannot read the schedules");
                Vec::new()
            });
            for firing in due {
                under_way.entry((firing.name.clone(), firing.at)).or_insert_with(|| {
                    let span = trace::span(&firing.trace_id());
                    tasks.spawn(self.clone().settle(firing).instrument(span))
                });
            }
            sleep(self.beat).await;
        }
    }

    async fn maintain(&self) -> Infallible {
        sleep(self.beat * BEATS_BEFORE_MAINTENANCE).await;
        loop {
            let firing = maintenance(&*self.clock);
            self.persist(&firing).instrument(trace::span(&firing.trace_id())).await;
            sleep(self.beat * BEATS_BETWEEN_MAINTENANCE).await;
        }
    }

    async fn settle(self, firing: Firing) {
        self.persist(&firing).await;
        if let Err(error) = self.scheduler.fired(&firing).await {
            tracing::error!(%error, schedule = firing.name, "a firing will be repeated");
        }
    }

    async fn persist(&self, firing: &Firing) {
        let schedule = &firing.name;
        for attempt in 1..=ATTEMPTS {
            // A task of its own, so that a panic is one more failure.
            let mut task = JoinSet::new();
            task.spawn((self.fire)(firing.clone()).in_current_span());
            let error = match timeout(ATTEMPT_TIME, task.join_next()).await {
                Ok(Some(Ok(Ok(())))) => return,
                Ok(Some(Ok(Err(error)))) => format!("{error:#}"),
                Ok(Some(Err(panic))) => panic.to_string(),
                Ok(None) | Err(_) => "it did not end in time".into(),
            };
            drop(task);
            if attempt == ATTEMPTS {
                tracing::error!(error, schedule, "a firing kept failing, and is given up");
            } else {
                tracing::warn!(error, schedule, "a firing failed, and will be tried again");
                sleep(self.beat * (1 << (attempt - 1))).await;
            }
        }
    }
}
