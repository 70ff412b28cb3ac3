//! The roles. Every test of this suite holds its functions' calls against them; these reach the
//! calls that no other makes, and say what the roles must refuse.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use serde_json::{Value, json};
use xclaw_app::{App, Config};
use xclaw_aws::Aws;
use xclaw_core::ports::{Firing, Function, Schedule, Timing};
use xclaw_core::settings::Sources;
use xclaw_core::{Clock, Principal};
use xclaw_testkit::TestClock;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::market::MarketServer;
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::platforms::StandIn;
use xclaw_testkit::platforms::wechat_mp::{Mode, WeChat};
use xclaw_testkit::product::send;

use crate::deployment::{Deployment, Storage};
use crate::stack::{Call, FULL, Warden, each, text};

/// Each of `wanted` is an action, and a part of its resource or partition.
#[track_caller]
fn assert_made(warden: &Warden, function: &str, wanted: &[(&str, &str)]) {
    let calls = warden.calls_of(function);
    for (action, part) in wanted {
        let is_it = |call: &Call| call.action == *action && format!("{call:?}").contains(part);
        assert!(calls.iter().any(is_it), "{function} made no {action} on {part}: {calls:#?}");
    }
}

#[test]
fn each_function_has_a_role_of_its_own_with_what_lambda_needs_to_run_it() {
    let roles: BTreeSet<_> = FULL.functions.values().map(|it| text(&it["Role"])).collect();
    assert_eq!(roles.len(), FULL.functions.len());
    let allows = |function: &str, action: &str, resource: &str| {
        assert!(
            FULL.role_of(function).allows(&Call::new(action, resource)),
            "{function}: {action}"
        );
    };
    for (name, function) in &FULL.functions {
        let group = text(&function["LoggingConfig"]["LogGroup"]);
        let stream =
            format!("arn:aws:logs:ap-southeast-1:123456789012:log-group:{group}:log-stream:x");
        allows(name, "logs:CreateLogStream", &stream);
        allows(name, "logs:PutLogEvents", &stream);
        if let Some(queue) = function["DeadLetterQueue"]["TargetArn"].as_str() {
            allows(name, "sqs:SendMessage", queue);
        }
        let joining = text(&FULL.resources["Outbound.JoinNetwork"]["Properties"]["Roles"]);
        let may_join = joining.split(',').any(|it| text(&function["Role"]).ends_with(it));
        assert_eq!(may_join, function.get("VpcConfig").is_some(), "{name}");
    }
    for (function, event) in FULL.events("SQS") {
        for action in ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"] {
            allows(function, action, text(&event["Queue"]));
        }
    }
}

#[test]
fn a_role_reaches_only_what_its_function_needs() {
    let arn = |service, rest| format!("arn:aws:{service}:ap-southeast-1:123456789012:{rest}");
    let item = |action, key: &str| Call {
        keys: vec![key.into()],
        ..Call::new(action, arn("dynamodb", "table/xclaw-Table"))
    };
    let schedule = |name| Call::new("scheduler:DeleteSchedule", arn("scheduler", name));
    let secret = |name| Call::new("ssm:GetParameters", arn("ssm", name));
    let tools = "api chat mcp worker";
    for (call, allowed) in [
        (item("dynamodb:GetItem", "owner#a#ledger"), "api chat mcp price-alerts worker"),
        (item("dynamodb:PutItem", "owner#a#ledger"), tools),
        (item("dynamodb:Query", "session#a#1"), tools),
        (item("dynamodb:PutItem", "users"), tools),
        (item("dynamodb:Scan", "(any)"), ""),
        (Call::new("s3:GetObject", "arn:aws:s3:::xclaw-Blobs/files/a/b"), tools),
        (Call::new("s3:ListBucket", "arn:aws:s3:::xclaw-Blobs"), tools),
        (Call::new("sqs:ReceiveMessage", arn("sqs", "xclaw-Turns")), "worker"),
        (Call::new("sqs:SendMessage", arn("sqs", "xclaw-DeadLetters")), "chat worker"),
        (schedule("schedule/xclaw-Schedules/task-a"), "api chat maintenance mcp worker"),
        (schedule("schedule/default/task-a"), ""),
        (secret("parameter/xclaw/qq_app_secret"), "webhook-qq"),
        (secret("parameter/xclaw/api_key"), ""),
    ] {
        let functions = FULL.functions.keys().filter(|it| FULL.role_of(it).allows(&call));
        assert_eq!(functions.cloned().collect::<Vec<_>>().join(" "), allowed, "{call:?}");
    }
    for function in FULL.functions.keys() {
        for statement in FULL.role_of(function).statements {
            assert!(!statement["Action"].to_string().contains('*'), "{statement}");
            let is_open = each(&statement["Resource"]).contains(&json!("*"));
            assert!(!is_open || statement["Action"] == "scheduler:ListSchedules", "{statement}");
        }
    }
}

