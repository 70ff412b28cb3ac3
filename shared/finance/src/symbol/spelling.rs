//! The ways people write a symbol.

use super::{Board, Symbol, SymbolError, digits, letters};
use crate::{Exchange, Market};

const HONG_KONG_INDICES: [&str; 4] = ["HSI", "HSTECH", "HSCEI", "HSCCI"];

/// What people and other programs put before or after a code.
const MARKS: [(Exchange, &[&str]); 5] = [
    (Exchange::Us, &["US", "NASDAQ", "NYSE", "AMEX", "GB"]),
    (Exchange::Shanghai, &["SH", "SS", "SSE", "SHA", "XSHG"]),
    (Exchange::Shenzhen, &["SZ", "SZSE", "SHE", "XSHE"]),
    (Exchange::Beijing, &["BJ", "BSE"]),
    (Exchange::HongKong, &["HK", "HKG", "HKEX"]),
];

/// Reuters-style endings of US tickers, which Tencent and Wind use too.
const US_VENUES: [&str; 4] = [".OQ", ".O", ".N", ".AM"];

/// What a piece of text can mean, judged by its form alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    Exact(Symbol),
    /// A bare `000xxx`: the Shenzhen stock, unless a Shanghai index was asked for.
    Shared {
        stock: Symbol,
        index: Symbol,
    },
    /// A number such as `700`, which lost its zeros in one market or the other.
    Short {
        hong_kong: Symbol,
        shenzhen: Symbol,
    },
    /// This US ticker, unless the letters are pinyin.
    Letters(Symbol),
    /// No code: a name, or longer pinyin.
    Name,
}

/// Turns what a Chinese input method types into ASCII, where there is an equivalent.
pub fn half_width(text: &str) -> String {
    let narrow = |c| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xfee0),
        '。' => Some('.'),
        '\u{200b}'..='\u{200f}' | '\u{feff}' => None,
        _ if char::is_whitespace(c) => Some(' '),
        _ => Some(c),
    };
    text.chars().filter_map(narrow).collect::<String>().trim().into()
}

impl Spelling {
    /// `market` is the caller's hint or else the default. It counts only where the form of the
    /// text leaves the market open.
    pub fn read(text: &str, market: Market) -> Result<Self, SymbolError> {
        let typed = half_width(text);
        let upper = typed.to_ascii_uppercase();
        let text = upper.trim_matches('$');
        if digits(text, 1..=usize::MAX) {
            return number(text, market);
        }
        if let Some(index) = index(text.strip_prefix(['^', '.']).unwrap_or(text)) {
            return Ok(Self::Exact(index));
        }
        if text.starts_with('^') {
            return Err(SymbolError::UnknownIndex);
        }
        if let Some((exchange, code)) = marked(text).or_else(|| tencent_style(&typed)) {
            return Symbol::new(exchange, code).map(Self::Exact);
        }
        let ticker = US_VENUES.iter().find_map(|venue| text.strip_suffix(venue)).unwrap_or(text);
        Ok(match Symbol::new(Exchange::Us, ticker) {
            Ok(symbol) if letters(&upper, 1..=6) => Self::Letters(symbol),
            Ok(symbol) => Self::Exact(symbol),
            Err(_) => Self::Name,
        })
    }
}

fn index(code: &str) -> Option<Symbol> {
    let exchange =
        if HONG_KONG_INDICES.contains(&code) { Exchange::HongKong } else { Exchange::Us };
    Symbol::new(exchange, code).ok().filter(Symbol::is_index)
}

fn number(code: &str, market: Market) -> Result<Spelling, SymbolError> {
    let listed = |exchange, code: &str| {
        Symbol::new(exchange, code).ok().filter(|symbol| symbol.board() != Board::Other)
    };
    if code.len() > 6 {
        return Err(SymbolError::Shape(Exchange::Shanghai));
    }
    if code.len() == 6 {
        return match (listed(Exchange::Shanghai, code), listed(Exchange::Shenzhen, code)) {
            // Shenzhen has no stock 000300, and people often ask for the CSI 300 by it.
            (Some(index), _) if code == "000300" => Ok(Spelling::Exact(index)),
            (Some(index), Some(stock)) => Ok(Spelling::Shared { stock, index }),
            (shanghai, shenzhen) => (shanghai.or(shenzhen))
                .or_else(|| listed(Exchange::Beijing, code))
                .map(Spelling::Exact)
                .ok_or(SymbolError::UnknownRange),
        };
    }
    let hong_kong = Symbol::new(Exchange::HongKong, code)?;
    // A spreadsheet strips all the zeros of a mainland code, so `0700` can only be Hong Kong.
    let open = code.len() < 5 && !code.starts_with('0') && market != Market::Hk;
    Ok(match listed(Exchange::Shenzhen, &format!("{code:0>6}")) {
        Some(shenzhen) if open => Spelling::Short { hong_kong, shenzhen },
        _ => Spelling::Exact(hong_kong),
    })
}

/// Splits off an exchange's mark. Letters need a separator and a fitting code, or `USB`, `CASH`
/// and `SH.N` would be taken apart.
fn marked(text: &str) -> Option<(Exchange, &str)> {
    let separator = ['.', ':', ' ', '_', '-'];
    let marks =
        MARKS.iter().flat_map(|(exchange, marks)| marks.iter().map(|mark| (*exchange, mark)));
    let suffixed = marks.clone().filter_map(|(at, mark)| Some((at, text.strip_suffix(mark)?)));
    let prefixed = marks.filter_map(|(at, mark)| Some((at, text.strip_prefix(mark)?)));
    let suffixed = suffixed.map(|(at, rest)| (at, rest, rest.trim_end_matches(separator)));
    let prefixed = prefixed.map(|(at, rest)| (at, rest, rest.trim_start_matches(separator)));
    suffixed
        .chain(prefixed)
        .find(|&(exchange, rest, code)| match exchange.market() {
            Market::Cn | Market::Hk if digits(code, 1..=usize::MAX) => true,
            _ => rest != code && Symbol::new(exchange, code).is_ok(),
        })
        .map(|(exchange, _, code)| (exchange, code))
}

/// `usAAPL` and `hkHSI`, where only the change of case marks the prefix.
fn tencent_style(typed: &str) -> Option<(Exchange, &str)> {
    [(Exchange::Us, "us"), (Exchange::HongKong, "hk")].into_iter().find_map(|(exchange, mark)| {
        let code = typed.strip_prefix(mark)?;
        (!code.contains(char::is_lowercase) && Symbol::new(exchange, code).is_ok())
            .then_some((exchange, code))
    })
}
