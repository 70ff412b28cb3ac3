//! What an operator sees of a deployment: trace ids, embedded metrics and the doctor's report.

use jiff::Timestamp;
use serde_json::{Value, json};
use xclaw_testkit::market::{Fault, SINA, TENCENT};
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::platforms::feishu::Feishu;
use xclaw_testkit::platforms::wecom::WeCom;
use xclaw_testkit::platforms::{StandIn, eventually, shown};
use xclaw_testkit::product::{Product, assistant};
use xclaw_testkit::web::WebServices;

use crate::deployment::{Deployment, Storage, TOKEN, program};

const CHAT: &str = "investor";
const QUESTION: &str = "贵州茅台的股价";

async fn with_platform(platform: &dyn StandIn) -> Option<Deployment> {
    let model = ModelServer::start(|seen| assistant(seen).with_usage(100, 11)).await;
    let mut lambdas = Deployment::prepare(Storage::Aws, model).await?;
    lambdas.variables.extend(platform.variables());
    Some(lambdas)
}

/// The whole lines that `function` has printed: its log, and its metrics.
fn printed(lambdas: &Deployment, function: &str) -> (Vec<Value>, Vec<Value>) {
    let log = lambdas.log(function);
    let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .partition(|it: &Value| it["_aws"].is_null())
}

/// The values of `name`, from lines that must have the members which the specification of the
/// embedded metric format requires, and nothing else.
fn values(lambdas: &Deployment, name: &str, unit: &str) -> Vec<u64> {
    let lines = printed(lambdas, "worker").1.into_iter().filter(|line| !line[name].is_null());
    let value = |line: Value| {
        let time = line["_aws"]["Timestamp"].as_i64().unwrap();
        // CloudWatch drops a point that is two hours ahead or two weeks old, as one in seconds is.
        assert!(time.abs_diff(Timestamp::now().as_millisecond()) < 2 * 3600 * 1000, "{line}");
        let directive = json!({
            "Namespace": "XClaw",
            "Dimensions": [["Deployment"]],
            "Metrics": [{"Name": name, "Unit": unit}],
        });
        let whole = json!({
            "_aws": {"Timestamp": time, "CloudWatchMetrics": [directive]},
            "Deployment": lambdas.variables["XCLAW_DYNAMODB_TABLE"],
            name: line[name],
        });
        assert_eq!(line, whole);
        line[name].as_u64().unwrap()
    };
    lines.map(value).collect()
}

#[tokio::test]
async fn one_trace_id_leads_from_the_webhook_through_the_worker_to_the_delivery() {
    let feishu = Feishu::start().await;
    let Some(mut lambdas) = with_platform(&feishu).await else { return };
    lambdas.market.fail(TENCENT, Fault::Status(403));
    lambdas.attach("webhook-feishu");
    lambdas.attach("worker");
    lambdas.pump();

    assert_eq!(StandIn::message(&feishu, CHAT, 1, QUESTION).send(&lambdas.url()).await.0, 200);
    eventually(|| lambdas.log("worker").contains("delivered").then_some(())).await;

    let lines = ["webhook-feishu", "worker"].map(|it| printed(&lambdas, it).0).concat();
    let id = lines[0]["span"]["trace_id"].as_str().unwrap();
    let mut story = Vec::new();
    for line in &lines {
        assert!(
            line["span"]["trace_id"] == id && line["spans"][0]["request_id"].is_string(),
            "{line}"
        );
        story.push(line["message"].as_str().unwrap());
    }
    story.dedup();
    let steps = [
        "message queued",
        "taken from the queue",
        "a market source failed",
        "turn ended",
        "delivered",
    ];
    assert_eq!(story, steps);
    assert!(values(&lambdas, "UndeliveredReplies", "Count").is_empty());
}

