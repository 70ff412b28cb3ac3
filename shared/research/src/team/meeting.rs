//! Who is consulted in which order. Nothing personal comes in here.

use std::time::Duration;

use futures::future::{OptionFuture, try_join_all};
use jiff::Timestamp;
use jiff::civil::Date;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xclaw_agent::{Reserve, ToolError};
use xclaw_core::ports::Key;
use xclaw_core::repo::usage::Usage;
use xclaw_core::settings::AnalysisMode;

use super::analyst::{Analyst, Desk, Scrutiny, prompt};
use super::levels::Levels;
use super::results::{Decision, Report, Risk, View};
use crate::Research;
use crate::call::Vote;
use crate::dossier::{Dossier, Flags};
use crate::strategies::{Brief, Selection};
use crate::template::render;

/// Enough for the decision's prompt, the others' results and its answer.
const DECISION_TOKENS: u64 = 5000;
const DECISION_TIME: Duration = Duration::from_secs(120);

struct Role {
    name: &'static str,
    title: &'static str,
    /// The files of its system prompt.
    prompt: &'static [&'static str],
    /// The tools whose results come with the question.
    given: &'static [&'static str],
    /// Those that it may call for more.
    tools: &'static [&'static str],
}

const TECHNICAL: Role = Role {
    name: "technical",
    title: "技术面分析师",
    prompt: &["technical", "view"],
    given: &["analyze_trend", "get_bollinger", "calculate_score"],
    tools: &["get_daily_history", "get_weekly_history", "get_realtime_quote", "run_backtest"],
};
const INTELLIGENCE: Role = Role {
    name: "intelligence",
    title: "情报分析师",
    prompt: &["intelligence", "view"],
    given: &["search_news", "search_analyst_reports"],
    tools: &["get_market_indices"],
};
const RISK: Role = Role {
    name: "risk",
    title: "风控分析师",
    prompt: &["risk"],
    given: &["analyze_risk", "get_fundamental"],
    tools: &["get_macro_data", "search_news"],
};
const DECISION: Role = Role {
    name: "decision",
    title: "决策分析师",
    prompt: &["decision", "plan"],
    given: &[],
    tools: &[],
};
const ALONE: Role =
    Role {
        name: "single", title: "分析师", prompt: &["single", "plan"], given: &[], tools: &[]
    };

/// What the analysts concluded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Minutes {
    pub id: String,
    pub made_at: Timestamp,
    pub date: Date,
    pub price: Decimal,
    pub opinions: Vec<Opinion>,
    pub risk: Option<Risk>,
    /// The reasons for a veto.
    pub vetoes: Vec<String>,
    pub consensus: Option<String>,
    pub decision: Option<Decision>,
    /// Analysts without a result, and why.
    pub absent: Vec<String>,
    /// Data that could not be had.
    pub gaps: Vec<String>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Opinion {
    pub title: String,
    pub strategy: Option<String>,
    pub view: View,
}

impl Minutes {
    pub(super) fn votes(&self) -> Vec<Vote> {
        let vote = |Opinion { strategy, view, .. }: &Opinion| {
            Some(Vote {
                strategy: strategy.clone()?,
                action: view.action,
                confidence: view.confidence.0,
            })
        };
        self.opinions.iter().filter_map(vote).collect()
    }

    fn take<R>(&mut self, (report, gaps): Heard<R>) -> Option<R> {
        self.gaps.extend(gaps);
        report.map_err(|why| self.absent.push(why)).ok()
    }

    fn take_view(&mut self, title: &str, strategy: Option<&str>, heard: Heard<View>) {
        if let Some(view) = self.take(heard) {
            self.opinions.push(Opinion {
                title: title.into(),
                strategy: strategy.map(Into::into),
                view,
            });
        }
    }
}

/// A result or why there is none, and the data that its analyst lacked.
type Heard<R> = (Result<R, String>, Vec<String>);

pub(super) fn assesses_risk(mode: AnalysisMode) -> bool {
    matches!(mode, AnalysisMode::Full | AnalysisMode::Strategy)
}

