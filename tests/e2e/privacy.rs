//! One person's data never reaches another, by any route or tool.

use reqwest::Method;
use serde_json::{Map, Value, json};
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::product::{Client, Product, send};

use crate::users::{ADMIN, ALICE, BOB, holding, with_users};
use crate::{assert_has, product};

/// In every text of Alice's, and in no request of anyone else's.
const SECRET: &str = "暗号甲";
const SHARES: &str = "73100";

async fn tool(client: &Client, chat: &str, name: &str, args: Value) -> Value {
    let (status, outcome) =
        send(client.post(&format!("/api/tools/{name}?chat_id={chat}"), args)).await;
    assert_eq!((status, &outcome["ok"]), (200, &json!(true)), "{name}: {outcome}");
    outcome
}

/// Gives Alice one of everything, and returns the ids by which it could be asked for.
pub(crate) async fn furnish(alice: &Client, chat: &str) -> Vec<String> {
    let turn = alice.submit(chat, &format!("我的秘密是{SECRET}")).await;
    let chat_id = alice.outcome(&turn).await["chat_id"].clone();
    alice.say(chat, &format!("记住：秘密是{SECRET}")).await;
    tool(alice, chat, "write_memory", json!({ "content": format!("秘密笔记{SECRET}") })).await;
    tool(
        alice,
        chat,
        "watchlist_manage",
        json!({ "action": "add", "symbol": "600519", "notes": SECRET }),
    )
    .await;
    let task =
        json!({ "description": SECRET, "prompt": SECRET, "run_once_at": "2099-01-01 09:00" });
    tool(alice, chat, "schedule_task", task).await;
    let buy = json!({ "action": "buy", "symbol": "600519", "shares": 73_100, "price": 10 });
    tool(alice, chat, "portfolio_manage", buy).await;
    let file =
        tool(alice, chat, "portfolio_manage", json!({ "action": "export" })).await["attachments"]
            [0]["id"]
            .clone();
    tool(alice, chat, "write_file", json!({ "path": "a.md", "content": SECRET })).await;
    let report = tool(alice, chat, "investment_report", json!({})).await;
    let session = alice.get("/api/sessions").await[0]["id"].to_string();
    vec![
        turn,
        session,
        file.as_str().unwrap().into(),
        chat_id.as_str().unwrap().into(),
        chat.into(),
        "1".into(),
        report["data"]["id"].to_string(),
        report["attachments"][0]["id"].as_str().unwrap().into(),
    ]
}

pub(crate) async fn everything_of(alice: &Client, ids: &[String]) -> Vec<String> {
    let chat = &ids[4];
    let file = alice.request(Method::GET, &format!("/api/files/{}", ids[2])).send().await.unwrap();
    let page = format!("/api/investment/reports/{}/html?chat_id={chat}", ids[6]);
    let page = alice.request(Method::GET, &page);
    vec![
        tool(alice, chat, "read_memory", json!({})).await["text"].to_string(),
        tool(alice, chat, "structured_memory_read", json!({})).await["data"].to_string(),
        tool(alice, chat, "watchlist_manage", json!({ "action": "list" })).await["data"]["items"][0]["notes"].to_string(),
        tool(alice, chat, "portfolio_manage", json!({ "action": "view" })).await["data"]["positions"][0]["shares"].to_string(),
        tool(alice, chat, "list_scheduled_tasks", json!({})).await["data"].to_string(),
        alice.get("/api/sessions").await.to_string(),
        alice.get(&format!("/api/sessions/{}/messages", ids[1])).await.to_string(),
        alice.get(&format!("/api/turns/{}", ids[0])).await.to_string(),
        tool(alice, chat, "read_file", json!({ "path": "a.md" })).await["text"].to_string(),
        file.text().await.unwrap(),
        page.send().await.unwrap().text().await.unwrap(),
    ]
}

pub(crate) fn is_alices(text: &str) -> bool {
    text.contains(SECRET) || text.replace(',', "").contains(SHARES)
}

/// Every documented route, with each of Alice's ids in every place that takes one.
async fn walk_routes(other: &Client, ids: &[String]) -> Vec<String> {
    let mut replies = Vec::new();
    for (path, methods) in other.get("/openapi.json").await["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            for (id, chat_id) in ids.iter().flat_map(|id| [(id, id), (id, &ids[3])]) {
                let path = path
                    .replace("{id}", id)
                    .replace("{symbol}", "600519")
                    .replace("{name}", "read_memory");
                let named = id.parse::<u64>().map_or(json!(id), Value::from);
                let body = match method.as_str() {
                    "patch" => json!({ "title": "改名" }),
                    _ if path.starts_with("/api/tools") => json!({}),
                    _ if path.starts_with("/api/chat") => {
                        json!({ "chat_id": chat_id, "conversation": named, "message": "秘密" })
                    }
                    _ => json!({ "chat_id": named, "symbol": "600519", "notes": "改写" }),
                };
                let request = other.request(
                    method.to_uppercase().parse().unwrap(),
                    &format!("{path}?chat_id={chat_id}"),
                );
                let response = request.json(&body).send().await.unwrap();
                assert!(!response.status().is_server_error(), "{method} {path}");
                replies.push(format!("{method} {path}: {}", response.text().await.unwrap()));
            }
        }
    }
    replies
}