#[tokio::test]
async fn metrics_are_embedded_whatever_the_log_level() {
    let feishu = Feishu::start().await;
    let Some(mut lambdas) = with_platform(&feishu).await else { return };
    lambdas.variables.insert("XCLAW_LOG_LEVEL".into(), "error".into());
    lambdas.market.fail(TENCENT, Fault::Status(403));
    lambdas.attach("webhook-feishu");
    lambdas.attach("worker");
    lambdas.pump();

    StandIn::refuse_next(&feishu);
    for (id, text) in [(1, QUESTION), (2, "/help")] {
        assert_eq!(StandIn::message(&feishu, CHAT, id, text).send(&lambdas.url()).await.0, 200);
    }
    shown(&feishu, CHAT, 2).await;

    let failures = lambdas.market.requests().iter().filter(|it| it.host == TENCENT).count();
    assert!(failures > 0);
    assert_eq!(values(&lambdas, "SourceFailures", "Count"), vec![1; failures]);
    assert_eq!(values(&lambdas, "Tokens", "Count"), [111, 111]);
    assert_eq!(values(&lambdas, "TurnLatency", "Milliseconds").len(), 1);
    assert_eq!(values(&lambdas, "UndeliveredReplies", "Count"), [1]);
}

#[tokio::test]
async fn a_message_that_fails_on_its_last_delivery_is_logged_and_counted() {
    let feishu = Feishu::start().await;
    let Some(mut lambdas) = with_platform(&feishu).await else { return };
    lambdas.variables.insert("XCLAW_DYNAMODB_TABLE".into(), "no-such-table".into());
    lambdas.attach("worker");
    let message = json!({
        "type": "message", "channel": "feishu", "group": false, "chat": CHAT, "sender": CHAT,
        "origin": {"id": "1", "received_at": Timestamp::now()},
        "content": {"said": {"text": "你好", "media": []}},
    });

    for (times, counted) in [("19", 0), ("20", 1)] {
        let record = json!({
            "messageId": "m", "receiptHandle": "r", "body": message.to_string(),
            "attributes": {"ApproximateReceiveCount": times},
        });
        let response = lambdas.invoke("worker", &json!({"Records": [record]})).await;
        assert_eq!(response["batchItemFailures"][0]["itemIdentifier"], "m");
        assert_eq!(values(&lambdas, "UndeliveredReplies", "Count").len(), counted);
    }
    let log = printed(&lambdas, "worker").0;
    let taken = log.iter().find(|line| line["message"] == "taken from the queue").unwrap();
    let last = log.last().unwrap();
    assert!(last["message"].as_str().unwrap().contains("dead-lettered"), "{last}");
    assert_eq!(last["span"]["trace_id"].as_str().unwrap(), taken["span"]["trace_id"]);
}

#[tokio::test]
async fn doctor_prints_what_the_function_finds_from_inside() {
    let (wecom, web) = (WeCom::start().await, WebServices::start().await);
    let Some(mut lambdas) = with_platform(&wecom).await else { return };
    let variable = |(key, value): (String, _)| (format!("XCLAW_{}", key.to_uppercase()), value);
    lambdas.variables.extend(web.settings().into_iter().map(variable));
    lambdas.attach("api");
    let xclaw = program("xclaw");
    let laptop = Product::new(xclaw.to_str().unwrap(), ModelServer::scripted(vec![]).await).await;
    let (laptop, url) = (laptop.set("web_auth_token", TOKEN), lambdas.url());

    let healthy = laptop.run(&["doctor", "--online", "--url", &url]).await;
    assert!(healthy.ok && healthy.stdout.contains("dynamodb in table"), "{healthy:?}");

    lambdas.market.fail(SINA, Fault::Status(403));
    StandIn::deny_address(&wecom);
    let blocked = laptop.run(&["doctor", "--online", "--url", &url]).await;
    for part in
        ["FAIL  sina", "docs/relay.md", "FAIL  wecom", "FixedOutboundAddress", "ok    model"]
    {
        assert!(!blocked.ok && blocked.stdout.contains(part), "{part}: {blocked:?}");
    }
    assert_eq!(lambdas.model.requests().len(), 2);
    assert!(laptop.model.requests().is_empty() && laptop.market.requests().is_empty());
}
