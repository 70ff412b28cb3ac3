//! Commission, stamp duty and levies.

use jiff::civil::{Date, date};
use rust_decimal::{Decimal, RoundingStrategy, dec};

use super::{Rules, Side, on};
use crate::{Board, Market};

type Changes<T = Decimal> = &'static [(Date, T)];

const CN_SELLER_ONLY: Date = date(2008, 9, 19);
const CN_STAMP_DUTY: Changes = &[
    (date(2023, 8, 28), dec!(0.0005)),
    (date(2008, 4, 24), dec!(0.001)),
    (date(2007, 5, 30), dec!(0.003)),
    (date(2005, 1, 24), dec!(0.001)),
];
const CN_TRANSFER_FEE: Changes = &[(date(2022, 4, 29), dec!(0.00001))];

const HK_STAMP_DUTY: Changes =
    &[(date(2023, 11, 17), dec!(0.001)), (date(2021, 8, 1), dec!(0.0013))];
const HK_TRADING_FEE: Changes = &[(date(2023, 1, 1), dec!(0.0000565))];
const HK_SFC_LEVY: Changes = &[(date(2014, 11, 1), dec!(0.000027))];
const HK_AFRC_LEVY: Changes = &[(date(2022, 1, 1), dec!(0.0000015))];
const HK_SETTLEMENT_UNBOUNDED: Date = date(2025, 6, 30);

/// Dollars for each million sold.
const US_SEC_FEE: Changes = &[
    (date(2026, 4, 4), dec!(20.6)),
    (date(2025, 5, 14), dec!(0)),
    (date(2024, 5, 22), dec!(27.8)),
    (date(2023, 2, 27), dec!(8)),
    (date(2022, 5, 14), dec!(22.9)),
    (date(2021, 2, 25), dec!(5.1)),
    (date(2020, 2, 18), dec!(22.1)),
    (date(2019, 4, 16), dec!(20.7)),
    (date(2018, 5, 22), dec!(13)),
    (date(2017, 7, 4), dec!(23.1)),
];
/// Dollars for each share sold, and the most for one order.
const US_FINRA_FEE: Changes<(Decimal, Decimal)> = &[
    (date(2027, 1, 1), (dec!(0.000195), dec!(9.79))),
    (date(2026, 10, 1), (dec!(0), dec!(0))),
    (date(2026, 1, 1), (dec!(0.000195), dec!(9.79))),
    (date(2024, 1, 1), (dec!(0.000166), dec!(8.3))),
    (date(2023, 1, 1), (dec!(0.000145), dec!(7.27))),
    (date(2022, 1, 1), (dec!(0.00013), dec!(6.49))),
];

/// What a broker charges for one order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Commission {
    /// A fraction of the amount.
    pub rate: Decimal,
    pub minimum: Decimal,
}

impl Commission {
    pub fn usual(market: Market) -> Self {
        match market {
            Market::Cn => Self { rate: dec!(0.00025), minimum: dec!(5) },
            Market::Hk => Self { rate: dec!(0.0003), minimum: dec!(3) },
            Market::Us => Self { rate: dec!(0.0001), minimum: dec!(1) },
        }
    }
}

/// The cost of one order. Each charge is rounded by itself, as on a broker's statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fees {
    pub commission: Decimal,
    pub stamp_duty: Decimal,
    /// The transfer fee, or the exchange's and the regulators' levies.
    pub other: Decimal,
}

impl Fees {
    pub fn total(&self) -> Decimal {
        self.commission + self.stamp_duty + self.other
    }
}

impl Rules {
    /// For an order of `shares` that are worth `amount` together.
    pub fn fees(
        &self,
        commission: Commission,
        day: Date,
        side: Side,
        shares: u64,
        amount: Decimal,
    ) -> Fees {
        let (stamp_duty, other) = match (self.market(), self.board) {
            (_, Board::Index) | (Market::Cn, Board::Fund | Board::Bond) => Default::default(),
            (Market::Cn, _) => mainland(day, side, amount),
            (Market::Hk, Board::Fund) => (Decimal::ZERO, hong_kong_levies(day, amount)),
            (Market::Hk, _) => (
                (amount * on(day, HK_STAMP_DUTY, dec!(0.001))).ceil(),
                hong_kong_levies(day, amount),
            ),
            (Market::Us, _) if side == Side::Buy => Default::default(),
            (Market::Us, _) => (Decimal::ZERO, us_levies(day, shares, amount)),
        };
        let commission = cents(amount * commission.rate).max(commission.minimum);
        Fees { commission, stamp_duty, other }
    }
}

fn mainland(day: Date, side: Side, amount: Decimal) -> (Decimal, Decimal) {
    let taxed = side == Side::Sell || day < CN_SELLER_ONLY;
    let duty = if taxed { on(day, CN_STAMP_DUTY, dec!(0.002)) } else { Decimal::ZERO };
    (cents(amount * duty), cents(amount * on(day, CN_TRANSFER_FEE, dec!(0.00002))))
}

fn hong_kong_levies(day: Date, amount: Decimal) -> Decimal {
    let settlement = if day >= HK_SETTLEMENT_UNBOUNDED {
        cents(amount * dec!(0.000042))
    } else {
        cents(amount * dec!(0.00002)).clamp(dec!(2), dec!(100))
    };
    settlement
        + cents(amount * on(day, HK_TRADING_FEE, dec!(0.00005)))
        + cents(amount * on(day, HK_SFC_LEVY, dec!(0.00003)))
        + cents(amount * on(day, HK_AFRC_LEVY, Decimal::ZERO))
}

fn us_levies(day: Date, shares: u64, amount: Decimal) -> Decimal {
    let up = |fee: Decimal| fee.round_dp_with_strategy(2, RoundingStrategy::AwayFromZero);
    let (per_share, most) = on(day, US_FINRA_FEE, (dec!(0.000119), dec!(5.95)));
    up(amount * on(day, US_SEC_FEE, dec!(21.8)) * dec!(0.000001))
        + up(Decimal::from(shares) * per_share).min(most)
}

fn cents(fee: Decimal) -> Decimal {
    fee.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero)
}
