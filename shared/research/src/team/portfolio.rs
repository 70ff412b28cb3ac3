//! The portfolio analyst, and the size of a purchase. All of it is one owner's, and none is shared.

use async_trait::async_trait;
use minijinja::context;
use rust_decimal::{Decimal, dec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xclaw_agent::{Effect, Output, Registry, Reserve, Skill, Tool, ToolContext, ToolError};
use xclaw_finance::Currency;
use xclaw_finance::rules::Lot;
use xclaw_portfolio::ledger;
use xclaw_tools::figures;

use super::analyst::{Analyst, prompt};
use super::levels::Levels;
use super::meeting::Meeting;
use super::results::Fit;
use super::verdict::Verdict;
use crate::call::Action;
use crate::sizing::{self, Plan, Size};
use crate::template::render;

/// The share of the capital that a stop may cost, and that one stock may be, in per cent.
pub(super) const RISK_PCT: Decimal = dec!(1);
pub(super) const POSITION_PCT: Decimal = dec!(20);

#[derive(Default)]
pub(super) struct Advice {
    pub summary: Option<String>,
    /// In words.
    pub size: Option<String>,
    pub shares: Option<u64>,
    pub missing: Vec<String>,
}

impl Meeting<'_> {
    /// Empty for an owner who holds nothing, and for a past day, when today's holdings were not known.
    pub(super) async fn advise_owner(&self, verdict: &Verdict) -> Result<Advice, ToolError> {
        let (context, parts) = (self.desk.context, &self.research.0);
        let Some(action) = verdict.action.filter(|_| self.desk.dossier.as_of.is_none()) else {
            return Ok(Advice::default());
        };
        let account = ledger::account(&context.db, &context.owner).await?;
        if account.holdings.iter().all(|it| it.position.shares().is_zero()) {
            return Ok(Advice::default());
        }
        let tools = Registry::new(
            xclaw_tools::builtin(parts.market.clone(), parts.settings.commissions),
            &[],
        );
        let view = Map::from_iter([("action".into(), "view".into())]);
        let view = tools.run("portfolio_manage", view, context).await?;
        let mut advice = Advice::default();
        let buys = action == Action::Buy && !self.desk.dossier.listing.symbol.is_index();
        let sizer = if buys { self.sizer(&view.data, verdict.levels).await } else { None };
        if buys && sizer.is_none() {
            advice.missing.push("买入股数：有持仓或汇率无法估值，算不出总资产".into());
        }

        let mut limit = POSITION_PCT;
        if parts.settings.research.multi {
            let size = sizer.map(|it| it.describe(limit)).transpose()?;
            let material = context!(holdings => &view.text, action => action.title(), summary => &verdict.summary, size);
            let analyst = Analyst {
                step: "portfolio".into(),
                title: "组合分析师".into(),
                journal: self.private_key("portfolio"),
                system: prompt(&["portfolio"], context!(most => POSITION_PCT.to_string()))?,
                material: render("team/holdings", material)?,
                tools: Skill::new("portfolio")
                    .with(GetPortfolio(view.text))
                    .with(CalculatePosition(sizer)),
                leave: Reserve::default(),
            };
            match self.desk.consult::<Fit>(analyst, &()).await? {
                Ok(fit) => {
                    limit = limit.min(fit.max_position_pct.0.into());
                    advice.summary = Some(fit.summary);
                }
                Err(why) => advice.missing.push(why),
            }
        }
        advice.size = sizer.map(|it| it.describe(limit)).transpose()?;
        advice.shares = sizer.map(|it| it.size(limit).map_or(0, |size| size.shares));
        Ok(advice)
    }

    /// `view` is the portfolio as `portfolio_manage` values it.
    async fn sizer(&self, view: &Value, levels: Levels) -> Option<Sizer> {
        let dossier = self.desk.dossier;
        let (symbol, currency) = (&dossier.listing.symbol, dossier.listing.symbol.currency());
        let number = |value: &Value| <Decimal as Deserialize>::deserialize(value).ok();
        let find = |list: &str, key: &str, wanted: Value| {
            view[list].as_array()?.iter().find(|it| it[key] == wanted)
        };
        let assets =
            number(&view["total"]["assets"]).filter(|_| view["total"]["complete"] == true)?;
        let rate = match currency {
            Currency::Cny => Decimal::ONE,
            _ => dossier.market.exchange_rate(currency, Currency::Cny).await.ok()?.value.rate,
        };
        let held = find("positions", "symbol", symbol.to_string().into());
        Some(Sizer {
            capital: assets.checked_div(rate).filter(|it| *it > Decimal::ZERO)?,
            held: held.and_then(|it| number(&it["market_value"])).unwrap_or_default(),
            cash: find("subtotals", "currency", json!(currency)).and_then(|it| number(&it["cash"])),
            entry: levels.entry?,
            stop: levels.stop?,
            lot: dossier.rules.lot(),
            lot_is_guessed: dossier.rules.lot_is_guessed(),
            unit: xclaw_tools::unit(symbol),
        })
    }
}

/// Sums are in the stock's currency.
#[derive(Clone, Copy)]
struct Sizer {
    capital: Decimal,
    held: Decimal,
    cash: Option<Decimal>,
    entry: Decimal,
    stop: Decimal,
    lot: Lot,
    lot_is_guessed: bool,
    unit: &'static str,
}

impl Sizer {
    /// `None` when there is no room for one lot, with what is held already counting towards `limit`.
    fn size(&self, limit: Decimal) -> Option<Size> {
        let Self { capital, entry, stop, .. } = *self;
        let pct = |sum: Decimal| (sum * Decimal::ONE_HUNDRED).checked_div(capital);
        let room = (limit - pct(self.held)?).min(self.cash.map_or(Some(limit), pct)?);
        let plan = Plan { capital, risk_pct: RISK_PCT, max_position_pct: room, entry, stop };
        sizing::size(plan, self.lot).ok().filter(|size| size.shares > 0)
    }

    fn describe(&self, limit: Decimal) -> Result<String, ToolError> {
        let sum = |sum: Decimal| format!("{} {}", figures::price(sum.round_dp(2)), self.unit);
        let size = self.size(limit).map(
            |it| context!(shares => it.shares, cost => sum(it.cost), loss => sum(it.loss_at_stop)),
        );
        render(
            "team/size",
            context!(size, capital => sum(self.capital), limit => limit.to_string(), risk => RISK_PCT.to_string(), knows_cash => self.cash.is_some(), lot_is_guessed => self.lot_is_guessed),
        )
    }
}

struct GetPortfolio(String);

/// 用户的持仓、市值和权重
#[derive(Deserialize, JsonSchema)]
struct NoArgs {}

#[async_trait]
impl Tool for GetPortfolio {
    type Args = NoArgs;

    const NAME: &'static str = "get_portfolio";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, _: NoArgs, _: &ToolContext) -> Result<Output, ToolError> {
        Ok(Output::new(&self.0, Value::Null))
    }
}

struct CalculatePosition(Option<Sizer>);

/// 按交易计划算出可买的整手股数
#[derive(Deserialize, JsonSchema)]
struct Limit {
    /// 该股占总资产的上限，百分数
    max_position_pct: u8,
}

#[async_trait]
impl Tool for CalculatePosition {
    type Args = Limit;

    const NAME: &'static str = "calculate_position";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Limit, _: &ToolContext) -> Result<Output, ToolError> {
        let sizer = self.0.ok_or_else(|| ToolError::new("没有可计算的买入计划。"))?;
        Ok(Output::new(
            sizer.describe(POSITION_PCT.min(args.max_position_pct.into()))?,
            Value::Null,
        ))
    }
}
