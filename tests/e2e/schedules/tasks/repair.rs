//! Bringing the schedules into line with the stored tasks.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use xclaw_app::{App, Config};
use xclaw_core::Clock;
use xclaw_core::db::Changes;
use xclaw_core::ports::{Expect, Ports, Schedule, Scheduler, SchedulerError};
use xclaw_core::repo::tasks::{self, Task, Trigger};
use xclaw_core::settings::Sources;

use super::{Desk, reminder};
use crate::{assert_has, product};

#[tokio::test]
async fn repair_schedules_what_is_stored_passes_over_bad_tasks_and_prunes_orphans() {
    let product = product().await;
    let desk = Desk::open(&product).await;
    let (db, now) = (desk.hosted.app.db(), desk.clock.now());
    desk.add(reminder("0 9 * * *")).await;
    let damaged = tasks::get(db, &desk.owner, 1).await.unwrap().unwrap().key().clone();
    let not_a_task = xclaw_channels::outbox::Delivery::Waiting;
    db.commit(Changes::default().put(damaged, &not_a_task, Expect::Anything).clone())
        .await
        .unwrap();
    let cron = |cron: &str| Trigger::Cron {
        expression: cron.into(),
        zone: "UTC".into(),
        trading_days: None,
    };
    // The last is a one-off whose firing came before it was stored.
    for trigger in [cron("每天"), cron("0 1 * * *"), Trigger::Once { at: now }] {
        let mut changes = Changes::default();
        let task = Task { needs_scheduling: true, ..Task::new("旧", "旧", trigger, "main", now) };
        tasks::add(db, &mut changes, &desk.owner, task).await.unwrap();
        db.commit(changes).await.unwrap();
    }
    desk.hosted.app.jobs().repair_tasks().await.unwrap();
    assert_eq!(desk.schedules().await, 2);
    desk.reach("09-30 09:00").await;
    assert_eq!(
        [desk.story(3).await, desk.story(4).await],
        ["Active [Delivered]", "Completed [Delivered]"]
    );
    desk.hosted.app.jobs().repair_tasks().await.unwrap();
    assert_eq!(desk.schedules().await, 1);
    assert_has(desk.tool("list_scheduled_tasks", json!({})).await.text, "不会运行");
}

/// Has task 1 resumed just before any removal.
struct Crossed(Arc<Desk>);

#[async_trait::async_trait]
impl Scheduler for Crossed {
    async fn put(&self, schedule: &Schedule) -> Result<(), SchedulerError> {
        self.0.hosted.ports.scheduler.put(schedule).await
    }

    async fn remove(&self, name: &str) -> Result<(), SchedulerError> {
        assert!(self.0.tool("resume_scheduled_task", json!({ "task_id": 1 })).await.ok);
        self.0.hosted.ports.scheduler.remove(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        self.0.hosted.ports.scheduler.list(prefix).await
    }
}

#[tokio::test]
async fn a_task_that_is_resumed_during_a_repair_keeps_its_schedule() {
    let product = product().await;
    let desk = Arc::new(Desk::open(&product).await);
    desk.add(reminder("0 9 * * *")).await;
    // A pause that failed to remove the schedule.
    let db = desk.hosted.app.db();
    let mut task = tasks::get(db, &desk.owner, 1).await.unwrap().unwrap();
    task.value.status = tasks::Status::Paused;
    db.commit(Changes::default().replace(&task).clone()).await.unwrap();
    desk.reach("09-30 08:30").await;

    let ports = Ports { scheduler: Arc::new(Crossed(desk.clone())), ..desk.hosted.ports.clone() };
    let config = Config::read(&Sources::default().with_values("the test", product.settings()));
    App::new(config.unwrap(), ports, desk.clock.clone()).jobs().repair_tasks().await.unwrap();
    desk.reach("09-30 09:00").await;
    assert_eq!(desk.story(1).await, "Active [Delivered]");
}
