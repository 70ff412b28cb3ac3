//! What the owner reads. The layouts are `templates/alert_*.j2`.

use minijinja::value::Serde;
use minijinja::{Error, Value, context};
use rust_decimal::Decimal;
use xclaw_finance::Market;
use xclaw_market::research::Distribution;
use xclaw_tools::figures::{price, signed};
use xclaw_tools::{title, unit};

use super::book::Alert;
use super::day::Step;
use super::rule::{Condition, Scene};
use crate::layout::render;

/// `#3 贵州茅台（600519.SH）价格跌到 1200.00 元`.
pub(super) fn label(alert: &Alert) -> String {
    let unit = unit(&alert.listing.symbol);
    let condition = match alert.condition {
        Condition::Above(level) => format!("价格涨到 {} {unit}", price(level)),
        Condition::Below(level) => format!("价格跌到 {} {unit}", price(level)),
        Condition::Rise(percent) => format!("当日涨幅达到 {percent}%"),
        Condition::Fall(percent) => format!("当日跌幅达到 {percent}%"),
        Condition::Change(percent) => format!("当日涨跌幅达到 ±{percent}%"),
        Condition::LimitUp => "涨停".into(),
        Condition::LimitDown => "跌停".into(),
        Condition::Volume(times) => format!("量比达到 {times}"),
        Condition::BelowCost(percent) => format!("比持仓成本低 {percent}%"),
    };
    format!("#{} {}{condition}", alert.id, title(&alert.listing))
}

/// The figures that an alert was judged by.
pub(super) fn figures(alert: &Alert, scene: &Scene) -> Result<String, Error> {
    let (quote, market) = (scene.quote, scene.quote.symbol.market());
    let volume = scene.past.volume_ratio(quote, scene.session);
    let context = context! {
        price => quote.price.map(price),
        unit => unit(&quote.symbol),
        change => scene.change_pct().map(signed),
        volume => volume.filter(|_| matches!(alert.condition, Condition::Volume(_))).map(price),
        cost => scene.cost.map(|cost| price(cost.round_dp(4))),
        time => market.minute_at(quote.as_of),
        new_york => market == Market::Us,
        checked => scene.past.complete,
    };
    render("alert_figures", context)
}

pub(super) fn fired(alert: &Alert, scene: &Scene) -> Result<String, Error> {
    Ok(format!("价格提醒 {}\n{}", label(alert), figures(alert, scene)?))
}

pub(super) fn created(alert: &Alert, state: Value) -> Result<String, Error> {
    let context = context! {
        label => label(alert),
        daily => alert.condition.is_daily(),
        cool_down => alert.cool_down_minutes,
        id => alert.id,
        state,
    };
    render("alert_created", context)
}

/// `alert` has been carried across `step`, and `old` was its condition.
pub(super) fn adjusted(alert: &Alert, old: Condition, step: &Step) -> Result<String, Error> {
    let context = context! {
        label => label(alert),
        date => step.date.to_string(),
        close => price(step.close),
        reference => price(step.apply(step.close)),
        old => match old {
            Condition::Above(level) | Condition::Below(level) => Some(price(level)),
            _ => None,
        },
        by_cost => matches!(old, Condition::BelowCost(_)),
    };
    render("alert_adjusted", context)
}

pub(super) fn offer(
    alert: &Alert,
    step: &Step,
    shares: Decimal,
    plan: Option<Distribution>,
) -> Result<String, Error> {
    let due = |per_ten: Decimal| {
        let sum = (per_ten.saturating_mul(shares) / Decimal::TEN).round_dp(2).normalize();
        (!per_ten.is_zero()).then(|| [per_ten.normalize(), sum].map(|it| it.to_string()))
    };
    let context = context! {
        title => title(&alert.listing),
        date => step.date.to_string(),
        shares => shares.to_string(),
        cash => Serde(plan.and_then(|plan| due(plan.cash_per_ten))),
        bonus => Serde(plan.and_then(|plan| due(plan.shares_per_ten))),
    };
    render("alert_offer", context)
}
