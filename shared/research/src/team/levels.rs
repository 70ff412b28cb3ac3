//! The entry, the stop and the target, checked against the price and each other.

use rust_decimal::{Decimal, RoundingStrategy, dec};
use xclaw_finance::{Board, Exchange, Market, Symbol};

use super::results::Decision;
use crate::call::Action;

/// Hong Kong's steps, each with the price up to which it holds.
const SPREADS: [(Decimal, Decimal); 10] = [
    (dec!(0.25), dec!(0.001)),
    (dec!(0.5), dec!(0.005)),
    (dec!(20), dec!(0.01)),
    (dec!(50), dec!(0.02)),
    (dec!(100), dec!(0.05)),
    (dec!(200), dec!(0.1)),
    (dec!(500), dec!(0.2)),
    (dec!(1000), dec!(0.5)),
    (dec!(2000), dec!(1)),
    (dec!(5000), dec!(2)),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Levels {
    pub entry: Option<Decimal>,
    pub stop: Option<Decimal>,
    pub target: Option<Decimal>,
}

impl Levels {
    /// Those of `decision`, on the tick. The error says why not, and repeats no refused figure.
    pub(super) fn of(
        decision: &Decision,
        symbol: &Symbol,
        price: Decimal,
    ) -> Result<Self, &'static str> {
        let Decision { action, entry, stop, target, .. } = *decision;
        match action {
            Action::Sell => Ok(Self::default()),
            Action::Buy if entry.and(stop).and(target).is_none() => {
                Err("买入须同时给出买入价、止损价和目标价")
            }
            _ => Self { entry, stop, target }.checked(symbol, price),
        }
    }

    fn checked(self, symbol: &Symbol, price: Decimal) -> Result<Self, &'static str> {
        let near = |level: Option<Decimal>, least, most, why| match level {
            Some(level) if level < price * least || level > price * most => Err(why),
            _ => Ok(level.map(|level| on_tick(symbol, level))),
        };
        let entry = near(self.entry, dec!(0.9), dec!(1.1), "买入价偏离现价超过 10%")?;
        let stop = near(self.stop, dec!(0.7), dec!(2), "止损价偏离现价超过 30%")?;
        let target = near(self.target, dec!(0), dec!(2), "目标价不在现价到其两倍之间")?;
        let base = entry.unwrap_or(price);
        if stop.is_some_and(|stop| stop >= base.min(price)) {
            Err("止损价不低于现价或买入价")
        } else if target.is_some_and(|target| target <= base.max(price)) {
            Err("目标价不高于现价或买入价")
        } else {
            Ok(Self { entry, stop, target })
        }
    }

    /// What the target would gain for each unit that the stop would lose.
    pub(super) fn odds(self) -> Option<Decimal> {
        let odds = (self.target? - self.entry?).checked_div(self.entry? - self.stop?)?;
        Some(odds.round_dp_with_strategy(1, RoundingStrategy::ToZero))
    }
}

fn on_tick(symbol: &Symbol, price: Decimal) -> Decimal {
    let tick = match (symbol.market(), symbol.board(), symbol.exchange()) {
        (_, Board::Index, _) => dec!(0.01),
        (Market::Hk, ..) => {
            SPREADS.iter().find(|(most, _)| price <= *most).map_or(dec!(5), |it| it.1)
        }
        (Market::Us, ..) if price < Decimal::ONE => dec!(0.0001),
        (Market::Cn, Board::Fund | Board::Bond, _) | (_, Board::BShare, Exchange::Shanghai) => {
            dec!(0.001)
        }
        _ => dec!(0.01),
    };
    ((price / tick).round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero) * tick)
        .normalize()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_level_is_rounded_to_its_market_s_tick() {
        for (exchange, code, level, rounded) in [
            (Exchange::Shanghai, "600519", dec!(1236.995), dec!(1237)),
            (Exchange::Shanghai, "510300", dec!(4.7564), dec!(4.756)),
            (Exchange::HongKong, "00700", dec!(446.33), dec!(446.4)),
        ] {
            assert_eq!(on_tick(&Symbol::new(exchange, code).unwrap(), level), rounded);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn accepted_levels_are_in_order_after_rounding(mills in [980..1020_i64, 980..1020, 980..1020]) {
            let [entry, stop, target] = mills.map(|it| Some(Decimal::new(it, 3)));
            let symbol = Symbol::new(Exchange::Shanghai, "600519").unwrap();
            if let Ok(it) = (Levels { entry, stop, target }).checked(&symbol, Decimal::ONE) {
                prop_assert!(it.stop < it.entry && it.entry < it.target);
                prop_assert!(it.stop < Some(Decimal::ONE) && Some(Decimal::ONE) < it.target);
            }
        }
    }
}
