//! The product inside the test's own process, where its clock can be set and its queue worked by hand.

use std::sync::Arc;
use std::time::Duration;

use xclaw_app::{App, Config, Handled};
use xclaw_core::ports::Ports;
use xclaw_core::settings::Sources;
use xclaw_testkit::product::Product;
use xclaw_testkit::{Server, TestClock};

const HIDE: Duration = Duration::from_secs(60);

pub(crate) struct Hosted {
    pub app: App,
    pub ports: Ports,
    pub webhooks: Server,
}

impl Hosted {
    /// Starting another on the same `product` is a restart.
    pub(crate) async fn start(product: &Product, clock: &Arc<TestClock>) -> Self {
        let config =
            Config::read(&Sources::default().with_values("the test", product.settings())).unwrap();
        let ports = xclaw_local::open(&config.settings.storage.data_dir, clock.clone()).unwrap();
        let app = App::new(config, ports.clone(), clock.clone());
        Self { webhooks: Server::start(app.webhooks()).await, app, ports }
    }

    /// Works until the queue has nothing to give at the clock's present time.
    pub(crate) async fn drain(&self) {
        let queue = &self.ports.queue;
        while let Some(message) = queue.receive(HIDE, Duration::ZERO).await.unwrap() {
            let receipt = message.receipt.clone();
            if self.app.work(message, HIDE, None).await == Handled::Done {
                queue.acknowledge(&receipt).await.unwrap();
            }
        }
    }
}
