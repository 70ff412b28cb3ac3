//! Multi-user mode: tokens, namespaces and links.

use serde_json::json;
use xclaw_testkit::product::{Client, Product, send};

use crate::{assert_has, product};

pub(crate) const ADMIN: &str = "admin-token-0123456789";
pub(crate) const ALICE: &str = "alice-token-0123456789";
pub(crate) const BOB: &str = "bob-token-0123456789";

pub(crate) fn with_users(product: Product) -> Product {
    product
        .set("multi_user_mode", true)
        .set("web_auth_token", ADMIN)
        .set("user_tokens", format!("{ALICE},{BOB}"))
}

pub(crate) fn holding(server: &Client, token: &str) -> Client {
    let mut client = server.clone();
    client.token = Some(token.trim().into());
    client
}

#[tokio::test]
async fn a_returned_chat_id_continues_the_same_chat_for_its_own_user_only() {
    let product = with_users(product().await);
    let server = product.start().await;
    let (alice, bob) = (holding(&server, ALICE), holding(&server, BOB));
    // Worked out with sha256sum.
    let long_id = "web_965b04f03a8200d4_main";

    assert_eq!(send(alice.message("main", "一")).await.1["chat_id"], long_id);
    assert_eq!(send(alice.message(long_id, "二")).await.1["chat_id"], long_id);
    bob.say(long_id, "三").await;
    server.say(long_id, "四").await;
    product.run(&["chat", "--chat-id", long_id, "-m", "五"]).await;

    let sizes: Vec<_> =
        product.model.requests().iter().map(|request| request.messages.len()).collect();
    assert_eq!(sizes, [1, 3, 1, 1, 5]);
    assert_eq!(alice.history(long_id).await, ["一", "答：一", "二", "答：二", "五", "答：五"]);
    assert_has(bob.say("main", "/whoami").await, "普通用户");
    assert_has(bob.say("main", "/usage").await, "调用模型 0 次");
}

#[tokio::test]
async fn a_token_works_from_add_until_revoke_and_a_new_one_keeps_the_data() {
    let product = with_users(product().await);
    let server = product.start().await;
    let token = product.run(&["user", "add", "小林"]).await.stdout;
    let (_, first) = send(holding(&server, &token).message("main", "你好")).await;
    assert!(!product.run(&["user", "add", "小林"]).await.ok);

    assert!(product.run(&["user", "revoke", "小林"]).await.ok);

    let (status, refusal) = send(holding(&server, &token).message("main", "还在吗")).await;
    assert_eq!(status, 401);
    assert_has(&refusal["detail"], "xclaw user add");
    assert_has(product.run(&["user", "list"]).await.stdout, "revoked  小林");
    let renewed = holding(&server, &product.run(&["user", "add", "小林"]).await.stdout);
    assert_eq!(renewed.history(first["chat_id"].as_str().unwrap()).await, ["你好", "答：你好"]);
    for file in std::fs::read_dir(product.home().join("xclaw.data")).unwrap() {
        let content = std::fs::read(file.unwrap().path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&content).contains(token.trim()));
    }
}

#[tokio::test]
async fn users_tokens_are_refused_outside_multi_user_mode() {
    let product = with_users(product().await).set("multi_user_mode", false);
    let token = product.run(&["user", "add", "a"]).await.stdout;
    let server = product.start().await;

    for token in [ALICE, &token] {
        assert_eq!(send(holding(&server, token).message("main", "/help")).await.0, 401);
    }
    assert_eq!(
        send(server.message("main", "你好")).await.1,
        json!({ "chat_id": "main", "reply": "答：你好" })
    );
}
