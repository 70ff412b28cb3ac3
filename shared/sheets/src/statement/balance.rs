//! The cash balance beside each row, as a witness to missing rows and to their order.

use std::collections::{HashMap, HashSet, VecDeque};

use super::record::{Findings, Record};

/// Warns of rows that start from a balance which no row of that day or the one before left.
pub(super) fn check(records: &[Record], findings: &mut Findings) {
    let (mut left_before, mut breaks) = (HashMap::new(), Vec::new());
    for day in records.chunk_by(|a, b| a.date == b.date) {
        let balances = || day.iter().filter_map(|record| Some((record.row, record.balance?)));
        let mut left = HashMap::<_, HashSet<_>>::new();
        for (_, balance) in balances() {
            left.entry(balance.currency).or_default().insert(balance.after);
        }
        for (row, balance) in balances() {
            let follows = |left: &HashMap<_, HashSet<_>>| {
                left.get(&balance.currency).is_some_and(|left| left.contains(&balance.before))
            };
            // The first such row in each currency is where the file starts.
            if !follows(&left)
                && !follows(&left_before)
                && left_before.insert(balance.currency, HashSet::new()).is_some()
            {
                breaks.push(row);
            }
        }
        left_before.extend(left);
    }
    // A row that could not be read leaves a gap too, and has been reported.
    if findings.faults.is_empty()
        && let Some(first) = breaks.first()
    {
        findings.warn(format!(
            "有 {} 处资金余额与发生金额接不上（如第 {first} 行），文件可能漏了记录。",
            breaks.len()
        ));
    }
}

/// The order of one day's rows in which each starts from the balance that the last one left.
/// `None` unless the balances say where the day starts and lead through all of it.
pub(super) fn chain(day: &[Record]) -> Option<Vec<usize>> {
    let (mut starting_at, mut surplus) =
        (HashMap::<_, VecDeque<_>>::new(), HashMap::<_, i32>::new());
    for (at, record) in day.iter().enumerate() {
        let balance = record.balance?;
        starting_at.entry(balance.before).or_default().push_back(at);
        *surplus.entry(balance.before).or_default() += 1;
        *surplus.entry(balance.after).or_default() -= 1;
    }
    let mut starts = surplus.into_iter().filter(|(_, surplus)| *surplus > 0);
    let mut cash = starts.next().filter(|_| starts.next().is_none())?.0;
    // A row that moves no cash must be taken before the balance moves on.
    for rows in starting_at.values_mut() {
        rows.make_contiguous()
            .sort_by_key(|&at| day[at].balance.is_some_and(|b| b.before != b.after));
    }
    (0..day.len())
        .map(|_| {
            let at = starting_at.get_mut(&cash)?.pop_front()?;
            cash = day[at].balance?.after;
            Some(at)
        })
        .collect()
}
