use jiff::ToSpan;
use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_decimal::{Decimal, dec};

use super::*;

fn day(number: i32) -> Date {
    date(2026, 3, 1) + number.days()
}

fn fill(shares: i64, price: Decimal, fee: Decimal) -> Fill {
    Fill::at(shares.into(), price, fee).unwrap()
}

fn buy(shares: i64, price: i64) -> Event {
    Event::Buy(fill(shares, price.into(), dec!(0)))
}

fn sell(shares: i64, price: i64) -> Event {
    Event::Sell(fill(shares, price.into(), dec!(0)))
}

/// Each event with the number of its day.
fn after(events: &[(i32, Event)]) -> Position {
    let mut position = Position::default();
    for (number, event) in events {
        position.apply(day(*number), event).unwrap();
    }
    position
}

#[test]
fn fees_a_dividend_and_bonus_shares_move_each_cost_in_its_own_way() {
    let steps = [
        (Event::Buy(fill(1000, dec!(10), dec!(5.10))), [dec!(10), dec!(10.0051), dec!(10.0051)]),
        (Event::Buy(fill(1000, dec!(12), dec!(5.12))), [dec!(11), dec!(11.0051), dec!(11.0051)]),
        (Event::Sell(fill(500, dec!(14), dec!(8.57))), [dec!(11), dec!(11.0051), dec!(10.0125)]),
        (Event::Dividend { amount: dec!(450) }, [dec!(11), dec!(11.0051), dec!(9.7125)]),
        (Event::Bonus { shares: dec!(300) }, [dec!(9.1667), dec!(9.1709), dec!(8.0938)]),
    ];
    let mut held = Position::default();
    for (number, (event, costs)) in (0..).zip(steps) {
        held.apply(day(number), &event).unwrap();
        assert_eq!(
            [held.average_cost(), held.holding_cost(), held.diluted_cost()]
                .map(|cost| cost.unwrap().round_dp(4)),
            costs
        );
    }
    assert_eq!(
        [held.realised(), held.unrealised(dec!(10)), held.dividends(), held.total_profit(dec!(10))],
        [dec!(1488.875), dec!(1492.335), dec!(450), dec!(3431.21)]
    );
}

#[test]
fn a_second_buy_adds_and_a_partial_sale_leaves_the_average() {
    let held = after(&[(0, buy(100, 1500)), (1, buy(200, 1800)), (2, sell(50, 1900))]);
    assert_eq!(
        (held.shares(), held.average_cost(), held.realised()),
        (dec!(250), Some(dec!(1700)), dec!(10000))
    );
}

#[test]
fn bonus_shares_and_splits_keep_the_total_cost() {
    for event in [Event::Bonus { shares: dec!(100) }, Event::Split { from: dec!(10), to: dec!(11) }]
    {
        let held = after(&[(0, buy(1000, 50)), (1, event)]);
        assert_eq!(
            (held.shares(), held.average_cost().unwrap().round_dp(4)),
            (dec!(1100), dec!(45.4545))
        );
        assert_eq!(held.unrealised(dec!(0)), dec!(-50000));
    }
}

#[test]
fn diluted_cost_starts_afresh_unless_the_shares_come_back_the_same_day() {
    let diluted =
        |back| after(&[(0, buy(100, 10)), (1, sell(100, 12)), (back, buy(100, 11))]).diluted_cost();
    assert_eq!([diluted(1), diluted(2)], [Some(dec!(9)), Some(dec!(11))]);
}

#[test]
fn todays_trades_count_from_their_own_price() {
    let held = after(&[(0, buy(300, 10)), (5, buy(100, 21)), (5, sell(200, 23))]);
    let profit = |number| held.day_profit(day(number), dec!(22), dec!(20));
    // 200 sold 3 above the close, 100 kept that rose 2, and 100 bought that rose 1.
    assert_eq!([profit(5), profit(6), profit(4)], [Some(dec!(900)), Some(dec!(400)), None]);
}

#[test]
fn what_cannot_be_true_is_refused_and_changes_nothing() {
    let held = after(&[(1, buy(100, 10))]);
    for (number, event, refusal) in [
        (1, sell(101, 10), Refusal::MoreThanHeld { held: dec!(100) }),
        (1, buy(100, -1), Refusal::Price),
        (1, buy(100, 0), Refusal::Price),
        (1, buy(1_000_000_000_000, 1), Refusal::Shares),
        (1, Event::Buy(fill(1, dec!(1), dec!(-1))), Refusal::Fee),
        (1, Event::Bonus { shares: dec!(-1) }, Refusal::Shares),
        (1, Event::Split { from: dec!(0), to: dec!(1) }, Refusal::Shares),
        (0, buy(1, 1), Refusal::OutOfOrder),
    ] {
        let mut tried = held.clone();
        assert_eq!((tried.apply(day(number), &event), &tried), (Err(refusal), &held));
    }
    assert_eq!(
        Position::default().apply(day(0), &Event::Dividend { amount: dec!(1) }),
        Err(Refusal::NotHeld)
    );
}

fn any_event() -> impl Strategy<Value = Event> {
    let money = |most: i64| (1..most).prop_map(|cents| Decimal::new(cents, 2));
    let lots = || (1..5_i64).prop_map(|lots| lots * 100);
    let any_fill = || {
        (lots(), money(200_000), money(3000))
            .prop_map(|(shares, price, fee)| fill(shares, price, fee))
    };
    prop_oneof![
        3 => any_fill().prop_map(Event::Buy),
        5 => any_fill().prop_map(Event::Sell),
        1 => money(100_000).prop_map(|amount| Event::Dividend { amount }),
        1 => money(10_000).prop_map(|amount| Event::DividendTax { amount }),
        1 => lots().prop_map(|shares| Event::Bonus { shares: shares.into() }),
        1 => Just(Event::Split { from: dec!(1), to: dec!(3) }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn total_profit_is_the_same_under_both_cost_methods_and_by_cash(events in prop::collection::vec((0..2, any_event()), 1..40)) {
        let (mut held, mut cash, mut today, price) = (Position::default(), Decimal::ZERO, 0, dec!(123.45));
        for (days, event) in events {
            today += days;
            if held.apply(day(today), &event).is_ok() {
                cash += event.cash_flow();
            }
            let by_cash = cash + held.shares() * price;
            prop_assert_eq!(held.total_profit(price), by_cash);
            prop_assert_eq!(held.realised() + held.unrealised(price) + held.dividends(), by_cash);
        }
    }
}
