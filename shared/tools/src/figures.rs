//! Numbers as Chinese investors read them, and as programs do.

use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::Number;

/// Every digit that it has, and at least two places.
pub fn price(value: Decimal) -> String {
    padded(value, 2)
}

pub(crate) fn padded(value: Decimal, places: u32) -> String {
    let value = value.normalize();
    format!("{value:.*}", value.scale().max(places) as usize)
}

pub fn signed(value: Decimal) -> String {
    format!("{}{}", if value > Decimal::ZERO { "+" } else { "" }, price(value))
}

/// Half away from zero. `None` for what is not a number, or too large to be a figure.
pub fn rounded(value: f64, places: u32) -> Option<Decimal> {
    let value = Decimal::try_from(value).ok()?;
    Some(value.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero).normalize())
}

pub fn fixed(value: f64, places: u32) -> Option<String> {
    rounded(value, places).map(|value| padded(value, places))
}

/// In 万, 亿 or 万亿, to two places.
pub fn large(value: Decimal) -> String {
    let round =
        |value: Decimal| value.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero);
    let unit = [(12, "万亿"), (8, "亿"), (4, "万")]
        .map(|(zeros, name)| (value / Decimal::from(10u64.pow(zeros)), name))
        .into_iter()
        .find(|(scaled, _)| scaled.abs() >= Decimal::ONE);
    match unit {
        Some((scaled, name)) => format!("{:.2} {name}", round(scaled)),
        None => format!("{} ", round(value).normalize()),
    }
}

/// Through its digits, so that a whole number stays whole and a fraction gains no noise.
pub fn json(value: Option<Decimal>) -> Option<Number> {
    value?.normalize().to_string().parse().ok()
}

#[cfg(test)]
mod tests {
    use rust_decimal::dec;

    use super::*;

    #[test]
    fn a_price_loses_no_digit() {
        let prices = [dec!(1304), dec!(446.400), dec!(0.505), dec!(3963.8466)];
        assert_eq!(prices.map(price), ["1304.00", "446.40", "0.505", "3963.8466"]);
        assert_eq!([dec!(0.5), dec!(0), dec!(-0.041)].map(signed), ["+0.50", "0.00", "-0.041"]);
    }

    #[test]
    fn large_numbers_take_chinese_units() {
        let numbers = [0, 9_999, 10_000, 12_350, 1_897_848_430, 1_629_331_000_000u64];
        assert_eq!(
            numbers.map(|number| large(number.into()) + "元"),
            ["0 元", "9999 元", "1.00 万元", "1.24 万元", "18.98 亿元", "1.63 万亿元"]
        );
    }
}
