//! Tools that send something to the person.

mod message;
mod push_target;

use xclaw_agent::Skill;
use xclaw_channels::Channels;

/// The tools that reach people through `channels`.
pub fn messaging(channels: Channels) -> Skill {
    let targets = push_target::PushTarget(channels.targets().clone());
    Skill::new("messaging").with(message::Message(channels)).with(targets)
}
