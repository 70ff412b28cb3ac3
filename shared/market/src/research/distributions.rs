//! A mainland company's dividends and bonus shares.

use std::time::Duration;

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::{Board, Market, Symbol};

use super::datacenter::Query;
use super::{Part, is_company, json};
use crate::MarketData;

const LIFETIME: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Distribution {
    pub ex_date: Date,
    /// In yuan, before tax.
    pub cash_per_ten: Decimal,
    /// Bonus and converted shares together.
    pub shares_per_ten: Decimal,
}

#[derive(Serialize, Deserialize)]
struct Plans {
    plans: Vec<Distribution>,
}

impl MarketData {
    /// The latest that have an ex-date. There are none for other securities, or when the source fails.
    pub async fn distributions(&self, symbol: &Symbol) -> Vec<Distribution> {
        if symbol.market() != Market::Cn || !is_company(symbol) || symbol.board() == Board::BShare {
            return Vec::new();
        }
        let query = Query {
            report: "RPT_SHAREBONUS_DET",
            filter: vec![("SECURITY_CODE", symbol.code().into())],
            sort: "REPORT_DATE",
            rows: 8,
        };
        let attempt =
            self.datacenter(query, |list| Ok(json::rows(list, read)?.map(|plans| Plans { plans })));
        let fetched =
            self.part(Part::Distributions, &symbol.to_string(), LIFETIME, vec![attempt]).await;
        fetched.map(|fetched| fetched.value.plans).unwrap_or_default()
    }
}

fn read(row: &Value) -> Option<Distribution> {
    let figure = |column: &str| match &row[column] {
        Value::Null => Some(Decimal::ZERO),
        value => value
            .to_string()
            .parse()
            .ok()
            .filter(|it| (Decimal::ZERO..Decimal::from(100_000)).contains(it)),
    };
    Some(Distribution {
        ex_date: row["EX_DIVIDEND_DATE"].as_str()?.get(..10)?.parse().ok()?,
        cash_per_ten: figure("PRETAX_BONUS_RMB")?,
        shares_per_ten: figure("BONUS_IT_RATIO")?,
    })
}
