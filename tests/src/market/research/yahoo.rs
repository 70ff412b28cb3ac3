//! Yahoo's cookie and crumb, summaries, statements and news. It knows `AAPL`, and `0700.HK`, which
//! reports in yuan and trades in Hong Kong dollars.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use crate::market::{Asked, utf8};

/// A cookie and its crumb last until the day ends.
pub(super) fn pass(asked: &Asked) -> (String, String) {
    let day = asked.beijing(0, "%j");
    (format!("A3=d={day}"), format!("c/{day}+&"))
}

fn has_cookie(asked: &Asked) -> bool {
    asked.headers.get(header::COOKIE).is_some_and(|cookie| *cookie == pass(asked).0)
}

/// The currency traded in, and the one reported in.
fn currencies(ticker: &str) -> Option<(&str, &str)> {
    match ticker {
        "AAPL" => Some(("USD", "USD")),
        "0700.HK" => Some(("HKD", "CNY")),
        _ => None,
    }
}

pub(in crate::market) fn cookie(asked: &Asked) -> Option<Response> {
    let cookie = [(header::SET_COOKIE, format!("{}; Path=/; Secure", pass(asked).0))];
    Some((StatusCode::NOT_FOUND, cookie, Html("<html>Not Found</html>")).into_response())
}

pub(in crate::market) fn crumb(asked: &Asked) -> Option<Response> {
    if has_cookie(asked) {
        utf8(pass(asked).1)
    } else {
        Some(StatusCode::UNAUTHORIZED.into_response())
    }
}

pub(in crate::market) fn summary(asked: &Asked) -> Option<Response> {
    if !has_cookie(asked) || asked.parameter("crumb")? != pass(asked).1 {
        return Some(StatusCode::UNAUTHORIZED.into_response());
    }
    let Some((traded, reported)) = currencies(asked.rest.split_once('?')?.0) else {
        let denial = json!({"quoteSummary": {"result": null, "error": {"code": "Not Found"}}});
        return Some((StatusCode::NOT_FOUND, denial.to_string()).into_response());
    };
    let mut all = json!({
        "price": {"currency": traded, "regularMarketPrice": 400, "marketCap": {"raw": 3e12, "fmt": "3T"},
            "regularMarketTime": asked.ago(72).as_second()},
        "summaryDetail": {"trailingPE": 18.456, "dividendYield": 0.0125},
        "defaultKeyStatistics": {"priceToBook": 3.5, "netIncomeToCommon": 1.5e11,
            "mostRecentQuarter": 1_767_139_200},
        "financialData": {"financialCurrency": reported, "totalRevenue": 6e11, "grossMargins": 0,
            "profitMargins": 0.25, "returnOnEquity": {}, "debtToEquity": 30.5,
            "targetMeanPrice": 480.126, "targetLowPrice": 350, "targetHighPrice": 600},
        "recommendationTrend": {"trend": [
            {"period": "-1m", "strongBuy": 1, "buy": 1, "hold": 1, "sell": 1, "strongSell": 1},
            {"period": "0m", "strongBuy": 5, "buy": 9, "hold": 3, "sell": 1, "strongSell": 0}]},
        "upgradeDowngradeHistory": {"history": [
            {"firm": "Old & Co", "toGrade": "Sell", "epochGradeDate": asked.ago(9_000).as_second()},
            {"firm": "Sample Bank", "toGrade": "Buy", "fromGrade": "Hold",
                "epochGradeDate": asked.ago(96).as_second()}]},
    });
    let modules = asked.parameter("modules")?;
    let summary: Value = modules.split(',').map(|name| (name, all[name].take())).collect();
    utf8(json!({"quoteSummary": {"result": [summary], "error": null}}))
}

pub(in crate::market) fn timeseries(asked: &Asked) -> Option<Response> {
    (asked.number("period1")? < asked.number("period2")?).then_some(())?;
    let ticker = asked.parameter("symbol")?;
    let series = |item: &str| {
        let values = match item {
            "annualTotalRevenue" => Some([4e11, 5e11]),
            "annualNetIncome" => Some([-2e10, 1e11]),
            "annualGrossProfit" => Some([0.0, 2e11]),
            _ => None,
        };
        let mut series = json!({"meta": {"symbol": [ticker], "type": [item]}});
        if let Some(((_, currency), values)) = currencies(&ticker).zip(values) {
            let point = |end, value| json!({"asOfDate": end, "currencyCode": currency, "reportedValue": {"raw": value}});
            series[item] =
                json!([null, point("2023-12-31", values[0]), point("2024-12-31", values[1])]);
        }
        series
    };
    let result: Vec<_> = asked.parameter("type")?.split(',').map(series).collect();
    utf8(json!({"timeseries": {"result": result, "error": null}}))
}

pub(in crate::market) fn news(asked: &Asked) -> Option<Response> {
    asked.number("newsCount").filter(|count| *count > 0)?;
    let article = |title, ticker| {
        json!({"title": title, "publisher": "Sample Wire", "link": "https://news.example/2",
            "providerPublishTime": asked.ago(5).as_second(), "relatedTickers": [ticker]})
    };
    utf8(json!({"news": [article("Unrelated", "SMPL"), article("A sample launch", "AAPL")]}))
}
