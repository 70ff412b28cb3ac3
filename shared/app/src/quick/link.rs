//! `/link` and `/unlink`.

use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError};
use xclaw_core::repo::links::{self, Joining};

const NOT_IN_GROUPS: &str = "关联只能在私聊中进行；在群里发出的关联码已作废。";

/// With no code it makes one, and with a code it joins the identity that made it.
pub(super) async fn link(db: &Db, speaker: &OwnerId, code: &str) -> Result<String, DbError> {
    if code.is_empty() {
        let Some(code) = links::offer(db, speaker).await? else { return Ok(NOT_IN_GROUPS.into()) };
        let minutes = links::CODE_LASTS.as_secs() / 60;
        return Ok(format!(
            "请在 {minutes} 分钟内，用你的另一个身份私聊发送：\n\n/link {code}\n\n\
             之后它将使用这里的持仓、自选和记忆。关联码只能用一次，不要发给别人。"
        ));
    }
    let reply = match links::join(db, speaker, code).await? {
        Joining::Joined => {
            "已关联：这里现在与生成关联码的身份共用持仓、自选和记忆。如果关联码不是你本人生成的，请立即发送 /unlink。"
        }
        Joining::InGroup => NOT_IN_GROUPS,
        Joining::NoSuchCode => "关联码不对、已用过或已过期。请在有数据的那一边重新发送 /link。",
        Joining::Same => "这两个身份已经是同一份数据，不需要关联。",
        Joining::InUse => {
            "没有关联：这里已有自己的持仓、自选、记忆或关联，关联后会看不到它们。请改在这里发送 /link，再到另一边输入关联码。"
        }
    };
    Ok(reply.into())
}

pub(super) async fn unlink(db: &Db, speaker: &OwnerId) -> Result<String, DbError> {
    Ok(match links::forget(db, speaker).await? {
        0 => "这个身份没有任何关联。".into(),
        count => format!("已解除 {count} 个关联。数据留在生成关联码的那一边。"),
    })
}
