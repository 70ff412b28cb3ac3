//! Exhibits of what others have published.

use minijinja::context;
use serde_json::{Value, json};
use xclaw_agent::ToolError;
use xclaw_finance::Market;
use xclaw_market::research::{Fetched, Gap, Part, Stories};
use xclaw_tools::describe_findings;

use super::shelf::{REPORT_DAYS, days_between};
use super::trend::change_pct;
use super::{Dossier, Exhibit};
use crate::template::render;

const STORIES_SHOWN: usize = 8;
/// Only the newest articles are shown with their summaries.
const SUMMARIES: usize = 3;
const REPORTS_SHOWN: usize = 6;

impl Dossier {
    pub(super) async fn fundamental_exhibit(&self) -> Result<Exhibit, ToolError> {
        let Some(found) = self.fundamentals().await else {
            return Ok(Exhibit::whole("不是公司股票，没有财报。".into()));
        };
        let exhibit = self.findings("stock_fundamentals", json!(found), &found.missing)?;
        Ok(self.only_live(exhibit, "当时的估值和近十二个月业绩未知"))
    }

    pub(super) async fn macro_exhibit(&self) -> Result<Exhibit, ToolError> {
        let found = self.economy().await;
        self.findings("get_macro_data", json!(found), &found.missing)
    }

    pub(super) async fn indices_exhibit(&self) -> Result<Exhibit, ToolError> {
        if self.as_of.is_none() {
            let found = self.overview().await;
            return self.findings("market_overview", json!(found), &found.missing);
        }
        let Some(index) = self.index().await else {
            return Ok(Exhibit::lacking("未能获取大盘指数"));
        };
        let context = context! {
            symbol => index.symbol.to_string(),
            source => index.source.name(),
            date => index.bars.last().map(|bar| bar.date.to_string()),
            close => index.bars.last().map(|bar| bar.close),
            changes => [1, 5, 20, 60].map(|days| change_pct(&index.bars, days)).to_vec(),
        };
        let exhibit = Exhibit::whole(render("dossier/index", context)?);
        Ok(self.only_live(exhibit, "当时的涨跌家数未知"))
    }

    pub(super) async fn reports_exhibit(&self) -> Result<Exhibit, ToolError> {
        let Some(found) = self.reports().await else {
            return Ok(Exhibit::whole("不是公司股票，没有个股研报。".into()));
        };
        let mut coverage = found.as_ref().ok().cloned();
        if let Some(coverage) = &mut coverage {
            coverage.value.reports.truncate(REPORTS_SHOWN);
            coverage.value.reports.iter_mut().for_each(|report| report.url = None);
        }
        let data = json!({"days": REPORT_DAYS, "coverage": coverage});
        let gap = found.as_ref().err().cloned();
        self.findings("search_analyst_reports", data, gap.as_slice())
    }

    pub(super) async fn news_exhibit(&self) -> Result<Exhibit, ToolError> {
        let found = self.news().await;
        let list = |list: &Fetched<Stories>| {
            let stories = list.value.items.iter().take(STORIES_SHOWN).enumerate();
            let stories = stories.map(|(at, story)| {
                let date = self.date_of(story);
                context! {
                    date => date.map(|date| date.to_string()),
                    old => date.is_some_and(|date| days_between(date, self.day()) > 7),
                    title => story.title.clone(),
                    publisher => story.publisher.clone(),
                    summary => story.summary.clone().filter(|_| at < SUMMARIES),
                }
            });
            context!(source => list.source.name(), stories => stories.collect::<Vec<_>>())
        };
        let mut missing = phrases(&found.missing);
        if self.listing.symbol.market() != Market::Cn {
            missing.push("没有港股、美股的交易所公告".into());
        }
        let context = context! {
            day => self.day().to_string(),
            past => self.as_of.is_some(),
            news => found.news.as_ref().map(list),
            announcements => found.announcements.as_ref().map(list),
            missing => missing.clone(),
        };
        Ok(Exhibit { text: render("dossier/news", context)?, missing })
    }

    /// In the words of the ordinary tool called `tool`.
    fn findings(&self, tool: &str, mut data: Value, gaps: &[Gap]) -> Result<Exhibit, ToolError> {
        if self.as_of.is_some() {
            forget_fetch_times(&mut data);
        }
        data["title"] = "".into();
        data["market"] = json!(self.listing.symbol.market());
        Ok(Exhibit { text: describe_findings(tool, &data, gaps)?, missing: phrases(gaps) })
    }

    /// With `as_of`, owns up to `what` the sources have only as of now.
    fn only_live(&self, mut exhibit: Exhibit, what: &str) -> Exhibit {
        if self.as_of.is_some() {
            exhibit.text += &format!("\n{what}。");
            exhibit.missing.push(what.into());
        }
        exhibit
    }
}

fn forget_fetch_times(data: &mut Value) {
    match data {
        Value::Array(items) => items.iter_mut().for_each(forget_fetch_times),
        Value::Object(fields) => {
            fields.remove("fetched_at");
            fields.values_mut().for_each(forget_fetch_times);
        }
        _ => {}
    }
}

fn phrases(gaps: &[Gap]) -> Vec<String> {
    let phrase = |gap: &Gap| {
        let name = match gap.part {
            Part::Valuation => "估值",
            Part::Trailing => "近十二个月业绩",
            Part::Statements => "财报",
            Part::News => "新闻",
            Part::Announcements => "公告",
            Part::Reports => "研报",
            Part::Macro(_) => "部分宏观数据",
            _ => "部分大盘数据",
        };
        format!("{}{name}", if gap.failures.is_empty() { "没有查到" } else { "未能获取" })
    };
    let mut all: Vec<_> = gaps.iter().map(phrase).collect();
    all.dedup();
    all
}
