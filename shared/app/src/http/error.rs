//! The one type that turns a failure into a response.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use xclaw_agent::{Ending, Failure, TurnError};
use xclaw_core::db::DbError;
use xclaw_llm::ErrorKind;

use crate::BadMessage;

#[derive(Debug)]
pub(super) struct ApiError {
    status: StatusCode,
    detail: Detail,
    retry_after: Option<Duration>,
}

/// The body of every error.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem {
    detail: Detail,
}

/// A list for 422, and text for every other status.
#[derive(Debug, Serialize, ToSchema)]
#[serde(untagged)]
enum Detail {
    Text(String),
    Fields(Vec<FieldFault>),
}

#[derive(Debug, Serialize, ToSchema)]
struct FieldFault {
    #[serde(rename = "type")]
    kind: &'static str,
    loc: Vec<String>,
    msg: String,
    input: Value,
}

impl ApiError {
    pub(super) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: Detail::Text(detail.into()), retry_after: None }
    }

    pub(super) fn unauthorized(multi_user_mode: bool) -> Self {
        let advice =
            if multi_user_mode { ". The operator makes one with `xclaw user add`" } else { "" };
        Self::new(StatusCode::UNAUTHORIZED, format!("Invalid or missing token{advice}"))
    }

    pub(super) fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("No such {what}"))
    }

    /// A 422 in the shape that the Python XClaw's clients know.
    pub(super) fn invalid(kind: &'static str, location: &[&str], why: impl Into<String>) -> Self {
        let loc = location.iter().map(|part| (*part).to_owned()).collect();
        let fault = FieldFault { kind, loc, msg: why.into(), input: Value::Null };
        Self {
            status: StatusCode::UNPROCESSABLE_ENTITY,
            detail: Detail::Fields(vec![fault]),
            retry_after: None,
        }
    }

    /// The error for a turn that failed. Its detail is the reply that a person should see.
    pub(super) fn of_failed(ending: &Ending) -> Option<Self> {
        let status = match ending.failure()? {
            Failure::Model(ErrorKind::Timeout) => StatusCode::GATEWAY_TIMEOUT,
            Failure::Model(_) => StatusCode::BAD_GATEWAY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Some(Self::new(status, &ending.reply))
    }

    /// Shows the offending value, if it is small.
    pub(super) fn with_input(mut self, input: Option<&Value>) -> Self {
        if let (Detail::Fields(faults), Some(input)) = (&mut self.detail, input)
            && let Some(fault) = faults.first_mut()
            && input.to_string().len() <= 1024
        {
            fault.input = input.clone();
        }
        self
    }

    pub(super) fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub(super) fn status(&self) -> StatusCode {
        self.status
    }

    pub(super) fn into_text(self) -> String {
        match self.detail {
            Detail::Text(text) => text,
            Detail::Fields(faults) => faults.into_iter().map(|fault| fault.msg).collect(),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(Problem { detail: self.detail })).into_response();
        if let Some(wait) = self.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<DbError> for ApiError {
    fn from(error: DbError) -> Self {
        TurnError::from(error).into()
    }
}

impl From<TurnError> for ApiError {
    fn from(error: TurnError) -> Self {
        match error {
            TurnError::Mismatch => Self::new(
                StatusCode::CONFLICT,
                "This Idempotency-Key was already used for a different request",
            ),
            TurnError::OverBudget(setting) => Self::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("今天的 token 预算（{setting}）已用完，明天恢复。"),
            ),
            error => {
                tracing::error!(%error, "a request failed");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "Storage is unavailable; the server's log has the cause. A message may still be answered: \
                     poll the turn in X-Turn-Id, or retry with the same Idempotency-Key",
                )
            }
        }
    }
}

impl From<BadMessage> for ApiError {
    fn from(why: BadMessage) -> Self {
        match why {
            BadMessage::Empty => {
                Self::invalid("string_too_short", &["body", "message"], why.to_string())
            }
            BadMessage::TooLong(_) => Self::new(StatusCode::PAYLOAD_TOO_LARGE, why.to_string()),
        }
    }
}
