//! Whether a market trades on a day, also beyond the calendar's years.

use jiff::civil::Date;
use serde::Serialize;
use xclaw_finance::{Age, Certainty, Market, Status, Symbol};

use crate::{BarsRequest, MarketData};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TradingDay {
    /// `None` when nothing tells.
    pub trades: Option<bool>,
    pub basis: Basis,
}

/// What a [`TradingDay`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Calendar,
    /// Dates that the exchanges have not confirmed.
    Provisional,
    /// The market's main index: its quote for today, and its bars for the past.
    Index,
    Unknown,
}

impl MarketData {
    /// Makes a request only for a weekday outside the calendar's years.
    pub async fn trading_day(&self, market: Market, date: Date) -> TradingDay {
        let listed = Some(self.calendar.is_trading_day(market, date));
        let (trades, basis) = match self.calendar.certainty(market, date) {
            Certainty::Known => (listed, Basis::Calendar),
            Certainty::Provisional => (listed, Basis::Provisional),
            Certainty::Unknown => match self.index_traded(market, date).await {
                None => (None, Basis::Unknown),
                traded => (traded, Basis::Index),
            },
        };
        TradingDay { trades, basis }
    }

    async fn index_traded(&self, market: Market, date: Date) -> Option<bool> {
        let index = match market {
            Market::Cn => "000001.SH",
            Market::Hk => "HSI.HK",
            Market::Us => "SPX.US",
        };
        let (index, now): (Symbol, _) = (index.parse().ok()?, self.now());
        let since_open = now.duration_since(self.calendar.session(market, date)?.open);
        if since_open.is_negative() {
            return None;
        }
        let quote = self.quote(&index).await.ok()?.value;
        let quoted = market.date_at(quote.as_of);
        if quoted == date && quote.status == Status::Traded {
            Some(true)
        } else if quoted <= date {
            // A quote can be a quarter of an hour late, and a stale one tells nothing.
            (since_open.as_mins() > 20 && quote.age_by_gap(now) != Age::Stale).then_some(false)
        } else {
            let request = BarsRequest { start: Some(date), warm_up: 1, ..BarsRequest::default() };
            let history = self.history(&index, request).await.ok()?;
            let next = history.bars.get(history.warm_up)?;
            (next.date == date || history.warm_up > 0).then_some(next.date == date)
        }
    }
}
