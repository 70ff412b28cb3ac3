//! `xclaw status`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use xclaw_app::diagnosis::{Source, describe, quote_sources};
use xclaw_core::repo::tasks::{self, Status};
use xclaw_core::repo::usage::Usage;

use crate::args::Whose;
use crate::{open, output};

pub(crate) async fn run(config: &Path, whose: &Whose) -> Result<ExitCode> {
    let app = open::quietly(config).await?;
    let owner = whose.owner(app.settings())?;
    let (settings, status) = (app.settings(), app.status(&owner).await?);
    let model = settings.model.is_configured().then(|| describe(&settings.model));
    let fallback = settings.fallback_model.as_ref().map(describe);
    let sources = quote_sources(&settings.market).map(Source::id);
    let (queue, pushes, relayed) =
        (status.queue, status.pushes, settings.market.relay_url.is_some());
    let tasks = tasks::list(app.db(), &app.home(&owner).await?).await?;
    let [active, paused] = [Status::Active, Status::Paused]
        .map(|status| tasks.iter().filter(|task| task.value.status == status).count());

    if whose.json {
        output::json(&json!({
            "model": model,
            "fallback_model": fallback,
            "store": settings.storage.name(),
            "queue": { "waiting": queue.waiting, "in_flight": queue.in_flight, "dead": queue.dead },
            "pushes": { "waiting": pushes.waiting, "in_flight": pushes.in_flight },
            "usage": { "date": status.today, "chat_id": owner.id(), "owner": status.owner_usage, "total": status.total_usage },
            "tasks": { "active": active, "paused": paused },
            "sources": sources,
            "relayed": relayed,
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let spent = |usage: Usage| format!("{} tokens in {} model calls", usage.tokens(), usage.calls);
    let rows = [
        ("Model", model.unwrap_or_else(|| "none; run `xclaw setup`".into())),
        ("Fallback", fallback.unwrap_or_else(|| "none".into())),
        ("Store", settings.storage.name().into()),
        (
            "Queue",
            format!(
                "{} waiting, {} in flight, {} dead",
                queue.waiting, queue.in_flight, queue.dead
            ),
        ),
        ("Pushes", format!("{} waiting, {} in flight", pushes.waiting, pushes.in_flight)),
        ("Tasks", format!("{active} active, {paused} paused for {}", owner.id())),
        ("Usage", format!("{}: {} by {}", status.today, spent(status.owner_usage), owner.id())),
        ("", format!("{}: {} in all", status.today, spent(status.total_usage))),
        ("Sources", sources.join(", then ") + if relayed { ", through the relay" } else { "" }),
    ];
    for (name, value) in rows {
        output::line(&format!("{name:<10}{value}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
