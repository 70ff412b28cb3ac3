//! What the chat platforms deliver. The input is sealed and signed as its platform would, so that it
//! gets past the signature, or else it is the envelope itself.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use axum::body::Body;
use axum::http::Request;
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;
use tower_service::Service;
use xclaw_channels::{Channels, Inbox, Incoming};
use xclaw_core::ports::{Depth, Outgoing, Queue, QueueError, Receipt, Received};
use xclaw_core::settings::Sources;
use xclaw_core::{Settings, SystemClock};
use xclaw_testkit::platforms::dingtalk::{self, DingTalk};
use xclaw_testkit::platforms::feishu::{self, Feishu};
use xclaw_testkit::platforms::qq::{self, Qq};
use xclaw_testkit::platforms::wechat_mp::{self, Mode, WeChat};
use xclaw_testkit::platforms::wecom::{self, WeCom};
use xclaw_testkit::platforms::{StandIn, Webhook, wx};

use crate::{Target, tagged, void};

type Wrapping = fn(&str) -> Webhook;

pub(crate) struct Deliveries {
    router: Router,
    queue: Arc<Taken>,
    wrappings: Vec<Wrapping>,
    seeds: Vec<Vec<u8>>,
    _folder: TempDir,
}

impl Deliveries {
    fn new(settings: Vec<(String, String)>, wrappings: &[Wrapping], seeds: Vec<Vec<u8>>) -> Self {
        let sources = Sources::default().with_values("the fuzzer", settings);
        let (_, channels) = Settings::read_with(&sources, Channels::read).unwrap();
        let ((db, _folder), queue) = (void::db(Arc::new(SystemClock)), Arc::<Taken>::default());
        let router = channels.router(Inbox::new(db, queue.clone()));
        Self { router, queue, wrappings: wrappings.into(), seeds, _folder }
    }

    pub(crate) async fn feishu() -> Self {
        let platform = Feishu::start().await;
        let nodes = json!([[
            { "tag": "at", "user_id": "@_user_1" }, { "tag": "img", "image_key": "k" },
            { "tag": "a", "text": "链", "href": "h" }, { "text": "10", "style": ["lineThrough"] },
        ]]);
        let mut post = platform.event("g", 1, "post", &json!({ "zh_cn": { "content": nodes } }));
        post["event"]["message"]["chat_type"] = "group".into();
        post["event"]["message"]["mentions"] =
            json!([{ "key": "@_user_1", "id": { "open_id": feishu::BOT }, "name": "助手" }]);
        let text = platform.event("lin", 2, "text", &json!({ "text": "/stop" }));
        let file = platform.event("lin", 3, "file", &json!({ "file_key": "k", "file_name": "a" }));
        let mut seeds = events([post, text, file]);
        seeds.push(tagged(
            1,
            feishu::encrypt(feishu::KEY, &String::from_utf8_lossy(&seeds[1][1..])),
        ));
        let wrappings: [Wrapping; 2] = [
            |event| feishu::signed(&json!({ "encrypt": feishu::encrypt(feishu::KEY, event) })),
            |sealed| feishu::signed(&json!({ "encrypt": sealed })),
        ];
        Self::new(platform.settings(), &wrappings, seeds)
    }

    pub(crate) async fn dingtalk() -> Self {
        let platform = DingTalk::start().await;
        let nodes = json!([{ "text": "@助手" }, { "text": "看" }, { "downloadCode": "c" }]);
        let seeds = events([
            platform.event("lin", 1, json!({ "msgtype": "text", "text": { "content": "你好" } })),
            platform.event(
                "cid",
                2,
                json!({ "msgtype": "richText", "content": { "richText": nodes } }),
            ),
            platform.event(
                "lin",
                3,
                json!({ "msgtype": "audio", "content": { "recognition": "说" } }),
            ),
        ]);
        let signed: Wrapping = |event| Webhook {
            body: event.into(),
            ..dingtalk::signed_at(dingtalk::SECRET, Timestamp::now().as_millisecond(), &Value::Null)
        };
        Self::new(platform.settings(), &[signed], seeds)
    }

