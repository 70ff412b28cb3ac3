//! The targets that an owner has added, kept as one record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::owners;
use xclaw_core::{Area, OwnerId};

use super::{Address, NAME_CHARS, Target, Targets, is_name};

const MOST_TARGETS: usize = 10;

/// Why nothing was added, in words for the owner. None repeats what they typed, which may be a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("推送目标只能在私聊中添加。如果地址或密钥已经发在群里，请到对应的服务里重置它。")]
    InGroup,
    #[error("名称须为 1 到 {NAME_CHARS} 个汉字、字母、数字、- 或 _。")]
    BadName,
    #[error(
        "认不出这个地址。请粘贴飞书、企业微信或钉钉群机器人的完整 https 地址，或 Server酱、PushPlus、Bark \
         的 key。自建的服务须由管理员写进 push_targets。"
    )]
    UnknownService,
    #[error("只有飞书和钉钉的群机器人使用签名密钥，且最长 256 个字符。")]
    BadSecret,
    #[error("已有同名的推送目标，请换个名称，或先移除它。")]
    NameTaken,
    #[error("推送目标已达 {MOST_TARGETS} 个的上限，请先移除不用的。")]
    Full,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct List {
    pub targets: BTreeMap<String, Address>,
}

impl Record for List {}

impl Targets {
    /// `pasted` is a URL or a key, and `secret` what a robot signs with. Repeating it changes nothing.
    pub async fn add(
        &self,
        db: &Db,
        owner: &OwnerId,
        name: &str,
        pasted: &str,
        secret: Option<&str>,
    ) -> Result<Result<Target, Refusal>, DbError> {
        let address = match check(owner, name, pasted, secret) {
            Ok(address) => address,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let added = self.target(name, &address, true);
        loop {
            let old = load(db, owner).await?;
            let expect = old.as_ref().map_or(Expect::Absent, Stored::unchanged);
            let mut list = old.map(|old| old.value).unwrap_or_default();
            match list.targets.insert(name.into(), address.clone()) {
                Some(same) if same == address => return Ok(Ok(added)),
                Some(_) => return Ok(Err(Refusal::NameTaken)),
                None if list.targets.len() > MOST_TARGETS => return Ok(Err(Refusal::Full)),
                None => {}
            }
            let mut changes = Changes::default();
            changes.put(key(owner), &list, expect);
            owners::ensure_registered(db, &mut changes, owner).await?;
            if db.try_commit(changes).await? {
                return Ok(Ok(added));
            }
        }
    }

    /// Returns whether `owner` had a target of their own called `name`.
    pub async fn remove(&self, db: &Db, owner: &OwnerId, name: &str) -> Result<bool, DbError> {
        loop {
            let Some(mut list) = load(db, owner).await? else { return Ok(false) };
            if list.value.targets.remove(name).is_none() {
                return Ok(false);
            }
            let mut changes = Changes::default();
            // An empty list would still count as data, and stand in the way of `/link`.
            match list.value.targets.is_empty() {
                true => changes.remove(&list),
                false => changes.replace(&list),
            };
            if db.try_commit(changes).await? {
                return Ok(true);
            }
        }
    }
}

fn check(
    owner: &OwnerId,
    name: &str,
    pasted: &str,
    secret: Option<&str>,
) -> Result<Address, Refusal> {
    if owner.principal().is_group() {
        return Err(Refusal::InGroup);
    }
    if !is_name(name) {
        return Err(Refusal::BadName);
    }
    let address = Address::recognise(pasted).ok_or(Refusal::UnknownService)?;
    address.signed_with(secret).ok_or(Refusal::BadSecret)
}

pub(super) async fn load(db: &Db, owner: &OwnerId) -> Result<Option<Stored<List>>, DbError> {
    db.get(&key(owner)).await
}

fn key(owner: &OwnerId) -> Key {
    Key::new(owner.area(Area::Targets), "list")
}
