use std::sync::Arc;

use serde_json::{Value, json};
use xclaw_channels::outbox::Delivery;
use xclaw_channels::{Content, Inbox, Incoming, Media, MediaKind, Payload, SendError, Sending};
use xclaw_core::repo::files;
use xclaw_testkit::Server;
use xclaw_testkit::platforms::feishu::{
    BOT, Feishu, KEY, TOKEN, delivery, encrypt, signed, unsigned, vector,
};
use xclaw_testkit::platforms::{IMAGE, StandIn, Webhook};

use crate::references::built;
use crate::rig::{Down, PNG, Rig, read, said, with};

async fn start(changes: &[(&str, &str)]) -> (Feishu, Rig) {
    let feishu = Feishu::start().await;
    let change = |settings, (key, value): &(&str, &str)| with(settings, key, value);
    let rig = Rig::start(changes.iter().fold(feishu.settings(), change)).await;
    (feishu, rig)
}

async fn hear(rig: &Rig, webhook: Webhook) -> Incoming {
    assert_eq!(webhook.send(rig.url()).await.0, 200);
    rig.next().await
}

fn text_event(feishu: &Feishu, id: u64, text: &str) -> Value {
    feishu.event("oc_1", id, "text", &json!({ "text": text }))
}

/// `people` are the ids behind `@_user_1` and so on.
fn in_group(mut event: Value, people: &[&str]) -> Webhook {
    let mention = |(id, n)| json!({ "key": format!("@_user_{n}"), "id": { "open_id": id }, "name": format!("人{n}") });
    event["event"]["sender"]["sender_id"]["open_id"] = "ou_1".into();
    event["event"]["message"]["chat_type"] = "group".into();
    event["event"]["message"]["mentions"] = people.iter().zip(1..).map(mention).collect();
    delivery(&event)
}

#[tokio::test]
async fn only_the_webhook_needs_the_verification_token() {
    let settings = with(Feishu::start().await.settings(), "feishu_verification_token", "");
    let error = read(settings.clone()).err().unwrap().to_string();
    assert!(error.contains("needs `feishu_verification_token`"), "{error}");
    assert!(read(with(settings, "feishu_mode", "socket")).is_ok());
}

