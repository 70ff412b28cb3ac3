//! `xclaw import python`, `export`, `restore` and `delete`, and `DELETE /api/owner`.

use std::fs;

use reqwest::Method;
use serde_json::json;
use xclaw_core::Principal;
use xclaw_testkit::folders;
use xclaw_testkit::product::send;

use crate::users::{ALICE, holding, with_users};
use crate::{assert_has, product};

#[tokio::test]
async fn a_python_folder_as_data_dir_is_announced_imported_and_never_changed() {
    let product = product().await.set("data_dir", "old");
    let folder = product.home().join("old");
    folders::write_python(&folder);
    let before = folders::files(&folder);
    let server = product.start().await;
    assert_has(server.log(), "xclaw import python");
    server.say("chen", "先说的话").await;

    let first = product.run(&["import", "python", "old"]).await;
    let second = product.run(&["import", "python", "old"]).await;

    assert!(first.ok && second.ok, "{first:?} {second:?}");
    assert_has(&first.stdout, "positions 2, tasks 2");
    assert_has(&first.stdout, "To confirm with web chen:");
    assert_has(&second.stdout, "nothing new");
    assert_eq!(server.get("/api/sessions").await.as_array().unwrap().len(), 3);
    let after = folders::files(&folder);
    assert!(before.iter().all(|(name, bytes)| after[name] == *bytes));
    assert_has(product.run(&["import", "python", "."]).await.stderr, "no such file");
}

#[tokio::test]
async fn an_export_is_private_and_restores_only_when_whole() {
    let product = product().await;
    product.run(&["chat", "-m", "你好"]).await;
    let path = |name| product.home().join(name);
    fs::write(path("notes.txt"), "别的东西").unwrap();
    assert_has(product.run(&["export", "notes.txt"]).await.stderr, "not an earlier export");
    assert_has(product.run(&["export", "one", "--chat-id", "x"]).await.stderr, "nothing is stored");
    assert!(product.run(&["export", "all"]).await.ok && !path("one").exists());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path("all").metadata().unwrap()) & 0o77, 0);
    let whole = fs::read(path("all")).unwrap();
    fs::write(path("cut"), &whole[..whole.len() - 9]).unwrap();

    let product = product.set("data_dir", "new");
    assert_has(product.run(&["restore", "cut"]).await.stderr, "cut short");
    assert!(!product.home().join("new").exists());
    assert!(product.run(&["restore", "all"]).await.ok);
    product.run(&["chat", "-m", "继续"]).await;

    assert_eq!(product.model.requests()[1].messages[1].text, "答：你好");
    let again = product.run(&["restore", "all"]).await;
    assert!(!again.ok);
    assert_has(again.stdout, "web web_default has other data");
}

#[tokio::test]
async fn deletion_leaves_no_row_or_blob_with_an_owners_words_or_id() {
    let product = with_users(product().await).set("data_dir", "data");
    folders::write_python(&product.home().join("old"));
    product.run(&["import", "python", "old"]).await;
    let server = product.start().await;
    server.say("chen", &"暗号".repeat(40_000)).await;
    server.say("chen", "/backtest 茅台").await;
    server.say("other", "别人的话").await;
    let chen = Principal::administrator().owner("chen").unwrap();
    let (key, files) = (chen.key(), format!("/{}/", chen.short_key()));
    let markers = ["chen", "暗号", "老陈", "买房", "不追高", "601318", "交房租", &key, &files];
    let found = |marker: &&str| {
        folders::everything_stored(&product.home().join("data"))
            .iter()
            .any(|it| it.contains(*marker))
    };
    assert_eq!(markers.into_iter().filter(found).collect::<Vec<_>>(), markers);

    let path = "/api/owner?chat_id=chen";
    assert_eq!(
        send(holding(&server, ALICE).request(Method::DELETE, path)).await.1["deleted"],
        false
    );
    assert_eq!(send(server.request(Method::DELETE, "/api/owner")).await.0, 422);
    assert_has(product.run(&["delete", "--chat-id", "chen"]).await.stderr, "--yes");
    assert!(!product.run(&["delete", "--yes"]).await.ok && markers.iter().all(found));
    let (_, reply) = send(server.request(Method::DELETE, path)).await;

    assert_eq!(reply, json!({ "ok": true, "deleted": true, "linked_data_kept": false }));
    assert_eq!(markers.into_iter().find(found), None);
    assert!(found(&"别人的话") && found(&"第120句"));
    let club = ["delete", "--channel", "feishu", "--group", "--chat-id", "oc_club", "--yes"];
    assert!(product.run(&club).await.ok && !found(&"第120句"));
}
