//! The file tools through the registry, on synthetic files in a scratch folder.

mod changes;
#[cfg(unix)]
mod guard;
mod reading;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tempfile::TempDir;
use xclaw_agent::{Approver, Decision, Question, Registry, ToolContext, ToolOutcome};
use xclaw_core::db::Db;
use xclaw_core::{Principal, Settings, SystemClock};

use super::encoding::Encoding;
use crate::Workspace;

const ENCODINGS: [Encoding; 5] = [
    Encoding::Utf8,
    Encoding::Utf8WithMark,
    Encoding::Utf16Little,
    Encoding::Utf16Big,
    Encoding::Gbk,
];

struct Person<F>(F);

#[async_trait]
impl<F: Fn(&str) -> Decision + Send + Sync> Approver for Person<F> {
    async fn decide(&self, question: Question<'_>) -> Decision {
        self.0(question.detail)
    }
}

struct Rig {
    workspace: Workspace,
    context: ToolContext,
    _home: TempDir,
}

impl Rig {
    /// The workspace is a folder in a scratch one, and holds the data folder, `state`.
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut settings = Settings::read(&Default::default()).unwrap();
        settings.storage.data_dir = home.path().join("work/state");
        fs::create_dir_all(&settings.storage.data_dir).unwrap();
        let clock = Arc::new(SystemClock);
        let ports = xclaw_local::open(&settings.storage.data_dir, clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs, clock);
        let context = ToolContext::new(Principal::administrator().owner("me").unwrap(), db);
        let workspace = Workspace::open(&home.path().join("work"), &settings).unwrap();
        Self { workspace, context, _home: home }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.workspace.root().join(name)
    }

    fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    async fn run(&self, tool: &str, args: Value) -> ToolOutcome {
        self.run_asking(tool, args, |_| Decision::Yes).await
    }

    async fn run_asking(
        &self,
        tool: &str,
        args: Value,
        answer: impl Fn(&str) -> Decision + Send + Sync + 'static,
    ) -> ToolOutcome {
        let registry = Registry::of_only(self.workspace.skill(Some(Arc::new(Person(answer)))));
        registry.run(tool, serde_json::from_value(args).unwrap(), &self.context).await.unwrap()
    }

    async fn refuses(&self, tool: &str, args: Value, why: &str) {
        let outcome = self.run(tool, args).await;
        assert!(!outcome.ok && outcome.text.contains(why), "{tool}, {why}: {}", outcome.text);
    }
}
