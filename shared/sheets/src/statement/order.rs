//! The order in which rows happened, which decides the average cost and whether a sale is covered.

use std::collections::{HashMap, HashSet, VecDeque};

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use xclaw_finance::ledger::{Asset, Event};

use super::balance;
use super::record::{Effect, Findings, Record};

/// Oldest day first. Each day keeps the file's order, turned round if the file runs newest first.
pub(super) fn by_day(mut records: Vec<Record>) -> Vec<Record> {
    let dated = || records.iter().filter(|record| record.date != Date::MIN);
    let steps = dated().zip(dated().skip(1));
    let (days, times) = steps.fold((0, 0), |(days, times), (above, below)| {
        let timed = above.time.zip(below.time).filter(|_| above.date == below.date);
        let later = timed.map_or(0, |(above, below)| below.cmp(&above) as i32);
        (days + below.date.cmp(&above.date) as i32, times + later)
    });
    if (days, times) < (0, 0) {
        records.reverse();
    }
    records.sort_by_cached_key(|record| record.date);
    records
}

/// Orders each day by its times, or else by its cash balances, or else so that shares come before
/// they go.
pub(super) fn within_days(records: &mut [Record], findings: &mut Findings) {
    let (older, mut held) = (older_than_the_file(records), HashMap::new());
    for day in records.chunk_by_mut(|a, b| a.date == b.date) {
        let is_timed = day.iter().all(|record| record.time.is_some() || change(record).is_none());
        let chain = if is_timed { None } else { balance::chain(day) };
        let is_known = is_timed || chain.is_some();
        let order = chain.unwrap_or_else(|| by_time(day));
        arrange(day, &order);
        if !is_known {
            let order = covered(day, &held, &older);
            if let Some(pair) = order.windows(2).find(|pair| pair[0] > pair[1]) {
                findings.warn(format!(
                    "第 {} 行所在的一天分不出先后，已按先买入、后卖出处理。",
                    day[pair[1]].row
                ));
            }
            arrange(day, &order);
        }
        for (asset, shares) in day.iter().filter_map(change) {
            match held.get_mut(asset) {
                Some(held) => *held += shares,
                None => drop(held.insert(asset.clone(), shares)),
            }
        }
    }
}

/// What ends a day below zero was held before the file starts, so its sales need not wait.
fn older_than_the_file(records: &[Record]) -> HashSet<Asset> {
    let (mut held, mut older) = (HashMap::<_, Decimal>::new(), HashSet::new());
    for day in records.chunk_by(|a, b| a.date == b.date) {
        let changes = || day.iter().filter_map(change);
        changes().for_each(|(asset, shares)| *held.entry(asset).or_default() += shares);
        older.extend(changes().map(|(asset, _)| asset).filter(|asset| held[asset] < Decimal::ZERO));
    }
    older.into_iter().cloned().collect()
}

/// A row with no time stays behind the one above it.
fn by_time(day: &[Record]) -> Vec<usize> {
    let times = day.iter().scan(Time::midnight(), |last, record| {
        *last = record.time.unwrap_or(*last);
        Some(*last)
    });
    let mut order: Vec<_> = times.zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, at)| at).collect()
}

/// The day's order, with each row that needs shares held back until they have come.
fn covered(day: &[Record], before: &HashMap<Asset, Decimal>, older: &HashSet<Asset>) -> Vec<usize> {
    let mut states = HashMap::<_, (Option<Decimal>, VecDeque<(usize, Decimal)>)>::new();
    let mut order = Vec::with_capacity(day.len());
    for (at, record) in day.iter().enumerate() {
        let Some((asset, shares)) = change(record).filter(|(asset, _)| !older.contains(asset))
        else {
            order.push(at);
            continue;
        };
        let (held, waiting) =
            states.entry(asset).or_insert_with(|| (before.get(asset).copied(), VecDeque::new()));
        if matches!(record.effect, Effect::Holding(_, Event::Buy(_) | Event::Opening(_))) {
            *held = Some(held.unwrap_or_default() + shares);
            order.push(at);
        } else if shares > Decimal::ZERO {
            waiting.push_front((at, shares));
        } else {
            waiting.push_back((at, shares));
        }
        while let Some(held) = held
            && let Some((at, shares)) =
                waiting.pop_front_if(|(_, shares)| *held + *shares >= Decimal::ZERO)
        {
            *held += shares;
            order.push(at);
        }
    }
    // Waiting did not help these, so they go back to their places.
    let mut stranded: Vec<_> =
        states.into_values().flat_map(|(_, waiting)| waiting).map(|(at, _)| at).collect();
    stranded.sort_unstable();
    let mut stranded = stranded.into_iter().peekable();
    let mut merged = Vec::with_capacity(day.len());
    for at in order {
        merged.extend(std::iter::from_fn(|| stranded.next_if(|&early| early < at)));
        merged.push(at);
    }
    merged.extend(stranded);
    merged
}

/// The asset of a row that touches a holding, and the shares that it adds.
fn change(record: &Record) -> Option<(&Asset, Decimal)> {
    let Effect::Holding(asset, event) = &record.effect else { return None };
    let shares = match *event {
        Event::Buy(fill) | Event::Opening(fill) => fill.shares,
        Event::Sell(fill) => -fill.shares,
        Event::Bonus { shares } => shares,
        Event::TransferOut { shares } | Event::Merge { shares } => -shares,
        Event::Dividend { .. } | Event::DividendTax { .. } | Event::Split { .. } => Decimal::ZERO,
    };
    Some((asset, shares))
}

/// Moves the record at `order[n]` to place `n`.
fn arrange(day: &mut [Record], order: &[usize]) {
    let mut places = vec![0; order.len()];
    for (place, &at) in order.iter().enumerate() {
        places[at] = place;
    }
    for at in 0..places.len() {
        while places[at] != at {
            let place = places[at];
            day.swap(at, place);
            places.swap(at, place);
        }
    }
}
