use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn symbol(text: &str) -> Symbol {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn every_usual_spelling_gives_the_same_symbol_whatever_the_market() {
    let spellings = [
        ("600519.SH", "600519|sh600519|SH.600519|600519.ss|600519SH|600519.XSHG|SH 600519"),
        (
            "600519.SH",
            "６００５１９|ｓｈ６００５１９|600519。sh|\u{3000}600519\u{200b}\n|$SH600519$",
        ),
        ("000001.SH", "sh000001|000001.SS|SSE:000001"),
        ("000001.SZ", "sz000001|000001.XSHE|000001.sz"),
        ("000300.SH", "000300|sh000300"),
        ("399006.SZ", "399006"),
        ("920001.BJ", "920001|bj920001|920001.bj"),
        ("900901.SH", "900901"),
        ("430047.BJ", "430047"),
        ("899050.BJ", "899050"),
        ("510300.SH", "510300"),
        ("159915.SZ", "159915"),
        ("09992.HK", "09992.HK|9992.HK|hk9992|09992|9992|HK.09992|９９９２．ｈｋ"),
        ("02513.HK", "02513|2513.hk"),
        ("00700.HK", "0700|700.HK|HKEX:700"),
        ("HSI.HK", "HSI|hsi|^HSI|hkHSI|HSI.HK"),
        ("AAPL.US", "AAPL.US|aapl.us|usAAPL|US.AAPL|AAPL.OQ|aapl.o|NASDAQ:AAPL|$AAPL|gb_aapl"),
        ("BRK.B.US", "BRK.B|brk-b|BRK/B|BRK_B|BRK.B.US|BRK.B.N|usBRK.B"),
        ("SPX.US", "^GSPC|SPX|.INX|usINX|gspc"),
        ("DJI.US", "^DJI|.DJI|dji"),
        ("SH.US", "SH.US|SH.N"),
    ];
    for (expected, spellings) in spellings {
        for text in spellings.split('|') {
            for market in [Market::Cn, Market::Hk, Market::Us] {
                let Ok(Spelling::Exact(read)) = Spelling::read(text, market) else {
                    panic!("{text}: {:?}", Spelling::read(text, market))
                };
                assert_eq!(read.to_string(), expected, "{text}");
            }
        }
    }
}

#[test]
fn a_bare_000001_is_the_bank_and_not_the_index() {
    let (stock, index) = (symbol("000001.SZ"), symbol("000001.SH"));
    assert_ne!(stock, index);
    assert_eq!(symbol("000001"), stock);
    assert_eq!(Spelling::read("000001", Market::Hk), Ok(Spelling::Shared { stock, index }));
}

#[test]
fn a_short_number_is_settled_only_by_the_market() {
    let (hong_kong, shenzhen) = (symbol("00700.HK"), symbol("000700.SZ"));
    assert_eq!(Spelling::read("700", Market::Hk), Ok(Spelling::Exact(hong_kong.clone())));
    assert_eq!(Spelling::read("700", Market::Cn), Ok(Spelling::Short { hong_kong, shenzhen }));
    assert_eq!("700".parse::<Symbol>(), Err(SymbolError::NotASymbol));
}

#[test]
fn letters_that_hold_an_exchanges_mark_stay_whole() {
    for text in ["USB", "uso", "CASH", "SHOP", "HKD", "BJ", "SH", "PLUS", "gzmt", "szzs"] {
        let whole = Symbol::new(Exchange::Us, text).unwrap();
        assert_eq!(Spelling::read(text, Market::Cn), Ok(Spelling::Letters(whole)));
    }
}

#[test]
fn names_are_not_codes() {
    for text in ["贵州茅台", "*ST萃华", "TCL科技", "沪深300", "hs300etf", "alibaba", "a&b=c", ""]
    {
        assert_eq!(Spelling::read(text, Market::Cn), Ok(Spelling::Name), "{text}");
    }
}

#[test]
fn a_malformed_code_is_refused_with_its_reason() {
    for (text, error) in [
        ("sh60051", SymbolError::Shape(Exchange::Shanghai)),
        ("6005199", SymbolError::Shape(Exchange::Shanghai)),
        ("600519.HK", SymbolError::Shape(Exchange::HongKong)),
        ("0", SymbolError::Shape(Exchange::HongKong)),
        ("999999", SymbolError::UnknownRange),
        ("005827", SymbolError::UnknownRange),
        ("^N225", SymbolError::UnknownIndex),
    ] {
        assert_eq!(Spelling::read(text, Market::Cn), Err(error), "{text}");
    }
}

#[test]
fn a_code_tells_its_board_and_currency() {
    use {Board::*, Currency::*};
    for (text, board, currency) in [
        ("605001", Main, Cny),
        ("003001", Main, Cny),
        ("301001", ChiNext, Cny),
        ("689009", Star, Cny),
        ("sh000688", Index, Cny),
        ("920001", Beijing, Cny),
        ("900901", BShare, Usd),
        ("200002", BShare, Hkd),
        ("588000", Fund, Cny),
        ("161725", Fund, Cny),
        ("113001", Bond, Cny),
        ("123001", Bond, Cny),
        ("sh204001", Other, Cny),
        ("09988", Main, Hkd),
        ("09618", Main, Hkd),
        ("80700", Main, Cny),
        ("09834", Main, Usd),
        ("HSTECH", Index, Hkd),
        ("^IXIC", Index, Usd),
        ("SPY", Main, Usd),
    ] {
        assert_eq!((symbol(text).board(), symbol(text).currency()), (board, currency), "{text}");
    }
}

fn symbols() -> impl Strategy<Value = Symbol> {
    let on =
        |exchange, codes: &'static str| codes.prop_map(move |code| Symbol::new(exchange, &code));
    prop_oneof![
        on(Exchange::Shanghai, "[0-9]{6}"),
        on(Exchange::Shenzhen, "[0-9]{6}"),
        on(Exchange::Beijing, "[0-9]{6}"),
        on(Exchange::HongKong, "[1-9][0-9]{0,4}|HS[A-Z]{1,4}"),
        on(Exchange::Us, "([A-Z]{1,5}|US|SH|HK|GB|HSI)(\\.[A-Z])?"),
    ]
    .prop_map(Result::unwrap)
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_symbol_reads_back_in_any_case_and_width(expected in symbols()) {
        let text = expected.to_string();
        let wide: String = text.chars().filter_map(|c| char::from_u32(c as u32 + 0xfee0)).collect();
        for text in [&text, &text.to_lowercase(), &wide] {
            prop_assert_eq!(&symbol(text), &expected);
        }
        let json = serde_json::to_value(&expected).unwrap();
        prop_assert_eq!(json.as_str(), Some(&*text));
        prop_assert_eq!(serde_json::from_value::<Symbol>(json).unwrap(), expected);
    }

    #[test]
    fn whatever_is_typed_a_code_is_safe_in_a_url(
        text in "(sh|us|hk|\\^|\\$)?[0-9a-zA-Z./&, 茅０-９-]{0,8}(\\.HK|\\.US)?|\\PC{0,12}",
    ) {
        if let Ok(read) = text.parse::<Symbol>() {
            prop_assert!(read.code().bytes().all(|b| b.is_ascii_alphanumeric() || b == b'.'));
            prop_assert_eq!(symbol(&read.to_string()), read);
        }
    }
}
