//! One asset's holding, by both of the ways that brokers count cost.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::entry::{Event, Refusal, check_shares};

/// Everything that follows from one asset's entries. It is the same size however many they are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    shares: Decimal,
    /// What the shares held were bought for, and the fees of buying them.
    cost: Decimal,
    buying_fees: Decimal,
    realised: Decimal,
    dividends: Decimal,
    /// Paid in less taken out, since the position was last opened.
    net_paid: Decimal,
    /// The profit of the times that it was held before that.
    earlier_profit: Decimal,
    /// The day on which the last share went, while there are none.
    closed: Option<Date>,
    last_day: Option<Day>,
}

/// The trades of the last day with an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Day {
    date: Date,
    /// Shares bought less shares sold.
    traded: Decimal,
    cash_flow: Decimal,
}

impl Position {
    /// Books an event. Events must come in order of date; a refused one changes nothing.
    pub fn apply(&mut self, date: Date, event: &Event) -> Result<(), Refusal> {
        event.check()?;
        let mut day = match self.last_day {
            Some(day) if day.date > date => return Err(Refusal::OutOfOrder),
            Some(day) if day.date == date => day,
            _ => Day { date, traded: Decimal::ZERO, cash_flow: Decimal::ZERO },
        };
        match *event {
            Event::Buy(fill) | Event::Opening(fill) => {
                check_shares(self.shares + fill.shares)?;
                // Selling out and buying back on one day continues the old position.
                if self.closed.take().is_some_and(|closed| closed < date) {
                    self.earlier_profit -= std::mem::take(&mut self.net_paid);
                }
                self.shares += fill.shares;
                self.cost += fill.gross;
                self.buying_fees += fill.fee;
                self.net_paid += fill.gross + fill.fee;
            }
            Event::Sell(fill) => {
                let cost = self.take(fill.shares, date)?;
                self.realised += event.cash_flow() - cost;
                self.net_paid -= event.cash_flow();
            }
            Event::TransferOut { shares } => {
                let cost = self.take(shares, date)?;
                self.net_paid -= cost;
            }
            // These can arrive after the last share was sold, but not before the first was bought.
            Event::Dividend { .. } | Event::DividendTax { .. } | Event::Bonus { .. }
                if self.last_day.is_none() =>
            {
                return Err(Refusal::NotHeld);
            }
            Event::Dividend { .. } | Event::DividendTax { .. } => {
                self.dividends += event.cash_flow();
                self.net_paid -= event.cash_flow();
            }
            Event::Bonus { shares } => self.resize(self.shares + shares)?,
            Event::Merge { .. } | Event::Split { .. } if self.shares.is_zero() => {
                return Err(Refusal::NotHeld);
            }
            Event::Merge { shares } if shares >= self.shares => {
                return Err(Refusal::MoreThanHeld { held: self.shares });
            }
            Event::Merge { shares } => self.resize(self.shares - shares)?,
            Event::Split { from, to } => {
                let shares = (self.shares * to).checked_div(from).ok_or(Refusal::Shares)?;
                self.resize(shares.round_dp(6))?;
            }
        }
        match *event {
            Event::Buy(fill) => {
                (day.traded, day.cash_flow) =
                    (day.traded + fill.shares, day.cash_flow + event.cash_flow())
            }
            Event::Sell(fill) => {
                (day.traded, day.cash_flow) =
                    (day.traded - fill.shares, day.cash_flow + event.cash_flow())
            }
            _ => {}
        }
        self.last_day = Some(day);
        Ok(())
    }

    /// Removes shares with their part of the cost, and returns that part, fees included.
    fn take(&mut self, shares: Decimal, date: Date) -> Result<Decimal, Refusal> {
        let held = self.shares;
        if shares > held {
            return Err(if held.is_zero() {
                Refusal::NotHeld
            } else {
                Refusal::MoreThanHeld { held }
            });
        }
        // Multiplying first keeps a round average round.
        let part = |sum: Decimal| match sum.checked_mul(shares) {
            _ if shares == held => sum,
            Some(product) => (product / held).round_dp(10),
            None => (sum * (shares / held)).round_dp(10),
        };
        let (cost, fees) = (part(self.cost), part(self.buying_fees));
        self.shares -= shares;
        self.cost -= cost;
        self.buying_fees -= fees;
        self.closed = self.shares.is_zero().then_some(date);
        Ok(cost + fees)
    }

    fn resize(&mut self, shares: Decimal) -> Result<(), Refusal> {
        check_shares(shares)?;
        (self.shares, self.closed) = (shares, None);
        Ok(())
    }

    pub fn shares(&self) -> Decimal {
        self.shares
    }

    /// The date of the newest entry. An older one needs the position built again.
    pub fn last_date(&self) -> Option<Date> {
        self.last_day.map(|day| day.date)
    }

    /// 买入均价: the moving average of purchase prices, without fees.
    pub fn average_cost(&self) -> Option<Decimal> {
        self.cost.checked_div(self.shares)
    }

    /// 持仓成本: the same with the fees of buying.
    pub fn holding_cost(&self) -> Option<Decimal> {
        (self.cost + self.buying_fees).checked_div(self.shares)
    }

    /// 摊薄成本, with fees and dividends. It can be zero or negative.
    pub fn diluted_cost(&self) -> Option<Decimal> {
        self.net_paid.checked_div(self.shares)
    }

    /// Of all sales ever, against 持仓成本 and after their fees.
    pub fn realised(&self) -> Decimal {
        self.realised
    }

    /// All dividends ever, after their tax.
    pub fn dividends(&self) -> Decimal {
        self.dividends
    }

    /// Against 持仓成本.
    pub fn unrealised(&self, price: Decimal) -> Decimal {
        self.shares * price - self.cost - self.buying_fees
    }

    /// By way of 摊薄成本. It equals realised plus unrealised plus dividends.
    pub fn total_profit(&self, price: Decimal) -> Decimal {
        self.earlier_profit + self.shares * price - self.net_paid
    }

    /// The profit of the session of `date`: what was held overnight counts from `prev_close`, and
    /// that day's trades from their own price, after fees. `prev_close` is the quote's, which already
    /// allows for that day's dividend or bonus. `None` when the position has later entries.
    pub fn day_profit(&self, date: Date, price: Decimal, prev_close: Decimal) -> Option<Decimal> {
        let (traded, cash_flow) = match self.last_day {
            Some(day) if day.date > date => return None,
            Some(day) if day.date == date => (day.traded, day.cash_flow),
            _ => (Decimal::ZERO, Decimal::ZERO),
        };
        Some(self.shares * price - (self.shares - traded) * prev_close + cash_flow)
    }
}
