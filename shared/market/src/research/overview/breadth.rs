//! How many mainland stocks rose and fell.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::Market;

use super::{LIFETIME, PUSH, TOPIC_QUERY, TOPICS};
use crate::research::json::{self, Field};
use crate::research::{Fetched, Gap, Part};
use crate::{MarketData, Source, SourceError};

/// The buckets are whole per cent, but for this one and its negative.
const LIMIT_BUCKET: i8 = 11;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breadth {
    pub date: Date,
    pub up: u32,
    pub down: u32,
    pub flat: u32,
    pub limit_up: Option<u32>,
    pub limit_down: Option<u32>,
}

impl Breadth {
    /// Before the open, everything counts as flat.
    fn traded(self) -> Option<Self> {
        (self.up > 0 || self.down > 0).then_some(self)
    }
}

impl MarketData {
    pub(super) async fn breadth(&self) -> Result<Fetched<Breadth>, Gap> {
        let buckets = format!("/getTopicZDFenBu?{TOPIC_QUERY}");
        let counts =
            "/api/qt/ulist.np/get?fltt=2&secids=1.000001,0.399106&fields=f104,f105,f106,f124";
        let attempts = vec![
            self.attempt(Source::Eastmoney, TOPICS, buckets, |reply| read(reply, from_buckets)),
            self.attempt(Source::Eastmoney, PUSH, counts.into(), |reply| read(reply, from_indices)),
        ];
        self.part(Part::Breadth, "", LIFETIME, attempts).await
    }
}

fn read(reply: &str, count: fn(&Value) -> Option<Breadth>) -> Result<Option<Breadth>, SourceError> {
    let Some(data) = json::data(reply)? else { return Ok(None) };
    Ok(count(&data).ok_or(SourceError::Format)?.traded())
}

/// One unreadable bucket spoils the whole: the rest would add up to a wrong count.
fn from_buckets(data: &Value) -> Option<Breadth> {
    let bucket = |bucket: &Value| {
        let (change, count) = bucket.as_object()?.iter().next()?;
        Some((change.parse::<i8>().ok()?, count.count()?))
    };
    let buckets: Vec<_> = data["fenbu"].as_array()?.iter().map(bucket).collect::<Option<_>>()?;
    let sum = |sign| {
        let mut side = buckets.iter().filter(|(change, _)| change.signum() == sign);
        side.try_fold(0u32, |sum, (_, count)| sum.checked_add(*count))
    };
    let only = |wanted| buckets.iter().find(|(change, _)| *change == wanted).map(|it| it.1);
    Some(Breadth {
        date: data["qdate"].date()?,
        up: sum(1)?,
        down: sum(-1)?,
        flat: sum(0)?,
        limit_up: only(LIMIT_BUCKET),
        limit_down: only(-LIMIT_BUCKET),
    })
}

fn from_indices(data: &Value) -> Option<Breadth> {
    let [shanghai, shenzhen] = data["diff"].as_array()?.as_slice() else { return None };
    let sum = |field: &str| shanghai[field].count()?.checked_add(shenzhen[field].count()?);
    Some(Breadth {
        date: shanghai["f124"].epoch(Market::Cn)?.date(),
        up: sum("f104")?,
        down: sum("f105")?,
        flat: sum("f106")?,
        limit_up: None,
        limit_down: None,
    })
}
