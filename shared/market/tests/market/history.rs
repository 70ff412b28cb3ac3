use jiff::civil::{Date, date};
use xclaw_core::settings::MarketSettings;
use xclaw_finance::{Adjust, Bar, BarFault, Nonsense, Period};
use xclaw_market::{BarsRequest, Hint, History, MarketError, Source, SourceError};
use xclaw_testkit::market::*;

use crate::{NOW, Rig, symbol};

/// Each source, with the hosts that it needs.
const SOURCES: [(Source, &[&str]); 4] = [
    (Source::Tencent, &[TENCENT, TENCENT_BARS[2]]),
    (Source::Sina, &[SINA_BARS, SINA_FACTORS]),
    (Source::Yahoo, &[YAHOO]),
    (Source::Eastmoney, &[EASTMONEY_BARS]),
];

impl Rig {
    pub(crate) async fn history(&self, text: &str, request: BarsRequest) -> History {
        self.data.history(&symbol(text), request).await.unwrap()
    }

    pub(crate) async fn with_only(hosts: &[&str]) -> Self {
        let rig = Self::start().await;
        rig.server.fail_all_but(hosts, Fault::Html);
        rig
    }
}

pub(crate) fn last(bars: usize, adjust: Adjust) -> BarsRequest {
    BarsRequest { warm_up: bars, adjust, ..BarsRequest::default() }
}

fn since(start: Date) -> BarsRequest {
    BarsRequest { start: Some(start), ..BarsRequest::default() }
}

fn covers(source: Source, code: &str) -> bool {
    let mainland = code.len() >= 6;
    !matches!((source, mainland), (Source::Sina, false) | (Source::Yahoo, true))
}

#[tokio::test]
async fn every_source_gives_the_same_unadjusted_bars_in_shares() {
    let request = BarsRequest { adjust: Adjust::None, ..since(date(2025, 6, 2)) };
    let figures = |history: History| -> Vec<_> {
        history.bars.into_iter().map(|bar| Bar { amount: None, ..bar }).collect()
    };
    for code in ["600519", "688981", "920001", "510300", "00700", "AAPL", "BRK.B"] {
        let expected = figures(Rig::start().await.history(code, request).await);
        assert_eq!((expected[0].date, expected.len() > 190), (date(2025, 6, 2), true));
        assert_eq!(expected.last().unwrap().volume, Some(MOUTAI_VOLUME));
        for (source, hosts) in SOURCES.into_iter().filter(|it| covers(it.0, code)) {
            let history = Rig::with_only(hosts).await.history(code, request).await;
            assert_eq!((history.source, history.stale), (source, false));
            assert_eq!(figures(history), expected, "{code} from {source:?}");
        }
    }
}

#[tokio::test]
async fn every_source_gives_true_returns_across_a_split_and_a_dividend() {
    for (code, adjust) in
        [("300750", Adjust::Forward), ("00700", Adjust::Backward), ("AAPL", Adjust::Forward)]
    {
        let request = BarsRequest { proportional: true, adjust, ..since(date(2025, 1, 2)) };
        for (source, hosts) in SOURCES.into_iter().filter(|it| covers(it.0, code)) {
            let history = Rig::with_only(hosts).await.history(code, request).await;
            assert_eq!(
                (history.source, history.proportional, history.adjust),
                (source, true, adjust)
            );
            let (bars, raw) = (&history.bars, history.raw_closes.as_ref().unwrap());
            let anchor = if adjust == Adjust::Forward { bars.len() - 1 } else { 0 };
            assert!((bars[anchor].close / raw[anchor] - 1.0).abs() < 1e-6);
            for at in 1..bars.len() {
                // The stand-in opens each day at the last close, less only what was handed out.
                let gap = bars[at].open / bars[at - 1].close - 1.0;
                assert!(gap.abs() < 1e-4, "{code} from {source:?} on {}: {gap}", bars[at].date);
                let step = (bars[at].close / raw[at]) / (bars[at - 1].close / raw[at - 1]);
                match bars[at].date {
                    SPLIT_DAY => assert!((step - 3.0).abs() < 1e-3),
                    DIVIDEND_DAY => assert!(step > 1.01),
                    _ => assert!((step - 1.0).abs() < 1e-6),
                }
            }
        }
    }
}

#[tokio::test]
async fn without_factors_a_proportional_series_fails_and_says_why() {
    let rig = Rig::with_only(&[SINA_BARS]).await;
    let request = BarsRequest { proportional: true, ..last(30, Adjust::None) };
    let error = rig.data.history(&symbol("600519"), request).await.unwrap_err();
    assert!(matches!(&error, MarketError::Unavailable(all) if all.len() == 3), "{error}");
    let index = rig.history("sh000001", request).await;
    assert_eq!((index.proportional, index.adjust), (true, Adjust::None));
}

