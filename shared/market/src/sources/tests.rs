//! Replies that the stand-in does not make. All of them are synthetic.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rust_decimal::Decimal;
use xclaw_finance::Status;

use super::*;

/// Reads a row that is empty but for `fields`.
fn read(feed: &dyn QuoteFeed, symbol: &str, fields: &[(usize, &str)]) -> Option<Quote> {
    let mut row = vec![""; 90];
    for (at, field) in fields {
        row[*at] = field;
    }
    let reply = match feed.source() {
        Source::Tencent => format!("v_key=\"{}\";", row.join("~")),
        _ => format!("var hq_str_key=\"{}\";", row.join(",")),
    };
    feed.quote(&symbol.parse().unwrap(), &feed.rows(&reply).ok()?.get("key")?)
}

fn symbols(directory: &dyn Directory, reply: &str) -> Vec<String> {
    directory.hits(reply).unwrap().iter().map(|hit| hit.listing.symbol.to_string()).collect()
}

#[test]
fn sinas_us_trade_time_keeps_its_year_and_its_daylight_saving() {
    for (refreshed, traded, expected) in [
        ("2027-01-01 09:00:00", "Dec 31 04:00PM EST", "2026-12-31T21:00:00Z"),
        ("2027-01-04 20:00:00", "Dec 31 04:00PM EST", "2026-12-31T21:00:00Z"),
        ("2027-01-05 01:05:00", "Jan 04 12:05PM EST", "2027-01-04T17:05:00Z"),
        ("2026-03-09 21:31:00", "Mar 09 09:31AM EDT", "2026-03-09T13:31:00Z"),
    ] {
        let row = [(0, "样例"), (1, "5"), (3, refreshed), (25, traded), (26, "4")];
        assert_eq!(read(&Sina, "SMPL", &row).unwrap().as_of.to_string(), expected);
    }
}

#[test]
fn a_stock_with_orders_but_no_trade_is_not_called_suspended() {
    for (time, bid, code, status) in [
        ("09:05:00", "0", "00", Status::Untraded),
        ("10:00:00", "4.9", "00", Status::Untraded),
        ("10:00:00", "0", "00", Status::Suspended),
        ("09:05:00", "0", "03", Status::Suspended),
    ] {
        let row =
            [(0, "样例"), (2, "5"), (3, "0"), (6, bid), (30, "2026-03-02"), (31, time), (32, code)];
        assert_eq!(read(&Sina, "600000", &row).unwrap().status, status, "{time} {bid} {code}");
    }
}

#[test]
fn a_reply_that_was_cut_short_is_not_read() {
    let reply = "v_a=\"1~2\";\nv_b=\"3~4\";";
    assert!(Tencent.rows(reply).is_ok_and(|rows| rows.get("b").is_some()));
    for length in 12..reply.len() - 1 {
        assert!(Tencent.rows(reply.split_at(length).0).is_err(), "{length}");
    }
}

#[test]
fn searches_leave_out_what_cannot_be_quoted() {
    let tencent =
        "v_hint=\"jj~000001~a~a~KJ^hk~12345~b~b~QZ^us~vix~c~c~ZS^us~brk.b.n~d~d~GP^us~inx~e~e~ZS\"";
    assert_eq!(symbols(&Tencent, tencent), ["BRK.B.US", "SPX.US"]);

    let sina =
        "var suggestvalue=\"a,21,000001,of000001,a;b,11,000001,sh000001,b;c,31,00005,00005,c\";";
    assert_eq!(symbols(&Sina, sina), ["000001.SH", "00005.HK"]);

    let rows = [
        ("100.NDX", "指数"),
        ("0.830001", "三板"),
        ("0.920001", "京A"),
        ("106.BRK_B", "美股"),
    ]
    .map(|(id, kind)| serde_json::json!({"QuoteID": id, "SecurityTypeName": kind, "Name": "a"}));
    let table = serde_json::json!({"QuotationCodeTable": {"Data": rows, "Status": 0}});
    assert_eq!(symbols(&Eastmoney, &format!("cb({table});")), ["920001.BJ", "BRK.B.US"]);
    assert_eq!(Eastmoney.hits(r#"{"QuotationCodeTable":{"Data":null,"Status":-1}}"#), None);
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn lots_and_shares_give_the_same_quote(cents in 1..1_000_000i64, lots in 1..100_000_000u64) {
        let price = Decimal::new(cents, 2);
        let amount = (price * Decimal::from(lots * 100)).to_string();
        let (text, shares) = (price.to_string(), (lots * 100).to_string());
        let deal = format!("{price}/{lots}/{amount}");
        let tencent = [(1, "样例"), (3, &*text), (6, &lots.to_string()), (30, "20260302100000"), (35, &deal)];
        let sina = [(0, "样例"), (3, &*text), (8, &shares), (9, &amount), (30, "2026-03-02"), (31, "10:00:00")];
        let quote = read(&Tencent, "600000", &tencent).unwrap();
        prop_assert_eq!((quote.price, quote.volume), (Some(price), Some(lots * 100)));
        prop_assert_eq!(Some(quote), read(&Sina, "600000", &sina));
    }

    #[test]
    fn no_field_however_odd_gives_a_price_of_zero_or_a_panic(
        fields in prop::collection::vec("|0|-1|--|S|0\\.0{26}1|9{16,30}|-?[0-9]{1,4}\\.[0-9]{2}", 90),
        price in "0|-1|0\\.0{26}1|9{16}|[1-9]\\.[0-9]{2}",
    ) {
        let feeds = [
            (&Tencent as &dyn QuoteFeed, "600000", 3, &[(30, "20260302100000")][..]),
            (&Tencent, "HSI", 3, &[(30, "2026/03/02 10:00:00")]),
            (&Tencent, "SMPL", 3, &[(30, "2026-03-02 10:00:00")]),
            (&Sina, "sh000001", 3, &[(30, "2026-03-02"), (31, "10:00:00")]),
            (&Sina, "00005", 6, &[(0, "样例"), (17, "2026/03/02"), (18, "10:00:00")]),
            (&Sina, "SMPL", 1, &[(3, "2026-03-02 23:00:00"), (25, "Mar 02 10:00AM EST")]),
        ];
        for (feed, symbol, price_at, times) in feeds {
            let mut row: Vec<_> = fields.iter().map(String::as_str).enumerate().collect();
            row.extend([(0, "样例"), (1, "样例"), (price_at, &*price)].iter().chain(times));
            let quote = read(feed, symbol, &row).unwrap();
            for price in [quote.price, quote.prev_close, quote.open, quote.high, quote.low] {
                prop_assert!(price.is_none_or(|price| price > Decimal::ZERO));
            }
            prop_assert!(quote.price.is_some() || quote.change_pct().is_none());
            let reversed = quote.high.zip(quote.low).is_some_and(|(high, low)| high < low);
            prop_assert!(quote.check().is_err() || !reversed);
        }
    }

    #[test]
    fn text_that_is_no_reply_is_never_taken_for_no_data(text in "[^v\\s]\\PC{0,60}") {
        prop_assert!(Tencent.rows(&text).is_err() && Sina.rows(&text).is_err());
        for directory in [&Tencent as &dyn Directory, &Sina, &Eastmoney] {
            prop_assert_eq!(directory.hits(&text), None);
        }
    }
}

#[test]
fn a_volume_too_large_to_count_is_unknown() {
    assert_eq!(bars::shares(Some(25_000.0), Some(100.0)), Some(2_500_000));
    assert_eq!(bars::shares(Some(1e28), Some(1.0)), None);
}
