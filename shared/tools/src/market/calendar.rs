//! `trading_calendar`.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::{Certainty, Market, Session};
use xclaw_market::MarketData;

use super::dates;
use super::subject::exchange_time;
use crate::template::render;

/// 交易日历：A股、港股、美股某天是否开市或休市放假，开盘收盘时间，上一个和下一个交易日
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    market: Option<Market>,
    /// YYYY-MM-DD，默认今天
    date: Option<String>,
}

pub(crate) struct TradingCalendar(pub Arc<MarketData>);

#[async_trait]
impl Tool for TradingCalendar {
    type Args = Args;

    const NAME: &'static str = "trading_calendar";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (calendar, market) =
            (self.0.calendar(), args.market.unwrap_or(self.0.default_market()));
        let today = self.0.today(market);
        let date = dates::date("date", args.date.as_deref())?.unwrap_or(today);
        let day = self.0.trading_day(market, date).await;
        let session = calendar.session(market, date).filter(|_| day.trades == Some(true));
        let certainty = |date| calendar.certainty(market, date);
        let [previous, next] = [
            calendar.sessions_before(market, date).next(),
            calendar.sessions_after(market, date).next(),
        ]
        .map(|it| it.map(|it| it.date).filter(|date| certainty(*date) != Certainty::Unknown));
        let provisional = ([Some(date), previous, next].into_iter().flatten())
            .any(|date| certainty(date) == Certainty::Provisional);
        let phase = session.filter(|_| date == today).map(|it| it.phase(self.0.now()));
        let data = json!({
            "market": market,
            "date": date,
            "trading_day": day.trades,
            "basis": day.basis,
            "provisional": provisional,
            "half_day": session.map(|it| it.half_day),
            "open": session.map(|it| exchange_time(market, it.open)),
            "close": session.map(|it| exchange_time(market, it.close)),
            "phase": phase,
            "previous": previous,
            "next": next,
        });
        let context = context! {
            day => Serde(&data),
            weekday => date.weekday().to_monday_zero_offset(),
            hours => session.map(|it| hours(&it, market)),
            beijing_hours => session.map(|it| hours(&it, Market::Cn)),
        };
        Ok(Output::new(render("trading_calendar", context)?, data))
    }
}

/// On the clocks of `market`.
fn hours(session: &Session, market: Market) -> String {
    let at = |time| {
        let next_day = if market.date_at(time) > session.date { "次日" } else { "" };
        format!("{next_day}{}", market.time_zone().to_datetime(time).strftime("%R"))
    };
    let lunch = session.lunch.map(|(from, to)| format!("{}、{}-", at(from), at(to)));
    format!("{}-{}{}", at(session.open), lunch.unwrap_or_default(), at(session.close))
}
