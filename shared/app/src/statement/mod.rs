//! Importing a broker's statement into an owner's ledger, whole or not at all.

mod pending;
mod refusal;
mod report;
mod tool;

use jiff::civil::Date;
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};
use xclaw_agent::ToolOutcome;
use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError};
use xclaw_finance::Market;
use xclaw_portfolio::ledger::{self, Batch, BookError, Booked, Line, Movement, Origin};
use xclaw_sheets::SheetError;
use xclaw_sheets::statement::{self, Statement};

pub(crate) use self::pending::confirm;
pub(crate) use self::tool::skill;
use crate::App;

/// The largest statement that is read.
pub const STATEMENT_BYTES: usize = xclaw_sheets::UNPACKED_BYTES;
const ATTEMPTS: usize = 20;

/// A long statement takes a hundred MiB or so until it is booked.
static IMPORTS: Semaphore = Semaphore::const_new(2);

impl App {
    /// Books what is new in `file`, or with `dry_run` only says what that would do.
    pub async fn import_statement(
        &self,
        speaker: &OwnerId,
        file: Vec<u8>,
        dry_run: bool,
    ) -> Result<ToolOutcome, DbError> {
        let owner = self.home(speaker).await?;
        let read = match read(file).await {
            Ok(read) => read,
            Err(refusal) => return Ok(refusal),
        };
        // With faults, the ledger is still asked, so that one attempt shows all that is wrong.
        let is_sound = read.statement.faults.is_empty();
        let booked = self.book(&owner, &read.statement, dry_run || !is_sound).await;
        conclude(&read.statement, booked.as_ref(), dry_run)
    }

    async fn book(
        &self,
        owner: &OwnerId,
        statement: &Statement,
        dry_run: bool,
    ) -> Result<Booked, BookError> {
        let (db, today) = (self.db(), today(self.db()));
        if dry_run {
            return ledger::preview(db, owner, batch(statement), today).await;
        }
        for _ in 1..ATTEMPTS {
            match attempt(db, owner, statement, today).await {
                Err(BookError::Db(error)) if error.is_conflict() => {}
                outcome => return outcome,
            }
        }
        attempt(db, owner, statement, today).await
    }
}

/// A statement in memory, with the right to be there.
struct Read {
    statement: Statement,
    _permit: Option<SemaphorePermit<'static>>,
}

async fn read(file: Vec<u8>) -> Result<Read, ToolOutcome> {
    let permit = IMPORTS.acquire().await.ok();
    xclaw_files::rehearse_statement(&file).await?;
    // The permit goes along, because a client that leaves does not stop the reading.
    match tokio::task::spawn_blocking(move || (statement::read(&file), permit)).await {
        Ok((Ok(statement), _permit)) => Ok(Read { statement, _permit }),
        Ok((Err(why), _)) => {
            let too_large = matches!(why, SheetError::TooLarge(_));
            Err(refusal::plain(&why, json!({"too_large": too_large})))
        }
        Err(_) => Err(refusal::plain(&"读取文件时出了内部错误", json!({}))),
    }
}

fn conclude(
    statement: &Statement,
    booked: Result<&Booked, &BookError>,
    dry_run: bool,
) -> Result<ToolOutcome, DbError> {
    match booked {
        Ok(booked) if statement.faults.is_empty() => Ok(report::of(statement, booked, dry_run)),
        Ok(_) => Ok(refusal::of_rows(&statement.faults, &[], 0)),
        Err(BookError::Refused { refusals, total }) => {
            Ok(refusal::of_rows(&statement.faults, refusals, *total))
        }
        Err(BookError::Covered(balances)) => Ok(refusal::of_balances(balances)),
        Err(BookError::Db(error)) => Err(error.clone()),
        Err(why @ (BookError::TooLong | BookError::NoSuchBatch | BookError::NeededBy(_))) => {
            Ok(refusal::plain(why, json!({})))
        }
    }
}

/// No market's date is ahead of China's.
fn today(db: &Db) -> Date {
    Market::Cn.date_at(db.clock().now())
}

async fn attempt(
    db: &Db,
    owner: &OwnerId,
    statement: &Statement,
    today: Date,
) -> Result<Booked, BookError> {
    let mut booked = ledger::book(db, owner, batch(statement), today).await?;
    if booked.batch.is_some() {
        db.commit(std::mem::take(&mut booked.changes)).await?;
    }
    Ok(booked)
}

fn batch(statement: &Statement) -> Batch {
    let text = |fingerprint| Some(format!("{:032x}", u128::from_be_bytes(fingerprint)));
    let lines = statement.lines.iter().map(|line| Line {
        entry: line.entry.clone(),
        name: line.name.clone(),
        fingerprint: text(line.fingerprint),
        row: Some(line.row),
    });
    let movements = statement.cash.iter().map(|cash| Movement {
        date: cash.date,
        currency: cash.currency,
        amount: cash.amount,
        label: if cash.amount.is_sign_negative() { "资金支出" } else { "资金收入" }.into(),
        fingerprint: text(cash.fingerprint),
        row: Some(cash.row),
    });
    // Not the file's name, which often holds the account number.
    let label = report::period(statement).map(|(first, last)| format!("{first} 至 {last}"));
    let origin = Origin::Statement { label: label.unwrap_or_default() };
    Batch { movements: movements.collect(), ..Batch::new(origin, lines.collect()) }
}

fn outcome(ok: bool, lines: &[String], data: serde_json::Value) -> ToolOutcome {
    ToolOutcome {
        ok,
        text: lines.join("\n"),
        data,
        attachments: Vec::new(),
        aside: None,
        untrusted_chars: 0,
    }
}
