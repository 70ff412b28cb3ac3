//! The markets as schedules name them and keep their hours.

use jiff::tz::TimeZone;
use xclaw_core::ports::{SchedulerError, Timing};
use xclaw_finance::Market;

pub(crate) const MARKETS: [Market; 3] = [Market::Cn, Market::Hk, Market::Us];

/// As in the names of schedules and records.
pub(crate) fn code(market: Market) -> &'static str {
    match market {
        Market::Cn => "cn",
        Market::Hk => "hk",
        Market::Us => "us",
    }
}

/// `cron` on the exchange's clocks. A schedule needs a zone with a name, which
/// [`Market::time_zone`] may lack.
pub(crate) fn timing(market: Market, cron: &str) -> Result<Timing, SchedulerError> {
    let zone = TimeZone::get(match market {
        Market::Cn => "Asia/Shanghai",
        Market::Hk => "Asia/Hong_Kong",
        Market::Us => "America/New_York",
    });
    match (cron.parse(), zone) {
        (Ok(cron), Ok(zone)) => Ok(Timing::Cron(cron, zone)),
        _ => Err(SchedulerError(format!("{cron:?} is no valid rule for {}", code(market)))),
    }
}
