//! The caller's own space, where the file tools act.

use bytes::Bytes;
use serde::Serialize;
use xclaw_agent::{Output, ToolContext, ToolError};
use xclaw_core::repo::files;
use xclaw_core::repo::space::{FilePath, Space, SpaceError};

#[derive(Debug, Serialize)]
pub(super) struct Listed {
    pub path: String,
    pub bytes: usize,
    /// RFC 3339.
    pub modified_at: String,
}

pub(super) async fn read(path: &FilePath, call: &ToolContext) -> Result<Option<Bytes>, ToolError> {
    content(&Space::load(&call.db, &call.speaker).await?, path, call).await
}

/// Replaces a file with what `edit` makes of it, and adds to `output` what completes the write.
pub(super) async fn write(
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

/// Every file, in the order of their paths.
pub(super) async fn list(call: &ToolContext) -> Result<Vec<Listed>, ToolError> {
    let space = Space::load(&call.db, &call.speaker).await?;
    let listed = space.entries().map(|(path, entry)| Listed {
        path: path.to_owned(),
        bytes: entry.bytes,
        modified_at: format!("{:.0}", entry.modified_at),
    });
    Ok(listed.collect())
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
