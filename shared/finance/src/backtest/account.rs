//! Cash and shares.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::{Fill, Terms};
use crate::rules::{Fees, Side};

/// What floats can add to an order that costs exactly the cash there is.
const DUST: f64 = 1e-7;
/// A smaller change in the adjustment factor may be its source's rounding, and waits to add up.
const LEAST_STEP: f64 = 1e-4;

pub(super) struct Account<'a> {
    terms: &'a Terms,
    pub cash: f64,
    pub shares: u64,
    /// For the shares that are held, with fees.
    paid: f64,
    /// The adjustment factor at which the shares were last counted.
    factor: f64,
}

impl<'a> Account<'a> {
    pub(super) fn new(terms: &'a Terms) -> Self {
        Self { terms, cash: terms.initial_cash, shares: 0, paid: 0.0, factor: 1.0 }
    }

    /// Keeps the holding's value across an ex-date, where the `factor` steps. What was handed out
    /// becomes whole shares at the ex-rights `reference` price, and the rest of it cash.
    pub(super) fn carry(&mut self, factor: f64, reference: f64) {
        let step = factor / self.factor;
        if self.shares > 0 && (step - 1.0).abs() < LEAST_STEP {
            return;
        }
        // Rounding must not cost a plain split its last share.
        let is_split = (step - step.round()).abs() < step * LEAST_STEP;
        let due = self.shares as f64 * if is_split { step.round() } else { step };
        let shares = (due + 1e-6).floor();
        let rest = (due - shares).max(0.0) * reference;
        (self.shares, self.factor) = (shares as u64, factor);
        (self.cash, self.paid) = (self.cash + rest, self.paid - rest);
    }

    /// Buys as many shares as the cash covers, or sells them all. `None` if the cash falls short.
    pub(super) fn trade(
        &mut self,
        side: Side,
        signal_date: Date,
        date: Date,
        price: f64,
    ) -> Option<Fill> {
        let shares = if side == Side::Buy { self.affordable(date, price)? } else { self.shares };
        let fees = self.fees(side, date, price, shares);
        let (amount, fee) = (shares as f64 * price, fees.total().as_f64());
        let (income, profit) = match side {
            Side::Buy => (-amount - fee, None),
            Side::Sell => (amount - fee, Some(amount - fee - self.paid)),
        };
        // The least commission can be more than a collapsed holding and the cash together.
        if self.cash + income < -DUST {
            return None;
        }
        self.cash = (self.cash + income).max(0.0);
        (self.shares, self.paid) = if side == Side::Buy { (shares, -income) } else { (0, 0.0) };
        Some(Fill { signal_date, date, side, price, shares, fees, cash: self.cash, profit })
    }

    /// Of a buy, with its fees.
    pub(super) fn cost(&self, date: Date, price: f64, shares: u64) -> f64 {
        shares as f64 * price + self.fees(Side::Buy, date, price, shares).total().as_f64()
    }

    fn affordable(&self, date: Date, price: f64) -> Option<u64> {
        let lot = self.terms.rules.lot();
        let budget = self.cash + DUST;
        let steps = |money: f64| Some(((money / price) as u64).checked_sub(lot.least)? / lot.step);
        let shares = |steps: u64| lot.least + steps * lot.step;
        let fits = |steps| self.cost(date, price, shares(steps)) <= budget;
        // A smaller order never costs more in fees, which leaves a narrow range to search.
        let mut most = steps(budget)?;
        let fees = self.fees(Side::Buy, date, price, shares(most)).total().as_f64();
        let mut least = steps(self.cash - fees).or_else(|| fits(0).then_some(0))?;
        while least < most {
            let middle = least + (most - least).div_ceil(2);
            (least, most) = if fits(middle) { (middle, most) } else { (least, middle - 1) };
        }
        Some(shares(least))
    }

    fn fees(&self, side: Side, date: Date, price: f64, shares: u64) -> Fees {
        let Some(commission) = self.terms.commission else { return Fees::default() };
        let amount = Decimal::new((shares as f64 * price * 100.0).round() as i64, 2);
        self.terms.rules.fees(commission, date, side, shares, amount)
    }
}
