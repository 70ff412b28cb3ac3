//! An import that has been previewed, and waits for its owner's word.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xclaw_agent::ToolOutcome;
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::Key;
use xclaw_core::repo::{files, links, owners};
use xclaw_core::{Area, OwnerId, id};
use xclaw_finance::ledger::Entry;
use xclaw_portfolio::ledger::{self, Batch, BookError, Booked, Line, Origin};

use super::{Read, outcome, refusal, report, today};

const WAIT: Duration = Duration::from_secs(24 * 3600);
const NONE_WAITS: &str = "没有等待确认的导入：它可能已经入账，或超过 24 小时已失效。";
const OUTDATED: &str = "预览之后账本有了变化，结果会与预览不同，请重新预览";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Source {
    /// An id, which stands for one content whatever becomes of the file's name.
    File(String),
    Table(String),
    Holdings(Vec<(Entry, Option<String>)>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pending {
    source: Source,
    /// A hash of whose ledger it was, and of what the import made of it.
    effect: String,
    preview: String,
    /// Binds a confirmation to this preview, and not to one that replaced it.
    pub code: String,
    /// A restored record has lost the store's own expiry.
    expires: Timestamp,
}

impl Record for Pending {}

impl Pending {
    pub(super) fn new(db: &Db, home: &OwnerId, source: Source, seen: &Booked, text: &str) -> Self {
        let code = (100_000 + id::unique() % 900_000).to_string();
        let preview = text.to_owned();
        Self { source, effect: effect(home, seen), preview, code, expires: db.clock().after(WAIT) }
    }

    /// What follows the preview.
    pub(super) fn request(&self) -> String {
        format!("\n\n核对无误后，请在 24 小时内发送：确认导入 {}", self.code)
    }

    /// In place of any earlier one.
    pub(super) async fn changes(&self, db: &Db, speaker: &OwnerId) -> Result<Changes, DbError> {
        let (earlier, mut changes) = (db.get(&key(speaker)).await?, Changes::default());
        changes.replace_until(key(speaker), self, earlier.as_ref(), self.expires);
        owners::ensure_registered(db, &mut changes, speaker).await?;
        Ok(changes)
    }
}

/// Books the waiting import if `code` is its own, and otherwise shows it again. The changes also
/// remove it, so it lands once. Only a person's own word may lead here.
pub(crate) async fn confirm(
    db: &Db,
    speaker: &OwnerId,
    code: &str,
) -> Result<(ToolOutcome, Changes), DbError> {
    let stored: Option<Stored<Pending>> = db.get(&key(speaker)).await?;
    let unchanged = |text: String| (outcome(false, &[text], json!({})), Changes::default());
    let Some(stored) = stored.filter(|stored| stored.value.expires > db.clock().now()) else {
        return Ok(unchanged(NONE_WAITS.into()));
    };
    let Pending { source, effect: previewed, preview, .. } = &stored.value;
    if code != stored.value.code {
        let opening = if code.is_empty() { "" } else { "确认码不对，没有导入。" };
        return Ok(unchanged(format!(
            "{opening}等待确认的是：\n{preview}{}",
            stored.value.request()
        )));
    }
    let refused = |why: &str| (refusal::plain(&why, json!({})), Changes::default());
    let (batch, read) = match source {
        Source::Holdings(openings) => (of_holdings(openings), None),
        Source::File(_) | Source::Table(_) => match read(db, speaker, source).await? {
            Ok(read) => (super::batch(&read.statement), Some(read)),
            Err(refusal) => return Ok((refusal, Changes::default())),
        },
    };
    let home = links::home(db, speaker).await?;
    let mut booked = match ledger::book(db, &home, batch, today(db)).await {
        Ok(booked) if effect(&home, &booked) == *previewed => booked,
        Err(BookError::Db(error)) => return Err(error),
        Err(BookError::Covered(balances)) => {
            return Ok((refusal::of_balances(&balances), Changes::default()));
        }
        Ok(_) | Err(_) => return Ok(refused(OUTDATED)),
    };
    let mut changes = std::mem::take(&mut booked.changes);
    changes.remove(&stored);
    let done = match read {
        Some(read) => report::of(&read.statement, &booked, false),
        None => report::of(&Default::default(), &booked, false),
    };
    Ok((done, changes))
}

/// The statement in a file or a table, or why there is none.
pub(super) async fn read(
    db: &Db,
    speaker: &OwnerId,
    source: &Source,
) -> Result<Result<Read, ToolOutcome>, DbError> {
    let content = match source {
        Source::File(id) => files::load(db, speaker.principal(), id).await?.map(|it| it.0.into()),
        // Without its line end, the last row would count as cut off.
        Source::Table(text) => Some(format!("{text}\n").into_bytes()),
        Source::Holdings(_) => None,
    };
    Ok(match content {
        Some(content) => super::read(content).await,
        None => Err(refusal::plain(&"文件已被删除，请重新上传", json!({}))),
    })
}

pub(super) fn of_holdings(openings: &[(Entry, Option<String>)]) -> Batch {
    let lines = openings.iter().cloned();
    let lines = lines.map(|(entry, name)| Line { entry, name, fingerprint: None, row: None });
    Batch::new(Origin::Statement { label: "持仓表".into() }, lines.collect())
}

fn effect(home: &OwnerId, Booked { account, added, skipped, .. }: &Booked) -> String {
    id::digest(&[&home.key(), &json!([account.holdings, account.cash, added, skipped]).to_string()])
}

fn key(speaker: &OwnerId) -> Key {
    Key::new(speaker.area(Area::Files), "import")
}
