//! `template.yaml` against the code, and against the rules of AWS that its linters miss.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_app::Config;
use xclaw_core::ports::{BlobKey, Function};
use xclaw_core::settings::Sources;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::platforms;

use crate::deployment::{Deployment, Storage};
use crate::stack::{Call, FULL, NAME, ROOT, Role, Stack, each, text};

fn number(value: &Value) -> u32 {
    text(value).parse().unwrap()
}

/// The function that the gateway sends `path` to. An event without a path takes what is left.
fn behind_gateway<'a>(stack: &'a Stack, path: &str) -> &'a str {
    let events = stack.events("HttpApi");
    let own = events.iter().find(|(_, it)| it["Path"] == path && it["Method"] == "ANY");
    own.or(events.iter().find(|(_, it)| it.is_null())).unwrap().0
}

/// The function for each path under `cargo lambda watch`.
fn emulators_router() -> BTreeMap<&'static str, &'static str> {
    let lines = include_str!("../../Cargo.toml").lines();
    let table = lines.skip_while(|line| !line.ends_with(".watch.router]")).skip(1);
    let entries = table.map_while(|line| line.split_once(" = "));
    entries.map(|(path, function)| (path.trim_matches('"'), function.trim_matches('"'))).collect()
}

#[test]
fn each_function_has_a_binary_and_each_binary_a_function() {
    let files = ["functions", "functions/webhooks"]
        .into_iter()
        .flat_map(|package| fs::read_dir(format!("{ROOT}/{package}/src/bin")).unwrap());
    let names = files.map(|file| file.unwrap().file_name().to_string_lossy().replace(".rs", ""));
    assert_eq!(names.collect::<BTreeSet<_>>(), FULL.functions.keys().cloned().collect());
}

#[tokio::test]
async fn the_gateway_and_the_emulator_send_each_path_to_the_same_function() {
    let mut wanted = BTreeMap::from([("/mcp".to_owned(), "mcp".to_owned())]);
    for platform in platforms::all().await {
        wanted.insert(format!("/webhook/{}", platform.name()), platform.function());
    }
    let events = FULL.events("HttpApi").into_iter().filter(|(_, it)| !it.is_null());
    let routed = events.map(|(function, it)| (text(&it["Path"]).to_owned(), function.to_owned()));
    assert_eq!(routed.collect::<BTreeMap<_, _>>(), wanted);

    let router = emulators_router();
    for (path, function) in &wanted {
        assert_eq!(router.get(path.as_str()), Some(&function.as_str()), "{path}");
        let url = format!("https://chat.example.com{path}");
        assert!(FULL.outputs.values().any(|output| *output == url), "no output gives {path}");
    }
    for (path, function) in router {
        let has_own_url = FULL.functions[function].get("FunctionUrlConfig").is_some();
        assert!(has_own_url || behind_gateway(&FULL, path) == function, "{path}");
    }
}

#[tokio::test]
async fn each_route_of_the_api_is_served_by_the_function_that_it_is_sent_to() {
    let model = ModelServer::scripted(vec![]).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Sqlite, model).await else { return };
    lambdas.variables.insert("XCLAW_RATE_LIMIT_PER_MINUTE".into(), "0".into());
    lambdas.attach("api");
    lambdas.attach("chat");
    // A path that is served refuses the method or the stranger, and any other is not found.
    let serves = async |function: &str, path: &str| {
        let path = format!("/lambda-url/{function}{}", path.replace(['{', '}'], ""));
        let response = lambdas.anonymous(Method::PATCH, &path).send().await.unwrap();
        let status = response.status();
        // Under the emulator, a streaming function ends if its response is left unread.
        response.bytes().await.unwrap();
        status != 404
    };
    assert!(!serves("chat", "/api/sessions").await);

    let (document, router) = (lambdas.get("/openapi.json").await, emulators_router());
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/chat/stream"), "{document}");
    for path in paths.keys() {
        let emulated = router.get(path.as_str()).unwrap_or(&router["/{*rest}"]);
        for function in BTreeSet::from([behind_gateway(&FULL, path), *emulated]) {
            assert!(serves(function, path).await, "{function} does not serve {path}");
        }
    }
}

