//! What is particular to QQ.

use std::sync::Arc;

use serde_json::{Value, json};
use xclaw_channels::outbox::Delivery;
use xclaw_channels::{Content, Inbox, Incoming, MediaKind, Payload, SendError, Sending};
use xclaw_core::repo::files;
use xclaw_testkit::Server;
use xclaw_testkit::platforms::qq::{APP_ID, Qq, SECRET, signed, with_signature};
use xclaw_testkit::platforms::{IMAGE, StandIn, Webhook};

use crate::references::{built, vectors};
use crate::rig::{Down, Rig, read, said, with};

/// A heartbeat interval that no test reaches.
const RARELY: u64 = 300_000;

async fn start() -> (Qq, Rig) {
    start_with("qq_mode", "webhook").await
}

async fn start_with(key: &str, value: &str) -> (Qq, Rig) {
    let qq = Qq::start().await;
    let rig = Rig::start(with(qq.settings(), key, value)).await;
    (qq, rig)
}

async fn answer(url: &str, request: Webhook) -> Value {
    let (status, body) = request.send(url).await;
    assert_eq!(status, 200, "{body}");
    serde_json::from_str(&body).unwrap()
}

async fn heard(rig: &Rig, request: Webhook) -> Incoming {
    assert_eq!(answer(rig.url(), request).await, json!({ "op": 12, "d": 0 }));
    rig.next().await
}

fn handshake(time: &str, token: &str) -> Webhook {
    let body = json!({ "op": 13, "d": { "event_ts": time, "plain_token": token } }).to_string();
    Webhook { path: "/webhook/qq".into(), headers: Vec::new(), body }
}

fn ready() -> Value {
    json!({ "op": 0, "s": 1, "t": "READY", "d": { "session_id": "s1" } })
}

