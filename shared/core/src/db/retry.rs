//! Retrying store calls without ever applying a write twice.

use std::time::Duration;

use crate::ports::{Change, Expect, Store, StoreError, Write};

const ATTEMPTS: u32 = 8;

pub(super) async fn read<T, F>(call: impl Fn() -> F) -> Result<T, StoreError>
where
    F: Future<Output = Result<T, StoreError>>,
{
    for attempt in 1..ATTEMPTS {
        match call().await {
            Err(StoreError::Busy(_) | StoreError::Unanswered(_)) => pause(attempt).await,
            outcome => return outcome,
        }
    }
    call().await
}

pub(super) async fn write(store: &dyn Store, writes: &[Write]) -> Result<(), StoreError> {
    // Set once an attempt goes unanswered. That attempt may still land at any later moment.
    let mut doubt = None;
    let mut attempt = 0;
    loop {
        attempt += 1;
        let error = match store.write(writes).await {
            Ok(()) => return Ok(()),
            Err(error) => error,
        };
        if matches!(error, StoreError::Unanswered(_)) {
            doubt = Some(error.clone());
        }
        if let Some(doubt) = &doubt
            && landed(store, writes).await.map_err(|_| doubt.clone())?
        {
            return Ok(());
        }
        match error {
            StoreError::Busy(_) if attempt < ATTEMPTS => {}
            StoreError::Unanswered(_) if attempt < ATTEMPTS && can_repeat(writes) => {}
            // Even a conflict settles no doubt: our write may have landed and been overwritten.
            _ => return Err(doubt.unwrap_or(error)),
        }
        pause(attempt).await;
    }
}

/// Whether any item that the transaction puts shows its revision, or, for one that only deletes,
/// whether all of its items are gone.
async fn landed(store: &dyn Store, writes: &[Write]) -> Result<bool, StoreError> {
    let mut all_gone = true;
    for write in writes {
        let item = read(|| store.get(&write.key)).await?;
        match &write.change {
            Change::Put { revision, .. }
                if item.as_ref().is_some_and(|i| i.revision == *revision) =>
            {
                return Ok(true);
            }
            Change::Delete { .. } => all_gone &= item.is_none(),
            Change::Put { .. } | Change::Add { .. } => all_gone = false,
        }
    }
    Ok(all_gone)
}

/// An addition may be repeated only beside a put that would fail the second time.
fn can_repeat(writes: &[Write]) -> bool {
    writes.iter().any(is_guarded_put)
        || !writes.iter().any(|write| matches!(write.change, Change::Add { .. }))
}

fn is_guarded_put(write: &Write) -> bool {
    matches!(write.change, Change::Put { expect, .. } if expect != Expect::Anything)
}

async fn pause(attempt: u32) {
    let longest = 10 << attempt;
    tokio::time::sleep(Duration::from_millis(fastrand::u64(longest / 4..=longest))).await;
}
