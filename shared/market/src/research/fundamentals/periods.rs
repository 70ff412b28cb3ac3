//! Reported periods, and the arithmetic across them.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::research::Figure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statements {
    /// The currency reported in, which need not be the one traded in. `None` when the source does
    /// not say, or cannot be trusted to.
    pub currency: Option<String>,
    pub span: Span,
    /// Newest first.
    pub periods: Vec<Results>,
}

/// What each period's figures cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    /// From 1 January, as mainland companies report.
    YearToDate,
    FiscalYear,
}

/// Sums are in whole units of the reporting currency.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub period_end: Date,
    pub published: Option<Date>,
    pub revenue: Option<Figure>,
    pub revenue_yoy_pct: Option<Figure>,
    /// Attributable to the company's shareholders.
    pub net_profit: Option<Figure>,
    pub net_profit_yoy_pct: Option<Figure>,
    pub gross_margin_pct: Option<Figure>,
    pub net_margin_pct: Option<Figure>,
    /// For the period, not annualised.
    pub roe_pct: Option<Figure>,
    pub eps: Option<Figure>,
    pub book_value_per_share: Option<Figure>,
}

/// The twelve months to `period_end`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trailing {
    pub currency: Option<String>,
    pub period_end: Option<Date>,
    pub revenue: Option<Figure>,
    pub net_profit: Option<Figure>,
    pub gross_margin_pct: Option<Figure>,
    pub net_margin_pct: Option<Figure>,
    pub roe_pct: Option<Figure>,
    pub debt_to_equity_pct: Option<Figure>,
}

type Item = fn(&Results) -> Option<Figure>;

impl Results {
    pub(super) fn has_figures(&self) -> bool {
        self.revenue.or(self.net_profit).is_some()
    }
}

impl Statements {
    /// Sorts the periods, and works out the growth that the source did not give.
    pub(super) fn new(currency: Option<String>, span: Span, mut periods: Vec<Results>) -> Self {
        periods.sort_by_key(|period| std::cmp::Reverse(period.period_end));
        periods.dedup();
        // Nothing tells which of two different reports for one period is the group's.
        let periods = periods.chunk_by(|a, b| a.period_end == b.period_end);
        let periods = periods.filter(|same| same.len() == 1).flatten().cloned().collect();
        let given = Self { currency, span, periods };
        let complete = |it: &Results| Results {
            revenue_yoy_pct: it.revenue_yoy_pct.or(given.growth(it, |it| it.revenue)),
            net_profit_yoy_pct: it.net_profit_yoy_pct.or(given.growth(it, |it| it.net_profit)),
            ..it.clone()
        };
        Self { periods: given.periods.iter().map(complete).collect(), ..given }
    }

    /// From year-to-date periods: last full year + this period − the same period last year.
    pub(super) fn trailing(&self) -> Option<Trailing> {
        let latest = self.periods.first().filter(|_| self.span == Span::YearToDate)?;
        let end = latest.period_end;
        let sum = |item: Item| {
            if end.month() == 12 {
                return item(latest);
            }
            let last_year = |month| item(self.period(end.year() - 1, month)?);
            let gain = item(latest)?.0.checked_sub(last_year(end.month())?.0)?;
            last_year(12)?.0.checked_add(gain).map(Figure)
        };
        let (revenue, net_profit) = (sum(|it| it.revenue), sum(|it| it.net_profit));
        revenue.or(net_profit)?;
        let currency = self.currency.clone();
        Some(Trailing {
            currency,
            period_end: Some(end),
            revenue,
            net_profit,
            ..Trailing::default()
        })
    }

    fn growth(&self, period: &Results, item: Item) -> Option<Figure> {
        let end = period.period_end;
        let before = item(self.period(end.year() - 1, end.month())?)?;
        Figure(item(period)?.0.checked_sub(before.0)?).share_of(before)
    }

    fn period(&self, year: i16, month: i8) -> Option<&Results> {
        self.periods
            .iter()
            .find(|it| (it.period_end.year(), it.period_end.month()) == (year, month))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Year, month, and a year-to-date profit.
    fn statements(periods: impl IntoIterator<Item = (i16, i8, i64)>) -> Statements {
        let results = |(year, month, profit): (_, _, i64)| Results {
            period_end: date(year, month, 1).last_of_month(),
            net_profit: Some(Figure(profit.into())),
            ..Results::default()
        };
        Statements::new(None, Span::YearToDate, periods.into_iter().map(results).collect())
    }

    #[test]
    fn twelve_months_are_not_guessed_from_fewer() {
        assert_eq!(statements([(2025, 6, 50), (2024, 12, 90)]).trailing(), None);
        assert_eq!(statements([(2025, 6, 50), (2024, 6, 40), (2023, 12, 80)]).trailing(), None);
        let year = statements([(2025, 12, 70)]).trailing().unwrap();
        assert_eq!((year.net_profit, year.revenue), (Some(Figure(70.into())), None));
    }

    #[test]
    fn growth_is_against_the_same_period_and_never_from_a_loss() {
        let growth = |before| {
            let all = statements([(2024, 6, before), (2025, 3, 7), (2025, 6, 50)]);
            all.periods[0].net_profit_yoy_pct
        };
        assert_eq!([40, 0, -40].map(growth), [Some(Figure(25.into())), None, None]);
    }

    #[test]
    fn a_period_reported_twice_counts_only_if_both_agree() {
        let all = statements([(2025, 6, 50), (2025, 6, 5), (2025, 3, 7), (2025, 3, 7)]);
        assert_eq!(all.periods, statements([(2025, 3, 7)]).periods);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn the_trailing_year_is_the_sum_of_the_last_four_quarters(
            quarters in prop::collection::vec(-1_000_000_000_000..1_000_000_000_000i64, 4..13),
        ) {
            let periods = (0..quarters.len()).map(|at| {
                let to_date = quarters[at - at % 4..=at].iter().sum();
                (2020 + at as i16 / 4, (at as i8 % 4 + 1) * 3, to_date)
            });
            let expected: i64 = quarters.iter().rev().take(4).sum();
            let trailing = statements(periods).trailing().unwrap();
            prop_assert_eq!(trailing.net_profit, Some(Figure(expected.into())));
        }
    }
}
