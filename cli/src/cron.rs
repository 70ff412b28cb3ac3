//! `xclaw cron`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Error, Result, ensure};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use xclaw_core::repo::tasks::Trigger;
use xclaw_finance::{Calendar, Market};
use xclaw_jobs::Rule;

use crate::args::Whose;
use crate::{open, output, tool};

#[derive(Subcommand)]
pub(crate) enum CronCommand {
    /// List the tasks, with their next and recent runs
    List {
        /// Also those that have ended
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        whose: Whose,
    },
    /// Add a task
    Add(Box<NewTask>),
    /// Cancel a task
    Cancel(Which),
    /// Pause a task
    Pause(Which),
    /// Resume a paused task
    Resume(Which),
    /// Queue a run for the server now, whatever the day
    Run(Which),
    /// Print the times at which an expression fires
    Preview(Preview),
}

#[derive(Args, Serialize)]
pub(crate) struct NewTask {
    /// What to ask the assistant, or the text of a reminder
    prompt: String,
    /// Minute, hour, day, month and weekday, as in Unix
    #[arg(long = "cron", value_name = "EXPR", required_unless_present = "run_once_at")]
    cron_expression: Option<String>,
    /// Run once, at "YYYY-MM-DD HH:MM" or an RFC 3339 time
    #[arg(long = "at", value_name = "TIME", conflicts_with = "cron_expression")]
    run_once_at: Option<String>,
    /// Its name; by default the start of the prompt
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    days: Days,
    /// Send the prompt as it is, with no model
    #[arg(long)]
    remind_only: bool,
    /// Treat the prompt as a checklist, and stay silent when there is nothing to say
    #[arg(long)]
    heartbeat: bool,
    /// Report to this push target
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    whose: Whose,
}

#[derive(Args, Serialize)]
struct Days {
    /// An IANA zone; by default the configured one
    #[arg(long, value_name = "TZ")]
    timezone: Option<String>,
    /// Only on this market's trading days
    #[arg(long, value_name = "CN|HK|US", value_parser = market)]
    trading_days: Option<Market>,
}

#[derive(Args)]
pub(crate) struct Which {
    /// The task's number
    id: u32,
    #[command(flatten)]
    whose: Whose,
}

#[derive(Args)]
pub(crate) struct Preview {
    /// Minute, hour, day, month and weekday, as in Unix
    #[arg(value_name = "EXPR")]
    expression: String,
    /// Start after this time, and not now
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    #[command(flatten)]
    days: Days,
    /// How many times to print
    #[arg(short, default_value_t = 5)]
    n: usize,
    /// Print each time as a JSON string
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(config: &Path, command: CronCommand) -> Result<ExitCode> {
    let one = |tool, Which { id, whose }| (tool, json!({ "task_id": id }), whose);
    let (tool, args, whose) = match command {
        CronCommand::List { all, whose } => {
            ("list_scheduled_tasks", json!({ "include_finished": all }), whose)
        }
        CronCommand::Add(mut new) => {
            new.description
                .get_or_insert_with(|| xclaw_core::text::abridge(&new.prompt, 30).into());
            ("schedule_task", json!(new), new.whose)
        }
        CronCommand::Cancel(which) => one("cancel_scheduled_task", which),
        CronCommand::Pause(which) => one("pause_scheduled_task", which),
        CronCommand::Resume(which) => one("resume_scheduled_task", which),
        CronCommand::Run(which) => one("run_scheduled_task", which),
        CronCommand::Preview(options) => return preview(config, options).await,
    };
    tool::run_each(
        &crate::open::quietly(config).await?,
        tool,
        vec![serde_json::from_value(args)?],
        &whose,
    )
    .await
}

async fn preview(config: &Path, options: Preview) -> Result<ExitCode> {
    let Preview { expression, from, days: Days { timezone, trading_days }, n, json } = options;
    let settings = open::config(config).await?.settings;
    let zone =
        timezone.map_or(Ok(settings.timezone), |name| Rule::zone(&name)).map_err(Error::msg)?;
    let from = from.map_or(Ok(Timestamp::now()), |from| {
        Rule::time(&from, &zone)
            .or_else(|why| Rule::time(&format!("{from} 00:00"), &zone).or(Err(why)))
    });
    let trigger =
        Trigger::Cron { expression, zone: zone.iana_name().unwrap_or("UTC").into(), trading_days };
    let (rule, calendar) =
        (Rule::read(&trigger).map_err(Error::msg)?, Calendar::new(settings.market.closures));
    let mut times = rule.after(from.map_err(Error::msg)?, &calendar).peekable();
    ensure!(times.peek().is_some(), "none of its times falls on a trading day");
    for time in times.take(n) {
        let time = time.display_with_offset(zone.to_offset(time)).to_string();
        if json { output::json(&Value::from(time))? } else { output::line(&time)? }
    }
    Ok(ExitCode::SUCCESS)
}

fn market(text: &str) -> Result<Market, serde_json::Error> {
    serde_json::from_value(text.to_uppercase().into())
}
