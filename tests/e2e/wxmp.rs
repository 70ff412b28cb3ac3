//! The mini-program's login, and what its tokens reach.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Query;
use axum::routing::get;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_core::id;
use xclaw_testkit::Server;
use xclaw_testkit::product::{Client, Product, send};

use crate::privacy::{everything_of, furnish, is_alices};
use crate::users::{ADMIN, BOB, holding, with_users};
use crate::{assert_has, product};

const APP_SECRET: &str = "invented-app-secret";
const ALICES: &str = "wechat_mp_oAlice";

/// WeChat, for which a code is `<openid>:<anything>` and works once. A number is that error.
pub(crate) async fn wechat() -> Server {
    let used = Arc::new(Mutex::new(HashSet::new()));
    let exchange = async move |Query(query): Query<HashMap<String, String>>| {
        let code = &query["js_code"];
        let error = |code: i64| json!({ "errcode": code, "errmsg": "no" });
        let app = [&query["appid"], &query["secret"], &query["grant_type"]];
        let reply = match code.split_once(':') {
            _ if app != ["wx1", APP_SECRET, "authorization_code"] => error(40125),
            _ if !used.lock().unwrap().insert(code.clone()) => error(40163),
            Some((openid, _)) => json!({ "openid": openid, "session_key": "c2Vzc2lvbg==" }),
            None => error(code.parse().unwrap_or(40029)),
        };
        // As text/plain.
        reply.to_string()
    };
    Server::start(Router::new().route("/sns/jscode2session", get(exchange))).await
}

pub(crate) async fn with_program(wechat: &Server, pair: &str) -> Product {
    let product = product().await.set("wechat_mp_base_url", wechat.url());
    product.set(&format!("{pair}_app_id"), "wx1").set(&format!("{pair}_app_secret"), APP_SECRET)
}

async fn exchange(server: &Client, code: &str) -> (u16, Value) {
    let mut stranger = server.clone();
    stranger.token = None;
    send(stranger.post("/api/wxmp/login", json!({ "code": code }))).await
}

async fn login(server: &Client, openid: &str) -> Client {
    let (status, body) = exchange(server, &format!("{openid}:{}", id::unique())).await;
    assert_eq!((status, &body["chat_id"]), (200, &json!(format!("wechat_mp_{openid}"))));
    holding(server, body["token"].as_str().unwrap())
}

#[tokio::test]
async fn each_failed_login_has_its_status() {
    let wechat = wechat().await;
    let product = with_program(&wechat, "wechat_mp").await.set("rate_limit_per_minute", 7);
    let server = product.start().await;
    for (code, status) in [
        ("oAlice:1", 200),
        ("oAlice:1", 400),
        (" ", 400),
        ("wrong&appid=2", 400),
        ("45011", 429),
        ("-1", 502),
        (":no openid", 502),
        ("40164", 502),
        ("oAlice:2", 429),
    ] {
        let (got, body) = exchange(&server, code).await;
        assert_eq!(got, status, "{code}: {body}");
        assert!(!body.to_string().contains("c2Vzc2lvbg"));
    }
    assert!(!server.log().contains(APP_SECRET));

    let unset = crate::product().await;
    assert_eq!(exchange(&*unset.start().await, "oAlice:3").await.0, 503);
    assert_has(unset.set("wxmp_app_id", "wx1").run(&["status"]).await.stderr, "wxmp_app_secret");
}

#[tokio::test]
async fn a_second_user_finds_nothing_of_the_first_by_any_route() {
    let wechat = wechat().await;
    let product = with_users(with_program(&wechat, "wxmp").await);
    let server = product.start().await;
    let alice = login(&server, "oAlice").await;
    let ids = furnish(&alice, ALICES).await;
    let before = everything_of(&alice, &ids).await;
    assert!(before.iter().all(|text| is_alices(text)), "{before:#?}");

    for (path, methods) in server.get("/openapi.json").await["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            for (id, chat_id) in
                ids[..3].iter().flat_map(|id| [(id, ALICES), (id, "wechat_mp_oBob")])
            {
                let path = path.replace("{id}", id).replace("{symbol}", "600519");
                let path = format!("{}?chat_id={chat_id}", path.replace("{name}", "read_memory"));
                let session: u64 = ids[1].parse().unwrap();
                let body = match method.as_str() {
                    "patch" => json!({ "title": "改名" }),
                    _ => {
                        json!({ "chat_id": chat_id, "conversation": session, "message": "/memory", "symbol": "600519", "notes": "改写" })
                    }
                };
                // Afresh, as one of the routes deletes him and his tokens.
                for other in [login(&server, "oBob").await, holding(&server, BOB)] {
                    let request = other.request(method.to_uppercase().parse().unwrap(), &path);
                    let response = request.json(&body).send().await.unwrap();
                    assert!(response.status() != 401 && !response.status().is_server_error());
                    assert!(!is_alices(&response.text().await.unwrap()), "{method} {path}");
                }
            }
        }
    }

    assert_eq!(everything_of(&alice, &ids).await, before);
    assert_eq!(send(alice.message("web_default", "/memory")).await.0, 403);
    assert_eq!(send(alice.request(Method::GET, "/api/config")).await.0, 403);
    assert_has(alice.say(ALICES, "/whoami").await, "普通用户");
}

#[tokio::test]
async fn an_old_client_with_the_shared_token_reaches_the_same_data_without_its_rights() {
    let wechat = wechat().await;
    let product = with_program(&wechat, "wxmp").await.set("web_auth_token", ADMIN);
    let server = product.start().await;
    let alice = login(&server, "oAlice").await;

    server.say(ALICES, "记住：不追高").await;
    assert_eq!(send(server.message(ALICES, "你好")).await.1["chat_id"], ALICES);

    let unnamed = alice.post("/api/chat", json!({ "message": "/memory" }));
    assert_has(&send(unnamed).await.1["reply"], "不追高");
    assert_eq!(alice.history(ALICES).await, ["你好", "答：你好"]);
    let sessions = server.get(&format!("/api/sessions?chat_id={ALICES}")).await;
    assert_eq!(sessions, alice.get("/api/sessions").await);
    assert_has(server.say(ALICES, "/whoami").await, "普通用户");
    let export = product.run(&["export", "out", "--channel", "wxmp", "--chat-id", "oAlice"]).await;
    assert_has(export.stdout, "1 owner(s)");
}

#[tokio::test]
async fn a_dead_token_is_refused_even_where_none_is_needed() {
    let wechat = wechat().await;
    let product = with_program(&wechat, "wxmp").await;
    let server = product.start().await;
    let alice = login(&server, "oAlice").await;
    let status = async |client: &Client| send(client.request(Method::GET, "/api/sessions")).await.0;
    let renamed = holding(&server, &alice.token.clone().unwrap().replace("oAlice", "oBob"));
    assert_eq!([status(&alice).await, status(&renamed).await], [200, 401]);

    send(alice.request(Method::DELETE, &format!("/api/owner?chat_id={ALICES}"))).await;

    assert_eq!(status(&alice).await, 401);
}
