//! What a failed call means for the data. In doubt, a write may have landed.

use std::error::Error;
use std::io;

use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use xclaw_core::ports::StoreError;

use crate::explain::{causes, explain};

pub(super) fn of_call<E>(table: &str, error: SdkError<E>) -> StoreError
where
    E: Error + ProvideErrorMetadata + 'static,
{
    let why = describe(table, &error);
    let status = error.raw_response().map(|response| response.status().as_u16());
    let refused = |cause: &(dyn Error + 'static)| {
        cause.downcast_ref::<io::Error>().map(io::Error::kind)
            == Some(io::ErrorKind::ConnectionRefused)
    };
    match (error.code(), status) {
        (Some("ConditionalCheckFailedException"), _) => StoreError::Conflict,
        (
            Some(
                "ProvisionedThroughputExceededException"
                | "ReplicatedWriteConflictException"
                | "RequestLimitExceeded"
                | "ThrottlingException"
                | "TransactionConflictException",
            ),
            _,
        )
        | (_, Some(429)) => StoreError::Busy(why),
        (Some("TransactionInProgressException"), _) | (_, Some(408)) => StoreError::Unanswered(why),
        (Some("ValidationException" | "ItemCollectionSizeLimitExceededException"), _)
        | (_, Some(413)) => StoreError::Invalid(why),
        (_, Some(400..500)) => StoreError::Failed(why),
        _ if matches!(error, SdkError::ConstructionFailure(_)) => StoreError::Failed(why),
        _ if causes(&error).any(<dyn Error>::is::<CredentialsError>) => StoreError::Failed(why),
        _ if causes(&error).any(refused) => StoreError::Busy(why),
        _ => StoreError::Unanswered(why),
    }
}

pub(super) fn of_transaction(table: &str, error: SdkError<TransactWriteItemsError>) -> StoreError {
    let Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) =
        error.as_service_error()
    else {
        return of_call(table, error);
    };
    let any = |codes: &[&str]| {
        let mut reasons = cancelled.cancellation_reasons().iter().filter_map(|why| why.code());
        reasons.any(|reason| codes.contains(&reason))
    };
    let why = describe(table, &error);
    if any(&["ValidationError", "ItemCollectionSizeLimitExceeded"]) {
        StoreError::Invalid(why)
    } else if any(&["ConditionalCheckFailed"]) {
        StoreError::Conflict
    } else {
        StoreError::Busy(why)
    }
}

fn describe<E: Error + ProvideErrorMetadata + 'static>(table: &str, error: &SdkError<E>) -> String {
    format!("DynamoDB table {table}: {}", explain(error))
}
