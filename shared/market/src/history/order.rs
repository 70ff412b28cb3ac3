//! How much to ask a source for.

use jiff::civil::Date;
use xclaw_finance::{Adjust, Period, Symbol};

use super::BarsRequest;
use crate::sources::bars::tencent;

/// About forty years of days.
pub(super) const MOST_BARS: usize = 16 * tencent::PAGE;

/// The newest bars of a security, enough to cover a request.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub symbol: &'a Symbol,
    pub adjust: Adjust,
    pub proportional: bool,
    /// A source may give bars of this length in place of days.
    pub period: Period,
    pub days: usize,
}

impl<'a> Order<'a> {
    pub(super) fn new(symbol: &'a Symbol, request: BarsRequest, today: Date) -> Self {
        let adjust = match request.adjust {
            _ if symbol.is_index() => Adjust::None,
            Adjust::None if request.proportional => Adjust::Forward,
            adjust => adjust,
        };
        let from = request.start.or(request.end).unwrap_or(today);
        let weeks = usize::try_from(today.duration_since(from).as_hours() / (24 * 7)).unwrap_or(0);
        let earlier = request.warm_up.min(MOST_BARS) + 1;
        let days = (weeks + 1) * 5 + earlier * days_in(request.period).1;
        // A source's own weeks can be neither cut off at `end` nor adjusted afresh.
        let whole = !request.proportional && request.end.is_none_or(|end| end >= today);
        Self {
            symbol,
            adjust,
            proportional: request.proportional && adjust != Adjust::None,
            period: if whole { request.period } else { Period::Daily },
            // Rounded up, so that similar requests share what is cached.
            days: days.next_multiple_of(tencent::PAGE).min(MOST_BARS),
        }
    }

    pub(super) fn key(&self) -> String {
        let Self { symbol, adjust, proportional, period, days } = self;
        format!("{symbol}/{adjust:?}/{proportional}/{period:?}/{days}")
    }
}

/// A low guess at the trading days in an average bar, and the most that one has.
pub(super) fn days_in(period: Period) -> (usize, usize) {
    match period {
        Period::Daily => (1, 1),
        Period::Weekly => (4, 5),
        Period::Monthly => (20, 23),
    }
}
