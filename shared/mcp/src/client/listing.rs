//! A server's list of tools: what is kept of it, and its copy in the store.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::ports::Key;
use xclaw_core::text;
use xclaw_llm::ToolDefinition;

const MOST_TOOLS: usize = 500;
const MOST_REFUSALS: usize = 10;
const NAME_CHARS: usize = 128;
const DESCRIPTION_CHARS: usize = 1000;
const SCHEMA_BYTES: usize = 32 * 1024;
const KEPT: Duration = Duration::from_secs(7 * 86_400);
/// A slow store must not hold up a turn for the sake of a cache.
const STORE_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    /// Under the server's own names.
    pub tools: Vec<ToolDefinition>,
    /// Why others are left out.
    pub refused: Vec<String>,
}

impl Eq for Listing {}

impl Listing {
    pub(super) fn of(offered: &[Value]) -> Self {
        let (mut listing, mut names) = (Self::default(), HashSet::new());
        for tool in offered.iter().take(MOST_TOOLS) {
            match admit(tool) {
                Ok(tool) if names.insert(tool.name.clone()) => listing.tools.push(tool),
                Ok(tool) => listing.refused.push(format!("{:?} is listed twice", tool.name)),
                Err(why) => listing.refused.push(text::abridge(&why, 300).into()),
            }
        }
        listing.refused.truncate(MOST_REFUSALS);
        if offered.len() > MOST_TOOLS {
            listing.refused.push(format!("only the first {MOST_TOOLS} are taken"));
        }
        listing
    }
}

fn admit(tool: &Value) -> Result<ToolDefinition, String> {
    let mut tool = ToolDefinition::from_mcp(tool).map_err(|why| why.to_string())?;
    if tool.name.chars().count() > NAME_CHARS {
        return Err(format!("its name has more than {NAME_CHARS} characters"));
    }
    if tool.input_schema.to_string().len() > SCHEMA_BYTES {
        return Err(format!("the schema of {:?} is over {} KiB", tool.name, SCHEMA_BYTES >> 10));
    }
    tool.description = text::abridge(tool.description.trim(), DESCRIPTION_CHARS).into();
    Ok(tool)
}

/// Lets a process that has just started know the tools without asking.
#[derive(Serialize, Deserialize)]
pub(super) struct Cached {
    pub listing: Listing,
    pub stale_at: Timestamp,
}

impl Record for Cached {}

impl Cached {
    pub(super) async fn load(db: &Db, fingerprint: &str) -> Option<Self> {
        Some(optional(db.get::<Self>(&key(fingerprint))).await??.value)
    }

    pub(super) async fn save(&self, db: &Db, fingerprint: &str) {
        let saving = async {
            let (key, mut changes) = (key(fingerprint), Changes::default());
            let old = db.get::<Self>(&key).await?;
            changes.replace_until(key, self, old.as_ref(), db.clock().after(KEPT));
            // Whoever wins a race has a list as new as this one.
            db.try_commit(changes).await
        };
        optional(saving).await;
    }
}

fn key(fingerprint: &str) -> Key {
    Key::new(format!("mcp#{fingerprint}"), "tools")
}

async fn optional<T>(work: impl Future<Output = Result<T, DbError>>) -> Option<T> {
    let outcome = tokio::time::timeout(STORE_TIME, work).await.ok()?;
    outcome.inspect_err(|error| tracing::warn!(%error, "MCP tools are not cached")).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wrong_or_huge_tool_is_left_out_and_the_rest_are_bounded() {
        let listing = Listing::of(&[
            json!({"name": "long", "description": "息".repeat(50_000)}),
            json!({"name": "long"}),
            json!({"description": "nameless"}),
            json!({"name": "x".repeat(129)}),
            json!({"name": "huge", "inputSchema": {"description": "x".repeat(40_000)}}),
            json!({"name": "bare"}),
        ]);
        assert_eq!(listing.tools.iter().map(|it| &it.name).collect::<Vec<_>>(), ["long", "bare"]);
        assert!(listing.tools[0].description.chars().count() <= DESCRIPTION_CHARS + 1);
        assert_eq!(listing.refused.len(), 4);

        let many: Vec<_> = (0..600).map(|n| json!({"name": n.to_string()})).collect();
        let listing = Listing::of(&many);
        assert_eq!((listing.tools.len(), listing.refused.len()), (500, 1));
    }
}
