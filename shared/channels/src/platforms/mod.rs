//! One module for each platform.

mod dingtalk;
mod feishu;
mod qq;
mod wechat_mp;
mod wecom;
mod wx;

use xclaw_core::settings::SettingsError;

use crate::platform::Platform;
use crate::setup::Setup;

type Read = fn(&mut Setup) -> Result<Box<dyn Platform>, SettingsError>;

/// A name starts its platform's settings and ends its webhook's path.
pub(crate) const ALL: &[(&str, Read)] = &[
    ("dingtalk", dingtalk::read),
    ("feishu", feishu::read),
    ("qq", qq::read),
    ("wecom", wecom::read),
    ("wechat_mp", wechat_mp::read),
];
