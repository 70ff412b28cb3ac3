//! Weighing the strategies' votes.

use xclaw_core::db::DbError;
use xclaw_finance::backtest::{self, Performance, Terms};
use xclaw_finance::rules::Rules;

use super::Consensus;
use super::file::Strategy;
use crate::Research;
use crate::call::{Action, Vote};
use crate::dossier::Dossier;
use crate::record::Form;

const FEWEST_VOTES: u32 = 20;
const FEWEST_TRADES: usize = 5;
/// The score, out of 100, from which the votes have a direction.
const DECISIVE: f64 = 35.0;
/// Enough that whole lots and the least commission hardly count.
const CASH: f64 = 10_000_000.0;

pub(super) struct Weight {
    pub value: f64,
    /// Where it comes from, in Chinese.
    pub basis: String,
}

impl Weight {
    pub(super) fn equal(why: &str) -> Self {
        Self { value: 1.0, basis: format!("等权，{why}") }
    }

    /// Twice the hit rate, after adding twenty votes of which half hit, so that luck counts for less.
    pub(super) fn of_form(Form { votes, hits }: Form) -> Option<Self> {
        let rate = (f64::from(hits) + 10.0) / (f64::from(votes) + 20.0);
        let basis = format!("已评分 {votes} 票，命中 {hits} 票");
        (votes >= FEWEST_VOTES).then(|| Self { value: (2.0 * rate).clamp(0.5, 1.5), basis })
    }

    /// It moves the weight half as far as a record can: the rule only resembles the strategy. The
    /// win rate would not do, as following trends wins seldom and much.
    pub(super) fn of_backtest(trades: usize, sharpe: f64) -> Option<Self> {
        let basis = format!("近似规则在本股回测 {trades} 笔，扣费后夏普 {sharpe:.2}");
        (trades >= FEWEST_TRADES)
            .then(|| Self { value: 1.0 + sharpe.clamp(-1.0, 1.0) / 4.0, basis })
    }
}

impl Research {
    /// `None` when there are no votes.
    pub(crate) async fn weigh(
        &self,
        dossier: &Dossier,
        votes: &[Vote],
    ) -> Result<Option<Consensus>, DbError> {
        if votes.is_empty() {
            return Ok(None);
        }
        let (library, mut ballots) = (self.library().await, Vec::new());
        for vote in votes {
            let strategy = library.find(&vote.strategy);
            let title = strategy.map_or(vote.strategy.as_str(), Strategy::title);
            ballots.push((title, vote, self.weight(dossier, &vote.strategy, strategy).await?));
        }
        Ok(Some(tally(&ballots)))
    }

    async fn weight(
        &self,
        dossier: &Dossier,
        name: &str,
        strategy: Option<&Strategy>,
    ) -> Result<Weight, DbError> {
        if !self.0.settings.research.auto_weight {
            return Ok(Weight::equal("未开启自动加权"));
        }
        // The record has scores from after `as_of`.
        let record = match dossier.as_of {
            None => Weight::of_form(self.form_of(name).await?),
            Some(_) => None,
        };
        let tested = || {
            let performance = self.test_rule(dossier, strategy?.rule()?)?;
            Weight::of_backtest(performance.round_trips, performance.sharpe?)
        };
        Ok(record.or_else(tested).unwrap_or_else(|| Weight::equal("样本不足")))
    }

    fn test_rule(&self, dossier: &Dossier, rule: backtest::Strategy) -> Option<Performance> {
        let history = Some(&dossier.history).filter(|history| history.proportional)?;
        let rules = Rules::of(&history.symbol, dossier.listing.known_name());
        let commission = Some(self.0.settings.commissions.of(rules.market()));
        let terms = Terms { rules, initial_cash: CASH, commission, start: None };
        Some(backtest::run(&dossier.series(), rule, &terms).ok()?.performance)
    }
}

/// There is at least one ballot.
pub(super) fn tally(ballots: &[(&str, &Vote, Weight)]) -> Consensus {
    let (mut total, mut score, mut holding, mut lines) = (0.0, 0.0, 0.0, String::new());
    for (title, Vote { action, confidence, .. }, Weight { value, basis }) in ballots {
        total += value;
        match action {
            Action::Buy => score += value * f64::from(*confidence),
            Action::Sell => score -= value * f64::from(*confidence),
            Action::Hold | Action::Watch => {}
        }
        // Whoever would buy would also hold.
        if matches!(action, Action::Buy | Action::Hold) {
            holding += value;
        }
        let action = action.title();
        lines += &format!("\n- {title}：{action}，信心 {confidence}，权重 {value:.2}（{basis}）");
    }
    // Adding zero turns a negative one into a plain one.
    let score = (score / total).round() + 0.0;
    let opposed = ballots.iter().any(|(_, vote, _)| vote.action == Action::Sell);
    let action = match score {
        _ if score >= DECISIVE => Action::Buy,
        _ if score <= -DECISIVE => Action::Sell,
        _ if holding > total / 2.0 && !opposed => Action::Hold,
        _ => Action::Watch,
    };
    let text =
        format!("策略合议：{}（得分 {score:+}，达到 ±{DECISIVE} 才有方向）{lines}", action.title());
    Consensus { action, text }
}
