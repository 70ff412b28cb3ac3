//! Dates in cells.

use jiff::ToSpan;
use jiff::civil::{Date, date};

/// How to read a date like `01/02/03`. Only the whole column can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Ymd,
    Mdy,
    Dmy,
}

impl Order {
    pub(crate) const ALL: [Self; 3] = [Self::Ymd, Self::Mdy, Self::Dmy];
}

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// The date that a cell starts with. A time or weekday beside it is ignored, and so is `order`
/// where the spelling leaves no doubt.
pub(crate) fn read(cell: &str, order: Order) -> Option<Date> {
    let numbers: Vec<_> =
        cell.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let lower = cell.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_ascii_alphabetic());
    let named_month =
        words.find_map(|word| MONTHS.iter().position(|month| word.starts_with(month)));
    if let Some(month) = named_month {
        let month = (month + 1).to_string();
        return match numbers[..] {
            [year, day, ..] if year.len() == 4 => civil(year, &month, day),
            [day, year, ..] => civil(year, &month, day),
            _ => None,
        };
    }
    if !cell.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    match numbers[..] {
        [packed, ..] if matches!(packed.len(), 8 | 14) => {
            civil(packed.get(..4)?, packed.get(4..6)?, packed.get(6..8)?)
        }
        // Excel's day number, between 1954 and 2119.
        [serial] | [serial, _] if serial.len() == 5 && cell.parse::<f64>().is_ok() => {
            let days = serial.parse::<i32>().ok().filter(|days| (20_000..80_000).contains(days))?;
            date(1899, 12, 30).checked_add(days.days()).ok()
        }
        // A time alone is no date.
        _ if cell.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(':') => None,
        [year, month, day, ..] if year.len() == 4 || cell.contains('年') => {
            civil(year, month, day)
        }
        [first, second, third, ..] => match order {
            Order::Ymd => civil(first, second, third),
            Order::Mdy => civil(third, first, second),
            Order::Dmy => civil(third, second, first),
        },
        _ => None,
    }
}

fn civil(year: &str, month: &str, day: &str) -> Option<Date> {
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (4, year @ 1900..2200) => year,
        (2, year @ ..70) => 2000 + year,
        (2, year) => 1900 + year,
        _ => return None,
    };
    Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spelling_that_leaves_no_doubt_needs_no_order() {
        let spellings = "2026-03-02|2026/3/2|2026.3.2|2026年3月2日|26年3月2日|20260302|20260302.0|20260302150000|46083|46083.625|\
            2026-03-02 00:00:00-05:00|2026-03-02T15:00Z|2026-03-02,一|Mar 2, 2026|Monday, March 2, 2026|2-Mar-26|02 Mar 2026";
        for cell in spellings.split('|') {
            assert_eq!(
                Order::ALL.map(|order| read(cell, order)),
                [Some(date(2026, 3, 2)); 3],
                "{cell}"
            );
        }
    }

    #[test]
    fn other_spellings_follow_the_order() {
        let readings = |cell| Order::ALL.map(|order| read(cell, order));
        assert_eq!(readings("03/02/2026"), [None, Some(date(2026, 3, 2)), Some(date(2026, 2, 3))]);
        assert_eq!(readings("26.03.02"), [Some(date(2026, 3, 2)), None, Some(date(2002, 3, 26))]);
        for cell in [
            "",
            "合计",
            "2026-02-30",
            "09:10:11",
            "1234.5",
            "600519",
            "导出于 2026-03-02",
            "2026-03",
        ] {
            assert_eq!(readings(cell), [None; 3], "{cell}");
        }
    }
}
