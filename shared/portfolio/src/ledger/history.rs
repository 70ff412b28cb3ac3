//! Reading the ledger back, a page at a time.

use std::ops::Range;

use jiff::Timestamp;
use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError};
use xclaw_finance::ledger::Asset;

use super::records::{CHUNK_ROWS, Header, Shelf};
use super::{Fact, Origin};

const BATCHES_AT_A_TIME: usize = 32;

/// A row, with its batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Past {
    pub batch: u64,
    pub origin: Origin,
    pub booked_at: Timestamp,
    pub fact: Fact,
    /// Its asset's name.
    pub name: Option<String>,
}

impl Past {
    pub(super) fn new(header: &Header, fact: Fact, name: Option<String>) -> Self {
        let (origin, booked_at) = (header.origin.clone(), header.booked_at);
        Self { batch: header.id, origin, booked_at, fact, name }
    }
}

/// The rows in `range`, of one asset or of all. They count from the newest batch, and within a batch
/// from the latest date.
pub async fn history(
    db: &Db,
    owner: &OwnerId,
    asset: Option<&Asset>,
    range: Range<usize>,
) -> Result<Vec<Past>, DbError> {
    let shelf = Shelf::new(db, owner);
    let (account, _) = shelf.account().await?;
    let (mut page, mut skip, mut after) = (Vec::new(), range.start, None);
    loop {
        let headers = shelf.headers(after, true, BATCHES_AT_A_TIME).await?;
        for header in headers.iter().map(|stored| &stored.value) {
            for index in (0..header.chunks()).rev() {
                let size = CHUNK_ROWS.min(header.count() - index * CHUNK_ROWS);
                if asset.is_none() && skip >= size {
                    skip -= size;
                    continue;
                }
                let facts = shelf.chunk(header, index).await?.into_iter().rev().map(|row| row.fact);
                for fact in facts.filter(|fact| asset.is_none() || fact.asset() == asset) {
                    if skip > 0 {
                        skip -= 1;
                        continue;
                    }
                    if page.len() == range.len() {
                        return Ok(page);
                    }
                    let name = fact.asset().and_then(|asset| account.holding(asset)?.name.clone());
                    page.push(Past::new(header, fact, name));
                }
            }
            after = Some(header.id);
        }
        if headers.len() < BATCHES_AT_A_TIME {
            return Ok(page);
        }
    }
}
