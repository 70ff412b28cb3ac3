//! What is particular to DingTalk.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use xclaw_channels::outbox::Delivery;
use xclaw_channels::{Content, Inbox, Incoming, Media, MediaKind, SendError};
use xclaw_core::repo::files;
use xclaw_testkit::platforms::dingtalk::{DingTalk, SECRET, signed_at};
use xclaw_testkit::platforms::{IMAGE, StandIn, Webhook};
use xclaw_testkit::{Server, TestClock};

use crate::references::{built, vectors};
use crate::rig::{Down, Rig, read, said, with};

async fn start() -> (DingTalk, Rig) {
    let ding = DingTalk::start().await;
    let rig = Rig::start(ding.settings()).await;
    (ding, rig)
}

async fn heard(rig: &Rig, request: Webhook) -> Incoming {
    assert_eq!(request.send(rig.url()).await, (200, r#"{"msgtype":"empty"}"#.into()));
    rig.next().await
}

/// A text from `chat`, with `fields` over the usual ones.
fn text(ding: &DingTalk, chat: &str, id: u64, mut fields: Value) -> Value {
    (fields["msgtype"], fields["text"]) = (json!("text"), json!({ "content": " 你好" }));
    ding.event(chat, id, fields)
}

#[tokio::test]
async fn only_a_fresh_signature_with_its_first_body_is_taken() {
    let (ding, rig) = start().await;
    let (event, now) = (text(&ding, "ann", 1, json!({})), Timestamp::now().as_millisecond());
    let genuine = ding.signed(&event);
    heard(&rig, genuine.clone()).await;
    assert_eq!(genuine.send(rig.url()).await.0, 200);
    let ignored = ding.signed(&json!({}));
    assert_eq!(ignored.send(rig.url()).await.0, 200);
    let other = text(&ding, "bob", 2, json!({}));
    for request in [
        Webhook { body: other.to_string(), ..genuine.clone() },
        Webhook { body: other.to_string(), ..ignored },
        Webhook { headers: Vec::new(), ..ding.signed(&other) },
        signed_at("another secret", now - 5, &other),
        signed_at(SECRET, now - 3_700_000, &other),
        signed_at(SECRET, now + 3_700_000, &other),
        signed_at(SECRET, i64::MIN, &other),
    ] {
        assert_eq!(request.send(rig.url()).await.0, 403, "{request:?}");
    }
    assert_eq!(Webhook { body: "{".into(), ..ding.signed(&other) }.send(rig.url()).await.0, 400);
    let probe = Webhook { headers: Vec::new(), body: String::new(), ..genuine };
    assert_eq!(probe.send(rig.url()).await.0, 200);
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn every_kind_of_message_is_read() {
    let (ding, rig) = start().await;
    let holding = |text: &str, kind, name: Option<&str>| Content::Said {
        text: text.into(),
        media: vec![Media { kind, key: "c".into(), name: name.map(Into::into) }],
    };
    let nodes = json!([{ "text": "@小助手" }, { "text": "100" }, { "downloadCode": "c" }, { "text": "200" }]);
    let file = json!({ "downloadCode": "c", "fileName": "账单.csv" });
    let cases = [
        (
            "cid1",
            "richText",
            json!({ "richText": nodes }),
            holding("100\n200", MediaKind::Image, None),
        ),
        ("ann", "file", file, holding("", MediaKind::File, Some("账单.csv"))),
        ("ann", "audio", json!({ "recognition": "茅台" }), said("茅台")),
        ("ann", "audio", json!({}), Content::Unsupported("语音".into())),
        ("ann", "video", json!({}), Content::Unsupported("视频".into())),
    ];
    for (id, (chat, kind, content, expected)) in (1..).zip(cases) {
        let event = ding.event(chat, id, json!({ "msgtype": kind, "content": content }));
        let message = heard(&rig, ding.signed(&event)).await;
        assert_eq!(
            (&*message.chat, message.group, message.content),
            (chat, chat == "cid1", expected)
        );
    }
    let spent = ding.event("ann", 10, json!({ "msgtype": "text", "errorCode": 20001 }));
    let content = heard(&rig, ding.signed(&spent)).await.content;
    assert!(matches!(content, Content::Unsupported(kind) if kind.contains("额度")));

    let message = heard(&rig, ding.picture("ann", 11, b"pixels")).await;
    let Content::Said { media, .. } = &message.content else { panic!() };
    assert_eq!(rig.channel().download(&message.origin, &media[0]).await.unwrap(), "pixels");

    for fields in [json!({ "isInAtList": false }), json!({ "senderId": "$:LWCP_v1:$robot" })] {
        assert_eq!(ding.signed(&text(&ding, "cid1", 12, fields)).send(rig.url()).await.0, 200);
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn a_reply_is_pushed_when_its_session_is_over_or_elsewhere() {
    let ((ding, rig), stranger) = (start().await, DingTalk::start().await);
    let elsewhere = stranger.event("ann", 0, json!({}))["sessionWebhook"].clone();
    let cases = [
        ("ann", json!({}), false),
        ("bob", json!({ "sessionWebhookExpiredTime": "1" }), false),
        ("cat", json!({ "sessionWebhook": elsewhere }), false),
        ("cid1", json!({}), true),
    ];
    for (pushes, (chat, fields, expired)) in cases.into_iter().enumerate() {
        ding.state().sessions_expired = expired;
        let message = heard(&rig, ding.signed(&text(&ding, chat, 1, fields))).await;
        assert_eq!(rig.reply(&message, "收到", vec![]).await, Delivery::Delivered);
        assert_eq!(ding.shown(chat), ["收到"]);
        assert_eq!(ding.state().pushes, pushes);
    }
    assert!(stranger.shown("ann").is_empty() && !ding.state().mentioned_everyone);

    let outsider = text(&ding, "ann", 2, json!({ "senderStaffId": null }));
    let message = heard(&rig, ding.signed(&outsider)).await;
    assert_eq!(message.chat, "$:LWCP_v1:$person");
    let delivery = rig.reply(&message, "收到", vec![]).await;
    assert!(matches!(delivery, Delivery::Kept(why) if why.contains("staff id")));
}

#[tokio::test]
async fn pictures_and_files_are_uploaded_with_a_renewed_token() {
    let (ding, rig) = start().await;
    let message = heard(&rig, ding.message("ann", 1, "图")).await;
    rig.channel().check().await.unwrap();
    ding.expire_tokens();
    let (owner, mut attached) = (rig.owner(&message), Vec::new());
    for name in ["图.png", "持仓.xlsx"] {
        let content = b"\x89PNG\r\n\x1a\n".as_slice().into();
        attached.push(files::save(&rig.db, &owner, name, name, content).await.unwrap());
    }
    assert_eq!(rig.reply(&message, "好", attached).await, Delivery::Delivered);
    assert_eq!(ding.shown("ann"), ["好", IMAGE, "<file 持仓.xlsx>"]);
}

#[tokio::test]
async fn a_rate_limit_is_waited_out_and_a_spent_quota_is_named() {
    let (ding, rig) = start().await;
    ding.state().sessions_expired = true;
    let limited = json!({ "processQueryKey": "k", "flowControlledStaffIdList": ["ann"] });
    let answers = [
        (200, limited),
        (403, json!({ "code": "Forbidden.AccessDenied.QpsLimitForApi" })),
        (403, json!({ "code": "Forbidden.AccessDenied.ApiCountLimitForOrg" })),
    ];
    let mut deliveries = Vec::new();
    for (id, answer) in (1..).zip(answers) {
        let message = heard(&rig, ding.message("ann", id, "问")).await;
        ding.state().next_answer = Some(answer);
        deliveries.push(rig.reply(&message, "答", vec![]).await);
    }
    assert_eq!(ding.shown("ann"), ["答", "答"]);
    assert!(matches!(&deliveries[2], Delivery::Kept(why) if why.contains("monthly")));
}

#[tokio::test]
async fn wrong_settings_are_explained() {
    let (ding, rig) = start().await;
    let error = read(with(ding.settings(), "dingtalk_app_secret", "")).err().unwrap();
    assert!(error.to_string().contains("dingtalk_app_secret"));
    let wrong = Rig::start(with(ding.settings(), "dingtalk_app_secret", "wrong")).await;
    let found = wrong.channel().check().await;
    assert!(matches!(found, Err(SendError::Setup(why)) if why.contains("dingtalk_app_secret")));
    ding.deny_address();
    assert!(rig.channel().check().await.unwrap_err().to_string().contains("outbound_proxy"));
}

#[tokio::test]
async fn stream_acknowledges_what_is_stored_and_reconnects() {
    let ding = DingTalk::start().await;
    let rig = Rig::start(with(ding.settings(), "dingtalk_mode", "socket")).await;
    let frame = |kind: &str, topic: &str, data: Value| json!({ "type": kind, "headers": { "topic": topic, "messageId": "f1" }, "data": data.to_string() });
    let callback = frame("CALLBACK", "/v1.0/im/bot/messages/get", text(&ding, "ann", 1, json!({})));
    let down = Inbox::new(rig.db.clone(), Arc::new(Down));
    for (inbox, code, queued) in [(&down, 500, 0), (&rig.inbox, 200, 1)] {
        let platform = async {
            let mut first = ding.connection().await;
            first.send(frame("SYSTEM", "ping", json!({ "opaque": "7" }))).await;
            assert_eq!(first.receive().await.unwrap()["data"], r#"{"opaque":"7"}"#);
            first.send(frame("SYSTEM", "disconnect", json!({}))).await;
            let mut second = ding.connection().await;
            second.send(callback.clone()).await;
            second.receive().await.unwrap()
        };
        let answer = tokio::select! {
            answer = platform => answer,
            () = rig.channels.listen(inbox) => panic!("it gave up"),
        };
        assert_eq!(
            (&answer["code"], &answer["headers"]["messageId"]),
            (&json!(code), &json!("f1"))
        );
        assert_eq!(rig.queued().await, queued);
    }
    assert_eq!(rig.next().await.content, said("你好"));
}

#[tokio::test]
async fn a_callback_that_was_not_stored_can_come_again() {
    let (ding, rig) = start().await;
    let down = Server::start(rig.channels.router(Inbox::new(rig.db.clone(), Arc::new(Down)))).await;
    let request = ding.message("ann", 1, "你好");
    assert_eq!(request.send(down.url()).await.0, 503);
    assert_eq!(heard(&rig, request).await.content, said("你好"));
}

#[tokio::test]
async fn requests_that_were_made_elsewhere_are_accepted() {
    let (ding, rig) = start().await;
    let call = format!("message('{SECRET}', 'ann', 'm1', '你好', group_id='cid1')");
    if let Some(request) = built("dingtalk", &call) {
        let message = heard(&rig, request).await;
        assert_eq!(
            (&*message.chat, &*message.sender, message.content),
            ("cid1", "ann", said("你好"))
        );
        assert_eq!(built("dingtalk", "handshake()").unwrap().send(rig.url()).await.0, 200);
    }
    for vector in vectors("dingtalk_hmac") {
        let field = |name: &str| vector[name].as_str().unwrap();
        let then = Timestamp::from_millisecond(field("timestamp").parse().unwrap()).unwrap();
        let settings = with(ding.settings(), "dingtalk_app_secret", field("secret"));
        let rig = Rig::start_at(settings, TestClock::at(&then.to_string())).await;
        let headers = ["timestamp", "sign"].map(|name| (name.into(), field(name).into())).into();
        assert_eq!(
            Webhook { headers, ..ding.message("ann", 1, "你好") }.send(rig.url()).await.0,
            200
        );
    }
}
