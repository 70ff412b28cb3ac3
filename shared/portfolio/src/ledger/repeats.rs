//! Finding the rows of an import that the ledger already has.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use xclaw_core::db::DbError;
use xclaw_finance::ledger::{Asset, Entry, Event, Fill};

use super::records::{Header, Row, Shelf};
use super::{Balance, Origin};

/// What the user should know of how an import meets the ledger.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Overlap {
    /// The rows skipped as an entry that was booked by hand, or with other fees or no time.
    pub twins: Vec<usize>,
    /// The rows added that are no later than their asset's arrival in another statement, which may
    /// include them.
    pub before_opening: Vec<usize>,
    /// The balances that a new row's shares would be counted in again.
    pub(super) covering: Vec<Balance>,
    /// The batches that hold the rows skipped.
    pub(super) batches: BTreeSet<u64>,
}

/// What two exports of one trade agree on.
type Likeness = (Asset, Date, Event);

fn likeness(entry: &Entry) -> Likeness {
    let bare = |fill| Fill { fee: Decimal::ZERO, ..fill };
    let event = match entry.event {
        Event::Buy(fill) => Event::Buy(bare(fill)),
        Event::Sell(fill) => Event::Sell(bare(fill)),
        other => other,
    };
    (entry.asset.clone(), entry.date, event)
}

/// Removes from `rows` those with a known fingerprint, and then the twins of other booked entries.
pub(super) async fn drop_known(
    shelf: &Shelf<'_>,
    last: u64,
    rows: &mut Vec<Row>,
) -> Result<Overlap, DbError> {
    let mut overlap = Overlap::default();
    let mut unknown: HashSet<_> = rows.iter().filter_map(|row| row.print.as_deref()).collect();
    if unknown.is_empty() {
        return Ok(overlap);
    }
    let dates: HashSet<_> = rows.iter().filter_map(|row| Some(row.fact.entry()?.date)).collect();
    let mut unmatched: HashMap<Likeness, Vec<(Option<Time>, u64)>> = HashMap::new();
    let mut openings: HashMap<Asset, Date> = HashMap::new();
    let mut balances: HashMap<Asset, (Date, u64)> = HashMap::new();
    let cross_off = |header: &Header, booked: Row| {
        if booked.print.as_deref().is_some_and(|print| unknown.remove(print)) {
            overlap.batches.insert(header.id);
        } else if let Some(entry) = booked.fact.entry() {
            if matches!(entry.event, Event::Opening(_)) {
                // A statement's own row is an arrival, such as a new issue, and not the whole holding.
                if booked.print.is_some() && matches!(header.origin, Origin::Statement { .. }) {
                    openings.insert(entry.asset.clone(), entry.date);
                } else {
                    let this = (entry.date, header.id);
                    let latest = balances.entry(entry.asset.clone()).or_insert(this);
                    *latest = this.max(*latest);
                }
            }
            if dates.contains(&entry.date) {
                unmatched.entry(likeness(entry)).or_default().push((entry.time, header.id));
            }
        }
    };
    shelf.scan(last, cross_off).await?;

    let mut is_new = |row: &Row| {
        let Some(print) = row.print.as_deref() else { return true };
        let Some(entry) = row.fact.entry().filter(|_| unknown.contains(print)) else {
            return unknown.contains(print);
        };
        let twin = unmatched.get_mut(&likeness(entry)).and_then(|twins| {
            let agrees = |time: Option<Time>| time.zip(entry.time).is_none_or(|(a, b)| a == b);
            Some(twins.swap_remove(twins.iter().position(|(time, _)| agrees(*time))?))
        });
        if let Some((_, batch)) = twin {
            overlap.batches.insert(batch);
            overlap.twins.extend(row.number);
        } else if let Some(&(date, batch)) = balances.get(&entry.asset)
            && entry.date <= date
            && !matches!(entry.event, Event::Dividend { .. } | Event::DividendTax { .. })
        {
            overlap.covering.push(Balance { asset: entry.asset.clone(), name: None, date, batch });
            balances.remove(&entry.asset);
        } else if openings.get(&entry.asset).is_some_and(|opened| entry.date <= *opened) {
            overlap.before_opening.extend(row.number);
        }
        twin.is_none()
    };
    let mut verdicts = rows.iter().map(&mut is_new).collect::<Vec<_>>().into_iter();
    rows.retain(|_| verdicts.next().unwrap_or(true));
    Ok(overlap)
}
