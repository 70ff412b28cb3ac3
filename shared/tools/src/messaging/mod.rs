//! Tools that send something to the person.

mod message;

use xclaw_agent::Skill;
use xclaw_channels::Channels;

/// The tools that reach people through `channels`.
pub fn messaging(channels: Channels) -> Skill {
    Skill::new("messaging").with(message::Message(channels))
}
