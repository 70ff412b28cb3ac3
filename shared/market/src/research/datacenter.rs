//! Eastmoney's data centre, which serves statements, valuations and macro series in one layout.

use encoding_rs::UTF_8;
use serde_json::Value;

use super::json;
use super::part::Attempt;
use crate::fetch::{Host, encode};
use crate::{MarketData, Source, SourceError};

pub(super) const REFERER: &str = "https://data.eastmoney.com/";
const HOST: Host = Host { name: "datacenter-web.eastmoney.com", referer: REFERER, encoding: UTF_8 };
/// No rows, or an unknown symbol. Every other code without a result is a failure.
const NO_ROWS: u32 = 9201;

pub(super) struct Query {
    pub report: &'static str,
    /// Columns, and the values that they must have.
    pub filter: Vec<(&'static str, String)>,
    /// The column by which the newest rows come first.
    pub sort: &'static str,
    pub rows: usize,
}

impl Query {
    fn target(&self) -> String {
        let Self { report, filter, sort, rows } = self;
        let filter: String =
            filter.iter().map(|(column, value)| format!("({column}=\"{value}\")")).collect();
        format!(
            "/api/data/v1/get?reportName={report}&columns=ALL&filter={}&sortColumns={sort}\
             &sortTypes=-1&pageNumber=1&pageSize={rows}&source=WEB&client=WEB",
            encode(&filter)
        )
    }
}

impl MarketData {
    /// `read` gets the list of rows.
    pub(super) fn datacenter<'a, T: Send + 'a>(
        &'a self,
        query: Query,
        read: impl FnOnce(&Value) -> Result<Option<T>, SourceError> + Send + 'a,
    ) -> Attempt<'a, T> {
        self.attempt(Source::Eastmoney, HOST, query.target(), move |reply| {
            let reply = json::object(reply)?;
            if reply["code"] == NO_ROWS {
                return Ok(None);
            }
            let list = &reply["result"]["data"];
            // A filter that was ignored would pass another company's figures off as this one's.
            let stranger = |row: &Value| {
                let differs = |(column, value): &(&str, String)| {
                    row[column].as_str().is_some_and(|found| found != value)
                };
                query.filter.iter().any(differs)
            };
            if list.as_array().ok_or(SourceError::Format)?.iter().any(stranger) {
                return Err(SourceError::Format);
            }
            read(list)
        })
    }
}