#[test]
fn each_variable_has_a_reader_and_the_store_lacks_none() {
    let stack = Stack::new("ap-east-1", &json!({}));
    for function in FULL.functions.keys() {
        let others = FULL.variables(function).keys().filter(|name| !name.starts_with("XCLAW_"));
        // Lambda reads the first and Python the second. The third only has to change.
        let known = ["AWS_LAMBDA_EXEC_WRAPPER", "PYTHONPATH", "SETTINGS_REVISION"];
        assert_eq!(others.map(String::as_str).collect::<BTreeSet<_>>(), known.into());
    }
    // The values are the defaults, as a platform that is on would need its secrets.
    let read = |function: &str, extra: &[(&'static str, &'static str)]| {
        let settings = FULL.variables(function).iter().filter_map(|(name, value)| {
            let value = stack.variables("api").get(name).unwrap_or(value);
            Some((name.strip_prefix("XCLAW_")?, text(value)))
        });
        let sources = Sources::default().with_values("the template", settings);
        Config::read(&sources.with_values("the test", extra.to_vec())).unwrap().settings
    };
    assert!(read("api", &[("queue_name", "x")]).warnings[0].contains("unknown setting"));
    for function in FULL.functions.keys() {
        let settings = read(function, &[]);
        assert_eq!(settings.warnings, Vec::<String>::new(), "{function}");
        let storage = format!("{:?}", settings.storage.aws.unwrap());
        assert!(!storage.contains("None"), "{function}: {storage}");
    }
}

#[test]
fn no_environment_is_over_4_kib() {
    /// What the longest name of a stack, and CloudFormation's suffix, add to a resource's name.
    const LONGER: usize = 80;
    let stack = Stack::full("cn-northwest-1");
    for function in stack.functions.keys() {
        let variables = json!(stack.variables(function)).to_string();
        assert!(variables.len() + LONGER * variables.matches(NAME).count() <= 4096, "{function}");
    }
}

#[test]
fn a_queue_hides_a_message_for_as_long_as_its_function_may_run() {
    let events = FULL.events("SQS");
    assert_eq!(events.len(), 2);
    for (function, event) in events {
        let queue = FULL.named(&event["Queue"]);
        assert!(
            number(&queue["VisibilityTimeout"]) >= number(&FULL.functions[function]["Timeout"])
        );
        let dead_letters = FULL.named(&queue["RedrivePolicy"]["deadLetterTargetArn"]);
        assert_eq!(dead_letters["FifoQueue"], queue["FifoQueue"]);
    }
}

#[test]
fn the_scheduler_can_invoke_each_function_under_the_name_that_the_code_gives_it() {
    let variables = FULL.variables("worker");
    let scheduler = Role::new(&FULL, &variables["XCLAW_SCHEDULER_ROLE_ARN"]);
    let prefix = text(&variables["XCLAW_FUNCTION_ARN_PREFIX"]);
    for function in [
        Function::ScheduledTask,
        Function::MarketPush,
        Function::PriceAlerts,
        Function::Maintenance,
    ] {
        let arn = format!("{prefix}{}", function.name());
        assert_eq!(
            arn.rsplit(':').next(),
            FULL.functions[function.name()]["FunctionName"].as_str()
        );
        assert!(scheduler.allows(&Call::new("lambda:InvokeFunction", arn)));
    }
    assert!(!scheduler.allows(&Call::new("lambda:InvokeFunction", format!("{prefix}Worker"))));
    let failed_firings = text(&variables["XCLAW_FAILED_FIRINGS_ARN"]);
    assert!(scheduler.allows(&Call::new("sqs:SendMessage", failed_firings)));
}

