//! Reports that are asked for in one process and made in another.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use xclaw_agent::{ToolContext, ToolError};
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::ports::Expect;
use xclaw_core::repo::owners;

use super::scope::{Scope, Wanted};
use super::shelf::{Report, id_of, key};
use crate::Research;

const KEPT: Duration = Duration::from_secs(24 * 3600);

/// A queue message. What is wanted stays in the store, so deleting the owner withdraws it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename = "report_order")]
pub struct Order {
    /// Of the report to be.
    pub report: u64,
    pub call: String,
    speaker: OwnerId,
}

#[derive(Serialize, Deserialize)]
struct Placed {
    wanted: Wanted,
    failure: Option<String>,
}

impl Record for Placed {}

pub enum Standing {
    Ready(Box<Report>),
    Pending,
    /// Why, in words for the user.
    Failed(String),
}

impl Research {
    /// Refuses at once what cannot become a report. The caller queues the order.
    pub async fn order_report(
        &self,
        context: &ToolContext,
        wanted: Wanted,
    ) -> Result<Order, ToolError> {
        Scope::load(context, &wanted).await?;
        let (db, id, mut changes) = (&self.0.db, id_of(context), Changes::default());
        let (key, placed) = (key(&context.owner, "order", id), Placed { wanted, failure: None });
        changes.put_until(key, &placed, Expect::Absent, db.clock().after(KEPT));
        owners::ensure_registered(db, &mut changes, &context.owner).await?;
        // A conflict is the same request made again.
        db.try_commit(changes).await?;
        let speaker = context.speaker.clone().without_rights();
        Ok(Order { report: id, call: context.call.clone(), speaker })
    }

    /// It is safe to repeat, and to drop half way.
    pub async fn fill_order(&self, order: &Order) -> Result<(), DbError> {
        let db = &self.0.db;
        let mut context = ToolContext::of(order.speaker.clone(), db.clone()).await?;
        context.call.clone_from(&order.call);
        let placed = db.get::<Placed>(&key(&context.owner, "order", order.report)).await?;
        let Some(placed) = placed.filter(|it| it.value.failure.is_none()) else {
            return Ok(());
        };
        let mut changes = Changes::default();
        match self.make_report(&context, &placed.value.wanted).await {
            Ok(_) => changes.remove(&placed),
            Err(error) => {
                let failed = Placed { wanted: Wanted::default(), failure: Some(error.text) };
                let (key, expires) = (placed.key().clone(), db.clock().after(KEPT));
                changes.replace_until(key, &failed, Some(&placed), expires)
            }
        };
        db.try_commit(changes).await.map(drop)
    }

    /// `None` when `owner` has no such report, and none on order.
    pub async fn standing(&self, owner: &OwnerId, id: u64) -> Result<Option<Standing>, DbError> {
        // The order goes after its report has come, so in this sequence one of them is seen.
        let placed = self.0.db.get::<Placed>(&key(owner, "order", id)).await?;
        Ok(match self.report(owner, id).await? {
            Some(report) => Some(Standing::Ready(Box::new(report))),
            None => placed.map(|it| it.value.failure.map_or(Standing::Pending, Standing::Failed)),
        })
    }
}
