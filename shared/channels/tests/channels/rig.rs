//! The webhooks on a loopback port, and the outboxes behind them.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use xclaw_channels::outbox::{Delivery, Letter, Outbox};
use xclaw_channels::{Channel, Channels, Inbox, Incoming};
use xclaw_core::db::Db;
use xclaw_core::ports::Queue;
use xclaw_core::repo::files::Attachment;
use xclaw_core::settings::{SettingsError, Sources};
use xclaw_core::{OwnerId, Settings, SystemClock};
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
        let (channels, folder) = (read(settings).unwrap(), TempDir::new().unwrap());
        let ports = xclaw_local::open(folder.path(), Arc::new(SystemClock)).unwrap();
        let db = Db::new(ports.store, ports.blobs, Arc::new(SystemClock));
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
