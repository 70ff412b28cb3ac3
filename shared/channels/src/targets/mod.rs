//! Push targets: group robots and notification services, which take messages and send none.

mod address;
mod errors;
mod own;
mod send;
mod settings;

use std::sync::Arc;

use url::Url;
use xclaw_core::db::{Db, DbError};
use xclaw_core::http::Http;
use xclaw_core::settings::{Reader, SettingsError};
use xclaw_core::{OwnerId, id};

use self::address::Address;
pub use self::address::Service;
pub use self::own::Refusal;
use self::settings::Configured;
use crate::outbox::Outbox;

const NAME_CHARS: usize = 20;

/// The operator's targets, and the way to each owner's. Clones share everything.
#[derive(Clone, Default)]
pub struct Targets {
    configured: Arc<[Configured]>,
    route: Route,
}

#[derive(Clone, Default)]
struct Route {
    http: Http,
    relay: Option<Url>,
}

/// A [`Sender`](crate::Sender) that never gives its key away.
pub struct Target {
    name: String,
    address: Address,
    is_own: bool,
    /// Names its outbox. What waits for a removed target must not go to a new one of the same name.
    lane: String,
    route: Route,
}

impl Targets {
    pub(crate) fn read(keys: &mut Reader, http: Http) -> Result<Self, SettingsError> {
        let route = Route { http, relay: keys.url("push_relay_url")? };
        Ok(Self { configured: settings::read(keys)?.into(), route })
    }

    /// What `owner` may send to: their own, then those of the operator's that have other names.
    pub async fn list(&self, db: &Db, owner: &OwnerId) -> Result<Vec<Target>, DbError> {
        let own = own::load(db, owner).await?.map(|list| list.value.targets).unwrap_or_default();
        let caller = owner.principal();
        let is_operator = caller.is_administrator() || caller.has_administrators_data();
        let offered = self
            .configured
            .iter()
            .filter(|it| (it.shared || is_operator) && !own.contains_key(&it.name))
            .map(|it| self.target(&it.name, &it.address, false));
        Ok(own
            .iter()
            .map(|(name, address)| self.target(name, address, true))
            .chain(offered)
            .collect())
    }

    /// The one of [`Self::list`] that is called `name`.
    pub async fn find(
        &self,
        db: &Db,
        owner: &OwnerId,
        name: &str,
    ) -> Result<Option<Target>, DbError> {
        Ok(self.list(db, owner).await?.into_iter().find(|target| target.name == name))
    }

    fn target(&self, name: &str, address: &Address, is_own: bool) -> Target {
        let lane = id::digest(&[name, &address.endpoint, &address.key]);
        let (address, route) = (address.clone(), self.route.clone());
        Target { name: name.into(), address, is_own, lane, route }
    }
}

impl Target {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn service(&self) -> Service {
        self.address.service
    }

    /// Whether the owner added it, and not the operator.
    pub fn is_own(&self) -> bool {
        self.is_own
    }

    /// The end of the key, for a target of the owner's own.
    pub fn masked_key(&self) -> Option<String> {
        self.is_own.then(|| self.address.masked())
    }

    /// Nobody writes back from a target, so a letter that is kept here is not offered again.
    pub fn outbox<'a>(&'a self, db: &'a Db, owner: &'a OwnerId) -> Outbox<'a> {
        Outbox::of_target(db, owner, &self.lane, self)
    }
}

fn is_name(name: &str) -> bool {
    (1..=NAME_CHARS).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}
