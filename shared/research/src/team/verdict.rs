//! The last word, which is the code's: the veto, the missing risk analyst and the levels.

use jiff::Timestamp;
use xclaw_core::id;
use xclaw_core::settings::AnalysisMode;

use super::levels::Levels;
use super::minutes::Minutes;
use super::roles::assesses_risk;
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
    /// Whether the advice stood when it was given, and the price has since undone it.
    overtaken: bool,
    pub summary: String,
    pub for_holders: String,
    pub for_others: String,
}

impl Verdict {
    /// The levels must hold at the minutes' price and at the dossier's, which may be newer.
    pub(super) fn of(minutes: &Minutes, dossier: &Dossier, mode: AnalysisMode) -> Self {
        let decision = minutes.decision.as_ref();
        let levels_at = |price| decision.map(|it| Levels::of(it, &dossier.listing.symbol, price));
        let stood = levels_at(minutes.price).is_some_and(|it| it.is_ok());
        let levels = levels_at(if stood { dossier.price } else { minutes.price });
        let refused = levels.and_then(Result::err);
        let overruled = |action, summary: &str, for_holders: &str| Self {
            action,
            confidence: 0,
            levels: Levels::default(),
            refused,
            upheld: false,
            overtaken: false,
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
        let upheld = Self {
            action: Some(decision.action),
            confidence: decision.confidence.0,
            levels: levels.and_then(Result::ok).unwrap_or_default(),
            refused,
            upheld: true,
            overtaken: false,
            summary: decision.summary.clone(),
            for_holders: decision.for_holders.clone(),
            for_others: decision.for_others.clone(),
        };
        let unassessed = assesses_risk(mode) && minutes.risk.is_none();
        match (decision.action, refused) {
            (Action::Buy, _) if unassessed => {
                overruled(watch, "分析偏多，但风险评估缺失，不给出买入。", HOLDERS_BEWARE)
            }
            (_, Some(_)) => Self {
                overtaken: stood,
                ..overruled(watch, "交易计划未通过校验，不给出操作建议。", HOLDERS_KEEP)
            },
            // "Wait, and buy at this price" is a buy too.
            (Action::Hold | Action::Watch, None) if unassessed => Self {
                levels: Levels { entry: None, ..upheld.levels },
                for_holders: HOLDERS_BEWARE.into(),
                for_others: STAY_OUT.into(),
                ..upheld
            },
            (_, None) => upheld,
        }
    }

    /// It is dated `now` and not as the minutes, which nobody has read yet if it is new to the record.
    pub(super) fn call(
        &self,
        minutes: &Minutes,
        dossier: &Dossier,
        mode: AnalysisMode,
        now: Timestamp,
    ) -> Option<Call> {
        let (symbol, action) = (&dossier.listing.symbol, self.action?);
        let id = match self.overtaken {
            true => id::digest(&[&minutes.id, "overtaken"]),
            false => minutes.id.clone(),
        };
        Some(Call {
            id,
            symbol: symbol.clone(),
            name: dossier.listing.name.clone(),
            mode,
            made_at: now,
            date: dossier.date,
            price: dossier.price,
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