#[tokio::test]
async fn the_handshake_is_answered_and_every_forgery_gets_the_same_refusal() {
    let (feishu, rig) = start(&[]).await;
    let sealed = |key, body: &Value| json!({ "encrypt": encrypt(key, &body.to_string()) });
    let hello = |token| json!({ "type": "url_verification", "challenge": "c", "token": token });
    let answer = unsigned(&sealed(KEY, &hello(TOKEN))).send(rig.url()).await;
    assert_eq!(answer, (200, r#"{"challenge":"c"}"#.into()));

    let event = text_event(&feishu, 1, "你好");
    let mut wrong_token = event.clone();
    wrong_token["header"]["token"] = "other".into();
    for forgery in [
        unsigned(&hello(TOKEN)),
        unsigned(&sealed(KEY, &hello("other"))),
        unsigned(&sealed(KEY, &event)),
        signed(&event),
        signed(&sealed("other", &event)),
        signed(&json!({ "encrypt": "AAAA" })),
        delivery(&wrong_token),
        Webhook { body: delivery(&event).body, ..delivery(&event) },
        Webhook { body: "[".into(), ..delivery(&event) },
    ] {
        let refusal = r#"{"detail":"The request could not be verified"}"#;
        assert_eq!(forgery.send(rig.url()).await, (403, refusal.into()), "{forgery:?}");
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn without_an_encrypt_key_the_token_decides() {
    let (feishu, rig) = start(&[("feishu_encrypt_key", "")]).await;
    let mut event = text_event(&feishu, 1, "你好");
    assert_eq!(hear(&rig, unsigned(&event)).await.content, said("你好"));
    event["header"]["token"] = Value::Null;
    assert_eq!(unsigned(&event).send(rig.url()).await.0, 403);
}

#[tokio::test]
async fn other_events_bots_and_group_chatter_are_acknowledged_and_dropped() {
    let (feishu, rig) = start(&[]).await;
    let [mut recall, mut bot, chatter] = [1, 2, 3].map(|id| text_event(&feishu, id, "@_all 早"));
    recall["header"]["event_type"] = "im.message.recalled_v1".into();
    bot["event"]["sender"]["sender_type"] = "bot".into();
    let old = json!({ "uuid": "u", "token": TOKEN, "event": { "type": "p2p_chat_create" } });
    for webhook in [delivery(&recall), delivery(&bot), delivery(&old), in_group(chatter, &[])] {
        assert_eq!(webhook.send(rig.url()).await.0, 200);
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn every_kind_of_message_is_read_or_named() {
    let (feishu, rig) = start(&[]).await;
    let post = json!({ "title": "持仓", "content": [
        [{ "tag": "text", "text": "10", "style": ["lineThrough"] }, { "tag": "text", "text": "12元" }],
        [{ "tag": "a", "text": "公告", "href": "https://e.cn" }, { "tag": "img", "image_key": "i" }],
    ] });
    let rich = Content::Said {
        text: "持仓\n~~10~~12元\n[公告](https://e.cn)".into(),
        media: vec![Media { kind: MediaKind::Image, key: "i".into(), name: None }],
    };
    let cases = [
        ("post", json!({ "zh_cn": post }), rich.clone()),
        ("post", post, rich),
        ("audio", json!({ "file_key": "f" }), Content::Unsupported("语音".into())),
        ("text", json!([]), Content::Unsupported("这类".into())),
    ];
    for ((kind, content, expected), id) in cases.into_iter().zip(1..) {
        let message = hear(&rig, delivery(&feishu.event("oc_1", id, kind, &content))).await;
        assert_eq!(message.content, expected);
    }
}

#[tokio::test]
async fn images_and_files_go_both_ways() {
    let (feishu, rig) = start(&[]).await;
    feishu.hold(1, "file", "f", b"a,b");
    let file =
        feishu.event("oc_1", 1, "file", &json!({ "file_key": "f", "file_name": "交割单.csv" }));
    let cases = [
        (delivery(&file), "交割单.csv", &b"a,b"[..]),
        (feishu.picture("oc_1", 2, PNG), "图.png", PNG),
    ];
    for (webhook, name, content) in cases {
        let message = hear(&rig, webhook).await;
        let Content::Said { media, .. } = &message.content else { panic!("{message:?}") };
        feishu.expire_tokens();
        let fetched = rig.channel().download(&message.origin, &media[0]).await.unwrap();
        let saved = files::save(&rig.db, &rig.owner(&message), name, name, fetched).await.unwrap();
        feishu.expire_tokens();
        assert_eq!(rig.reply(&message, "", vec![saved]).await, Delivery::Delivered);
        assert_eq!(feishu.state().sent.last().unwrap().upload, content);
    }
    assert_eq!(feishu.shown("oc_1"), ["交割单.csv", IMAGE]);
}

#[tokio::test]
async fn a_group_is_answered_only_when_the_mention_is_ours() {
    let (feishu, rig) = start(&[]).await;
    let mut other = hear(&rig, in_group(text_event(&feishu, 1, "@_user_1 早"), &["ou_2"])).await;
    assert_eq!(rig.channel().is_addressed(&mut other).await, Ok(false));

    let stop = hear(&rig, in_group(text_event(&feishu, 2, "@_user_1 /stop"), &[BOT])).await;
    assert_eq!(stop.content, said("/stop"));

    let people = [&[BOT][..], &["ou_2"; 9]].concat();
    let event = text_event(&feishu, 3, "@_user_1 告诉 @_user_10 行情");
    let mut ours = hear(&rig, in_group(event, &people)).await;
    assert_eq!(rig.channel().is_addressed(&mut ours).await, Ok(true));
    assert_eq!((&*ours.chat, &*ours.sender), ("oc_1", "ou_1"));
    assert_eq!(ours.content, said("告诉 @人10 行情"));

    rig.channel().show_life(&rig.owner(&ours), &ours.origin).await.unwrap();
    rig.reply(&ours, "<at id=all></at>", Vec::new()).await;
    // The question has been recalled.
    feishu.state().failures.push_back((400, 230011));
    rig.reply(&stop, "已停止", Vec::new()).await;
    let state = feishu.state();
    let sent: Vec<_> =
        state.sent.iter().map(|sent| (sent.reply_to.as_deref(), sent.mentions)).collect();
    assert_eq!(sent, [(Some("om_3"), false), (None, false)]);
    assert_eq!((state.bot_lookups, &state.reactions), (1, &vec!["om_3".to_owned()]));
}

#[tokio::test]
async fn cards_keep_within_their_limits_and_none_repeats() {
    let (feishu, rig) = start(&[]).await;
    let message = hear(&rig, feishu.message("oc_1", 1, "对比")).await;
    feishu.state().loses_next_answer = true;
    let text = "| 名 |\n|---|\n| 值 |\n\n".repeat(6) + &"\"".repeat(9000);
    assert_eq!(rig.reply(&message, &text, Vec::new()).await, Delivery::Delivered);
    let all = feishu.shown("oc_1").concat();
    assert_eq!((all.matches('值').count(), all.matches('"').count()), (6, 9000));
    assert!(feishu.state().sent.iter().all(|sent| sent.kind == "interactive"));
}

#[tokio::test]
async fn a_card_that_cannot_be_built_goes_as_text() {
    let (feishu, rig) = start(&[]).await;
    let message = hear(&rig, feishu.message("oc_1", 1, "你好")).await;
    feishu.state().failures.push_back((400, 230099));
    rig.reply(&message, "**跌停**：*ST康美 &lt;at id=all>", Vec::new()).await;
    assert_eq!(feishu.shown("oc_1"), ["跌停：*ST康美 ＜at id=all>"]);
}

#[tokio::test]
async fn each_code_means_what_the_outbox_needs_to_know() {
    let (feishu, rig) = start(&[]).await;
    let to = &rig.owner(&hear(&rig, feishu.message("oc_1", 1, "你好")).await);
    let sending = Sending { to, origin: None, number: 1, key: "key", db: &rig.db };
    for (codes, kind) in [
        (&[99991400, 230020, 11232][..], "Passing"),
        (&[99991661, 99991663, 99991664, 99991665], "Token"),
        (&[99991401, 99991403, 99991672], "Setup"),
        (&[230002, 230013], "Closed"),
        (&[230022, 230028, 230025], "Refused"),
    ] {
        for code in codes {
            feishu.state().failures = [(200, *code); 2].into();
            let error =
                rig.channel().sender().send(&sending, Payload::Text("好")).await.unwrap_err();
            let error = format!("{error:?}");
            assert!(error.starts_with(kind) && error.contains(&code.to_string()), "{error}");
            assert!(!error.contains("https:"), "{error}");
        }
    }
}

#[tokio::test]
async fn the_check_finds_the_bot_or_names_the_setting() {
    let (feishu, rig) = start(&[("feishu_app_secret", "wrong")]).await;
    let error = rig.channel().check().await.unwrap_err();
    assert!(
        matches!(&error, SendError::Setup(why) if why.contains("feishu_app_secret")),
        "{error}"
    );

    let base = feishu.settings().into_iter().find(|(key, _)| key == "feishu_base_url").unwrap().1;
    let rig = Rig::start(with(feishu.settings(), "feishu_base_url", &format!("{base}/open-apis/")));
    assert!(rig.await.channel().check().await.unwrap().contains(BOT));
}

#[tokio::test]
async fn the_long_connection_joins_pieces_and_replaces_a_dead_line() {
    let (feishu, rig) = start(&[("feishu_mode", "socket")]).await;
    let talk = async {
        for (id, frames) in [(1, 3), (2, 1)] {
            let mut connection = feishu.connection().await;
            assert_eq!(connection.deliver(&json!("no event"), 1).await, 200);
            assert_eq!(connection.deliver(&text_event(&feishu, id, "你好"), frames).await, 200);
            assert_eq!(rig.queued().await, 1);
            assert_eq!(rig.next().await.origin.id, format!("om_{id}"));
            if id == 1 {
                assert!(connection.fall_silent().await >= 2);
            }
        }
    };
    tokio::select! {
        () = rig.channels.listen(&rig.inbox) => panic!("it gave up"),
        () = talk => {}
    }
}

#[tokio::test]
async fn a_failed_enqueue_asks_for_the_message_again() {
    let (feishu, rig) = start(&[]).await;
    let inbox = Inbox::new(rig.db.clone(), Arc::new(Down));
    let server = Server::start(rig.channels.router(inbox.clone())).await;
    assert_eq!(feishu.message("oc_1", 1, "你好").send(server.url()).await.0, 503);

    let channels = read(with(feishu.settings(), "feishu_mode", "socket")).unwrap();
    let deliver =
        async { feishu.connection().await.deliver(&text_event(&feishu, 1, "你好"), 1).await };
    tokio::select! {
        () = channels.listen(&inbox) => panic!("it gave up"),
        code = deliver => assert_eq!(code, 500),
    }
}

#[tokio::test]
async fn the_recorded_signature_verifies() {
    let Some(vector) = vector("feishu_event_signature") else { return };
    let field = |name: &str| vector[name].as_str().unwrap();
    let keys = [
        ("feishu_encrypt_key", field("encrypt_key")),
        ("feishu_verification_token", field("verification_token")),
    ];
    let (_feishu, rig) = start(&keys).await;
    let headers = [
        ("request-timestamp", "timestamp"),
        ("request-nonce", "nonce"),
        ("signature", "signature"),
    ];
    let headers = headers.map(|(name, key)| (format!("x-lark-{name}"), field(key).into())).into();
    let request = Webhook { path: "/webhook/feishu".into(), headers, body: field("body").into() };
    assert_eq!(request.send(rig.url()).await.0, 200);
}

#[tokio::test]
async fn requests_from_an_independent_builder_are_accepted() {
    for key in [KEY, ""] {
        let Some(hello) = built("feishu", &format!("handshake('{TOKEN}', '{key}', 'c')")) else {
            return;
        };
        let (_feishu, rig) = start(&[("feishu_encrypt_key", key)]).await;
        assert_eq!(hello.send(rig.url()).await, (200, r#"{"challenge":"c"}"#.into()));
        for group in ["None", "'oc_g'"] {
            let call =
                format!("message('{TOKEN}', '{key}', 'ou_1', 'om_1', '茅台', group_id={group})");
            let mut message = hear(&rig, built("feishu", &call).unwrap()).await;
            assert_eq!(rig.channel().is_addressed(&mut message).await, Ok(true));
            assert_eq!((message.group, message.content), (group != "None", said("茅台")));
        }
    }
}
