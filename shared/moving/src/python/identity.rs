//! Whose a Python chat is.

use xclaw_core::text::BadName;
use xclaw_core::{Namespace, OwnerId, Principal};

/// `administrator` is the namespace of the configured `web_auth_token`.
pub(super) fn owner(
    channel: &str,
    id: &str,
    group: bool,
    administrator: Option<&Namespace>,
) -> Result<OwnerId, BadName> {
    match (channel, id.split(':').collect::<Vec<_>>().as_slice()) {
        ("web", _) => web_owner(id, administrator),
        ("qq", ["qq", _, kind, openid]) => {
            Principal::platform("qq", *kind == "group").owner(openid)
        }
        // Early versions opened a chat for each message of a group.
        ("qq", [group, _]) => Principal::platform("qq", true).owner(group),
        // WeCom's user ids have no case, and its webhook lowers them.
        ("wecom", _) => Principal::platform(channel, group).owner(&id.to_ascii_lowercase()),
        _ => Principal::platform(channel, group).owner(id),
    }
}

fn web_owner(stored: &str, administrator: Option<&Namespace>) -> Result<OwnerId, BadName> {
    let (namespace, mut id) =
        Namespace::split(stored).map_or((None, stored), |(n, id)| (Some(n), id));
    // A client that sent the returned id back had it prefixed again.
    while let Some((_, bare)) =
        Namespace::split(id).filter(|(it, _)| Some(it) == namespace.as_ref())
    {
        id = bare;
    }
    match (OwnerId::of_mini_program_chat(id), namespace) {
        (Some(user), _) => user,
        (None, Some(user)) if Some(&user) != administrator => Principal::user(&user).owner(id),
        (None, _) => Principal::administrator().owner(id),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_chat_goes_to_the_owner_that_can_reach_it() {
        let (ours, theirs) = (Namespace::of_token("ours"), Namespace::of_token("theirs"));
        let (admin, platform) = (Principal::administrator, Principal::platform);
        let wxmp = || OwnerId::of_mini_program("o1").unwrap().principal().clone();
        for (channel, stored, group, principal, id) in [
            ("web", "lin".into(), false, admin(), "lin"),
            ("web", ours.qualify("lin"), false, admin(), "lin"),
            ("web", ours.qualify(&ours.qualify("lin")), false, admin(), "lin"),
            ("web", theirs.qualify("lin"), false, Principal::user(&theirs), "lin"),
            ("web", "wechat_mp_o1".into(), false, wxmp(), "o1"),
            ("web", ours.qualify("wechat_mp_o1"), false, wxmp(), "o1"),
            ("wechat_mp", "o1".into(), false, platform("wechat_mp", false), "o1"),
            ("wecom", "LinYi".into(), false, platform("wecom", false), "linyi"),
            ("feishu", "oc_1".into(), true, platform("feishu", true), "oc_1"),
            ("qq", "qq:main:c2c:A1".into(), false, platform("qq", false), "A1"),
            ("qq", "qq:main:group:G1".into(), false, platform("qq", true), "G1"),
            ("qq", "G1:m7".into(), false, platform("qq", true), "G1"),
        ] {
            assert_eq!(
                owner(channel, &stored, group, Some(&ours)),
                principal.owner(id),
                "{stored}"
            );
        }
    }
}