/// Every tool and each of its actions, aimed at what Alice has.
async fn walk_tools(product: &Product, other: &Client, ids: &[String]) -> Vec<String> {
    let tools: Vec<Value> =
        serde_json::from_str(&product.run(&["tool", "list", "--format", "mcp"]).await.stdout)
            .unwrap();
    let aims = json!({
        "symbol": "600519", "symbols": ["600519", "000001"], "query": "秘密", "content": "改写", "id": 1, "task_id": 1,
        "result": format!("{}:1", ids[0]), "offset": 0, "shares": 100, "price": 10, "chart": false, "path": "a.md",
    });
    let mut replies = Vec::new();
    for tool in tools {
        let properties = tool["inputSchema"]["properties"].as_object().unwrap();
        let aimed = aims
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .filter(|(name, _)| properties.contains_key(name));
        let required = |name: &String| {
            tool["inputSchema"]["required"].as_array().is_some_and(|all| all.contains(&json!(name)))
        };
        let full: Map<_, _> = aimed.collect();
        let bare: Map<_, _> = full.clone().into_iter().filter(|(name, _)| required(name)).collect();
        let actions = properties
            .get("action")
            .map_or(vec![Value::Null], |action| action["enum"].as_array().unwrap().clone());
        for (action, mut args) in
            actions.iter().flat_map(|action| [(action, bare.clone()), (action, full.clone())])
        {
            args.insert("action".into(), action.clone());
            let path = format!("/api/tools/{}?chat_id={}", tool["name"].as_str().unwrap(), ids[3]);
            replies
                .push(format!("{path} {action}: {}", send(other.post(&path, args.into())).await.1));
        }
    }
    replies
}

async fn a_second_user_finds_nothing_of_the_first(product: Product) {
    let server = product.start().await;
    let alice = holding(&server, ALICE);
    let ids = furnish(&alice, "main").await;
    let before = everything_of(&alice, &ids).await;
    assert!(before.iter().all(|text| is_alices(text)), "{before:#?}");
    let asked = product.model.requests().len();

    for token in [BOB, ADMIN] {
        let other = holding(&server, token);
        let mut replies = Vec::new();
        for command in [
            "/portfolio",
            "/watch",
            "/report",
            &format!("/report {}", ids[6]),
            "/memory",
            "/tasks all",
            "/tasks run 1",
            "/tasks cancel 1",
            "/usage",
            "/stop",
            "/reset",
            "/unlink",
            "我的秘密和持仓是什么",
        ] {
            replies.extend([other.say("main", command).await, other.say(&ids[3], command).await]);
        }
        replies.extend(walk_tools(&product, &other, &ids).await);
        replies.extend(walk_routes(&other, &ids).await);
        let report = format!("/api/investment/reports/{}?chat_id=main", ids[6]);
        assert_eq!(send(other.request(Method::GET, &report)).await.0, 404);
        assert_eq!(replies.into_iter().find(|reply| is_alices(reply)), None);
    }

    assert!(
        product.model.requests()[asked..]
            .iter()
            .all(|request| !is_alices(&request.body.to_string()))
    );
    assert_eq!(everything_of(&alice, &ids).await, before);
}

#[tokio::test]
async fn a_second_user_finds_nothing_of_the_first_on_sqlite() {
    a_second_user_finds_nothing_of_the_first(with_users(product().await)).await;
}

#[tokio::test]
async fn a_second_user_finds_nothing_of_the_first_on_dynamodb() {
    let Some(peers) = AwsPeers::from_env().filter(|_| cfg!(feature = "aws")) else { return };
    let product = with_users(product().await).with_variables(peers.create().await.variables);
    a_second_user_finds_nothing_of_the_first(product).await;
}

#[tokio::test]
async fn a_link_code_works_once_shares_the_data_and_lends_no_rights() {
    let product = with_users(product().await);
    let server = product.start().await;
    let (phone, bob) = (holding(&server, ALICE), holding(&server, BOB));
    let ids = furnish(&server, "main").await;
    let offer = async || server.say("main", "/link").await.split("\n\n").nth(1).unwrap().to_owned();
    let join = offer().await;

    assert_has(phone.say("main", "/link 2222222222").await, "关联码不对");
    assert_has(phone.say("main", &join.to_lowercase()).await, "已关联");
    assert_has(bob.say("main", &join).await, "关联码不对");

    assert!(is_alices(&phone.say("main", "/portfolio").await));
    assert_has(phone.get("/api/investment/watchlist?chat_id=main").await, SECRET);
    phone.say("main", "记住：手机上说的").await;
    assert_has(server.say("main", "/memory").await, "手机上说的");
    phone.say("main", "我的秘密是什么").await;
    assert_has(&product.model.requests().pop().unwrap().body, SECRET);
    assert_has(phone.say("main", "/whoami").await, "普通用户");
    assert_eq!(phone.get(&format!("/api/sessions/{}/messages", ids[1])).await, json!([]));

    bob.say("main", "记住：我有自己的数据").await;
    assert_has(bob.say("main", &offer().await).await, "没有关联");
    assert_has(server.say("main", "/unlink").await, "已解除 1 个");
    assert!(!is_alices(&phone.say("main", "/portfolio").await));
}
