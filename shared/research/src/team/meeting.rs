//! Who is consulted in which order. Nothing personal comes in here.

use std::time::Duration;

use futures::future::{OptionFuture, try_join_all};
use minijinja::context;
use minijinja::value::Serde;
use tokio::time::Instant;
use xclaw_agent::{Reserve, ToolError};
use xclaw_core::ports::Key;
use xclaw_core::settings::AnalysisMode;

use super::analyst::{Analyst, Desk, Scrutiny, prompt};
use super::levels::Levels;
use super::minutes::{Heard, Minutes};
use super::results::{Decision, Report, Risk, View};
use super::roles::{ALONE, DECISION, INTELLIGENCE, RISK, Role, TECHNICAL, assesses_risk};
use crate::Research;
use crate::dossier::{Dossier, Flags};
use crate::strategies::{Brief, Selection};
use crate::template::render;

/// Enough for the decision's prompt, the others' results and its answer.
const DECISION_TOKENS: u64 = 5000;
const DECISION_TIME: Duration = Duration::from_secs(120);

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
        if let Some((risk, gaps)) = risk.transpose()? {
            minutes.risk = minutes.take((risk.map(|it: Risk| it.lacking(&gaps)), gaps));
        }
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
            minutes.strategies_favour = consensus.as_ref().map(|it| it.action);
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
        let risk = minutes.decision.as_mut().and_then(|it| it.risk.take());
        minutes.risk = risk.map(|it| it.lacking(&minutes.gaps));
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
        let unconditional = decision.overturn.is_empty().then_some("overturn 不能为空");
        // There is one repair, so it hears of them all.
        let flaws = [self.levels(decision).err(), lacks_risk, unconditional];
        let flaws: Vec<_> = flaws.into_iter().flatten().collect();
        (!flaws.is_empty()).then(|| flaws.join("；"))
    }

    fn vouched(&self, decision: &Decision) -> String {
        let Levels { entry, stop, target } = self.levels(decision).unwrap_or_default();
        [entry, stop, target].into_iter().flatten().map(|level| format!("{level} ")).collect()
    }
}
