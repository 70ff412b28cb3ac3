//! Failures that no emulator produces, from a stub. Its replies are synthetic.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use xclaw_aws::Aws;
use xclaw_core::SystemClock;
use xclaw_core::ports::Expect::Absent;
use xclaw_core::ports::{BlobKey, Ports, Query, StoreError};
use xclaw_core::settings::AwsStorage;
use xclaw_testkit::Server;

use crate::backend::{add, delete, key, put};

struct Stub {
    ports: Ports,
    /// Each request's operation and body.
    requests: Arc<Mutex<Vec<(String, Value)>>>,
    _server: Server,
}

async fn stub(status: u16, reply: impl ToString) -> Stub {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let (seen, reply) = (requests.clone(), reply.to_string());
    let answer = async move |headers: HeaderMap, body: String| {
        let target = headers.get("x-amz-target").map_or("", |target| target.to_str().unwrap());
        let operation = target.rsplit('.').next().unwrap().to_owned();
        seen.lock().unwrap().push((operation, serde_json::from_str(&body).unwrap_or_default()));
        (StatusCode::from_u16(status).unwrap(), reply)
    };
    let server = Server::start(Router::new().fallback(answer)).await;
    Stub { ports: ports_at(server.url()).await, requests, _server: server }
}

async fn ports_at(url: &str) -> Ports {
    let storage = AwsStorage {
        table: "stub".into(),
        queue_url: Some(format!("{url}/turns.fifo")),
        dead_letter_queue_url: Some(format!("{url}/dead.fifo")),
        push_queue_url: Some(format!("{url}/pushes.fifo")),
        bucket: Some("stub".into()),
        ..AwsStorage::default()
    };
    Aws::emulated(url, url).ports(&storage, Arc::new(SystemClock)).await.unwrap()
}

fn exception(code: &str) -> Value {
    json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{code}"), "message": "synthetic"})
}

fn kind(outcome: Result<(), StoreError>) -> &'static str {
    match outcome.unwrap_err() {
        StoreError::Conflict => "conflict",
        StoreError::Busy(_) => "busy",
        StoreError::Unanswered(_) => "unanswered",
        StoreError::Invalid(_) => "invalid",
        StoreError::Failed(_) => "failed",
    }
}

#[tokio::test]
async fn each_dynamodb_error_says_whether_the_write_may_have_landed_and_is_not_retried() {
    let cases = [
        (400, "ConditionalCheckFailedException", "conflict"),
        (400, "ProvisionedThroughputExceededException", "busy"),
        (400, "ThrottlingException", "busy"),
        (400, "RequestLimitExceeded", "busy"),
        (400, "TransactionConflictException", "busy"),
        (400, "TransactionInProgressException", "unanswered"),
        (400, "ValidationException", "invalid"),
        (400, "ResourceNotFoundException", "failed"),
        (400, "AccessDeniedException", "failed"),
        (500, "InternalServerError", "unanswered"),
        (503, "ServiceUnavailable", "unanswered"),
    ];
    for (status, code, expected) in cases {
        let stub = stub(status, exception(code)).await;
        let writes = [put("a", "", 1, Absent), delete("b", Absent), add("c", 1, None)];
        for writes in writes.chunks(1).chain([&writes[..]]) {
            assert_eq!(kind(stub.ports.store.write(writes).await), expected, "{code}");
        }
        let operations: Vec<_> = stub.requests.lock().unwrap().drain(..).map(|r| r.0).collect();
        assert_eq!(operations, ["PutItem", "DeleteItem", "UpdateItem", "TransactWriteItems"]);
    }
}

#[tokio::test]
async fn a_cancelled_transaction_is_judged_by_its_reasons() {
    let cases = [
        (["None", "ConditionalCheckFailed"], "conflict"),
        (["TransactionConflict", "ConditionalCheckFailed"], "conflict"),
        (["None", "TransactionConflict"], "busy"),
        (["ThrottlingError", "None"], "busy"),
        (["ValidationError", "None"], "invalid"),
    ];
    for (reasons, expected) in cases {
        let mut reply = exception("TransactionCanceledException");
        reply["CancellationReasons"] = json!(reasons.map(|code| json!({"Code": code})));
        let stub = stub(400, reply).await;
        let outcome = stub.ports.store.write(&[add("a", 1, None), add("b", 1, None)]).await;
        assert_eq!(kind(outcome), expected, "{reasons:?}");
    }
}

#[tokio::test]
async fn a_garbled_cut_or_missing_reply_leaves_the_write_in_doubt() {
    let writes = [add("a", 1, None)];
    for status in [200, 502] {
        let stub = stub(status, "<html>").await;
        assert_eq!(kind(stub.ports.store.write(&writes).await), "unanswered");
    }

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let store = ports_at(&format!("http://{}", listener.local_addr().unwrap())).await.store;
    let hang_up = async { listener.accept().await.unwrap().0.read_u8().await.unwrap() };
    assert_eq!(kind(tokio::join!(store.write(&writes), hang_up).0), "unanswered");
    // Now nobody accepts, so the request sits in the listener's backlog until it times out.
    assert_eq!(kind(store.write(&writes).await), "unanswered");
}

#[tokio::test]
async fn reads_ask_for_strong_consistency() {
    let stub = stub(200, json!({})).await;
    stub.ports.store.get(&key("a")).await.unwrap();
    stub.ports.store.query(&Query::new("p", "")).await.unwrap();
    let requests = stub.requests.lock().unwrap();
    let asked: Vec<_> = requests.iter().map(|(_, body)| body["ConsistentRead"].clone()).collect();
    assert_eq!(asked, [true, true]);
}

#[tokio::test]
async fn a_missing_table_is_named() {
    let stub = stub(400, exception("ResourceNotFoundException")).await;
    assert_eq!(
        stub.ports.store.get(&key("a")).await.unwrap_err().to_string(),
        "the store failed: DynamoDB table stub: ResourceNotFoundException: synthetic"
    );
}

#[tokio::test]
async fn an_s3_error_names_its_code_and_repeats_no_header() {
    for (status, code) in [(404, "NoSuchBucket"), (403, "SignatureDoesNotMatch")] {
        let echo = "<CanonicalRequest>x-amz-security-token:hush</CanonicalRequest>";
        let stub = stub(status, format!("<Error><Code>{code}</Code>{echo}</Error>")).await;
        let error = stub.ports.blobs.get(&BlobKey::new("a").unwrap()).await.unwrap_err().0;
        assert!(error.ends_with(code) && !error.contains("hush"), "{error}");
    }
}
