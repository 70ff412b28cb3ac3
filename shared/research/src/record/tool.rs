//! `track_record`.

use async_trait::async_trait;
use futures::future::try_join_all;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::{Decimal, RoundingStrategy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Number, Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::db::{Db, DbError};
use xclaw_core::settings::AnalysisMode;
use xclaw_tools::{figures, interpret, title, with_doubts};

use super::score::{Mark, Score};
use super::totals::{Rows, Sample, Scope, Totals};
use super::trade::Outcome;
use super::{HORIZONS, given, shelf};
use crate::Research;
use crate::call::{Action, Call};
use crate::template::render;

/// A hit rate of fewer calls is mostly luck.
const LEAST_SAMPLE: u32 = 20;
const RECENT: usize = 10;

pub(crate) struct TrackRecord(pub Research);

/// 查看分析结论的历史战绩：扣费收益、命中率、样本数，以及用户最近得到的结论。三个筛选条件最多填一个
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// 代码或名称，限用户分析过的股票
    symbol: Option<String>,
    /// 策略名
    strategy: Option<String>,
    /// 分析模式：quick、standard、full 或 strategy
    mode: Option<String>,
}

#[async_trait]
impl Tool for TrackRecord {
    type Args = Args;
    const NAME: &'static str = "track_record";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let db = &context.db;
        let filters = [args.symbol, args.strategy, args.mode]
            .map(|text| text.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()));
        let (scope, meaning) = match filters {
            [None, None, None] => (None, None),
            [Some(symbol), None, None] => {
                (Some(Scope::All), Some(interpret(&self.0.0.market, &symbol, None, None).await?))
            }
            [None, Some(strategy), None] => (Some(self.strategy(db, &strategy).await?), None),
            [None, None, Some(name)] => (Some(Scope::Mode(mode(&name)?)), None),
            _ => return Err(ToolError::new("symbol、strategy 和 mode 一次只能填一个。")),
        };
        let symbol = meaning.as_ref().map(|it| &it.listing.symbol);
        let calls = given::recent(db, &context.owner, symbol, RECENT).await?;
        // Any figure would tell that someone else has asked about the stock.
        let totals: Totals = match symbol {
            Some(_) if calls.is_empty() => Totals::default(),
            _ => shelf::read(db, &shelf::totals_key(symbol)).await?.unwrap_or_default(),
        };
        let main = scope.clone().unwrap_or(Scope::All);
        let (mut modes, mut strategies) = (Vec::new(), Vec::new());
        for (part, rows) in totals.scopes.iter().filter(|_| scope.is_none()) {
            match part {
                Scope::All => {}
                Scope::Mode(name) => modes.push(json!({"name": name, "horizons": horizons(rows)})),
                Scope::Strategy(name) => {
                    let title = self.0.strategy_title(name).await;
                    strategies
                        .push(json!({"name": name, "title": title, "horizons": horizons(rows)}));
                }
            }
        }
        let calls =
            calls.iter().filter_map(|call| Some(own(db, call, stance(call, &main)?, &main)));
        let data = json!({
            "symbol": symbol,
            "strategy": if let Scope::Strategy(name) = &main { Some(name) } else { None },
            "mode": if let Scope::Mode(name) = &main { Some(name) } else { None },
            "least_sample": LEAST_SAMPLE,
            "horizons": horizons(&totals.of(&main)),
            "modes": modes,
            "strategies": strategies,
            "recent": try_join_all(calls).await?,
        });
        let stock = meaning.as_ref().map(|it| title(&it.listing));
        let mut text = render("track_record", context!(record => Serde(&data), stock))?;
        if let Some(meaning) = &meaning {
            text = with_doubts(text, &meaning.others, meaning.unchecked)?;
        }
        Ok(Output::new(text, data))
    }
}

