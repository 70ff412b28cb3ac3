//! The server's log: its trace ids, and its files.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::{Timestamp, ToSpan};
use reqwest::Method;
use serde_json::json;
use xclaw_testkit::model::{Answer, KEY};
use xclaw_testkit::platforms::eventually;
use xclaw_testkit::product::{Product, Running, send};

use crate::{assert_has, product, product_with};

/// The trace id of each line that has `message`.
pub(crate) fn traces(log: &str, message: &str) -> Vec<String> {
    let id = |line: &str| Some(line.rsplit_once("trace_id=")?.1.split_once('}')?.0.to_owned());
    log.lines().filter(|line| line.contains(message)).filter_map(id).collect()
}

/// Each of `messages` is logged under `id`, in this order.
#[track_caller]
pub(crate) fn assert_story(log: &str, id: &str, messages: &[&str]) {
    let mut lines = log.lines();
    for message in messages {
        assert!(lines.any(|line| traces(line, message) == [id]), "no {message:?} of {id}:\n{log}");
    }
}

async fn log_with(server: &Running, text: &str, times: usize) -> String {
    eventually(|| Some(server.log()).filter(|log| log.matches(text).count() >= times)).await
}

fn log_file(product: &Product) -> PathBuf {
    product.home().join("xclaw.data/logs/xclaw.log")
}

#[tokio::test]
async fn a_turns_id_is_its_trace_id_at_any_log_level_and_both_logs_are_redacted() {
    let refusal = json!({"error": {"message": format!("cannot parse {KEY}")}});
    let product = product_with(move |_| Answer::error(400, &refusal)).await;
    let product = product.set("log_level", "warn");
    let server = product.start().await;
    let mut turns = Vec::new();
    for path in ["/api/chat", "/api/chat/stream"] {
        let response = server.post(path, json!({"message": "你好"})).send().await.unwrap();
        turns.push(response.headers()["x-turn-id"].to_str().unwrap().to_owned());
        response.text().await.unwrap();
    }
    turns.push(server.submit("a", "你好").await);

    let log = log_with(&server, "the model failed", 3).await;
    for log in [log, fs::read_to_string(log_file(&product)).unwrap()] {
        assert_eq!(traces(&log, "the model failed"), turns);
        assert!(log.contains("[redacted]") && !log.contains(KEY), "{log}");
    }
}

#[tokio::test]
async fn a_scheduled_run_has_one_trace_id_from_its_firing_to_its_turn() {
    let product = product().await;
    let server = product.start().await;
    // On a busy machine, the time may have passed when the request is read.
    for seconds in [3, 10, 30] {
        let at = (Timestamp::now() + seconds.seconds()).strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let task = json!({"description": "复盘", "prompt": "总结今天", "run_once_at": at});
        if send(server.post("/api/tools/schedule_task", task)).await.1["ok"] == true {
            break;
        }
    }

    log_with(&server, "job queued", 1).await;
    let log = log_with(&server, "turn ended", 1).await;
    // Maintenance may find the run due before its own firing does, and then names it as `job`.
    let id = &traces(&log, "turn ended")[0];
    assert_has(&log, &format!("job queued job={id:?}"));
    assert_story(&log, id, &["taken from the queue", "turn ended"]);
}

#[tokio::test]
async fn a_key_that_is_saved_from_the_page_is_blanked_at_once() {
    let product = product().await.set("api_key", "").set("web_auth_token", "a-token-0123456789");
    let server = product.start().await;

    // Pasted into both fields, and a model's name is logged.
    let choice = json!({"provider": "deepseek", "api_key": KEY, "model": KEY});
    let (status, body) = send(server.request(Method::PUT, "/api/model").json(&choice)).await;

    assert_eq!(status, 200, "{body}");
    assert_has(fs::read_to_string(log_file(&product)).unwrap(), "the model is now [redacted]");
}

#[tokio::test]
async fn a_full_log_file_is_set_aside_and_both_are_private() {
    let product = product().await;
    let file = log_file(&product);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    File::create(&file).unwrap().set_len(10 << 20).unwrap();

    let server = product.start().await;
    server.say("a", "你好").await;

    let log = fs::read_to_string(&file).unwrap();
    assert!(
        log.contains("started") && log.contains("turn ended") && !log.contains("你好"),
        "{log}"
    );
    let old = file.with_extension("log.1");
    assert_eq!(old.metadata().unwrap().len(), 10 << 20);
    #[cfg(unix)]
    for path in [file, old] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_log_file_that_cannot_be_written_stops_nothing_and_is_tried_again() {
    let product = product().await;
    let file = log_file(&product);
    fs::create_dir_all(&file).unwrap();
    let server = product.start().await;

    assert_eq!(server.say("a", "一").await, "答：一");
    assert_eq!(log_with(&server, "turn ended", 1).await.matches("cannot write the log").count(), 1);

    fs::remove_dir(&file).unwrap();
    server.say("a", "二").await;
    assert_has(fs::read_to_string(&file).unwrap(), "turn ended");
}
