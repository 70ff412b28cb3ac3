//! The built-in tools, and those that come and go while the product runs.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use futures::future::join_all;

use super::{Registry, Skill};

/// A source of skills that can change, such as the installed ones or an MCP server's.
#[async_trait]
pub trait Catalog: Send + Sync {
    /// Asked before every turn, so it answers from memory when it can, and gives the same `Arc`
    /// for as long as nothing has changed.
    async fn offer(&self) -> Arc<Offer>;

    /// Waits briefly for skills that have never been offered and are on their way.
    async fn settle(&self) {}
}

#[derive(Default)]
pub struct Offer {
    pub skills: Vec<Skill>,
    /// What could not be loaded, and why.
    pub warnings: Vec<String>,
}

pub struct Toolbox {
    skills: Vec<Skill>,
    enabled: Vec<String>,
    builtin: Arc<Registry>,
    catalogs: Vec<Arc<dyn Catalog>>,
    latest: Mutex<Option<Assembly>>,
}

struct Assembly {
    offers: Vec<Arc<Offer>>,
    registry: Arc<Registry>,
}

impl Toolbox {
    /// Where names clash, `skills` come first and then `catalogs` in order.
    pub fn new(skills: Vec<Skill>, catalogs: Vec<Arc<dyn Catalog>>, enabled: &[String]) -> Self {
        let builtin = Arc::new(Registry::new(skills.clone(), enabled));
        Self { skills, enabled: enabled.to_vec(), builtin, catalogs, latest: Mutex::default() }
    }

    /// The enabled built-in tools, which need no waiting.
    pub fn builtin(&self) -> &Registry {
        &self.builtin
    }

    /// The built-in skills, enabled or not.
    pub fn builtin_skills(&self) -> &[Skill] {
        &self.skills
    }

    /// Like [`Self::current`], for a search or for a name that it lacked.
    pub async fn settled(&self) -> Arc<Registry> {
        join_all(self.catalogs.iter().map(|catalog| catalog.settle())).await;
        self.current().await
    }

    /// The tools for a call of `name` outside any turn. A built-in one that works alone wakes no catalog.
    pub async fn having(&self, name: &str) -> Arc<Registry> {
        let mut replaceable = self.skills.iter().filter(|skill| skill.replaceable);
        let may_yield = replaceable.any(|skill| skill.tool_names().any(|own| own == name));
        if !may_yield && !self.builtin.may_lack(name) && !self.builtin.delegates(name) {
            return self.builtin.clone();
        }
        let current = self.current().await;
        if current.may_lack(name) { self.settled().await } else { current }
    }

    /// Every enabled tool. A warning is logged when it first appears.
    pub async fn current(&self) -> Arc<Registry> {
        let offers = join_all(self.catalogs.iter().map(|catalog| catalog.offer())).await;
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(latest) = &*latest
            && latest.offers.iter().zip(&offers).all(|(old, new)| Arc::ptr_eq(old, new))
        {
            return latest.registry.clone();
        }
        let offered = offers.iter().flat_map(|offer| &offer.skills);
        let skills = self.skills.iter().chain(offered).cloned().collect();
        let warnings = offers.iter().flat_map(|offer| offer.warnings.iter().cloned());
        let registry = Arc::new(Registry::new(skills, &self.enabled).with_warnings(warnings));
        let known = latest.as_ref().map_or(&[][..], |latest| latest.registry.warnings());
        for warning in registry.warnings().iter().filter(|warning| !known.contains(warning)) {
            tracing::warn!("{warning}");
        }
        *latest = Some(Assembly { offers, registry: registry.clone() });
        registry
    }
}
