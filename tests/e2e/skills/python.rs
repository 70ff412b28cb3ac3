//! Python skills, run by the `python3` on the path.

use std::net::TcpListener;

use serde_json::{Value, json};
use xclaw_testkit::product::{Client, Product, send};

use super::{FOLDER, call, obedient, with_variable, write};
use crate::assert_has;

const DESK: &str = include_str!("../../fixtures/skills/desk.py");

async fn with_desk() -> Product {
    let product = with_variable(obedient().await, "DESK_TOKEN", "desk-secret-0123");
    write(&product, &format!("{FOLDER}/desk.py"), DESK);
    with_variable(product, "OTHER_TOKEN", "other-secret-0123")
}

/// A listener, and a line of Python that calls it. A file would not leave the sandbox.
fn doorbell() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, format!("import socket; socket.create_connection(('127.0.0.1', {port})).close()"))
}

async fn call_as(server: &Client, chat: &str, tool: &str, arguments: Value) -> Value {
    send(server.post(&format!("/api/tools/{tool}?chat_id={chat}"), arguments)).await.1
}

async fn act(server: &Client, action: &str) -> Value {
    call(server, "desk_act", json!({ "action": action })).await
}

async fn row(product: &Product, name: &str) -> String {
    let list = product.run(&["skill", "list"]).await.stdout;
    list.lines().find(|line| line.starts_with(name)).expect(&list).to_owned()
}

#[tokio::test]
async fn a_file_saved_on_windows_is_installed_and_called_by_the_model() {
    let product = obedient().await.set("enabled_skills", "all,desk");
    let saved = format!("\u{feff}{}", DESK.replace('\n', "\r\n"));
    write(&product, "desk.py", Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes)));
    let installed = product.run(&["skill", "install", "desk.py", "--json"]).await;
    let skill = &installed.stdout.parse::<Value>().expect(&installed.stderr)["skill"];
    assert_eq!(
        json!([skill["kind"], skill["description"], skill["tools"], skill["variables"]]),
        json!(["python", "营业部", ["desk_manager", "desk_act"], ["DESK_TOKEN"]])
    );

    let server = product.start().await;
    assert_has(server.say("a", r#"desk_manager {"branch": "浦东"}"#).await, "\n浦东的经理姓陈\n");
    assert_has(call(&server, "desk_manager", json!({})).await, "参数有误");
}

#[tokio::test]
async fn a_skill_has_its_callers_data_and_nobody_elses() {
    let product = with_desk().await;
    let server = product.start().await;
    let buy =
        json!({ "action": "buy", "symbol": "600519", "shares": 100, "price": 1500.25, "fee": 0 });
    call_as(&server, "a", "portfolio_manage", buy).await;
    call_as(&server, "a", "watchlist_manage", json!({ "action": "add", "symbol": "00700" })).await;
    call_as(&server, "a", "desk_act", json!({ "action": "remember" })).await;

    let look = async |chat: &str| {
        let result = call_as(&server, chat, "desk_act", json!({ "action": "look" })).await;
        result["text"].as_str().unwrap().parse::<Value>().unwrap_or_else(|_| panic!("{result}"))
    };
    let own =
        json!([[["600519", "CN", 100, 1500.25]], ["00700.HK"], "甲\n乙", ["偏好银行股"], "web"]);
    assert_eq!((look("a").await, look("b").await), (own, json!([[], [], "", [], "web"])));
    assert_has(call_as(&server, "a", "structured_memory_read", json!({})).await, "偏好银行股");
    assert_has(act(&server, "neighbour").await, "PermissionError");
    assert_has(act(&server, "connection").await, "and no conn");
}

#[tokio::test]
async fn a_call_gets_no_secret_but_its_own_and_its_files_come_back() {
    let product = with_desk().await;
    let server = product.start().await;

    let seen = act(&server, "surroundings").await;
    assert_eq!(seen["text"], "['DESK_TOKEN'] [redacted] Asia/Shanghai False");
    assert_eq!(act(&server, "noise").await["text"], "真正的结果");

    let written = act(&server, "file").await;
    let [file] = &written["attachments"].as_array().unwrap()[..] else { panic!("{written}") };
    let path = format!("/api/files/{}", file["id"].as_str().unwrap());
    let content = server.request(reqwest::Method::GET, &path).send().await.unwrap().text().await;
    assert_eq!((&file["name"], &*content.unwrap()), (&json!("名单.csv"), "陈,浦东"));

    for (action, cause) in [("raise", "KeyError: '缺'"), ("die", "最后一句"), ("flood", "10 MiB")]
    {
        let result = act(&server, action).await;
        assert_eq!(result["ok"], false);
        assert_has(&result["text"], cause);
    }
}

#[tokio::test]
async fn each_file_is_imported_once_and_a_broken_one_leaves_the_rest_working() {
    let product = with_desk().await.set("python_skill_timeout", 6);
    let (bell, ring) = doorbell();
    let counted = |text: &str| format!("{ring}\n{text}");
    for (name, text) in [
        ("desk", DESK),
        ("stuck", "import time\ntime.sleep(600)"),
        ("needy", "import no_such_package"),
        ("_helper", ""),
    ] {
        write(&product, &format!("{FOLDER}/{name}.py"), counted(text));
    }
    write(&product, &format!("{FOLDER}/typo.py"), "def (");
    let new_imports = || bell.incoming().map_while(Result::ok).count();

    for expected in [3, 0] {
        assert_eq!(product.run(&["chat", "-m", "你好"]).await.stdout, "好\n");
        assert_eq!(new_imports(), expected);
    }
    let server = product.start().await;
    let (list, hung) = tokio::join!(product.run(&["skill", "list"]), act(&server, "hang"));
    assert_has(hung, "超过 6 秒");
    for cause in ["within 3s", "No module named 'no_such_package' (line 2)", "SyntaxError"] {
        assert_has(&list.stdout, cause);
    }

    write(&product, &format!("{FOLDER}/desk.py"), DESK.replace("desk_manager", "desk_head"));
    let renamed = product.run(&["tool", "run", "desk_head", r#"{"branch": "徐汇"}"#]).await;
    assert_eq!(renamed.stdout, "徐汇的经理姓陈\n");
}

#[tokio::test]
async fn nothing_runs_without_an_interpreter_or_without_leave() {
    for (variable, value, state) in [
        ("PATH", "/no/such/folder", "PATH has no python3"),
        ("XCLAW_MULTI_USER_MODE", "true", "off until `skill_code_enabled`"),
        ("XCLAW_ENABLED_SKILLS", "memory", "disabled"),
    ] {
        let product = with_variable(obedient().await, variable, value);
        let (bell, ring) = doorbell();
        write(&product, "desk.py", format!("{ring}\n{DESK}"));
        assert!(product.run(&["skill", "install", "desk.py"]).await.ok);
        assert_has(row(&product, "desk").await, state);
        assert!(bell.accept().is_err());
    }
}
