//! How much of the model's context a conversation takes.

use xclaw_core::db::DbError;
use xclaw_core::repo::sessions;
use xclaw_core::{OwnerId, text};

use super::Engine;
use crate::context::{Context, Size};
use crate::turn::Head;

/// The tokens are the estimates that compaction goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContextSize {
    pub messages: usize,
    pub tokens: u64,
    /// The system prompt and the tool list, which come on top.
    pub fixed_tokens: u64,
}

impl Engine {
    pub async fn context_size(
        &self,
        owner: &OwnerId,
        conversation: &str,
    ) -> Result<ContextSize, DbError> {
        let db = &self.parts.db;
        let Size { messages, tokens } = match Head::load(db, owner, conversation).await? {
            Some(head) => {
                let partition = sessions::partition(owner, head.value.session);
                Context::load(db, &partition, head.value.context_after).await?.size()
            }
            None => Size::default(),
        };
        let registry = self.parts.tools.current().await;
        let tools = serde_json::to_string(registry.listed()).unwrap_or_default();
        let fixed_tokens =
            text::estimate_tokens(registry.system_prompt()) + text::estimate_tokens(&tools);
        Ok(ContextSize { messages, tokens, fixed_tokens })
    }
}
