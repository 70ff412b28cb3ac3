//! `POST /api/wxmp/login`: a token for one user of the WeChat mini-program.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use xclaw_channels::LoginError;
use xclaw_core::id;
use xclaw_core::repo::logins;

use super::Api;
use super::caller::Client;
use super::error::{ApiError, Problem};
use super::input::JsonBody;

const CODE_BYTES: usize = 256;

#[derive(Deserialize, ToSchema)]
pub(super) struct LoginRequest {
    /// What `wx.login` gave. It works once.
    code: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Login {
    /// `wechat_mp_<openid>`.
    chat_id: String,
    /// A bearer token for this `chat_id` alone.
    token: String,
    /// The seconds that the token lasts.
    expires_in: u64,
}

/// Log a mini-program's user in
#[utoipa::path(
    post,
    path = "/api/wxmp/login",
    tag = "service",
    security(()),
    request_body = LoginRequest,
    responses((status = 200, body = Login), (status = "default", body = Problem)),
)]
pub(super) async fn login(
    State(api): State<Api>,
    client: Client,
    JsonBody(body): JsonBody<LoginRequest>,
) -> Result<Json<Login>, ApiError> {
    let Some(program) = api.app.channels().mini_program() else {
        let why = "The mini-program is not set up. Set wxmp_app_id and wxmp_app_secret";
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why));
    };
    let code = body.code.trim();
    if !(1..=CODE_BYTES).contains(&code.len()) {
        let why = format!("code must be what wx.login gave: 1 to {CODE_BYTES} bytes");
        return Err(ApiError::new(StatusCode::BAD_REQUEST, why));
    }
    client.spend(&api).await?;
    let random = id::token().map_err(|error| {
        ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, format!("Cannot make a token: {error}"))
    })?;
    let user = program.user(code).await?;
    Ok(Json(Login {
        chat_id: api.app.settings().web.chat_id(&user),
        token: logins::grant(api.app.db(), &user, &random).await?,
        expires_in: logins::TOKEN_LASTS.as_secs(),
    }))
}

impl From<LoginError> for ApiError {
    fn from(error: LoginError) -> Self {
        match error {
            LoginError::Code(_) => Self::new(StatusCode::BAD_REQUEST, error.to_string()),
            LoginError::TooOften => Self::new(StatusCode::TOO_MANY_REQUESTS, error.to_string())
                .retry_after(Duration::from_secs(60)),
            // The caller is a stranger, and the cause may name this server's address.
            error => {
                tracing::error!(%error, "a mini-program login failed");
                let why = "WeChat could not check the code; the server's log has the cause";
                Self::new(StatusCode::BAD_GATEWAY, why)
            }
        }
    }
}
