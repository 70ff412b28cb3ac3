//! Fetching a skill from a URL.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::StatusCode;
use url::Url;
use xclaw_core::http::HttpError;

use super::{Fetched, from_file, github};
use crate::fetch::Request;
use crate::place::off_thread;
use crate::settings::Host;
use crate::{SkillError, package};

const TIME: Duration = Duration::from_secs(120);

pub(super) async fn skill(url: &str, host: &Host) -> Result<Fetched, SkillError> {
    let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        SkillError::Invalid("expected a URL that starts with https:// or http://".into())
    })?;
    let fetch = async {
        let url = match github::Location::of(&url) {
            Some(location) if location.is_folder() => return location.folder(host).await,
            Some(location) => location.file()?,
            None => url,
        };
        let name = segments(&url).pop().unwrap_or_default();
        let content = get(url, host).await?;
        off_thread(move || from_file(&name, content)).await
    };
    let late = |_| SkillError::Download(format!("it took more than {} seconds", TIME.as_secs()));
    tokio::time::timeout(TIME, fetch).await.map_err(late)?
}

pub(super) fn segments(url: &Url) -> Vec<String> {
    let segments = url.path().split('/').filter(|segment| !segment.is_empty());
    segments.map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned()).collect()
}

pub(super) async fn get(url: Url, host: &Host) -> Result<Vec<u8>, SkillError> {
    let missing = SkillError::Download(format!(
        "{} has no {}",
        url.host_str().unwrap_or_default(),
        url.path()
    ));
    get_if_there(url, host).await?.ok_or(missing)
}

pub(super) async fn get_if_there(url: Url, host: &Host) -> Result<Option<Vec<u8>>, SkillError> {
    let site = url.host_str().unwrap_or_default().to_owned();
    let failed = |why: HttpError| SkillError::Download(format!("{site}: {why}"));
    let url = github::relayed(url, host.github_relay.as_ref());
    let mut response = Request::get(url).send(&host.http).await.map_err(failed)?;
    match response.status() {
        StatusCode::NOT_FOUND => return Ok(None),
        status if !status.is_success() => {
            return Err(SkillError::Download(format!("{site} answered {status}")));
        }
        _ => {}
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|why| failed(why.into()))? {
        package::check_size(1, body.len() + chunk.len())?;
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}
