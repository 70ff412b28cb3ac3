//! A chat's scheduled tasks.

use xclaw_agent::TurnRequest;
use xclaw_core::db::Changes;
use xclaw_core::repo::tasks::{self, Status, Task, Trigger};

use super::source::Row;
use super::{Added, Chat, ImportError, cron};

impl Chat<'_> {
    pub(super) async fn task(&self, row: &Row, added: &mut Added) -> Result<(), ImportError> {
        let (part, name) = (format!("task {}", row.text("id")), row.text("description"));
        let add = self.once(&part, async |progress| {
            let mut changes = Changes::default();
            let mut doubt = |text: String| progress.doubts.push(format!("task \"{name}\" {text}"));
            let task = match self.read_task(row) {
                Ok(task) => task,
                Err(why) => {
                    doubt(format!("was not imported: {why}"));
                    return Ok((changes, 0));
                }
            };
            if tasks::add(self.db, &mut changes, &self.home, task.clone()).await?.is_none() {
                doubt(format!("was not imported: an owner may have {} tasks", tasks::MOST));
                return Ok((changes, 0));
            }
            match (task.status, &task.trigger) {
                (Status::Active, Trigger::Cron { expression, .. }) if cron::numbers_weekdays(expression) => {
                    doubt(format!("has \"{expression}\", in which 1 is now Monday; the Python XClaw took it for Tuesday"));
                }
                (Status::Missed, _) if row.text("status") != "missed" => {
                    doubt("was due in the past, and is marked as missed".into());
                }
                _ => {}
            }
            Ok((changes, 1))
        });
        added.tasks += add.await?;
        Ok(())
    }

    fn read_task(&self, row: &Row) -> Result<Task, String> {
        let zone = &self.settings.timezone;
        let trigger = match (row.filled("cron_expression"), row.time_in("next_run_at", zone)) {
            (Some(typed), _) => Trigger::Cron {
                expression: cron::tidy(typed)
                    .ok_or_else(|| format!("\"{typed}\" is not a valid cron"))?,
                zone: zone.iana_name().unwrap_or("UTC").into(),
                trading_days: None,
            },
            (None, Some(at)) => Trigger::Once { at },
            (None, None) => return Err("it has neither a cron nor a time".into()),
        };
        let is_past = matches!(trigger, Trigger::Once { at } if at <= self.db.clock().now());
        let status = match row.text("status") {
            "active" | "" if !is_past => Status::Active,
            "active" | "" | "missed" => Status::Missed,
            "cancelled" => Status::Cancelled,
            "completed" => Status::Completed,
            other => return Err(format!("its status \"{other}\" is unknown")),
        };
        Ok(Task {
            id: 0,
            description: row.text("description").into(),
            prompt: row.text("prompt").into(),
            trigger,
            status,
            conversation: TurnRequest::MAIN_CONVERSATION.into(),
            needs_scheduling: status == Status::Active,
            created_at: self.time_of(row, "created_at"),
        })
    }
}
