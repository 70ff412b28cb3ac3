//! Adding a batch.

use std::collections::{HashMap, HashSet};

use jiff::civil::Date;
use xclaw_core::db::{Changes, Db, DbError};
use xclaw_core::ports::Expect;
use xclaw_core::repo::owners;
use xclaw_core::text::abridge;
use xclaw_core::{OwnerId, id};
use xclaw_finance::ledger::Asset;

use super::error::unless_any;
use super::records::{Header, Row, Shelf};
use super::repeats::{Overlap, drop_known};
use super::replay::Step;
use super::{Account, Batch, BookError, Fact, Holding, Line, Movement, Origin, Refused};

/// In one batch, movements included.
pub const MOST_LINES: usize = 200_000;
const NAME_CHARS: usize = 60;

#[derive(Debug)]
pub struct Booked {
    /// At most four items, which make the batch visible. Empty in a preview, or if nothing is new.
    pub changes: Changes,
    /// What [`undo`](super::undo) takes. `None` when `changes` is empty.
    pub batch: Option<u64>,
    /// As it is with the batch.
    pub account: Account,
    pub added: usize,
    /// Lines and movements that the ledger already has.
    pub skipped: usize,
    pub overlap: Overlap,
}

/// Checks `batch` against the ledger, and stages it unseen. Nothing in it may be dated after `today`.
pub async fn book(
    db: &Db,
    owner: &OwnerId,
    batch: Batch,
    today: Date,
) -> Result<Booked, BookError> {
    let (shelf, origin) = (Shelf::new(db, owner), batch.origin.clone());
    let (account, seen) = shelf.account().await?;
    let (mut booked, rows) = plan(&shelf, account, batch, today).await?;
    if rows.is_empty() {
        return Ok(booked);
    }
    shelf.sweep().await?;
    let Booked { changes, account, overlap, .. } = &mut booked;
    if seen.is_first() {
        owners::ensure_registered(db, changes, owner).await?;
        // Deletion finds staged rows only through the directory.
        if Shelf::stages(rows.len()) && !changes.is_empty() {
            db.commit(std::mem::take(changes)).await?;
        }
    }
    account.last_batch += 1;
    let (id, rows) = (account.last_batch, shelf.stage(rows, changes).await?);
    let leans_on = overlap.batches.iter().copied().collect();
    let header = Header { id, origin, booked_at: db.clock().now(), rows, leans_on };
    changes.put(shelf.header_key(id), &header, Expect::Absent);
    shelf.put_account(changes, seen, account);
    Ok(Booked { batch: Some(id), ..booked })
}

/// What [`book`] would do. It writes nothing.
pub async fn preview(
    db: &Db,
    owner: &OwnerId,
    batch: Batch,
    today: Date,
) -> Result<Booked, BookError> {
    let shelf = Shelf::new(db, owner);
    let (account, _) = shelf.account().await?;
    Ok(plan(&shelf, account, batch, today).await?.0)
}

/// The outcome, and the rows that are new.
async fn plan(
    shelf: &Shelf<'_>,
    mut account: Account,
    batch: Batch,
    today: Date,
) -> Result<(Booked, Vec<Row>), BookError> {
    let given = batch.lines.len() + batch.movements.len() + batch.settings.len();
    if given > MOST_LINES {
        return Err(BookError::TooLong);
    }
    let is_statement = matches!(batch.origin, Origin::Statement { .. });
    let (mut rows, mut names) = into_rows(batch);
    let mut overlap = drop_known(shelf, account.last_batch, &mut rows).await?;
    if is_statement && !overlap.covering.is_empty() {
        for balance in &mut overlap.covering {
            let held = account.holding(&balance.asset).and_then(|holding| holding.name.clone());
            balance.name = held.or_else(|| names.remove(&balance.asset));
        }
        return Err(BookError::Covered(overlap.covering));
    }
    let skipped = given - rows.len();

    let mut refusals = Vec::new();
    rows.retain(|Row { fact, number, .. }| {
        let Err(refusal) = fact.check(today) else { return true };
        let (asset, date) = (fact.asset().cloned(), fact.date());
        refusals.push(Refused { row: *number, asset, date, refusal, booked_in: None });
        false
    });
    rows.sort_by_key(|row| row.fact.date());
    advance(shelf, &mut account, &rows, &mut refusals).await?;
    unless_any(refusals)?;

    rows.iter().for_each(|row| account.follow_cash_and_rates(&row.fact));
    for holding in &mut account.holdings {
        holding.name = names.remove(&holding.asset).or(holding.name.take());
    }
    let changes = Changes::default();
    Ok((Booked { changes, batch: None, account, added: rows.len(), skipped, overlap }, rows))
}

fn into_rows(batch: Batch) -> (Vec<Row>, HashMap<Asset, String>) {
    let row = |fact, fingerprint: Option<String>, number| Row {
        fact,
        print: fingerprint.map(|text| id::digest(&[&text])),
        number,
    };
    let mut names = HashMap::new();
    let lines = batch.lines.into_iter().map(|Line { entry, name, fingerprint, row: number }| {
        if let Some(name) = name.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
            names.insert(entry.asset.clone(), abridge(name, NAME_CHARS).into_owned());
        }
        row(Fact::Entry(entry), fingerprint, number)
    });
    let mut rows: Vec<_> = lines.collect();
    rows.extend(batch.movements.into_iter().map(|movement| {
        let Movement { date, currency, amount, label, fingerprint, row: number } = movement;
        let label = abridge(&label, NAME_CHARS).into_owned();
        row(Fact::Movement { date, currency, amount, label }, fingerprint, number)
    }));
    rows.extend(batch.settings.into_iter().map(|setting| row(Fact::Setting(setting), None, None)));
    (rows, names)
}

/// Brings the positions up to date. Only a back-dated entry makes it read the ledger.
async fn advance(
    shelf: &Shelf<'_>,
    account: &mut Account,
    rows: &[Row],
    refusals: &mut Vec<Refused>,
) -> Result<(), DbError> {
    let mut held: HashSet<_> = account.holdings.iter().map(|it| it.asset.clone()).collect();
    let mut new: HashMap<&Asset, Vec<Step>> = HashMap::new();
    for row in rows {
        let Some(entry) = row.fact.entry() else { continue };
        if !held.contains(&entry.asset) {
            held.insert(entry.asset.clone());
            account.holdings.push(Holding::empty(entry.asset.clone()));
        }
        new.entry(&entry.asset).or_default().push(Step::new(entry, row.number, None));
    }

    let mut replayed: HashMap<Asset, Vec<Step>> = HashMap::new();
    for holding in &mut account.holdings {
        if new.get(&holding.asset).is_some_and(|steps| steps.iter().any(|it| holding.is_past(it))) {
            holding.start_again();
            replayed.insert(holding.asset.clone(), Vec::new());
        }
    }
    if !replayed.is_empty() {
        let gather = |header: &Header, row: Row| {
            if let Some(entry) = row.fact.entry()
                && let Some(steps) = replayed.get_mut(&entry.asset)
            {
                steps.push(Step::new(entry, None, Some(header.id)));
            }
        };
        shelf.scan(account.last_batch, gather).await?;
    }

    for holding in &mut account.holdings {
        let mut steps = replayed.remove(&holding.asset).unwrap_or_default();
        steps.extend(new.remove(&holding.asset).unwrap_or_default());
        holding.advance(steps, refusals);
    }
    Ok(())
}
