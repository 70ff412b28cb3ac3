//! Breadth, rankings and limit-up pools.

use axum::response::Response;
use serde_json::{Value, json};

use crate::market::{Asked, gbk, utf8};

/// Best first, each with its best stock.
const SECTORS: [(&str, f64, &str); 3] =
    [("样例酿酒", 2.5, "样例啤酒"), ("样例机械", 0.0, "样例重工"), ("样例造纸", -1.25, "样例纸管")];
/// More than a page of either source.
const LIMIT_UPS: usize = 203;

pub(in crate::market) fn breadth(asked: &Asked) -> Option<Response> {
    asked.require(&[("dpt", "wz.ztzt")])?;
    let buckets = json!([{"-1": 900}, {"-11": 4}, {"-2": 96}, {"0": 50}, {"1": 2940}, {"11": 60}]);
    utf8(json!({"rc": 0, "data": {"qdate": today(asked), "fenbu": buckets}}))
}

fn today(asked: &Asked) -> u32 {
    asked.beijing(0, "%Y%m%d").parse().unwrap()
}

pub(in crate::market) fn counts(asked: &Asked) -> Option<Response> {
    asked.require(&[("secids", "1.000001,0.399106"), ("fields", "f104,f105,f106,f124")])?;
    let row = |up| json!({"f104": up, "f105": 450, "f106": 20, "f124": asked.time.as_second()});
    utf8(json!({"rc": 0, "data": {"diff": [row(1300), row(1600)]}}))
}

/// Its 300 stocks do not fit on a page.
pub(in crate::market) fn list(asked: &Asked) -> Option<Response> {
    asked.require(&[("fltt", "2"), ("np", "1"), ("fid", "f3"), ("pn", "1")])?;
    let stock = |at: i32| {
        let change = if at == 299 { json!("-") } else { json!(f64::from(150 - at) / 20.0) };
        json!({"f2": 10, "f3": change, "f12": (603_100 + at).to_string(), "f14": format!("样例{at}")})
    };
    let mut rows: Vec<_> = match asked.parameter("fs")?.as_str() {
        "m:90 t:2" => SECTORS.map(|(name, change, _)| json!({"f3": change, "f14": name})).into(),
        _ => (0..300).map(stock).collect(),
    };
    if asked.parameter("po")? == "0" {
        rows.reverse();
    }
    let total = rows.len();
    rows.truncate(asked.number("pz")?.min(100));
    utf8(json!({"rc": 0, "data": {"total": total, "diff": rows}}))
}

pub(in crate::market) fn tencent_sectors(asked: &Asked) -> Option<Response> {
    asked.require(&[("t", "01/averatio")])?;
    let mut rows = SECTORS.map(|(name, change, leader)| {
        json!({"bd_name": name, "bd_zdf": format!("{change:.2}"), "nzg_name": leader})
    });
    if asked.parameter("o")? == "1" {
        rows.reverse();
    }
    utf8(json!({"code": 0, "data": rows[..2]}))
}

pub(in crate::market) fn sina_sectors(_: &Asked) -> Option<Response> {
    let line = |(name, change, leader)| {
        (name, format!("new_x,{name},9,8.5,0.1,{change},1000,8500,sh603002,9.9,6.1,0.5,{leader}"))
    };
    gbk(format!("var S_Finance_bankuai_sinaindustry = {}", Value::from_iter(SECTORS.map(line))))
}

fn page(first: usize, size: usize, row: impl Fn(usize) -> Value) -> Vec<Value> {
    (0..LIMIT_UPS).skip(first * size).take(size).map(row).collect()
}

/// The last stock, which is on the second page, has the longest streak and the lowest price. Like
/// the real host, it answers for a later day with today's list.
pub(in crate::market) fn eastmoney_pool(asked: &Asked) -> Option<Response> {
    asked.require(&[("dpt", "wz.ztzt"), ("sort", "fbt:asc")])?;
    let stock = |at: usize| {
        let last = at == LIMIT_UPS - 1;
        json!({"c": (603_100 + at).to_string(), "n": format!("样例{at}"), "p": 11_000 - at * 10,
            "zdp": 9.996, "lbc": if last { 3 } else { 1 }, "fbt": if at == 0 { 92_500 } else { 101_500 },
            "zbc": usize::from(last), "fund": 5e7, "amount": 2e8, "hybk": "样例机械"})
    };
    let pool = page(asked.number("Pageindex")?, asked.number("pagesize")?, stock);
    let kept = asked.parameter("date")? >= asked.beijing(18 * 24, "%Y%m%d");
    let data = kept.then(|| json!({"tc": LIMIT_UPS, "qdate": today(asked), "pool": pool}));
    utf8(json!({"rc": 0, "data": data}))
}

pub(in crate::market) fn tonghuashun_pool(asked: &Asked) -> Option<Response> {
    asked.require(&[("filter", "HS,GEM2STAR")])?;
    let stock = |at: usize| {
        json!({"code": (603_100 + at).to_string(), "name": format!("样例{at}"), "latest": 11,
            "change_rate": 10.0, "reason_type": "样例题材",
            "first_limit_up_time": asked.ago(4).as_second().to_string()})
    };
    let mut info = page(asked.number("page")?.checked_sub(1)?, asked.number("limit")?, stock);
    if asked.parameter("date")? != today(asked).to_string() {
        info.clear();
    }
    utf8(json!({"status_code": 0, "data": {"info": info}}))
}
