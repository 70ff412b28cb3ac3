//! Telling a five-field Unix cron from whatever else a task was saved with.

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// Each field's least and greatest number, and its names from the least on.
const FIELDS: [(usize, usize, &[&str]); 5] =
    [(0, 59, &[]), (0, 23, &[]), (1, 31, &[]), (1, 12, &MONTHS), (0, 7, &WEEKDAYS)];

/// The expression with single spaces, if it is valid.
pub(super) fn tidy(expression: &str) -> Option<String> {
    let fields: Vec<_> = expression.split_whitespace().collect();
    let is_valid = |(field, rule): (&&str, _)| field.split(',').all(|part| is_range(part, rule));
    (fields.len() == FIELDS.len() && fields.iter().zip(FIELDS).all(is_valid))
        .then(|| fields.join(" "))
}

/// Whether it has weekdays as numbers, which the Python XClaw counted from Monday.
pub(super) fn numbers_weekdays(tidy: &str) -> bool {
    tidy.rsplit(' ').next().is_some_and(|field| field.contains(|c: char| c.is_ascii_digit()))
}

fn is_range(part: &str, (least, most, names): (usize, usize, &[&str])) -> bool {
    let number = |text: &str| text.parse::<usize>().ok().filter(|_| !text.starts_with('+'));
    let value = |text: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(text));
        named.map(|at| least + at).or_else(|| number(text)).filter(|it| (least..=most).contains(it))
    };
    let (range, step) = part.split_once('/').unwrap_or((part, "1"));
    let (from, to) = range.split_once('-').unwrap_or((range, range));
    let ascends = value(from).zip(value(to)).is_some_and(|(from, to)| from <= to);
    number(step).is_some_and(|step| (1..=most).contains(&step)) && (range == "*" || ascends)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_five_fields_within_their_bounds_are_a_cron() {
        assert_eq!(
            tidy(" */15  9-14 1,15 JAN-jun mon-fri ").unwrap(),
            "*/15 9-14 1,15 JAN-jun mon-fri"
        );
        for bad in
            ["", "每天九点", "0 9 * *", "0 0 9 * * 1", "0 9 0 * *", "*/0 9 * * *", "0 9 * * 5-1"]
        {
            assert_eq!(tidy(bad), None, "{bad}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn plain_numbers_are_valid_exactly_within_their_bounds(m in 0..70, h in 0..30, day in 0..10) {
            prop_assert_eq!(tidy(&format!("{m} {h} * * {day}")).is_some(), m < 60 && h < 24 && day < 8);
        }
    }
}
