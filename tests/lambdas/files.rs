//! A document through the functions, each of which is its own reader.

use serde_json::{Value, json};
use xclaw_testkit::document::pdf;
use xclaw_testkit::model::ModelServer;

use crate::deployment::{Deployment, Storage};

#[tokio::test]
async fn an_uploaded_pdf_is_read_by_a_function() {
    let model = ModelServer::scripted(Vec::new()).await;
    let Some(lambdas) = Deployment::start(Storage::Aws, model).await else { return };
    let upload = lambdas.post("api", "/api/files?name=a.pdf").body(pdf("净利润 12.5 亿"));
    let upload = upload.header("content-type", "application/octet-stream");
    assert_eq!(upload.send().await.unwrap().status(), 200);
    let read = lambdas.post("api", "/api/tools/read_file").json(&json!({"path": "a.pdf"}));
    let outcome: Value = read.send().await.unwrap().json().await.unwrap();
    assert_eq!(outcome["text"], "[第 1 页]\n净利润 12.5 亿");
}
