//! The platforms' modules against their stand-ins, with a real store and queue and no model.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod dingtalk;
mod feishu;
mod outbox;
mod qq;
mod references;
mod replay;
mod rig;
mod targets;
mod wechat_mp;
mod wecom;
