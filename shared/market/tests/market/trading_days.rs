use jiff::ToSpan;
use jiff::civil::date;
use xclaw_core::settings::MarketSettings;
use xclaw_finance::{Calendar, Market};
use xclaw_market::{Basis, TradingDay};
use xclaw_testkit::market::TENCENT_BARS;
use xclaw_testkit::recordings::folder;

use crate::Rig;

#[tokio::test]
async fn past_the_table_the_index_tells() {
    let closures = vec![(Market::Cn, date(2028, 1, 7))];
    let bars = ["2027-12-31", "2028-01-04", "2028-01-05"].map(|day| [day, "1", "1", "1", "1", "1"]);
    let reply = serde_json::json!({"data": {"sh000001": {"day": bars}}}).to_string();
    for (now, stamp, day, trades, basis) in [
        ("10:00", "05T10:00", 5, Some(true), Basis::Index),
        ("10:00", "04T15:00", 5, Some(false), Basis::Index),
        ("09:35", "04T15:00", 5, None, Basis::Unknown),
        ("08:00", "04T15:00", 5, None, Basis::Unknown),
        ("10:00", "05T10:00", 4, Some(true), Basis::Index),
        ("10:00", "05T10:00", 3, Some(false), Basis::Index),
        ("10:00", "05T10:00", 6, None, Basis::Unknown),
        ("10:00", "05T10:00", 7, Some(false), Basis::Calendar),
    ] {
        let settings = MarketSettings { closures: closures.clone(), ..MarketSettings::default() };
        let rig = Rig::set_up(&format!("2028-01-05T{now}+08:00"), settings).await;
        rig.server.stamp(&format!("2028-01-{stamp}+08:00")).replay(TENCENT_BARS[0], reply.clone());
        let found = rig.data.trading_day(Market::Cn, date(2028, 1, day)).await;
        assert_eq!(found, TradingDay { trades, basis }, "{now} {stamp} {day}");
    }
}

#[test]
fn the_table_has_the_exchanges_closures_and_no_others() {
    let Some(bars) = folder("market/bars") else { return };
    let recorded = std::fs::read_to_string(bars.join("exchange_closures.csv")).unwrap();
    let mut recorded: Vec<_> = recorded.lines().skip(1).collect();
    let mut ours = Vec::new();
    for (name, market, last) in
        [("XSHG", Market::Cn, 2026), ("XHKG", Market::Hk, 2027), ("XNYS", Market::Us, 2027)]
    {
        let days = date(2020, 1, 1).series(1.day()).take_while(|day| day.year() <= last);
        for day in days.filter(|day| day.weekday().to_monday_zero_offset() < 5) {
            match Calendar::default().session(market, day) {
                None => ours.push(format!("{name},{day},closed")),
                Some(session) if session.half_day => ours.push(format!("{name},{day},early_close")),
                Some(_) => {}
            }
        }
    }
    ours.sort();
    recorded.sort_unstable();
    assert_eq!(ours, recorded);
}