#[tokio::test]
async fn years_of_bars_are_paged_without_a_gap_or_a_repeat() {
    let rig = Rig::start().await;
    let request = BarsRequest { warm_up: 250, ..since(date(2018, 1, 1)) };
    let history = rig.history("600519", request).await;
    assert_eq!((history.warm_up, history.bars[250].date), (250, date(2018, 1, 1)));
    for pair in history.bars.windows(2) {
        let days = (pair[1].date - pair[0].date).get_days();
        assert!(days == 1 || (days == 3 && pair[1].date.weekday().to_monday_zero_offset() == 0));
    }
    assert_eq!(rig.hosts_asked(), [TENCENT_BARS[0]; 4]);
    assert_eq!(rig.history("600519", since(date(1990, 1, 1))).await.bars[0].date, date(2015, 1, 5));
}

#[tokio::test]
async fn weeks_and_months_made_from_days_match_a_sources_own() {
    for period in [Period::Weekly, Period::Monthly] {
        let request = BarsRequest { period, ..last(40, Adjust::None) };
        let own = Rig::start().await.history("600519", request).await;
        let made = Rig::with_only(&[EASTMONEY_BARS]).await.history("600519", request).await;
        let figures = |history: &History| -> Vec<_> {
            history.bars.iter().map(|bar| Bar { amount: None, ..*bar }).collect()
        };
        assert_eq!((figures(&own), own.bars.len()), (figures(&made), 40));
        assert_eq!(own.raw_closes, made.raw_closes);
    }
}

#[tokio::test]
async fn a_bar_is_unfinished_until_its_day_week_or_month_is_over() {
    for (now, period, end, unfinished) in [
        (NOW, Period::Daily, None, true),
        (NOW, Period::Daily, Some(date(2026, 2, 27)), false),
        (NOW, Period::Monthly, Some(date(2026, 2, 28)), false),
        (NOW, Period::Monthly, Some(date(2026, 2, 10)), true),
        ("2026-03-05T18:00+08:00", Period::Daily, None, false),
        ("2026-03-05T18:00+08:00", Period::Weekly, None, true),
        ("2026-03-06T18:00+08:00", Period::Weekly, None, false),
    ] {
        let rig = Rig::set_up(now, MarketSettings::default()).await;
        let history =
            rig.history("600519", BarsRequest { period, end, ..last(2, Adjust::Forward) }).await;
        assert_eq!(
            (history.unfinished, history.stale),
            (unfinished, false),
            "{now} {period:?} {end:?}"
        );
        assert!(end.is_none_or(|end| history.bars[1].date <= end));
    }
}

