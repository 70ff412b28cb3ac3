//! Real replies, replayed through the stand-in. These need `XCLAW_RECORDINGS`.

use std::collections::HashSet;
use std::path::Path;

use jiff::civil::{Date, Weekday, date};
use rust_decimal::Decimal;
use xclaw_finance::{Age, Currency, Quote};
use xclaw_market::MarketError;
use xclaw_testkit::market::{EASTMONEY_SEARCH, Fault, SINA, SINA_SEARCH, TENCENT, TENCENT_SEARCH};
use xclaw_testkit::recordings::folder;

use crate::{Rig, symbol};

/// For each recording, lines of a symbol and its expected facts; `-` is unknown.
const EXPECTED: [(&str, &str); 11] = [
    (
        "tencent_quote_cn_hk_us",
        "600519 price=1303.38 prev=1304 volume=1451200 amount=1897848430 pe=20.01
         600519 at=2026-08-26T12:05:52+08:00 name=贵州茅台 pct=-0.05
         000001 price=11.61
         00700 price=446.4 prev=442 volume=8179725 lot=100 currency=HKD
         AAPL price=309.9 prev=310.34 volume=25869807 at=2026-08-25T16:00:01-04:00",
    ),
    (
        "tencent_quote_sh_sz_bj_star",
        "600000 price=9.66 prev=9.76 volume=46256200 at=2026-10-21T16:14:48+08:00
         000001 price=11.41
         920001 price=10.31 prev=10.43 volume=1074300 up=13.55 down=7.31 pe=-37.79
         688981 price=100.24 prev=101.98 volume=23986822 amount=2418957142
         688981 float=200540000000 cap=858293000000",
    ),
    (
        "tencent_quote_index_etf_hk_us",
        "sh000001 price=3963.12 prev=3982.65 volume=33335737100 at=2026-08-18T11:20:30+08:00 up=-
         399001 price=14520.4
         000300 price=4699.54
         510300 price=4.76 prev=4.801 volume=477383800 iopv=4.7623 premium=-0.05
         00700 at=2026-08-18T11:05:23+08:00
         HSI price=25294.69 volume=- amount=113973811010
         HSTECH price=4689.09
         AAPL price=305.59
         SPY price=772.67 pe=- cap=-
         NDX price=29995.38 amount=-
         DJI price=53459.78",
    ),
    (
        "tencent_quote_us_indices_unknown_dropped",
        "DJI price=52925.15 prev=53055.91 at=2026-07-07T16:53:07-04:00
         IXIC price=25818.69
         ^GSPC price=7503.85
         AAPL absent",
    ),
    (
        "tencent_quote_suspended_st",
        "002731 status=Suspended price=0.77 prev=0.77 volume=0 open=- pct=- up=0.85 down=0.69
         002731 at=2026-09-02T16:14:39+08:00",
    ),
    ("tencent_fx_usdcny", "USD/CNY rate=6.7421 prev=6.7433 at=2026-08-14T18:59:56Z"),
    (
        "sina_quote_index_etf_hk_us",
        "sh000001 price=3963.8466 volume=33453700500 at=2026-08-18T11:21:26+08:00
         399001 volume=44779717379
         000300 price=4699.8944
         510300 price=4.76 volume=477761143
         00700 price=438.6 prev=446.4 volume=11274362
         HSI price=25281.199 amount=122715894304
         AAPL price=305.59 at=2026-08-17T16:00:00-04:00
         SPY price=772.67 cap=-",
    ),
    (
        "sina_quote_stocks_delisted_unknown",
        "600000 price=9.81 prev=9.62 volume=44050194 amount=428084559 at=2026-10-27T13:13:41+08:00
         000001 name=平安银行 price=11.51
         sh000001 name=上证指数 price=3685.8207
         600001 status=Delisted price=- pct=-
         430047 status=Delisted price=-
         sh999999 absent",
    ),
    (
        "sina_quote_cn_hk_us_fx",
        "600519 price=1439.1 prev=1392.05 volume=8269122 at=2026-11-02T15:34:59+08:00
         430047 status=Delisted
         00700 price=392.2
         AAPL price=339.745 prev=344.63 extended=- at=2026-11-02T09:58:00-05:00
         USD/CNH rate=6.6459 prev=6.6528 at=2026-11-02T14:58:25Z
         ZZZZ absent",
    ),
    (
        "sina_quote_us_after_hours",
        "AAPL price=310.66 prev=312.66 volume=42490002 extended=311.421
         MSFT price=388.84
         BRK.B absent
         BRKB status=Delisted price=- pct=-",
    ),
    (
        "sina_quote_call_auction",
        "510500 status=Untraded price=- pct=- prev=8.375 bid=8.308 ask=8.308
         510500 at=2026-04-24T09:16:15+08:00",
    ),
];

