//! What a schedule hands to its Lambda.

use jiff::Timestamp;
use serde_json::{Value, json};
use xclaw_core::ports::{Firing, Schedule, Timing};

pub(super) const SCHEDULED_TIME: &str = "<aws.scheduler.scheduled-time>";

pub(super) fn of(schedule: &Schedule) -> String {
    // Scheduler would fill in a placeholder inside a subject too.
    let literal = |text: &str| json!(text).to_string().replace('<', "\\u003c");
    let (name, subject) = (literal(&schedule.name), literal(&schedule.subject));
    let function = literal(schedule.function.name());
    let (at, recurring) = match schedule.timing {
        Timing::Once(at) => (at.to_string(), false),
        Timing::Cron(..) => (SCHEDULED_TIME.into(), true),
    };
    format!(
        r#"{{"function":{function},"name":{name},"subject":{subject},"at":"{at}","recurring":{recurring}}}"#
    )
}

/// Reads the event that a schedule sent.
pub fn firing(event: Value) -> Result<Firing, serde_json::Error> {
    let recurring = event["recurring"] == true;
    let mut firing: Firing = serde_json::from_value(event)?;
    if recurring {
        // Scheduler is precise to the minute, and a time with seconds would match no rule.
        let minute = firing.at.as_second() / 60 * 60;
        firing.at = Timestamp::from_second(minute).unwrap_or(firing.at);
    }
    Ok(firing)
}
