//! One part of a result: from the cache, or from the first source that has it.

use std::fmt;
use std::time::Duration;

use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::json;
use xclaw_finance::{Market, Symbol};

use super::{MacroIndicator, Moment};
use crate::cache::Lifetime;
use crate::fetch::Host;
use crate::{Failure, MarketData, MarketError, Source, SourceError};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fetched<T> {
    pub source: Source,
    /// When the source gave it, in Beijing time. What it describes has dates of its own.
    pub fetched_at: Moment,
    #[serde(flatten)]
    pub value: T,
}

impl<T> Fetched<T> {
    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Fetched<U> {
        Fetched { source: self.source, fetched_at: self.fetched_at, value: change(self.value) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Valuation,
    Trailing,
    Statements,
    NetValue,
    Distributions,
    News,
    Announcements,
    Flashes,
    Reports,
    Index(Symbol),
    Turnover,
    Breadth,
    Sectors,
    Stocks,
    LimitUp,
    Macro(MacroIndicator),
}

/// The name for programs.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Valuation => "valuation",
            Self::Trailing => "trailing",
            Self::Statements => "statements",
            Self::NetValue => "net_value",
            Self::Distributions => "distributions",
            Self::News => "news",
            Self::Announcements => "announcements",
            Self::Flashes => "flashes",
            Self::Reports => "reports",
            Self::Index(symbol) => return symbol.fmt(f),
            Self::Turnover => "turnover",
            Self::Breadth => "breadth",
            Self::Sectors => "sectors",
            Self::Stocks => "stocks",
            Self::LimitUp => "limit_up",
            Self::Macro(indicator) => return indicator.serialize(f),
        })
    }
}

/// A part that is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub part: Part,
    /// Empty when every source answered that it has no such data.
    pub failures: Vec<Failure>,
}

impl Gap {
    pub(super) fn note<T>(result: Result<T, Self>, missing: &mut Vec<Self>) -> Option<T> {
        result.map_err(|gap| missing.push(gap)).ok()
    }
}

impl Serialize for Gap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let failure = |it: &Failure| json!({"source": it.source, "error": it.error.to_string()});
        let failures: Vec<_> = self.failures.iter().map(failure).collect();
        let reason = if failures.is_empty() { "no_data" } else { "failed" };
        json!({"part": self.part.to_string(), "reason": reason, "failures": failures})
            .serialize(serializer)
    }
}

/// `None` is a source's word that it has no such data.
type Answer<T> = Result<Option<T>, SourceError>;

/// One way to get a part. Nothing is asked until its turn comes.
pub(super) struct Attempt<'a, T> {
    source: Source,
    host: Host,
    answer: BoxFuture<'a, Answer<T>>,
}

impl<'a, T> Attempt<'a, T> {
    pub(super) fn new(
        source: Source,
        host: Host,
        answer: impl Future<Output = Answer<T>> + Send + 'a,
    ) -> Self {
        Self { source, host, answer: Box::pin(answer) }
    }
}

impl MarketData {
    /// An attempt that takes one request.
    pub(super) fn attempt<'a, T: Send + 'a>(
        &'a self,
        source: Source,
        host: Host,
        target: String,
        read: impl FnOnce(&str) -> Answer<T> + Send + 'a,
    ) -> Attempt<'a, T> {
        Attempt::new(source, host, async move { self.fetcher.get(host, &target, read).await })
    }

    /// `subject` tells apart the cached copies of one kind of part.
    pub(super) async fn part<T: Serialize + DeserializeOwned>(
        &self,
        part: Part,
        subject: &str,
        lifetime: Duration,
        mut attempts: Vec<Attempt<'_, T>>,
    ) -> Result<Fetched<T>, Gap> {
        // A probe wants to hear from every source, and has no use for what they say.
        if self.fetcher.outcomes.is_some() {
            for attempt in attempts {
                drop(attempt.answer.await);
            }
            return Err(Gap { part, failures: Vec::new() });
        }
        attempts.sort_by_key(|attempt| self.fetcher.is_resting(attempt.host));
        let first = async {
            let mut failures = Vec::new();
            for Attempt { source, answer, .. } in attempts {
                match answer.await {
                    Ok(Some(value)) => {
                        return Ok((source, Moment::new(self.now(), Market::Cn), value));
                    }
                    Ok(None) => {}
                    Err(error) => failures.push(Failure { source, error }),
                }
            }
            failures.dedup();
            Err(MarketError::Unavailable(failures))
        };
        let key = format!("research/{part}/{subject}");
        match self.cached(&key, Lifetime::Fixed(lifetime), first).await {
            Ok((source, fetched_at, value)) => Ok(Fetched { source, fetched_at, value }),
            Err(MarketError::Unavailable(failures)) => Err(Gap { part, failures }),
            Err(_) => Err(Gap { part, failures: Vec::new() }),
        }
    }
}
