//! An owner's files: uploads, attachments, the tools, and moving them.

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::{Client, send};

use crate::{assert_has, on_each_store, product, scripted};

pub(crate) async fn upload(client: &Client, name: &str, content: Vec<u8>) -> (u16, Value) {
    send(client.request(Method::POST, "/api/files").query(&[("name", name)]).body(content)).await
}

pub(crate) async fn tool(client: &Client, name: &str, args: Value) -> Value {
    send(client.post(&format!("/api/tools/{name}"), args)).await.1
}

async fn download(client: &Client, file: &Value) -> reqwest::Response {
    let path = format!("/api/files/{}", file["id"].as_str().unwrap());
    client.request(Method::GET, &path).send().await.unwrap()
}

async fn paths(client: &Client) -> Vec<Value> {
    let listed = client.get("/api/files").await;
    listed["files"].as_array().unwrap().iter().map(|file| file["path"].clone()).collect()
}

#[tokio::test]
async fn an_upload_replaces_nothing_is_no_page_and_can_be_deleted() {
    for product in on_each_store().await {
        let server = product.start().await;
        let part = reqwest::multipart::Part::text("<script>1</script>").file_name("页 (1).html");
        let form = reqwest::multipart::Form::new().part("file", part);
        let (_, first) = send(server.request(Method::POST, "/api/files").multipart(form)).await;
        assert_eq!(upload(&server, "../页 (1).html", "<script>1</script>".into()).await.1, first);
        upload(&server, "页 (1).html", "另一个".into()).await;
        upload(&server, "copy.html", "另一个".into()).await;
        assert_eq!(paths(&server).await, ["copy.html", "页 (1)-2.html", "页 (1).html"]);
        assert_eq!(download(&server, &first).await.headers()["content-disposition"], "attachment");
        assert_eq!(server.get("/api/files?chat_id=other").await["files"], json!([]));
        let foreign = json!({ "chat_id": "other", "message": "看", "attachments": [first["id"]] });
        assert_eq!(send(server.post("/api/chat", foreign)).await.0, 422);

        for (name, bytes, status) in [(".env", 1, 422), ("a", 0, 422), ("a", (20 << 20) + 1, 413)] {
            assert_eq!(upload(&server, name, vec![b'a'; bytes]).await.0, status);
        }
        for (path, status) in [("页 (1).html", 200), ("页 (1)-2.html", 200), ("页 (1).html", 404)]
        {
            let request = server.request(Method::DELETE, "/api/files").query(&[("path", path)]);
            assert_eq!(send(request).await.0, status);
        }
        assert_eq!(download(&server, &first).await.status(), 404);
        assert_eq!(
            tool(&server, "read_file", json!({ "path": "copy.html" })).await["text"],
            "另一个"
        );
        assert_eq!(server.get("/api/files").await["used_bytes"], 9);
    }
}

#[tokio::test]
async fn the_model_is_told_of_an_attachment_reads_it_and_its_own_file_comes_back_once() {
    let write = |content| json!({ "path": "notes/摘要.md", "content": content, "append": true });
    let product = scripted(vec![
        Answer::call("read_file", json!({ "path": "我的 持仓.csv" })),
        Answer::call("write_file", write("一")).and_call("write_file", write("二")),
        Answer::text("写好了"),
        Answer::text("收到"),
        Answer::text("收到"),
    ])
    .await;
    let server = product.start().await;
    let gbk = encoding_rs::GBK.encode("名称,数量\r\n茅台,100\r\n").0.into_owned();
    let (_, file) = upload(&server, "我的 持仓.csv", gbk).await;
    let message = json!({ "message": "", "attachments": [file] });
    let ask = || send(server.post("/api/chat", message.clone()).header("idempotency-key", "k"));
    let (_, reply) = ask().await;
    assert_eq!(ask().await.1, reply);

    let seen = product.model.requests();
    assert_has(seen[0].last_user_text(), "[附件：我的 持仓.csv]");
    assert_has(&seen[1].last_results()[0].text, "名称,数量\n茅台,100");
    let [written] = &reply["attachments"].as_array().unwrap()[..] else { panic!("{reply}") };
    assert_eq!(download(&server, written).await.text().await.unwrap(), "一二");

    let streamed = json!({ "message": "再看", "attachments": ["notes/摘要.md"] });
    server.post("/api/chat/stream", streamed).send().await.unwrap().text().await.unwrap();
    assert_has(product.model.requests()[3].last_user_text(), "[附件：notes/摘要.md]");

    std::fs::write(product.home().join("本地.txt"), "内容").unwrap();
    assert!(product.run(&["chat", "-m", "看看", "--attach", "本地.txt"]).await.ok);
    assert_has(product.model.requests()[4].last_user_text(), "[附件：本地.txt]");
    assert_has(product.run(&["chat", "-m", "看", "-a", ".ssh/id_rsa"]).await.stderr, "敏感");
}

