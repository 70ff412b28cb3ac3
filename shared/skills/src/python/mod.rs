//! Skills written in Python. Each use is a child process, which gets the `xclaw` package in `python/`.

mod child;
mod definitions;
mod owner;
mod source;
mod tool;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xclaw_agent::ToolContext;
use xclaw_core::id;

use self::child::{Fault, Run};
use self::definitions::Definition;
pub(crate) use self::definitions::{Failures, complete};
pub(crate) use self::source::read;
use crate::manifest;
use crate::place::{Place, off_thread};
use crate::scratch::Scratch;
use crate::settings::Host;

pub(crate) const INTERPRETERS: [&str; 2] =
    if cfg!(windows) { ["python", "py"] } else { ["python3", "python"] };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Program {
    /// Of its text.
    digest: String,
    pub variables: Vec<String>,
    pub hosts: Vec<String>,
    /// Only running it tells, so they are empty until [`complete`].
    #[serde(skip)]
    tools: Vec<Definition>,
}

fn interpreter() -> Result<PathBuf, String> {
    let missing = || format!("it needs Python, and PATH has no {}", INTERPRETERS.join(" or "));
    INTERPRETERS.into_iter().find_map(xclaw_process::find).ok_or_else(missing)
}

/// What one run of a skill's file takes.
struct Launch<'a> {
    program: &'a Program,
    place: &'a Place,
    host: &'a Host,
    interpreter: &'a Path,
}

impl Launch<'_> {
    fn variables(&self) -> Vec<(&str, &str)> {
        let names = self.program.variables.iter();
        names.filter_map(|name| Some((name.as_str(), self.host.variables.get(name)?))).collect()
    }

    /// Imports the file, and then makes `call` or, without one, describes its tools.
    async fn run<T: DeserializeOwned>(
        &self,
        call: Option<(Value, &ToolContext)>,
        time: Duration,
    ) -> Result<(T, Scratch), Fault> {
        let package = self.place.package(self.host).await?;
        let (name, content) = package.files().next().ok_or(Fault::Changed)?;
        let (name, source) = (name.to_owned(), manifest::decode(content).unwrap_or_default());
        if id::digest(&[&source]) != self.program.digest {
            return Err(Fault::Changed);
        }
        let scratch = off_thread(move || Scratch::of(package)).await?;
        // In `skills_dir`, it may look for its data beside itself.
        let file = match self.place {
            Place::Local(path) => std::path::absolute(path)?,
            _ => scratch.folder().join(name),
        };
        let beside = file.parent().filter(|_| matches!(self.place, Place::Local(_)));
        let (call, context) = call.unzip();
        let (file, settings) = (file.to_string_lossy(), &self.host.shown);
        let job = json!({ "source": source, "file": file, "settings": settings, "call": call });
        let (interpreter, variables) = (self.interpreter, self.variables());
        let run = Run {
            interpreter,
            variables,
            scratch: &scratch,
            host: self.host,
            beside,
            time,
            context,
        };
        let answer = run.finish(&job).await?;
        Ok((answer, scratch))
    }
}
