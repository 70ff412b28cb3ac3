//! `investment_report`.

use std::time::Duration;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;

use super::making::LONGEST;
use super::scope::Wanted;
use super::shelf::Report;
use crate::Research;
use crate::template::render;

pub(crate) struct InvestmentReport(pub Research);

/// 生成或查看投资报告（日报）：逐只分析持仓和自选股，评级有变的在前，附带图表的网页。生成需要几分钟
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// 不填：generate。latest 最近一份，history 列表
    action: Option<Action>,
    /// generate：只分析这些代码或名称；不填：持仓和自选股
    symbols: Option<Vec<String>>,
    /// generate 不填：所有市场
    market: Option<Market>,
    /// history：份数，默认 10，最多 50
    limit: Option<usize>,
    /// latest：改为查看 history 里的这一份
    id: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Generate,
    Latest,
    History,
}

#[async_trait]
impl Tool for InvestmentReport {
    type Args = Args;
    const NAME: &'static str = "investment_report";
    const EFFECT: Effect = Effect::Stored;
    const TIMEOUT: Duration = LONGEST.saturating_add(Duration::from_secs(60));
    const UNTRUSTED: bool = true;
    const DELEGATES: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let Args { action, symbols, market, limit, id } = args;
        let (research, owner) = (&self.0, &context.owner);
        let report = match (action, id) {
            (Some(Action::History), _) => return history(research.reports(owner).await?, limit),
            (Some(Action::Latest) | None, Some(id)) => {
                let absent = || ToolError::new(format!("没有编号为 {id} 的报告。"));
                research.report(owner, id).await?.ok_or_else(absent)?
            }
            (Some(Action::Latest), None) => {
                let absent =
                    || ToolError::new("还没有报告。说“生成投资报告”，或运行 xclaw report。");
                research.reports(owner).await?.into_iter().next().ok_or_else(absent)?
            }
            (Some(Action::Generate) | None, _) => {
                let wanted = Wanted { symbols: symbols.unwrap_or_default(), market };
                research.make_report(context, &wanted).await?
            }
        };
        let output = Output::new(&report.content_markdown, json!(report));
        let time = Market::Cn.time_zone().to_datetime(report.created_at).strftime("%F-%H%M");
        Ok(match research.report_page(owner, report.id).await? {
            Some(page) => output.with_attachment(format!("report-{time}.html"), report.title, page),
            None => output,
        })
    }
}

fn history(reports: Vec<Report>, limit: Option<usize>) -> Result<Output, ToolError> {
    let limit = limit.unwrap_or(10);
    if !(1..=Report::KEPT).contains(&limit) {
        return Err(ToolError::new(format!("limit 应在 1 到 {} 之间。", Report::KEPT)));
    }
    let rows = Value::from_iter(reports.into_iter().take(limit).map(|it| {
        json!({"id": it.id, "title": it.title, "summary": it.summary, "created_at": it.created_at})
    }));
    let text = render("reports/history", context!(rows => Serde(&rows)))?;
    Ok(Output::new(text, json!({ "reports": rows })))
}
