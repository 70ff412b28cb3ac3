//! The ledger through the real binary.

use futures::future::join_all;
use serde_json::{Value, json};
use xclaw_testkit::Gate;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::{Product, send};

use crate::{assert_has, product, product_with};

const TOOL: &str = "/api/tools/portfolio_manage?chat_id=a";

fn buy() -> Value {
    json!({"action": "buy", "symbol": "600519", "shares": 100, "price": 1500})
}

/// `product` on DynamoDB, where that is at hand.
async fn on_dynamodb(product: Product) -> Option<Product> {
    let peers = AwsPeers::from_env().filter(|_| cfg!(feature = "aws"))?;
    Some(product.with_variables(peers.create().await.variables))
}

/// A model that buys, and waits at `gate` before it replies.
async fn buyer(gate: &Gate) -> Product {
    let gate = gate.clone();
    product_with(move |seen| match seen.last_results() {
        [] => Answer::call("portfolio_manage", buy()),
        [result, ..] => Answer::text(&result.text).held(gate.clone()),
    })
    .await
}

#[tokio::test]
async fn a_server_killed_between_a_buy_and_its_reply_records_it_once() {
    let gates = [Gate::new(), Gate::new()];
    let products = [Some(buyer(&gates[0]).await), on_dynamodb(buyer(&gates[1]).await).await];
    for (product, gate) in products.into_iter().flatten().zip(gates) {
        let server = product.start().await;
        let turn = server.submit("a", "我以 1500 买了 100 股茅台").await;
        gate.reached().await;
        server.kill().await;
        gate.open();

        let server = product.start().await;
        assert_has(&server.outcome(&turn).await["reply"], "现持有 100 股");
        let (_, history) = send(server.post(TOOL, json!({"action": "history"}))).await;
        assert_eq!(history["data"]["entries"].as_array().unwrap().len(), 1);
        assert_eq!(history["data"]["positions"][0]["shares"], 100);
    }
}

#[tokio::test]
async fn fifty_parallel_buys_all_count_and_are_exported() {
    for product in [Some(product().await), on_dynamodb(product().await).await].iter().flatten() {
        let server = product.start().await;
        for (status, reply) in join_all((0..50).map(|_| send(server.post(TOOL, buy())))).await {
            assert_eq!((status, &reply["ok"]), (200, &json!(true)), "{reply}");
        }
        assert_has(server.say("a", "/portfolio").await, "贵州茅台（600519.SH） 5000 股");
        assert_has(server.say("a", "/portfolio history 2").await, "批次 1（手工记账）");
        assert_has(server.say("a", "/portfolio buy 600519").await, "用法");
        assert_has(server.say("b", "/portfolio").await, "当前没有持仓");

        let export = product.run(&["ledger", "export", "out.csv", "--chat-id", "a"]).await;
        assert_eq!(export.stdout, "Wrote 50 rows to out.csv\n", "{export:?}");
        let csv = std::fs::read_to_string(product.home().join("out.csv")).unwrap();
        assert_eq!(csv.matches("600519.SH,贵州茅台,买入,100,1500").count(), 50);
    }
}

#[tokio::test]
async fn a_retried_trade_is_booked_once_and_listed_for_its_owner_alone() {
    for product in [Some(product().await), on_dynamodb(product().await).await].into_iter().flatten()
    {
        let server = product.start().await;
        let keyed = |body: Value| send(server.post(TOOL, body).header("Idempotency-Key", "k"));
        let sale = json!({"action": "sell", "symbol": "600519", "shares": 1, "price": 1500});
        assert_eq!(keyed(sale.clone()).await.1["ok"], false, "a refusal leaves the key free");

        let replies = join_all((0..5).map(|_| keyed(buy()))).await;
        assert!(replies.iter().all(|reply| *reply == replies[0]), "{replies:?}");
        assert_eq!(replies[0].1["data"]["positions"][0]["shares"], 100);
        assert_eq!(keyed(sale).await.0, 409);

        let booked =
            server.get("/api/investment/ledger?chat_id=a").await["data"]["entries"].clone();
        assert_eq!(json!([booked[0]["operation"], booked[1]]), json!(["买入", null]));
        assert_eq!(
            server.get("/api/investment/ledger?chat_id=b").await["data"]["entries"],
            json!([])
        );
    }
}
