//! What a number means under its cell's format. No digit is rounded away, and dates are ISO.

use std::str::Chars;

use calamine::{ExcelDateTime, ExcelDateTimeType};
use rust_decimal::Decimal;

/// 9999-12-31.
const LAST_DAY: f64 = 2_958_465.0;

#[derive(Default)]
pub(super) struct Format {
    time: Option<ExcelDateTimeType>,
    /// The power of ten by which the shown number differs: 2 for per cent, -4 for 万.
    shift: i32,
    whole_digits: usize,
    decimals: usize,
    before: String,
    after: String,
    /// A second section may have words and a unit of its own, as in `"盈"0;"亏"0`.
    negative: Option<Box<Format>>,
}

impl Format {
    /// The ids from 27 to 36 and from 50 to 58 are East Asian dates.
    pub(super) fn built_in(id: usize) -> Self {
        Self::of(match id {
            2 | 4 | 7 | 8 | 39 | 40 | 43 | 44 => "0.00",
            9 => "0%",
            10 => "0.00%",
            14..=22 | 27..=36 | 45 | 47 | 50..=58 => "yyyy-mm-dd",
            46 => "[h]:mm:ss",
            _ => "General",
        })
    }

    /// A negative number always gets a minus, and not red or brackets.
    pub(super) fn of(code: &str) -> Self {
        let code = code.replace("G/通用格式", "#").replace("General", "#");
        // A condition picks among units, and the plain number is right under all of them.
        if ["[<", "[>", "[="].iter().any(|condition| code.contains(condition)) {
            return Self::default();
        }
        let mut chars = code.chars();
        let mut format = Self::section(&mut chars).unwrap_or_default();
        if format.time.is_none() && !chars.as_str().is_empty() {
            format.negative = Some(Box::new(Self::section(&mut chars).unwrap_or_default()));
        }
        format
    }

    /// Reads up to the next `;`. `None` means that the plain number says it better.
    fn section(chars: &mut Chars) -> Option<Self> {
        let (mut format, mut pattern, mut is_plain) = (Self::default(), String::new(), false);
        while let Some(c) = chars.next().filter(|c| *c != ';') {
            let mut literal = String::new();
            match c {
                '"' => literal.extend(chars.by_ref().take_while(|c| *c != '"')),
                '\\' | '!' => literal.extend(chars.next()),
                '_' | '*' => drop(chars.next()),
                '[' => {
                    let inside: String = chars.by_ref().take_while(|c| *c != ']').collect();
                    if inside.chars().all(|c| "hms".contains(c)) {
                        format.time = Some(ExcelDateTimeType::TimeDelta);
                    }
                    literal.extend(inside.strip_prefix('$').and_then(|it| it.split('-').next()));
                }
                '0' | '#' | '?' | '.' | ',' => {
                    // The unit in `0"万"0000` belongs to the digits before it alone.
                    is_plain |= !format.after.is_empty();
                    pattern.push(c);
                }
                '%' => (format.shift, literal) = (format.shift + 2, "%".into()),
                'E' | 'e' | '/' | '@' => is_plain = true,
                // After digits, as in `0.00 USD`, these are only letters.
                _ if "ymdhs".contains(c.to_ascii_lowercase()) && !pattern.contains(['0', '#']) => {
                    format.time.get_or_insert(ExcelDateTimeType::DateTime);
                }
                _ => literal.push(c),
            }
            match literal.as_str() {
                // `0!.0,"万"` draws a point of its own among the digits.
                "." => pattern.push('!'),
                "(" | ")" | "+" | "-" => {}
                _ if pattern.is_empty() => format.before += &literal,
                _ => format.after += &literal,
            }
        }
        let digits = pattern.trim_end_matches(',');
        let (whole, fraction) = digits.split_once(['.', '!']).unwrap_or((digits, ""));
        let drawn = if digits.contains('!') { fraction.len() } else { 0 };
        // A comma divides by a thousand, both after the last digit and before the point.
        let commas = |part: &str| part.len() - part.trim_end_matches(',').len();
        format.shift -= (3 * (commas(&pattern) + commas(whole)) + drawn).min(20) as i32;
        format.whole_digits = whole.matches('0').count().min(30);
        format.decimals = fraction.matches('0').count().min(30);
        (format.time.is_some() || !is_plain).then_some(format)
    }