fn show(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn facts(quote: &Quote) -> Vec<(&'static str, String)> {
    let offset = quote.symbol.market().time_zone().to_offset(quote.as_of);
    let numbers: [(_, Option<Decimal>); 17] = [
        ("price", quote.price),
        ("prev", quote.prev_close),
        ("open", quote.open),
        ("pct", quote.change_pct()),
        ("bid", quote.bid),
        ("ask", quote.ask),
        ("volume", quote.volume.map(Into::into)),
        ("amount", quote.amount),
        ("up", quote.limit_up),
        ("down", quote.limit_down),
        ("lot", quote.lot_size.map(Into::into)),
        ("pe", quote.pe_ttm),
        ("float", quote.float_cap),
        ("cap", quote.total_cap),
        ("iopv", quote.iopv),
        ("premium", quote.premium_pct),
        ("extended", quote.extended.map(|trade| trade.price)),
    ];
    let words = [
        ("name", quote.name.clone()),
        ("currency", quote.currency.to_string()),
        ("status", format!("{:?}", quote.status)),
        ("at", quote.as_of.display_with_offset(offset).to_string()),
    ];
    numbers.map(|(name, value)| (name, show(value))).into_iter().chain(words).collect()
}

async fn observed(rig: &Rig, subject: &str) -> Vec<String> {
    let facts = if let Some(pair) = subject.strip_prefix("USD/") {
        let quote = if pair == "CNH" { Currency::Cnh } else { Currency::Cny };
        let it = rig.data.exchange_rate(Currency::Usd, quote).await.unwrap().value;
        vec![
            ("rate", it.rate.to_string()),
            ("prev", show(it.prev_close)),
            ("at", it.as_of.to_string()),
        ]
    } else {
        match rig.quote(subject).await {
            Err(MarketError::NotFound { .. }) => return vec!["absent".into()],
            quote => facts(&quote.unwrap().value),
        }
    };
    facts.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

#[tokio::test]
async fn every_quote_recording_gives_its_known_values() {
    let Some(samples) = folder("market/samples") else { return };
    let mut checked = 0;
    for entry in std::fs::read_dir(samples).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        let host = match name.split('_').collect::<Vec<_>>()[..] {
            ["tencent", "quote" | "fx", ..] => TENCENT,
            ["sina", "quote" | "fx", ..] => SINA,
            _ => continue,
        };
        let expected = EXPECTED.iter().find(|(known, _)| *known == name);
        let (_, lines) = expected.unwrap_or_else(|| panic!("nothing is expected of {name}"));
        let rig = Rig::start().await;
        rig.server.replay(host, std::fs::read(&path).unwrap()).fail_all_but(&[host], Fault::Empty);
        for line in lines.lines() {
            let (subject, expected) = line.trim().split_once(' ').unwrap();
            let observed = observed(&rig, subject).await;
            for fact in expected.split(' ') {
                assert!(observed.contains(&fact.into()), "{name}: {subject} {fact}: {observed:?}");
            }
        }
        checked += 1;
    }
    assert_eq!(checked, EXPECTED.len());
}

/// A rig whose only working search is `host`, answering with a recording.
async fn searching(host: &str, recording: &Path) -> Rig {
    let rig = Rig::start().await;
    for host in [TENCENT_SEARCH, SINA_SEARCH, EASTMONEY_SEARCH] {
        rig.server.fail(host, Fault::Empty);
    }
    rig.server.restore(host).replay(host, std::fs::read(recording).unwrap());
    rig
}

#[tokio::test]
async fn the_search_recordings_give_their_rows_in_order() {
    let Some(samples) = folder("market/samples") else { return };
    let rig = searching(TENCENT_SEARCH, &samples.join("tencent_search_tx.txt")).await;
    assert_eq!(rig.meaning("tx", None).await, "? 00700.HK 600776.SH TX.US");
    assert_eq!(rig.meaning("TX", None).await, "TX.US +00700.HK +600776.SH");
    assert_eq!(rig.meaning("txkg", None).await, "00700.HK !");
    assert_eq!(
        rig.meaning("通信", None).await,
        "? 600776.SH 515050.SH 515880.SH 00700.HK TX.US 000847.SH 600556.SH 000662.SZ"
    );

    let rig = searching(SINA_SEARCH, &samples.join("sina_search_apple.gbk.txt")).await;
    assert_eq!(rig.meaning("appl", None).await, "? AAPL.US AAPY.US APLE.US PAPL.US");
    assert_eq!(rig.meaning("苹", None).await, "AAPL.US !");

    let rig = searching(EASTMONEY_SEARCH, &samples.join("eastmoney_search_tx.json")).await;
    assert_eq!(rig.meaning("txkg", None).await, "00700.HK !");
}

#[test]
fn no_real_holiday_makes_the_last_close_stale() {
    let Some(bars) = folder("market/bars") else { return };
    let closures = std::fs::read_to_string(bars.join("exchange_closures.csv")).unwrap();
    for (exchange, code) in [("XSHG,", "600000"), ("XHKG,", "00700"), ("XNYS,", "AAPL")] {
        let closed: HashSet<Date> = (closures.lines())
            .filter_map(|line| line.strip_prefix(exchange)?.strip_suffix(",closed")?.parse().ok())
            .collect();
        assert!(closed.len() > 50);
        let zone = symbol(code).market().time_zone();
        let sessions: Vec<_> = (date(2020, 1, 2).series(jiff::Span::new().days(1)))
            .take_while(|day| day.year() < 2027)
            .filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
            .filter(|day| !closed.contains(day))
            .map(|day| zone.to_timestamp(day.at(9, 0, 0, 0)).unwrap())
            .collect();
        for pair in sessions.windows(2) {
            let quote = Quote::new(symbol(code), String::new(), pair[0]);
            assert_eq!(quote.age_by_gap(pair[1]), Age::Earlier, "{code} on {}", pair[1]);
        }
    }
}
