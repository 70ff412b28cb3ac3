//! The app's queue consumer behind an SQS event source.

use std::time::Duration;

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use lambda_runtime::LambdaEvent;
use tracing::Instrument;
use xclaw_app::{App, Handled};
use xclaw_core::ports::{Receipt, Received};

use crate::deadline;

/// How long a crash holds a conversation up.
const HIDE: Duration = Duration::from_secs(60);

/// Lambda deletes every message that the response does not list.
pub async fn handle(app: &App, event: LambdaEvent<SqsEvent>) -> SqsBatchResponse {
    let deadline = deadline::of(&event.context, None);
    let mut response = SqsBatchResponse::default();
    for record in event.payload.records {
        let message = Received {
            receipt: Receipt(record.receipt_handle.unwrap_or_default()),
            body: record.body.unwrap_or_default(),
        };
        let work = app.work(message, HIDE, deadline).instrument(xclaw_start::span(&event.context));
        // After one failure the rest go back untouched, or they would overtake it.
        if !response.batch_item_failures.is_empty() || work.await == Handled::Retry {
            response.add_failure(record.message_id.unwrap_or_default());
        }
    }
    response
}
