//! Running a tool outside any turn, so that a retry changes nothing twice.

use std::time::Duration;

use futures::future::OptionFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xclaw_core::db::Record;
use xclaw_core::id;
use xclaw_core::ports::{Expect, Key};

use super::{Registry, ToolContext, ToolOutcome, Writes};
use crate::{Errand, TurnError};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

/// It lands in one transaction with the changes that it answers for.
#[derive(Serialize, Deserialize)]
struct Receipt {
    request: String,
    outcome: ToolOutcome,
}

impl Record for Receipt {}

impl Registry {
    /// Like [`Self::run`], but once a call with `key` has stored its changes, later ones repeat its
    /// outcome. A call that stored nothing leaves the key free.
    pub async fn run_once(
        &self,
        key: &str,
        name: &str,
        args: Map<String, Value>,
        context: &ToolContext,
    ) -> Result<ToolOutcome, TurnError> {
        let db = &context.db;
        let request = id::digest(&[name, &Value::Object(args.clone()).to_string()]);
        let partition = Errand::private_partition(&context.speaker);
        let key = Key::new(partition, format!("receipt#{}", id::digest(&[key])));
        let repeated = || async {
            match db.get::<Receipt>(&key).await?.map(|stored| stored.value) {
                Some(receipt) if receipt.request != request => Err(TurnError::Mismatch),
                receipt => Ok(receipt.map(|receipt| receipt.outcome)),
            }
        };
        let invocation = self.prepare(name, args, &context.speaker);
        let context = &context.clone().among(self);
        for attempt in 0..invocation.attempts() {
            if let Some(outcome) = repeated().await? {
                return Ok(outcome);
            }
            let (outcome, Writes { mut changes, sequel, .. }) =
                invocation.attempt(attempt, context).await;
            if changes.is_empty() {
                OptionFuture::from(sequel).await;
                // A sale is refused when its twin has just sold the shares.
                return Ok(repeated().await?.unwrap_or(outcome));
            }
            let receipt = Receipt { request: request.clone(), outcome };
            changes.put_until(key.clone(), &receipt, Expect::Absent, db.clock().after(KEPT));
            if db.try_commit(changes).await? {
                OptionFuture::from(sequel).await;
                return Ok(receipt.outcome);
            }
        }
        Ok(invocation.outpaced())
    }
}
