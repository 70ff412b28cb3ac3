//! Model usage per day, for each owner and for the whole deployment.

use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::OwnerId;
use crate::db::{Changes, Db, DbError};
use crate::ports::{Key, Query};

const PREFIX: &str = "usage#";
const KEPT: Duration = Duration::from_secs(400 * 24 * 3600);
/// On DynamoDB, transactions that touch one item cancel each other, so the total is spread.
const SHARDS: u8 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// All input tokens, cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    pub calls: u64,
}

impl Usage {
    /// What budgets count.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            calls: self.calls.saturating_add(other.calls),
        }
    }
}

/// Counts `usage` in the transaction that stores what it paid for.
pub fn record(db: &Db, changes: &mut Changes, owner: &OwnerId, day: Date, usage: Usage) {
    // No real call comes near this; it keeps a provider's nonsense from overflowing the counters.
    let amount = |count: u64| i64::from(u32::try_from(count).unwrap_or(u32::MAX));
    let amounts = amounts(usage, amount);
    let expires = db.clock().after(KEPT);
    let shard = fastrand::u8(..SHARDS).to_string();
    changes.add(Key::new(owner.partition(), name(day)), amounts.clone(), expires, None);
    changes.add(Key::new(name(day), shard), amounts, expires, None);
}

pub async fn of_owner(db: &Db, owner: &OwnerId, day: Date) -> Result<Usage, DbError> {
    sum(db, Query::new(owner.partition(), name(day))).await
}

/// Every day on which the owner used a model, oldest first.
pub async fn days(db: &Db, owner: &OwnerId) -> Result<Vec<(Date, Usage)>, DbError> {
    let days = db.counters::<Usage>(Query::new(owner.partition(), PREFIX)).await?;
    let dated =
        |(sort, usage): (String, _)| Some((sort.strip_prefix(PREFIX)?.parse().ok()?, usage));
    Ok(days.into_iter().filter_map(dated).collect())
}

/// Counts a day of [`days`] from another store, unless it has expired since. The transaction
/// conflicts if the owner has calls on that day here.
pub fn restore(db: &Db, changes: &mut Changes, owner: &OwnerId, day: Date, usage: Usage) {
    let start = TimeZone::UTC.to_timestamp(day.to_datetime(Time::midnight()));
    let expires = start.and_then(|start| start.checked_add(KEPT));
    if let Some(expires) = expires.ok().filter(|expires| *expires > db.clock().now()) {
        let amounts = amounts(usage, |count| count.try_into().unwrap_or(i64::MAX));
        let (own, shard) = (owner.partition(), fastrand::u8(..SHARDS).to_string());
        changes.add(Key::new(own, name(day)), amounts.clone(), expires, Some(("calls", 1)));
        changes.add(Key::new(name(day), shard), amounts, expires, None);
    }
}

pub async fn of_deployment(db: &Db, day: Date) -> Result<Usage, DbError> {
    sum(db, Query::new(name(day), "")).await
}

async fn sum(db: &Db, query: Query) -> Result<Usage, DbError> {
    let parts = db.counters::<Usage>(query).await?;
    Ok(parts.into_iter().fold(Usage::default(), |total, (_, part)| total + part))
}

fn amounts(usage: Usage, amount: impl Fn(u64) -> i64) -> Vec<(&'static str, i64)> {
    vec![
        ("input_tokens", amount(usage.input_tokens)),
        ("cached_tokens", amount(usage.cached_tokens)),
        ("output_tokens", amount(usage.output_tokens)),
        ("calls", amount(usage.calls)),
    ]
}

fn name(day: Date) -> String {
    format!("{PREFIX}{day}")
}
