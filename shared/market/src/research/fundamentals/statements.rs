//! Each source's income statements.

use std::collections::BTreeMap;

use encoding_rs::UTF_8;
use serde_json::Value;
use xclaw_finance::{Market, Symbol};

use super::{Results, Span, Statements};
use crate::fetch::Host;
use crate::research::datacenter::Query;
use crate::research::json::{self, Field};
use crate::research::part::Attempt;
use crate::research::{Figure, yahoo};
use crate::{MarketData, Source, SourceError};

const SINA: Host =
    Host { name: "quotes.sina.cn", referer: "https://finance.sina.com.cn", encoding: UTF_8 };
const QUARTERS: usize = 9;
const YEARS: usize = 5;
const YAHOO_ITEMS: [&str; 4] =
    ["annualTotalRevenue", "annualNetIncome", "annualGrossProfit", "annualBasicEPS"];

impl MarketData {
    pub(super) fn statement_sources(&self, symbol: &Symbol) -> Vec<Attempt<'_, Statements>> {
        match symbol.market() {
            Market::Cn => vec![self.eastmoney_quarters(symbol), self.sina_quarters(symbol)],
            Market::Hk | Market::Us => vec![self.yahoo_years(symbol), self.eastmoney_years(symbol)],
        }
    }

    fn eastmoney_quarters(&self, symbol: &Symbol) -> Attempt<'_, Statements> {
        let query = Query {
            report: "RPT_F10_FINANCE_MAINFINADATA",
            filter: vec![("SECUCODE", symbol.to_string())],
            sort: "REPORT_DATE",
            rows: QUARTERS,
        };
        self.datacenter(query, |list| Ok(json::rows(list, eastmoney_quarter)?.map(mainland)))
    }

    fn sina_quarters(&self, symbol: &Symbol) -> Attempt<'_, Statements> {
        let target = format!(
            "/cn/api/openapi.php/CompanyFinanceService.getFinanceReport2022\
             ?paperCode={}{}&source=lrb&type=0&page=1&num={QUARTERS}",
            symbol.exchange().suffix().to_lowercase(),
            symbol.code()
        );
        self.attempt(Source::Sina, SINA, target, read_sina)
    }

    fn eastmoney_years(&self, symbol: &Symbol) -> Attempt<'_, Statements> {
        let us = symbol.market() == Market::Us;
        let (report, company, sort, profit) = if us {
            // `SECUCODE` would need the exchange, which a US symbol does not carry.
            let company = ("SECURITY_CODE", symbol.code().replace('.', "_"));
            ("RPT_USF10_FN_GMAININDICATOR", company, "REPORT_DATE", "PARENT_HOLDER_NETPROFIT")
        } else {
            let company = ("SECUCODE", symbol.to_string());
            ("RPT_HKF10_FN_MAININDICATOR", company, "STD_REPORT_DATE", "HOLDER_PROFIT")
        };
        let filter = vec![company, ("DATE_TYPE_CODE", "001".into())];
        self.datacenter(Query { report, filter, sort, rows: YEARS }, move |list| {
            // The Hong Kong report's label is known to be wrong at times.
            let currency = |row: &Value| row["CURRENCY_ABBR"].currency().filter(|_| us);
            let newest = currency(&list[0]);
            let year =
                |row: &Value| eastmoney_year(row, profit).filter(|_| currency(row) == newest);
            let years = json::rows(list, year)?;
            Ok(years.map(|years| Statements::new(newest, Span::FiscalYear, years)))
        })
    }

    fn yahoo_years(&self, symbol: &Symbol) -> Attempt<'_, Statements> {
        let (ticker, now) = (yahoo::ticker(symbol), self.clock.now().as_second());
        let target = format!(
            "/ws/fundamentals-timeseries/v1/finance/timeseries/{ticker}\
             ?symbol={ticker}&type={}&period1={}&period2={now}",
            YAHOO_ITEMS.join(","),
            now - YEARS as i64 * 366 * 86_400
        );
        self.attempt(Source::Yahoo, yahoo::HOST, target, read_yahoo)
    }
}

fn mainland(periods: Vec<Results>) -> Statements {
    Statements::new(Some("CNY".into()), Span::YearToDate, periods)
}

fn ratio(field: &Value) -> Option<Figure> {
    field.figure().map(Figure::rounded)
}

