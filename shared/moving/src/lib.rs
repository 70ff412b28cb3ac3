//! Export, restore, deletion, and import from the Python XClaw.

mod archive;
mod delete;
mod export;
mod pieces;
#[cfg(feature = "python")]
pub mod python;
mod restore;

use xclaw_core::OwnerId;
use xclaw_core::db::DbError;

pub use archive::{Counts, may_replace};
pub use delete::delete;
pub use export::export;
pub use restore::{Checked, Restored};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MovingError {
    #[error("it is not an XClaw export")]
    NotAnExport,
    #[error("it was written by a newer XClaw (format {0}); upgrade to restore it")]
    Newer(u32),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("nothing is stored for {0}")]
    NoSuchOwner(String),
    #[error("the data of {0} keeps changing; stop the server, or try again later")]
    Busy(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Db(#[from] DbError),
}

/// Names an owner for the operator: the channel, then the id.
pub fn label(owner: &OwnerId) -> String {
    let principal = owner.principal();
    let id = principal.namespace().map_or_else(|| owner.id().into(), |it| it.qualify(owner.id()));
    format!("{}{} {id}", principal.channel(), if principal.is_group() { " group" } else { "" })
}
