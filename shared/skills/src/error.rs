//! Why a skill cannot be read, installed or removed.

use std::fmt::Display;
use std::path::Path;

use xclaw_core::db::DbError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SkillError {
    #[error("{0}")]
    Invalid(String),
    #[error("the skill is over the limit of {0}")]
    TooLarge(String),
    #[error("the download failed: {0}")]
    Download(String),
    #[error("the skill has changed since its preview; look at it again")]
    Changed,
    #[error("there is no skill `{0}`")]
    Unknown(String),
    #[error("`{0}` is built in; to turn it off, list the others in `enabled_skills`")]
    BuiltIn(String),
    #[error("{0}")]
    Disk(String),
    #[error(transparent)]
    Db(#[from] DbError),
}

impl SkillError {
    pub(crate) fn disk(path: &Path, why: impl Display) -> Self {
        Self::Disk(format!("{}: {why}", path.display()))
    }
}
