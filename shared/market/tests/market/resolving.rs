use xclaw_core::settings::QuoteSource;
use xclaw_finance::Market::{self, Cn, Hk, Us};
use xclaw_market::{Hint, Listing, MarketError};
use xclaw_testkit::market::{EASTMONEY_SEARCH, Fault, SINA_SEARCH, TENCENT, TENCENT_SEARCH};

use crate::Rig;

impl Rig {
    /// `SYMBOL`, then `+ OTHERS`, then `!` if unchecked; or `? CANDIDATES`; or the error.
    pub(crate) async fn meaning(&self, text: &str, market: Option<Market>) -> String {
        let list = |mark: &str, listings: &[Listing]| -> String {
            listings.iter().map(|it| format!(" {mark}{}", it.symbol)).collect()
        };
        self.outlast_quotes();
        match self.data.look_up(text, Hint { market, index: false }).await {
            Ok(found) => {
                let doubt = if found.unchecked { " !" } else { "" };
                format!("{}{}{doubt}", found.quote.value.symbol, list("+", &found.others))
            }
            Err(MarketError::Ambiguous(candidates)) => format!("?{}", list("", &candidates)),
            Err(error) => error.to_string(),
        }
    }

    async fn expect(&self, cases: &[(&str, Option<Market>, &str)]) {
        for (text, market, expected) in cases {
            assert_eq!(self.meaning(text, *market).await, *expected, "{text} in {market:?}");
        }
    }
}

#[tokio::test]
async fn codes_and_well_known_names_take_one_request() {
    let rig = Rig::start().await;
    let cases = [
        ("09992.HK", None, "09992.HK"),
        ("9992.HK", Some(Cn), "09992.HK"),
        ("hk9992", None, "09992.HK"),
        ("02513", Some(Cn), "02513.HK"),
        ("sh000001", None, "000001.SH"),
        ("000001", None, "000001.SZ +000001.SH"),
        ("000300", None, "000300.SH"),
        ("920001", None, "920001.BJ"),
        ("贵州茅台", None, "600519.SH"),
        (" 茅台 ", Some(Us), "600519.SH"),
        ("沪深３００", None, "000300.SH"),
        ("恒指", None, "HSI.HK"),
        ("纳指", None, "IXIC.US"),
        ("S&P 500", None, "SPX.US"),
        ("腾讯", Some(Cn), "00700.HK"),
        ("Apple", None, "AAPL.US"),
        ("aapl", Some(Cn), "AAPL.US"),
        ("brk-b", None, "BRK.B.US"),
    ];
    rig.expect(&cases).await;
    assert_eq!(rig.hosts_asked(), vec![TENCENT; cases.len()]);
}

#[tokio::test]
async fn asking_for_an_index_moves_a_shared_code_to_shanghai() {
    let rig = Rig::start().await;
    for (text, name) in [("000905", "中证500"), ("000905.SZ", "样例港务")] {
        let found = rig.data.look_up(text, Hint { market: None, index: true }).await.unwrap();
        assert_eq!(found.quote.value.name, name);
    }
}

#[tokio::test]
async fn a_company_listed_twice_takes_the_hint_then_the_default_and_names_the_other() {
    let cases = [
        ("中国平安", None, "601318.SH +02318.HK"),
        ("中国平安", Some(Hk), "02318.HK +601318.SH"),
        ("样例啤酒", None, "603002.SH +03002.HK"),
        ("样例啤酒", Some(Hk), "03002.HK +603002.SH"),
        ("ylpj", None, "603002.SH +03002.HK"),
    ];
    Rig::start().await.expect(&cases).await;
    let cases = [
        ("zgpa", None, "02318.HK +601318.SH"),
        ("zgpa", Some(Cn), "601318.SH +02318.HK"),
        ("700", None, "00700.HK"),
        ("600519", None, "600519.SH"),
    ];
    Rig::with(QuoteSource::Tencent, Hk).await.expect(&cases).await;
}

