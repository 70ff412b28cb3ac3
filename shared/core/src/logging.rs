//! Log set-up. Logs go to standard error, and every line passes the redactor.

use std::io::{self, Write};
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock};

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::Redactor;

type Copier = Box<dyn Fn(&str) + Send + Sync>;

static REDACTOR: LazyLock<RwLock<Redactor>> = LazyLock::new(RwLock::default);
static COPIER: OnceLock<Copier> = OnceLock::new();

/// How a log line is written.
#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

/// Installs the process's logger. A second call only adds its secrets.
pub fn init(format: Format, level: Level, redactor: Redactor) {
    conceal(&redactor);
    // Libraries log request bodies and headers at their finer levels, so `level` is for our crates.
    let filter = Targets::new().with_target("xclaw", level).with_default(level.min(Level::WARN));
    // The MCP SDK logs each dialect that it tried in vain as an error, with the server's URL.
    let filter = filter.with_target("rmcp", LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer().with_writer(|| Redacted);
    let registry = tracing_subscriber::registry().with(filter);
    let _ = match format {
        Format::Text => registry.with(lines.with_target(false)).try_init(),
        Format::Json => registry.with(lines.json().flatten_event(true)).try_init(),
    };
}

/// Blanks these secrets too, from now on.
pub fn conceal(more: &Redactor) {
    let mut known = REDACTOR.write().unwrap_or_else(PoisonError::into_inner);
    *known = known.and(more);
}

/// Hands each redacted line to `copier` as well, which must not log. A second call changes nothing.
pub fn copy_to(copier: impl Fn(&str) + Send + Sync + 'static) {
    COPIER.get_or_init(|| Box::new(copier));
}

struct Redacted;

impl Write for Redacted {
    // The formatter hands over one whole line per call, so a secret is never split between calls.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        let text = REDACTOR.read().unwrap_or_else(PoisonError::into_inner).redact(&text);
        if let Some(copier) = COPIER.get() {
            copier(&text);
        }
        io::stderr().write_all(text.as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
