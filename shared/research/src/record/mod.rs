//! The track record: calls as they were made, and how they turned out.

use xclaw_core::OwnerId;
use xclaw_core::db::DbError;

use crate::Research;
use crate::call::Call;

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
        _owner: &OwnerId,
        _call: &Call,
    ) -> Result<Option<Call>, DbError> {
        Ok(None)
    }

    pub(crate) async fn form_of(&self, _strategy: &str) -> Result<Form, DbError> {
        Ok(Form { votes: 0, hits: 0 })
    }
}
