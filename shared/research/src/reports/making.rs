//! From a request to a stored report.

use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::json;
use tokio::time::{Instant, timeout_at};
use xclaw_agent::{ToolContext, ToolError};
use xclaw_core::db::DbError;
use xclaw_core::repo::usage;
use xclaw_finance::Symbol;

use super::entry::{Entry, Failure};
use super::layout::Findings;
use super::scope::{Scope, Wanted};
use super::shelf::{self, Report};
use crate::Research;
use crate::dossier::Dossier;

const AT_A_TIME: usize = 3;
/// Whatever the settings allow, a report is stored before a Lambda's time is up.
pub(super) const LONGEST: Duration = Duration::from_secs(780);
/// A team whose own time is up needs a moment to hand in what it has.
const GRACE: Duration = Duration::from_secs(2);
/// Stocks that the analysts had no time for still get their prices.
const FOR_PRICES: Duration = Duration::from_secs(20);
const OUT_OF_TIME: &str = "报告的时间已用完";

impl Research {
    /// Run again with the same `context.call`, it gives the same report.
    pub(super) async fn make_report(
        &self,
        context: &ToolContext,
        wanted: &Wanted,
    ) -> Result<Report, ToolError> {
        let id = shelf::id_of(context);
        if let Some(report) = self.report(&context.owner, id).await? {
            return Ok(report);
        }
        let (settings, data) = (&self.0.settings, &*self.0.market);
        let time = settings.research.time_budget.min(LONGEST);
        let until = self.0.agency.crew(context, time, u64::MAX).await?.until();
        let mut scope = Scope::load(context, wanted).await?;
        scope.resolve(data, wanted).await?;
        let profits = scope.profits(data, wanted).await;

        let most = settings.research.report_max_symbols.min(scope.stocks.len());
        let (chosen, left_out) = scope.stocks.split_at(most);
        let studies = chosen.iter().map(|(symbol, _)| self.study(context, &scope, symbol, until));
        let at_a_time = self.stocks_at_a_time(context, most).await?;
        let studies = stream::iter(Vec::from_iter(studies)).buffered(at_a_time);
        let (mut entries, mut failures) = (Vec::new(), Vec::new());
        for (stock, study) in chosen.iter().zip(studies.collect::<Vec<_>>().await) {
            match study {
                Ok(entry) => entries.push(entry),
                Err(error) => failures.push(Failure { title: named(stock), why: error.text }),
            }
        }
        let left_out = left_out.iter().map(named).collect();
        failures.append(&mut scope.failures);
        if entries.is_empty() {
            let causes = failures.iter().map(|it| format!("\n- {}：{}", it.title, it.why));
            let text = format!("没有一只股票有行情，报告未生成。{}", String::from_iter(causes));
            return Err(ToolError::new(text).with_data(json!({"error": "no_data"})));
        }
        let findings = Findings {
            made_at: data.now(),
            has_model: settings.model.is_configured(),
            entries,
            profits,
            failures,
            left_out,
            doubts: scope.doubts,
        };
        let (report, page) = findings.lay_out(id, context.initiator)?;
        Ok(self.shelve(&context.owner, report, page).await?)
    }

    /// Each team may spend all that is left when it starts, so a short budget takes them in turn.
    async fn stocks_at_a_time(
        &self,
        context: &ToolContext,
        stocks: usize,
    ) -> Result<usize, DbError> {
        let (settings, db) = (&self.0.settings, &self.0.db);
        let Some(budget) = settings.agent.daily_token_budget else { return Ok(AT_A_TIME) };
        let today = settings.timezone.to_datetime(db.clock().now()).date();
        let used = usage::of_owner(db, &context.speaker, today).await?.tokens();
        let worst = settings.research.token_budget.saturating_mul(stocks as u64);
        Ok(if budget.saturating_sub(used) >= worst { AT_A_TIME } else { 1 })
    }

    async fn study(
        &self,
        context: &ToolContext,
        scope: &Scope,
        symbol: &Symbol,
        until: Instant,
    ) -> Result<Entry, ToolError> {
        let code = symbol.to_string();
        let figures = async {
            let dossier = Dossier::open(self, &code, None).await?;
            Ok::<_, ToolError>((Entry::of(&dossier, scope.holding(symbol)).await, dossier))
        };
        let figures = timeout_at(until + FOR_PRICES, figures).await;
        let (mut entry, dossier) = figures.map_err(|_| ToolError::new(OUT_OF_TIME))??;
        if !self.0.settings.model.is_configured() {
            return Ok(entry);
        }
        let (part, mode) = (context.part(&code), self.0.settings.research.mode);
        let analysis = match Instant::now() < until {
            true => timeout_at(until + GRACE, self.analyze(&part, &dossier, mode)).await.ok(),
            false => None,
        };
        match analysis {
            Some(Ok(analysis)) => entry.judge(analysis),
            Some(Err(error)) => entry.unrated = Some(error.text),
            None => entry.unrated = Some(OUT_OF_TIME.into()),
        }
        Ok(entry)
    }
}

fn named((symbol, name): &(Symbol, Option<String>)) -> String {
    name.as_ref().map_or_else(|| symbol.to_string(), |name| format!("{name}（{symbol}）"))
}
