//! A list of holdings, set against the ledger. It shows where things stand and not how they came
//! to, so it can open a position and never change one.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Number, json};
use xclaw_agent::ToolError;
use xclaw_finance::Market;
use xclaw_finance::ledger::{Entry, Event};
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{Account, Fact};

use super::args::Money;
use super::recording::{self, Draft};
use super::{asset, wording};
use crate::figures::price;

const MOST_ROWS: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeldRow {
    /// 代码；没有代码时填名称。场外基金写作 otc:代码
    symbol: String,
    /// 图表上的名称，用来核对代码
    name: Option<String>,
    market: Option<Market>,
    currency: Option<Money>,
    /// 持仓数量，不是可用数量
    shares: Number,
    /// 每股成本价，不是现价；看不清就问用户
    cost: Number,
}

#[derive(Default)]
pub struct Snapshot {
    /// For what the ledger does not hold, each with its name.
    pub openings: Vec<(Entry, Option<String>)>,
    /// What becomes of each row, in Chinese.
    pub lines: Vec<String>,
}

impl Snapshot {
    pub async fn of(
        data: &MarketData,
        account: &Account,
        rows: &[HeldRow],
    ) -> Result<Self, ToolError> {
        if rows.len() > MOST_ROWS {
            return Err(ToolError::new(format!("一次最多导入 {MOST_ROWS} 个持仓。")));
        }
        let drafts = futures::future::join_all(rows.iter().map(|row| row.draft(data, account)));
        let (mut snapshot, mut seen) = (Self::default(), Vec::new());
        for (index, draft) in drafts.await.into_iter().enumerate() {
            let at = |why: &str| ToolError::new(format!("第 {} 个持仓：{why}", index + 1));
            let Draft { fact, name, .. } = draft.map_err(|error| at(&error.text))?;
            let Fact::Entry(entry @ Entry { event: Event::Opening(fill), .. }) = &fact else {
                continue;
            };
            let title = asset::title(&entry.asset, name.as_deref());
            if seen.contains(&entry.asset) {
                return Err(at(&format!("{title}出现了两次，请向用户核实后合并成一行。")));
            }
            seen.push(entry.asset.clone());
            let held = account.holding(&entry.asset).map(|holding| &holding.position);
            snapshot.lines.push(match held.filter(|held| !held.shares().is_zero()) {
                None => {
                    snapshot.openings.push((entry.clone(), name.clone()));
                    format!("- 新增：{}", wording::row(&fact, name.as_deref()))
                }
                Some(held) if held.shares() == fill.shares => format!(
                    "- 不改动：{title}数量与账本一致；账本的摊薄成本 {}，表上的成本 {}",
                    price(held.diluted_cost().unwrap_or_default().round_dp(4)),
                    price(fill.price().unwrap_or_default().round_dp(4)),
                ),
                Some(held) => format!(
                    "- 不改动：{title}账本里是 {}，表上是 {}。请补记其间的交易，或导入交割单",
                    held.shares().normalize(),
                    fill.shares.normalize(),
                ),
            });
        }
        let held = account.holdings.iter().filter(|it| !it.position.shares().is_zero());
        snapshot.lines.extend(held.filter(|it| !seen.contains(&it.asset)).map(|it| {
            format!("- 不改动：{}在账本里，表上没有", asset::title(&it.asset, it.name.as_deref()))
        }));
        Ok(snapshot)
    }
}

impl HeldRow {
    /// Through the checks that one opening balance gets.
    async fn draft(&self, data: &MarketData, account: &Account) -> Result<Draft, ToolError> {
        let Self { symbol, name, market, currency, shares, cost } = self;
        let args = json!({
            "action": "opening", "symbol": symbol, "name": name, "shares": shares, "price": cost,
        });
        let args = serde_json::from_value(args).map_err(|why| ToolError::new(why.to_string()))?;
        let args = super::Args { market: *market, currency: *currency, ..args };
        recording::entry(data, account, &args).await
    }
}
