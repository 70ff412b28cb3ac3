use std::time::Duration;

use xclaw_core::http::HttpError;
use xclaw_core::limits::REPLY_BYTES;
use xclaw_finance::{Age, Nonsense, Quote};
use xclaw_market::{Failure, Hint, MarketError, Source, SourceError, Sourced};
use xclaw_testkit::Gate;
use xclaw_testkit::market::{EASTMONEY, Fault, SINA, TENCENT, YAHOO};

use crate::{Rig, symbol};

/// A synthetic Tencent reply for 600519, at a price of 10.
fn tencent_reply(time: &str, lots: u32) -> String {
    format!(
        "v_sh600519=\"1~X~600519~10~10~10~{lots}{}{time}~~~10~10~10/{lots}/500000\";",
        "~".repeat(24)
    )
}

#[tokio::test]
async fn the_next_source_answers_and_the_failed_one_is_rested() {
    for fault in
        [Fault::DropConnection, Fault::Html, Fault::Empty, Fault::Status(502), Fault::Status(302)]
    {
        let rig = Rig::start().await;
        rig.server.fail(TENCENT, fault);
        assert_eq!(rig.quote("600519").await.unwrap().source, Source::Sina, "{fault:?}");
        rig.server.restore(TENCENT);
        assert_eq!(rig.quote("000001").await.unwrap().source, Source::Sina);
        rig.clock.advance(Duration::from_secs(61));
        assert_eq!(rig.quote("600519").await.unwrap().source, Source::Tencent);
        assert_eq!(rig.hosts_asked(), [TENCENT, SINA, SINA, TENCENT]);
    }
}

#[tokio::test]
async fn a_source_that_stalls_is_given_up_on() {
    let rig = Rig::start().await;
    rig.server.fail(TENCENT, Fault::Stall);
    assert_eq!(rig.quote("600519").await.unwrap().source, Source::Sina);
}

#[tokio::test]
async fn a_slow_source_is_waited_for() {
    let (rig, gate) = (Rig::start().await, Gate::new());
    rig.server.hold(gate.clone());
    let (quote, ()) = tokio::join!(rig.quote("600519"), async {
        gate.reached().await;
        gate.open();
    });
    assert_eq!(quote.unwrap().source, Source::Tencent);
}

#[tokio::test]
async fn a_resting_source_is_still_the_last_resort() {
    let rig = Rig::start().await;
    rig.server.fail(TENCENT, Fault::Html);
    rig.quote("600519").await.unwrap();
    rig.server.restore(TENCENT).fail(SINA, Fault::Empty);
    assert_eq!(rig.quote("600519").await.unwrap().source, Source::Tencent);
}

#[tokio::test]
async fn every_source_failing_is_not_an_unknown_symbol() {
    let rig = Rig::start().await;
    assert_eq!(rig.quote("601999").await, Err(MarketError::NotFound { unanswered: vec![] }));

    assert_eq!(rig.hosts_asked(), [TENCENT, SINA]);

    // Tencent may know what the others do not, so their denial settles nothing.
    let html = Failure { source: Source::Tencent, error: SourceError::Html };
    rig.server.fail(TENCENT, Fault::Html);
    assert_eq!(
        rig.quote("ZZZZ").await,
        Err(MarketError::NotFound { unanswered: vec![html.clone()] })
    );

    let empty = |source| Failure { source, error: SourceError::Empty };
    let page = Failure { source: Source::Yahoo, error: SourceError::Status(404) };
    rig.server.fail_all_but(&[TENCENT], Fault::Empty).fail(YAHOO, Fault::Status(404));
    let failures = vec![empty(Source::Sina), html, page, empty(Source::Eastmoney)];
    assert_eq!(rig.quote("AAPL").await, Err(MarketError::Unavailable(failures)));
}

#[tokio::test]
async fn a_reply_that_cannot_be_believed_gives_no_price() {
    for (reply, error) in [
        (tencent_reply("20260302143000", 50_000), Nonsense::AverageOutsideRange.into()),
        (tencent_reply("yesterday", 500), SourceError::Format),
        ("{\"code\":-1}".into(), SourceError::Format),
        (" ".repeat(REPLY_BYTES + 1), HttpError::TooLarge.into()),
    ] {
        let rig = Rig::start().await;
        rig.server.replay(TENCENT, reply).fail_all_but(&[TENCENT], Fault::Status(503));
        let failures = vec![
            Failure { source: Source::Tencent, error },
            Failure { source: Source::Sina, error: SourceError::Status(503) },
            Failure { source: Source::Eastmoney, error: SourceError::Status(503) },
        ];
        assert_eq!(rig.quote("600519").await, Err(MarketError::Unavailable(failures)));
        rig.server.restore(SINA);
        assert_eq!(rig.quote("600519").await.unwrap().source, Source::Sina);
    }
}

#[tokio::test]
async fn a_stale_quote_is_used_only_when_there_is_no_fresh_one() {
    let rig = Rig::start().await;
    rig.server.replay(TENCENT, tencent_reply("20250302150000", 500));
    let found = rig.data.look_up("600519", Hint::default()).await.unwrap();
    assert_eq!((found.quote.source, found.age), (Source::Sina, Age::Today));

    rig.outlast_quotes();
    rig.server.fail_all_but(&[TENCENT], Fault::Html);
    let found = rig.data.look_up("600519", Hint::default()).await.unwrap();
    assert_eq!((found.quote.source, found.age), (Source::Tencent, Age::Stale));
    assert_eq!(found.quote.value.volume, Some(50_000));
}

#[tokio::test]
async fn the_check_tries_each_source_once_and_says_what_is_wrong() {
    let rig = Rig::start().await;
    let sources = [Source::Tencent, Source::Sina, Source::Yahoo, Source::Eastmoney];
    assert_eq!(rig.check_sources().await, sources.map(|source| (source, Ok(()))));
    assert_eq!(rig.server.requests().len(), 4);

    rig.server.fail(YAHOO, Fault::Status(429));
    rig.server.replay(TENCENT, "v_pv_none_match=\"1\";").fail(SINA, Fault::Status(403));
    assert_eq!(
        rig.check_sources().await,
        [
            (Source::Tencent, Err("has no quote for 000001.SH".into())),
            (Source::Sina, Err("answered with HTTP 403".into())),
            (Source::Yahoo, Err("answered with HTTP 429".into())),
            (Source::Eastmoney, Ok(()))
        ]
    );
}

#[tokio::test]
async fn the_last_resorts_give_the_same_figures() {
    let figures = |quote: Result<Sourced<Quote>, MarketError>| {
        let it = quote.unwrap().value;
        (it.symbol, it.currency, [it.price, it.prev_close, it.open, it.high, it.low], it.volume)
    };
    for (host, source, codes) in [
        (YAHOO, Source::Yahoo, &["00700", "AAPL", "BRK.B", "SPX", "HSI"][..]),
        (EASTMONEY, Source::Eastmoney, &["688981", "920001", "sh000001", "00700", "BRK.B", "IXIC"]),
        (EASTMONEY, Source::Eastmoney, &["510300"]),
        (EASTMONEY, Source::Eastmoney, &["600519"]),
    ] {
        let symbols: Vec<_> = codes.iter().map(|code| symbol(code)).collect();
        let usual = Rig::start().await.data.quotes(&symbols).await;
        let quotes = Rig::with_only(&[host]).await.data.quotes(&symbols).await;
        for (quote, usual) in quotes.into_iter().zip(usual) {
            assert_eq!(quote.as_ref().map(|it| it.source), Ok(source));
            assert_eq!(figures(quote), figures(usual));
        }
    }
}
