//! `xclaw chat`: the assistant in a terminal or a pipe.

mod commands;
mod conversations;
pub(crate) mod history;
mod input;
mod steps;
mod turn;

use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use xclaw_agent::Status;
use xclaw_app::{App, Inbound};
use xclaw_core::repo::files::Attachment;
use xclaw_core::{OwnerId, text};
use xclaw_workspace::Workspace;

use self::commands::Command;
use self::conversations::Conversations;
use self::input::Lines;
use crate::args::Chat;
use crate::signals::{Signal, Signals};
use crate::{attachments, output};

struct Terminal {
    app: App,
    owner: OwnerId,
    options: Chat,
    conversations: Conversations,
    signals: Signals,
    /// For the next message.
    files: Vec<Attachment>,
}

/// What a line came to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Ended(Status),
    Exit,
    /// The process was told to end in the middle of a turn.
    Terminated,
}

pub(crate) async fn run(config: &Path, options: Chat) -> Result<ExitCode> {
    let (app, workspace) = options.workspace.open_both(config).await?;
    let owner = options.whose.owner(app.settings())?;
    let named = options.conversation.clone();
    if let Some(name) = &named {
        text::check_name(name).map_err(|why| anyhow!("--conversation {why}"))?;
    }
    let conversations = Conversations::new(named, workspace.as_ref().map(Workspace::root));
    let mut files = Vec::new();
    for path in &options.attach {
        files.push(attachments::upload(&app, &owner, path).await?);
    }
    if let Some(workspace) = &workspace {
        options.workspace.warn_if_unconfined(workspace).await;
    }
    let message = match options.message.clone() {
        Some(command) if is_command(&owner, &command) => Some(command),
        Some(message) => Some(input::with_piped(message).await?),
        None => None,
    };
    let signals = Signals::catch()?;
    let mut terminal = Terminal { app, owner, options, conversations, signals, files };
    let ok = match message {
        Some(message) => matches!(
            terminal.take(message).await?,
            Outcome::Ended(Status::Completed) | Outcome::Exit
        ),
        None => terminal.converse().await?,
    };
    Ok(output::exit_code(ok))
}

fn is_command(owner: &OwnerId, line: &str) -> bool {
    Command::parse(line).is_some()
        || Inbound::new(owner.clone(), "", line.to_owned(), None).is_ok_and(|it| it.is_command())
}

impl Terminal {
    /// Answers each line of standard input. Returns whether none of them failed.
    async fn converse(&mut self) -> Result<bool> {
        let interactive = stdin().is_terminal();
        if interactive {
            eprintln!(
                "Ask a question, or type /help. Ctrl-C stops an answer; /exit or Ctrl-D leaves."
            );
        }
        let mut lines = Lines::open(self.app.settings(), &self.owner);
        let mut ok = true;
        loop {
            let Some(line) = self.next_line(&mut lines, interactive).await? else { return Ok(ok) };
            if line.trim().is_empty() {
                continue;
            }
            match self.take(line.trim().to_owned()).await {
                Ok(Outcome::Exit) => return Ok(ok),
                Ok(Outcome::Terminated) => return Ok(false),
                Ok(Outcome::Ended(status)) => ok &= interactive || status == Status::Completed,
                Err(error) if interactive => {
                    eprintln!("error: {}", output::inert(&format!("{error:#}")));
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn next_line(&mut self, lines: &mut Lines, interactive: bool) -> Result<Option<String>> {
        let reading = lines.next();
        tokio::pin!(reading);
        loop {
            tokio::select! {
                line = &mut reading => return line,
                // The editor reads Ctrl-C as a key, so this one was meant for the last answer.
                signal = self.signals.next() => if !interactive || signal == Signal::Terminate {
                    return Ok(None);
                },
            }
        }
    }

    async fn take(&mut self, line: String) -> Result<Outcome> {
        match Command::parse(&line) {
            Some(command) => self.obey(command).await,
            None => self.send(line).await,
        }
    }
}
