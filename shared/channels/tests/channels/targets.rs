//! Push targets: each service's format, and who may use which.

use serde_json::{Value, json};
use xclaw_channels::outbox::{Delivery, Kind, Letter};
use xclaw_channels::{Refusal, Target};
use xclaw_core::repo::files::{self, Attachment};
use xclaw_core::{Namespace, OwnerId, Principal, id};
use xclaw_testkit::platforms::IMAGE;
use xclaw_testkit::platforms::targets::{ALL, PushServices};

use crate::rig::{self, Rig};

fn user(token: &str) -> OwnerId {
    Principal::user(&Namespace::of_token(token)).owner("main").unwrap()
}

async fn start(services: &PushServices, configured: Value) -> Rig {
    let mut settings = services.settings();
    settings.push(("push_targets".into(), configured.to_string()));
    Rig::start(settings).await
}

async fn add(rig: &Rig, name: &str, pasted: &str, secret: Option<&str>) -> Result<Target, Refusal> {
    rig.channels.targets().add(&rig.db, &user("a"), name, pasted, secret).await.unwrap()
}

async fn push(rig: &Rig, target: &Target, text: &str, attachments: Vec<Attachment>) -> Delivery {
    let (owner, id) = (user("a"), id::unique().to_string());
    let outbox = target.outbox(&rig.db, &owner);
    let letter = Letter { id, kind: Kind::Push, text: text.into(), attachments };
    outbox.post(&letter).await.unwrap();
    outbox.flush().await.unwrap();
    outbox.delivery(&letter.id).await.unwrap().unwrap()
}

#[tokio::test]
async fn a_long_report_reaches_every_service_whole_and_a_chart_where_it_can() {
    let services = PushServices::start().await;
    let rig = start(&services, json!({})).await;
    let report = format!("{}\"茅\"\n\n", "涨".repeat(50)).repeat(220);
    let content = b"\x89PNG\r\n\x1a\n".to_vec().into();
    let chart = files::save(&rig.db, &user("a"), "k.png", "日线图", content).await.unwrap();
    for (name, pasted, secret) in ALL {
        let target = add(&rig, name, pasted, secret).await.unwrap();

        let delivery = push(&rig, &target, &report, vec![chart.clone()]).await;

        assert_eq!(delivery, Delivery::Delivered, "{name}");
        let shown = services.shown(name);
        assert_eq!(shown.concat().matches('涨').count(), 50 * 220, "{name}");
        let expected = if name == "wecom" { IMAGE } else { "日线图" };
        assert!(shown.last().unwrap().contains(expected), "{name}");
    }
}

#[tokio::test]
async fn a_wrong_key_or_signature_is_explained_without_the_key() {
    let services = PushServices::start().await;
    let rig = start(&services, json!({})).await;
    for (name, pasted, secret) in ALL {
        let wrong = pasted.replace("invented", "mistaken").replace("0123", "3210");
        let target = add(&rig, name, &wrong, secret).await.unwrap();
        let Delivery::Kept(why) = push(&rig, &target, "你好", vec![]).await else {
            panic!("{name}")
        };
        assert!(why.ends_with("check the URL or key") && !why.contains("mistaken"), "{why}");
    }
    for (name, pasted, _) in ALL.into_iter().filter(|(_, _, secret)| secret.is_some()) {
        let target = add(&rig, &format!("{name}2"), pasted, Some("another")).await.unwrap();
        let delivery = push(&rig, &target, "你好", vec![]).await;
        assert!(
            matches!(delivery, Delivery::Kept(why) if why.contains("signing secret")),
            "{name}"
        );
    }
}

#[tokio::test]
async fn an_outage_is_retried_and_a_spent_quota_is_not() {
    let services = PushServices::start().await;
    let rig = start(&services, json!({})).await;
    let target = add(&rig, "微信", ALL[5].1, None).await.unwrap();

    services.fail_next(500, "系统异常");
    assert_eq!(push(&rig, &target, "一", vec![]).await, Delivery::Delivered);
    services.fail_next(900, "账号受限");
    assert_eq!(push(&rig, &target, "二", vec![]).await, Delivery::Kept("900 账号受限".into()));

    assert_eq!(services.shown("pushplus"), ["一"]);
}

