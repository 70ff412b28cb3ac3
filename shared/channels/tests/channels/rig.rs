//! The webhooks on a loopback port, and the outboxes behind them.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tempfile::TempDir;
use xclaw_channels::outbox::{Delivery, Letter, Outbox};
use xclaw_channels::{Channel, Channels, Content, Inbox, Incoming};
use xclaw_core::db::Db;
use xclaw_core::ports::{Depth, Outgoing, Queue, QueueError, Receipt, Received};
use xclaw_core::repo::files::Attachment;
use xclaw_core::settings::{SettingsError, Sources};
use xclaw_core::{Clock, OwnerId, Settings, SystemClock};
use xclaw_testkit::Server;

pub(crate) struct Rig {
    pub channels: Channels,
    pub db: Db,
    pub inbox: Inbox,
    queue: Arc<dyn Queue>,
    server: Server,
    _folder: TempDir,
}

pub(crate) fn read(settings: Vec<(String, String)>) -> Result<Channels, SettingsError> {
    let sources = Sources::default().with_values("the test", settings);
    Settings::read_with(&sources, Channels::read).map(|(_, channels)| channels)
}

impl Rig {
    pub(crate) async fn start(settings: Vec<(String, String)>) -> Self {
        Self::start_at(settings, Arc::new(SystemClock)).await
    }

    pub(crate) async fn start_at(settings: Vec<(String, String)>, clock: Arc<dyn Clock>) -> Self {
        let (channels, folder) = (read(settings).unwrap(), TempDir::new().unwrap());
        let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs, clock);
        let inbox = Inbox::new(db.clone(), ports.queue.clone());
        let server = Server::start(channels.router(inbox.clone())).await;
        Self { channels, db, inbox, queue: ports.queue, server, _folder: folder }
    }

    pub(crate) fn url(&self) -> &str {
        self.server.url()
    }

    /// The one platform that is on.
    pub(crate) fn channel(&self) -> &Channel {
        &self.channels.enabled()[0]
    }

    /// Takes the next message off the queue.
    pub(crate) async fn next(&self) -> Incoming {
        let wait = Duration::from_secs(20);
        let message = self.queue.receive(wait, wait).await.unwrap().expect("nothing was queued");
        self.queue.acknowledge(&message.receipt).await.unwrap();
        serde_json::from_str(&message.body).unwrap()
    }

    pub(crate) async fn queued(&self) -> u64 {
        self.queue.depth().await.unwrap().waiting
    }

    pub(crate) fn owner(&self, message: &Incoming) -> OwnerId {
        self.channel().owner(message).unwrap()
    }

    /// Does what the worker does with a turn's reply.
    pub(crate) async fn reply(
        &self,
        to: &Incoming,
        text: &str,
        files: Vec<Attachment>,
    ) -> Delivery {
        let owner = self.owner(to);
        let outbox = Outbox::of_chat(&self.db, &owner, self.channel().sender());
        outbox.hear(&to.origin).await.unwrap();
        self.send(&owner, Letter::reply(&to.origin, text.into(), files)).await
    }

    pub(crate) async fn send(&self, to: &OwnerId, letter: Letter) -> Delivery {
        let outbox = Outbox::of_chat(&self.db, to, self.channel().sender());
        outbox.post(&letter).await.unwrap();
        outbox.flush().await.unwrap();
        outbox.delivery(&letter.id).await.unwrap().unwrap()
    }
}

pub(crate) const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and so on";

pub(crate) fn said(text: &str) -> Content {
    Content::Said { text: text.into(), media: Vec::new() }
}

pub(crate) fn with(
    mut settings: Vec<(String, String)>,
    key: &str,
    value: &str,
) -> Vec<(String, String)> {
    settings.retain(|(name, _)| name != key);
    settings.push((key.into(), value.into()));
    settings
}

pub(crate) async fn get(rig: &Rig, path: &str) -> (u16, String) {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let response = http.get(format!("{}{path}", rig.url())).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// A queue that takes nothing.
pub(crate) struct Down;

#[async_trait]
impl Queue for Down {
    async fn send(&self, _: &Outgoing) -> Result<(), QueueError> {
        Err(QueueError::Failed("down".into()))
    }
    async fn receive(&self, _: Duration, _: Duration) -> Result<Option<Received>, QueueError> {
        unreachable!()
    }
    async fn hide(&self, _: &Receipt, _: Duration) -> Result<(), QueueError> {
        unreachable!()
    }
    async fn acknowledge(&self, _: &Receipt) -> Result<(), QueueError> {
        unreachable!()
    }
    async fn dead_letter(&self, _: &Outgoing) -> Result<(), QueueError> {
        unreachable!()
    }
    async fn depth(&self) -> Result<Depth, QueueError> {
        unreachable!()
    }
}
