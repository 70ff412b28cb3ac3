//! The queue on SQS FIFO.

use std::error::Error;
use std::time::Duration;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
use aws_sdk_sqs::Client;
use aws_sdk_sqs::config::Builder;
use aws_sdk_sqs::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_sqs::types::QueueAttributeName::{
    ApproximateNumberOfMessages, ApproximateNumberOfMessagesNotVisible,
};
use xclaw_core::ports::{Depth, Outgoing, Queue, QueueError, Receipt, Received};

use crate::config::{CALL_TIMEOUT, Lazy, timeouts};
use crate::explain::explain;

const LONGEST_WAIT: Duration = Duration::from_secs(20);
const LONGEST_HIDING: Duration = Duration::from_secs(12 * 3600);

pub(crate) struct SqsQueue {
    client: Lazy<Client>,
    url: String,
    dead_letter_url: String,
}

impl SqsQueue {
    pub(crate) fn new(sdk: &SdkConfig, url: String, dead_letter_url: String) -> Self {
        // Every call here is safe to repeat: a send carries its deduplication id.
        let config = Builder::from(sdk)
            .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(100)))
            .timeout_config(timeouts(CALL_TIMEOUT));
        Self {
            client: Lazy::new(Box::new(|| Client::from_conf(config.build()))),
            url,
            dead_letter_url,
        }
    }

    async fn send_to(&self, url: &str, message: &Outgoing) -> Result<(), QueueError> {
        message.check()?;
        let request = self
            .client
            .send_message()
            .queue_url(url)
            .message_group_id(&message.group)
            .message_deduplication_id(&message.dedup)
            .message_body(&message.body);
        request.send().await.map(drop).map_err(failed)
    }

    /// How many messages wait, and how many are in flight.
    async fn count(&self, url: &str) -> Result<[u64; 2], QueueError> {
        let names = [ApproximateNumberOfMessages, ApproximateNumberOfMessagesNotVisible];
        let request = self.client.get_queue_attributes().queue_url(url);
        let reply = request.set_attribute_names(Some(names.to_vec())).send().await;
        let attributes = reply.map_err(failed)?.attributes.unwrap_or_default();
        match names.map(|name| attributes.get(&name)?.parse().ok()) {
            [Some(waiting), Some(in_flight)] => Ok([waiting, in_flight]),
            _ => Err(QueueError::Failed("SQS gave no message counts".into())),
        }
    }
}

#[async_trait]
impl Queue for SqsQueue {
    async fn send(&self, message: &Outgoing) -> Result<(), QueueError> {
        self.send_to(&self.url, message).await
    }

    async fn receive(
        &self,
        hide: Duration,
        wait: Duration,
    ) -> Result<Option<Received>, QueueError> {
        let request = self
            .client
            .receive_message()
            .queue_url(&self.url)
            .max_number_of_messages(1)
            .visibility_timeout(seconds(hide, LONGEST_HIDING))
            .wait_time_seconds(seconds(wait, LONGEST_WAIT))
            .customize()
            .config_override(
                Builder::new().timeout_config(timeouts(wait.min(LONGEST_WAIT) + CALL_TIMEOUT)),
            );
        let mut messages = request.send().await.map_err(failed)?.messages.into_iter().flatten();
        Ok(messages.find_map(|message| {
            Some(Received { receipt: Receipt(message.receipt_handle?), body: message.body? })
        }))
    }

    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<(), QueueError> {
        let request = self
            .client
            .change_message_visibility()
            .queue_url(&self.url)
            .receipt_handle(&receipt.0)
            .visibility_timeout(seconds(hide, LONGEST_HIDING));
        request.send().await.map(drop).map_err(failed)
    }

    async fn acknowledge(&self, receipt: &Receipt) -> Result<(), QueueError> {
        let request = self.client.delete_message().queue_url(&self.url).receipt_handle(&receipt.0);
        request.send().await.map(drop).map_err(failed)
    }

    async fn dead_letter(&self, message: &Outgoing) -> Result<(), QueueError> {
        self.send_to(&self.dead_letter_url, message).await
    }

    async fn depth(&self) -> Result<Depth, QueueError> {
        let ([waiting, in_flight], dead) =
            tokio::try_join!(self.count(&self.url), self.count(&self.dead_letter_url))?;
        Ok(Depth { waiting, in_flight, dead: dead.iter().sum() })
    }
}

fn seconds(duration: Duration, longest: Duration) -> i32 {
    i32::try_from(duration.min(longest).as_secs()).unwrap_or(i32::MAX)
}

fn failed<E: Error + ProvideErrorMetadata + 'static>(error: SdkError<E>) -> QueueError {
    QueueError::Failed(format!("SQS: {}", explain(&error)))
}
