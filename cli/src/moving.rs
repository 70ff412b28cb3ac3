//! `xclaw export`, `restore` and `delete`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use serde_json::json;
use xclaw_app::App;
use xclaw_core::{OwnerId, Principal};
use xclaw_moving::{Checked, Counts, label};

use crate::{args, files, open, output};

/// An owner who is named outright, with no default.
#[derive(Args)]
struct Named {
    /// The owner, as in /api/chat, or the platform's id of a chat with --channel
    #[arg(long, value_name = "ID")]
    chat_id: Option<String>,
    /// The chat's platform, such as feishu or wxmp
    #[arg(long, value_name = "NAME", requires = "chat_id")]
    channel: Option<String>,
    /// The chat is one of the platform's groups
    #[arg(long, requires = "channel")]
    group: bool,
}

impl Named {
    async fn owner(&self, app: &App) -> Result<Option<OwnerId>> {
        let Some(id) = &self.chat_id else { return Ok(None) };
        let owner = match self.channel.as_deref().filter(|channel| *channel != "web") {
            Some(Principal::MINI_PROGRAM) => {
                OwnerId::of_mini_program(id).map_err(|why| anyhow!("--chat-id {why}"))?
            }
            Some(channel) => Principal::platform(channel, self.group)
                .owner(id)
                .map_err(|why| anyhow!("--chat-id {why}"))?,
            None => args::web_owner(id, app.settings())?,
        };
        let home = app.home(&owner).await?;
        if home != owner {
            let note = "this owner's holdings, watchlist, memory and tasks are not included, because they belong to the linked";
            eprintln!("{}", output::inert(&format!("note: {note} {}", label(&home))));
        }
        Ok(Some(owner))
    }
}

#[derive(Args)]
pub(crate) struct Export {
    /// The file to write, which only you can read
    file: PathBuf,
    #[command(flatten)]
    only: Named,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub(crate) struct Restore {
    /// A file written by `xclaw export`
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(mut_arg("chat_id", |arg| arg.required(true)))]
pub(crate) struct Delete {
    #[command(flatten)]
    whose: Named,
    /// Confirm it: nothing brings the data back but an earlier export
    #[arg(long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn export(config: &Path, options: Export) -> Result<ExitCode> {
    let (app, path) = (open::quietly(config).await?, &options.file);
    let only = options.only.owner(&app).await?;
    ensure!(
        xclaw_moving::may_replace(path),
        "{} exists and is not an earlier export; choose another name",
        path.display()
    );
    let failed = || format!("cannot export to {}", path.display());
    let draft = files::Draft::of(path).with_context(failed)?;
    let counts =
        xclaw_moving::export(app.db(), only.as_ref(), draft.file()).await.with_context(failed)?;
    draft.publish().with_context(failed)?;
    if options.json {
        output::json(&json!({ "ok": true, "exported": counts }))?;
    } else {
        output::line(&format!("Wrote {} to {}.", describe(counts), path.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) async fn restore(config: &Path, options: Restore) -> Result<ExitCode> {
    let checked = (File::open(&options.file).map_err(Into::into))
        .and_then(Checked::read)
        .with_context(|| format!("cannot restore {}", options.file.display()))?;
    let app = open::quietly(config).await?;
    let restored =
        checked.restore(app.db()).await.context("the restore stopped; run it again to resume")?;
    schedule_arrivals(&app).await;
    let refused: Vec<_> = restored.refused.iter().map(label).collect();
    let ok = refused.is_empty() && restored.refused_shared == 0;
    if options.json {
        let (added, shared) = (restored.added, restored.refused_shared);
        output::json(
            &json!({ "ok": ok, "added": added, "refused": refused, "refused_users_and_links": shared }),
        )?;
        return Ok(output::exit_code(ok));
    }
    output::line(&format!("Added {}.", describe(restored.added)))?;
    for owner in &refused {
        output::line(&format!(
            "Not restored: {owner} has other data here. `xclaw delete` removes it."
        ))?;
    }
    if restored.refused_shared > 0 {
        let count = restored.refused_shared;
        output::line(&format!(
            "Not restored: {count} record(s) of users, links, skills and the track record, which clash with what is here."
        ))?;
    }
    Ok(output::exit_code(ok))
}

pub(crate) async fn delete(config: &Path, options: Delete) -> Result<ExitCode> {
    let app = open::quietly(config).await?;
    let owner = options.whose.owner(&app).await?.context("--chat-id is required")?;
    let name = label(&owner);
    ensure!(options.yes, "this would delete all the data of {name} for good; add --yes to do it");
    let deleted = xclaw_moving::delete(app.db(), &owner)
        .await
        .context("the deletion stopped; run it again to finish")?;
    app.jobs().unschedule_tasks(&owner).await;
    let typed = crate::chat::history::History::of(app.settings(), &owner);
    typed.delete().context("the lines typed in the terminal could not be deleted")?;
    match (options.json, deleted) {
        (true, _) => output::json(&json!({ "ok": true, "deleted": deleted }))?,
        (false, true) => output::line(&format!("Deleted all the data of {name}."))?,
        (false, false) => output::line(&format!("Nothing was stored for {name}."))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The data is in by now, so a failure here is no failure of the command.
pub(crate) async fn schedule_arrivals(app: &App) {
    if let Err(error) = app.jobs().maintain().await {
        eprintln!("warning: tasks, briefs and alerts wait for the hourly maintenance: {error}");
    }
}

fn describe(Counts { owners, records, files, .. }: Counts) -> String {
    format!("{owners} owner(s), {records} record(s) and {files} file(s)")
}
