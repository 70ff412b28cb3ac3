//! What comes of a meeting. It is shared, and holds nothing personal.

use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_core::repo::usage::Usage;

use super::results::{Decision, Risk, View};
use crate::call::{Action, Vote};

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
    /// Where the strategies' weighted votes come out, and how.
    pub strategies_favour: Option<Action>,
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

    pub(super) fn take<R>(&mut self, (report, gaps): Heard<R>) -> Option<R> {
        self.gaps.extend(gaps);
        report.map_err(|why| self.absent.push(why)).ok()
    }

    pub(super) fn take_view(&mut self, title: &str, strategy: Option<&str>, heard: Heard<View>) {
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
pub(super) type Heard<R> = (Result<R, String>, Vec<String>);