    pub(super) fn show(&self, value: f64, from_1904: bool) -> String {
        if let Some(negative) = self.negative.as_ref().filter(|_| value < 0.0) {
            return negative.show(value, from_1904);
        }
        if let Some(kind) = self.time {
            return moment(&ExcelDateTime::new(value, kind, from_1904));
        }
        // Excel keeps 15 digits, and the rest is noise such as 1.9019999999999999.
        let exact = Decimal::from_scientific(&format!("{:.14e}", value.abs())).ok();
        let factor = Decimal::from_scientific(&format!("1e{}", self.shift)).ok();
        let Some(shown) = exact.zip(factor).and_then(|(exact, by)| exact.checked_mul(by)) else {
            return format!("{value:e}");
        };
        let digits = shown.normalize().to_string();
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let Self { whole_digits, decimals, .. } = *self;
        let sign = if value < 0.0 { "-" } else { "" };
        let point = if fraction.is_empty() && decimals == 0 { "" } else { "." };
        let (before, after) = (self.before.trim(), self.after.trim());
        format!("{sign}{before}{whole:0>whole_digits$}{point}{fraction:0<decimals$}{after}")
    }
}

pub(super) fn moment(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if !(0.0..=LAST_DAY).contains(&days) {
        return days.to_string();
    }
    if time.is_duration() || days < 1.0 {
        let seconds = (days * 86_400.0).round() as u64;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_number_keeps_the_meaning_of_its_format() {
        let cases = [
            ("General", 0.1 + 0.2, "0.3"),
            ("General", 0.0, "0"),
            ("0.00%", -0.0725, "-7.25%"),
            ("+0.0%;-0.0%", -0.12345, "-12.345%"),
            ("0.00\"%\"", 7.25, "7.25%"),
            ("000000", 1.0, "000001"),
            ("#,##0.00_);[Red](#,##0.00)", -1234.5, "-1234.50"),
            ("\"HK$\"#,##0.00", 390.3, "HK$390.30"),
            ("[$¥-804]0.0", 1.234, "¥1.234"),
            ("0!.0,\"万\"", 123_456.0, "12.3456万"),
            ("0\\.00,,\"亿元\"", 150_000_000.0, "1.50亿元"),
            ("#,##0,.00\"千元\"", 1_234_000.0, "1234.00千元"),
            ("0,,.0\"百万\"", 1_500_000.0, "1.5百万"),
            ("0\"万\"0000", 123_456.0, "123456"),
            ("\"盈\"0.00;\"亏\"0.00", -5.0, "-亏5.00"),
            ("0.0%\"↑\";0.0%\"↓\"", -0.05, "-5.0%↓"),
            ("#,##0.00 USD", 390.3, "390.30USD"),
            ("yyyy/m/d;@", 45_720.0, "2025-03-04"),
            ("mm:ss.0", 0.5, "12:00:00"),
            ("#,##0,", 1_234_000.0, "1234"),
            ("[>=10000]0!.0,\"万\";0", 500.0, "500"),
            ("0.00E+00", 12_345.0, "12345"),
            ("0 \"days\"", 5.0, "5days"),
            ("yyyy\"年\"m\"月\"d\"日\"", 45_720.0, "2025-03-04"),
            ("m/d/yy h:mm", 45_720.5, "2025-03-04 12:00:00"),
            ("[$-F400]h:mm:ss\\ AM/PM", 0.395_833_333_333_333_3, "09:30:00"),
            ("[h]:mm", 1.5, "36:00:00"),
        ];
        for (code, value, shown) in cases {
            assert_eq!(Format::of(code).show(value, false), shown, "{code}");
        }
        assert_eq!(Format::built_in(31).show(44_258.0, true), "2025-03-04");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_format_shows_any_number(code in r#"[0#,.%"!\\\[\]$;yhE万]{0,16}"#, value: f64) {
            prop_assert!(!Format::of(&code).show(value, false).is_empty());
        }

        #[test]
        fn no_digit_is_lost(units in -999_999_999_999_i64..999_999_999_999, scale in 0_u32..8) {
            let exact = Decimal::new(units, scale);
            let shown = Format::of("#,##0.0").show(exact.to_string().parse().unwrap(), false);
            prop_assert_eq!(shown.parse::<Decimal>().unwrap(), exact);
        }
    }
}
