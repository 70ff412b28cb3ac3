//! How many calls to the store a turn makes one after another. On DynamoDB, each is a round trip.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use serde_json::json;
use xclaw_app::http::{Access, Surface, router};
use xclaw_app::{App, Config};
use xclaw_core::SystemClock;
use xclaw_core::ports::{Item, Key, Page, Query, Store, StoreError, Write};
use xclaw_core::settings::Sources;
use xclaw_testkit::Server;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::{Product, assistant};

const TOKEN: &str = "token-of-the-test";

/// A call is one deeper than the deepest that had ended when it began.
struct Sounded {
    store: Arc<dyn Store>,
    depth: AtomicUsize,
}

impl Sounded {
    async fn sound<T>(&self, call: impl Future<Output = T>) -> T {
        let depth = self.depth.load(SeqCst) + 1;
        // Lets the calls that are joined with this one begin.
        tokio::task::yield_now().await;
        let outcome = call.await;
        self.depth.fetch_max(depth, SeqCst);
        outcome
    }
}

#[async_trait]
impl Store for Sounded {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        // A turn that lasts a second, as on a busy machine, looks for this beside the model's call.
        if key.sort.starts_with("stop#") {
            return self.store.get(key).await;
        }
        self.sound(self.store.get(key)).await
    }

    async fn query(&self, query: &Query) -> Result<Page, StoreError> {
        self.sound(self.store.query(query)).await
    }

    async fn write(&self, writes: &[Write]) -> Result<(), StoreError> {
        self.sound(self.store.write(writes)).await
    }
}

#[tokio::test]
async fn a_turn_without_tools_takes_four_whether_or_not_it_is_streamed() {
    let product =
        Product::new("", ModelServer::start(assistant).await).await.set("web_auth_token", TOKEN);
    let sources = Sources::default().with_values("the test", product.settings());
    let (config, clock) = (Config::read(&sources).unwrap(), Arc::new(SystemClock));
    let mut ports = xclaw_local::open(&config.settings.storage.data_dir, clock.clone()).unwrap();
    let sounded = Arc::new(Sounded { store: ports.store, depth: AtomicUsize::new(0) });
    ports.store = sounded.clone();
    let app = App::new(config, ports, clock);
    let access = Access::for_function(app.settings());
    let server = Server::start(router(app, Surface::ChatFunction, access)).await;

    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let mut depths = Vec::new();
    for (chat, route) in [("a", "chat"), ("a", "chat"), ("b", "chat/stream"), ("b", "chat/stream")]
    {
        let request = http.post(format!("{}/api/{route}", server.url())).bearer_auth(TOKEN);
        let response = request.json(&json!({ "chat_id": chat, "message": "你好" })).send().await;
        response.unwrap().error_for_status().unwrap().text().await.unwrap();
        depths.push(sounded.depth.swap(0, SeqCst));
    }
    assert_eq!(product.model.requests().len(), 4);
    assert!(depths.iter().all(|depth| (3..=4).contains(depth)), "{depths:?}");
}
