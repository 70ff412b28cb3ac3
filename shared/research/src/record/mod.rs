//! The track record: calls as they were made, and how they turned out.
//!
//! The calls and their scores are the deployment's, and name nobody. Who was given which is kept
//! with each owner's own data.

mod given;
mod score;
mod scoring;
mod shelf;
#[cfg(test)]
mod tests;
mod tool;
mod totals;
mod trade;

pub(crate) use tool::TrackRecord;
use totals::Scope;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;

use crate::Research;
use crate::call::Call;

/// The trading days after which a call is scored.
const HORIZONS: [usize; 3] = [1, 5, 20];

/// How a strategy's scored votes have done over five trading days.
pub(crate) struct Form {
    pub votes: u32,
    pub hits: u32,
}

impl Research {
    /// Stores `call`, unchangeably and once, as one that `owner` was given. Returns the call that
    /// they were given on that stock before it, if any. It is safe to repeat.
    pub(crate) async fn enter(
        &self,
        owner: &OwnerId,
        call: &Call,
    ) -> Result<Option<Call>, DbError> {
        let call = shelf::publish(&self.0.db, self.0.market.calendar(), call).await?;
        given::note(&self.0.db, owner, &call).await
    }

    pub(crate) async fn form_of(&self, strategy: &str) -> Result<Form, DbError> {
        let totals = shelf::read::<totals::Totals>(&self.0.db, &shelf::totals_key(None)).await?;
        let [_, week, _] = totals.unwrap_or_default().of(&Scope::Strategy(strategy.into()));
        Ok(Form { votes: week.calls.count, hits: week.calls.hits })
    }
}