#[tokio::test]
async fn the_operators_targets_serve_others_only_when_shared() {
    let services = PushServices::start().await;
    let hosted = format!("{}/bark/inventedBarkDeviceKey1/", services.url());
    let configured =
        json!({ "boss": ALL[3].1, "team": { "url": hosted, "service": "bark", "shared": true } });
    let rig = start(&services, configured).await;
    let targets = rig.channels.targets();
    let names = async |owner: OwnerId| {
        let list = targets.list(&rig.db, &owner).await.unwrap();
        list.iter().map(Target::name).collect::<Vec<_>>().join(" ")
    };
    let team = async |token| targets.find(&rig.db, &user(token), "team").await.unwrap().unwrap();
    let feishu = || Principal::platform("feishu", false);

    assert_eq!(names(Principal::administrator().owner("x").unwrap()).await, "boss team");
    assert_eq!(names(feishu().administering().owner("x").unwrap()).await, "boss team");
    assert_eq!(names(feishu().owner("x").unwrap()).await, "team");
    assert_eq!(names(OwnerId::of_mini_program("x").unwrap()).await, "team");
    assert_eq!(names(user("a")).await, "team");

    add(&rig, "team", ALL[1].1, None).await.unwrap();
    push(&rig, &team("a").await, "自己的", vec![]).await;
    push(&rig, &team("b").await, "共用的", vec![]).await;
    assert_eq!([services.shown("wecom"), services.shown("bark")], [["自己的"], ["共用的"]]);
    assert_eq!(team("b").await.masked_key(), None);
}

#[tokio::test]
async fn what_cannot_be_added_is_refused_and_changes_nothing() {
    let services = PushServices::start().await;
    let rig = start(&services, json!({})).await;
    let (targets, key) = (rig.channels.targets(), ALL[3].1);
    for number in 0..10 {
        add(&rig, &number.to_string(), key, None).await.unwrap();
    }
    let hosted = format!("{}/bark/inventedBarkDeviceKey1", services.url());
    for (name, pasted, secret, refusal) in [
        ("0", key, None, None),
        ("0", ALL[4].1, None, Some(Refusal::NameTaken)),
        ("new", key, None, Some(Refusal::Full)),
        ("new", key, Some("secret"), Some(Refusal::BadSecret)),
        ("new", &hosted, None, Some(Refusal::UnknownService)),
        ("<at all>", key, None, Some(Refusal::BadName)),
    ] {
        assert_eq!(add(&rig, name, pasted, secret).await.err(), refusal);
    }
    let group = Principal::platform("feishu", true).owner("g").unwrap();
    let in_group = targets.add(&rig.db, &group, "a", key, None).await.unwrap();
    assert_eq!(in_group.err(), Some(Refusal::InGroup));
    assert_eq!(targets.list(&rig.db, &user("a")).await.unwrap().len(), 10);
}

#[test]
fn a_bad_entry_stops_the_start_and_is_not_quoted() {
    for (entry, cause) in [
        (json!("https://example.com/invented"), "add `service`"),
        (json!({ "url": "SCT1Tinvented", "shared": "invented" }), "true or false"),
        (json!({ "url": "SCT1Tinvented", "secret": "invented" }), "take a `secret`"),
        (json!({ "url": "https://example.com/invented", "service": "wecom" }), "with a key"),
    ] {
        let setting = ("push_targets".into(), json!({ "phone": entry }).to_string());
        let error = rig::read(vec![setting]).err().unwrap().to_string();
        assert!(error.contains("`phone`") && error.contains(cause), "{error}");
        assert!(!error.contains("invented"), "{error}");
    }
}
