//! The `name="a,b,c";` lines that Tencent and Sina both answer in.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use xclaw_core::text::abridge;
use xclaw_finance::{Market, Quote, Status};

use crate::SourceError;

/// No real figure comes near this, and anything below it can be scaled without overflow.
const LARGEST: u64 = 10u64.pow(17);
const NAME_CHARS: usize = 80;

/// A reply's rows by key. Order means nothing: Tencent leaves out what it does not know.
pub(crate) struct Rows {
    rows: HashMap<String, String>,
    separator: char,
}

impl Rows {
    /// Fails unless the whole reply is such lines, so one that was cut short denies nothing.
    pub(super) fn read(reply: &str, prefix: &str, separator: char) -> Result<Self, SourceError> {
        let row = |line| assignment(line, prefix).map(|(key, row)| (key.into(), row.into()));
        let lines = reply.split_inclusive("\";").filter(|line| !line.trim().is_empty());
        Ok(Self {
            rows: lines.map(row).collect::<Option<_>>().ok_or(SourceError::Format)?,
            separator,
        })
    }

    /// A real-time key, marked `r_`, also takes the delayed row, whose own time shows its age.
    pub(crate) fn get(&self, key: &str) -> Option<Row<'_>> {
        let row = self.rows.get(key).or_else(|| self.rows.get(key.strip_prefix("r_")?))?;
        (!row.is_empty()).then(|| Row(row.split(self.separator).collect()))
    }
}

/// The key and the value of `<prefix><key>="<value>";`.
pub(super) fn assignment<'a>(line: &'a str, prefix: &str) -> Option<(&'a str, &'a str)> {
    line.trim().trim_end_matches(';').strip_prefix(prefix)?.strip_suffix('"')?.split_once("=\"")
}

/// A security's name, fit to show on one line.
pub(super) fn name(text: &str) -> Option<String> {
    let name = text.trim().replace(char::is_control, "");
    (!name.is_empty()).then(|| abridge(&name, NAME_CHARS).into())
}

pub(super) fn number(text: &str) -> Option<Decimal> {
    let number: Decimal = text.trim().parse().ok()?;
    (number.abs() < LARGEST.into()).then(|| number.normalize())
}

/// `text` is a time at `market`'s exchanges.
pub(super) fn time(text: &str, format: &str, market: Market) -> Option<Timestamp> {
    market.time_zone().to_timestamp(DateTime::strptime(format, text).ok()?).ok()
}

/// Makes a quote's status and figures agree. A dead code's figures are leftovers, and a quote
/// counts as traded only if something in it shows a trade.
pub(super) fn settle(quote: Quote) -> Quote {
    let traded = quote.high.is_some() || quote.volume.is_some_and(|shares| shares > 0);
    match quote.status {
        status @ Status::Delisted => {
            Quote { status, ..Quote::new(quote.symbol, quote.name, quote.as_of) }
        }
        Status::Traded if !traded || quote.price.is_none() => {
            Quote { status: Status::Untraded, ..quote }
        }
        _ => quote,
    }
}

pub(crate) struct Row<'a>(Vec<&'a str>);

impl Row<'_> {
    pub(crate) fn text(&self, at: usize) -> &str {
        self.0.get(at).map_or("", |field| field.trim())
    }

    pub(crate) fn number(&self, at: usize) -> Option<Decimal> {
        number(self.text(at))
    }

    /// The sources write 0 or -1 for a price that does not exist.
    pub(super) fn positive(&self, at: usize) -> Option<Decimal> {
        self.number(at).filter(|number| *number > Decimal::ZERO)
    }

    /// A sum of money that the source counts in `unit`s.
    pub(super) fn amount(&self, at: usize, unit: u64) -> Option<Decimal> {
        let amount = self.number(at).filter(|number| *number >= Decimal::ZERO)?;
        Some((amount * Decimal::from(unit)).normalize())
    }

    /// A number of shares that the source counts in `unit`s.
    pub(super) fn shares(&self, at: usize, unit: u64) -> Option<u64> {
        self.amount(at, unit)?.to_u64()
    }
}
