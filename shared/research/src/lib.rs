//! The team of analysts, their strategies and reports, and the record of their calls.
//!
//! Code gathers the evidence, fills in every market figure and checks every level. The model judges.

mod benchmark;
mod call;
mod dossier;
mod record;
pub mod reports;
mod sizing;
mod strategies;
mod team;
mod template;

// Unit tests share the integration tests' rig, which names this crate.
#[cfg(test)]
extern crate self as xclaw_research;
#[cfg(test)]
#[path = "../tests/research/rig.rs"]
mod rig;

use std::sync::Arc;

use xclaw_agent::{Agency, Skill};
use xclaw_core::Settings;
use xclaw_core::db::Db;
use xclaw_core::ports::Blobs;
use xclaw_market::MarketData;

/// Clones share everything.
#[derive(Clone)]
pub struct Research(Arc<Parts>);

/// What [`Research`] is made of.
pub struct Parts {
    pub db: Db,
    /// Where strategies can be uploaded.
    pub blobs: Arc<dyn Blobs>,
    pub market: Arc<MarketData>,
    /// With the analysts' model.
    pub agency: Agency,
    pub settings: Settings,
}

impl Research {
    pub fn new(parts: Parts) -> Self {
        Self(Arc::new(parts))
    }

    /// Its tools, which belong to the `investment` skill.
    pub fn skill(&self) -> Skill {
        dossier::offer(Skill::new("investment"), self)
            .with(team::StockAnalysis(self.clone()))
            .with(record::TrackRecord(self.clone()))
            .with(reports::InvestmentReport(self.clone()))
            .with(strategies::StrategyScan(self.clone()))
    }
}
