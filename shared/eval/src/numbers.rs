//! The numbers in an answer, as people write them.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Figure {
    pub value: f64,
    #[serde(default)]
    pub within: f64,
    /// For a fall or a loss, whose sign may be in the words.
    #[serde(default)]
    unsigned: bool,
}

impl Figure {
    pub(crate) fn is_in(&self, text: &str) -> bool {
        let size = |number: f64| if self.unsigned { number.abs() } else { number };
        let slack = self.within + self.value.abs() * 1e-12;
        scan(text).into_iter().any(|found| (size(found) - size(self.value)).abs() <= slack)
    }
}

fn narrow(c: char) -> char {
    match c {
        '０'..='９' | '．' | '－' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        '−' => '-',
        _ => c,
    }
}

fn scan(text: &str) -> Vec<f64> {
    let chars: Vec<_> = text.chars().map(narrow).collect();
    let digits = |from: usize| chars.iter().skip(from).take_while(|c| c.is_ascii_digit()).count();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < chars.len() {
        if digits(at) == 0 {
            at += 1;
            continue;
        }
        let start = at;
        at += digits(at);
        while chars.get(at) == Some(&',') && digits(at + 1) == 3 {
            at += 4;
        }
        if chars.get(at) == Some(&'.') && digits(at + 1) > 0 {
            at += 1 + digits(at + 1);
        }
        // The hyphen in a date or a range is no sign.
        let sign = match chars[..start] {
            [.., before, '-'] if before.is_ascii_alphanumeric() => 1.0,
            [.., '-'] => -1.0,
            _ => 1.0,
        };
        let unit = match chars[at..] {
            ['万', ..] | [' ', '万', ..] => 1e4,
            ['亿', ..] | [' ', '亿', ..] => 1e8,
            _ => 1.0,
        };
        let plain: String = chars[start..at].iter().filter(|c| **c != ',').collect();
        found.extend(plain.parse::<f64>().map(|number| sign * number * unit));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_whole_with_their_signs_and_units() {
        assert_eq!(scan("1,234,567.5 元，−3.5%，１２．５"), [1_234_567.5, -3.5, 12.5]);
        assert_eq!(scan("2025-03-04，1.5 万，2亿，1,25."), [2025., 3., 4., 15e3, 2e8, 1., 25.]);
    }

    #[test]
    fn a_figure_is_matched_within_its_tolerance_and_by_its_sign() {
        let figure = |unsigned| Figure { value: 12.5, within: 0.01, unsigned };
        assert!(figure(false).is_in("约 12.51") && figure(true).is_in("-12.5"));
        for wrong in ["12.52", "112.5", "-12.5", "12.5万", "没有"] {
            assert!(!figure(false).is_in(wrong), "{wrong}");
        }
    }
}
