//! Where messages come from: a line editor, or a pipe.

use std::io::{IsTerminal, stderr, stdin};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Split, Stdin};
use xclaw_core::limits::MESSAGE_BYTES;
use xclaw_core::{OwnerId, Settings, text};

use super::history::History;

const SILENT_PIPE: Duration = Duration::from_secs(3);

pub(super) enum Lines {
    Typed(History),
    Piped(Split<BufReader<Stdin>>),
}

impl Lines {
    pub(super) fn open(settings: &Settings, owner: &OwnerId) -> Self {
        match stdin().is_terminal() {
            true => Self::Typed(History::of(settings, owner)),
            false => Self::Piped(BufReader::new(tokio::io::stdin()).split(b'\n')),
        }
    }

    pub(super) async fn next(&mut self) -> Result<Option<String>> {
        match self {
            Self::Typed(history) => {
                // SIGTERM ends the process while the editor has the terminal in raw mode.
                #[cfg(unix)]
                let _modes = crate::keyboard::Modes::keep(stdin())?;
                let history = history.clone();
                tokio::task::spawn_blocking(move || edit(&history)).await?
            }
            Self::Piped(lines) => {
                let Some(line) = lines.next_segment().await? else { return Ok(None) };
                let line = text::decode(&line).context("the line is not UTF-8 or GBK text")?;
                Ok(Some(line.into_owned()))
            }
        }
    }
}

/// Each line has an editor of its own, which leaves the signals to the answer that follows.
fn edit(history: &History) -> Result<Option<String>> {
    let config = Config::builder().behavior(Behavior::PreferTerm);
    let config = config.max_history_size(History::LINES)?.build();
    let mut editor = DefaultEditor::with_config(config)?;
    history.load(&mut editor);
    eprintln!();
    loop {
        match editor.readline("> ") {
            Ok(line) => {
                history.add(&mut editor, &line);
                return Ok(Some(line));
            }
            Err(ReadlineError::Eof) => return Ok(None),
            Err(ReadlineError::Interrupted) => eprintln!("/exit or Ctrl-D leaves."),
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                eprintln!("error: that was not UTF-8; set the terminal's encoding to it");
            }
            Err(error) => return Err(error).context("cannot read from the terminal"),
        }
    }
}

/// `message`, followed by whatever is piped in.
pub(super) async fn with_piped(message: String) -> Result<String> {
    if stdin().is_terminal() {
        return Ok(message);
    }
    let mut bytes = Vec::new();
    {
        let mut pipe = tokio::io::stdin().take(MESSAGE_BYTES as u64 + 1);
        let reading = pipe.read_to_end(&mut bytes);
        tokio::pin!(reading);
        let read = match tokio::time::timeout(SILENT_PIPE, &mut reading).await {
            Ok(read) => read,
            Err(_) => {
                if stderr().is_terminal() {
                    eprintln!("Waiting for standard input to end; `< /dev/null` goes without it.");
                }
                reading.await
            }
        };
        read.context("cannot read standard input")?;
    }
    let limit = MESSAGE_BYTES >> 10;
    ensure!(bytes.len() <= MESSAGE_BYTES, "standard input is over {limit} KiB; use --attach");
    let piped = text::decode(&bytes).filter(|text| !text.contains('\0'));
    let piped = piped.context("standard input is not UTF-8, UTF-16 or GBK text; use --attach")?;
    let piped = piped.replace("\r\n", "\n");
    Ok(match piped.trim_end() {
        "" => message,
        piped => format!("{message}\n\n{piped}"),
    })
}
