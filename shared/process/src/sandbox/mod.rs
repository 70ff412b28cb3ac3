//! A bubblewrap sandbox. It holds the system and the toolchains, read-only, and what it is given.

mod mounts;
mod system;
mod toolchains;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::OnceCell;

use self::mounts::Mounts;
use crate::Limits;

const ISOLATION: [&str; 5] =
    ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];
/// Their values may hold a password.
const PROXIES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
const PROBE: Limits = Limits { time: Duration::from_secs(20), output_bytes: 500 };

static BUBBLEWRAP: OnceCell<Result<PathBuf, String>> = OnceCell::const_new();
static SECRETS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// What one command may reach.
#[derive(Clone, Debug)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    folder: PathBuf,
    writable: Vec<PathBuf>,
    /// What is shown, and where.
    readable: Vec<(PathBuf, PathBuf)>,
    hidden: Vec<PathBuf>,
    network: bool,
}

impl Sandbox {
    /// One whose commands start in `folder` and may write there, or why this system has none.
    pub async fn around(folder: &Path) -> Result<Self, &'static str> {
        let bubblewrap = BUBBLEWRAP.get_or_init(probe).await.as_ref().map_err(String::as_str)?;
        Ok(Self::new(bubblewrap, folder))
    }

    /// Hides `path` from every sandbox of this process.
    pub fn keep_secret(path: &Path) {
        SECRETS.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
    }

    /// Where the files given to [`Self::keep_secret`] really are.
    pub fn secrets() -> Vec<PathBuf> {
        let secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.iter().filter_map(|path| path.canonicalize().ok()).collect()
    }

    fn new(bubblewrap: &Path, folder: &Path) -> Self {
        let mut sandbox = Self {
            bubblewrap: bubblewrap.into(),
            folder: folder.into(),
            writable: vec![folder.into()],
            readable: Vec::new(),
            hidden: Self::secrets(),
            network: false,
        };
        let home = toolchains::home().and_then(|home| home.canonicalize().ok());
        sandbox.hidden.extend(home.filter(|home| home != folder && home.starts_with(folder)));
        sandbox
    }

    pub fn write(&mut self, path: &Path) -> &mut Self {
        self.writable.push(path.into());
        self
    }

    /// Shows `path` read-only, even within what is writable or hidden.
    pub fn read(&mut self, path: &Path) -> &mut Self {
        self.substitute(path, path)
    }

    /// Shows `content` read-only in the place of `path`.
    pub fn substitute(&mut self, path: &Path, content: &Path) -> &mut Self {
        self.readable.push((content.into(), path.into()));
        self
    }

    /// Masks what `path` leads to, if anything.
    pub fn hide(&mut self, path: &Path) -> &mut Self {
        self.hidden.extend(path.canonicalize());
        self
    }

    /// Whether the canonical `path` is one of those that are masked.
    pub fn hides(&self, path: &Path) -> bool {
        self.hidden.iter().any(|hidden| hidden == path)
    }

    pub fn keep_network(&mut self) -> &mut Self {
        self.network = true;
        self
    }

    /// Like [`crate::command`]: arguments and variables that are added go to `program`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = crate::command(&self.bubblewrap);
        command.args(ISOLATION).envs(toolchains::variables());
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, "/tmp")));
        if self.network {
            command.arg("--share-net");
        } else {
            for name in PROXIES {
                command.env_remove(name);
            }
        }
        command.args(Mounts::of(self).arguments());
        command.arg("--chdir").arg(&self.folder).arg("--").arg(program);
        command
    }
}

/// Being installed is not enough: containers and some distributions forbid its namespaces.
async fn probe() -> Result<PathBuf, String> {
    if !cfg!(target_os = "linux") {
        return Err("bubblewrap runs only on Linux".into());
    }
    let found = crate::find("bwrap").ok_or("bubblewrap is not installed: PATH has no bwrap")?;
    // `PATH` may begin with a folder that an earlier command could write to, such as a venv's.
    let program = Some(PathBuf::from("/usr/bin/bwrap")).filter(|it| it.is_file()).unwrap_or(found);
    let trial = Sandbox { writable: Vec::new(), ..Sandbox::new(&program, Path::new("/tmp")) };
    let why = match crate::run(trial.command("/bin/sh").args(["-c", ":"]), b"", PROBE).await {
        Ok(finished) => match finished.status {
            Some(status) if status.success() => return Ok(program),
            Some(status) => {
                format!("{} ({status})", String::from_utf8_lossy(&finished.stderr.bytes).trim())
            }
            None => "it did not answer".into(),
        },
        Err(error) => error.to_string(),
    };
    Err(format!("bubblewrap does not work here: {why}"))
}
