//! `PUT /api/model`: choosing the model of a server that has a config file.

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use utoipa::ToSchema;
use xclaw_core::Secret;
use xclaw_core::settings::Provider;
use xclaw_llm::{ErrorKind, ModelError};

use super::caller::Administrator;
use super::error::{ApiError, Problem};
use super::input::JsonBody;

/// A request extension: the way to whoever keeps the config file. A Lambda has none.
#[derive(Clone)]
pub struct Setup(pub mpsc::Sender<(ModelChoice, SetupReply)>);

pub type SetupReply = oneshot::Sender<Result<(), SetupError>>;

/// What is left out stays as it is, or is the default of a provider that is new.
pub struct ModelChoice {
    pub provider: Provider,
    pub api_key: Option<Secret>,
    pub model: Option<String>,
    pub base_url: Option<String>,
}

/// Why nothing was saved. No text holds a secret.
pub enum SetupError {
    NoKey,
    Invalid(String),
    /// This variable is set, and would beat the file.
    Overridden(String),
    Model(ModelError),
    File(String),
}

// Unknown and missing fields are let through, because the error for either quotes the body.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
pub(super) struct NewModel {
    /// One of the `providers` of `/api/me`.
    provider: String,
    api_key: Option<String>,
    model: Option<String>,
    base_url: Option<String>,
}

/// Test a model, save it in the config file and start using it
#[utoipa::path(
    put,
    path = "/api/model",
    tag = "service",
    operation_id = "set_model",
    request_body = NewModel,
    responses((status = 200, body = Object), (status = "default", body = Problem)),
)]
pub(super) async fn choose(
    _: Administrator,
    setup: Option<Extension<Setup>>,
    JsonBody(body): JsonBody<NewModel>,
) -> Result<Json<Value>, ApiError> {
    let Extension(Setup(keeper)) = setup.ok_or_else(|| {
        let why =
            "This deployment has no config file. Set llm_provider and api_key in its settings";
        ApiError::new(StatusCode::CONFLICT, why)
    })?;
    let provider = Provider::ALL.into_iter().find(|it| it.name() == body.provider);
    let provider = provider.ok_or_else(|| {
        let names = Provider::ALL.map(Provider::name).join(", ");
        ApiError::invalid("enum", &["body", "provider"], format!("Expected one of {names}"))
    })?;
    let filled = |text: Option<String>| Some(text?.trim().to_owned()).filter(|it| !it.is_empty());
    let choice = ModelChoice {
        provider,
        api_key: filled(body.api_key).map(Secret::new),
        model: filled(body.model),
        base_url: filled(body.base_url),
    };
    let stopping = || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "The server is stopping");
    let (reply, outcome) = oneshot::channel();
    keeper.send((choice, reply)).await.map_err(|_| stopping())?;
    outcome.await.map_err(|_| stopping())??;
    Ok(Json(json!({ "ok": true })))
}

impl From<SetupError> for ApiError {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::NoKey => Self::invalid("missing", &["body", "api_key"], "请填写 API Key。"),
            SetupError::Invalid(why) => Self::invalid("value_error", &["body"], why),
            SetupError::Overridden(variable) => Self::new(
                StatusCode::CONFLICT,
                format!(
                    "没有保存：环境变量或 .env 里的 {variable} 优先于配置文件。请在那里修改，或去掉它后再试。"
                ),
            ),
            SetupError::Model(error) => {
                let why = match error.kind {
                    ErrorKind::BadKey => "API Key 无效或没有权限。",
                    ErrorKind::UnknownModel => "服务商找不到这个模型。",
                    ErrorKind::Unavailable => "连接不上服务商，请检查网络和接口地址。",
                    ErrorKind::Rejected => "服务商拒绝了请求，原因见服务端日志。",
                    _ => error.user_message(),
                };
                Self::new(StatusCode::BAD_GATEWAY, format!("测试未通过，没有保存：{why}"))
            }
            SetupError::File(why) => Self::new(StatusCode::INTERNAL_SERVER_ERROR, why),
        }
    }
}
