//! The tokens of the mini-program's users. Only their hashes are stored.
//!
//! A token names its user, so that its record can lie with that user's data and be deleted with it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::db::{Changes, Db, DbError, Record};
use crate::ports::{Expect, Key};
use crate::{OwnerId, id};

pub const TOKEN_LASTS: Duration = Duration::from_secs(7 * 24 * 3600);
const PREFIX: &str = "wxmp.";

#[derive(Serialize, Deserialize)]
struct Login {}

impl Record for Login {}

/// Makes a token for `user` out of `random`, which is an [`id::token`].
pub async fn grant(db: &Db, user: &OwnerId, random: &str) -> Result<String, DbError> {
    let token = format!("{PREFIX}{random}.{}", user.id());
    let mut changes = Changes::default();
    changes.put_until(key(user, &token), &Login {}, Expect::Absent, db.clock().after(TOKEN_LASTS));
    db.commit(changes).await?;
    Ok(token)
}

/// Whether `token` has the form of one, valid or not.
pub fn is_token(token: &str) -> bool {
    token.starts_with(PREFIX)
}

/// Whose token this is, while it lasts.
pub async fn holder(db: &Db, token: &str) -> Result<Option<OwnerId>, DbError> {
    let named = token.strip_prefix(PREFIX).and_then(|rest| rest.split_once('.'));
    let Some(Ok(user)) = named.map(|(_, openid)| OwnerId::of_mini_program(openid)) else {
        return Ok(None);
    };
    Ok(db.get::<Login>(&key(&user, token)).await?.map(|_| user))
}

/// Ends every token of `owner`'s.
pub async fn forget(db: &Db, owner: &OwnerId) -> Result<(), DbError> {
    db.purge(&partition(owner)).await
}

fn key(user: &OwnerId, token: &str) -> Key {
    Key::new(partition(user), id::digest(&[token]))
}

fn partition(owner: &OwnerId) -> String {
    format!("logins#{}", owner.key())
}
