//! Asking the person at the terminal, whatever standard input is.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

const CTRL_C: u8 = 3;
/// A blocking read could not be given up when its turn ends, and would take the next message.
const POLL: Duration = Duration::from_millis(20);

/// Puts a terminal's modes back when it is dropped.
pub(crate) struct Modes<T: AsFd> {
    terminal: T,
    before: Termios,
}

impl<T: AsFd> Modes<T> {
    pub(crate) fn keep(terminal: T) -> io::Result<Self> {
        Ok(Self { before: termios::tcgetattr(&terminal)?, terminal })
    }
}

impl<T: AsFd> Drop for Modes<T> {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.before);
    }
}

/// The line that is typed after `prompt` is shown. Ctrl-C and Ctrl-D give an empty one.
pub(crate) async fn ask(prompt: &str) -> io::Result<String> {
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = File::from(rustix::fs::open("/dev/tty", flags, Mode::empty())?);
    let modes = Modes::keep(&terminal)?;
    let mut asking = modes.before.clone();
    // Ctrl-C ends the line. As a signal it would stop the turn with the call's outcome unknown.
    asking.local_modes.remove(LocalModes::ISIG);
    asking.local_modes.insert(LocalModes::ICANON | LocalModes::ECHO);
    asking.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
    termios::tcsetattr(&terminal, OptionalActions::Drain, &asking)?;
    termios::tcflush(&terminal, termios::QueueSelector::IFlush)?;
    eprint!("{prompt}");

    let mut line = vec![0; 4096];
    let read = loop {
        match (&terminal).read(&mut line) {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                tokio::time::sleep(POLL).await;
            }
            read => break read?,
        }
    };
    line.truncate(read);
    if line.last() != Some(&b'\n') {
        eprintln!();
        line.clear();
    }
    Ok(String::from_utf8_lossy(&line).trim().to_owned())
}
