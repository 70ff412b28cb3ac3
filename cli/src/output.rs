//! Writing results to standard output.

use std::io::{self, Write};
use std::process::ExitCode;

/// Text from a model or a source must not be able to drive the terminal.
pub(crate) fn inert(text: &str) -> String {
    text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

/// Prints at once. Unlike `print!`, it does not panic when the reader has gone.
pub(crate) fn text(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(inert(text).as_bytes())?;
    stdout.flush()
}

pub(crate) fn line(line: &str) -> io::Result<()> {
    text(&format!("{line}\n"))
}

pub(crate) fn json(value: &serde_json::Value) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{value}")
}

pub(crate) fn exit_code(ok: bool) -> ExitCode {
    if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
