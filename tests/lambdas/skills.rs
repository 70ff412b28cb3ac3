//! A skill reaches every function without a deploy.

use serde_json::{Value, json};
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::product::send;

use crate::deployment::{Deployment, Storage};

async fn a_skill_installed_through_one_function_is_used_by_another(storage: Storage) {
    let model = ModelServer::start(|seen| match seen.last_results() {
        [] => Answer::call("skill_review", json!({"action": "read_instructions"})),
        [result, ..] => Answer::text(&result.text),
    });
    let Some(mut lambdas) = Deployment::prepare(storage, model.await).await else { return };
    lambdas.attach("api");
    lambdas.attach("chat");
    // Too large for an item of the store, so it travels as a blob.
    let skill =
        format!("---\nname: review\ndescription: 复盘\n---\n先看指数{}", "\n".repeat(400_000));
    let upload =
        lambdas.post("api", "/api/skills").header("content-type", "application/octet-stream");
    let (status, body) = send(upload.body(skill)).await;
    assert_eq!((status, &body["installed"]), (200, &Value::Bool(true)), "{body}");

    let (_, body) = send(lambdas.post("chat", "/api/chat").json(&json!({"message": "复盘"}))).await;
    assert_eq!(body["reply"], "先看指数", "{body}");
}

on_both!(a_skill_installed_through_one_function_is_used_by_another);
