//! `xclaw tool`, and the commands that are short for one tool.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Map, Value, json};
use xclaw_agent::{ToolContext, ToolOutcome};
use xclaw_app::App;
use xclaw_core::text;

use crate::args::{Format, Whose, web_owner};
use crate::{attachments, open, output};

/// As many quotes as one request to a source can hold.
const AT_A_TIME: usize = 60;

pub(crate) async fn list(
    app: &xclaw_app::App,
    format: Option<Format>,
    json: bool,
) -> Result<ExitCode> {
    app.refresh_mcp_tools().await;
    let registry = app.tools().await;
    let tools = registry.definitions();
    match format.or(json.then_some(Format::Anthropic)) {
        Some(format) => output::json(&Value::from_iter(tools.map(|(tool, _)| match format {
            Format::Openai => tool.to_openai(),
            Format::Mcp => tool.to_mcp(),
            Format::Anthropic => json!(tool),
        })))?,
        None => {
            for (tool, risk) in tools {
                let risk = format!("{risk:?}").to_lowercase();
                output::line(&format!(
                    "{:<23} {risk:<8}{}",
                    tool.name,
                    tool.description.replace('\n', " ")
                ))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) async fn run(
    config: &Path,
    name: &str,
    arguments: Option<&str>,
    whose: &Whose,
    workspace: &crate::workspace::Options,
) -> Result<ExitCode> {
    let arguments = match arguments {
        Some("-") => {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes)?;
            text::decode(&bytes)
                .context("standard input is not UTF-8, UTF-16 or GBK text")?
                .into_owned()
        }
        given => given.unwrap_or("{}").to_owned(),
    };
    let arguments = serde_json::from_str(&arguments).map_err(|why| {
        anyhow!(r#"the arguments must be a JSON object such as '{{"symbol": "600519"}}': {why}"#)
    })?;
    let (app, opened) = workspace.open_both(config).await?;
    if let Some(opened) = opened.filter(|_| !app.registry().only_reads(name)) {
        workspace.warn_if_unconfined(&opened).await;
    }
    run_each(&app, name, vec![arguments], whose).await
}

/// `xclaw mcp`.
pub(crate) async fn serve(config: &Path, chat_id: &str) -> Result<ExitCode> {
    let app = open::quietly(config).await?;
    app.mcp_export(web_owner(chat_id, app.settings())?).serve_stdio().await?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) async fn quote(
    config: &Path,
    symbols: Vec<String>,
    market: Option<String>,
    whose: &Whose,
) -> Result<ExitCode> {
    let market = json!(market.map(|market| market.to_uppercase()));
    let calls = symbols.into_iter().map(|symbol| {
        Map::from_iter([("symbol".into(), symbol.into()), ("market".into(), market.clone())])
    });
    run_each(&open::quietly(config).await?, "stock_quote", calls.collect(), whose).await
}

pub(crate) async fn run_each(
    app: &xclaw_app::App,
    name: &str,
    calls: Vec<Map<String, Value>>,
    whose: &Whose,
) -> Result<ExitCode> {
    let context = ToolContext::of(whose.owner(app.settings())?, app.db().clone()).await?;
    if !app.has_tool(name).await {
        app.refresh_mcp_tools().await;
    }
    let mut outcomes =
        stream::iter(calls).map(|args| app.run_tool_in(&context, name, args)).buffered(AT_A_TIME);
    let (mut ok, mut gap) = (true, "");
    while let Some(outcome) = outcomes.try_next().await? {
        ok &= outcome.ok;
        show(app, whose, &outcome, gap).await?;
        gap = if outcome.ok { "\n" } else { gap };
    }
    Ok(output::exit_code(ok))
}

/// Prints a tool's result, with `gap` before its text.
pub(crate) async fn show(app: &App, whose: &Whose, outcome: &ToolOutcome, gap: &str) -> Result<()> {
    if whose.json {
        output::json(&json!(outcome))?;
    } else if outcome.ok {
        output::line(&format!("{gap}{}", outcome.text))?;
    } else {
        eprintln!("{}", output::inert(&outcome.text));
    }
    attachments::offer(app, whose, &outcome.attachments).await
}
