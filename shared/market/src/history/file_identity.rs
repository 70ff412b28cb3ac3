//! Which security a file of bars is about, by its name and by the code inside it.

use xclaw_finance::{Market, Spelling, Symbol};

use crate::Hint;
use crate::resolve::is_well_known;

/// The symbol that a name such as `00700.HK.csv`, `SH#600519.txt` or `aapl_2025.csv` starts with.
pub fn symbol_of_file(name: &str) -> Option<Symbol> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    // `prices` and `bars_a` have the form of US tickers.
    let plausible = |text: &str, symbol: &Symbol| {
        text.contains(|c: char| c.is_ascii_digit())
            || !text.contains(char::is_lowercase)
            || text.ends_with(".us")
            || is_well_known(symbol)
    };
    let texts = [stem, stem.split(['_', '-', ' ']).next()?];
    texts.into_iter().find_map(|text| spelt(text).filter(|symbol| plausible(text, symbol)))
}

/// The symbol that the whole of a file's `stem` spells.
pub(super) fn spelt(stem: &str) -> Option<Symbol> {
    stem.replace('#', "").parse().ok()
}

/// The likeliest meaning of the code that a file holds.
pub fn symbol_of_code(code: &str, hint: Hint) -> Option<Symbol> {
    // 通达信's own number for the Shanghai Composite.
    let code = if code == "999999" { "sh000001" } else { code };
    match Spelling::read(code, hint.market.unwrap_or(Market::Cn)).ok()? {
        Spelling::Shared { index, .. } if hint.index => Some(index),
        Spelling::Exact(symbol)
        | Spelling::Letters(symbol)
        | Spelling::Shared { stock: symbol, .. }
        | Spelling::Short { shenzhen: symbol, .. } => Some(symbol),
        Spelling::Name => None,
    }
}

/// Whether the `code` in a file is that of some other security. One that cannot be read is not.
pub(super) fn contradicts(code: &str, symbol: &Symbol) -> bool {
    // Excel drops the leading zeros.
    let same_digits = code == symbol.code().trim_start_matches('0');
    let hint = Hint { market: Some(symbol.market()), index: symbol.is_index() };
    !same_digits && symbol_of_code(code, hint).is_some_and(|own| own != *symbol)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_starts_with_a_symbol_gives_one() {
        let symbol = |file| symbol_of_file(file).map(String::from).unwrap_or_default();
        for (file, expected) in [
            ("600519.csv", "600519.SH"),
            ("SH#600519.txt", "600519.SH"),
            ("300750_qfq.csv", "300750.SZ"),
            ("00700.HK.csv", "00700.HK"),
            ("AAPL_2025.csv", "AAPL.US"),
            ("aapl.csv", "AAPL.US"),
            ("BRK-B.csv", "BRK.B.US"),
        ] {
            assert_eq!(symbol(file), expected);
        }
        for file in ["prices.csv", "bars_a.csv", "2025.csv", "202501.csv", "茅台.xlsx", ".csv"] {
            assert_eq!(symbol(file), "", "{file}");
        }
    }

    #[test]
    fn a_code_fits_its_security_however_it_is_written() {
        for (code, symbol, other) in [
            ("858", "000858", false),
            ("sz.000858", "000858", false),
            ("700", "00700", false),
            ("000905", "sh000905", false),
            ("999999", "sh000001", false),
            ("300750", "000858", true),
            ("00700", "000700", true),
            ("000001.SH", "000001", true),
            ("MSFT", "AAPL", true),
        ] {
            assert_eq!(contradicts(code, &symbol.parse().unwrap()), other, "{code} as {symbol}");
        }
    }
}
