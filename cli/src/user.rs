//! `xclaw user`: the tokens of multi-user mode.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Subcommand;
use serde_json::json;
use xclaw_core::repo::users;
use xclaw_core::{Secret, id, text};

use crate::{open, output};

#[derive(Subcommand)]
pub(crate) enum UserCommand {
    /// Add a user and print their token, once. A revoked user gets a new token and keeps their data
    Add {
        /// A name for your own use
        name: String,
    },
    /// List the users, without their tokens
    List,
    /// End a user's token at once, and keep their data
    Revoke {
        /// The name given to `add`
        name: String,
    },
}

pub(crate) async fn run(config: &Path, command: UserCommand, json: bool) -> Result<ExitCode> {
    let app = open::quietly(config).await?;
    let db = app.db();
    match command {
        UserCommand::Add { name } => {
            let (name, token) = (name.trim(), Secret::new(id::token()?));
            ensure!(!name.is_empty(), "the name is empty");
            text::check_name(name).map_err(|why| anyhow!("the name {why}"))?;
            let Some(user) = users::add(db, name, &token).await? else {
                bail!("{name} has a token already; revoke it first to get a new one");
            };
            if !app.settings().web.multi_user_mode {
                eprintln!("The token works only once `multi_user_mode` is true.");
            }
            if json {
                output::json(
                    &json!({ "name": name, "namespace": user.namespace, "token": token.expose() }),
                )?;
            } else {
                eprintln!("The token of {name}, which is not stored and cannot be shown again:");
                output::line(token.expose())?;
            }
        }
        UserCommand::List => {
            for user in users::list(db).await? {
                let state = if user.is_revoked() { "revoked" } else { "active" };
                if json {
                    let (name, created_at) = (&user.name, user.created_at);
                    output::json(
                        &json!({ "name": name, "namespace": user.namespace, "state": state, "created_at": created_at }),
                    )?;
                } else {
                    output::line(&format!(
                        "{}  {state:<8} {}",
                        user.namespace.qualify("*"),
                        user.name
                    ))?;
                }
            }
        }
        UserCommand::Revoke { name } => {
            ensure!(
                users::revoke(db, name.trim()).await?,
                "there is no user {name}; see `xclaw user list`"
            );
            if json { output::json(&json!({ "ok": true }))? } else { output::line("Revoked.")? }
        }
    }
    Ok(ExitCode::SUCCESS)
}
