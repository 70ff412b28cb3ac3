use xclaw_channels::outbox::Delivery;
use xclaw_channels::{Content, Incoming};
use xclaw_core::repo::files;
use xclaw_testkit::platforms::wecom::{CORP_ID, OUTSIDER, WeCom};
use xclaw_testkit::platforms::{IMAGE, StandIn, wx};

use crate::references::{built, wx_keys};
use crate::rig::{self, PNG, Rig, get, said, with};

async fn start() -> (WeCom, Rig) {
    let wecom = WeCom::start().await;
    let rig = Rig::start(wecom.settings()).await;
    (wecom, rig)
}

async fn hear(wecom: &WeCom, rig: &Rig, member: &str) -> Incoming {
    assert_eq!(wecom.message(member, 1, "你好").send(rig.url()).await, (200, String::new()));
    rig.next().await
}

#[tokio::test]
async fn it_does_not_start_without_what_it_needs() {
    let settings = WeCom::start().await.settings();
    for key in ["corp_id", "agent_id", "secret", "token", "encoding_aes_key"] {
        let key = format!("wecom_{key}");
        let rest = settings.iter().filter(|(name, _)| *name != key).cloned().collect();
        assert!(rig::read(rest).err().unwrap().to_string().contains(&key));
    }
    let error = rig::read(with(settings, "wecom_encoding_aes_key", "short")).err().unwrap();
    assert!(error.to_string().contains("43 characters"));
}

#[tokio::test]
async fn the_handshake_is_decrypted_even_if_its_pluses_were_not_escaped() {
    let (_, rig) = start().await;
    let sealed = std::iter::repeat_with(|| wx::encrypt(CORP_ID, "161")).find(|it| it.contains('+'));
    let sealed = sealed.unwrap();
    let path = WeCom::signed(&sealed).path;
    assert_eq!(get(&rig, &format!("{path}&echostr={sealed}")).await, (200, "161".into()));
    assert_eq!(get(&rig, &format!("{path}0&echostr={sealed}")).await.0, 403);
}

#[tokio::test]
async fn what_cannot_be_verified_is_refused_and_not_queued() {
    let (wecom, rig) = start().await;
    let mut bad = vec![wecom.message("lin", 1, "你好"); 4];
    bad[0].path = "/webhook/wecom".into();
    bad[1].path.push('0');
    bad[2].body.insert_str(0, "<!DOCTYPE xml>");
    bad[3].body = wx::xml(&[("MsgType", "text"), ("FromUserName", "lin"), ("MsgId", "1")]);
    bad.push(WeCom::signed(&wx::encrypt("another-corp", "<xml></xml>")));
    bad.push(WeCom::signed(&"A".repeat(64)));
    for webhook in bad {
        assert_eq!(webhook.send(rig.url()).await.0, 403, "{webhook:?}");
    }
    assert_eq!(rig.queued().await, 0);
}

#[tokio::test]
async fn each_kind_of_message_is_read_and_events_are_ignored() {
    let (wecom, rig) = start().await;
    let unsupported = |name: &str| Content::Unsupported(name.into());
    let kinds: [(&[_], _); 6] = [
        (&[("MsgType", "text"), ("Content", "a]]><b>&")], said("a]]><b>&")),
        (&[("MsgType", "voice"), ("Recognition", "茅台")], said("茅台")),
        (&[("MsgType", "voice")], unsupported("语音")),
        (&[("MsgType", "link"), ("Title", "年报"), ("Url", "u")], said("年报\nu")),
        (&[("MsgType", "video")], unsupported("视频")),
        (&[("MsgType", "location")], unsupported("位置")),
    ];
    for (id, (fields, content)) in (0..).zip(kinds) {
        wecom.delivery("lin", id, fields).send(rig.url()).await;
        assert_eq!(rig.next().await.content, content);
    }
    let event = wecom.delivery("lin", 9, &[("MsgType", "event"), ("Event", "enter_agent")]);
    assert_eq!((event.send(rig.url()).await.0, rig.queued().await), (200, 0));
}

#[tokio::test]
async fn a_member_gets_text_images_and_files_whatever_the_case_of_their_id() {
    let (wecom, rig) = start().await;
    let message = hear(&wecom, &rig, "LinYi").await;
    assert_eq!(message.chat, "linyi");
    let (owner, mut attachments) = (rig.owner(&message), Vec::new());
    for (name, content) in [("图.png", PNG), ("持仓.csv", b"code,shares")] {
        attachments.push(files::save(&rig.db, &owner, name, name, content.into()).await.unwrap());
    }
    assert_eq!(rig.reply(&message, "收到", attachments).await, Delivery::Delivered);
    assert_eq!(wecom.shown("LinYi"), ["收到", IMAGE, "<file 持仓.csv>"]);
}

#[tokio::test]
async fn nothing_goes_to_everyone_or_to_a_list() {
    let (wecom, rig) = start().await;
    let message = hear(&wecom, &rig, "lin").await;
    for chat in ["@all", "@ALL", "lin|wang"] {
        assert_eq!(wecom.message(chat, 2, "你好").send(rig.url()).await.0, 400);
        let message = Incoming { chat: chat.into(), ..message.clone() };
        assert!(matches!(rig.reply(&message, "持仓", vec![]).await, Delivery::Kept(_)));
    }
    assert!(!wecom.reached_everyone());
}

#[tokio::test]
async fn success_that_names_the_member_as_invalid_is_no_delivery() {
    let (wecom, rig) = start().await;
    let delivery = rig.reply(&hear(&wecom, &rig, OUTSIDER).await, "收到", vec![]).await;
    assert!(matches!(delivery, Delivery::Kept(why) if why.contains("visible range")));
}

#[tokio::test]
async fn a_picture_is_downloaded_across_an_expired_token_and_the_check_tries_the_address() {
    let (wecom, rig) = start().await;
    assert!(rig.channel().check().await.unwrap().contains("投资助手"));
    wecom.picture("lin", 1, PNG).send(rig.url()).await;
    let Incoming { origin, content: Content::Said { media, .. }, .. } = rig.next().await else {
        panic!("no picture")
    };
    wecom.expire_tokens();
    assert_eq!(rig.channel().download(&origin, &media[0]).await.unwrap(), PNG);
    wecom.deny_address();
    assert!(rig.channel().check().await.unwrap_err().to_string().contains("outbound_proxy"));
}

#[tokio::test]
async fn requests_from_an_independent_builder_are_accepted() {
    let (_, rig) = start().await;
    let keys = wx_keys(CORP_ID);
    let Some(handshake) = built("wecom", &format!("handshake({keys}, 'echo')")) else { return };
    assert_eq!(get(&rig, &handshake.path).await, (200, "echo".into()));
    let message = built("wecom", &format!("message({keys}, 'lin', 2**63, '中]]>文')")).unwrap();
    assert_eq!(message.send(rig.url()).await.0, 200);
    assert_eq!(rig.next().await.content, said("中]]>文"));
}
