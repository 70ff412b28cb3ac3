//! The `memory` skill.

mod facts;
mod notes;
mod search;

use serde_json::{Value, json};
use xclaw_agent::{Skill, ToolError};
use xclaw_memory::{Memory, Refusal};

pub(crate) fn skill() -> Skill {
    Skill::new("memory")
        .with(facts::Add)
        .with(facts::Read)
        .with(facts::Change)
        .with(facts::Forget)
        .with(notes::Read)
        .with(notes::Write)
        .with(search::Memories)
        .with(search::Conversations)
}

fn refused(refusal: Refusal) -> ToolError {
    ToolError::new(refusal.to_string())
}

fn lines<'a>(memories: impl IntoIterator<Item = &'a Memory>) -> String {
    memories.into_iter().map(|memory| format!("\n{}{}", memory.label(), memory.content)).collect()
}

fn row(memory: &Memory) -> Value {
    json!({
        "id": memory.id,
        "content": memory.content,
        "category": memory.category,
        "confidence": memory.confidence,
        "updated_at": format!("{:.0}", memory.at),
        "superseded_by": memory.superseded_by,
    })
}
