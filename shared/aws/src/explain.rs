//! An SDK error as one line. Its own `Display` says only "service error", and its `Debug` dumps
//! the response.

use std::error::Error;

use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};

pub(crate) fn explain<E: Error + ProvideErrorMetadata + 'static>(error: &SdkError<E>) -> String {
    match (error.code(), error.message(), error.raw_response()) {
        (Some(code), Some(message), _) => format!("{code}: {message}"),
        (Some(code), None, _) => code.to_owned(),
        (None, _, Some(response)) => {
            format!("an unreadable reply with status {}", response.status())
        }
        (None, _, None) => causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": "),
    }
}

/// `error`, then what caused it, and so on.
pub(crate) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}