#[tokio::test]
async fn a_name_or_its_pinyin_is_found_in_every_market() {
    let cases = [
        ("gzmt", None, "600519.SH"),
        ("GZMT", None, "600519.SH"),
        ("txkg", None, "00700.HK"),
        ("样例智能", None, "02513.HK"),
        ("样例食品", None, "SMPL.US"),
        ("样例光电", None, "920001.BJ"),
        ("ylgd", None, "920001.BJ"),
        ("创业板etf", None, "159915.SZ"),
        ("泡泡", None, "09992.HK"),
    ];
    Rig::start().await.expect(&cases).await;
}

#[tokio::test]
async fn text_with_several_meanings_returns_the_candidates() {
    let cases = [
        ("平安", None, "? 601318.SH 000001.SZ 02318.HK"),
        ("平安", Some(Hk), "? 601318.SH 000001.SZ 02318.HK"),
        ("ylzg", None, "? 603001.SH 002002.SZ"),
        ("700", None, "? 00700.HK 000700.SZ"),
        ("2513", None, "02513.HK"),
        // One near miss is a suggestion, not an answer.
        ("AAP", None, "? AAPL.US"),
        ("gzm", None, "? 600519.SH"),
        ("没有这家公司", None, "no such security was found"),
        ("ZZZZ", None, "no such security was found"),
        (" ", None, "the symbol is empty"),
    ];
    Rig::start().await.expect(&cases).await;
}

#[tokio::test]
async fn letters_that_are_both_a_ticker_and_pinyin_never_pass_in_silence() {
    let cases = [
        ("smpl", None, "SMPL.US"),
        ("SMPL", Some(Cn), "SMPL.US"),
        ("BYD", None, "BYD.US +002594.SZ"),
        ("BYD", Some(Cn), "? 002594.SZ BYD.US"),
        ("byd", None, "? 002594.SZ BYD.US"),
        ("byd", Some(Us), "BYD.US"),
        ("byd.us", None, "BYD.US"),
        ("tx", None, "? 00700.HK 80700.HK TX.US"),
    ];
    Rig::start().await.expect(&cases).await;
}

#[tokio::test]
async fn a_search_fails_over_and_owns_up_to_what_it_could_not_check() {
    let rig = Rig::start().await;
    rig.server.fail(TENCENT_SEARCH, Fault::Html);
    rig.expect(&[("样例重工", None, "603001.SH")]).await;
    assert_eq!(rig.hosts_asked(), [TENCENT_SEARCH, SINA_SEARCH, TENCENT]);

    rig.server.fail(EASTMONEY_SEARCH, Fault::Empty);
    rig.expect(&[("gzmt", None, "600519.SH !"), ("创业板ETF", None, "159915.SZ")]).await;
    let beijing = rig.data.look_up("样例光电", Hint::default()).await;
    assert!(matches!(beijing, Err(MarketError::NotFound { unanswered }) if unanswered.len() == 2));

    rig.server.fail(SINA_SEARCH, Fault::DropConnection);
    rig.expect(&[("byd", None, "BYD.US !"), ("茅台", None, "600519.SH")]).await;
    for text in ["样例重工", "gzmt"] {
        let result = rig.data.look_up(text, Hint::default()).await;
        assert!(matches!(result, Err(MarketError::Unavailable(all)) if all.len() == 3), "{text}");
    }
}

#[tokio::test]
async fn what_was_typed_stays_one_value_in_every_request() {
    let rig = Rig::start().await;
    rig.expect(&[("茅 &t=x/?#%+", None, "no such security was found")]).await;
    assert_eq!(rig.hosts_asked(), [TENCENT_SEARCH, SINA_SEARCH, EASTMONEY_SEARCH]);
    for request in rig.server.requests() {
        assert!(request.target.ends_with("=%E8%8C%85%20%26t%3Dx%2F%3F%23%25%2B"), "{request:?}");
    }
    assert_eq!(
        rig.data.look_up(&"茅".repeat(81), Hint::default()).await,
        Err(MarketError::TooLong)
    );
}
