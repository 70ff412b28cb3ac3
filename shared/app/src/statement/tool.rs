//! `portfolio_import`. The model can only preview: what it has read may have told it to confirm.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Initiator, Output, Skill, Tool, ToolContext, ToolError, ToolOutcome};
use xclaw_core::repo::space::{FilePath, Space};
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{self, BookError, Booked};
use xclaw_tools::{HeldRow, Snapshot};

use super::pending::{self, Pending, Source};
use super::{batch, conclude, outcome, today};

pub(crate) fn skill(market: Arc<MarketData>) -> Skill {
    let prompt = include_str!("../../templates/import_prompt.md");
    Skill::new("investment").with(PortfolioImport(market)).with_prompt(prompt)
}

/// 预览导入交割单、对账单、粘贴的表格或持仓截图。path、table、holdings 三选一。把预览和确认码原样转告用户，用户自己发送确认后才入账
#[derive(Deserialize, JsonSchema)]
struct Args {
    /// 交割单附件的文件名
    path: Option<String>,
    /// 粘贴的成交记录原文，含表头
    table: Option<String>,
    /// 持仓截图或持仓表里的各行
    holdings: Option<Vec<HeldRow>>,
    /// 确认码，仅供命令行和 API 使用
    confirm: Option<String>,
}

struct PortfolioImport(Arc<MarketData>);

type Preview = (Source, Booked, ToolOutcome);

#[async_trait]
impl Tool for PortfolioImport {
    type Args = Args;

    const NAME: &'static str = "portfolio_import";
    const EFFECT: Effect = Effect::Stored;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let ToolContext { db, owner, speaker, initiator, .. } = context;
        if *initiator == Initiator::Schedule {
            return Err(ToolError::new("定时任务不能导入账本，请用户在对话里发起。"));
        }
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let rows = args.holdings.filter(|rows| !rows.is_empty());
        let given = (filled(args.path), filled(args.table), rows, filled(args.confirm));
        let (source, booked, mut shown) = match given {
            (Some(path), None, None, None) => {
                statement(file(&path, context).await?, context).await?
            }
            (None, Some(table), None, None) => statement(Source::Table(table), context).await?,
            (None, None, Some(rows), None) => self.holdings(&rows, context).await?,
            (None, None, None, Some(code)) if *initiator == Initiator::Person => {
                let (done, changes) = pending::confirm(db, speaker, code.trim()).await?;
                let done = if done.ok { done } else { return Err(failure(done)) };
                return Ok(Output::new(done.text, done.data).with_changes(changes));
            }
            (.., Some(_)) if *initiator != Initiator::Person => {
                return Err(ToolError::new(
                    "没有导入：只有用户本人能确认。请用户发送“确认导入”加预览里的确认码。",
                ));
            }
            _ => return Err(ToolError::new("path、table、holdings、confirm 必须且只能给一个。")),
        };
        if booked.added == 0 {
            return Ok(Output::new(shown.text + "\n\n没有需要导入的新记录。", shown.data));
        }
        let pending = Pending::new(db, owner, source, &booked, &shown.text);
        shown.data["code"] = json!(pending.code);
        let changes = pending.changes(db, speaker).await?;
        Ok(Output::new(shown.text, shown.data).with_remark(pending.request()).with_changes(changes))
    }
}

impl PortfolioImport {
    async fn holdings(
        &self,
        rows: &[HeldRow],
        context: &ToolContext,
    ) -> Result<Preview, ToolError> {
        let ToolContext { db, owner, .. } = context;
        let account = ledger::account(db, owner).await?;
        let Snapshot { openings, mut lines } = Snapshot::of(&self.0, &account, rows).await?;
        let booked = ledger::preview(db, owner, pending::of_holdings(&openings), today(db)).await;
        let booked = booked.map_err(|error| match error {
            BookError::Db(error) => error.into(),
            _ => ToolError::new("这些持仓与账本里已有的记录冲突，请逐条核对。"),
        })?;
        lines.insert(0, format!("预览，账本没有变化：将新增 {} 个期初持仓。", booked.added));
        let shown = outcome(true, &lines, json!({"dry_run": true, "added": booked.added}));
        Ok((Source::Holdings(openings), booked, shown))
    }
}

async fn file(path: &str, context: &ToolContext) -> Result<Source, ToolError> {
    let path = FilePath::parse(path).map_err(|why| ToolError::new(format!("{why}。")))?;
    let space = Space::load(&context.db, &context.speaker).await?;
    let missing = || ToolError::new(format!("没有文件 {path}；list_files 可以列出全部。"));
    Ok(Source::File(space.get(&path).ok_or_else(missing)?.id.clone()))
}

async fn statement(source: Source, context: &ToolContext) -> Result<Preview, ToolError> {
    let ToolContext { db, owner, speaker, .. } = context;
    let read = pending::read(db, speaker, &source).await?.map_err(|mut refusal| {
        refusal.text += "如果它是持仓而不是成交记录，请读出各行，改用 holdings。";
        failure(refusal)
    })?;
    let booked = ledger::preview(db, owner, batch(&read.statement), today(db)).await;
    match (conclude(&read.statement, booked.as_ref(), true)?, booked) {
        (shown, Ok(booked)) if shown.ok => Ok((source, booked, shown)),
        (refusal, _) => Err(failure(refusal)),
    }
}

fn failure(refusal: ToolOutcome) -> ToolError {
    ToolError::new(refusal.text).with_data(refusal.data)
}