impl TrackRecord {
    /// One whose file has gone still has its record.
    async fn strategy(&self, db: &Db, words: &str) -> Result<Scope, ToolError> {
        let totals: Totals = shelf::read(db, &shelf::totals_key(None)).await?.unwrap_or_default();
        let recorded = Scope::Strategy(words.to_lowercase());
        if totals.scopes.iter().any(|(scope, _)| *scope == recorded) {
            return Ok(recorded);
        }
        let unknown = || ToolError::new(format!("没有策略 {words}。"));
        self.0.strategy_named(words).await.map(Scope::Strategy).ok_or_else(unknown)
    }
}

fn mode(name: &str) -> Result<AnalysisMode, ToolError> {
    let found = AnalysisMode::NAMED.into_iter().find(|(it, _)| it.eq_ignore_ascii_case(name));
    let unknown = || ToolError::new("mode 只能是 quick、standard、full 或 strategy。");
    found.map(|(_, mode)| mode).ok_or_else(unknown)
}

/// What `call` says in `scope`, if it is of that scope.
fn stance(call: &Call, scope: &Scope) -> Option<Action> {
    match scope {
        Scope::All => Some(call.action),
        Scope::Mode(mode) => (call.mode == *mode).then_some(call.action),
        Scope::Strategy(name) => {
            call.votes.iter().find(|vote| vote.strategy == *name).map(|vote| vote.action)
        }
    }
}

fn pct(value: Option<Decimal>) -> Option<Number> {
    figures::json(Some(value?.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero)))
}

fn sample(Sample { count, hits, sum_pct }: Sample) -> Value {
    let rate = || Decimal::from(hits) * Decimal::ONE_HUNDRED / Decimal::from(count);
    json!({
        "sample": count,
        "hit_rate_pct": pct((count >= LEAST_SAMPLE).then(rate)),
        "mean_pct": pct(sum_pct.checked_div(count.into())),
    })
}

fn horizons(rows: &Rows) -> Value {
    Value::from_iter(HORIZONS.iter().zip(rows).map(|(days, row)| {
        json!({
            "days": days,
            "calls": sample(row.calls),
            "over_index": sample(row.excess),
            "always_buying": sample(row.buying),
            "no_view": row.no_view,
            "untradable": row.untradable,
            "unpriced": row.unpriced,
        })
    }))
}

/// One of the caller's calls, with its scores.
async fn own(db: &Db, call: &Call, action: Action, scope: &Scope) -> Result<Value, DbError> {
    let score: Score = shelf::read(db, &shelf::score_key(&call.id)).await?.unwrap_or_default();
    let stance = score.stances.iter().find(|it| it.action == action && !it.marks.is_empty());
    let scores = HORIZONS.iter().enumerate().map(|(at, days)| {
        let mut score = stance.and_then(|it| it.marks.get(at)).map_or_else(
            || json!({"status": if action == Action::Watch { "no_view" } else { "pending" }}),
            |it| mark(it, action),
        );
        score["days"] = json!(days);
        score
    });
    Ok(json!({
        "symbol": call.symbol,
        "name": call.name,
        "made_at": call.made_at,
        "date": call.symbol.market().date_at(call.made_at),
        "mode": call.mode,
        "action": action,
        "verdict": action.title(),
        "counted": stance.map(|it| it.scopes.contains(scope)),
        "scores": Value::from_iter(scores),
    }))
}

fn mark(mark: &Mark, action: Action) -> Value {
    let Outcome::Scored(trade) = mark.outcome else { return json!(mark.outcome) };
    json!({
        "status": "scored",
        "entry_date": trade.entry_date,
        "entry_price": figures::json(Some(trade.entry_price)),
        "exit_date": trade.exit_date,
        "exit_price": figures::json(Some(trade.exit_price)),
        "stuck": trade.stuck,
        "gain_pct": pct(Some(trade.gain_pct)),
        "hit": trade.gain_pct > Decimal::ZERO,
        "index_pct": pct(mark.index_pct),
        "over_index_pct": pct(mark.excess_pct(action)),
        "always_buying_pct": pct(mark.buying_pct),
    })
}
