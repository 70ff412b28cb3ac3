//! The users of multi-user mode. Of their tokens, only hashes are stored.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::db::{Changes, Db, DbError, Record, Stored};
use crate::ports::{Expect, Key, Query};
use crate::{Namespace, Secret, id};

const PARTITION: &str = "users";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct User {
    pub name: String,
    /// That of the first token, so that a later one keeps the user's data and chat ids.
    pub namespace: Namespace,
    pub created_at: Timestamp,
    token_hash: Option<String>,
}

impl Record for User {}

impl User {
    pub fn is_revoked(&self) -> bool {
        self.token_hash.is_none()
    }
}

#[derive(Serialize, Deserialize)]
struct Grant {
    namespace: Namespace,
}

impl Record for Grant {}

/// Gives `token` to a new or revoked user. `None` means that the user has one already.
pub async fn add(db: &Db, name: &str, token: &Secret) -> Result<Option<User>, DbError> {
    loop {
        let old = find(db, name).await?;
        let mut user = match &old {
            Some(old) if !old.value.is_revoked() => return Ok(None),
            Some(old) => old.value.clone(),
            None => {
                let namespace = Namespace::of_token(token.expose());
                User {
                    name: name.into(),
                    namespace,
                    created_at: db.clock().now(),
                    token_hash: None,
                }
            }
        };
        let hash = hash(token.expose());
        let mut changes = Changes::default();
        changes.put(grant_key(&hash), &Grant { namespace: user.namespace.clone() }, Expect::Absent);
        user.token_hash = Some(hash);
        changes.put(user_key(name), &user, old.as_ref().map_or(Expect::Absent, Stored::unchanged));
        if db.try_commit(changes).await? {
            return Ok(Some(user));
        }
    }
}

/// Ends a user's token, and keeps their data. Returns whether there is such a user.
pub async fn revoke(db: &Db, name: &str) -> Result<bool, DbError> {
    loop {
        let Some(mut user) = find(db, name).await? else { return Ok(false) };
        let Some(hash) = user.value.token_hash.take() else { return Ok(true) };
        let mut changes = Changes::default();
        changes.replace(&user).delete(grant_key(&hash), Expect::Anything);
        if db.try_commit(changes).await? {
            return Ok(true);
        }
    }
}

/// In order of name.
pub async fn list(db: &Db) -> Result<Vec<User>, DbError> {
    let stored = db.query::<User>(Query::new(PARTITION, "name#")).await?;
    let mut users: Vec<_> = stored.into_iter().map(|user| user.value).collect();
    users.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(users)
}

/// Whose token this is. Nothing is cached, so revoking takes effect at the next request.
pub async fn holder(db: &Db, token: &str) -> Result<Option<Namespace>, DbError> {
    Ok(db.get::<Grant>(&grant_key(&hash(token))).await?.map(|grant| grant.value.namespace))
}

async fn find(db: &Db, name: &str) -> Result<Option<Stored<User>>, DbError> {
    db.get(&user_key(name)).await
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

fn user_key(name: &str) -> Key {
    Key::new(PARTITION, format!("name#{}", id::digest(&[name])))
}

fn grant_key(hash: &str) -> Key {
    Key::new(PARTITION, format!("token#{hash}"))
}
