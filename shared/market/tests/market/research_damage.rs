//! Every research source's reply, damaged at random.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use xclaw_core::http::Http;
use xclaw_finance::Market;
use xclaw_market::research::MacroIndicator;
use xclaw_market::{Listing, MarketData};
use xclaw_testkit::market::research::*;
use xclaw_testkit::market::{EASTMONEY, Fault, YAHOO};

use crate::{Rig, symbol};

const CASES: usize = 12;
/// What is asked, the host that answers, and a piece of the request.
const REPLIES: [(&str, &str, &str); 21] = [
    ("fundamentals 600519.SH", DATACENTER, "MAINFINADATA"),
    ("fundamentals 600519.SH", DATACENTER, "VALUEANALYSIS"),
    ("fundamentals 600519.SH", SINA_STATEMENTS, ""),
    ("fundamentals 00700.HK", DATACENTER, ""),
    ("fundamentals AAPL.US", YAHOO, "quoteSummary"),
    ("fundamentals AAPL.US", YAHOO, "timeseries"),
    ("news 000001.SZ", ARTICLES, ""),
    ("news 000001.SZ", NOTICES, ""),
    ("news 000001.SZ", SZSE, ""),
    ("news AAPL.US", YAHOO, ""),
    ("flashes", FLASHES, ""),
    ("reports 600519.SH", REPORTS, ""),
    ("reports AAPL.US", YAHOO, ""),
    ("overview", TOPICS, ""),
    ("overview", EASTMONEY, "ulist"),
    ("overview", EASTMONEY_DELAYED, ""),
    ("overview", TENCENT_SECTORS, ""),
    ("overview", SINA_SECTORS, ""),
    ("pool", TOPICS, "Pageindex=1"),
    ("pool", TONGHUASHUN, "page=2"),
    ("money", DATACENTER, ""),
];
const VALUES: [&str; 12] = [
    "null",
    "[]",
    "{}",
    "0",
    "-1",
    "1e-28",
    "1e308",
    "4294967295",
    "99999999999999999",
    "\"NaN\"",
    "\"9999-12-31 23:59:59\"",
    "\"-009999-01-01 息息息\"",
];

async fn ask(data: &MarketData, what: &str) -> Value {
    match what.split_once(' ').map(|(what, text)| (what, symbol(text))) {
        Some(("fundamentals", symbol)) => json!(data.fundamentals(&symbol).await),
        Some(("reports", symbol)) => json!(data.analyst_reports(&symbol, 180).await),
        Some((_, symbol)) => json!(data.news(&Listing { symbol, name: "样例".into() }, 10).await),
        None if what == "flashes" => json!(data.flashes(10).await),
        None if what == "overview" => json!(data.overview(None, true).await),
        None if what == "pool" => json!(data.limit_up_pool(data.today(Market::Cn)).await),
        None => json!(data.economy(&[MacroIndicator::Money], 3).await),
    }
}

/// Replaces some fields' values, which mostly leaves JSON, and may then cut the reply short.
fn damage(reply: &[u8], changes: &[(Index, &str)], cut: Option<Index>) -> Vec<u8> {
    let mut reply = reply.to_vec();
    for (place, value) in changes {
        let plain = |at: &usize| reply[at - 2..*at] == *b"\":" && !b"[{".contains(&reply[*at]);
        let starts: Vec<_> = (2..reply.len()).filter(plain).collect();
        let Some(&start) = starts.get(place.index(starts.len().max(1))) else { break };
        let length = reply[start..].iter().position(|byte| b",}".contains(byte)).unwrap();
        reply.splice(start..start + length, value.bytes());
    }
    reply.truncate(cut.map_or(reply.len(), |cut| cut.index(reply.len())));
    reply
}

#[tokio::test]
async fn a_damaged_reply_never_panics_and_one_cut_short_is_a_failure() {
    let mut random = TestRunner::deterministic();
    let changes = prop::collection::vec((any::<Index>(), select(&VALUES)), 1..4);
    let damages = (changes, prop::option::weighted(0.15, any::<Index>()));
    let http = Http::default();
    for (what, host, piece) in REPLIES {
        let rig = Rig::start().await;
        rig.server.fail_all_but(&[host, YAHOO_COOKIE, YAHOO_CRUMB], Fault::Empty);
        ask(&rig.data, what).await;
        let reply = rig.server.reply_to(host, piece).await;
        assert!(reply.ends_with(b"}") || reply.ends_with(b"})"), "{what}: no reply from {host}");
        for _ in 0..CASES {
            let (changes, cut) = damages.new_tree(&mut random).unwrap().current();
            rig.server.replay(host, damage(&reply, &changes, cut));
            // Nothing cached, resting or paced is left from the last case.
            rig.clock.advance(Duration::from_secs(3_601));
            let data = MarketData::new(http.clone(), &rig.settings, rig.db.clone());
            let result = ask(&data, what).await.to_string();
            assert!(cut.is_none() || !result.contains("fetched_at"), "{what}: {result}");
        }
    }
}
