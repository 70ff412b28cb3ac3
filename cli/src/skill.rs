//! `xclaw skill`.

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use dialoguer::Confirm;
use serde_json::json;
use xclaw_app::App;
use xclaw_core::text;
use xclaw_skills::{Candidate, Source, Summary, TRUST_WARNING};

use crate::{open, output};

#[derive(Subcommand)]
pub(crate) enum SkillCommand {
    /// List the built-in skills and your own, with what is wrong with any
    List,
    /// Show what a skill uses, and install it for every process that shares the store
    Install(Install),
    /// Remove an installed skill, or delete one from `skills_dir`
    Remove {
        /// The name that `list` shows
        name: String,
    },
}

#[derive(Args)]
pub(crate) struct Install {
    /// The URL or path of a YAML or Python file, a zip or a skill's folder; a folder's URL must be GitHub's
    source: String,
    /// Only show what it uses
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first in a terminal
    #[arg(short, long)]
    yes: bool,
    /// Refuse it unless it has this digest, which a dry run prints
    #[arg(long)]
    digest: Option<String>,
}

pub(crate) async fn run(config: &Path, command: SkillCommand, json: bool) -> Result<ExitCode> {
    let app = open::quietly(config).await?;
    match command {
        SkillCommand::List => {
            for skill in app.list_skills().await? {
                if json { output::json(&json!(skill))? } else { output::line(&row(&skill))? }
            }
        }
        SkillCommand::Install(options) => {
            install(&app, options, json).await.context("nothing was installed")?
        }
        SkillCommand::Remove { name } => match app.remove_skill(&name).await? {
            skill if json => output::json(&json!({ "ok": true, "skill": skill }))?,
            skill if skill.origin == "folder" => {
                output::line(&format!("Deleted {} from `skills_dir`.", skill.name))?
            }
            skill => output::line(&format!("Removed {}.", skill.name))?,
        },
    }
    Ok(ExitCode::SUCCESS)
}

async fn install(app: &App, options: Install, json: bool) -> Result<()> {
    let Install { source, dry_run, yes, digest } = options;
    let source =
        if source.contains("://") { Source::Url(source) } else { Source::Path(source.into()) };
    let mut candidate = app.skills().preview(source).await?;
    candidate.check_digest(digest.as_deref())?;
    if !json {
        output::line(&preview(&candidate))?;
    }
    if !dry_run {
        if !yes && !json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
            ensure!(
                Confirm::new().with_prompt("Install it?").default(false).interact()?,
                "you declined"
            );
        }
        app.skills().install(&mut candidate).await?;
    }
    let name = &candidate.skill.name;
    let written = match (dry_run, candidate.skill.enabled) {
        _ if json => output::json(&candidate.report(!dry_run)),
        (true, _) => output::line("This was a dry run."),
        _ if let Some(why) = &candidate.skill.error => {
            output::line(&format!("Installed {name}, but it is unavailable: {}", one_line(why)))
        }
        (false, true) => output::line(&format!("Installed {name}.")),
        (false, false) => {
            output::line(&format!("Installed {name}. Add it to `enabled_skills` to turn it on."))
        }
    };
    // The caller takes an error to mean that nothing was installed.
    drop(written);
    Ok(())
}

fn row(skill: &Summary) -> String {
    let Summary { name, origin, .. } = skill;
    let (state, about) = match (&skill.error, skill.enabled) {
        (Some(why), _) => ("unavailable", one_line(why)),
        (None, enabled) => {
            let about = if skill.description.is_empty() {
                skill.tools.join(", ")
            } else {
                one_line(&skill.description)
            };
            (if enabled { "enabled" } else { "disabled" }, text::abridge(&about, 70).into_owned())
        }
    };
    let warnings: String =
        skill.warnings.iter().map(|why| format!("\n  warning: {}", one_line(why))).collect();
    format!("{name:<23} {origin:<11}{state:<13}{about}{warnings}")
}

fn preview(candidate: &Candidate) -> String {
    let skill = &candidate.skill;
    let list = |items: &[String]| if items.is_empty() { "none".into() } else { items.join(", ") };
    let is_python = skill.kind == Some("python");
    let mut rows = vec![
        ("Skill", skill.name.clone()),
        ("About", skill.description.clone()),
        ("Tools", if is_python { "known once it has run".into() } else { list(&skill.tools) }),
        ("Hosts", list(&skill.hosts)),
        ("Variables", list(&skill.variables)),
        ("Scripts", list(&skill.scripts)),
        ("Files", candidate.files.len().to_string()),
        ("Digest", candidate.digest.clone()),
    ];
    rows.extend(
        skill.always.then(|| ("Always on", "its instructions are in every request".into())),
    );
    rows.extend((!skill.keywords.is_empty()).then(|| ("Keywords", list(&skill.keywords))));
    rows.extend(
        candidate.replaces.map(|origin| ("Replaces", format!("the skill of that name ({origin})"))),
    );
    rows.extend(skill.warnings.iter().map(|why| ("Warning", why.clone())));
    let rows: String =
        rows.iter().map(|(label, value)| format!("{label:<11}{}\n", one_line(value))).collect();
    format!("{rows}\n{TRUST_WARNING}")
}

/// A description must not be able to pose as the rows that follow it.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
