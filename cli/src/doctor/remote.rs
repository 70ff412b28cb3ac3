//! Asking a deployment to check itself.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Method, Url};
use serde_json::Value;
use xclaw_app::doctor::{Examination, Finding};
use xclaw_core::http::{Http, HttpError, is_loopback, read_body};
use xclaw_core::{Settings, text};

const PATIENCE: Duration = Duration::from_secs(45);

pub(super) async fn examine(base: &Url, settings: &Settings) -> Result<Vec<Finding>> {
    let is_local = base.host().is_some_and(|host| is_loopback(&host));
    ensure!(
        base.scheme() == "https" || (base.scheme() == "http" && is_local),
        "--url must start with https://, or be on this machine: the token goes with the request"
    );
    ensure!(
        base.password().is_none() && base.query().is_none() && base.fragment().is_none(),
        "--url takes the deployment's address alone, with no password, query or fragment"
    );
    let token = settings.web.auth_token.as_ref().context(
        "--url needs the deployment's token, in XCLAW_WEB_AUTH_TOKEN or as `web_auth_token` in the config file",
    )?;
    let mut url = base.clone();
    url.set_path(&format!("{}/api/doctor", base.path().trim_end_matches('/')));
    let exchange = async {
        let request = Http::default().request(Method::POST, url)?.timeout(PATIENCE);
        let response = request.bearer_auth(token.expose()).body("").send().await?;
        Ok::<_, HttpError>((response.status(), read_body(response).await?))
    };
    let (status, body) = exchange.await.with_context(|| format!("cannot reach {base}"))?;
    let advice = match status.as_u16() {
        200 => {
            let examination = serde_json::from_slice::<Examination>(&body).ok();
            let examination = examination.with_context(|| format!("{base} sent no report"))?;
            return Ok(examination.findings);
        }
        401 | 403 => "`web_auth_token` must be the deployment's own",
        404 | 405 => {
            "give the address of the API, and upgrade a deployment that is older than this"
        }
        _ => "its log says why",
    };
    let problem = serde_json::from_slice::<Value>(&body).unwrap_or_default();
    let detail = settings.redactor.redact(problem["detail"].as_str().unwrap_or_default());
    let said = format!("{status} {}", text::abridge(&detail, 300));
    bail!("{base} answered {}; {advice}", said.trim_end())
}
