//! Eastmoney's data centre, and Sina's statements.

use axum::response::Response;
use serde_json::{Map, Value, json};

use crate::market::{Asked, utf8};

/// 贵州茅台's year-to-date revenue and profit, in 亿.
const QUARTERS: [(&str, f64, f64); 3] =
    [("2025-09-30", 990.0, 480.0), ("2024-12-31", 1200.0, 600.0), ("2024-09-30", 900.0, 400.0)];

pub(in crate::market) fn datacenter(asked: &Asked) -> Option<Response> {
    asked.require(&[("columns", "ALL"), ("sortTypes", "-1"), ("pageNumber", "1")])?;
    let (report, filter) = (asked.parameter("reportName")?, asked.parameter("filter")?);
    let sort = match report.as_str() {
        "RPTA_WEB_RATE" | "RPT_VALUEANALYSIS_DET" => "TRADE_DATE",
        "RPT_HKF10_FN_MAININDICATOR" => "STD_REPORT_DATE",
        _ => "REPORT_DATE",
    };
    let refusal = |code| utf8(json!({"result": null, "success": false, "code": code}));
    let Some(mut rows) =
        rows(&report).filter(|_| asked.require(&[("sortColumns", sort)]).is_some())
    else {
        return refusal(9501);
    };
    for condition in filter.split_terminator(')') {
        let (column, value) = condition.strip_prefix('(')?.strip_suffix('"')?.split_once("=\"")?;
        rows.retain(|row| row[column] == value);
    }
    rows.truncate(asked.number("pageSize")?);
    if rows.is_empty() {
        return refusal(9201);
    }
    utf8(json!({"result": {"pages": 1, "data": rows}, "success": true, "code": 0}))
}

fn rows(report: &str) -> Option<Vec<Value>> {
    let day = |date: &str| format!("{date} 00:00:00");
    let january = |mut row: Value| {
        (row["REPORT_DATE"], row["TIME"]) = (day("2026-01-01").into(), "2026年01月份".into());
        row
    };
    Some(match report {
        "RPT_SHAREBONUS_DET" => vec![json!({"SECURITY_CODE": "600519", "BONUS_IT_RATIO": null,
            "PRETAX_BONUS_RMB": 240.5, "EX_DIVIDEND_DATE": day("2026-06-26")})],
        "RPT_F10_FINANCE_MAINFINADATA" => (QUARTERS.iter())
            .map(|(end, revenue, profit)| {
                json!({"SECUCODE": "600519.SH", "REPORT_DATE": day(end),
                    "TOTALOPERATEREVE": revenue * 1e8, "PARENTNETPROFIT": profit * 1e8,
                    "XSMLL": 90.126, "XSJLL": null, "ROEJQ": profit / 20.0, "EPSJB": profit / 10.0})
            })
            .collect(),
        "RPT_VALUEANALYSIS_DET" => vec![json!({"SECURITY_CODE": "600519",
            "TRADE_DATE": day("2026-02-27"), "PE_TTM": -19.876, "PE_LAR": 25.0, "PB_MRQ": 6.004,
            "TOTAL_MARKET_CAP": 1.4e12})],
        "RPT_HKF10_FN_MAININDICATOR" => [("002", "2025-06-30", 3e11), ("001", "2024-12-31", 5e11)]
            .map(|(kind, end, revenue)| {
                json!({"SECUCODE": "00700.HK", "DATE_TYPE_CODE": kind, "STD_REPORT_DATE": day(end),
                    "CURRENCY": "HKD", "CURRENCY_ABBR": "HKD", "OPERATE_INCOME": revenue,
                    "HOLDER_PROFIT": revenue / 5.0, "ROE_AVG": 20.5})
            })
            .into(),
        "RPT_USF10_FN_GMAININDICATOR" => vec![json!({"SECURITY_CODE": "AAPL",
            "DATE_TYPE_CODE": "001", "REPORT_DATE": day("2025-09-27"), "CURRENCY_ABBR": "USD",
            "OPERATE_INCOME": 4e11, "PARENT_HOLDER_NETPROFIT": 9e10, "BASIC_EPS": 6})],
        "RPT_ECONOMY_CPI" => vec![
            january(
                json!({"NATIONAL_SAME": 0.7, "NATIONAL_SEQUENTIAL": 0, "NATIONAL_BASE": 100.7}),
            ),
            json!({"REPORT_DATE": day("2025-12-01"), "NATIONAL_SAME": -0.2,
                "NATIONAL_SEQUENTIAL": null}),
        ],
        "RPT_ECONOMY_PPI" => vec![json!({"REPORT_DATE": day("2025-06-01"), "BASE_SAME": -1.5})],
        "RPT_ECONOMY_PMI" => {
            vec![january(json!({"MAKE_INDEX": 49, "MAKE_SAME": -2.2, "NMAKE_INDEX": 50.4}))]
        }
        "RPT_ECONOMY_GDP" => vec![json!({"REPORT_DATE": day("2025-12-01"),
            "TIME": "2025年第1-4季度", "DOMESTICL_PRODUCT_BASE": 1_234_567.8, "SUM_SAME": 4.4})],
        "RPT_ECONOMY_CURRENCY_SUPPLY" => vec![january(json!({"BASIC_CURRENCY": 3_000_000,
            "BASIC_CURRENCY_SAME": 8.1, "CURRENCY": 1_000_000, "CURRENCY_SAME": 3.2,
            "FREE_CASH": 120_000, "FREE_CASH_SAME": 10}))],
        "RPTA_WEB_RATE" => {
            vec![json!({"TRADE_DATE": day("2026-02-24"), "LPR1Y": 2.85, "LPR5Y": 3.4})]
        }
        _ => return None,
    })
}

pub(in crate::market) fn sina(asked: &Asked) -> Option<Response> {
    asked.require(&[("source", "lrb"), ("type", "0")])?;
    let report = |(end, revenue, profit): (&str, f64, f64)| {
        let items = [
            ("营业总收入", revenue),
            ("净利润", profit + 9.0),
            ("归属于母公司所有者的净利润", profit),
        ]
        .map(|(title, yi)| json!({"item_title": title, "item_value": format!("{:.6}", yi * 1e8)}));
        (end.replace('-', ""), json!({"data": items}))
    };
    let reports: Map<_, _> = QUARTERS.into_iter().map(report).collect();
    let data =
        (asked.parameter("paperCode")? == "sh600519").then(|| json!({"report_list": reports}));
    utf8(json!({"result": {"status": {"code": 0}, "data": data}}))
}
