use std::time::Duration;

use xclaw_channels::outbox::Delivery;
use xclaw_channels::{Content, Incoming};
use xclaw_core::repo::files;
use xclaw_testkit::platforms::wechat_mp::{APP_ID, Mode, WeChat};
use xclaw_testkit::platforms::{IMAGE, StandIn, wx};

use crate::references::{built, wx_keys};
use crate::rig::{self, PNG, Rig, get, said, with};

const MODES: [(Mode, &str); 3] =
    [(Mode::Plain, "plain"), (Mode::Compatible, "compat"), (Mode::Safe, "safe")];

async fn start(mode: Mode) -> (WeChat, Rig) {
    let wechat = WeChat::start(mode).await;
    let rig = Rig::start(wechat.settings()).await;
    (wechat, rig)
}

async fn hear(wechat: &WeChat, rig: &Rig, id: u64) -> Incoming {
    assert_eq!(wechat.message("o1", id, "你好").send(rig.url()).await, (200, "success".into()));
    rig.next().await
}

/// What is shown passively for a message that the worker answers with `reply`, on two deliveries.
async fn passive(wechat: &WeChat, rig: &Rig, id: u64, reply: &str) -> String {
    let webhook = wechat.message("o1", id, "你好");
    let deliver = || wechat.deliver(rig.url(), &webhook, Duration::from_secs(5));
    let (shown, _) =
        tokio::join!(deliver(), async { rig.reply(&rig.next().await, reply, vec![]).await });
    assert_eq!(deliver().await, shown);
    shown
}

#[tokio::test]
async fn it_does_not_start_without_its_token_or_the_id_that_a_key_needs() {
    let settings = WeChat::start(Mode::Safe).await.settings();
    for key in ["wechat_mp_token", "wechat_mp_app_id"] {
        let rest = settings.iter().filter(|(name, _)| name != key).cloned().collect();
        assert!(rig::read(rest).err().unwrap().to_string().contains(key));
    }
}

#[tokio::test]
async fn every_mode_shakes_hands_and_takes_messages_but_not_events() {
    for (mode, name) in MODES {
        let (wechat, rig) = start(mode).await;
        let event = wechat.delivery("o1", 1, &[("MsgType", "event"), ("Event", "subscribe")]);
        assert_eq!(get(&rig, &format!("{}&echostr=43", event.path)).await, (200, "43".into()));
        assert_eq!(get(&rig, "/webhook/wechat_mp?echostr=43").await.0, 403);
        assert_eq!((event.send(rig.url()).await.1, rig.queued().await), ("success".into(), 0));
        assert_eq!(hear(&wechat, &rig, 2).await.content, said("你好"));

        let call = format!("handshake('{}', 'echo')", wx::TOKEN);
        let Some(handshake) = built("wechat_mp", &call) else { continue };
        assert_eq!(get(&rig, &handshake.path).await, (200, "echo".into()));
        let call = format!("message({}, 'o1', 3, '中]]>', mode='{name}')", wx_keys(APP_ID));
        assert_eq!(built("wechat_mp", &call).unwrap().send(rig.url()).await.0, 200);
        assert_eq!(rig.next().await.content, said("中]]>"));
    }
}

#[tokio::test]
async fn with_a_key_only_the_encrypted_copy_counts() {
    let (wechat, rig) = start(Mode::Compatible).await;
    let plain = WeChat::start(Mode::Plain).await.message("o1", 1, "卖出");
    assert_eq!((plain.send(rig.url()).await.0, rig.queued().await), (403, 0));
    let mut altered = wechat.message("o1", 2, "买入");
    altered.body = altered.body.replace("买入", "卖出");
    altered.send(rig.url()).await;
    assert_eq!(rig.next().await.content, said("买入"));
}

#[tokio::test]
async fn in_plain_mode_a_signature_is_good_for_one_fresh_body_from_its_openid() {
    let (wechat, rig) = start(Mode::Plain).await;
    let first = wechat.delivery("o1", 1, &[("MsgType", "event"), ("Event", "subscribe")]);
    for _ in 0..2 {
        assert_eq!(first.send(rig.url()).await.0, 200);
    }
    let mut bad = vec![wechat.message("o1", 2, "卖出"); 5];
    bad[0].path = first.path;
    bad[1].path = bad[1].path.replace("openid=o1", "openid=o2");
    bad[2].path = "/webhook/wechat_mp?openid=o1".into();
    let old = wx::sign(&["1714037059", "7"]);
    bad[3].path =
        format!("/webhook/wechat_mp?signature={old}&timestamp=1714037059&nonce=7&openid=o1");
    bad[4].body.insert_str(0, "<!DOCTYPE xml>");
    for webhook in bad {
        assert_eq!(webhook.send(rig.url()).await.0, 403, "{webhook:?}");
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn customer_service_shows_typing_text_and_images_within_the_allowance() {
    let (wechat, rig) = start(Mode::Safe).await;
    let message = hear(&wechat, &rig, 1).await;
    let owner = rig.owner(&message);
    rig.channel().show_life(&owner, &message.origin).await.unwrap();
    let chart = files::save(&rig.db, &owner, "图.png", "图", PNG.into()).await.unwrap();
    assert_eq!(rig.reply(&message, "收到", vec![chart]).await, Delivery::Delivered);
    assert_eq!(wechat.typing(), ["o1"]);
    assert_eq!(wechat.shown("o1"), ["收到", IMAGE]);

    let long = rig.reply(&hear(&wechat, &rig, 2).await, &"涨".repeat(4000), vec![]).await;
    assert!(matches!(long, Delivery::Kept(why) if why.contains("5 replies")));
    assert!(wechat.shown("o1")[6].contains("继续"));
}

#[tokio::test]
async fn after_error_48001_replies_are_passive_and_the_missed_one_is_marked_as_late() {
    let (wechat, rig) = start(Mode::Safe).await;
    wechat.withhold_customer_service();
    let missed = rig.reply(&hear(&wechat, &rig, 1).await, "一", vec![]).await;
    assert!(matches!(missed, Delivery::Kept(_)));
    assert_eq!(passive(&wechat, &rig, 2, "二").await, "【补发】\n\n一\n\n二");
    assert_eq!(passive(&wechat, &rig, 3, "三").await, "三");
}

#[tokio::test]
async fn without_a_secret_replies_are_passive_and_pictures_come_from_trusted_addresses() {
    let wechat = WeChat::start(Mode::Plain).await;
    let rig = Rig::start(with(wechat.settings(), "wechat_mp_app_secret", "")).await;
    assert_eq!(passive(&wechat, &rig, 1, "收到").await, "收到");
    assert!(wechat.shown("o1").is_empty());

    let picture = wechat.picture("o1", 2, PNG);
    let (answer, message) = tokio::join!(picture.send(rig.url()), async {
        let message = rig.next().await;
        rig.reply(&message, "", vec![]).await;
        message
    });
    assert_eq!(answer.1, "success");
    assert!(rig.channel().cannot_push(&rig.owner(&message)).unwrap().contains("被动回复"));
    let Incoming { mut origin, content: Content::Said { media, .. }, .. } = message else {
        panic!("no picture")
    };
    assert_eq!(rig.channel().download(&origin, &media[0]).await.unwrap(), PNG);
    origin.details.insert("picture_url".into(), rig.url().into());
    let error = rig.channel().download(&origin, &media[0]).await.unwrap_err();
    assert!(error.to_string().contains("not on WeChat's hosts"));
}
