//! What the daily budgets leave to spend.

use jiff::tz::TimeZone;
use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError};
use xclaw_core::repo::usage::{self, Usage};
use xclaw_core::settings::AgentSettings;

use crate::{TurnError, TurnRequest};

/// What a turn may spend, and the setting that leaves it no more.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub tokens: u64,
    setting: &'static str,
}

impl Allowance {
    pub(crate) fn check(self, request: &TurnRequest) -> Result<(), TurnError> {
        match request.input.question() {
            Some(_) if self.tokens == 0 => Err(TurnError::OverBudget(self.setting)),
            _ => Ok(()),
        }
    }

    pub(crate) async fn read(
        db: &Db,
        settings: &AgentSettings,
        timezone: &TimeZone,
        owner: &OwnerId,
    ) -> Result<Self, DbError> {
        async fn left(
            setting: &'static str,
            budget: Option<u64>,
            used: impl Future<Output = Result<Usage, DbError>>,
        ) -> Result<Allowance, DbError> {
            let tokens = match budget {
                Some(budget) => budget.saturating_sub(used.await?.tokens()),
                None => u64::MAX,
            };
            Ok(Allowance { tokens, setting })
        }
        let today = timezone.to_datetime(db.clock().now()).date();
        let (own, total) = tokio::try_join!(
            left(
                "daily_token_budget",
                settings.daily_token_budget,
                usage::of_owner(db, owner, today)
            ),
            left(
                "total_daily_token_budget",
                settings.total_daily_token_budget,
                usage::of_deployment(db, today)
            ),
        )?;
        let least = std::cmp::min_by_key(own, total, |allowance| allowance.tokens);
        Ok(Allowance { tokens: least.tokens.min(settings.turn_token_budget), ..least })
    }
}
