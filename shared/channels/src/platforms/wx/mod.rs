//! What WeCom and WeChat have in common: the envelope, the XML inside it and the manner of their APIs.

pub(super) mod client;
pub(super) mod envelope;
pub(super) mod message;
pub(super) mod xml;

use std::time::Duration;

use axum::response::Response;
use tokio::time::Instant;

use crate::webhook;

/// Both platforms give up on a delivery after 5 s.
const PAST_THE_DEADLINE: Duration = Duration::from_secs(6);
/// WeCom cuts a longer text without a word.
pub(super) const TEXT_BYTES: usize = 2048;

/// Only silence is sure to make either platform deliver again what `arrived` then.
pub(super) async fn provoke_retry(arrived: Instant) -> Response {
    tokio::time::sleep_until(arrived + PAST_THE_DEADLINE).await;
    webhook::not_stored()
}
