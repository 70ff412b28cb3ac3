//! What a unit of a Hong Kong or US fund is worth.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::{Market, Symbol};

use super::json::Field;
use super::part::Attempt;
use super::{Fetched, Figure, Gap, Moment, Part, yahoo};
use crate::{MarketData, Source};

const LIFETIME: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetValue {
    /// Yahoo says neither which day it is for nor which currency it is in.
    pub nav: Figure,
    pub price: Figure,
    /// Of `price`.
    pub currency: String,
    /// Of `price`.
    pub as_of: Moment,
}

impl MarketData {
    /// For Hong Kong and the US. A mainland ETF's is in its quote.
    pub async fn net_value(&self, symbol: &Symbol) -> Result<Fetched<NetValue>, Gap> {
        let attempt = Attempt::new(Source::Yahoo, yahoo::HOST, async {
            let summary = self.yahoo_summary(symbol, "price,summaryDetail").await?;
            Ok(summary.and_then(|summary| read(&summary, symbol.market())))
        });
        self.part(Part::NetValue, &symbol.to_string(), LIFETIME, vec![attempt]).await
    }
}

fn read(summary: &Value, market: Market) -> Option<NetValue> {
    let price = &summary["price"];
    Some(NetValue {
        nav: summary["summaryDetail"]["navPrice"].figure()?.positive()?,
        price: price["regularMarketPrice"].figure()?.positive()?,
        currency: price["currency"].currency()?,
        as_of: price["regularMarketTime"].epoch(market)?,
    })
}
