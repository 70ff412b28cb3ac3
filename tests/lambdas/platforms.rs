//! Each chat platform from its webhook Lambda, through the queue and the worker, to its stand-in.

use futures::future::join_all;
use reqwest::Method;
use serde_json::Value;
use xclaw_core::id;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::platforms::{self, StandIn, Webhook, shown};
use xclaw_testkit::product::assistant;

use crate::deployment::{Deployment, Storage};

const CHAT: &str = "investor";

/// As the template has it: the switches in the environment, and the rest in SSM.
async fn deploy(platforms: &[Box<dyn StandIn>]) -> Option<Deployment> {
    let settings = platforms.iter().flat_map(|platform| platform.settings());
    let stored: Vec<_> = settings.filter(|(key, _)| !key.ends_with("_enabled")).collect();
    let model = ModelServer::start(assistant).await;
    let mut lambdas = Deployment::prepare_with(Storage::Aws, model, &stored).await?;
    lambdas.variables.extend(platforms.iter().map(|platform| (switch(&**platform), "true".into())));
    Some(lambdas)
}

fn switch(platform: &dyn StandIn) -> String {
    format!("XCLAW_{}_ENABLED", platform.name().to_uppercase())
}

/// With one character changed in every header and query value that is named like a signature.
fn missigned(mut webhook: Webhook) -> Webhook {
    let spoil = |name: &str, value: &str| match name.to_lowercase().contains("sign") {
        true if value.starts_with('1') => value.replacen('1', "2", 1),
        true => value.replacen(|_| true, "1", 1),
        false => value.to_owned(),
    };
    for (name, value) in &mut webhook.headers {
        *value = spoil(name, value);
    }
    if let Some((path, query)) = webhook.path.split_once('?') {
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let pairs: Vec<_> =
            pairs.map(|(name, value)| format!("{name}={}", spoil(name, value))).collect();
        webhook.path = format!("{path}?{}", pairs.join("&"));
    }
    webhook
}

#[tokio::test]
async fn each_genuine_message_is_answered_once_even_if_the_queue_was_down_at_first() {
    let platforms = platforms::all().await;
    let Some(mut lambdas) = deploy(&platforms).await else { return };
    let (peers, queue) = (AwsPeers::from_env().unwrap(), format!("late-{:016x}", id::unique()));
    let queue_url = format!("{}/123456789012/{queue}.fifo", peers.moto);
    lambdas.variables.insert("XCLAW_QUEUE_URL".into(), queue_url);
    for platform in &platforms {
        lambdas.attach(&platform.function());
    }
    lambdas.attach("worker");
    let url = lambdas.url();

    let refused = join_all(platforms.iter().map(async |platform| {
        let first = platform.message(CHAT, 1, "一");
        let (status, body) = first.send(&url).await;
        let retries = match platform.name() {
            "qq" => (status, &*body) == (200, r#"{"d":1,"op":12}"#),
            _ => status == 503,
        };
        assert!(retries, "{} was not told to retry: {status} {body}", platform.name());
        first
    }))
    .await;
    peers.create_queues(&queue).await;
    lambdas.pump();

    join_all(platforms.iter().zip(refused).map(async |(platform, first)| {
        let (platform, name) = (&**platform, platform.name());
        assert_eq!(first.send(&url).await.0, 200, "{name}");
        shown(platform, CHAT, 1).await;
        assert_eq!(first.send(&url).await.0, 200, "{name}");
        assert_eq!(missigned(platform.message(CHAT, 2, "假")).send(&url).await.0, 403, "{name}");

        // API Gateway sends some bodies as Base64. A byte changed on the way would fail a signature.
        let last = platform.message(CHAT, 3, "二  📈 100%+\\").event();
        assert_eq!(lambdas.invoke(&platform.function(), &last).await["statusCode"], 200, "{name}");
        let replies = shown(platform, CHAT, 2).await;
        assert!(replies[0].contains("答：一"), "{name}: {replies:?}");
        assert!(replies[1].contains("答：二") && replies[1].contains('📈'), "{name}: {replies:?}");
    }))
    .await;
    assert_eq!(lambdas.model.requests().len(), 2 * platforms.len());
}

#[tokio::test]
async fn a_webhook_serves_its_own_path_alone_and_minds_no_other_setting() {
    let platforms = platforms::all().await;
    let Some(mut lambdas) = deploy(&platforms).await else { return };
    lambdas.variables.insert("XCLAW_KEY_OF_ANOTHER_CRATE".into(), "1".into());
    for platform in &platforms {
        let function = platform.function();
        lambdas.attach(&function);
        let others = platforms.iter().filter(|other| other.name() != platform.name());
        let paths = others.map(|other| format!("/webhook/{}", other.name()));
        for path in paths.chain(["/api/chat".into()]) {
            let request = lambdas.anonymous(Method::POST, &format!("/lambda-url/{function}{path}"));
            assert_eq!(request.send().await.unwrap().status(), 404, "{function} {path}");
        }
        assert_eq!(lambdas.log(&function), "");
    }
}

#[tokio::test]
async fn a_webhook_that_could_not_serve_refuses_to_start_and_says_why() {
    let model = ModelServer::scripted(vec![]).await;
    let Some(mut lambdas) = Deployment::prepare(Storage::Sqlite, model).await else { return };
    let clean = lambdas.variables.clone();
    for platform in platforms::all().await {
        let (name, function) = (platform.name(), platform.function());
        let mut cases = vec![
            (vec![], format!("set `{name}_enabled`")),
            (vec![(switch(&*platform), "true".into())], format!("it needs `{name}_")),
        ];
        if ["feishu", "dingtalk", "qq"].contains(&name) {
            let mode = (format!("XCLAW_{}_MODE", name.to_uppercase()), "socket".into());
            cases.push(([platform.variables(), vec![mode]].concat(), "is socket".into()));
        }
        for (variables, why) in cases {
            lambdas.variables = clean.clone().into_iter().chain(variables).collect();
            assert!(!lambdas.attach(&function).wait().await.unwrap().success());
            let log = lambdas.log(&function);
            let line: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
            assert!(line["error"].as_str().unwrap().contains(&why), "{line}");
        }
    }
}

#[tokio::test]
async fn no_aws_client_is_built_before_it_is_needed() {
    let platforms = platforms::all().await;
    let Some(mut lambdas) = deploy(&platforms).await else { return };
    lambdas.variables.remove("XCLAW_SSM_PATH");
    // Building a client would complain that there are no root certificates.
    lambdas.variables.insert("SSL_CERT_FILE".into(), "/dev/null".into());
    for platform in &platforms {
        lambdas.variables.extend(platform.variables());
        lambdas.attach(&platform.function());
        let refused = missigned(platform.message(CHAT, 1, "假")).send(&lambdas.url()).await;
        let log = lambdas.log(&platform.function());
        assert!(refused.0 == 403 && !log.contains("certificates"), "{refused:?} {log}");
    }
}
