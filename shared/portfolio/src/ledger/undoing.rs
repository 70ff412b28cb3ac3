//! Taking a batch back.

use std::collections::HashMap;

use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, Db};
use xclaw_core::ports::Expect;
use xclaw_finance::ledger::Asset;

use super::error::unless_any;
use super::records::{Header, Row, Rows, Shelf};
use super::replay::Step;
use super::{Account, BookError, Past};

#[derive(Debug)]
pub struct Undone {
    pub changes: Changes,
    /// As it is without the batch.
    pub account: Account,
    /// How many rows the batch had, and the last of them.
    pub rows: usize,
    pub last: Past,
}

/// Takes back the batch with that id, or else the newest, provided that the rest still adds up.
pub async fn undo(db: &Db, owner: &OwnerId, batch: Option<u64>) -> Result<Undone, BookError> {
    let shelf = Shelf::new(db, owner);
    let (mut account, seen) = shelf.account().await?;
    let stored = match batch {
        Some(id) => db.get::<Header>(&shelf.header_key(id)).await?,
        None => shelf.headers(None, true, 1).await?.pop(),
    };
    let stored = stored.ok_or(BookError::NoSuchBatch)?;
    let header = &stored.value;

    let (mut remaining, mut last) = (HashMap::<Asset, Vec<Step>>::new(), None);
    for index in 0..header.chunks() {
        for Row { fact, .. } in shelf.chunk(header, index).await? {
            remaining.extend(fact.asset().map(|asset| (asset.clone(), Vec::new())));
            last = Some(fact);
        }
    }
    let last = last.ok_or(BookError::NoSuchBatch)?;
    let name = last.asset().and_then(|asset| account.holding(asset)?.name.clone());

    let newest = account.last_batch;
    account.forget_cash_and_rates();
    let mut needed_by = None;
    let gather = |other: &Header, row: Row| {
        if other.id == header.id {
            return;
        }
        if other.leans_on.contains(&header.id) {
            needed_by = Some(other.id);
        }
        account.follow_cash_and_rates(&row.fact);
        if let Some(entry) = row.fact.entry()
            && let Some(steps) = remaining.get_mut(&entry.asset)
        {
            steps.push(Step::new(entry, None, Some(other.id)));
        }
    };
    shelf.scan(newest, gather).await?;

    if let Some(later) = needed_by {
        return Err(BookError::NeededBy(later));
    }

    let mut refusals = Vec::new();
    account.holdings.retain_mut(|holding| {
        let Some(steps) = remaining.remove(&holding.asset) else { return true };
        holding.start_again();
        holding.advance(steps, &mut refusals);
        holding.position.last_date().is_some()
    });
    unless_any(refusals)?;

    shelf.sweep().await?;
    let mut changes = Changes::default();
    changes.remove(&stored);
    if let Rows::Staged { stage, .. } = header.rows {
        shelf.mark(&mut changes, stage, Expect::Absent);
    }
    shelf.put_account(&mut changes, seen, &account);
    Ok(Undone { changes, account, rows: header.count(), last: Past::new(header, last, name) })
}
