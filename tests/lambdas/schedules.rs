//! From a chat to a schedule, and from its firing through the queue and the worker to the platform.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::platforms::{self, StandIn, shown};
use xclaw_testkit::product::{assistant, question};

use crate::deployment::{Deployment, Storage};

const CHAT: &str = "investor";

/// Has the model call `schedule_task` with what `task` gives, in a chat on Feishu.
async fn scheduled(
    storage: Storage,
    task: fn() -> Value,
) -> Option<(Deployment, Box<dyn StandIn>)> {
    let feishu = platforms::all().await.into_iter().find(|platform| platform.name() == "feishu")?;
    let model = ModelServer::start(move |seen| {
        if seen.last_results().is_empty() && question(seen) == "定个任务" {
            Answer::call("call_tool", json!({"name": "schedule_task", "arguments": task()}))
        } else {
            assistant(seen)
        }
    });
    let mut lambdas = Deployment::prepare(storage, model.await).await?;
    lambdas.variables.extend(feishu.variables());
    for function in [&*feishu.function(), "worker", "scheduled-task", "maintenance"] {
        lambdas.attach(function);
    }
    lambdas.pump();
    assert_eq!(feishu.message(CHAT, 1, "定个任务").send(&lambdas.url()).await.0, 200);
    shown(&*feishu, CHAT, 1).await;
    Some((lambdas, feishu))
}

#[tokio::test]
async fn a_task_made_in_chat_is_scheduled_and_a_firing_that_comes_twice_is_pushed_once() {
    let yearly = || {
        let rule = (Timestamp::now() + 48.hours()).strftime("0 0 %-d %-m *").to_string();
        json!({"description": "复盘", "prompt": "总结今天", "cron_expression": rule, "timezone": "UTC"})
    };
    let Some((lambdas, feishu)) = scheduled(Storage::Aws, yearly).await else { return };
    let group = &lambdas.variables["XCLAW_SCHEDULE_GROUP"];
    let stored = AwsPeers::from_env().unwrap().schedules(group).await.remove(0);
    assert!(stored["Target"]["Arn"].as_str().unwrap().ends_with("-scheduled-task"), "{stored}");

    let due = (Timestamp::now() + 48.hours()).strftime("%Y-%m-%dT00:00:00Z").to_string();
    let input = stored["Target"]["Input"].as_str().unwrap();
    let event = input.replace("<aws.scheduler.scheduled-time>", &due).parse().unwrap();
    for _ in 0..2 {
        assert_eq!(lambdas.invoke("scheduled-task", &event).await, Value::Null);
        let pushed = &shown(&*feishu, CHAT, 2).await[1];
        assert!(pushed.contains("答：") && pushed.contains("总结今天"), "{pushed}");
    }
    assert_eq!(feishu.message(CHAT, 2, "再见").send(&lambdas.url()).await.0, 200);
    assert!(shown(&*feishu, CHAT, 3).await[2].contains("答：再见"));
    assert_eq!(lambdas.model.requests().len(), 4);
}

async fn the_pump_fires_a_reminder_with_no_model_call(storage: Storage) {
    let soon = || {
        let at = (Timestamp::now() + 5.seconds()).strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        json!({"description": "看盘", "prompt": "该看盘了", "run_once_at": at, "remind_only": true})
    };
    let Some((lambdas, feishu)) = scheduled(storage, soon).await else { return };
    let pushed = &shown(&*feishu, CHAT, 2).await[1];
    assert!(pushed.contains("该看盘了"), "{pushed}");
    assert_eq!(lambdas.model.requests().len(), 2);
}

on_both![the_pump_fires_a_reminder_with_no_model_call];

#[tokio::test]
async fn each_function_takes_its_own_firings_and_fails_the_invocation_on_any_error() {
    let model = ModelServer::scripted(vec![]).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Aws, model).await else { return };
    let firing = |function| json!({"function": function, "name": "gone", "subject": "", "at": "2027-01-04T01:30:00Z"});
    for function in ["scheduled-task", "market-push", "price-alerts"] {
        lambdas.attach(function);
        assert_eq!(lambdas.invoke(function, &firing(function)).await, Value::Null);
        for (event, why) in [(json!({}), "no firing"), (firing("maintenance"), "is for")] {
            assert!(lambdas.invoke(function, &event).await.to_string().contains("firing failed"));
            assert!(lambdas.log(function).contains(why));
        }
    }
    lambdas.variables.remove("XCLAW_SCHEDULE_GROUP");
    lambdas.attach("maintenance");
    assert!(!lambdas.invoke("maintenance", &firing("maintenance")).await.is_null());
    assert!(lambdas.log("maintenance").contains("`schedule_group`"));
}
