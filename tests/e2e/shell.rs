//! `bash` in `xclaw start`. Every command here is harmless.

use serde_json::json;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::{self, Product};

use crate::assert_has;

/// Its model runs each message as a command, and repeats the result.
async fn obedient() -> Product {
    let product = crate::product_with(|seen| match seen.last_results() {
        [result, ..] => Answer::text(&result.text),
        [] => {
            let arguments = json!({ "command": product::question(seen) });
            Answer::call("call_tool", json!({ "name": "bash", "arguments": arguments }))
        }
    });
    let path = ("PATH".into(), std::env::var("PATH").unwrap());
    product.await.set("bash_enabled", true).with_variables([path].into())
}

#[tokio::test]
async fn a_command_runs_once_after_its_person_has_seen_it() {
    let product = obedient().await.set("web_auth_token", "administrators-token-0123");
    let server = product.start().await;
    let log = product.home().join("xclaw.data-shell/log");

    assert_has(server.say("a", "ls").await, "/run");
    let told = server.say("a", "echo 一 >> log").await;
    let shown = server.say("a", "/run").await;
    assert_has(&shown, "echo 一 >> log");
    let code = shown.rsplit(' ').next().unwrap();
    let confirm = format!("/run {code}");
    assert_has(server.say("a", "/run 1").await, "确认码不对");
    assert_has(server.say("b", &confirm).await, "没有等待确认的命令");
    assert!(!told.contains(code) && !log.exists());

    assert_has(server.say("a", &confirm).await, "退出码 0");
    assert_has(server.say("a", &confirm).await, "没有等待确认的命令");
    assert_eq!(std::fs::read_to_string(log).unwrap(), "一\n");

    assert_has(server.say("a", "cat .env").await, "始终被禁止");
    assert_has(server.say("a", "/run").await, "没有等待确认的命令");
}

#[tokio::test]
async fn only_an_administrator_is_asked() {
    let product = obedient().await;
    let server = product.start().await;
    assert!(!server.say("a", "ls").await.contains("/run"));
    assert_has(server.say("a", "/run").await, "只有管理员");
}

#[tokio::test]
async fn settings_that_came_with_a_repository_are_refused() {
    for (file, content) in [("xclaw.config.yaml", "model: theirs"), (".env", "xclaw_model=theirs")]
    {
        let product = crate::product()
            .await
            .with_variables([("PATH".into(), std::env::var("PATH").unwrap())].into());
        let git = |args: &[&str]| {
            let mut git = std::process::Command::new("git");
            assert!(git.current_dir(product.home()).args(args).output().unwrap().status.success());
        };
        let list = || product.run(&["tool", "list", "--workspace", "."]);
        std::fs::write(product.home().join(file), content).unwrap();
        git(&["init"]);
        assert!(list().await.ok, "a file of the user's own is read");

        git(&["add", "--force", file]);
        assert_has(list().await.stderr, &format!("{file} came with this repository"));
    }
}