    pub(crate) async fn qq() -> Self {
        let platform = Qq::start().await;
        let mentions = json!([{ "id": "B", "is_you": true }]);
        let attachments = json!([
            { "content_type": "image/png", "url": "127.0.0.1/a", "filename": "a" },
            { "content_type": "voice", "asr_refer_text": "说" },
        ]);
        let seeds = events([
            platform.event("GROUP", 1, json!({ "content": "<@B> 你好", "mentions": mentions })),
            platform.event("lin", 2, json!({ "attachments": attachments })),
        ]);
        Self::new(platform.settings(), &[|event| qq::signed(qq::SECRET, event)], seeds)
    }

    /// WeCom and the official accounts, which share their envelope.
    pub(crate) async fn wechat() -> Self {
        let settings =
            [WeCom::start().await.settings(), WeChat::start(Mode::Safe).await.settings()];
        let time = Timestamp::now().as_second().to_string();
        let message = |kind, field| {
            let head = [("FromUserName", "lin"), ("CreateTime", &*time), ("MsgId", "1")];
            wx::xml(&[&head[..], &[("MsgType", kind), (field, "你好]]>")]].concat())
        };
        let text = message("text", "Content");
        let seeds = vec![
            tagged(0, text.replace("]]></Content>", "]]>&lt;&#x4e2d;</Content><A><B/></A>")),
            tagged(0, message("image", "PicUrl")),
            tagged(1, message("link", "Title")),
            tagged(1, message("voice", "Recognition")),
            tagged(2, wx::encrypt(wecom::CORP_ID, &text)),
        ];
        let wrappings: [Wrapping; 3] = [
            |xml| WeCom::signed(&wx::encrypt(wecom::CORP_ID, xml)),
            |xml| {
                let webhook = WeCom::signed(&wx::encrypt(wechat_mp::APP_ID, xml));
                Webhook { path: webhook.path.replace("wecom", "wechat_mp"), ..webhook }
            },
            WeCom::signed,
        ];
        Self::new(settings.concat(), &wrappings, seeds)
    }
}

fn events<const N: usize>(events: [Value; N]) -> Vec<Vec<u8>> {
    events.map(|event| tagged(0, event.to_string())).into()
}

#[async_trait(?Send)]
impl Target for Deliveries {
    fn seeds(&self) -> Vec<Vec<u8>> {
        self.seeds.clone()
    }

    /// A delivery is never the server's fault, and what it queues is acknowledged, fits any queue
    /// and says whose it is.
    async fn check(&self, input: &[u8]) -> bool {
        let [wrapping, body @ ..] = input else { return false };
        let wrap = self.wrappings[usize::from(*wrapping) % self.wrappings.len()];
        let Webhook { path, headers, body } = wrap(&String::from_utf8_lossy(body));
        let request = headers.iter().fold(Request::post(path), |it, (a, b)| it.header(a, b));
        let response = self.router.clone().call(request.body(Body::from(body)).unwrap()).await;
        let status = response.unwrap().status();
        assert!(!status.is_server_error(), "{status}");
        let Some(queued) = self.queue.0.lock().unwrap().take() else { return false };
        assert_eq!(status, 200);
        queued.check().unwrap();
        let message: Incoming = serde_json::from_str(&queued.body).unwrap();
        assert!(
            [&message.chat, &message.sender, &message.origin.id].iter().all(|it| !it.is_empty())
        );
        true
    }
}

/// A queue that holds the one message that a delivery may bring.
#[derive(Default)]
struct Taken(Mutex<Option<Outgoing>>);

#[async_trait]
impl Queue for Taken {
    async fn send(&self, message: &Outgoing) -> Result<(), QueueError> {
        assert!(self.0.lock().unwrap().replace(message.clone()).is_none());
        Ok(())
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
