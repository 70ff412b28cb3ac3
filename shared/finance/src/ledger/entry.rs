//! What can happen to a holding. These types are stored: change them only compatibly.

use jiff::civil::{Date, Time, date};
use rust_decimal::{Decimal, dec};
use serde::{Deserialize, Serialize};

use crate::{Currency, Symbol};

/// More than any company has issued.
pub(super) const MOST_SHARES: Decimal = dec!(1_000_000_000_000);
const MOST_MONEY: Decimal = dec!(100_000_000_000_000);
const HIGHEST_PRICE: Decimal = dec!(10_000_000);
const LEAST_SHARES: Decimal = dec!(0.000_001);
const EARLIEST: Date = date(1970, 1, 1);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asset {
    Listed(Symbol),
    /// Something that we cannot price, such as an off-exchange fund. Its code may be a stock's too.
    Unlisted {
        code: String,
        currency: Currency,
    },
}

impl Asset {
    pub fn currency(&self) -> Currency {
        match self {
            Self::Listed(symbol) => symbol.currency(),
            Self::Unlisted { currency, .. } => *currency,
        }
    }
}

/// It keeps the sum and not the price, because statements round an average price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fill {
    pub shares: Decimal,
    /// Shares times price, before fees.
    pub gross: Decimal,
    pub fee: Decimal,
}

impl Fill {
    pub fn at(shares: Decimal, price: Decimal, fee: Decimal) -> Result<Self, Refusal> {
        check_shares(shares)?;
        let gross = shares.checked_mul(price).ok_or(Refusal::Price)?;
        Ok(Self { shares, gross, fee })
    }

    pub fn price(&self) -> Option<Decimal> {
        self.gross.checked_div(self.shares)
    }
}

/// Quantities and sums are never negative. Sums are in the asset's currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Buy(Fill),
    Sell(Fill),
    /// Shares that were held before the ledger starts, or that were moved in, at a known cost.
    Opening(Fill),
    /// Shares moved out. They take their part of the cost with them, and realise nothing.
    TransferOut {
        shares: Decimal,
    },
    /// The whole payment, not that for one share.
    Dividend {
        amount: Decimal,
    },
    DividendTax {
        amount: Decimal,
    },
    /// Shares added at no cost.
    Bonus {
        shares: Decimal,
    },
    /// Units removed at no proceeds.
    Merge {
        shares: Decimal,
    },
    /// Every `from` shares become `to`.
    Split {
        from: Decimal,
        to: Decimal,
    },
}

impl Event {
    /// What it adds to the account's cash.
    pub fn cash_flow(&self) -> Decimal {
        match *self {
            Self::Buy(fill) => -(fill.gross + fill.fee),
            Self::Sell(fill) => fill.gross - fill.fee,
            Self::Dividend { amount } => amount,
            Self::DividendTax { amount } => -amount,
            Self::Opening(_)
            | Self::TransferOut { .. }
            | Self::Bonus { .. }
            | Self::Merge { .. }
            | Self::Split { .. } => Decimal::ZERO,
        }
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        let is_sum = |sum: Decimal| (Decimal::ZERO..=MOST_MONEY).contains(&sum);
        match *self {
            Self::Buy(fill) | Self::Sell(fill) | Self::Opening(fill) => {
                check_shares(fill.shares)?;
                // Shares can be given, but not traded, for nothing.
                let free = fill.gross.is_zero() && !matches!(self, Self::Opening(_));
                if free || !is_sum(fill.gross) || fill.gross > fill.shares * HIGHEST_PRICE {
                    return Err(Refusal::Price);
                }
                if is_sum(fill.fee) { Ok(()) } else { Err(Refusal::Fee) }
            }
            Self::TransferOut { shares } | Self::Bonus { shares } | Self::Merge { shares } => {
                check_shares(shares)
            }
            Self::Split { from, to } => check_shares(from).and(check_shares(to)),
            Self::Dividend { amount } | Self::DividendTax { amount } => {
                if is_sum(amount) && !amount.is_zero() { Ok(()) } else { Err(Refusal::Amount) }
            }
        }
    }
}

pub(super) fn check_shares(shares: Decimal) -> Result<(), Refusal> {
    if (LEAST_SHARES..=MOST_SHARES).contains(&shares) { Ok(()) } else { Err(Refusal::Shares) }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub asset: Asset,
    /// The exchange's date.
    pub date: Date,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    pub event: Event,
}

impl Entry {
    /// Refuses what is wrong whatever else the ledger holds.
    pub fn check(&self, today: Date) -> Result<(), Refusal> {
        match self.date {
            date if date > today => Err(Refusal::Future),
            date if date < EARLIEST => Err(Refusal::TooEarly),
            _ => self.event.check(),
        }
    }
}

/// Why an entry cannot be booked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the quantity is not positive, or is absurd")]
    Shares,
    #[error("the price is not positive, or is absurd")]
    Price,
    #[error("the fee is negative or absurd")]
    Fee,
    #[error("the amount is not positive, or is absurd")]
    Amount,
    #[error("the date is in the future")]
    Future,
    #[error("the date is before 1970")]
    TooEarly,
    #[error("only {held} shares are held at that point")]
    MoreThanHeld { held: Decimal },
    #[error("nothing is held at that point")]
    NotHeld,
    #[error("the entry is older than the last one applied")]
    OutOfOrder,
}
