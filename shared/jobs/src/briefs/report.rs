//! The analysts' report that may follow an after-close review.

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};
use xclaw_agent::{Initiator, Registry, ToolContext};
use xclaw_core::ports::QueueError;
use xclaw_core::{OwnerId, id};

use super::edition::Issue;
use super::subscriptions::{Subscriptions, readable};
use crate::push::Push;
use crate::{Job, JobError, Jobs, Outcome};

const TOOL: &str = "investment_report";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequel {
    issue: Issue,
    speaker: OwnerId,
}

impl Sequel {
    pub(crate) fn id(&self) -> String {
        id::digest(&["report", &self.issue.name(), &self.speaker.key()])
    }
}

impl Jobs {
    /// In a group of its own, so that it holds up none of the speaker's conversations.
    pub(super) async fn queue_report(
        &self,
        issue: &Issue,
        speaker: &OwnerId,
    ) -> Result<(), QueueError> {
        let sequel = Sequel { issue: *issue, speaker: speaker.clone() };
        let id = sequel.id();
        self.enqueue(&Job::Report(sequel), &id).await
    }

    /// The tool makes one report for a call, so this is safe to repeat, and to drop half way.
    pub(crate) async fn push_report(
        &self,
        tools: &Registry,
        sequel: &Sequel,
    ) -> Result<Outcome, JobError> {
        let (Sequel { issue, speaker }, db) = (sequel, &self.0.db);
        if self.0.market.now() >= issue.useless {
            tracing::warn!(
                brief = issue.name(),
                "a report is too late to be of use, and is skipped"
            );
            return Ok(Outcome::Done);
        }
        let own = readable(Subscriptions::load(db, speaker).await)?;
        let Some(it) = own.as_ref().and_then(|own| own.get(issue.edition)).filter(|it| it.report)
        else {
            return Ok(Outcome::Done);
        };
        let mut context = ToolContext::of(speaker.clone(), db.clone()).await?;
        (context.call, context.initiator) = (sequel.id(), Initiator::Schedule);
        let args = Map::from_iter([("market".into(), json!(issue.edition.market))]);
        let outcome = tools.run(TOOL, args, &context).await?;
        let text = match outcome.ok {
            true => outcome.text,
            false if outcome.data["error"] == "empty" => return Ok(Outcome::Done),
            false => format!("今天的投资报告未能生成：{}", outcome.text),
        };
        let push = Push::new(sequel.id(), it.to(speaker), text);
        self.push(Push { attachments: outcome.attachments, ..push }).await?;
        Ok(Outcome::Done)
    }
}
