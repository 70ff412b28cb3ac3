//! Files that people send, on their way into their own space.

use bytes::Bytes;
use xclaw_core::OwnerId;
use xclaw_core::repo::space::{self, BadPath, Entry, FilePath, SpaceError};

use crate::App;

/// With one message.
pub(crate) const MOST_ATTACHMENTS: usize = 10;

/// In Chinese.
#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    #[error("文件是空的")]
    Empty,
    #[error(transparent)]
    Name(#[from] BadPath),
    #[error(transparent)]
    Space(#[from] SpaceError),
}

impl App {
    /// Keeps a file under `name`, or under a numbered name if another file has that one.
    pub async fn upload(
        &self,
        owner: &OwnerId,
        name: &str,
        content: Bytes,
    ) -> Result<(FilePath, Entry), UploadError> {
        let path = FilePath::of_upload(name)?;
        if content.is_empty() {
            return Err(UploadError::Empty);
        }
        Ok(space::add(self.db(), owner, &path, content).await?)
    }
}
