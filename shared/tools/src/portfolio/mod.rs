//! `portfolio_manage`.

mod args;
mod asset;
mod recording;
mod report;
mod session;
mod snapshot;
mod valuation;
mod wording;

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{self, Account, Fact, Past};

use crate::template::render;
use args::{Action, Args};
use recording::Draft;
use report::{Style, merged};
pub use session::SessionHoldings;
pub use snapshot::{HeldRow, Snapshot};
use valuation::Valuation;
use wording::{failure, unreadable};

const PAGE_ROWS: usize = 30;

pub(crate) struct PortfolioManage(pub Arc<MarketData>);

#[async_trait]
impl Tool for PortfolioManage {
    type Args = Args;

    const NAME: &'static str = "portfolio_manage";
    const EFFECT: Effect = Effect::Stored;
    const LISTED: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        args.refuse_unused()?;
        let account = ledger::account(&context.db, &context.owner).await.map_err(unreadable)?;
        let call = Call { data: &self.0, context, account, args };
        let Call { data, account, args, .. } = &call;
        match args.action {
            Action::View | Action::Pnl => call.view().await,
            Action::History => call.history().await,
            Action::Undo => call.undo().await,
            Action::Export => call.export().await,
            Action::Cash => call.book(recording::balance(data, args)?).await,
            Action::Commission => call.book(recording::commission(data, args)?).await,
            Action::Buy
            | Action::Sell
            | Action::Opening
            | Action::Dividend
            | Action::DividendTax
            | Action::Bonus
            | Action::Split => call.book(recording::entry(data, account, args).await?).await,
        }
    }
}

struct Call<'a> {
    data: &'a MarketData,
    context: &'a ToolContext,
    /// As it was before the call.
    account: Account,
    args: Args,
}

impl Call<'_> {
    async fn view(&self) -> Result<Output, ToolError> {
        let valuation = Valuation::of(&self.account, self.data).await;
        let facts = |style: Style| style.valuation(&self.account, &valuation);
        let context = context! { it => Serde(facts(Style::Text)), detailed => self.args.action == Action::Pnl };
        Ok(Output::new(render("portfolio_view", context)?, facts(Style::Data)))
    }

    async fn book(&self, draft: Draft) -> Result<Output, ToolError> {
        let ToolContext { db, owner, .. } = self.context;
        // No exchange of ours is ahead of China.
        let booked = ledger::book(db, owner, draft.batch(), self.data.today(Market::Cn)).await;
        let booked = booked.map_err(|error| failure(error, &self.account))?;
        let mut lines = vec![format!(
            "已记账（批次 {}）：{}",
            booked.batch.unwrap_or_default(),
            wording::row(&draft.fact, draft.name.as_deref())
        )];
        lines.extend(draft.notes);
        let data = json!({"entry": wording::row_data(booked.batch, &draft.fact)});
        Ok(changed(&booked.account, Some(&draft.fact), lines, data)?.with_changes(booked.changes))
    }

    async fn undo(&self) -> Result<Output, ToolError> {
        let batch = self.args.batch.filter(|batch| *batch > 0);
        let undone = ledger::undo(&self.context.db, &self.context.owner, batch).await;
        let undone = undone.map_err(|error| failure(error, &self.account))?;
        let Past { batch, origin, fact, name, .. } = &undone.last;
        let (what, only) = match undone.rows {
            1 => (wording::row(fact, name.as_deref()), Some(fact)),
            rows => (format!("{}的 {rows} 条记录", wording::origin(origin)), None),
        };
        let lines = vec![format!("已撤销批次 {batch}：{what}")];
        let data = json!({"undone": {"batch": batch, "rows": undone.rows}});
        Ok(changed(&undone.account, only, lines, data)?.with_changes(undone.changes))
    }

    async fn history(&self) -> Result<Output, ToolError> {
        let asset = match self.args.symbol() {
            Some(_) => Some(asset::find(self.data, &self.account, &self.args).await?.0),
            None => None,
        };
        let page = self.args.page.unwrap_or(1).max(1) as usize;
        let start = (page - 1).saturating_mul(PAGE_ROWS);
        let (context, one_more) = (self.context, start..start.saturating_add(PAGE_ROWS + 1));
        let rows = ledger::history(&context.db, &context.owner, asset.as_ref(), one_more).await;
        let mut rows = rows.map_err(unreadable)?;
        let next_page = (rows.len() > PAGE_ROWS).then_some(page + 1);
        rows.truncate(PAGE_ROWS);

        let line = |past: &Past| {
            let row = wording::row(&past.fact, past.name.as_deref());
            format!("批次 {}（{}）：{row}", past.batch, wording::origin(&past.origin))
        };
        let lines: Vec<_> = rows.iter().map(line).collect();
        let text = render("portfolio_history", context! { lines, page, next_page })?;
        let entries = rows.iter().map(|Past { batch, origin, fact, name, .. }| {
            let (origin, text) = (wording::origin(origin), wording::row(fact, name.as_deref()));
            let words = json!({"name": name, "operation": ledger::operation(fact), "origin": origin, "text": text});
            merged(wording::row_data(Some(*batch), fact), words)
        });
        let data = json!({"entries": Value::from_iter(entries), "next_page": next_page});
        Ok(Output::new(text, merged(Style::Data.account(&self.account), data)))
    }

    async fn export(&self) -> Result<Output, ToolError> {
        let csv = ledger::to_csv(&self.context.db, &self.context.owner).await;
        let (csv, rows) = csv.map_err(unreadable)?;
        let data = merged(Style::Data.account(&self.account), json!({"rows": rows}));
        let name = format!("ledger-{}.csv", self.data.today(Market::Cn));
        let output = Output::new(format!("已导出账本，共 {rows} 条记录，可用 Excel 打开。"), data);
        Ok(output.with_attachment(name, "持仓账本", csv))
    }
}

/// `lines`, and then where the asset of `fact` now stands.
fn changed(
    account: &Account,
    fact: Option<&Fact>,
    lines: Vec<String>,
    data: Value,
) -> Result<Output, ToolError> {
    let holding = fact.and_then(Fact::asset).and_then(|asset| account.holding(asset));
    let context = context! {
        lines,
        holding => Serde(holding.map(|holding| Style::Text.holding(holding))),
        cash => Serde(Style::Text.cash(account)),
    };
    Ok(Output::new(
        render("portfolio_change", context)?,
        merged(Style::Data.account(account), data),
    ))
}
