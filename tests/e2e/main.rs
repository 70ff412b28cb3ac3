//! The product as its users meet it: the real binary, through HTTP and the command line.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod analysis;
mod backtest;
mod bad_input;
mod charts;
mod chat;
mod commands;
mod crashes;
mod doctor;
mod documents;
mod eval;
mod faults;
mod files;
mod fixture;
mod hosted;
mod imports;
#[cfg(target_os = "linux")]
mod limits;
mod listings;
mod logs;
mod manual;
mod mcp;
mod memory;
mod memory_routes;
mod model_faults;
mod moving;
#[cfg(target_os = "linux")]
mod openapi;
mod page;
mod planning;
mod platforms;
mod portfolio;
mod privacy;
mod push_targets;
mod reports;
mod round_trips;
mod schedules;
mod sessions;
mod setup;
mod setup_route;
mod shell;
#[cfg(target_os = "linux")]
mod shipping;
mod skills;
mod statements;
mod streaming;
#[cfg(target_os = "linux")]
mod terminal;
mod track_record;
mod turns;
mod usage;
mod users;
mod watchlist;
mod web;
mod wechat_passive;
mod wxmp;

use xclaw_testkit::model::{Answer, ModelServer, Seen};
use xclaw_testkit::product::{self, Product};

const QUESTION: &str = "帮我查一下贵州茅台今天的股价";
const PRICE: &str = "1234.56";

async fn product() -> Product {
    product_with(product::assistant).await
}

/// One on SQLite, and one on DynamoDB where that is built in and at hand.
async fn on_each_store() -> Vec<Product> {
    let mut products = vec![product().await];
    if let Some(peers) = xclaw_testkit::aws::AwsPeers::from_env().filter(|_| cfg!(feature = "aws"))
    {
        products.push(product().await.with_variables(peers.create().await.variables));
    }
    products
}

async fn product_with(model: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Product {
    Product::new(env!("CARGO_BIN_EXE_xclaw"), ModelServer::start(model).await).await
}

async fn scripted(answers: Vec<Answer>) -> Product {
    Product::new(env!("CARGO_BIN_EXE_xclaw"), ModelServer::scripted(answers).await).await
}

/// A model that waits at `gate` before it answers a message with 慢 in it.
async fn slow_product(gate: &xclaw_testkit::Gate) -> Product {
    let gate = gate.clone();
    product_with(move |seen| match product::question(seen).contains('慢') {
        true => product::assistant(seen).held(gate.clone()),
        false => product::assistant(seen),
    })
    .await
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
