//! The last word, which is the code's: the veto, the missing risk analyst and the levels.

use jiff::Timestamp;
use xclaw_core::id;
use xclaw_core::settings::AnalysisMode;

use super::levels::Levels;
use super::meeting::{Minutes, assesses_risk};
use crate::call::{Action, Call};
use crate::dossier::Dossier;

const NO_BASIS: &str = "分析未能完成，不作评级。";
const HOLDERS_BEWARE: &str = "不加仓，核实风险后再决定去留。";
const HOLDERS_KEEP: &str = "不加仓，按自己原定的止损执行。";
const STAY_OUT: &str = "暂不买入。";

pub(super) struct Verdict {
    /// `None` when there is no basis for a rating.
    pub action: Option<Action>,
    pub confidence: u8,
    pub levels: Levels,
    /// Why the decision analyst's levels were thrown out.
    pub refused: Option<&'static str>,
    /// Whether the decision analyst's advice is what the reader gets.
    pub upheld: bool,
    pub summary: String,
    pub for_holders: String,
    pub for_others: String,
}

impl Verdict {
    /// The levels are held against the dossier's price, which may be newer than the minutes.
    pub(super) fn of(minutes: &Minutes, dossier: &Dossier, mode: AnalysisMode) -> Self {
        let decision = minutes.decision.as_ref();
        let levels = decision.map(|it| Levels::of(it, &dossier.listing.symbol, dossier.price));
        let refused = levels.and_then(Result::err);
        let overruled = |action, summary: &str, for_holders: &str| Self {
            action,
            confidence: 0,
            levels: Levels::default(),
            refused,
            upheld: false,
            summary: summary.into(),
            for_holders: for_holders.into(),
            for_others: STAY_OUT.into(),
        };
        let watch = Some(Action::Watch);
        if !minutes.vetoes.is_empty() {
            // A veto must not talk a holder out of leaving.
            let leaving = decision.filter(|it| it.action == Action::Sell);
            let for_holders = leaving.map_or(HOLDERS_BEWARE, |it| &it.for_holders);
            return overruled(
                watch,
                &format!("风控否决：{}", minutes.vetoes.join("；")),
                for_holders,
            );
        }
        let Some(decision) = decision else { return overruled(None, NO_BASIS, "") };
        match (decision.action, refused) {
            (Action::Buy, _) if assesses_risk(mode) && minutes.risk.is_none() => {
                overruled(watch, "分析偏多，但风险评估缺失，不给出买入。", HOLDERS_BEWARE)
            }
            (_, Some(_)) => overruled(watch, "交易计划未通过校验，不给出操作建议。", HOLDERS_KEEP),
            (action, None) => Self {
                action: Some(action),
                confidence: decision.confidence.0,
                levels: levels.and_then(Result::ok).unwrap_or_default(),
                refused,
                upheld: true,
                summary: decision.summary.clone(),
                for_holders: decision.for_holders.clone(),
                for_others: decision.for_others.clone(),
            },
        }
    }

    pub(super) fn call(
        &self,
        minutes: &Minutes,
        dossier: &Dossier,
        mode: AnalysisMode,
        now: Timestamp,
    ) -> Option<Call> {
        let (symbol, action) = (&dossier.listing.symbol, self.action?);
        let stood =
            |price| minutes.decision.as_ref().map(|it| Levels::of(it, symbol, price).is_ok());
        // A plan that the price has since overtaken makes a call of its own, as of now.
        let (id, made_at, date, price) = match stood(minutes.price) == stood(dossier.price) {
            true => (minutes.id.clone(), minutes.made_at, minutes.date, minutes.price),
            false => (id::digest(&[&minutes.id, "overtaken"]), now, dossier.date, dossier.price),
        };
        Some(Call {
            id,
            symbol: symbol.clone(),
            name: dossier.listing.name.clone(),
            mode,
            made_at,
            date,
            price,
            action,
            confidence: self.confidence,
            vetoed: !minutes.vetoes.is_empty(),
            entry: self.levels.entry,
            stop: self.levels.stop,
            target: self.levels.target,
            votes: minutes.votes(),
        })
    }
}
