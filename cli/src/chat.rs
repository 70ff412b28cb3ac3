//! `xclaw chat`: the assistant in a terminal or a pipe.

use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::mpsc;
use xclaw_agent::{Event, Progress, Status};
use xclaw_app::{App, Inbound};
use xclaw_core::repo::files::Attachment;
use xclaw_core::{OwnerId, text};

use crate::args::Chat;
use crate::signals::{Signal, Signals};
use crate::{attachments, output};

struct Terminal {
    app: App,
    owner: OwnerId,
    options: Chat,
    signals: Signals,
    /// For the next message.
    files: Vec<Attachment>,
}

pub(crate) async fn run(config: &Path, mut options: Chat) -> Result<ExitCode> {
    let app = options.workspace.open(config).await?;
    let owner = options.whose.owner(app.settings())?;
    text::check_name(&options.conversation).map_err(|why| anyhow!("--conversation {why}"))?;
    let message = options.message.take();
    let mut files = Vec::new();
    for path in &options.attach {
        files.push(attachments::upload(&app, &owner, path).await?);
    }
    let mut terminal = Terminal { app, owner, options, signals: Signals::catch()?, files };
    let ok = match message {
        Some(message) => terminal.send(message).await? == Status::Completed,
        None => terminal.converse().await?,
    };
    Ok(output::exit_code(ok))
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
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        let mut ok = true;
        loop {
            if interactive {
                eprint!("\n> ");
            }
            let line = tokio::select! {
                line = lines.next_segment() => line?,
                _ = self.signals.next() => None,
            };
            let Some(line) = line else { return Ok(ok) };
            let status = match text::decode(&line).as_deref().map(str::trim) {
                Some("") => continue,
                Some("/exit" | "/quit") => return Ok(ok),
                Some(line) if line.starts_with("/attach ") => self.attach(line).await,
                Some(message) => self.send(message.to_owned()).await,
                None => Err(anyhow!("the line is not UTF-8 or GBK text")),
            };
            match status {
                Ok(Status::Running) => return Ok(false),
                Ok(status) => ok &= interactive || status == Status::Completed,
                Err(error) if interactive => eprintln!("error: {error:#}"),
                Err(error) => return Err(error),
            }
        }
    }

    /// A terminal puts quotes around a file that is dragged into it.
    async fn attach(&mut self, line: &str) -> Result<Status> {
        let path = Path::new(line.trim_start_matches("/attach").trim().trim_matches(['"', '\'']));
        self.files.push(attachments::upload(&self.app, &self.owner, path).await?);
        eprintln!("It goes with your next message.");
        Ok(Status::Completed)
    }

    /// [`Status::Running`] means that the process was told to end, and has queued the rest of the turn.
    async fn send(&mut self, message: String) -> Result<Status> {
        let Self { app, owner, options, signals, files } = self;
        let files = std::mem::take(files);
        let inbound =
            Inbound::with_files(owner.clone(), &options.conversation, message, None, files)?;
        let (sender, mut events) = mpsc::unbounded_channel();
        let json = options.whose.json;
        let answering = app.chat(inbound.clone(), (!json).then_some(sender));
        tokio::pin!(answering);

        let mut line_open = false;
        let progress = loop {
            tokio::select! {
                biased;
                Some(event) = events.recv() => show(&event, &mut line_open)?,
                progress = &mut answering => break progress?,
                signal = signals.next() => match signal {
                    Signal::Interrupt => drop(app.cancel(&inbound).await?),
                    Signal::Terminate => app.shut_down(Duration::ZERO).await,
                },
            }
        };
        while let Ok(event) = events.try_recv() {
            show(&event, &mut line_open)?;
        }
        if line_open {
            output::line("")?;
        }

        let Progress::Ended(ending) = progress else {
            eprintln!("The turn is saved and queued; `xclaw start` will finish it.");
            return Ok(Status::Running);
        };
        if json {
            output::json(
                &json!({ "chat_id": app.settings().web.chat_id(owner), "status": ending.status(), "reply": ending.reply }),
            )?;
        } else if ending.failure().is_some() {
            bail!("{}", output::inert(&ending.reply));
        }
        attachments::offer(app, &options.whose, &ending.attachments).await?;
        Ok(ending.status())
    }
}

/// The answer goes to standard output, and the steps towards it to standard error.
fn show(event: &Event, line_open: &mut bool) -> std::io::Result<()> {
    let gap = if *line_open { "\n" } else { "" };
    let step = match event {
        Event::Text { text } => {
            *line_open = true;
            return output::text(text);
        }
        Event::Plan(plan) => {
            eprintln!("{gap}  {}", output::inert(&plan.to_string()).replace('\n', "\n  "));
            return Ok(());
        }
        Event::ToolCall { name, arguments, .. } => {
            format!("{name} {}", Value::Object(arguments.clone()))
        }
        Event::ToolResult { name, outcome, .. } if !outcome.ok => {
            format!("{name} failed: {}", outcome.text)
        }
        _ => return Ok(()),
    };
    eprintln!(
        "{gap}· {}",
        output::inert(&text::abridge(step.lines().next().unwrap_or_default(), 160))
    );
    Ok(())
}
