//! Articles, flashes, notices and reports from the mainland's hosts.

use axum::http::header;
use axum::response::Response;
use serde_json::{Value, json};

use crate::market::{Asked, utf8};

pub(in crate::market) fn articles(asked: &Asked) -> Option<Response> {
    let query: Value = serde_json::from_str(&asked.parameter("param")?).ok()?;
    query["param"]["cmsArticleWebOld"]["pageSize"].as_u64()?;
    let (callback, keyword) = (asked.parameter("cb")?, query["keyword"].as_str()?);
    let article = |date: &str, title: &str, content: &str| {
        json!({"date": date, "title": format!("<em>{keyword}</em>{title}"), "content": content,
            "mediaName": "样例日报", "url": "https://news.example/1"})
    };
    let articles = match keyword {
        "样例重工" => Vec::new(),
        _ => vec![
            article("2022-05-06 08:00:00", "的旧闻", ""),
            article("", "的传闻", ""),
            article(
                &asked.beijing(24, "%F %T"),
                "发布新品",
                "第一行\n<b>第二行</b>&amp;\u{202e}结尾",
            ),
            article(&asked.beijing(30, "%F %T"), "发布新品", "转载"),
            article("2099-01-01 08:00:00", "的预言", ""),
        ],
    };
    utf8(format!("{callback}({})", json!({"code": 0, "result": {"cmsArticleWebOld": articles}})))
}

pub(in crate::market) fn flashes(asked: &Asked) -> Option<Response> {
    asked.require(&[("client", "web"), ("biz", "web_724"), ("fastColumn", "102")])?;
    asked.parameter("req_trace")?;
    utf8(json!({"data": {"fastNewsList": [
        {"title": "", "summary": "样例指数午后走高", "showTime": asked.beijing(2, "%F %T")},
        {"title": "样例央行开展操作", "summary": "规模与上周持平", "showTime": asked.beijing(1, "%F %T")},
    ]}}))
}

/// Every company has one, dated the day after it was published.
pub(in crate::market) fn notices(asked: &Asked) -> Option<Response> {
    asked.require(&[("ann_type", "A"), ("sr", "-1")])?;
    let (codes, rows) = (asked.parameter("stock_list")?, asked.number("page_size")?);
    let notice = |code| {
        json!({"art_code": "AN1", "title": "关于修订<公司章程>的公告",
            "codes": [{"stock_code": code}], "columns": [{"column_name": "章程"}],
            "display_time": asked.beijing(1, "%F %T:123"),
            "notice_date": asked.beijing(-24, "%F 00:00:00")})
    };
    let all = codes.split(',').filter(|code| *code != "603001").map(notice);
    let page: Vec<_> = all.skip((asked.number("page_index")? - 1) * rows).take(rows).collect();
    utf8(json!({"data": {"list": page}}))
}

pub(in crate::market) fn szse(asked: &Asked) -> Option<Response> {
    asked.headers.get(header::CONTENT_TYPE).filter(|kind| *kind == "application/json")?;
    let query: Value = serde_json::from_slice(asked.body).ok()?;
    let code =
        query["stock"][0].as_str().filter(|_| query["channelCode"][0] == "listedNotice_disc")?;
    utf8(json!({"data": [{"title": "董事会决议公告", "attachPath": format!("/disc/{code}.PDF"),
        "publishTime": asked.beijing(-24, "%F 00:00:00")}]}))
}

pub(in crate::market) fn reports(asked: &Asked) -> Option<Response> {
    asked.require(&[("qType", "0"), ("pageNo", "1")])?;
    let (code, days) =
        (asked.parameter("code")?, asked.parameter("beginTime")?..=asked.parameter("endTime")?);
    let report = |days_ago: i64, mut row: Value| {
        row["stockCode"] = "600519".into();
        row["publishDate"] = asked.beijing(days_ago * 24, "%F 00:00:00.000").into();
        (code == "600519" && days.contains(&asked.beijing(days_ago * 24, "%F"))).then_some(row)
    };
    let rows = [
        report(
            3,
            json!({"title": "样例点评", "orgSName": "样例证券", "emRatingName": "买入",
            "lastEmRatingName": "增持", "infoCode": "AP1", "indvAimPriceL": "1400.0000",
            "indvAimPriceT": "1500.0000", "predictThisYearEps": "60.5",
            "predictNextYearEps": "66", "predictNextTwoYearEps": ""}),
        ),
        report(
            40,
            json!({"title": "样例深度", "orgSName": "示例证券", "emRatingName": "",
            "indvAimPriceT": "", "predictThisYearEps": ""}),
        ),
    ];
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    utf8(json!({"hits": rows.len(), "data": rows, "currentYear": 2026}))
}