fn tencent_reply(name: &str, row: &str) -> String {
    format!(r#"{{"data":{{"sh600519":{{"{name}":[[{row}]]}}}}}}"#)
}

#[tokio::test]
async fn bars_that_cannot_be_believed_go_to_the_next_source() {
    let reversed = SourceError::BadBar(date(2026, 3, 2), BarFault::HighBelowLow);
    for (name, row, error) in [
        ("qfqday", r#""2026-03-02","10","10","9","11","5""#, reversed),
        (
            "qfqday",
            r#""2026-03-02","10","10","10","10","50000",{},"1","50""#,
            Nonsense::AverageOutsideRange.into(),
        ),
        ("qfqday", r#""2026-03-02","10","NaN","10","10","5""#, SourceError::Format),
        // Unadjusted, although it paid a dividend.
        ("day", r#""2026-03-02","10","10","10","10","5",{"FHcontent":"x"}"#, SourceError::Format),
    ] {
        let rig = Rig::with_only(&[]).await;
        for host in TENCENT_BARS {
            rig.server.restore(host).replay(host, tencent_reply(name, row));
        }
        match rig.data.history(&symbol("600519"), last(1, Adjust::Forward)).await {
            Err(MarketError::Unavailable(failures)) => assert_eq!(failures[0].error, error),
            other => panic!("{other:?}"),
        }
        rig.server.restore(EASTMONEY_BARS);
        assert_eq!(rig.history("600519", last(1, Adjust::Forward)).await.source, Source::Eastmoney);
    }
}

#[tokio::test]
async fn a_year_old_series_is_used_last_and_marked_stale() {
    let old = tencent_reply("qfqday", r#""2025-03-03","10","10","10","10","5""#);
    for (hosts, source, stale) in [
        (&[TENCENT_BARS[0], EASTMONEY_BARS][..], Source::Eastmoney, false),
        (&[TENCENT_BARS[0]], Source::Tencent, true),
    ] {
        let rig = Rig::with_only(hosts).await;
        rig.server.replay(TENCENT_BARS[0], old.clone());
        let history = rig.history("600519", last(5, Adjust::Forward)).await;
        assert_eq!((history.source, history.stale), (source, stale));
    }
}

#[tokio::test]
async fn no_bars_is_told_apart_from_no_security_and_from_no_answer() {
    let rig = Rig::start().await;
    let ask = async |code, request| rig.data.history(&symbol(code), request).await.unwrap_err();
    for code in ["601999", "ZZZZ"] {
        assert_eq!(
            ask(code, last(5, Adjust::Forward)).await,
            MarketError::NotFound { unanswered: vec![] }
        );
    }
    let early = BarsRequest { end: Some(date(2014, 1, 1)), ..last(5, Adjust::Forward) };
    assert_eq!(
        ask("600519", early).await,
        MarketError::NoBars { first: date(2015, 1, 5), last: date(2026, 3, 2) }
    );
    rig.server.fail_all_but(&[SINA_BARS], Fault::Empty).replay(SINA_BARS, "[]");
    assert!(matches!(ask("601318", last(5, Adjust::None)).await, MarketError::Unavailable(_)));
}

#[tokio::test]
async fn an_empty_first_page_for_a_quoted_security_is_a_failure_and_is_not_kept() {
    let rig = Rig::with_only(&[TENCENT, TENCENT_BARS[0]]).await;
    rig.server.replay(TENCENT_BARS[0], r#"{"data":{"sh600519":{"qfqday":[]}}}"#);
    match rig.data.history(&symbol("600519"), last(5, Adjust::Forward)).await {
        Err(MarketError::Unavailable(all)) => assert_eq!(all[0].error, SourceError::Empty),
        other => panic!("{other:?}"),
    }
    rig.server.replay(
        TENCENT_BARS[0],
        tencent_reply("qfqday", r#""2026-03-02","10","10","10","10","5""#),
    );
    assert_eq!(rig.history("600519", last(5, Adjust::Forward)).await.source, Source::Tencent);
}

#[tokio::test]
async fn an_empty_later_page_never_shortens_a_series() {
    let rig = Rig::start().await;
    for (host, prefix) in TENCENT_BARS.into_iter().zip(["", "", "/ifzqgtimg"]) {
        // Only a later page names its last day.
        let later = format!("{host}{prefix}/appstock/app/newfqkline/get?param=sh600519,day,,20");
        rig.server.replay(&later, r#"{"data":{"sh600519":{"qfqday":[]}}}"#);
    }
    let history = rig.history("600519", since(date(2022, 1, 3))).await;
    assert_eq!((history.source, history.bars[0].date), (Source::Sina, date(2022, 1, 3)));
}

#[tokio::test]
async fn a_file_is_used_before_the_network_and_a_bad_one_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "date,open,high,low,close,volume\n2026-02-26,1,3,1,2,100\n2026-02-27,2,4,2,3,200\n";
    let names =
        ["000001.csv", "00700.hk.CSV", "aapl.csv", "600519.SH.csv", "600036.csv", "sh600036.csv"];
    for name in names {
        std::fs::write(folder.path().join(name), rows).unwrap();
    }
    std::fs::write(folder.path().join("601318.csv"), "not bars").unwrap();
    let data_dir = Some(folder.path().into());
    let rig = Rig::set_up(NOW, MarketSettings { data_dir, ..MarketSettings::default() }).await;
    let weekly = BarsRequest { period: Period::Weekly, ..last(9, Adjust::Forward) };
    let week = Bar {
        date: date(2026, 2, 27),
        open: 1.0,
        high: 4.0,
        low: 1.0,
        close: 3.0,
        volume: Some(300),
        amount: None,
    };
    for text in ["000001", "腾讯", "AAPL", "sh600519"] {
        let listing = rig.data.resolve(text, Hint::default()).await.unwrap();
        let history = rig.data.history(&listing.symbol, weekly).await.unwrap();
        assert_eq!((history.source, history.bars), (Source::File, vec![week]));
    }
    for code in ["601318", "600036"] {
        let error = rig.data.history(&symbol(code), weekly).await.unwrap_err();
        assert!(matches!(error, MarketError::File { name, .. } if name == format!("{code}.csv")));
    }
    assert_eq!(rig.server.requests(), []);
    assert_eq!(rig.history("sh000001", weekly).await.source, Source::Tencent);
}

#[tokio::test]
async fn with_the_quotes_down_only_what_its_form_settles_resolves() {
    let rig = Rig::with_only(&[]).await;
    for (text, code, name) in [("603001", "603001", None), ("茅台", "600519", Some("贵州茅台"))]
    {
        let listing = rig.data.resolve(text, Hint::default()).await.unwrap();
        assert_eq!((&listing.symbol, listing.known_name()), (&symbol(code), name));
    }
    rig.server.restore(EASTMONEY);
    assert_eq!(rig.data.resolve("601999", Hint::default()).await.unwrap().known_name(), None);
    rig.server.fail(EASTMONEY, Fault::Html);
    for text in ["700", "byd", "样例重工"] {
        let result = rig.data.resolve(text, Hint::default()).await;
        assert!(matches!(result, Err(MarketError::Unavailable(_))), "{text}");
    }
}
