//! What works in a deployment, what does not, and what to do about it. `xclaw doctor` and
//! `POST /api/doctor` run the same checks.

mod inside;
mod models;
mod outside;

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::ToSchema;

use crate::App;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Ok,
    /// The product works, with less than it could have.
    Warn,
    Fail,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub grade: Grade,
    /// What was checked, such as `model`, `tencent` or `wecom`.
    pub subject: String,
    pub text: String,
    /// What to do, where `text` does not say it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

impl Finding {
    pub fn new(grade: Grade, subject: &str, text: impl Display) -> Self {
        Self { grade, subject: subject.into(), text: text.to_string(), advice: None }
    }

    fn advising(self, advice: impl Display) -> Self {
        Self { advice: Some(advice.to_string()), ..self }
    }
}

/// The answer of `POST /api/doctor`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Examination {
    /// Whether no finding is a failure.
    pub ok: bool,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Nothing outside is called.
    Offline,
    /// A check that is still under way at `until` is reported as unanswered.
    Online { until: Option<Instant> },
}

impl Depth {
    fn is_online(self) -> bool {
        self != Self::Offline
    }

    /// `None` if time ran out first.
    async fn within<T>(self, check: impl Future<Output = T>) -> Option<T> {
        match self {
            Self::Online { until: Some(until) } => tokio::time::timeout_at(until, check).await.ok(),
            Self::Online { until: None } | Self::Offline => Some(check.await),
        }
    }
}

const UNANSWERED: &str = "gave no answer in time";

impl App {
    /// Runs the checks side by side. No finding holds a known secret.
    pub async fn examine(&self, depth: Depth) -> Examination {
        let (store, queue, strategies, tools, models, channels, quotes, data, search) = tokio::join!(
            inside::store(self, depth),
            inside::queue(self, depth),
            inside::strategies(self, depth),
            inside::tools(self, depth),
            models::all(self.settings(), depth),
            outside::channels(self, depth),
            outside::quotes(self, depth),
            outside::other_data(self, depth),
            outside::search(self, depth),
        );
        let settings = inside::settings(self.settings());
        let groups =
            [settings, store, queue, strategies, tools, models, channels, quotes, data, search];
        let mut findings: Vec<_> = groups.into_iter().flatten().collect();
        for finding in &mut findings {
            finding.text = self.settings().redactor.redact(&finding.text).into_owned();
        }
        Examination { ok: findings.iter().all(|it| it.grade != Grade::Fail), findings }
    }
}