#[tokio::test]
async fn appends_at_the_same_time_each_land_once() {
    for product in on_each_store().await {
        let server = product.start().await;
        upload(&server, "log.txt", encoding_rs::GBK.encode("开头\n").0.into_owned()).await;
        let append =
            |n| json!({ "path": "./log.txt", "content": format!("{n}\n"), "append": true });
        join_all((0..8).map(|n| tool(&server, "write_file", append(n)))).await;
        let read = tool(&server, "read_file", json!({ "path": "log.txt" })).await;
        let mut lines: Vec<_> = read["text"].as_str().unwrap().lines().collect();
        lines.sort_unstable();
        assert_eq!(lines.concat(), "01234567开头");
    }
}

#[tokio::test]
async fn pages_join_to_the_whole_and_no_path_leaves_the_space() {
    let product = product().await;
    let server = product.start().await;
    let whole: String = (0..4000).map(|n| format!("第{n}行📈,1.5\n")).collect();
    tool(&server, "write_file", json!({ "path": "long.csv", "content": whole })).await;
    let (mut pages, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page =
            tool(&server, "read_file", json!({ "path": "long.csv", "offset": offset })).await;
        pages.push(page["data"]["text"].as_str().unwrap().to_owned());
        offset = page["data"]["next_offset"].clone();
    }
    assert!(pages.len() > 2 && pages.iter().all(|page| page.ends_with(",1.5\n")));
    assert_eq!(pages.concat(), whole);

    let outside = product.home().join("outside.txt");
    std::fs::write(&outside, "外面").unwrap();
    let refused = [(outside.to_str().unwrap(), "相对路径"), ("../a", "相对路径"), (".env", "敏感")];
    for (path, why) in refused {
        assert_has(tool(&server, "read_file", json!({ "path": path })).await, why);
        assert_has(tool(&server, "write_file", json!({ "path": path, "content": "" })).await, why);
    }
    assert_has(tool(&server, "read_file", json!({ "path": "outside.txt" })).await, "没有文件");
    assert_eq!(paths(&server).await, ["long.csv"]);
}

#[tokio::test]
async fn files_of_every_origin_are_exported_restored_and_deleted() {
    let product = product().await;
    let server = product.start().await;
    let (_, sent) = upload(&server, "a.txt", "上传的".into()).await;
    let ledger = tool(&server, "portfolio_manage", json!({ "action": "export" })).await;
    let before = server.get("/api/files").await;
    assert_eq!(before["files"][1]["id"], ledger["attachments"][0]["id"]);
    assert!(product.run(&["export", "all"]).await.ok);
    send(server.request(Method::DELETE, "/api/owner?chat_id=web_default")).await;
    assert_eq!(paths(&server).await, [""; 0]);
    assert_eq!(download(&server, &sent).await.status(), 404);

    assert!(product.run(&["restore", "all"]).await.ok);
    assert_eq!(server.get("/api/files").await, before);
    assert_eq!(tool(&server, "read_file", json!({ "path": "a.txt" })).await["text"], "上传的");
}
