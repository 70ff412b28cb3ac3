//! The result, laid out for people and for programs.

use minijinja::value::Serde;
use rust_decimal::Decimal;
use serde_json::{Value, json};
use xclaw_agent::ToolError;
use xclaw_tools::figures;

use super::Analysis;
use super::levels::Levels;
use super::meeting::Meeting;
use super::minutes::Minutes;
use super::portfolio::{Advice, POSITION_PCT, RISK_PCT};
use super::results::Point;
use super::verdict::Verdict;
use crate::call::{Action, Call};
use crate::template::render;

pub(super) struct Dashboard<'a> {
    pub meeting: &'a Meeting<'a>,
    pub minutes: Minutes,
    pub reused: bool,
    pub verdict: Verdict,
    pub advice: Advice,
    pub call: Option<Call>,
    pub previous: Option<Call>,
    pub usage: xclaw_core::repo::usage::Usage,
}

impl Dashboard<'_> {
    pub(super) fn lay_out(self) -> Result<Analysis, ToolError> {
        let missing = [&self.minutes.absent[..], &self.advice.missing, &self.minutes.gaps].concat();
        let data = self.data(&missing);
        let page = json!({"data": data, "words": self.words(), "minutes": self.minutes});
        let text = render("team/dashboard", Serde(page).into())?;
        let Self {
            verdict: Verdict { summary, for_holders, for_others, .. },
            call,
            previous,
            usage,
            ..
        } = self;
        Ok(Analysis {
            call,
            previous,
            summary,
            for_holders,
            for_others,
            missing,
            usage,
            text,
            data,
        })
    }

    fn data(&self, missing: &[String]) -> Value {
        let Self { meeting, minutes, verdict, .. } = self;
        let dossier = meeting.desk.dossier;
        let advice = minutes.decision.as_ref().filter(|_| verdict.upheld);
        let opinions = (minutes.opinions.iter()).map(
            |it| json!({"title": it.title, "action": it.view.action, "summary": it.view.summary}),
        );
        json!({
            "symbol": dossier.listing.symbol.to_string(),
            "name": dossier.listing.name,
            "mode": meeting.mode,
            "as_of": dossier.as_of,
            "date": dossier.date,
            "price": figures::json(Some(dossier.price)),
            "unit": xclaw_tools::unit(&dossier.listing.symbol),
            "price_line": dossier.price_line,
            "action": verdict.action,
            "confidence": verdict.action.map(|_| verdict.confidence),
            "vetoed": !minutes.vetoes.is_empty(),
            "entry": figures::json(verdict.levels.entry),
            "stop": figures::json(verdict.levels.stop),
            "target": figures::json(verdict.levels.target),
            "plan_refused": verdict.refused,
            "shares": self.advice.shares,
            "size": self.advice.size,
            "summary": verdict.summary,
            "for_holders": verdict.for_holders,
            "for_others": verdict.for_others,
            "portfolio": self.advice.summary,
            "risk": minutes.risk.as_ref().map(|it| it.level),
            "risk_summary": minutes.risk.as_ref().map(|it| &it.summary),
            "grave_flags": meeting.flags.grave,
            "flags": meeting.flags.others,
            "opinions": Value::from_iter(opinions),
            "overturn": advice.map_or(&[][..], |it| &it.overturn),
            "checklist": advice.map_or(&[][..], |it| &it.checklist),
            "consensus": minutes.strategies_favour,
            "votes": minutes.votes(),
            "previous_action": self.previous.as_ref().map(|it| it.action),
            "made_at": minutes.made_at,
            "reused": self.reused,
            "missing": missing,
            "usage": self.usage,
        })
    }

    /// What only the page needs.
    fn words(&self) -> Value {
        let Self { meeting, minutes, verdict, .. } = self;
        let (dossier, settings) = (meeting.desk.dossier, &meeting.research.0.settings);
        let price = |it: Decimal| {
            format!("{} {}", figures::price(it), xclaw_tools::unit(&dossier.listing.symbol))
        };
        let Levels { entry, stop, target } = verdict.levels;
        let levels = [("买入价", entry), ("止损价", stop), ("目标价", target)];
        let levels: Vec<_> = levels
            .into_iter()
            .filter_map(|(name, level)| Some(format!("{name} {}", price(level?))))
            .collect();
        let share = entry
            .zip(stop)
            .filter(|_| verdict.action == Some(Action::Buy) && !dossier.listing.symbol.is_index());
        let share = share.map(|(entry, stop)| {
            (RISK_PCT * entry / (entry - stop)).min(POSITION_PCT).floor().to_string()
        });
        let time = |at| settings.timezone.to_datetime(at).strftime("%F %R").to_string();
        let previous = self.previous.as_ref().map(|it| {
            json!({"time": time(it.made_at), "action": it.action.title(), "price": price(it.price), "stop": it.stop.map(price), "changed": Some(it.action) != verdict.action})
        });
        let opinions: Vec<_> = (minutes.opinions.iter())
            .map(|it| json!({"title": it.title, "action": it.view.action.title(), "summary": it.view.summary, "points": it.view.points, "dissents": verdict.action.is_some_and(|action| action != it.view.action)}))
            .collect();
        let decision = minutes.decision.as_ref();
        let points: &[Point] =
            decision.filter(|_| !settings.research.multi).map_or(&[], |it| &it.points);
        json!({
            "title": xclaw_tools::title(&dossier.listing),
            "doubts": dossier.doubts,
            "action": verdict.action.map(Action::title),
            "upheld": verdict.upheld,
            "overruled": decision.filter(|it| Some(it.action) != verdict.action).map(|it| it.action.title()),
            "levels": levels,
            "odds": verdict.levels.odds().map(|it| it.to_string()),
            "share": share,
            "risk_pct": RISK_PCT.to_string(),
            "opinions": opinions,
            "points": points,
            "previous": previous,
            "made_at": time(minutes.made_at),
            "price_then": price(minutes.price),
            "tokens": self.usage.tokens(),
        })
    }
}
