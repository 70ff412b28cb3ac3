//! What can be booked. `Origin`, `Rate`, `Setting` and `Fact` are stored: change them only compatibly.

use jiff::civil::Date;
use rust_decimal::{Decimal, dec};
use serde::{Deserialize, Serialize};
use xclaw_finance::ledger::{Asset, Entry, Refusal};
use xclaw_finance::{Currency, Market};

const MOST_CASH: Decimal = dec!(100_000_000_000_000);
/// Catches 万 2.5 written as 2.5, or as 0.025 per cent.
const HIGHEST_RATE: Decimal = dec!(0.005);
const HIGHEST_MINIMUM: Decimal = dec!(1000);

/// What one call books, and one undo takes back. Entries of one day that have no time count in the
/// order given.
#[derive(Clone, Debug)]
pub struct Batch {
    pub origin: Origin,
    pub lines: Vec<Line>,
    pub movements: Vec<Movement>,
    pub settings: Vec<Setting>,
}

impl Batch {
    pub fn new(origin: Origin, lines: Vec<Line>) -> Self {
        Self { origin, lines, movements: Vec::new(), settings: Vec::new() }
    }
}

/// A label is shown in the history, so it must hold no account number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Manual,
    Statement { label: String },
    Python { label: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub entry: Entry,
    /// The asset's name.
    pub name: Option<String>,
    /// The line is skipped if an earlier batch that still stands has this too. Only a hash is stored.
    pub fingerprint: Option<String>,
    /// Where it is in its file, for refusals.
    pub row: Option<usize>,
}

/// Money that moved without touching a holding: a deposit, interest, a charge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Movement {
    pub date: Date,
    pub currency: Currency,
    /// Negative when it left the account.
    pub amount: Decimal,
    /// What it was, such as 银行转存.
    pub label: String,
    pub fingerprint: Option<String>,
    pub row: Option<usize>,
}

/// What the owner's broker charges in one market.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub market: Market,
    /// A fraction of the amount.
    pub rate: Decimal,
    pub minimum: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    /// The cash at this moment. What is booked later moves it, unless it is dated before `date`.
    Balance { date: Date, currency: Currency, amount: Decimal },
    /// A rate and a minimum of zero remove it.
    Commission { date: Date, rate: Rate },
}

/// One row of the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Entry(Entry),
    Movement { date: Date, currency: Currency, amount: Decimal, label: String },
    Setting(Setting),
}

impl Fact {
    pub fn date(&self) -> Date {
        match *self {
            Self::Entry(Entry { date, .. })
            | Self::Movement { date, .. }
            | Self::Setting(Setting::Balance { date, .. } | Setting::Commission { date, .. }) => {
                date
            }
        }
    }

    pub fn asset(&self) -> Option<&Asset> {
        self.entry().map(|entry| &entry.asset)
    }

    pub(super) fn entry(&self) -> Option<&Entry> {
        if let Self::Entry(entry) = self { Some(entry) } else { None }
    }

    /// Refuses what is wrong whatever else the ledger holds.
    pub(super) fn check(&self, today: Date) -> Result<(), Refusal> {
        let within = |value, most| (Decimal::ZERO..=most).contains(&value);
        let (sound, otherwise) = match self {
            Self::Entry(entry) => return entry.check(today),
            _ if self.date() > today => return Err(Refusal::Future),
            Self::Movement { amount, .. } => (within(amount.abs(), MOST_CASH), Refusal::Amount),
            Self::Setting(Setting::Balance { amount, .. }) => {
                (within(*amount, MOST_CASH), Refusal::Amount)
            }
            Self::Setting(Setting::Commission { rate, .. }) => (
                within(rate.rate, HIGHEST_RATE) && within(rate.minimum, HIGHEST_MINIMUM),
                Refusal::Fee,
            ),
        };
        if sound { Ok(()) } else { Err(otherwise) }
    }
}
