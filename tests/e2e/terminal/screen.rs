//! The product in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};
use tokio::process::Child;
use tokio::sync::mpsc;
use xclaw_testkit::product::Product;

const PATIENCE: Duration = Duration::from_secs(60);
/// The editor asks for bracketed paste once it has the keyboard.
const EDITING: &str = "\u{1b}[?2004h";

pub(super) struct Screen {
    child: Child,
    keys: File,
    output: mpsc::UnboundedReceiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Screen {
    pub(super) fn open(product: &Product, args: &[&str]) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keys = File::from(pty::openpt(flags).unwrap());
        pty::grantpt(&keys).unwrap();
        pty::unlockpt(&keys).unwrap();
        let size = Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&keys, size).unwrap();
        let name = pty::ptsname(&keys, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let end = || rustix::fs::open(name.as_c_str(), flags, Mode::empty()).unwrap();

        let mut command = product.command("setsid");
        command.args(["--ctty", env!("CARGO_BIN_EXE_xclaw")]).args(args).env("TERM", "xterm");
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let (sender, output) = mpsc::unbounded_channel();
        let mut reader = keys.try_clone().unwrap();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(read @ 1..) = reader.read(&mut chunk) {
                let _ = sender.send(chunk[..read].to_vec());
            }
        });
        Self { child, keys, output, unread: Vec::new() }
    }

    pub(super) fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for `text`, and returns all that came since the last wait, up to its end.
    pub(super) async fn shows(&mut self, text: &str) -> String {
        loop {
            if let Some(at) = self.unread.windows(text.len()).position(|it| it == text.as_bytes()) {
                let read: Vec<_> = self.unread.drain(..at + text.len()).collect();
                return String::from_utf8_lossy(&read).into_owned();
            }
            match tokio::time::timeout(PATIENCE, self.output.recv()).await {
                Ok(Some(chunk)) => self.unread.extend(chunk),
                _ => panic!("{text:?} never came: {:?}", String::from_utf8_lossy(&self.unread)),
            }
        }
    }

    /// Types at the next prompt.
    pub(super) async fn types(&mut self, keys: &str) {
        self.shows(EDITING).await;
        self.press(keys);
    }

    pub(super) async fn asks(&mut self, line: &str, reply: &str) -> String {
        self.types(&format!("{line}\r")).await;
        self.shows(reply).await
    }

    pub(super) async fn leaves(mut self) {
        self.types("\u{4}").await;
        assert!(self.succeeds().await);
    }

    pub(super) async fn succeeds(mut self) -> bool {
        tokio::time::timeout(PATIENCE, self.child.wait()).await.unwrap().unwrap().success()
    }
}
