//! `xclaw doctor`: what works, what does not, and what to do about it.

mod remote;
mod selfcheck;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use reqwest::Url;
use xclaw_app::doctor::{Depth, Finding, Grade};
use xclaw_app::{App, Config};
use xclaw_core::SystemClock;

use crate::{open, output};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also call the models, MCP servers, chat platforms, data sources and search providers
    #[arg(long)]
    online: bool,
    /// Run the checks inside the deployment at this address, with `web_auth_token` from the settings
    #[arg(long, value_name = "URL", requires = "online")]
    url: Option<Url>,
}

#[derive(Default)]
struct Report {
    failed: bool,
}

impl Report {
    fn add(&mut self, grade: Grade, subject: &str, text: &str) -> Result<()> {
        self.show(&Finding::new(grade, subject, text))
    }

    fn show(&mut self, Finding { grade, subject, text, advice }: &Finding) -> Result<()> {
        self.failed |= *grade == Grade::Fail;
        let mark = match grade {
            Grade::Ok => "ok",
            Grade::Warn => "warn",
            Grade::Fail => "FAIL",
        };
        output::line(&format!("{mark:<6}{subject:<10}{text}"))?;
        if let Some(advice) = advice {
            output::line(&format!("{:<16}-> {advice}", ""))?;
        }
        Ok(())
    }
}

pub(crate) async fn run(file: &Path, options: Options) -> Result<ExitCode> {
    let mut report = Report::default();
    match (open::config(file).await, options.url) {
        (Err(error), _) => report.add(Grade::Fail, "settings", &format!("{error:#}"))?,
        (Ok(config), Some(url)) => {
            let findings = remote::examine(&url, &config.settings).await?;
            output::line(&format!("Checked from inside {url}"))?;
            findings.iter().try_for_each(|finding| report.show(finding))?;
        }
        (Ok(config), None) => {
            let origin =
                if file.exists() { file.display().to_string() } else { "the defaults".into() };
            report.add(
                Grade::Ok,
                "settings",
                &format!("read from the environment and {origin}"),
            )?;
            examine(&mut report, config, options.online).await?;
            selfcheck::run(&mut report).await?;
            if !options.online {
                output::line(
                    "Nothing was called. `xclaw doctor --online` tries the models, the MCP servers, the chat platforms, the data sources and web search.",
                )?;
            }
        }
    }
    Ok(output::exit_code(!report.failed))
}

async fn examine(report: &mut Report, config: Config, online: bool) -> Result<()> {
    let app = match open::ports(&config.settings).await {
        Ok(ports) => App::new(config, ports, Arc::new(SystemClock)),
        Err(error) => {
            let text = format!("{error:#}. The checks of models, platforms and sources need it");
            return report.add(Grade::Fail, "store", &text);
        }
    };
    if !online {
        // Or counting the tools would call them.
        app.mcp_servers().close();
    }
    let depth = if online { Depth::Online { until: None } } else { Depth::Offline };
    let examination = Box::pin(app.examine(depth)).await;
    app.mcp_servers().close();
    examination.findings.iter().try_for_each(|finding| report.show(finding))
}
