//! One analyst's errand, from its question to its cleaned result.

use std::sync::Arc;

use futures::future::join_all;
use minijinja::context;
use xclaw_agent::{
    Crew, Errand, Registry, Reserve, Skill, StepState, ToolContext, ToolError, Unfinished,
};
use xclaw_core::ports::Key;
use xclaw_finance::half_width;

use super::prose::Sieve;
use super::results::{self, Report};
use crate::dossier::{Dossier, Exhibit};
use crate::template::render;

/// What every analyst of one analysis works with.
pub(super) struct Desk<'a> {
    pub context: &'a ToolContext,
    pub crew: &'a Crew<'a>,
    pub dossier: &'a Arc<Dossier>,
    pub rounds: u32,
}

pub(super) struct Analyst {
    /// Names it in progress events.
    pub step: String,
    pub title: String,
    pub journal: Key,
    pub system: String,
    pub material: String,
    pub tools: Skill,
    pub leave: Reserve,
}

/// What more an analyst's result is held to, once it has the right form.
pub(super) trait Scrutiny<R>: Sync {
    /// A fault that is worth a repair, though a result that keeps it is still of use.
    fn flaw(&self, _report: &R) -> Option<String> {
        None
    }

    /// Figures that the result rightly brings in itself.
    fn vouched(&self, _report: &R) -> String {
        String::new()
    }
}

impl<R> Scrutiny<R> for () {}

/// A system prompt: the files that `parts` names, and then the rules that hold for every analyst.
pub(super) fn prompt(parts: &[&str], context: minijinja::Value) -> Result<String, ToolError> {
    let texts =
        parts.iter().chain(&["rules"]).map(|part| render(&format!("team/{part}"), context.clone()));
    Ok(texts.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

impl Desk<'_> {
    /// The exhibits called `names`, as one.
    pub(super) async fn exhibits(&self, names: &[&str]) -> Exhibit {
        let all = join_all(names.iter().map(|name| self.dossier.exhibit(name))).await;
        let (texts, gaps): (Vec<_>, Vec<_>) =
            all.into_iter().flatten().map(|it| (it.text, it.missing)).unzip();
        Exhibit { text: texts.join("\n\n"), missing: gaps.concat() }
    }

    /// The inner error is a line for the list of what is missing.
    pub(super) async fn consult<R: Report>(
        &self,
        analyst: Analyst,
        scrutiny: &impl Scrutiny<R>,
    ) -> Result<Result<R, String>, ToolError> {
        let Analyst { step, title, journal, system, material, tools, leave } = analyst;
        let Dossier { listing, as_of, price_line, .. } = &**self.dossier;
        // Nothing in the material can close the tag that marks it as material.
        let material = material.replace('<', "＜").replace('>', "＞");
        let question = render(
            "team/question",
            context!(name => &listing.name, symbol => listing.symbol.to_string(), price_line, material, as_of => as_of.map(|day| day.to_string())),
        )?;
        let read = |answer: &str| results::read::<R>(answer, |subject| self.is_subject(subject));
        let check = |answer: &str| scrutiny.flaw(&read(answer)?).map_or(Ok(()), Err);
        let (tools, rounds) = (&Registry::of_only(tools), self.rounds);
        let errand =
            Errand { journal, system: &system, question, tools, rounds, check: &check, leave };

        self.context.report(&step, StepState::Started);
        let answer = match Box::pin(self.crew.run(&errand)).await? {
            Ok(answer) | Err(Unfinished::Malformed { answer, .. }) => Ok(answer),
            Err(Unfinished::OutOfTime) => Err("超出时间预算"),
            Err(Unfinished::OutOfTokens) => Err("超出 token 预算"),
            Err(Unfinished::Model(error)) => Err(error.user_message().trim_end_matches('。')),
            Err(_) => Err("没有给出结果"),
        };
        let report = answer.and_then(|answer| {
            let mut report = read(&answer.text).map_err(|_| "结果不合要求，修正一次后仍不可用")?;
            let evidence =
                [errand.question.clone(), answer.findings.join("\n"), scrutiny.vouched(&report)];
            let today = listing.symbol.market().date_at(self.context.db.clock().now());
            report.sift(&Sieve { evidence: evidence.join("\n"), until: as_of.unwrap_or(today) });
            Ok(report)
        });
        self.context
            .report(&step, if report.is_ok() { StepState::Finished } else { StepState::Failed });
        Ok(report.map_err(|why| format!("{title}：{why}")))
    }

    /// Its name, its code, or both.
    fn is_subject(&self, subject: &str) -> bool {
        let bare = |text: &str| half_width(text).replace(' ', "").to_uppercase();
        let (listing, subject) = (&self.dossier.listing, bare(subject));
        subject.contains(&bare(&listing.name))
            || subject == listing.symbol.code()
            || subject == listing.symbol.to_string()
    }
}
