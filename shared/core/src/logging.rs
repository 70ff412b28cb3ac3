//! Log set-up. Logs go to standard error, and every line passes the redactor.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::Redactor;

/// How a log line is written.
#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

/// Installs the process's logger. A second call changes nothing.
pub fn init(format: Format, level: Level, redactor: Redactor) {
    // Libraries log request bodies and headers at their finer levels, so `level` is for our crates.
    let filter = Targets::new().with_target("xclaw", level).with_default(level.min(Level::WARN));
    // The MCP SDK logs each dialect that it tried in vain as an error, with the server's URL.
    let filter = filter.with_target("rmcp", LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer().with_writer(move || Redacted(redactor.clone()));
    let registry = tracing_subscriber::registry().with(filter);
    let _ = match format {
        Format::Text => registry.with(lines.with_target(false)).try_init(),
        Format::Json => registry.with(lines.json().flatten_event(true)).try_init(),
    };
}

struct Redacted(Redactor);

impl Write for Redacted {
    // The formatter hands over one whole line per call, so a secret is never split between calls.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(self.0.redact(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