fn eastmoney_quarter(row: &Value) -> Option<Results> {
    Some(Results {
        period_end: row["REPORT_DATE"].date()?,
        published: row["NOTICE_DATE"].date(),
        revenue: row["TOTALOPERATEREVE"].figure(),
        revenue_yoy_pct: ratio(&row["TOTALOPERATEREVETZ"]),
        net_profit: row["PARENTNETPROFIT"].figure(),
        net_profit_yoy_pct: ratio(&row["PARENTNETPROFITTZ"]),
        gross_margin_pct: ratio(&row["XSMLL"]),
        net_margin_pct: ratio(&row["XSJLL"]),
        roe_pct: ratio(&row["ROEJQ"]),
        eps: row["EPSJB"].figure(),
        book_value_per_share: ratio(&row["BPS"]),
    })
    .filter(Results::has_figures)
}

fn eastmoney_year(row: &Value, profit: &str) -> Option<Results> {
    Some(Results {
        period_end: row["REPORT_DATE"].date().or(row["STD_REPORT_DATE"].date())?,
        published: row["NOTICE_DATE"].date(),
        revenue: row["OPERATE_INCOME"].figure(),
        net_profit: row[profit].figure(),
        gross_margin_pct: ratio(&row["GROSS_PROFIT_RATIO"]),
        net_margin_pct: ratio(&row["NET_PROFIT_RATIO"]),
        roe_pct: ratio(&row["ROE_AVG"]),
        eps: row["BASIC_EPS"].figure(),
        ..Results::default()
    })
    .filter(Results::has_figures)
}

fn read_sina(reply: &str) -> Result<Option<Statements>, SourceError> {
    let reply = json::object(reply)?;
    let result = &reply["result"];
    let reports = result["data"]["report_list"].as_object();
    let Some(reports) = reports.filter(|reports| !reports.is_empty()) else {
        return if result["status"]["code"] == 0 { Ok(None) } else { Err(SourceError::Format) };
    };
    let periods = reports.iter().filter_map(|(end, report)| sina_quarter(end, report)).collect();
    json::some(periods).map(|periods| Some(mainland(periods))).ok_or(SourceError::Format)
}

fn sina_quarter(end: &str, report: &Value) -> Option<Results> {
    let items = report["data"].as_array()?;
    // Banks and insurers word these lines differently.
    let item = |titles: &[&str]| {
        titles.iter().find_map(|title| {
            items.iter().find(|item| item["item_title"] == *title)?["item_value"].figure()
        })
    };
    Some(Results {
        period_end: end.parse().ok()?,
        published: report["publish_date"].date(),
        revenue: item(&["营业总收入", "营业收入"]),
        net_profit: item(&[
            "归属于母公司所有者的净利润",
            "归属于母公司股东的净利润",
            "归属于母公司的净利润",
        ]),
        eps: item(&["基本每股收益"]),
        ..Results::default()
    })
    .filter(Results::has_figures)
}

fn read_yahoo(reply: &str) -> Result<Option<Statements>, SourceError> {
    let reply = json::object(reply)?;
    let series = reply["timeseries"]["result"].as_array().ok_or(SourceError::Format)?;
    let points = |item: &'static str| {
        let points = series.iter().filter_map(move |series| series[item].as_array()).flatten();
        points.filter_map(|point| Some((point["asOfDate"].date()?, point)))
    };
    let newest = YAHOO_ITEMS.into_iter().take(2).flat_map(points).max_by_key(|(end, _)| *end);
    let Some((_, newest)) = newest else { return Ok(None) };
    // A company can change its reporting currency, and years in another do not compare.
    let currency = newest["currencyCode"].currency();
    let [revenue, profit, gross, eps] = YAHOO_ITEMS.map(|item| {
        points(item)
            .filter(|(_, point)| point["currencyCode"].currency() == currency)
            .filter_map(|(end, point)| Some((end, point["reportedValue"].figure()?)))
            .collect::<BTreeMap<_, _>>()
    });
    let year = |end| Results {
        period_end: end,
        revenue: revenue.get(&end).copied(),
        net_profit: profit.get(&end).copied(),
        gross_margin_pct: (gross.get(&end))
            .and_then(|gross| gross.nonzero()?.share_of(*revenue.get(&end)?)),
        eps: eps.get(&end).copied(),
        ..Results::default()
    };
    let years = json::some(revenue.keys().chain(profit.keys()).copied().map(year).collect());
    Ok(Some(Statements::new(currency, Span::FiscalYear, years.ok_or(SourceError::Format)?)))
}
