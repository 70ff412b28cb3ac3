use rust_decimal::dec;
use xclaw_core::settings::QuoteSource;
use xclaw_finance::{Currency, Market, Status};
use xclaw_market::{MarketError, Source};
use xclaw_testkit::market::{MOUTAI_VOLUME, TENCENT};

use crate::{NOW, Rig, symbol};

const SOURCES: [(QuoteSource, Source); 2] =
    [(QuoteSource::Tencent, Source::Tencent), (QuoteSource::Sina, Source::Sina)];

#[tokio::test]
async fn both_sources_give_the_same_figures_on_every_board() {
    use Currency::*;
    let expected = [
        ("600519", "贵州茅台", Cny, dec!(1234.56), dec!(3_043_200_000)),
        ("603003", "样例亊业", Cny, dec!(5.05), dec!(12_562_500)),
        ("688981", "中芯国际", Cny, dec!(78), dec!(197_500_000)),
        ("300750", "宁德时代", Cny, dec!(230), dec!(537_500_000)),
        ("920001", "样例光电", Cny, dec!(13), dec!(28_750_000)),
        ("900901", "样例B股", Usd, dec!(0.505), dec!(1_256_250)),
        ("200002", "样例深B", Hkd, dec!(2.02), dec!(5_025_000)),
        ("510300", "沪深300ETF", Cny, dec!(4.004), dec!(10_005_000)),
        ("000001", "平安银行", Cny, dec!(9.9), dec!(24_875_000)),
        ("sh000001", "上证指数", Cny, dec!(3030), dec!(7_537_500_000)),
        ("399001", "深证成指", Cny, dec!(10100), dec!(25_125_000_000)),
        ("00700", "腾讯控股", Hkd, dec!(404), dec!(1_005_000_000)),
        ("80700", "腾讯控股-R", Cny, dec!(363.6), dec!(904_500_000)),
        ("AAPL", "苹果", Usd, dec!(202.5), dec!(503_125_000)),
    ];
    for (first, source) in SOURCES {
        let rig = Rig::with(first, Market::Cn).await;
        let quotes = rig.data.quotes(&expected.map(|row| symbol(row.0))).await;
        assert_eq!((quotes.len(), rig.server.requests().len()), (expected.len(), 1));
        for (got, (code, name, currency, price, amount)) in quotes.into_iter().zip(expected) {
            let got = got.unwrap();
            let quote = got.value;
            assert_eq!((got.source, quote.symbol, &*quote.name), (source, symbol(code), name));
            assert_eq!(
                (quote.currency, quote.price, quote.volume, quote.amount, quote.as_of),
                (currency, Some(price), Some(MOUTAI_VOLUME), Some(amount), NOW.parse().unwrap()),
                "{code} from {source:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_figure_whose_unit_or_meaning_is_unsure_is_unknown() {
    for (first, source) in SOURCES {
        let rig = Rig::with(first, Market::Cn).await;
        let bond = rig.quote("113001").await.unwrap().value;
        assert_eq!((bond.price, bond.volume), (Some(dec!(121.2)), None));
        let index = rig.quote("^GSPC").await.unwrap();
        assert_eq!((index.source, index.value.price), (source, Some(dec!(5050))));
        assert_eq!(index.value.amount, None);
        assert_eq!(rig.quote("HSI").await.unwrap().value.amount, Some(dec!(50_250_000_000)));
    }
}

#[tokio::test]
async fn a_security_that_has_not_traded_is_marked_and_has_no_change() {
    for (first, source) in SOURCES {
        let rig = Rig::with(first, Market::Cn).await;
        for (code, status) in [
            ("603004", Status::Untraded),
            ("002001", Status::Suspended),
            ("603005", Status::Delisted),
            ("430001", Status::Delisted),
        ] {
            let quote = rig.quote(code).await.unwrap().value;
            assert_eq!((quote.status, quote.change_pct(), quote.low), (status, None, None));
            let priced = source == Source::Tencent && status != Status::Delisted;
            assert_eq!(quote.price.is_some(), priced, "{code} from {source:?}");
        }
    }
}

#[tokio::test]
async fn a_long_list_goes_in_batches_and_only_its_gaps_go_to_the_next_source() {
    let rig = Rig::start().await;
    let mut symbols: Vec<_> = (0..59).map(|n| symbol(&format!("6010{n:02}"))).collect();
    symbols.extend(["600519", "00700"].map(symbol));
    let quotes = rig.data.quotes(&symbols).await;

    let unknown = Err(MarketError::NotFound { unanswered: vec![] });
    assert!(quotes[..59].iter().all(|quote| *quote == unknown));
    let names: Vec<_> = quotes.iter().flatten().map(|quote| &quote.value.name).collect();
    assert_eq!(names, ["贵州茅台", "腾讯控股"]);
    let requests = rig.server.requests();
    let sizes: Vec<_> =
        requests.iter().map(|it| (it.host == TENCENT, it.target.split(',').count())).collect();
    assert_eq!(sizes, [(true, 60), (true, 1), (false, 59)]);
}

#[tokio::test]
async fn both_sources_give_the_same_exchange_rate() {
    for (first, source) in SOURCES {
        let rig = Rig::with(first, Market::Cn).await;
        let got = rig.data.exchange_rate(Currency::Usd, Currency::Cny).await.unwrap();
        assert_eq!(
            (got.source, got.value.rate, got.value.prev_close, got.value.as_of),
            (source, dec!(7.01), Some(dec!(7)), NOW.parse().unwrap())
        );
    }
}

#[tokio::test]
async fn a_rate_whose_inverse_would_round_to_nothing_comes_from_the_next_source() {
    let rig = Rig::start().await;
    rig.server.replay(TENCENT, "v_whUSDCNY=\"~~~2147483647~~20260302143000~\";");
    let got = rig.data.exchange_rate(Currency::Cny, Currency::Usd).await.unwrap();
    assert_eq!((got.source, got.value.rate), (Source::Sina, dec!(0.142653)));
}
