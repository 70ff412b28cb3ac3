//! Nothing that was acknowledged is lost, and no effect happens twice, whatever fails.
//!
//! Every case has a server and a store of its own, behind the fault proxy. `TEST_FAULTS=wide` makes
//! the sweeps stop at every call, and tries each fault on each platform.

mod cases;
#[cfg(target_os = "linux")]
mod full_disk;
mod orders;
mod scene;
mod sources;
mod workload;

use std::fmt::Debug;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::{FutureExt, StreamExt};

/// Cases spend most of their time waiting for a lease to lapse.
const AT_A_TIME: usize = 32;
/// Only keeps a broken case from hanging.
const PATIENCE: Duration = Duration::from_secs(300);

fn is_wide() -> bool {
    std::env::var("TEST_FAULTS").is_ok_and(|value| value == "wide")
}

/// Runs all the `cases` to their ends, and names those that failed.
async fn each<C: Debug>(cases: &[C], run: impl AsyncFn(&C)) {
    let attempt = async |case: &C| {
        let running = AssertUnwindSafe(run(case)).catch_unwind();
        match tokio::time::timeout(PATIENCE, running).await {
            Ok(Ok(())) => None,
            Ok(Err(_)) => Some(format!("failed: {case:?}")),
            Err(_) => Some(format!("never ended: {case:?}")),
        }
    };
    let outcomes = futures::stream::iter(cases.iter().map(attempt)).buffer_unordered(AT_A_TIME);
    let failures: Vec<_> = outcomes.collect::<Vec<_>>().await.into_iter().flatten().collect();
    assert!(failures.is_empty(), "of {} cases:\n{}", cases.len(), failures.join("\n"));
    println!("{} cases held", cases.len());
}
