//! The tools of the servers in `mcp_servers`.

mod child;
mod connection;
mod listing;
mod plain;
mod remote;
mod result;
mod tool;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use futures::future::join_all;
use xclaw_agent::{Catalog, Offer};
use xclaw_core::Redactor;
use xclaw_core::db::Db;

use self::listing::Listing;
use self::remote::Remote;
use crate::McpSettings;

/// Dropping it ends the programs that it started.
pub struct Servers {
    remotes: Vec<Arc<Remote>>,
    latest: Mutex<Assembly>,
}

#[derive(Default)]
struct Assembly {
    listings: Vec<Option<Arc<Listing>>>,
    offer: Arc<Offer>,
}

/// What is known of one server.
#[derive(Debug)]
#[non_exhaustive]
pub struct Health {
    pub name: String,
    /// How many tools it had when it last answered.
    pub tools: Option<usize>,
    /// Why this process's last attempt to list them failed.
    pub fault: Option<String>,
    /// Whether an attempt is under way.
    pub busy: bool,
}

impl Servers {
    /// Nothing is read, started or connected yet.
    pub fn new(settings: &McpSettings, db: &Db, redactor: &Redactor) -> Arc<Self> {
        let specs = settings.servers.iter().cloned();
        let remotes = specs.map(|spec| Remote::new(spec, db.clone(), redactor.clone())).collect();
        Arc::new(Self { remotes, latest: Mutex::default() })
    }

    /// Asks every server for its tools, however fresh its list, and waits for the answers.
    pub async fn refresh(&self) {
        join_all(self.remotes.iter().map(Remote::refresh)).await;
    }

    /// It calls no server.
    pub async fn health(&self) -> Vec<Health> {
        join_all(self.remotes.iter().map(|remote| remote.health())).await
    }

    /// Ends the programs. From now on the lists stay as they are, and calls fail.
    pub fn close(&self) {
        self.remotes.iter().for_each(|remote| remote.close());
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.close();
    }
}

#[async_trait]
impl Catalog for Servers {
    async fn offer(&self) -> Arc<Offer> {
        let listings = join_all(self.remotes.iter().map(Remote::listing)).await;
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        // An unchanged list keeps its `Arc`, which makes this a comparison of pointers.
        if latest.listings != listings {
            let mut offer = Offer::default();
            let mut holders: HashMap<&str, usize> = HashMap::new();
            for tool in listings.iter().flatten().flat_map(|listing| &listing.tools) {
                *holders.entry(&tool.name).or_default() += 1;
            }
            let is_shared = |name: &str| holders.get(name).is_some_and(|count| *count > 1);
            for (remote, listing) in self.remotes.iter().zip(&listings) {
                let Some(listing) = listing else { continue };
                let name = &remote.spec.name;
                let warning =
                    |why| format!("MCP server `{name}` has a tool that is left out: {why}");
                offer.warnings.extend(listing.refused.iter().map(warning));
                offer.skills.push(tool::skill(remote, listing, is_shared));
            }
            *latest = Assembly { listings, offer: offer.into() };
        }
        latest.offer.clone()
    }

    async fn settle(&self) {
        join_all(self.remotes.iter().map(|remote| remote.settle())).await;
    }
}