#[tokio::test]
async fn a_call_that_the_role_does_not_allow_fails_the_test() {
    let model = ModelServer::scripted(vec![]).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Aws, model).await else { return };
    lambdas.attach("api");
    // This role may query the same table, but not that partition.
    lambdas.warden.watch("api", "market-push", &lambdas.variables);
    lambdas.get("/api/sessions").await;

    let failure = catch_unwind(AssertUnwindSafe(|| drop(lambdas))).unwrap_err();
    let failure = failure.downcast::<String>().unwrap();
    assert!(failure.contains("dynamodb:Query") && failure.contains("sessions#"), "{failure}");
}

#[tokio::test]
async fn the_scheduled_functions_may_do_their_work() {
    let model = ModelServer::scripted(vec![]).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Aws, model).await else { return };
    lambdas.attach("api");
    let task = json!({"description": "复盘", "prompt": "总结", "cron_expression": "35 7 * * *", "timezone": "UTC"});
    for (tool, args) in [
        ("schedule_task", task),
        ("market_push", json!({"action": "subscribe", "market": "CN", "kind": "close"})),
        (
            "price_alert",
            json!({"action": "create", "symbol": "600519", "condition": "above", "value": 9000}),
        ),
    ] {
        let (status, body) =
            send(lambdas.post("api", &format!("/api/tools/{tool}")).json(&args)).await;
        assert_eq!(status, 200, "{body}");
    }

    // In a new group there is every schedule to repair.
    let peers = AwsPeers::from_env().unwrap();
    let group = peers.create().await.storage.schedule_group.unwrap();
    lambdas.variables.insert("XCLAW_SCHEDULE_GROUP".into(), group.clone());
    for function in ["maintenance", "scheduled-task", "market-push", "price-alerts"] {
        lambdas.attach(function);
    }
    let fire = async |mut firing: Value| {
        firing["at"] = "2026-06-25T07:35:00Z".into();
        if firing["function"] == "price-alerts" {
            // Outside trading hours, the books are opened only every ten minutes.
            firing["at"] = "2026-06-25T07:40:00Z".into();
        }
        let function = text(&firing["function"]);
        assert_eq!(lambdas.invoke(function, &firing).await, Value::Null, "{firing}");
    };
    fire(json!({"function": "maintenance", "name": "", "subject": ""})).await;
    let schedules = peers.schedules(&group).await;
    assert_eq!(schedules.len(), 3, "{schedules:?}");
    for schedule in schedules {
        fire(text(&schedule["Target"]["Input"]).parse().unwrap()).await;
    }
    // With nobody waiting for them, they look after their own schedules.
    fire(json!({"function": "market-push", "name": "", "subject": "brief-us-open"})).await;
    fire(json!({"function": "price-alerts", "name": "", "subject": "us"})).await;

    let (warden, create, list) =
        (&lambdas.warden, "scheduler:CreateSchedule", "scheduler:ListSchedules");
    let repairs = [
        (create, "/task-"),
        (create, "/brief-"),
        (create, "/alerts-"),
        ("iam:PassRole", "Scheduler"),
    ];
    assert_made(warden, "maintenance", &repairs);
    assert_made(warden, "scheduled-task", &[("sqs:SendMessage", "Turns")]);
    assert_made(warden, "market-push", &[("sqs:SendMessage", "Pushes"), (list, "*")]);
    assert_made(warden, "price-alerts", &[("dynamodb:GetItem", "#alerts"), (list, "*")]);
}

