//! Bringing over the data folder of a Python XClaw.

mod history;
mod holdings;
mod identity;
mod memories;
mod progress;
mod source;
mod tasks;

use jiff::Timestamp;
use serde::Serialize;
use xclaw_core::db::{Changes, Db, DbError};
use xclaw_core::repo::{links, owners};
use xclaw_core::{Namespace, OwnerId, Settings};
use xclaw_portfolio::ledger::BookError;

use self::source::{Row, TABLES};
pub use self::source::{Source, SourceError};
use crate::label;

const LEFT_TABLES: [(&str, &str); 5] = [
    ("llm_usage", "token usage"),
    ("investment_reports", "saved reports"),
    ("strategy_runs", "strategy runs"),
    ("tenant_members", "tenants' members"),
    ("channel_credentials", "bot credentials"),
];
const LEFT_FILES: [&str; 4] =
    ["skills", "report_exports", "auth_profiles.json", "wechat_account.json"];

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Ledger(#[from] BookError),
    #[error(transparent)]
    Db(#[from] DbError),
}

#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// By this run.
    pub added: Added,
    /// Also from earlier runs.
    pub confirm: Vec<Doubt>,
    pub left_behind: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Added {
    pub conversations: usize,
    pub messages: usize,
    pub notes: usize,
    pub memories: usize,
    pub watchlist: usize,
    pub positions: usize,
    pub tasks: usize,
}

/// Something for an owner to check or to enter again.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    pub owner: String,
    pub text: String,
}

/// One Python chat on its way to its owner.
struct Chat<'a> {
    db: &'a Db,
    settings: &'a Settings,
    row: &'a Row,
    owner: OwnerId,
    /// The owner of their holdings, watchlist, memory and tasks.
    home: OwnerId,
}

/// Imports whatever an earlier run has not.
pub async fn import(db: &Db, settings: &Settings, source: &Source) -> Result<Report, ImportError> {
    let administrator = settings.web.auth_token.as_ref().map(|it| Namespace::of_token(it.expose()));
    let (chats, mut report) = (source.chats()?, Report::default());
    for row in &chats {
        match owner_of(row, &chats, administrator.as_ref()) {
            Ok(owner) => {
                let home = links::home(db, &owner).await?;
                Chat { db, settings, row, owner, home }.import(source, &mut report).await?;
            }
            Err(why) => report.left_behind.push(format!("chat {}: {why}", row.text("id"))),
        }
    }
    for table in TABLES {
        let count = source.orphans(table)?;
        let note = format!("{table}: {count} row(s) of chats that no longer exist");
        report.left_behind.extend((count > 0).then_some(note));
    }
    for (table, what) in LEFT_TABLES {
        let count = source.count(table)?;
        report.left_behind.extend((count > 0).then(|| format!("{what}: {count} row(s)")));
    }
    report
        .left_behind
        .extend(LEFT_FILES.into_iter().filter(|it| source.holds(it)).map(String::from));
    Ok(report)
}

fn owner_of(
    chat: &Row,
    chats: &[Row],
    administrator: Option<&Namespace>,
) -> Result<OwnerId, String> {
    let mut chat = chat;
    // A task's run could itself create a task, whose runs then got a chat of their own.
    for _ in chats {
        let (channel, id) = (chat.text("channel"), chat.text("external_chat_id"));
        if channel != "scheduler" {
            return identity::owner(channel, id, chat.text("chat_type") == "group", administrator)
                .map_err(|why| format!("its id {why}"));
        }
        let Some(parent) = chats.iter().find(|other| other.text("id") == id) else { break };
        chat = parent;
    }
    Err("it holds the runs of tasks whose chat no longer exists".into())
}

impl Chat<'_> {
    /// A row whose time cannot be read counts as being as old as its chat.
    fn time_of(&self, row: &Row, column: &str) -> Timestamp {
        let time = row.time(column).or_else(|| self.row.time("created_at"));
        time.unwrap_or_else(|| self.db.clock().now())
    }

    async fn import(&self, source: &Source, report: &mut Report) -> Result<(), ImportError> {
        let tables = TABLES.map(|table| source.rows(table, self.row));
        let [messages, memories, watchlist, positions, tasks] = tables;
        let (messages, memories, tasks) = (messages?, memories?, tasks?);
        let (watchlist, positions, notes) = (watchlist?, positions?, source.notes(self.row));
        let notes = notes.unwrap_or_else(|why| {
            report.left_behind.push(why.to_string());
            String::new()
        });

        let mut changes = Changes::default();
        owners::ensure_registered(self.db, &mut changes, &self.owner).await?;
        if !changes.is_empty() {
            self.db.commit(changes).await?;
        }
        let content = (&messages, &memories, &watchlist, &positions, &tasks, &notes);
        let changed = self.begin(&content).await?;
        let added = &mut report.added;
        self.history(&messages, added).await?;
        self.memories(&memories, added).await?;
        self.notes(&notes, added).await?;
        self.watchlist(&watchlist, added).await?;
        self.positions(&positions, added).await?;
        for task in &tasks {
            self.task(task, added).await?;
        }

        let mut doubts = self.progress().await?.doubts;
        if changed {
            doubts.push(
                "this chat has changed in the Python XClaw since its first import; \
                 only new tasks, and kinds of data that it did not have then, were added"
                    .into(),
            );
        }
        let owner = label(&self.owner);
        report.confirm.extend(doubts.into_iter().map(|text| Doubt { owner: owner.clone(), text }));
        Ok(())
    }
}
