//! A new issue is paid for under its subscription code, and arrives days later under its own.
//!
//! The payment is booked as cash and the shares as an opening, so that either row means the same in
//! an export that lacks the other.

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_finance::ledger::{Asset, Event, Fill};
use xclaw_finance::{Board, Currency};

use super::record::{Effect, Findings, Payment, Record};

/// Nobody waits for more issues than this at once, and each arrival searches them all.
const MOST_WAITING: usize = 200;

struct Waiting {
    row: usize,
    date: Date,
    name: Option<String>,
    payment: Payment,
}

pub(super) fn price_arrivals(records: &mut [Record], findings: &mut Findings) {
    let mut waiting = Vec::new();
    for record in records.iter_mut() {
        if let Effect::Payment(Payment { paid, .. }) = record.effect
            && let Effect::Payment(payment) =
                std::mem::replace(&mut record.effect, Effect::Cash(Currency::Cny, -paid))
            && waiting.len() < MOST_WAITING
        {
            waiting.push(Waiting {
                row: record.row,
                date: record.date,
                name: record.name.clone(),
                payment,
            });
        }
    }
    for record in records {
        let Effect::Arrival { asset, shares, cost } = &record.effect else { continue };
        let paid = paid_for(&waiting, record, asset, *shares, *cost)
            .map(|at| waiting.remove(at).payment.paid);
        match paid.or(*cost) {
            Some(gross) => {
                let fill =
                    Fill { shares: in_units(asset, *shares, gross), gross, fee: Decimal::ZERO };
                record.effect = Effect::Holding(asset.clone(), Event::Opening(fill));
            }
            None => findings.fault(
                record.row,
                "新股没有成本，也找不到唯一对应的缴款；请在这一行的成交价格里填上发行价",
            ),
        }
    }
    for Waiting { row, .. } in waiting {
        findings.warn(format!("第 {row} 行的缴款还没有对应的新股入账，只记了资金。"));
    }
}

/// The one earlier payment that fits, by the best evidence that singles one out.
fn paid_for(
    waiting: &[Waiting],
    arrival: &Record,
    asset: &Asset,
    shares: Decimal,
    cost: Option<Decimal>,
) -> Option<usize> {
    let code = match asset {
        Asset::Listed(symbol) => symbol.code(),
        Asset::Unlisted { code, .. } => code,
    };
    let stem =
        |name: &Option<String>| name.as_ref().map(|name| name.chars().take(2).collect::<String>());
    let fits = |candidate: &Waiting| {
        let Payment { shares: paid_shares, paid, .. } = candidate.payment;
        let same_shares = |count| in_units(asset, count, paid) == in_units(asset, shares, paid);
        candidate.date <= arrival.date
            && paid_shares.is_none_or(same_shares)
            && cost.is_none_or(|cost| cost == paid)
    };
    let tests: [&dyn Fn(&Waiting) -> bool; 3] = [
        &|candidate| candidate.payment.code == code,
        &|candidate| candidate.name.is_some() && stem(&candidate.name) == stem(&arrival.name),
        &|candidate| candidate.payment.shares.is_some(),
    ];
    tests.into_iter().find_map(|test| {
        let mut found = (0..waiting.len()).filter(|&at| fits(&waiting[at]) && test(&waiting[at]));
        found.next().filter(|_| found.next().is_none())
    })
}

/// A bond is issued at 100 yuan, and Shanghai counts bonds in lots of ten.
fn in_units(asset: &Asset, count: Decimal, paid: Decimal) -> Decimal {
    let is_bond = matches!(asset, Asset::Listed(symbol) if symbol.board() == Board::Bond);
    if is_bond && count * Decimal::ONE_THOUSAND == paid { count * Decimal::TEN } else { count }
}
