//! Numbers in cells.

use rust_decimal::Decimal;

/// The decimal mark of a file. The other one groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NotANumber;

const BLANKS: [&str; 10] = ["", "-", "--", "---", "—", "null", "none", "nan", "n/a", "#n/a"];
const SIGNS: [&str; 13] =
    ["HK$", "US$", "RMB", "CNY", "HKD", "USD", "¥", "￥", "$", "港元", "美元", "元", "股"];
const SCALES: [(&str, i64); 5] =
    [("万", 10_000), ("亿", 100_000_000), ("K", 1000), ("M", 1_000_000), ("B", 1_000_000_000)];

impl Mark {
    /// The mark with which the most of `cells` are numbers. A lone `1,234` counts as thousands.
    pub(crate) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let with_a_mark = cells.filter(|cell| cell.contains([',', '.'])).take(2000);
        let lead: i32 = with_a_mark
            .map(|cell| {
                i32::from(read(cell, Self::Comma).is_ok())
                    - i32::from(read(cell, Self::Point).is_ok())
            })
            .sum();
        if lead > 0 { Self::Comma } else { Self::Point }
    }
}

/// `None` for the ways of writing that there is no value.
pub(crate) fn read(cell: &str, mark: Mark) -> Result<Option<Decimal>, NotANumber> {
    let is_plain = cell.bytes().all(|b| b.is_ascii_digit() || b == b'.' && mark == Mark::Point);
    if is_plain
        && cell.starts_with(|c: char| c.is_ascii_digit())
        && let Ok(number) = cell.parse::<Decimal>()
    {
        return Ok(Some(number.normalize()));
    }
    if BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell)) {
        return Ok(None);
    }
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (minus_before, text) = sign(bracketed.unwrap_or(cell));
    let text = SIGNS
        .iter()
        .find_map(|s| text.strip_prefix(s).or_else(|| text.strip_suffix(s)))
        .unwrap_or(text);
    let (minus_after, text) = sign(text.trim());
    let (text, scale) = SCALES
        .iter()
        .find_map(|(s, scale)| Some((text.strip_suffix(s)?.trim_end(), *scale)))
        .unwrap_or((text, 1));

    let (decimal, group) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (digits, exponent) =
        text.split_once(['e', 'E']).map_or((text, None), |(digits, e)| (digits, Some(e)));
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<_> = whole.split([group, ' ', '\'', '’']).collect();
    let grouped_well = match groups.as_slice() {
        [first, rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => !(whole.is_empty() && fraction.is_empty()),
    };
    let whole = groups.concat();
    if !grouped_well || !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit()) {
        return Err(NotANumber);
    }
    let plain = format!("0{whole}.{fraction}0");
    let number = match exponent {
        Some(exponent) if exponent.len() <= 4 => {
            Decimal::from_scientific(&format!("{plain}e{exponent}")).ok()
        }
        Some(_) => None,
        None => plain.parse().ok(),
    };
    let number = number.and_then(|number| number.checked_mul(scale.into())).ok_or(NotANumber)?;
    let negative = bracketed.is_some() || minus_before || minus_after;
    Ok(Some(if negative { -number } else { number }.normalize()))
}

fn sign(text: &str) -> (bool, &str) {
    const MINUS: [char; 3] = ['-', '−', '–'];
    // Accounting programs put it last.
    match text.strip_prefix(MINUS).or_else(|| text.strip_suffix(MINUS)) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        for (cell, value) in [
            ("1,234.50", "1234.5"),
            ("¥ 1 234.5", "1234.5"),
            ("−HK$0.5", "-0.5"),
            ("(12)", "-12"),
            ("12.5-", "-12.5"),
            (".5", "0.5"),
            ("1.2E+09", "1200000000"),
            ("3.5万", "35000"),
            ("42.49M", "42490000"),
        ] {
            assert_eq!(read(cell, Mark::Point), Ok(value.parse().ok()), "{cell}");
        }
        assert_eq!(read("1.234,5", Mark::Comma), Ok("1234.5".parse().ok()));
        assert_eq!(read("NaN", Mark::Point), Ok(None));
    }

    #[test]
    fn what_is_not_one_number_is_refused() {
        for cell in ["12,34", "0,123", "1.2.3", "1O.5", "12%", ".", "inf", "1e999", "#####", "1-2"]
        {
            assert_eq!(read(cell, Mark::Point), Err(NotANumber), "{cell}");
        }
    }

    #[test]
    fn the_cells_that_read_only_one_way_decide_the_mark() {
        assert_eq!(Mark::of(["1,234", "1,23"].into_iter()), Mark::Comma);
        assert_eq!(Mark::of(["1,234", "1.234"].into_iter()), Mark::Point);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn a_printed_number_reads_back(digits in any::<i64>(), places in 0..12_u32) {
            let number = Decimal::new(digits, places);
            prop_assert_eq!(read(&number.to_string(), Mark::Point), Ok(Some(number)));
            prop_assert_eq!(read(&number.to_string().replace('.', ","), Mark::Comma), Ok(Some(number)));
        }
    }
}
