//! `/api/skills`: listing, installing and removing skills, for the administrator.

use axum::Json;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use xclaw_skills::{SkillError, Source, Summary};

use super::Api;
use super::caller::Administrator;
use super::error::{ApiError, Problem};
use super::input::{self, JsonBody, Params, Segment};
use super::upload::Upload;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    /// Only show what would be installed.
    #[serde(default)]
    dry_run: bool,
    /// The `digest` of a dry run. A skill that has changed since is refused with 409.
    digest: Option<String>,
    /// The name of the uploaded file.
    #[serde(default)]
    filename: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SkillAddress {
    /// Of a YAML or Python file, a zip or a GitHub folder.
    url: String,
    #[serde(default)]
    dry_run: bool,
    digest: Option<String>,
}

/// List the skills
#[utoipa::path(
    get,
    path = "/api/skills",
    tag = "skills",
    operation_id = "list_skills",
    responses((status = 200, body = Vec<Object>), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    _: Administrator,
) -> Result<Json<Vec<Summary>>, ApiError> {
    Ok(Json(api.app.list_skills().await?))
}

/// Install a skill, or preview one
#[utoipa::path(
    post,
    path = "/api/skills",
    tag = "skills",
    operation_id = "install_skill",
    params(Options),
    request_body(
        description = "An address, or a zip, YAML or Python file of up to 20 MiB, as it is or as the one file of a multipart form",
        content((SkillAddress = "application/json"), (String = "application/octet-stream")),
    ),
    responses(
        (status = 200, body = Object, description = "`installed`, `skill`, `files`, `digest`, `replaces` and `trust_warning`"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn install(
    State(api): State<Api>,
    _: Administrator,
    Params(Options { dry_run, digest, filename }): Params<Options>,
    request: Request,
) -> Result<Json<Value>, ApiError> {
    let (source, dry_run, digest) = if input::is_json(request.headers()) {
        let JsonBody::<SkillAddress>(body) = JsonBody::from_request(request, &api).await?;
        (Source::Url(body.url), dry_run || body.dry_run, digest.or(body.digest))
    } else {
        let Upload { content, .. } = Upload::from_request(request, &api).await?;
        (Source::File { name: filename, content }, dry_run, digest)
    };
    let mut candidate = api.app.skills().preview(source).await?;
    candidate.check_digest(digest.as_deref())?;
    if !dry_run {
        api.app.skills().install(&mut candidate).await?;
    }
    Ok(Json(candidate.report(!dry_run)))
}

/// Remove a skill
#[utoipa::path(
    delete,
    path = "/api/skills/{name}",
    tag = "skills",
    operation_id = "remove_skill",
    params(("name" = String, Path)),
    responses((status = 200, body = Object), (status = "default", body = Problem)),
)]
pub(super) async fn remove(
    State(api): State<Api>,
    _: Administrator,
    Segment(name): Segment<String>,
) -> Result<Json<Value>, ApiError> {
    Ok(Json(json!({ "ok": true, "skill": api.app.remove_skill(&name).await? })))
}

impl From<SkillError> for ApiError {
    fn from(error: SkillError) -> Self {
        let status = match error {
            SkillError::Db(error) => return error.into(),
            SkillError::Invalid(why) => return Self::invalid("value_error", &["body"], why),
            SkillError::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            SkillError::Download(_) => StatusCode::BAD_GATEWAY,
            SkillError::Changed | SkillError::BuiltIn(_) => StatusCode::CONFLICT,
            SkillError::Unknown(_) => StatusCode::NOT_FOUND,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}
