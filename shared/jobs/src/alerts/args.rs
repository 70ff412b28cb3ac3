//! The arguments of `price_alert`.

use rust_decimal::{Decimal, dec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Number;
use xclaw_agent::ToolError;
use xclaw_finance::Market;

use super::rule::Condition;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    Create,
    List,
    Cancel,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Above,
    Below,
    Rise,
    Fall,
    Change,
    LimitUp,
    LimitDown,
    Volume,
    BelowCost,
}

/// 设置、查看、取消价格提醒（盯盘、预警）：到价、涨跌幅、涨停跌停、放量、跌破成本止损
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    pub(super) action: Action,
    /// 代码或名称
    pub(super) symbol: Option<String>,
    pub(super) market: Option<Market>,
    condition: Option<Kind>,
    /// above、below 填价格；rise、fall、change（当日涨、跌、任一方向）和 below_cost 填百分数，5 即 5%；volume 填量比
    value: Option<Number>,
    /// 两次提醒的最短间隔，默认 30
    pub(super) cooldown_minutes: Option<u16>,
    /// 推送目标的名称，默认发到当前对话
    pub(super) target: Option<String>,
    /// 要取消的编号
    pub(super) id: Option<u32>,
}

impl Args {
    pub(super) fn condition(&self) -> Result<Condition, ToolError> {
        let within = |what: &str, least: Decimal, most: Decimal| {
            let value = self.value.as_ref().and_then(|it| it.to_string().parse::<Decimal>().ok());
            let value = value.filter(|value| (least..=most).contains(value));
            let refusal = || ToolError::new(format!("value 须是 {least} 到 {most} 之间的{what}。"));
            value.map(|value| value.normalize()).ok_or_else(refusal)
        };
        let price = || within("价格", dec!(0.001), dec!(10000000));
        let percent = |least, most| within("百分数（5 即 5%，不带正负号）", least, most);
        Ok(match self.condition.ok_or_else(|| ToolError::new("请给出提醒条件 condition。"))?
        {
            Kind::Above => Condition::Above(price()?),
            Kind::Below => Condition::Below(price()?),
            Kind::Rise => Condition::Rise(percent(dec!(0.1), dec!(1000))?),
            Kind::Fall => Condition::Fall(percent(dec!(0.1), dec!(99))?),
            Kind::Change => Condition::Change(percent(dec!(0.1), dec!(99))?),
            Kind::LimitUp | Kind::LimitDown if self.value.is_some() => {
                return Err(ToolError::new("涨停、跌停提醒不需要 value。"));
            }
            Kind::LimitUp => Condition::LimitUp,
            Kind::LimitDown => Condition::LimitDown,
            Kind::Volume => Condition::Volume(within("量比", dec!(1.1), dec!(100))?),
            Kind::BelowCost => Condition::BelowCost(percent(dec!(0), dec!(99))?),
        })
    }
}
