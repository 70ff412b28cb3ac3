//! Reading JSON in which any field may be absent, null, `"-"`, or a number written as text.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use rust_decimal::prelude::ToPrimitive;
use serde_json::Value;
use url::Url;
use xclaw_finance::{Exchange, Market, Symbol};

use super::{Figure, Moment, prose};
use crate::SourceError;

const NAME_CHARS: usize = 40;
const LONGEST_LINK: usize = 300;

/// The object in `reply`, which may be wrapped in a callback or an assignment.
pub(super) fn object(reply: &str) -> Result<Value, SourceError> {
    let json = reply.find('{').zip(reply.rfind('}')).and_then(|(from, to)| reply.get(from..=to));
    json.and_then(|json| serde_json::from_str(json).ok()).ok_or(SourceError::Format)
}

/// The rows that `read` understands, or `None` for an empty list. Rows of which none can be read
/// mean that the layout has changed, not that there is no data.
pub(super) fn rows<T>(
    list: &Value,
    read: impl FnMut(&Value) -> Option<T>,
) -> Result<Option<Vec<T>>, SourceError> {
    let list = list.as_array().ok_or(SourceError::Format)?;
    match some(list.iter().filter_map(read).collect()) {
        None if !list.is_empty() => Err(SourceError::Format),
        rows => Ok(rows),
    }
}

pub(super) fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

/// The `data` of Eastmoney's quote hosts, which is null when there is none.
pub(super) fn data(reply: &str) -> Result<Option<Value>, SourceError> {
    match object(reply)?.get_mut("data").map(Value::take) {
        Some(Value::Null) => Ok(None),
        Some(data @ Value::Object(_)) => Ok(Some(data)),
        _ => Err(SourceError::Format),
    }
}

/// The symbol of a mainland stock, which its code alone settles.
pub(super) fn stock(code: &str) -> Option<Symbol> {
    let exchange = match code.as_bytes() {
        [b'9', b'2', ..] | [b'4' | b'8', ..] => Exchange::Beijing,
        [b'6' | b'9', ..] => Exchange::Shanghai,
        _ => Exchange::Shenzhen,
    };
    Symbol::new(exchange, code).ok()
}

pub(super) trait Field {
    fn figure(&self) -> Option<Figure>;
    fn count(&self) -> Option<u32>;
    fn prose(&self, chars: usize) -> Option<String>;
    fn name(&self) -> Option<String>;
    fn link(&self) -> Option<String>;
    /// An ISO 4217 code. Companies report in more currencies than securities trade in.
    fn currency(&self) -> Option<String>;
    /// `2026-03-02`, with or without a time, or `20260302`.
    fn date(&self) -> Option<Date>;
    /// `2026-03-02 14:30:00` in Beijing, and whatever follows the seconds.
    fn beijing_time(&self) -> Option<Moment>;
    fn epoch(&self, market: Market) -> Option<Moment>;
}

impl Field for Value {
    fn figure(&self) -> Option<Figure> {
        match self {
            Self::Number(number) => Figure::parse(&number.to_string()),
            Self::String(text) => Figure::parse(text),
            // Yahoo's `{raw, fmt}`.
            _ => self.get("raw")?.figure(),
        }
    }

    fn count(&self) -> Option<u32> {
        self.figure().filter(|figure| figure.0.is_integer())?.0.to_u32()
    }

    fn prose(&self, chars: usize) -> Option<String> {
        prose::clean(self.as_str()?, chars).filter(|text| text != "-")
    }

    fn name(&self) -> Option<String> {
        self.prose(NAME_CHARS)
    }

    fn link(&self) -> Option<String> {
        let url = Url::parse(self.as_str()?).ok()?;
        let fit = matches!(url.scheme(), "http" | "https") && url.as_str().len() <= LONGEST_LINK;
        fit.then(|| String::from(url).replace('[', "%5B").replace(']', "%5D"))
    }

    fn currency(&self) -> Option<String> {
        let code = self.as_str()?;
        (code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase())).then(|| code.into())
    }

    fn date(&self) -> Option<Date> {
        match self {
            Self::Number(number) => number.to_string().parse().ok(),
            _ => self.as_str()?.split(' ').next()?.parse().ok(),
        }
    }

    fn beijing_time(&self) -> Option<Moment> {
        let time = DateTime::strptime("%F %T", self.as_str()?.get(..19)?).ok()?;
        Some(Moment::new(Market::Cn.time_zone().to_timestamp(time).ok()?, Market::Cn))
    }

    fn epoch(&self, market: Market) -> Option<Moment> {
        let seconds = self.count().filter(|seconds| *seconds > 0)?;
        Some(Moment::new(Timestamp::from_second(seconds.into()).ok()?, market))
    }
}
