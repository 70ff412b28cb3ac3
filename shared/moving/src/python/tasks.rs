//! A chat's scheduled tasks.

use xclaw_agent::TurnRequest;
use xclaw_core::Cron;
use xclaw_core::db::Changes;
use xclaw_core::repo::tasks::{self, Status, Task, Trigger};

use super::source::Row;
use super::{Added, Chat, ImportError};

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
                (Status::Active, Trigger::Cron { expression, .. }) if numbers_weekdays(expression) => {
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
                expression: typed
                    .parse::<Cron>()
                    .map_err(|_| format!("\"{typed}\" is not a valid cron"))?
                    .to_string(),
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
        let (description, prompt) = (row.text("description"), row.text("prompt"));
        let created_at = self.time_of(row, "created_at");
        let task =
            Task::new(description, prompt, trigger, TurnRequest::MAIN_CONVERSATION, created_at);
        Ok(Task { status, needs_scheduling: status == Status::Active, ..task })
    }
}

/// Whether it has weekdays as numbers, which the Python XClaw counted from Monday.
fn numbers_weekdays(cron: &str) -> bool {
    cron.rsplit(' ').next().is_some_and(|field| field.contains(|c: char| c.is_ascii_digit()))
}
