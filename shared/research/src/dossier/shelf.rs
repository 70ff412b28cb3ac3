//! The data sets beside prices, each fetched once and cut at `as_of` before anything sees it.

use jiff::ToSpan;
use jiff::civil::Date;
use tokio::sync::OnceCell;
use xclaw_market::research::{
    Coverage, Economy, Fetched, Fundamentals, Gap, MacroIndicator, News, Overview, Part, Recency,
    Story,
};
use xclaw_market::{BarsRequest, History};

use super::Dossier;
use crate::benchmark::index_of;

pub(super) const REPORT_DAYS: u16 = 180;
/// All that the sources give, since the newest may be later than `as_of`.
const STORIES: usize = 50;
const MACRO_PERIODS: usize = 36;

#[derive(Default)]
pub(super) struct Shelf {
    fundamentals: OnceCell<Option<Fundamentals>>,
    news: OnceCell<News>,
    reports: OnceCell<Option<Result<Fetched<Coverage>, Gap>>>,
    economy: OnceCell<Economy>,
    overview: OnceCell<Overview>,
    index: OnceCell<Option<History>>,
}

impl Dossier {
    /// `None` for what is not a company.
    pub(crate) async fn fundamentals(&self) -> Option<&Fundamentals> {
        let fetch = || async {
            let mut found = self.market.fundamentals(&self.listing.symbol).await?;
            if let Some(day) = self.as_of {
                (found.valuation, found.trailing) = (None, None);
                found.missing.retain(|gap| gap.part == Part::Statements);
                let emptied = found.statements.take_if(|statements| {
                    let periods = &mut statements.value.periods;
                    periods.retain(|it| it.published.is_some_and(|published| published <= day));
                    periods.is_empty()
                });
                found.missing.extend(emptied.map(|_| absent(Part::Statements)));
            }
            Some(found)
        };
        self.shelf.fundamentals.get_or_init(fetch).await.as_ref()
    }

    pub(crate) async fn news(&self) -> &News {
        let fetch = || async {
            let mut found = self.market.news(&self.searched_as, STORIES).await;
            let Some(day) = self.as_of else { return found };
            let lists =
                [(Part::News, &mut found.news), (Part::Announcements, &mut found.announcements)];
            for (part, list) in lists {
                let emptied = list.take_if(|list| {
                    let items = &mut list.value.items;
                    items.retain(|story| self.date_of(story).is_some_and(|date| date <= day));
                    items.is_empty()
                });
                found.missing.extend(emptied.map(|_| absent(part)));
            }
            found
        };
        self.shelf.news.get_or_init(fetch).await
    }

    /// The exchange's date on which it came out.
    pub(super) fn date_of(&self, story: &Story) -> Option<Date> {
        let market = self.listing.symbol.market();
        let published = story.published_at.map(|at| market.date_at(at.timestamp()));
        published.or(story.notice_date).filter(|_| story.recency != Recency::Undated)
    }

    /// `None` for what is not a company.
    pub(super) async fn reports(&self) -> Option<&Result<Fetched<Coverage>, Gap>> {
        let fetch = || async {
            let symbol = &self.listing.symbol;
            let back = days_between(self.day(), self.market.today(symbol.market()));
            let days = REPORT_DAYS.saturating_add(back.try_into().unwrap_or(u16::MAX));
            let found = self.market.analyst_reports(symbol, days).await?;
            let Some(day) = self.as_of else { return Some(found) };
            Some(found.and_then(|mut found| {
                let coverage = &mut found.value;
                (coverage.total, coverage.consensus) = (None, None);
                coverage.reports.retain(|report| report.date <= day);
                // The source counts a forecast's years from today.
                for report in &mut coverage.reports {
                    (report.forecast_year, report.eps_forecasts) = (None, [None; 3]);
                }
                if coverage.reports.is_empty() { Err(absent(Part::Reports)) } else { Ok(found) }
            }))
        };
        self.shelf.reports.get_or_init(fetch).await.as_ref()
    }

    /// The last two periods of each series.
    pub(super) async fn economy(&self) -> &Economy {
        let fetch = || async {
            let mut found = self.market.economy(&MacroIndicator::ALL, MACRO_PERIODS).await;
            found.series.retain_mut(|Fetched { value: series, .. }| {
                let indicator = series.indicator;
                if let Some(day) = self.as_of {
                    series.observations.retain(|it| surely_out(indicator, it.period) <= day);
                    series.stale = false;
                }
                series.observations.truncate(2);
                let empty = series.observations.is_empty();
                found.missing.extend(empty.then(|| absent(Part::Macro(indicator))));
                !empty
            });
            found
        };
        self.shelf.economy.get_or_init(fetch).await
    }

    /// As of now, whatever `as_of` is.
    pub(super) async fn overview(&self) -> &Overview {
        let market = Some(self.listing.symbol.market());
        self.shelf.overview.get_or_init(|| self.market.overview(market, false)).await
    }

    /// The last quarter of the market's main index.
    pub(super) async fn index(&self) -> Option<&History> {
        let fetch = || async {
            let (symbol, _) = index_of(self.listing.symbol.market())?;
            let request = BarsRequest { end: self.as_of, warm_up: 61, ..BarsRequest::default() };
            self.market.history(&symbol, request).await.ok()
        };
        self.shelf.index.get_or_init(fetch).await.as_ref()
    }
}

pub(super) fn days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}

fn absent(part: Part) -> Gap {
    Gap { part, failures: Vec::new() }
}

/// The source gives no dates of release, so this errs on the late side.
fn surely_out(indicator: MacroIndicator, period: Date) -> Date {
    let (months, days) = match indicator {
        MacroIndicator::Lpr => return period,
        MacroIndicator::Pmi => (0, 5),
        MacroIndicator::Gdp => ((12 - period.month()) % 3, 25),
        MacroIndicator::Cpi | MacroIndicator::Ppi | MacroIndicator::Money => (0, 25),
    };
    period.saturating_add(months.months()).last_of_month().saturating_add(days.days())
}
