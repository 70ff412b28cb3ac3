//! `xclaw doctor`: what works, what does not, and what to do about it.

mod selfcheck;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use xclaw_app::diagnosis::Source;
use xclaw_app::{App, Config, diagnosis};
use xclaw_core::settings::{ModelSettings, Provider};
use xclaw_core::{Settings, SystemClock};

use crate::status::describe;
use crate::{open, output};

/// Shorter tokens can be guessed: the rate limit slows refusals, and does not lock anyone out.
const SAFE_TOKEN_LENGTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grade {
    Ok,
    Warn,
    Fail,
}

#[derive(Default)]
struct Report {
    failed: bool,
}

impl Report {
    fn add(&mut self, grade: Grade, subject: &str, finding: &str) -> Result<()> {
        self.failed |= grade == Grade::Fail;
        let mark = match grade {
            Grade::Ok => "ok",
            Grade::Warn => "warn",
            Grade::Fail => "FAIL",
        };
        Ok(output::line(&format!("{mark:<6}{subject:<10}{finding}"))?)
    }
}

pub(crate) async fn run(config: &Path, online: bool) -> Result<ExitCode> {
    let mut report = Report::default();
    let all = match open::config(config).await {
        Ok(all) => all,
        Err(error) => {
            report.add(Grade::Fail, "settings", &format!("{error:#}"))?;
            return Ok(ExitCode::FAILURE);
        }
    };
    let settings = &all.settings;
    let origin = if config.exists() { config.display().to_string() } else { "the defaults".into() };
    report.add(Grade::Ok, "settings", &format!("read from the environment and {origin}"))?;
    for warning in &settings.warnings {
        report.add(Grade::Warn, "settings", warning)?;
    }
    check_access(&mut report, settings)?;
    check_storage(&mut report, &all, online).await?;
    selfcheck::run(&mut report).await?;
    for model in std::iter::once(&settings.model).chain(&settings.fallback_model) {
        check_model(&mut report, model, settings, online).await?;
    }
    check_channels(&mut report, &all, online).await?;
    if online {
        for (source, outcome) in diagnosis::check_sources(settings).await {
            // Many networks cannot reach the last resorts, and quotes work without them.
            let needed = matches!(source, Source::Tencent | Source::Sina);
            match outcome {
                Ok(()) => report.add(Grade::Ok, source.id(), "gave a quote")?,
                Err(why) => {
                    let advice = "if it blocks this network, set `market_relay_url`";
                    report.add(
                        if needed { Grade::Fail } else { Grade::Warn },
                        source.id(),
                        &format!("{}; {advice}", settings.redactor.redact(&why)),
                    )?;
                }
            }
        }
    } else {
        output::line(
            "Nothing was called. `xclaw doctor --online` tries the model, the MCP servers, the chat platforms and the sources of quotes.",
        )?;
    }
    Ok(output::exit_code(!report.failed))
}

fn check_access(report: &mut Report, settings: &Settings) -> Result<()> {
    let (grade, finding) = match &settings.web.auth_token {
        Some(token) if token.expose().len() < SAFE_TOKEN_LENGTH => (
            Grade::Warn,
            "`web_auth_token` is short enough to guess; use 16 random characters or more",
        ),
        Some(_) => (Grade::Ok, "the API needs `web_auth_token`"),
        None if settings.web.allow_unauthenticated => (
            Grade::Warn,
            "`allow_unauthenticated` lets anyone who reaches the port read every chat",
        ),
        None => (
            Grade::Ok,
            "no token is set: loopback serves this machine only; any other address, or a webhook, brings a generated token",
        ),
    };
    report.add(grade, "access", finding)
}

async fn check_storage(report: &mut Report, config: &Config, online: bool) -> Result<()> {
    let settings = &config.settings;
    let checked = async {
        let app = App::new(config.clone(), open::ports(settings).await?, Arc::new(SystemClock));
        app.check_store().await?;
        anyhow::Ok((app.queue_depth().await?.dead, app))
    };
    let (dead, app) = match checked.await {
        Ok(found) => found,
        Err(error) => return report.add(Grade::Fail, "store", &format!("{error:#}")),
    };
    let place = match &settings.storage.aws {
        Some(aws) => format!("table {}", aws.table),
        None => settings.storage.data_dir.display().to_string(),
    };
    report.add(
        Grade::Ok,
        "store",
        &format!("{} in {place} takes writes", settings.storage.name()),
    )?;
    if dead > 0 {
        report.add(
            Grade::Warn,
            "queue",
            &format!("{dead} messages were given up; the log says why"),
        )?;
    }
    let (strategies, problems) = app.check_strategies().await;
    for problem in problems {
        report.add(Grade::Warn, "strategy", &problem)?;
    }
    report.add(Grade::Ok, "strategy", &format!("{strategies} loaded"))?;
    check_mcp_servers(report, &app, online).await?;
    let tools = app.tools().await;
    for warning in tools.warnings() {
        report.add(Grade::Warn, "tools", warning)?;
    }
    report.add(Grade::Ok, "tools", &format!("{} enabled", tools.definitions().count()))
}

async fn check_mcp_servers(report: &mut Report, app: &App, online: bool) -> Result<()> {
    let servers = app.mcp_servers();
    if online {
        servers.refresh().await;
    }
    // Or counting the tools would call them.
    servers.close();
    for server in servers.health().await {
        let (grade, finding) = match (server.fault, server.tools) {
            (Some(why), _) => (Grade::Fail, format!("did not list its tools: {why}")),
            (None, Some(tools)) if online => (Grade::Ok, format!("listed {tools} tools")),
            (None, Some(tools)) => (Grade::Ok, format!("had {tools} tools when it last answered")),
            (None, None) => (Grade::Warn, "has not listed its tools yet".into()),
        };
        report.add(grade, "mcp", &format!("`{}` {finding}", server.name))?;
    }
    Ok(())
}

async fn check_channels(report: &mut Report, config: &Config, online: bool) -> Result<()> {
    for channel in config.channels.enabled() {
        let name = channel.name();
        let way = if channel.uses_socket() {
            "a long connection".into()
        } else {
            format!("/webhook/{name}")
        };
        report.add(Grade::Ok, name, &format!("takes messages through {way}"))?;
        if online {
            match channel.check().await {
                Ok(finding) => report.add(Grade::Ok, name, &finding)?,
                Err(error) => {
                    report.add(
                        Grade::Fail,
                        name,
                        &config.settings.redactor.redact(&error.to_string()),
                    )?;
                }
            }
        }
    }
    Ok(())
}

async fn check_model(
    report: &mut Report,
    model: &ModelSettings,
    settings: &Settings,
    online: bool,
) -> Result<()> {
    let name = describe(model);
    if !model.is_configured() {
        let grade = if online { Grade::Fail } else { Grade::Warn };
        return report.add(
            grade,
            "model",
            "none is configured; run `xclaw setup`, or set `api_key`",
        );
    }
    if model.provider == Provider::Ollama {
        let advice = "Ollama silently drops what does not fit its context, 4k by default: raise OLLAMA_CONTEXT_LENGTH, and keep `max_context_tokens` below it";
        report.add(Grade::Warn, "model", advice)?;
    }
    if !online {
        return report.add(Grade::Ok, "model", &format!("{name} is configured"));
    }
    match diagnosis::check_model(model, &settings.redactor).await {
        Ok(()) => report.add(Grade::Ok, "model", &format!("{name} answered")),
        Err(error) => {
            report.add(Grade::Fail, "model", &format!("{name}: {error}. {}", error.user_message()))
        }
    }
}
