//! The tokens that `xclaw start` makes when `web_auth_token` is not set.

use std::io::{ErrorKind, IsTerminal};
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result};
use xclaw_app::App;
use xclaw_app::http::Access;
use xclaw_core::{Secret, id};

use crate::files;

const EXPOSED_FILE: &str = "web_auth_token";
/// Apart from the other, so that a token from a browser's history never opens an exposed server.
const ADMINISTRATOR_FILE: &str = "admin_token";

/// Who is served, and what to tell the operator about administering a server that needs no token.
pub(crate) fn access(app: &App, address: SocketAddr) -> Result<(Access, Option<String>)> {
    let settings = app.settings();
    let folder = &settings.storage.data_dir;
    let Some(access) = Access::for_server(app, address.ip().to_canonical().is_loopback()) else {
        return Ok((Access::token(exposed(&folder.join(EXPOSED_FILE))?), None));
    };
    if settings.web.auth_token.is_some() || !settings.web.enabled {
        return Ok((access, None));
    }
    let file = folder.join(ADMINISTRATOR_FILE);
    let (token, is_new) = match kept(&file) {
        Ok(kept) => kept,
        Err(error) => {
            return Ok((access, Some(format!("The page has no administrator: {error:#}"))));
        }
    };
    let advice = if is_new || std::io::stderr().is_terminal() {
        let host = match address.ip().is_unspecified() {
            true => format!("localhost:{}", address.port()),
            false => address.to_string(),
        };
        format!(
            "To choose a model or install skills, open this link, and keep it to yourself:\n\n    \
             http://{host}/#token={}\n",
            token.expose()
        )
    } else {
        format!("The administrator's token for the page is in {}", file.display())
    };
    Ok((access.administered_by(token), Some(advice)))
}

/// The token of a server that others can reach. It is shown only when made.
fn exposed(file: &Path) -> Result<Secret> {
    let (token, is_new) = kept(file)?;
    let file = file.display();
    if is_new {
        eprintln!(
            "Other machines can reach this address and `web_auth_token` is not set, so a token was made.\n\
             It is kept in {file} and will not be shown again:\n\n    {}\n",
            token.expose()
        );
    } else {
        tracing::info!("`web_auth_token` is not set, so the token is the one in {file}");
    }
    Ok(token)
}

/// The token in `file`, and whether it had to be made.
fn kept(file: &Path) -> Result<(Secret, bool)> {
    match std::fs::read_to_string(file) {
        Ok(token) if !token.trim().is_empty() => return Ok((Secret::new(token.trim()), false)),
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(error).with_context(|| format!("cannot read {}", file.display()));
        }
        Ok(_) | Err(_) => {}
    }
    let token = id::token()?;
    files::write_private(file, format!("{token}\n").as_bytes())?;
    Ok((Secret::new(token), true))
}
