//! `exchange_rate` and `trading_calendar` as the model and programs see them.

use std::time::Duration;

use serde_json::json;
use xclaw_testkit::market::{Fault, YAHOO};

use crate::{Rig, pick};

#[tokio::test]
async fn a_rate_converts_either_way_and_is_dated_and_sourced() {
    let rig = Rig::start().await;
    let outcome = rig.run("exchange_rate", json!({"amount": 100.5})).await;
    assert_eq!(
        outcome.text,
        "1 美元 = 7.0100 人民币（USD/CNY），前收 7.0000\n\
         100.50 美元 = 704.51 人民币\n\
         市场汇率，不是中间价或银行牌价。行情时间：北京时间 2026-03-02 14:30:00；来源：腾讯财经"
    );
    assert_eq!(
        outcome.data,
        json!({"base": "USD", "quote": "CNY", "rate": 7.01, "prev_close": 7, "amount": 100.5,
            "converted": 704.51, "as_of": "2026-03-02T14:30:00+08:00", "source": "tencent", "stale": false})
    );
    let inverse = rig.run("exchange_rate", json!({"base": "CNY", "quote": "USD"})).await;
    assert_eq!(pick(&inverse, &["rate", "converted"]), json!([0.142653, null]));
    assert_eq!(rig.server.requests().len(), 1);
}

#[tokio::test]
async fn a_rate_fails_over_and_an_old_or_senseless_one_is_called_so() {
    let rig = Rig::start().await;
    rig.server.fail_all_but(&[YAHOO], Fault::Empty);
    rig.clock.advance(Duration::from_secs(30 * 86_400));
    let outcome = rig.run("exchange_rate", json!({})).await;
    assert_eq!(
        pick(&outcome, &["rate", "prev_close", "source", "stale"]),
        json!([7.01, 7, "yahoo", true])
    );
    assert!(outcome.text.ends_with("不能当作当前汇率。"));
    for (args, cause) in
        [(json!({"base": "CNY"}), "两种不同的货币"), (json!({"amount": -1}), "amount")]
    {
        let outcome = rig.run("exchange_rate", args).await;
        assert!(!outcome.ok && outcome.text.contains(cause), "{outcome:?}");
    }
}

#[tokio::test]
async fn a_day_comes_with_its_hours_its_neighbours_and_any_doubt() {
    let rig = Rig::start().await;
    assert_eq!(
        rig.run("trading_calendar", json!({})).await.data,
        json!({"market": "CN", "date": "2026-03-02", "trading_day": true, "basis": "calendar",
            "provisional": false, "half_day": false, "phase": "open",
            "open": "2026-03-02T09:30:00+08:00", "close": "2026-03-02T15:00:00+08:00",
            "previous": "2026-02-27", "next": "2026-03-03"})
    );
    for (args, text) in [
        (
            json!({}),
            "2026-03-02（周一）是A股交易日。现在正在交易。\n\
             交易时间：北京时间 09:30-11:30、13:00-15:00\n\
             上一个交易日：2026-02-27；下一个交易日：2026-03-03",
        ),
        (
            json!({"market": "US", "date": "2026-11-27"}),
            "2026-11-27（周五）是美股交易日，提前收市。\n\
             交易时间：美东时间 09:30-13:00，即北京时间 22:30-次日02:00\n\
             上一个交易日：2026-11-25；下一个交易日：2026-11-30",
        ),
        (
            json!({"date": "2027年2月8日"}),
            "2027-02-08（周一）A股休市。\n\
             上一个交易日：2027-02-04；下一个交易日：2027-02-15\n\
             注意：这一年的休市日按国务院放假安排暂定，以交易所公告为准。",
        ),
        (
            json!({"market": "HK", "date": "2028-06-01"}),
            "2028-06-01（周四）不在内置交易日历的年份内，指数行情也无法判断，不能确定港股是否开市。",
        ),
        (
            json!({"date": "2019-06-03"}),
            "2019-06-03（周一）是A股交易日。\n\
             交易时间：北京时间 09:30-11:30、13:00-15:00\n\
             注意：这一天不在内置交易日历的年份内，以上根据指数行情判断，是否提前收市未知。",
        ),
    ] {
        assert_eq!(rig.run("trading_calendar", args).await.text, text);
    }
}
