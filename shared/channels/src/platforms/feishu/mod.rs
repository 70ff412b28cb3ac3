//! Feishu and Lark. An owner is a chat, direct or not, and a sender is an `open_id`.

mod client;
mod content;
mod errors;
mod event;
mod frame;
mod send;
mod socket;
mod webhook;

use async_trait::async_trait;
use axum::response::Response;
use bytes::Bytes;
use reqwest::Method;
use serde_json::json;
use tokio::sync::OnceCell;
use xclaw_core::OwnerId;
use xclaw_core::settings::SettingsError;

use self::client::Client;
use self::webhook::Webhook;
use crate::platform::Platform;
use crate::setup::Setup;
use crate::socket::Hangup;
use crate::webhook::Request;
use crate::{Inbox, Incoming, Media, MediaKind, Origin, SendError};

struct Feishu {
    client: Client,
    webhook: Webhook,
    /// The bot's own `open_id`.
    bot: OnceCell<String>,
}

pub(super) fn read(setup: &mut Setup) -> Result<Box<dyn Platform>, SettingsError> {
    const TOKEN: &str = "feishu_verification_token";
    let api = setup.api("https://open.feishu.cn")?;
    let client = Client::new(api, setup.text("feishu_app_id")?, setup.secret("feishu_app_secret")?);
    let (uses_socket, token) = (setup.socket_mode()?, setup.keys.secret(TOKEN)?);
    setup.require(TOKEN, uses_socket || token.is_some())?;
    let webhook = Webhook { token, encrypt_key: setup.keys.secret("feishu_encrypt_key")? };
    Ok(Box::new(Feishu { client, webhook, bot: OnceCell::new() }))
}

impl Feishu {
    async fn ask_who_we_are(&self) -> Result<String, SendError> {
        let reply = self.client.call(Method::GET, &["bot", "v3", "info"], |get| get).await?;
        let id = reply["bot"]["open_id"].as_str().filter(|id| !id.is_empty());
        id.map(str::to_owned).ok_or_else(|| {
            SendError::Setup("the app has no bot; add that feature and publish a version".into())
        })
    }
}

#[async_trait]
impl Platform for Feishu {
    async fn receive(&self, request: &Request, inbox: &Inbox) -> Response {
        self.webhook.receive(request, inbox).await
    }

    async fn listen(&self, inbox: &Inbox) -> Hangup {
        let Err(hangup) = socket::listen(&self.client, inbox).await;
        hangup
    }

    async fn is_addressed(&self, message: &mut Incoming) -> Result<bool, SendError> {
        if !message.group {
            return Ok(true);
        }
        let bot = self.bot.get_or_try_init(|| self.ask_who_we_are()).await?;
        Ok(event::settle_mentions(message, bot))
    }

    async fn download(&self, origin: &Origin, media: &Media) -> Result<Bytes, SendError> {
        let kind = match media.kind {
            MediaKind::Image => "image",
            MediaKind::File => "file",
        };
        let path = ["im", "v1", "messages", &origin.id, "resources", &media.key];
        self.client.download(&path, kind).await
    }

    /// A reaction that still makes sense once the answer is there, so it need not be taken back.
    async fn show_life(&self, _to: &OwnerId, origin: &Origin) -> Result<(), SendError> {
        let body = json!({ "reaction_type": { "emoji_type": "OnIt" } });
        let path = ["im", "v1", "messages", &origin.id, "reactions"];
        self.client.call(Method::POST, &path, |post| post.json(&body)).await.map(drop)
    }

    async fn check(&self) -> Result<String, SendError> {
        Ok(format!("the credentials work, and the bot is {}", self.ask_who_we_are().await?))
    }
}
