//! How many shares to buy, so that a stop costs no more than a set share of the capital.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::Serialize;
use xclaw_finance::rules::Lot;

/// Sums are in the security's currency.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub capital: Decimal,
    /// The share of the capital that may be lost at the stop, in per cent.
    pub risk_pct: Decimal,
    /// The share of the capital that the position may cost, in per cent.
    pub max_position_pct: Decimal,
    pub entry: Decimal,
    pub stop: Decimal,
}

/// Before fees, and with the stop filled at its price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    /// 0 when even the smallest order is too much.
    pub shares: u64,
    pub cost: Decimal,
    pub loss_at_stop: Decimal,
    /// `cost` as a share of the capital, in per cent.
    pub position_pct: Decimal,
    pub limited_by: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Limit {
    Risk,
    Position,
}

/// In words for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadPlan {
    #[error("资金（capital）必须大于 0。")]
    Capital,
    #[error("风险比例（risk_pct）和仓位上限（max_position_pct）必须大于 0，且不超过 100。")]
    Share,
    #[error("止损价（stop）必须大于 0，且低于买入价（entry）。")]
    Stop,
    #[error("数字过大，无法计算。")]
    TooLarge,
}

/// The largest order that `lot` allows within both of the plan's limits.
pub(crate) fn size(plan: Plan, lot: Lot) -> Result<Size, BadPlan> {
    let Plan { capital, risk_pct, max_position_pct, entry, stop } = plan;
    let is_share = |pct| pct > Decimal::ZERO && pct <= Decimal::ONE_HUNDRED;
    if capital <= Decimal::ZERO {
        return Err(BadPlan::Capital);
    } else if !is_share(risk_pct) || !is_share(max_position_pct) {
        return Err(BadPlan::Share);
    } else if stop <= Decimal::ZERO || stop >= entry {
        return Err(BadPlan::Stop);
    }
    let most = |pct: Decimal, each: Decimal| {
        let shares = (pct / Decimal::ONE_HUNDRED * capital).checked_div(each);
        shares.and_then(|shares| shares.floor().to_u64()).ok_or(BadPlan::TooLarge)
    };
    let (by_risk, by_cost) = (most(risk_pct, entry - stop)?, most(max_position_pct, entry)?);
    let spare = by_risk.min(by_cost).checked_sub(lot.least);
    let shares = spare.map_or(0, |spare| lot.least + spare - spare % lot.step.max(1));
    let cost = entry.checked_mul(shares.into()).ok_or(BadPlan::TooLarge)?;
    Ok(Size {
        shares,
        cost,
        loss_at_stop: (entry - stop) * Decimal::from(shares),
        position_pct: (cost / capital * Decimal::ONE_HUNDRED).round_dp(2),
        limited_by: if by_risk <= by_cost { Limit::Risk } else { Limit::Position },
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use rust_decimal::dec;
    use xclaw_finance::rules::Rules;

    use super::*;

    const PLAN: Plan = Plan {
        capital: dec!(100000),
        risk_pct: dec!(1),
        max_position_pct: dec!(20),
        entry: dec!(20),
        stop: dec!(17),
    };
    const HUNDRED: Lot = Lot { least: 100, step: 100 };

    #[test]
    fn each_board_has_its_own_lot() {
        let shares = |symbol: &str, stop| {
            let lot = Rules::of(&symbol.parse().unwrap(), None).lot();
            size(Plan { stop, ..PLAN }, lot).unwrap().shares
        };
        let boards = ["600519.SH", "688981.SH", "920001.BJ", "113001.SH", "AAPL.US"];
        // 1,000 at risk buys 333 shares that may lose 3 each, and 166 that may lose 6.
        assert_eq!(boards.map(|it| shares(it, dec!(17))), [300, 333, 333, 330, 333]);
        assert_eq!(boards.map(|it| shares(it, dec!(14))), [100, 0, 166, 160, 166]);
    }

    #[test]
    fn a_plan_that_makes_no_sense_is_refused() {
        for (plan, why) in [
            (Plan { capital: dec!(0), ..PLAN }, BadPlan::Capital),
            (Plan { risk_pct: dec!(101), ..PLAN }, BadPlan::Share),
            (Plan { stop: dec!(20), ..PLAN }, BadPlan::Stop),
            (Plan { capital: Decimal::MAX, ..PLAN }, BadPlan::TooLarge),
        ] {
            assert_eq!(size(plan, HUNDRED), Err(why));
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(71),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn the_order_fits_both_limits_and_one_more_lot_would_not(
            capital in 1..100_000_000i64, stop in 1..200_000i64, gap in 1..20_000i64,
        ) {
            let (entry, stop_price) = (Decimal::new(stop + gap, 2), Decimal::new(stop, 2));
            let plan = Plan { capital: capital.into(), entry, stop: stop_price, ..PLAN };
            let shares = size(plan, HUNDRED).unwrap().shares as i64;
            let fits = |shares| shares * gap <= capital && shares * (stop + gap) <= capital * 20;
            prop_assert!(shares % 100 == 0 && fits(shares) && !fits(shares + 100));
        }
    }
}
