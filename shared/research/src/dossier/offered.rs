//! The measures as ordinary tools, which take a symbol.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Skill, Tool, ToolContext, ToolError};
use xclaw_tools::figures::{self, rounded};
use xclaw_tools::{title, unit};

use super::{Dossier, Exhibit};
use crate::Research;
use crate::sizing::{BadPlan, Plan, size};
use crate::template::render;

/// `skill` with the four tools added.
pub(crate) fn offer(skill: Skill, research: &Research) -> Skill {
    skill
        .with(AnalyzeTrend(research.clone()))
        .with(CalculateScore(research.clone()))
        .with(AnalyzeRisk(research.clone()))
        .with(CalculatePosition(research.clone()))
}

macro_rules! measure {
    ($tool:ident, $args:ident, $name:literal, $about:literal, $answer:ident) => {
        #[doc = $about]
        #[derive(Deserialize, JsonSchema)]
        struct $args {
            /// 代码或名称
            symbol: String,
            /// 只用这一天及以前的数据，YYYY-MM-DD
            as_of: Option<String>,
        }

        struct $tool(Research);

        #[async_trait]
        impl Tool for $tool {
            type Args = $args;

            const NAME: &'static str = $name;
            const EFFECT: Effect = Effect::ReadOnly;

            async fn run(&self, args: $args, _: &ToolContext) -> Result<Output, ToolError> {
                $answer(&*open(&self.0, &args.symbol, args.as_of.as_deref()).await?).await
            }
        }
    };
}

measure!(
    AnalyzeTrend,
    TrendArgs,
    "analyze_trend",
    "趋势分析：均线排列、乖离率、量比、近期高低点",
    trend
);
measure!(CalculateScore, ScoreArgs, "calculate_score", "技术面量化评分（0 到 100）及各分项", score);
measure!(
    AnalyzeRisk,
    RiskArgs,
    "analyze_risk",
    "个股风险：波动率、回撤、ST 和退市、停牌、利空公告",
    risk
);

async fn open(
    research: &Research,
    symbol: &str,
    as_of: Option<&str>,
) -> Result<Arc<Dossier>, ToolError> {
    let as_of = as_of.map(str::trim).filter(|text| !text.is_empty()).map(str::parse).transpose();
    let as_of = as_of.map_err(|_| ToolError::new("as_of 不是有效的日期，请写成 YYYY-MM-DD。"))?;
    Dossier::open(research, symbol, as_of).await
}

async fn trend(dossier: &Dossier) -> Result<Output, ToolError> {
    Ok(dossier.output(dossier.trend_exhibit()?, json!({"trend": dossier.trend()})))
}

async fn score(dossier: &Dossier) -> Result<Output, ToolError> {
    Ok(dossier.output(dossier.score_exhibit()?, json!({"score": dossier.score()})))
}

async fn risk(dossier: &Dossier) -> Result<Output, ToolError> {
    let flags = dossier.flags().await;
    let data = json!({"risk": dossier.risk(), "grave": flags.grave, "warnings": flags.others});
    // It quotes announcements.
    Ok(dossier.output(dossier.risk_exhibit().await?, data).untrusted(true))
}

impl Dossier {
    fn output(&self, exhibit: Exhibit, mut data: Value) -> Output {
        data["symbol"] = json!(self.listing.symbol);
        data["name"] = json!(self.listing.known_name());
        data["currency"] = json!(self.history.currency);
        data["price"] = json!(figures::json(Some(self.price)));
        data["as_of"] = json!(self.date);
        data["missing"] = json!(exhibit.missing);
        let (title, price, doubts) = (title(&self.listing), &self.price_line, &self.doubts);
        Output::new(format!("{title}{price}\n{}\n{doubts}", exhibit.text).trim(), data)
    }
}

/// 仓位计算：按资金、可承受的亏损和止损价，算出能买多少股（整手）
#[derive(Deserialize, JsonSchema)]
struct PositionArgs {
    /// 代码或名称
    symbol: String,
    /// 总资金，以该证券的交易币种计
    capital: f64,
    /// 止损时最多亏掉资金的百分之几，默认 1
    risk_pct: Option<f64>,
    /// 这只证券最多占资金的百分之几，默认 20
    max_position_pct: Option<f64>,
    /// 买入价，默认最新价
    entry: Option<f64>,
    /// 止损价，默认买入价减 2 倍 ATR
    stop: Option<f64>,
}

struct CalculatePosition(Research);

#[async_trait]
impl Tool for CalculatePosition {
    type Args = PositionArgs;

    const NAME: &'static str = "calculate_position";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: PositionArgs, _: &ToolContext) -> Result<Output, ToolError> {
        let dossier = open(&self.0, &args.symbol, None).await?;
        if dossier.listing.symbol.is_index() {
            return Err(ToolError::new("指数不能直接买入，请改用跟踪它的 ETF。"));
        }
        let refusal = |why: BadPlan| ToolError::new(why.to_string());
        let exact = |value| rounded(value, 6).ok_or(refusal(BadPlan::TooLarge));
        let entry = args.entry.map_or(Ok(dossier.price), exact)?;
        let stop = match (args.stop, dossier.risk().atr14.and_then(|atr| rounded(2.0 * atr, 6))) {
            (Some(stop), _) => exact(stop)?,
            (None, Some(reach)) => {
                entry.saturating_sub(reach).round_dp(dossier.price.scale().clamp(2, 4))
            }
            (None, None) => {
                return Err(ToolError::new("日线太少，算不出默认止损价，请给出 stop。"));
            }
        };
        let plan = Plan {
            capital: exact(args.capital)?,
            risk_pct: exact(args.risk_pct.unwrap_or(1.0))?,
            max_position_pct: exact(args.max_position_pct.unwrap_or(20.0))?,
            entry,
            stop,
        };
        let lot = dossier.rules.lot();
        let size = size(plan, lot).map_err(refusal)?;
        let number = |value: Decimal| figures::json(Some(value));
        let data = json!({
            "shares": size.shares, "cost": number(size.cost), "limited_by": size.limited_by,
            "loss_at_stop": number(size.loss_at_stop), "position_pct": number(size.position_pct),
            "capital": number(plan.capital), "risk_pct": number(plan.risk_pct),
            "max_position_pct": number(plan.max_position_pct), "entry": number(entry),
            "stop": number(stop), "lot": lot, "lot_guessed": dossier.rules.lot_is_guessed(),
        });
        let context = context! {
            it => Serde(&data),
            unit => unit(&dossier.listing.symbol),
            usual_stop => args.stop.is_none(),
        };
        Ok(dossier.output(Exhibit::whole(render("dossier/position", context)?), data))
    }
}
