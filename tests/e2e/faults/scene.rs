//! A product whose every peer is behind the proxy, and a way into its store that is not.

use std::sync::Arc;
use std::time::Duration;

use xclaw_app::{App, Config};
use xclaw_core::SystemClock;
use xclaw_core::ports::Ports;
use xclaw_core::settings::Sources;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::platforms::{self, StandIn};
use xclaw_testkit::product::Product;
use xclaw_testkit::proxy::{Peer, Proxy};

use super::orders;
use crate::product_with;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Backend {
    Sqlite,
    Aws,
}

impl Backend {
    /// AWS only where it is built in and its emulators run.
    pub(super) fn at_hand() -> Vec<Self> {
        match cfg!(feature = "aws") && AwsPeers::from_env().is_some() {
            true => vec![Self::Sqlite, Self::Aws],
            false => vec![Self::Sqlite],
        }
    }
}

pub(super) struct Scene {
    pub product: Product,
    pub platform: Box<dyn StandIn>,
    pub proxy: Proxy,
}

impl Scene {
    pub(super) async fn new(backend: Backend, platform: &str) -> Self {
        let platform = platforms::all().await.into_iter().find(|it| it.name() == platform).unwrap();
        let (mut proxy, settings) = (Proxy::default(), platform.settings());
        let (_, base) = settings.iter().find(|(key, _)| key.ends_with("_base_url")).unwrap();
        let to_platform = proxy.front(Peer::Platform, base).await;
        let product = product_with(orders::clerk).await;
        let to_model = proxy.front(Peer::Model, product.model.url()).await;
        let to_sources = proxy.front(Peer::Source, product.market.url()).await;
        let mut product = product
            .with_settings(settings)
            .set("outbound_proxy", to_platform)
            .set("base_url", to_model)
            .set("market_relay_url", to_sources)
            .set("web_auth_token", "token-for-the-fault-suite")
            .set("rate_limit_per_minute", 10_000)
            .set("timeout", 10);
        if backend == Backend::Aws {
            let aws = AwsPeers::from_env().unwrap();
            let mut variables = aws.create().await.variables;
            for (service, peer, upstream) in [
                ("DYNAMODB", Peer::DynamoDb, &aws.dynamodb),
                ("SQS", Peer::Sqs, &aws.moto),
                ("SCHEDULER", Peer::Scheduler, &aws.moto),
            ] {
                let front = proxy.front(peer, upstream).await;
                variables.insert(format!("AWS_ENDPOINT_URL_{service}"), front);
            }
            product = product.with_variables(variables);
        }
        Self { product, platform, proxy }
    }

    pub(super) async fn back_door(&self) -> BackDoor {
        let sources = Sources::default().with_values("the test", self.product.settings());
        let (config, clock) = (Config::read(&sources).unwrap(), Arc::new(SystemClock));
        let storage = &config.settings.storage;
        let ports = match &storage.aws {
            #[cfg(feature = "aws")]
            Some(storage) => {
                let peers = AwsPeers::from_env().unwrap();
                let aws = xclaw_aws::Aws::emulated(&peers.dynamodb, &peers.moto);
                aws.ports(storage, clock.clone()).await.unwrap()
            }
            _ => xclaw_local::open(&storage.data_dir, clock.clone()).unwrap(),
        };
        BackDoor { app: App::new(config, ports.clone(), clock), ports }
    }
}

/// It takes no work from the queues, and its calls meet no fault.
pub(super) struct BackDoor {
    pub app: App,
    pub ports: Ports,
}

impl BackDoor {
    /// Returns once no message is left that could still be answered, or be answered again.
    pub(super) async fn drained(&self) {
        'looking: loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            // Work in either queue can add to the other.
            for queue in [&self.ports.queue, &self.ports.pushes, &self.ports.queue] {
                let depth = queue.depth().await.unwrap();
                assert_eq!(depth.dead, 0, "a message was dead-lettered");
                if depth.waiting + depth.in_flight > 0 {
                    continue 'looking;
                }
            }
            return;
        }
    }
}
