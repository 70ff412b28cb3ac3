//! Where the file tools act.

use async_trait::async_trait;
use bytes::Bytes;
use serde::Serialize;
use xclaw_agent::{Effect, Output, ToolContext, ToolError};
use xclaw_core::repo::files;
use xclaw_core::repo::space::{FilePath, Space, SpaceError};

#[derive(Debug, Serialize)]
pub struct Listed {
    pub path: String,
    pub bytes: usize,
    /// RFC 3339.
    pub modified_at: String,
}

#[async_trait]
pub trait Place: Clone + Send + Sync + 'static {
    /// What a write changes.
    const WRITING: Effect;

    async fn read(&self, path: &FilePath, call: &ToolContext) -> Result<Option<Bytes>, ToolError>;

    /// Replaces a file with what `edit` makes of it, and adds to `output` what completes the write.
    async fn write(
        &self,
        path: &FilePath,
        edit: impl FnOnce(Option<Bytes>) -> Result<Bytes, ToolError> + Send,
        output: Output,
        call: &ToolContext,
    ) -> Result<Output, ToolError>;

    /// Every file, in the order of their paths.
    async fn list(&self, call: &ToolContext) -> Result<Vec<Listed>, ToolError>;
}

/// The caller's own space.
#[derive(Clone, Copy)]
pub struct OwnSpace;

#[async_trait]
impl Place for OwnSpace {
    const WRITING: Effect = Effect::Stored;

    async fn read(&self, path: &FilePath, call: &ToolContext) -> Result<Option<Bytes>, ToolError> {
        content(&Space::load(&call.db, &call.speaker).await?, path, call).await
    }

    async fn write(
        &self,
        path: &FilePath,
        edit: impl FnOnce(Option<Bytes>) -> Result<Bytes, ToolError> + Send,
        output: Output,
        call: &ToolContext,
    ) -> Result<Output, ToolError> {
        let mut space = Space::load(&call.db, &call.speaker).await?;
        let new = edit(content(&space, path, call).await?)?;
        let entry = space.put(path, new).await.map_err(|error| match error {
            SpaceError::Db(error) => error.into(),
            limit => ToolError::new(format!("没有写入：{limit}。")),
        })?;
        let output = output.with_stored(entry.attachment(path.as_str()));
        let changes = space.changes().await?;
        Ok(output.with_changes(changes).then(space.tidy()))
    }

    async fn list(&self, call: &ToolContext) -> Result<Vec<Listed>, ToolError> {
        let space = Space::load(&call.db, &call.speaker).await?;
        let listed = space.entries().map(|(path, entry)| Listed {
            path: path.to_owned(),
            bytes: entry.bytes,
            modified_at: format!("{:.0}", entry.modified_at),
        });
        Ok(listed.collect())
    }
}

async fn content(
    space: &Space,
    path: &FilePath,
    call: &ToolContext,
) -> Result<Option<Bytes>, ToolError> {
    let Some(entry) = space.get(path) else { return Ok(None) };
    match files::load(&call.db, call.speaker.principal(), &entry.id).await? {
        Some((content, _)) => Ok(Some(content)),
        None => Err(ToolError::new(format!("{path} 的内容已不在存储里，请重新上传。"))),
    }
}
