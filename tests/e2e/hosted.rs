//! The product inside the test's own process, where its clock can be set and its queue worked by hand.

use std::sync::Arc;
use std::time::Duration;

use xclaw_app::{App, Config, Handled};
use xclaw_core::ports::{Ports, Queue};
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

    /// Fires the schedules that are due, as the timer does, and works on what they queue.
    pub(crate) async fn tick(&self) {
        for firing in self.ports.scheduler.due().await.unwrap() {
            self.app.jobs().fire(&firing).await.unwrap();
            self.ports.scheduler.fired(&firing).await.unwrap();
        }
        self.drain().await;
    }

    /// Works until the queues have nothing to give at the clock's present time.
    pub(crate) async fn drain(&self) {
        while self.work_on(&*self.ports.queue).await || self.work_on(&*self.ports.pushes).await {}
    }

    async fn work_on(&self, queue: &dyn Queue) -> bool {
        let Some(message) = queue.receive(HIDE, Duration::ZERO).await.unwrap() else {
            return false;
        };
        let receipt = message.receipt.clone();
        if self.app.work(message, HIDE, None).await == Handled::Done {
            queue.acknowledge(&receipt).await.unwrap();
        }
        true
    }
}
