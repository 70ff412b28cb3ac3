//! The platforms' modules against their stand-ins, with a real store and queue and no model.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod feishu;
mod outbox;
mod rig;
mod targets;
mod wechat_mp;
mod wecom;
mod wx;
