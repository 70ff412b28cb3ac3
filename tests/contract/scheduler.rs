//! The scheduler. On AWS, what is due is what `infra/dev` would fire from moto's records.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::tz::{TimeZone, offset};
use jiff::{Timestamp, ToSpan};
use serde_json::json;
use xclaw_aws::Aws;
use xclaw_core::Clock;
use xclaw_core::ports::{Expect, Firing, Function, Key, Query, Schedule, Timing, Write};
use xclaw_testkit::TestClock;
use xclaw_testkit::aws::AwsPeers;

use crate::Backend;

const DAY: Duration = Duration::from_secs(86_400);

pub(crate) fn schedule(name: &str, timing: Timing) -> Schedule {
    let subject = format!("茅台 \"{name}\"");
    Schedule { name: name.into(), timing, function: Function::ScheduledTask, subject }
}

fn cron(rule: &str) -> Timing {
    Timing::Cron(rule.parse().unwrap(), TimeZone::get("Asia/Shanghai").unwrap())
}

async fn names(on: &Backend, prefix: &str) -> Vec<String> {
    let listed = on.elsewhere.scheduler.list(prefix).await.unwrap();
    let mut names: Vec<_> = listed.into_iter().map(|(name, _)| name).collect();
    names.sort();
    names
}

async fn schedules_are_replaced_listed_by_prefix_and_removed(on: Backend) {
    let scheduler = &on.ports.scheduler;
    let longest = format!("task-{}", "9".repeat(59));
    for name in ["task-1", "brief-cn", &longest, "task-1"] {
        scheduler.put(&schedule(name, cron("0 9 * * 1-5"))).await.unwrap();
    }
    scheduler.put(&schedule("task-1", Timing::Once(on.in_seconds(60)))).await.unwrap();
    assert_eq!(names(&on, "task-").await, ["task-1", &longest]);
    for _ in 0..2 {
        scheduler.remove("task-1").await.unwrap();
    }
    assert_eq!(names(&on, "").await, ["brief-cn", &longest]);
}

async fn what_eventbridge_would_refuse_is_refused_and_not_stored(on: Backend) {
    let nameless = Timing::Cron("0 9 * * *".parse().unwrap(), TimeZone::fixed(offset(8)));
    let bad_names =
        ["", "任务", "a b", "a/b", &"a".repeat(65)].map(|name| schedule(name, cron("0 9 * * *")));
    for bad in bad_names.into_iter().chain([schedule("task-1", nameless)]) {
        assert!(on.ports.scheduler.put(&bad).await.is_err(), "{bad:?}");
    }
    assert!(names(&on, "").await.is_empty());
}

async fn two_processes_may_put_one_schedule_at_once(on: Backend) {
    let same = schedule("alerts-cn", cron("* 9-15 * * 1-5"));
    let outcomes = join_all((0..4).map(|turn| on.process(turn).scheduler.put(&same))).await;
    assert_eq!(outcomes, vec![Ok(()); 4]);
    assert_eq!(names(&on, "").await, ["alerts-cn"]);
}

async fn a_firing_is_due_until_fired_and_only_the_latest_missed_one_comes(on: Backend) {
    let scheduler = &on.ports.scheduler;
    let (daily, soon) = (schedule("daily", cron("0 8 * * *")), on.in_seconds(90));
    scheduler.put(&daily).await.unwrap();
    scheduler.put(&schedule("once", Timing::Once(soon))).await.unwrap();
    assert_eq!(scheduler.due().await.unwrap(), []);

    on.clock.advance(3 * DAY);
    scheduler.put(&daily).await.unwrap();
    let midnight = Timestamp::from_second(on.clock.now().as_second() / 86_400 * 86_400).unwrap();
    let firing = |name: &str, at| {
        let Schedule { function, name, subject, .. } = schedule(name, Timing::Once(at));
        Firing { function, name, subject, at }
    };
    let wanted = [firing("daily", midnight), firing("once", soon)];
    for _ in 0..2 {
        let mut due = scheduler.due().await.unwrap();
        due.sort_by_key(|firing| firing.name.clone());
        assert_eq!(due, wanted);
    }
    for firing in &wanted {
        scheduler.fired(firing).await.unwrap();
    }
    assert_eq!(scheduler.due().await.unwrap(), []);
    assert_eq!(names(&on, "").await, ["daily"]);
    on.clock.advance(DAY);
    assert_eq!(scheduler.due().await.unwrap(), [firing("daily", midnight + 24.hours())]);
}

