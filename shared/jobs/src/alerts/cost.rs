//! What a holding cost, in prices that can be set beside today's.

use jiff::civil::Date;
use rust_decimal::{Decimal, dec};
use xclaw_finance::ledger::{Entry, Event, Position};

use super::day::Step;

/// How far a booked bonus may be from an ex-date's ratio and still be it: a dividend may come too.
const ALIKE: Decimal = dec!(0.08);
/// People book a bonus on the record date too, which can be a holiday before the ex-date.
const EARLY_HOURS: i64 = 10 * 24;

/// The average purchase price, carried across each of `steps` once, whether or not it was booked.
/// `entries` are one asset's, in order.
pub(super) fn adjusted(entries: &[Entry], steps: &[Step]) -> Option<Decimal> {
    let (mut position, mut cost) = (Position::default(), Decimal::ZERO);
    let (mut ahead, mut unbooked) = (steps.iter().peekable(), steps.to_vec());
    for Entry { date, event, .. } in entries {
        let before = position.shares();
        while let Some(step) = ahead.next_if(|step| step.date <= *date) {
            cost = cost.checked_mul(step.ratio)?;
            unbooked.retain(|it| !before.is_zero() || it != step);
        }
        position.apply(*date, event).ok()?;
        let after = position.shares();
        match event {
            Event::Buy(fill) | Event::Opening(fill) => {
                cost = cost.checked_mul(before)?.checked_add(fill.gross)?.checked_div(after)?;
            }
            Event::Bonus { .. } | Event::Split { .. } | Event::Merge { .. } => {
                let ratio = before.checked_div(after)?;
                let same = |step: &Step| {
                    step.date.duration_since(*date).as_hours() <= EARLY_HOURS
                        && (step.ratio - ratio).abs() <= ratio * ALIKE
                };
                match unbooked.iter().rposition(same) {
                    Some(at) => drop(unbooked.remove(at)),
                    None => cost = cost.checked_mul(ratio)?,
                }
            }
            _ => {}
        }
    }
    let cost = ahead.try_fold(cost, |cost, step| cost.checked_mul(step.ratio))?;
    (!position.shares().is_zero()).then(|| cost.round_dp(4).normalize())
}

/// The shares held overnight into `date`, unless there were none or its entry has been booked.
pub(super) fn entitled(entries: &[Entry], date: Date) -> Option<Decimal> {
    let mut position = Position::default();
    for entry in entries {
        let distributes = matches!(
            entry.event,
            Event::Dividend { .. }
                | Event::Bonus { .. }
                | Event::Split { .. }
                | Event::Merge { .. }
        );
        if entry.date < date {
            position.apply(entry.date, &entry.event).ok()?;
        } else if distributes {
            return None;
        }
    }
    Some(position.shares().normalize()).filter(|shares| !shares.is_zero())
}
