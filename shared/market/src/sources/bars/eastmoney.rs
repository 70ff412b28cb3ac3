//! Eastmoney's daily bars. Its adjusted prices have the dividends subtracted.

use serde_json::Value;
use xclaw_finance::{Adjust, Bar, Market, Symbol};

use super::{figure, lot, shares};
use crate::SourceError;
use crate::fetch::Host;
use crate::sources::eastmoney_quotes;

pub(crate) const HOST: Host = Host { name: "push2his.eastmoney.com", ..eastmoney_quotes::HOST };

pub(crate) fn target(id: &str, adjust: Adjust, days: usize) -> String {
    let adjust = match adjust {
        Adjust::None => 0,
        Adjust::Forward => 1,
        Adjust::Backward => 2,
    };
    format!(
        "/api/qt/stock/kline/get?secid={id}&klt=101&fqt={adjust}&end=20500101&lmt={days}\
         &fields1=f1,f2,f3,f4,f5,f6&fields2=f51,f52,f53,f54,f55,f56,f57"
    )
}

/// No bars for an `id` that it does not know. A known one without bars is a failure.
pub(crate) fn read(symbol: &Symbol, id: &str, reply: &str) -> Result<Vec<Bar>, SourceError> {
    let reply: Value = serde_json::from_str(reply).map_err(|_| SourceError::Format)?;
    let data = reply.get("data").ok_or(SourceError::Format)?;
    let code = id.split_once('.').map(|(_, code)| code);
    match data["klines"].as_array().filter(|_| data["code"].as_str() == code) {
        None if data.is_null() => Ok(Vec::new()),
        None => Err(SourceError::Format),
        Some(rows) if rows.is_empty() => Err(SourceError::Empty),
        Some(rows) => rows
            .iter()
            .map(|row| bar(symbol, row))
            .collect::<Option<_>>()
            .ok_or(SourceError::Format),
    }
}

fn bar(symbol: &Symbol, row: &Value) -> Option<Bar> {
    let [date, open, close, high, low, volume, amount, ..] =
        row.as_str()?.split(',').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let has_amount = symbol.market() != Market::Us || !symbol.is_index();
    Some(Bar {
        date: date.parse().ok()?,
        open: figure(open)?,
        high: figure(high)?,
        low: figure(low)?,
        close: figure(close)?,
        volume: shares(figure(volume), lot(symbol)),
        amount: figure(amount).filter(|amount| *amount > 0.0 && has_amount),
    })
}