#[test]
fn the_stacks_own_schedule_is_in_schedulers_dialect_and_sends_a_firing() {
    let [schedule] = FULL.all("AWS::Scheduler::Schedule")[..] else { panic!("one is expected") };
    let rule = text(&schedule["ScheduleExpression"]).strip_prefix("cron(").unwrap();
    let fields: Vec<_> = rule.strip_suffix(')').unwrap().split(' ').collect();
    let [_, _, day, _, weekday, "*"] = fields[..] else { panic!("{rule} must have six fields") };
    assert!((day == "?") != (weekday == "?"), "one of day and weekday must be ?");
    assert!(!weekday.contains(char::is_numeric), "Scheduler's 1 is Sunday, so name the days");

    let input = text(&schedule["Target"]["Input"]);
    let event = input.replace("<aws.scheduler.scheduled-time>", "2027-01-04T01:47:00Z");
    let function = xclaw_aws::firing(event.parse().unwrap()).unwrap().function;
    assert!(text(&schedule["Target"]["Arn"]).ends_with(function.name()));
}

#[test]
fn the_defaults_fit_a_new_accounts_ten_instances() {
    let stack = Stack::new("ap-east-1", &json!({}));
    assert!(stack.functions.values().all(|it| it.get("ReservedConcurrentExecutions").is_none()));
    let caps =
        stack.events("SQS").into_iter().map(|it| &it.1["ScalingConfig"]["MaximumConcurrency"]);
    assert!(caps.map(number).sum::<u32>() <= 6, "the API and the webhooks need some too");
    assert!(stack.all("AWS::EC2::NatGateway").is_empty());
}

#[test]
fn china_has_no_function_url_and_no_name_of_another_partition() {
    let stack = Stack::full("cn-northwest-1");
    let everything = json!([stack.resources, stack.functions, stack.outputs]).to_string();
    assert!(!everything.contains("FunctionUrl") && !everything.contains("arn:aws:"));
    assert_eq!(behind_gateway(&stack, "/api/chat/stream"), "api");
    assert_eq!(stack.all("AWS::Budgets::Budget")[0]["Budget"]["BudgetLimit"]["Unit"], "CNY");
    let plain = Stack::new("cn-northwest-1", &json!({}));
    assert!(text(&plain.outputs["ApiUrl"]).ends_with(".cn-northwest-1.amazonaws.com.cn"));
}

#[test]
fn each_queue_and_function_is_watched_by_an_alarm() {
    let alarms = FULL.all("AWS::CloudWatch::Alarm");
    let mut watched = BTreeSet::new();
    for alarm in &alarms {
        assert_eq!(alarm["AlarmActions"], json!([FULL.outputs["AlarmTopicArn"]]));
        let summed = each(&alarm["Metrics"]).iter().filter_map(|it| it["MetricStat"].get("Metric"));
        for metric in summed.chain([*alarm]).filter(|it| it.get("MetricName").is_some()) {
            watched.insert(text(&metric["Dimensions"][0]["Value"]).to_owned());
        }
    }
    for (id, _) in FULL.resources.iter().filter(|it| it.1["Type"] == "AWS::SQS::Queue") {
        assert!(watched.contains(&format!("{NAME}-{id}")), "{id}");
    }
    for (name, function) in &FULL.functions {
        let is_routed = FULL.events("HttpApi").iter().any(|it| it.0 == name.as_str());
        let gateway = format!("{NAME}-ServerlessHttpApi");
        let wanted = if is_routed { gateway.as_str() } else { text(&function["FunctionName"]) };
        assert!(watched.contains(wanted), "{name}");
    }
    assert!(watched.contains(text(&FULL.variables("worker")["XCLAW_DYNAMODB_TABLE"])));
}

#[test]
fn the_data_outlives_the_stack_and_only_what_is_meant_to_expires() {
    for id in ["Table", "Blobs"] {
        let resource = &FULL.resources[id];
        assert_eq!(resource["DeletionPolicy"], "RetainExceptOnCreate");
        assert_eq!(resource["UpdateReplacePolicy"], "Retain");
    }
    for rule in each(&FULL.resources["Blobs"]["Properties"]["LifecycleConfiguration"]["Rules"]) {
        assert_eq!(rule["Prefix"], format!("{}/", BlobKey::EXPIRING));
    }
}