pub(super) struct Meeting<'a> {
    pub research: &'a Research,
    pub desk: &'a Desk<'a>,
    pub mode: AnalysisMode,
    pub flags: &'a Flags,
    pub selection: &'a Selection,
}

impl Meeting<'_> {
    /// Where everything shared about its stock is kept.
    pub(super) fn partition(&self) -> String {
        format!("analysis#{}", self.desk.dossier.listing.symbol)
    }

    /// Held again with the same `id`, it goes on from its analysts' journals.
    pub(super) async fn hold(&self, id: &str) -> Result<Minutes, ToolError> {
        let Dossier { date, price, .. } = **self.desk.dossier;
        let mut minutes = Minutes {
            id: id.into(),
            date,
            price,
            gaps: self.selection.problems.clone(),
            ..Minutes::default()
        };
        if self.research.0.settings.research.multi {
            self.as_a_team(&mut minutes).await?;
        } else {
            self.alone(&mut minutes).await?;
        }
        minutes.gaps.sort();
        minutes.gaps.dedup();
        Ok(Minutes {
            made_at: self.desk.context.db.clock().now(),
            usage: self.desk.crew.usage(),
            ..minutes
        })
    }

    async fn as_a_team(&self, minutes: &mut Minutes) -> Result<(), ToolError> {
        let time = self.desk.crew.until().saturating_duration_since(Instant::now()) / 4;
        let leave = Reserve { time: time.min(DECISION_TIME), tokens: DECISION_TOKENS };
        let id = &minutes.id.clone();
        let (technical, intelligence, risk) = tokio::join!(
            self.hear(id, &TECHNICAL, leave),
            OptionFuture::from((self.mode != AnalysisMode::Quick).then(|| self.hear(
                id,
                &INTELLIGENCE,
                leave
            ))),
            OptionFuture::from(assesses_risk(self.mode).then(|| self.hear(id, &RISK, leave))),
        );
        minutes.take_view(TECHNICAL.title, None, technical?);
        if let Some(heard) = intelligence {
            minutes.take_view(INTELLIGENCE.title, None, heard?);
        }
        minutes.risk = risk.transpose()?.and_then(|heard| minutes.take(heard));
        minutes.vetoes = self.vetoes(minutes.risk.as_ref());

        if minutes.vetoes.is_empty() && !self.selection.briefs.is_empty() {
            let briefs = &self.selection.briefs;
            let heard =
                try_join_all(briefs.iter().map(|brief| self.hear_strategy(id, brief, leave)))
                    .await?;
            for (brief, heard) in briefs.iter().zip(heard) {
                minutes.take_view(&brief.display_name, Some(&brief.name), heard);
            }
            let consensus = self.research.weigh(self.desk.dossier, &minutes.votes()).await?;
            minutes.consensus = consensus.map(|it| it.text);
        }
        if minutes.opinions.is_empty() {
            minutes.absent.push(format!("{}：没有可依据的分析", DECISION.title));
            return Ok(());
        }
        // The levels need something to stand on.
        let trend = self.desk.exhibits(&["analyze_trend"]).await.text;
        let material = self.briefing(minutes, &trend)?;
        let analyst = self.analyst(id, &DECISION, material, Reserve::default())?;
        minutes.decision = minutes.take((self.desk.consult(analyst, self).await?, Vec::new()));
        Ok(())
    }

    async fn alone(&self, minutes: &mut Minutes) -> Result<(), ToolError> {
        let roles = [TECHNICAL, INTELLIGENCE, RISK];
        let covered = match self.mode {
            AnalysisMode::Quick => 1,
            AnalysisMode::Standard => 2,
            AnalysisMode::Full | AnalysisMode::Strategy => 3,
        };
        let given: Vec<_> =
            roles.iter().take(covered).flat_map(|role| role.given).copied().collect();
        let all = roles.iter().flat_map(|role| role.given.iter().chain(role.tools));
        let mut others: Vec<_> = all.filter(|name| !given.contains(name)).copied().collect();
        others.sort_unstable();
        others.dedup();
        let exhibit = self.desk.exhibits(&given).await;
        minutes.vetoes = self.vetoes(None);
        let material = self.briefing(minutes, &exhibit.text)?;
        let mut analyst = self.analyst(&minutes.id, &ALONE, material, Reserve::default())?;
        analyst.tools = self.desk.dossier.tools(&others);
        minutes.decision = minutes.take((self.desk.consult(analyst, self).await?, exhibit.missing));
        minutes.risk = minutes.decision.as_mut().and_then(|it| it.risk.take());
        if minutes.risk.is_none() && assesses_risk(self.mode) {
            minutes.absent.push("风险评估：没有给出".into());
        }
        minutes.vetoes = self.vetoes(minutes.risk.as_ref());
        Ok(())
    }

    fn vetoes(&self, risk: Option<&Risk>) -> Vec<String> {
        let objection = risk.filter(|it| it.objects()).map(|it| it.summary.clone());
        let all = self.flags.grave.iter().cloned().chain(objection);
        all.filter(|_| self.research.0.settings.research.risk_veto).collect()
    }

    fn briefing(&self, minutes: &Minutes, exhibits: &str) -> Result<String, ToolError> {
        let briefs = self
            .selection
            .briefs
            .iter()
            .filter(|_| !self.research.0.settings.research.multi && minutes.vetoes.is_empty());
        let briefs: Vec<_> = briefs.map(|it| context!(title => &it.display_name, instructions => &it.instructions, evidence => &it.evidence)).collect();
        let flags = [&self.flags.grave[..], &self.flags.others].concat();
        render("team/briefing", context!(minutes => Serde(minutes), exhibits, flags, briefs))
    }

    fn analyst(
        &self,
        id: &str,
        role: &Role,
        material: String,
        leave: Reserve,
    ) -> Result<Analyst, ToolError> {
        let bias = self.research.0.settings.research.bias_threshold;
        Ok(Analyst {
            step: role.name.into(),
            title: role.title.into(),
            journal: Key::new(self.partition(), format!("step#{id}#{}", role.name)),
            system: prompt(role.prompt, context!(bias, assesses_risk => assesses_risk(self.mode)))?,
            material,
            tools: self.desk.dossier.tools(role.tools),
            leave,
        })
    }

    async fn hear<R: Report>(
        &self,
        id: &str,
        role: &Role,
        leave: Reserve,
    ) -> Result<Heard<R>, ToolError> {
        let exhibit = self.desk.exhibits(role.given).await;
        let analyst = self.analyst(id, role, exhibit.text, leave)?;
        Ok((self.desk.consult(analyst, &()).await?, exhibit.missing))
    }

    async fn hear_strategy(
        &self,
        id: &str,
        brief: &Brief,
        leave: Reserve,
    ) -> Result<Heard<View>, ToolError> {
        let Brief { name, display_name, instructions, tools, evidence, .. } = brief;
        let tools: Vec<_> = tools.iter().map(String::as_str).collect();
        let analyst = Analyst {
            step: format!("strategy:{name}"),
            title: format!("策略“{display_name}”"),
            journal: Key::new(
                self.partition(),
                format!("step#{id}#{}", xclaw_core::id::digest(&[name])),
            ),
            system: prompt(&["strategy", "view"], context!(title => display_name, instructions))?,
            material: format!("{}\n\n{evidence}", self.selection.regime),
            tools: self.desk.dossier.tools(&tools),
            leave,
        };
        Ok((self.desk.consult(analyst, &()).await?, Vec::new()))
    }

    fn levels(&self, decision: &Decision) -> Result<Levels, &'static str> {
        Levels::of(decision, &self.desk.dossier.listing.symbol, self.desk.dossier.price)
    }
}

impl Scrutiny<Decision> for Meeting<'_> {
    fn flaw(&self, decision: &Decision) -> Option<String> {
        let owes_risk = !self.research.0.settings.research.multi && assesses_risk(self.mode);
        let lacks_risk = (owes_risk && decision.risk.is_none()).then_some("缺少 risk");
        self.levels(decision).err().or(lacks_risk).map(Into::into)
    }

    fn vouched(&self, decision: &Decision) -> String {
        let Levels { entry, stop, target } = self.levels(decision).unwrap_or_default();
        [entry, stop, target].into_iter().flatten().map(|level| format!("{level} ")).collect()
    }
}
