//! `strategy_scan`.

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;
use xclaw_tools::{interpret, title, with_doubts};

use super::file::Problem;
use super::regime::Regime;
use super::studies::{Status, Study};
use super::survey::{Finding, survey};
use super::tape::{Tape, finished, price};
use crate::Research;
use crate::dossier::Dossier;
use crate::template::render;

pub(crate) struct StrategyScan(pub Research);

/// 按固定规则扫描一只股票的策略信号（趋势、突破、箱体、缠论、波浪、配对等），给出触发条件、止损和目标
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// 代码或名称
    symbol: String,
    market: Option<Market>,
    /// 策略名，留空为全部
    strategies: Option<Vec<String>>,
    /// 默认 summary；full 含全部证据；decision_card 只列有信号的
    output_mode: Option<Mode>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Summary,
    Full,
    DecisionCard,
}

#[derive(Serialize)]
struct Row<'a> {
    strategy_id: &'a str,
    display_name: &'a str,
    description: Option<&'a str>,
    signal_status: Status,
    bias_score: i32,
    buy_zone: Option<[f64; 2]>,
    stop_loss: Option<f64>,
    target_1: Option<f64>,
    trigger_condition: &'a str,
    risk_notes: Vec<String>,
    why_not_trade: Option<&'static str>,
    tier: &'static str,
    evidence: &'a str,
}

#[async_trait]
impl Tool for StrategyScan {
    type Args = Args;

    const NAME: &'static str = "strategy_scan";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (parts, library) = (&self.0.0, self.0.library().await);
        let problems: Vec<_> = library.problems.iter().map(Problem::in_chinese).collect();
        let names = args.strategies.unwrap_or_default();
        let (strategies, unknown) = library.listed(&names);
        if !unknown.is_empty() {
            let known: Vec<_> = library.strategies.iter().map(|it| it.name.as_str()).collect();
            let refusal = format!("没有策略 {}。可用：{}。", unknown.join("、"), known.join("、"));
            return Err(ToolError::new([vec![refusal], problems].concat().join("\n")));
        }
        let meaning = interpret(&parts.market, &args.symbol, args.market, None).await?;
        let symbol = meaning.listing.symbol.to_string();
        let dossier = Dossier::open(&self.0, &symbol, None).await?;
        let bars = finished(&dossier.history);
        let tape = Tape::new(&bars).ok_or_else(|| {
            let (found, fewest) = (bars.len(), Tape::FEWEST);
            ToolError::new(format!(
                "{symbol} 只有 {found} 根已收盘的日线，扫描至少需要 {fewest} 根。"
            ))
        })?;
        let threshold = parts.settings.research.bias_threshold;
        let findings = survey(&dossier, Some(tape), &strategies, threshold).await?;
        let newest = f64::try_from(dossier.price).unwrap_or(tape.last.close);
        let rows: Vec<_> =
            findings.iter().map(|finding| row(finding, tape, newest, threshold)).collect();
        let valuable = rows.iter().filter(|row| row.signal_status != Status::Watch);
        let (regime, regime_text) = Regime::of(tape);
        let context = context! {
            title => title(&dossier.listing),
            price_line => dossier.price_line.as_str(),
            date => Serde(tape.last.date),
            close => price(tape.last.close),
            unfinished => dossier.history.unfinished,
            stale => dossier.history.stale,
            regime => regime_text,
            mode => Serde(args.output_mode.unwrap_or(Mode::Summary)),
            rows => Serde(&rows),
            problems => Serde(&problems),
        };
        let data = json!({
            "symbol": symbol,
            "name": dossier.listing.known_name(),
            "as_of": tape.last.date,
            "stale": dossier.history.stale,
            "regime": regime,
            "valuable_strategies": valuable.map(|row| row.strategy_id).collect::<Vec<_>>(),
            "strategies": rows,
            "problems": problems,
        });
        let text = render("strategies/scan", context)?;
        Ok(Output::new(with_doubts(text, &meaning.others, meaning.unchecked)?, data))
    }
}

fn row<'a>(finding: &'a Finding, tape: Tape, newest: f64, threshold: f64) -> Row<'a> {
    let Finding { strategy, reading, evidence, condition } = finding;
    let (status, close) = (finding.status(), tape.last.close);
    let exits = reading.as_ref().and_then(|reading| reading.exits);
    let shown = |value: f64| price(value).parse().unwrap_or(value);
    let stretched = tape.bias() > threshold;
    let aligned = tape.ma(5) >= tape.ma(10) && tape.ma(10) >= tape.ma(20);
    let (points, why_not_trade) = match status {
        Status::Triggered => (12, None),
        Status::NearTrigger if reading.as_ref().is_some_and(|it| it.stretched) => {
            (6, Some("离 MA5 太远，不追高"))
        }
        Status::NearTrigger => (6, Some("条件只满足一部分")),
        Status::RiskOff => (-12, Some("出现离场或回避信号")),
        Status::Watch => (0, Some("没有机械信号")),
    };
    let risks = [
        exits
            .filter(|(stop, target)| !(*stop..*target).contains(&newest))
            .map(|_| "最新价已越过止损或目标，这组价位不再适用".into()),
        stretched.then(|| format!("收盘高于 MA5 {:.1}%，超过 {threshold}%", tape.bias())),
        exits
            .filter(|(stop, target)| target - close < close - stop)
            .map(|_| "到目标的空间小于到止损的距离".into()),
    ];
    Row {
        strategy_id: &strategy.name,
        display_name: strategy.title(),
        description: strategy.description.as_deref(),
        signal_status: status,
        bias_score: 50 + 15 * i32::from(aligned) + 8 * i32::from(!stretched) + points,
        buy_zone: exits.map(|(stop, _)| [close - (close - stop) / 4.0, close].map(shown)),
        stop_loss: exits.map(|(stop, _)| shown(stop)),
        target_1: exits.map(|(_, target)| shown(target)),
        trigger_condition: condition,
        risk_notes: risks.into_iter().flatten().collect(),
        why_not_trade,
        tier: if strategy.study().is_none_or(Study::is_framework) { "framework" } else { "rule" },
        evidence,
    }
}
