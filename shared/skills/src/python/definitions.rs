//! Learning a file's tools by importing it once, and keeping the answer for every process.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use xclaw_core::db::{Changes, Record};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::{id, text};
use xclaw_llm::ToolDefinition;

use super::child::{Fault, PACKAGE};
use super::{Launch, interpreter};
use crate::manifest::{self, Kind, Manifest};
use crate::place::{Found, Place};
use crate::settings::Host;

const PARTITION: &str = "python-skills";
const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
/// A failure may pass by itself, or once a package is installed.
const FAILURE_KEPT: Duration = Duration::from_secs(3600);
const IMPORTS_AT_A_TIME: usize = 4;
const WORDS_CHARS: usize = 1024;

/// What to do about an import that is known to have failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failures {
    Remembered,
    Retried,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Definition {
    pub tool: ToolDefinition,
    pub is_high_risk: bool,
}

/// As `_host.py` gives it.
#[derive(Serialize, Deserialize)]
struct Described {
    description: String,
    tools: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct Import(Result<Described, String>);

impl Record for Import {}

/// Gives each enabled Python skill its tools, or the reason why it has none.
pub(crate) async fn complete(all: Vec<Found>, host: &Arc<Host>, failures: Failures) -> Vec<Found> {
    let imports = &Semaphore::new(IMPORTS_AT_A_TIME);
    let each = all.into_iter().map(|Found { place, manifest }| async move {
        let manifest = match manifest {
            Ok(manifest) => completed(manifest, &place, host, failures, imports).await,
            unreadable => unreadable,
        };
        Found { place, manifest }
    });
    join_all(each).await
}

async fn completed(
    mut manifest: Manifest,
    place: &Place,
    host: &Arc<Host>,
    failures: Failures,
    imports: &Semaphore,
) -> Result<Manifest, String> {
    let is_wanted = matches!(manifest.kind, Kind::Python(_))
        && manifest.skill(place, host).is_enabled_by(&host.enabled);
    let (Kind::Python(program), true) = (&mut manifest.kind, is_wanted) else {
        return Ok(manifest);
    };
    if !host.code_enabled {
        return Err("Python skills are off until `skill_code_enabled` is true".into());
    }
    let interpreter = &interpreter()?;
    let launch = Launch { program, place, host, interpreter };
    // Boxed, or every skill of every kind would carry a child's buffers.
    let described = Box::pin(launch.described(failures, imports)).await?;
    program.tools = described.tools.iter().map(definition).collect::<Result<_, _>>()?;
    manifest.description = text::abridge(described.description.trim(), WORDS_CHARS).into_owned();
    if program.tools.is_empty() {
        manifest.warnings.push("it registers no tool".into());
    }
    Ok(manifest)
}

fn definition(described: &Value) -> Result<Definition, String> {
    let tool = ToolDefinition::from_openai(described).map_err(|why| why.to_string())?;
    manifest::check_tool_name(&tool.name).map_err(|why| format!("tool {:?}: {why}", tool.name))?;
    Ok(Definition { tool, is_high_risk: described["risk"] == "high" })
}

impl Launch<'_> {
    async fn described(
        &self,
        failures: Failures,
        imports: &Semaphore,
    ) -> Result<Described, String> {
        let (db, key) = (&self.host.db, self.key());
        match db.get::<Import>(&key).await.ok().flatten().map(|stored| stored.value.0) {
            Some(known) if known.is_ok() || failures == Failures::Remembered => return known,
            _ => {}
        }
        let _turn = imports.acquire().await;
        // A call imports it again, and needs time for its work too.
        let import = Import(match self.run(None, self.host.python_time / 2).await {
            Ok((described, _)) => Ok(described),
            Err(ours @ (Fault::Files(_) | Fault::Changed | Fault::Io(_))) => {
                return Err(ours.to_string());
            }
            Err(fault) => {
                let why = self
                    .host
                    .redactor(&self.program.variables)
                    .redact(&fault.to_string())
                    .into_owned();
                Err(format!("importing it failed: {}", text::abridge(&why, WORDS_CHARS)))
            }
        });
        let until = db.clock().after(if import.0.is_ok() { KEPT } else { FAILURE_KEPT });
        let mut changes = Changes::default();
        changes.put_until(key, &import, Expect::Anything, until);
        if let Err(error) = db.commit(changes).await {
            tracing::warn!(%error, "a Python skill's tools could not be kept");
        }
        import.0
    }

    /// Stands for all that the import is given, but of a variable only whether it is set.
    fn key(&self) -> Key {
        let set: Vec<_> = self.variables().into_iter().map(|(name, _)| name).collect();
        let given = json!([self.interpreter.to_string_lossy(), self.host.shown, set]).to_string();
        let package = PACKAGE.map(|(_, source)| source);
        Key::new(PARTITION, id::digest(&[&[&*self.program.digest, &*given][..], &package].concat()))
    }
}
