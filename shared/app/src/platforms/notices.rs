//! What people on a chat platform are told without the model.

use xclaw_channels::Incoming;
use xclaw_core::OwnerId;
use xclaw_core::limits::MESSAGE_BYTES;

pub(super) const GREETING: &str = "我在。请直接提问，或发送 /help 查看用法。";
pub(super) const GIVEN_UP: &str = "这条消息多次处理均失败，已放弃。请稍后重新发送。";

pub(super) fn unsupported(kind: &str) -> String {
    format!("抱歉，我还看不懂{kind}消息，请用文字告诉我。")
}

pub(super) fn too_long() -> String {
    format!("这条消息超过了 {} KiB 的上限，请分几次发送。", MESSAGE_BYTES >> 10)
}

pub(super) fn over_budget(setting: &str) -> String {
    format!(
        "今天的 token 预算（`{setting}`）已用完，明天恢复。/quote、/portfolio 等快捷命令不受影响。"
    )
}

pub(super) fn not_allowed(message: &Incoming) -> String {
    let Incoming { channel, chat, sender, .. } = message;
    let (who, id, list) = match message.group {
        true => ("这个群", chat, "groups"),
        false => ("你", sender, "users"),
    };
    format!("{who}还没有使用权限。请管理员把 `{id}` 加入 `{channel}_allowed_{list}`。")
}

pub(super) fn identity(message: &Incoming, owner: &OwnerId) -> String {
    let Incoming { channel, chat, sender, .. } = message;
    let role = if owner.principal().is_administrator() { "管理员" } else { "普通用户" };
    let group = match message.group {
        true => format!(
            "\n群 id：`{chat}`，用于 `{channel}_allowed_groups`。管理员权限只在私聊中生效。"
        ),
        false => String::new(),
    };
    format!(
        "渠道：`{channel}`\n身份：{role}\n你的 id：`{sender}`，用于 `{channel}_allowed_users`；\
         在 `control_chat_ids` 中写作 `{channel}:{sender}`。{group}"
    )
}
