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
        let times = record.attributes.get("ApproximateReceiveCount").and_then(|it| it.parse().ok());
        let message = Received {
            receipt: Receipt(record.receipt_handle.unwrap_or_default()),
            body: record.body.unwrap_or_default(),
        };
        let last = times.is_some_and(|times: u32| times >= Received::MOST_TIMES);
        let (last, span) = (last.then(|| message.body.clone()), xclaw_start::span(&event.context));
        let work = app.work(message, HIDE, deadline).instrument(span.clone());
        // After one failure the rest go back untouched, or they would overtake it.
        if !response.batch_item_failures.is_empty() || work.await == Handled::Retry {
            if let Some(body) = last {
                span.in_scope(|| xclaw_app::note_last_failure(&body));
            }
            response.add_failure(record.message_id.unwrap_or_default());
        }
    }
    response
}