on_both![
    schedules_are_replaced_listed_by_prefix_and_removed,
    what_eventbridge_would_refuse_is_refused_and_not_stored,
    two_processes_may_put_one_schedule_at_once,
];

#[tokio::test]
async fn what_is_due_on_sqlite() {
    a_firing_is_due_until_fired_and_only_the_latest_missed_one_comes(Backend::sqlite()).await;
}

#[tokio::test]
async fn an_unreadable_record_stops_no_other_schedule_and_can_be_put_anew() {
    let on = Backend::sqlite();
    let (scheduler, store) = (&on.ports.scheduler, &on.ports.store);
    let all = ["a", "b", "c"].map(|name| schedule(name, cron("0 8 * * *")));
    for schedule in &all {
        scheduler.put(schedule).await.unwrap();
    }
    let soonest = store.query(&Query::new("schedules", "due#")).await.unwrap().items.remove(0);
    for key in [soonest.key, Key::new("schedules", "name#b")] {
        let write = Write { key, ..crate::backend::put("", "{}", 7, Expect::Anything) };
        store.write(&[write]).await.unwrap();
    }
    let next_day = async || {
        on.clock.advance(DAY);
        let due = scheduler.due().await.unwrap();
        for firing in &due {
            scheduler.fired(firing).await.unwrap();
        }
        assert_eq!(scheduler.due().await.unwrap(), []);
        Vec::from_iter(due.into_iter().map(|firing| firing.name))
    };
    assert_eq!(next_day().await, ["a", "c"]);
    assert_eq!(names(&on, "").await, ["a", "c"]);
    scheduler.put(&all[1]).await.unwrap();
    assert_eq!(next_day().await, ["a", "b", "c"]);
}

#[tokio::test]
async fn what_is_due_on_moto() {
    let Some((peers, mut on)) = AwsPeers::from_env().zip(Backend::aws().await) else { return };
    // moto stamps a schedule with the real time.
    on.clock = TestClock::at(&Timestamp::now().to_string());
    let (aws, stack) = (Aws::emulated(&peers.dynamodb, &peers.moto), peers.create().await);
    on.ports.scheduler = aws.played_scheduler(&stack.storage, on.clock.clone()).await.unwrap();
    on.elsewhere.scheduler = Arc::clone(&on.ports.scheduler);
    a_firing_is_due_until_fired_and_only_the_latest_missed_one_comes(on).await;
}

#[tokio::test]
async fn eventbridge_is_told_everything_and_an_unchanged_schedule_is_left_alone() {
    let Some(peers) = AwsPeers::from_env() else { return };
    let storage = peers.create().await.storage;
    let scheduler = Aws::emulated(&peers.dynamodb, &peers.moto).scheduler(&storage).await.unwrap();
    let put = async |timing| {
        scheduler.put(&schedule("task-1", timing)).await.unwrap();
        peers.schedules(storage.schedule_group.as_ref().unwrap()).await.remove(0)
    };
    let stored = put(cron("30 15 * * 1-5")).await;
    for (field, wanted) in [
        ("/ScheduleExpression", json!("cron(30 15 ? * MON-FRI *)")),
        ("/ScheduleExpressionTimezone", json!("Asia/Shanghai")),
        ("/FlexibleTimeWindow", json!({"Mode": "OFF"})),
        ("/ActionAfterCompletion", json!("DELETE")),
        ("/Target/Arn", json!(storage.function_arn_prefix.clone().unwrap() + "scheduled-task")),
        ("/Target/RoleArn", json!(storage.scheduler_role_arn)),
        ("/Target/DeadLetterConfig/Arn", json!(storage.failed_firings_arn)),
        ("/Target/RetryPolicy/MaximumRetryAttempts", json!(20)),
    ] {
        assert_eq!(stored.pointer(field), Some(&wanted), "{field}");
    }
    assert_eq!(put(cron("30 15 * * mon-fri")).await, stored);
    let once = put(Timing::Once("2037-01-04T09:25:00+08:00".parse().unwrap())).await;
    assert_eq!(once["ScheduleExpression"], "at(2037-01-04T01:25:00)");
    assert_eq!(once["ScheduleExpressionTimezone"], "UTC");
}
