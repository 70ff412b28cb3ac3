//! China's macro series.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::Market;

use super::datacenter::Query;
use super::json::{self, Field};
use super::values::days_between;
use super::{Fetched, Figure, Gap, Part};
use crate::MarketData;

const LIFETIME: Duration = Duration::from_secs(30 * 60);
const PERIODS: usize = 36;
const YI: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MacroIndicator {
    Cpi,
    Ppi,
    Pmi,
    Gdp,
    #[serde(rename = "m2")]
    Money,
    Lpr,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Economy {
    pub series: Vec<Fetched<Series>>,
    pub missing: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub indicator: MacroIndicator,
    /// Newest first.
    pub observations: Vec<Observation>,
    /// A newer period should have been published by now.
    pub stale: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// A day in the period measured, not the day of release; for the LPR, the day it was set.
    pub period: Date,
    /// The source's name for the period.
    pub label: Option<String>,
    /// Names ending in `_pct` are per cent, and those in `_cny` whole yuan.
    pub values: BTreeMap<String, Option<Figure>>,
}

struct Layout {
    report: &'static str,
    date: &'static str,
    /// Our name, the source's column, and the unit that it counts in.
    columns: &'static [(&'static str, &'static str, u64)],
    /// The most days that the newest period's date can lie back.
    longest_lag: i64,
}

impl MacroIndicator {
    pub const ALL: [Self; 6] = [Self::Cpi, Self::Ppi, Self::Pmi, Self::Gdp, Self::Money, Self::Lpr];

    fn layout(self) -> Layout {
        let monthly =
            |report, columns| Layout { report, date: "REPORT_DATE", columns, longest_lag: 90 };
        match self {
            Self::Cpi => monthly(
                "RPT_ECONOMY_CPI",
                &[("yoy_pct", "NATIONAL_SAME", 1), ("mom_pct", "NATIONAL_SEQUENTIAL", 1)],
            ),
            Self::Ppi => monthly("RPT_ECONOMY_PPI", &[("yoy_pct", "BASE_SAME", 1)]),
            Self::Pmi => monthly(
                "RPT_ECONOMY_PMI",
                &[("manufacturing", "MAKE_INDEX", 1), ("non_manufacturing", "NMAKE_INDEX", 1)],
            ),
            Self::Gdp => Layout {
                longest_lag: 220,
                ..monthly(
                    "RPT_ECONOMY_GDP",
                    &[("ytd_cny", "DOMESTICL_PRODUCT_BASE", YI), ("ytd_yoy_pct", "SUM_SAME", 1)],
                )
            },
            // Despite their names, `BASIC_CURRENCY` is M2 and `CURRENCY` is M1.
            Self::Money => monthly(
                "RPT_ECONOMY_CURRENCY_SUPPLY",
                &[
                    ("m2_cny", "BASIC_CURRENCY", YI),
                    ("m2_yoy_pct", "BASIC_CURRENCY_SAME", 1),
                    ("m1_cny", "CURRENCY", YI),
                    ("m1_yoy_pct", "CURRENCY_SAME", 1),
                    ("m0_cny", "FREE_CASH", YI),
                    ("m0_yoy_pct", "FREE_CASH_SAME", 1),
                ],
            ),
            Self::Lpr => Layout {
                report: "RPTA_WEB_RATE",
                date: "TRADE_DATE",
                columns: &[("one_year_pct", "LPR1Y", 1), ("five_year_pct", "LPR5Y", 1)],
                longest_lag: 45,
            },
        }
    }
}

impl Layout {
    fn observation(&self, row: &Value) -> Option<Observation> {
        let value = |column: &str, unit| row[column].figure()?.times(unit);
        let values: BTreeMap<_, _> = (self.columns.iter())
            .map(|&(name, column, unit)| (name.into(), value(column, unit)))
            .collect();
        values.values().find_map(|value| *value)?;
        Some(Observation { period: row[self.date].date()?, label: row["TIME"].name(), values })
    }
}

impl MarketData {
    /// The newest `periods` of each indicator, up to 36.
    pub async fn economy(&self, indicators: &[MacroIndicator], periods: usize) -> Economy {
        let mut missing = Vec::new();
        let all = join_all(indicators.iter().map(|it| self.macro_series(*it, periods))).await;
        let series = all.into_iter().filter_map(|series| Gap::note(series, &mut missing)).collect();
        Economy { series, missing }
    }

    async fn macro_series(
        &self,
        indicator: MacroIndicator,
        periods: usize,
    ) -> Result<Fetched<Series>, Gap> {
        let layout = indicator.layout();
        let query =
            Query { report: layout.report, filter: Vec::new(), sort: layout.date, rows: PERIODS };
        let attempt = self.datacenter(query, |list| json::rows(list, |it| layout.observation(it)));
        let fetched = self.part(Part::Macro(indicator), layout.report, LIFETIME, vec![attempt]);
        Ok(fetched.await?.map(|mut observations| {
            observations.sort_by_key(|it| std::cmp::Reverse(it.period));
            let today = self.today(Market::Cn);
            let late = |it: &Observation| days_between(it.period, today) > layout.longest_lag;
            let stale = observations.first().is_some_and(late);
            observations.truncate(periods);
            Series { indicator, observations, stale }
        }))
    }
}