#[tokio::test]
async fn the_handshake_signs_nothing_that_passes_as_an_event() {
    let (_qq, rig) = start().await;
    // However an event is divided between the two fields, and however short it is.
    for whole in [r#"1725442341{"op":0}"#, "1{}"] {
        for (time, token) in (0..=whole.len()).map(|at| whole.split_at(at)) {
            assert_eq!(handshake(time, token).send(rig.url()).await.0, 403, "{time} {token}");
        }
    }
    assert_eq!(handshake("1", &"a".repeat(65)).send(rig.url()).await.0, 403);
    // What it does sign is no event, wherever the timestamp is said to end.
    for token in ["true", "null", "12", "Arq0D5A61EgUu4OxUvOp"] {
        let (given, whole) =
            (answer(rig.url(), handshake("17", token)).await, format!("17{token}"));
        for (time, body) in (1..=whole.len()).map(|at| whole.split_at(at)) {
            let request = with_signature(time, body, given["signature"].as_str().unwrap());
            assert_eq!(request.send(rig.url()).await.0, 400, "{time} {body}");
        }
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn an_event_needs_its_own_signature() {
    let (qq, rig) = start().await;
    let genuine = qq.message("ANN", 1, "100");
    for request in [
        Webhook { headers: Vec::new(), ..genuine.clone() },
        Webhook { body: genuine.body.replace("100", "900"), ..genuine.clone() },
        with_signature("1", &genuine.body, &genuine.headers[1].1),
        with_signature("1", &genuine.body, "zz"),
        signed("another secret", &genuine.body),
        signed("another secret", &handshake("1", "abc").body),
    ] {
        assert_eq!(request.send(rig.url()).await.0, 403, "{request:?}");
    }
    let beat = answer(rig.url(), signed(SECRET, r#"{"op":1,"d":7}"#)).await;
    assert_eq!(beat, json!({ "op": 11, "d": 7 }));
    let down = Server::start(rig.channels.router(Inbox::new(rig.db.clone(), Arc::new(Down)))).await;
    assert_eq!(answer(down.url(), genuine).await, json!({ "op": 12, "d": 1 }));
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn every_kind_of_message_is_read() {
    let ((qq, rig), stranger) = (start().await, Qq::start().await);
    let carrying = |id, attachment: Value| {
        signed(SECRET, &qq.event("ANN", id, json!({ "attachments": [attachment] })).to_string())
    };
    let cases = [
        (json!({ "content_type": "voice", "asr_refer_text": "茅台" }), said("茅台")),
        (json!({ "content_type": "voice" }), Content::Unsupported("语音".into())),
        (json!({ "content_type": "video/mp4", "url": "v" }), Content::Unsupported("视频".into())),
    ];
    for (id, (attachment, expected)) in (1..).zip(cases) {
        assert_eq!(heard(&rig, carrying(id, attachment)).await.content, expected);
    }
    let cases = [
        (qq.picture("ANN", 4, b"data"), MediaKind::Image, true),
        (
            carrying(5, json!({ "content_type": "file", "url": qq.offer(b"data") })),
            MediaKind::File,
            true,
        ),
        (stranger.picture("ANN", 6, b"data"), MediaKind::Image, false),
    ];
    for (request, kind, followed) in cases {
        let message = heard(&rig, request).await;
        let Content::Said { media, .. } = &message.content else { panic!() };
        let content = rig.channel().download(&message.origin, &media[0]).await.ok();
        assert_eq!((media[0].kind, content), (kind, followed.then(|| "data".into())));
    }
    let from_bot = qq.event("ANN", 7, json!({ "author": { "user_openid": "ANN", "bot": true } }));
    for ignored in [from_bot, json!({ "op": 0, "t": "FRIEND_ADD", "d": {} })] {
        assert_eq!(answer(rig.url(), signed(SECRET, &ignored.to_string())).await["d"], 0);
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn replies_are_numbered_then_pushed_and_never_repeated() {
    for (chat, quota) in [("ANN", 4), ("GROUP1", 5)] {
        let (qq, rig) = start().await;
        let message = heard(&rig, qq.message(chat, 1, "问")).await;
        let (to, origin) = (&rig.owner(&message), Some(&message.origin));
        for number in [1, 1, 2, 3, 4, 5, 6] {
            let sending = Sending { to, origin, number, key: "", db: &rig.db };
            let text = number.to_string();
            rig.channel().sender().send(&sending, Payload::Text(&text)).await.unwrap();
        }
        assert_eq!(qq.shown(chat), ["1", "2", "3", "4", "5", "6"]);
        assert_eq!(qq.state().numbers, [1, 2, 3, 4, 5, 6].map(|n| (n <= quota).then_some(n)));
    }
}

#[tokio::test]
async fn a_late_reply_is_pushed_or_else_kept() {
    let (qq, rig) = start().await;
    qq.state().windows_closed = true;
    let message = heard(&rig, qq.message("ANN", 1, "问")).await;
    let (owner, png) = (rig.owner(&message), b"\x89PNG\r\n\x1a\n".as_slice().into());
    let chart = files::save(&rig.db, &owner, "图.png", "图", png).await.unwrap();
    assert_eq!(rig.reply(&message, "答", vec![chart]).await, Delivery::Delivered);
    qq.state().pushes_refused = true;
    let message = heard(&rig, qq.message("ANN", 2, "问")).await;
    let delivery = rig.reply(&message, "又答", vec![]).await;
    assert!(matches!(delivery, Delivery::Kept(why) if why.contains("no pushes")));
    assert_eq!(qq.shown("ANN"), ["答", IMAGE]);
}

#[tokio::test]
async fn refused_markdown_goes_plain_and_refused_links_are_left_out() {
    let (qq, rig) = start().await;
    qq.state().markdown_refused = true;
    qq.state().links_refused = true;
    let replies = ["**1700.5** 元", "见 https://news.test/a?b=1，涨 3%"];
    for (id, reply) in (1..).zip(replies) {
        let message = heard(&rig, qq.message("ANN", id, "问")).await;
        assert_eq!(rig.reply(&message, reply, vec![]).await, Delivery::Delivered);
    }
    assert_eq!(qq.shown("ANN"), ["1700.5 元", "见 [链接已略去]，涨 3%"]);
}

#[tokio::test]
async fn wrong_settings_are_explained() {
    let (qq, wrong) = start_with("qq_app_secret", "wrong").await;
    let found = wrong.channel().check().await;
    assert!(matches!(found, Err(SendError::Setup(why)) if why.contains("qq_app_secret")));
    assert!(read(with(qq.settings(), "qq_app_secret", "")).is_err());
    let rig = Rig::start(qq.settings()).await;
    rig.channel().check().await.unwrap();
    qq.expire_tokens();
    rig.channel().check().await.unwrap();
    qq.deny_address();
    assert!(rig.channel().check().await.unwrap_err().to_string().contains("outbound_proxy"));
}

#[tokio::test]
async fn the_gateway_resumes_from_the_last_message_that_was_stored() {
    let (qq, rig) = start_with("qq_mode", "socket").await;
    let down = Inbox::new(rig.db.clone(), Arc::new(Down));
    for (inbox, opened_with, sequence) in [(&down, 2, 1), (&rig.inbox, 6, 2)] {
        let platform = async {
            let (mut first, opening) = qq.connection(RARELY).await;
            assert_eq!(opening["op"], opened_with);
            if opened_with == 2 {
                assert_eq!(opening["d"]["intents"], 33554432);
                first.send(ready()).await;
            }
            first.send(qq.event("ANN", 2, json!({ "content": "你好" }))).await;
            first.send(json!({ "op": 7 })).await;
            qq.connection(RARELY).await.1
        };
        let resume = tokio::select! {
            resume = platform => resume,
            () = rig.channels.listen(inbox) => panic!("it gave up"),
        };
        assert_eq!(
            (&resume["d"]["session_id"], &resume["d"]["seq"]),
            (&json!("s1"), &json!(sequence))
        );
    }
    assert_eq!(rig.next().await.content, said("你好"));
}

#[tokio::test]
async fn the_gateway_notices_silence_and_obeys_close_codes() {
    for (ending, reopened_with) in [(0, 6), (9, 2), (4004, 6), (4006, 2), (4009, 6)] {
        let (qq, rig) = start_with("qq_mode", "socket").await;
        let platform = async {
            let (mut first, _) = qq.connection(if ending == 0 { 100 } else { RARELY }).await;
            first.send(ready()).await;
            match ending {
                0 => assert_eq!(first.receive().await.unwrap()["op"], 1),
                9 => first.send(json!({ "op": 9, "d": false })).await,
                code => {
                    if code == 4004 {
                        qq.expire_tokens();
                    }
                    first.close(code).await;
                }
            }
            let (mut second, opening) = qq.connection(RARELY).await;
            assert_eq!(opening["op"], reopened_with, "{ending}");
            second.close(4915).await;
            second
        };
        // Listening ends only because the last code is final.
        tokio::join!(platform, rig.channels.listen(&rig.inbox));
    }
}

#[tokio::test]
async fn requests_that_were_made_elsewhere_are_accepted() {
    for vector in [vectors("qq_op13"), vectors("qq_event")].concat() {
        let field = |name: &str| vector[name].as_str().unwrap();
        let (_qq, rig) = start_with("qq_app_secret", field("secret")).await;
        if vector["algorithm"] == "qq_op13" {
            let given = answer(rig.url(), handshake(field("event_ts"), field("plain_token"))).await;
            assert_eq!(given["signature"], vector["signature"]);
        } else {
            let request = with_signature(field("timestamp"), field("body"), field("signature"));
            assert_eq!(request.send(rig.url()).await.0 == 200, vector["verifies"], "{vector}");
        }
    }
    let (_qq, rig) = start().await;
    let call = format!("message('{APP_ID}', '{SECRET}', 'ANN', 'm1', '你好', group_id='G')");
    let Some(request) = built("qq", &call) else { return };
    let Incoming { group, chat, sender, content, .. } = heard(&rig, request).await;
    assert_eq!((group, &*chat, &*sender, content), (true, "G", "ANN", said("你好")));
    for signed in ["True", "False"] {
        let call = format!("handshake('{APP_ID}', '{SECRET}', 'abc', signed={signed})");
        assert_eq!(answer(rig.url(), built("qq", &call).unwrap()).await["plain_token"], "abc");
    }
}
