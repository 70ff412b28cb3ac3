//! The `xclaw` binary.

mod analyze;
mod approval;
mod args;
mod attachments;
mod backtest;
mod chat;
mod completions;
mod cron;
mod doctor;
mod eval;
mod files;
mod health;
mod import;
#[cfg(unix)]
mod keyboard;
mod ledger;
mod moving;
mod open;
mod output;
mod pack;
mod report;
mod setup;
mod signals;
mod skill;
mod start;
mod status;
mod tokens;
mod tool;
mod user;
mod workspace;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command, ToolCommand};

fn main() -> ExitCode {
    xclaw_files::serve_as_reader_if_asked();
    // Windows gives the main thread 1 MiB of stack, where Linux gives 8.
    match std::thread::Builder::new().name("xclaw".into()).stack_size(8 << 20).spawn(execute) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => execute(),
    }
}

fn execute() -> ExitCode {
    let cli = Cli::parse();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A read of standard input cannot be cancelled, and must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        // `xclaw … | head` is not a failure.
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(Cli { config, command }: Cli) -> anyhow::Result<ExitCode> {
    let config = config.as_path();
    match command {
        Command::Start => start::run(config).await,
        Command::Setup(options) => setup::run(config, options).await,
        Command::Doctor(options) => doctor::run(config, options).await,
        Command::Status(whose) => status::run(config, &whose).await,
        Command::Skill { command, json } => skill::run(config, command, json).await,
        Command::User { command, json } => user::run(config, command, json).await,
        Command::Chat(options) => chat::run(config, options).await,
        Command::Tool(ToolCommand::List { format, json, workspace }) => {
            tool::list(&workspace.open(config).await?, format, json).await
        }
        Command::Tool(ToolCommand::Run { name, arguments, whose, workspace }) => {
            tool::run(config, &name, arguments.as_deref(), &whose, &workspace).await
        }
        Command::Mcp { chat_id } => tool::serve(config, &chat_id).await,
        Command::Cron(command) => cron::run(config, command).await,
        Command::Ledger(command) => ledger::run(config, command).await,
        Command::Import(command) => import::run(config, command).await,
        Command::Export(options) => moving::export(config, options).await,
        Command::Pack { folder } => pack::run(config, &folder).await,
        Command::Restore(options) => moving::restore(config, options).await,
        Command::Delete(options) => moving::delete(config, options).await,
        Command::Analyze(options) => analyze::run(config, options).await,
        Command::Backtest(options) => backtest::run(config, *options).await,
        Command::Report(options) => report::run(config, options).await,
        Command::Eval(options) => eval::run(config, options).await,
        Command::Health => health::run(config).await,
        Command::Completions { shell } => completions::run(shell),
        Command::Quote { symbols, market, whose } => {
            tool::quote(config, symbols, market, &whose).await
        }
    }
}