/// In this process, because a function's clock cannot be set to trading hours.
#[tokio::test]
async fn price_alerts_may_judge_a_holding_and_give_up_its_schedule() {
    const MORNING: &str = "2026-06-25T10:00:00+08:00";
    let Some(peers) = AwsPeers::from_env() else { return };
    let (stack, warden, market) =
        tokio::join!(peers.create(), Warden::start(), MarketServer::start());
    let clock = TestClock::at(MORNING);
    market.stamp(MORNING);
    warden.watch("emulated", "price-alerts", &stack.variables);
    let app = async |aws: Aws| {
        let settings = [("market_relay_url", market.url()), ("base_url", market.url())];
        let config = Config::read(&Sources::default().with_values("the test", settings)).unwrap();
        App::new(config, aws.ports(&stack.storage, clock.clone()).await.unwrap(), clock.clone())
    };
    let chat = app(Aws::emulated(&peers.dynamodb, &peers.moto)).await;
    let function = app(Aws::emulated(warden.url(), warden.url())).await;
    let run = async |tool: &str, args: Value| {
        let owner = Principal::unauthenticated().owner("a").unwrap();
        let outcome = chat.run_tool(owner, tool, args.as_object().unwrap().clone()).await.unwrap();
        assert!(outcome.ok, "{}", outcome.text);
    };
    let check = async || {
        let (name, subject) = ("alerts-cn".into(), "cn".into());
        let firing = Firing { function: Function::PriceAlerts, name, subject, at: clock.now() };
        function.jobs().fire(&firing).await.unwrap();
    };
    let buy = |price: u32| json!({"action": "buy", "symbol": "600519", "shares": 100, "price": price, "date": "2026-06-23"});

    run("portfolio_manage", buy(1000)).await;
    let alert =
        json!({"action": "create", "symbol": "600519", "condition": "below_cost", "value": 5});
    run("price_alert", alert).await;
    run("portfolio_manage", buy(3000)).await;
    // A day on, nothing that the chat fetched is still in the cache.
    clock.advance(Duration::from_secs(24 * 3600));
    market.stamp(&clock.now().to_string());
    check().await;
    let made = [
        ("dynamodb:Query", "#ledger"),
        ("dynamodb:PutItem", "market#"),
        ("dynamodb:PutItem", "alert-bars#"),
        ("dynamodb:PutItem", "#alerts"),
        ("sqs:SendMessage", "Pushes"),
    ];
    assert_made(&warden, "price-alerts", &made);

    // As if the cancelling had failed to remove the schedule.
    run("price_alert", json!({"action": "cancel", "id": 1})).await;
    let (name, subject) = ("alerts-cn".into(), "cn".into());
    let timing = Timing::Once("2100-01-01T00:00:00Z".parse().unwrap());
    let left = Schedule { name, timing, function: Function::PriceAlerts, subject };
    let scheduler = Aws::emulated(&peers.dynamodb, &peers.moto).scheduler(&stack.storage).await;
    scheduler.unwrap().put(&left).await.unwrap();
    // The schedule's age goes by the emulator's clock, which is the real one.
    let later = jiff::Timestamp::now().as_second() / 600 * 600 + 3600;
    clock.advance(Duration::from_secs((later - clock.now().as_second()).try_into().unwrap()));
    check().await;
    assert_made(&warden, "price-alerts", &[("scheduler:DeleteSchedule", "/alerts-cn")]);
    assert!(peers.schedules(stack.storage.schedule_group.as_ref().unwrap()).await.is_empty());
}

#[tokio::test]
async fn wechats_webhook_may_collect_a_passive_reply_that_is_too_large_for_an_item() {
    let wechat = WeChat::start(Mode::Plain).await;
    let model = ModelServer::start(|_| Answer::text("涨".repeat(140_000))).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Aws, model).await else { return };
    lambdas.variables.extend(wechat.variables());
    lambdas.variables.insert("XCLAW_WECHAT_MP_PASSIVE".into(), "true".into());
    lambdas.attach("webhook-wechat-mp");
    lambdas.attach("worker");
    lambdas.pump();

    for (id, message) in (1..10).zip(["详细说说"].into_iter().chain(["继续"; 8])) {
        let message = wechat.message("o1", id, message);
        if wechat.deliver(&lambdas.url(), &message, Duration::from_secs(5)).await.contains('涨') {
            break;
        }
    }
    let blob = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"].map(|it| (it, "/records/"));
    assert_made(&lambdas.warden, "webhook-wechat-mp", &blob);
}
