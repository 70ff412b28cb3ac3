//! The command line.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, Parser, Subcommand, ValueEnum};
use xclaw_core::settings::Sources;
use xclaw_core::{Namespace, OwnerId, Principal, Settings};

/// An AI assistant for Chinese investors.
#[derive(Parser)]
#[command(name = "xclaw", version)]
pub(crate) struct Cli {
    /// The config file
    #[arg(long, global = true, env = "XCLAW_CONFIG", value_name = "FILE", default_value = Sources::DEFAULT_FILE)]
    pub config: PathBuf,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Serve the HTTP API and run queued turns
    #[command(visible_alias = "gateway")]
    Start,
    /// Choose a model, test its key and write the config file
    #[command(visible_alias = "onboard")]
    Setup(Setup),
    /// Check the settings and the store, or a running deployment
    Doctor(crate::doctor::Options),
    /// Show the queue, the tasks, today's usage and the sources
    Status(Whose),
    /// Chat in the terminal, or send one message
    #[command(visible_alias = "agent")]
    Chat(Chat),
    /// List tools, or run one with no model
    #[command(subcommand)]
    Tool(ToolCommand),
    /// Serve the tools to an MCP client over standard input and output
    Mcp {
        /// The owner, as in /api/chat
        #[arg(long, value_name = "ID", default_value = OwnerId::DEFAULT_CHAT_ID)]
        chat_id: String,
    },
    /// List, install or remove skills
    Skill {
        #[command(subcommand)]
        command: crate::skill::SkillCommand,
        /// Print JSON, one line for each result
        #[arg(long, global = true)]
        json: bool,
    },
    /// Add, list or revoke the users of multi-user mode
    User {
        #[command(subcommand)]
        command: crate::user::UserCommand,
        /// Print JSON, one line for each result
        #[arg(long, global = true)]
        json: bool,
    },
    /// Show quotes by code, name or pinyin
    Quote {
        /// For example 600519, 00700, AAPL, 茅台 or gzmt
        #[arg(required = true, value_name = "SYMBOL")]
        symbols: Vec<String>,
        /// Where to look when a symbol's own form does not decide
        #[arg(long, ignore_case = true, value_parser = ["CN", "HK", "US"])]
        market: Option<String>,
        #[command(flatten)]
        whose: Whose,
    },
    /// Manage scheduled tasks, or preview a cron expression
    #[command(subcommand)]
    Cron(crate::cron::CronCommand),
    /// Export the ledger of trades
    #[command(subcommand)]
    Ledger(crate::ledger::LedgerCommand),
    /// Backtest a strategy on a security's daily bars, or on a file of them
    Backtest(Box<crate::backtest::Options>),
    /// Analyse the holdings and the watchlist; --save keeps the page with its charts
    Report(crate::report::Options),
    /// Score the configured model on a set of tasks
    Eval(crate::eval::Options),
    /// Have the analysts judge a stock
    Analyze(crate::analyze::Options),
    /// Bring data in from elsewhere
    #[command(subcommand)]
    Import(crate::import::ImportCommand),
    /// Write everyone's data, or one owner's, to a file
    Export(crate::moving::Export),
    /// For infra/deploy: copy the skills, strategies and persona, and print the settings as JSON
    #[command(hide = true)]
    Pack {
        /// A folder to create for the files
        folder: PathBuf,
    },
    /// Add the data of an export to this store
    Restore(crate::moving::Restore),
    /// Delete all of an owner's data
    Delete(crate::moving::Delete),
    /// Succeed if the server that the settings name is answering
    Health,
    /// Print a shell's script for completing commands and options
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub(crate) enum ToolCommand {
    /// List the enabled tools
    List {
        /// Print their definitions as JSON, in this format
        #[arg(long)]
        format: Option<Format>,
        /// The same as --format anthropic
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        workspace: crate::workspace::Options,
    },
    /// Run a tool
    Run {
        /// The tool's name
        name: String,
        /// Its arguments as a JSON object, or - to read them from standard input
        #[arg(value_name = "JSON")]
        arguments: Option<String>,
        #[command(flatten)]
        workspace: crate::workspace::Options,
        #[command(flatten)]
        whose: Whose,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Openai,
    Mcp,
    Anthropic,
}

#[derive(Args)]
pub(crate) struct Setup {
    /// The model's endpoint, for a gateway or another region
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Write the file without calling the model
    #[arg(long)]
    pub no_test: bool,
}

#[derive(Args)]
pub(crate) struct Chat {
    /// Send this one message, followed by any piped input, and exit
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Add this file to the owner's files, and send it with the first message; may be repeated
    #[arg(short, long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    /// Which of the owner's conversations to continue or open [default: main, or a new one in a workspace]
    #[arg(long, value_name = "NAME")]
    pub conversation: Option<String>,
    #[command(flatten)]
    pub workspace: crate::workspace::Options,
    #[command(flatten)]
    pub whose: Whose,
}

/// The options of every command that acts on someone's data.
#[derive(Args)]
pub(crate) struct Whose {
    /// The owner, as in /api/chat
    #[arg(long, value_name = "ID", default_value = OwnerId::DEFAULT_CHAT_ID)]
    chat_id: String,
    /// Print JSON, one line for each result
    #[arg(long)]
    pub json: bool,
    /// Write charts and other attachments into this folder
    #[arg(long, value_name = "FOLDER")]
    pub save: Option<PathBuf>,
}

impl Whose {
    pub(crate) fn owner(&self, settings: &Settings) -> anyhow::Result<OwnerId> {
        web_owner(&self.chat_id, settings)
    }
}

/// Whoever can run the command can read the data folder, and so may act for any web user.
pub(crate) fn web_owner(chat_id: &str, settings: &Settings) -> anyhow::Result<OwnerId> {
    let (web, administrator) = (&settings.web, Principal::administrator());
    let caller = match Namespace::split(chat_id) {
        Some((user, _))
            if web.multi_user_mode && web.namespace_of(&administrator).as_ref() != Some(&user) =>
        {
            Principal::user(&user)
        }
        _ => administrator,
    };
    web.owner(&caller, chat_id).map_err(|why| anyhow!("--chat-id {why}"))
}
