//! The repositories of the core crate.

use futures::future::join_all;
use jiff::civil::date;
use serde_json::json;
use xclaw_core::db::Changes;
use xclaw_core::repo::links::{self, Joining};
use xclaw_core::repo::rate::{self, Verdict};
use xclaw_core::repo::sessions::{self, Message, Role, Session, SessionId};
use xclaw_core::repo::usage::{self, Usage};
use xclaw_core::repo::{logins, owners};
use xclaw_core::{Clock, OwnerId, Principal};

use crate::Backend;

fn owner(id: &str) -> OwnerId {
    Principal::administrator().owner(id).unwrap()
}

async fn start(on: &Backend, owner: &OwnerId, conversation: &str) -> SessionId {
    let mut changes = Changes::default();
    on.advance(1);
    let id = sessions::create(&mut changes, owner, conversation, None, on.clock.now());
    on.db().commit(changes).await.unwrap();
    id
}

async fn the_directory_lists_each_owner_once_page_by_page(on: Backend) {
    for id in ["a", "b", "张三", "a", "c", "d"] {
        start(&on, &owner(id), "main").await;
    }
    let mut listed: Vec<OwnerId> = Vec::new();
    for length in [2, 2, 1, 0] {
        let page = owners::list(&on.db(), listed.last(), 2).await.unwrap();
        assert_eq!(page.len(), length);
        listed.extend(page);
    }
    listed.sort_by(|a, b| a.id().cmp(b.id()));
    assert_eq!(listed, ["a", "b", "c", "d", "张三"].map(owner));
}

async fn sessions_are_listed_pinned_first_then_newest_first(on: Backend) {
    let (db, caller) = (on.db(), Principal::administrator());
    let oldest = start(&on, &owner("a"), "oldest").await;
    start(&on, &owner("b"), "middle").await;
    start(&on, &owner("a"), "newest").await;
    let names = async || {
        let mut listed: Vec<Session> = sessions::list(&db, &caller, None, 2).await.unwrap();
        listed.extend(sessions::list(&db, &caller, listed.last(), 2).await.unwrap());
        listed.into_iter().map(|session| session.conversation).collect::<Vec<_>>()
    };
    for (pinned, order) in
        [(true, ["oldest", "newest", "middle"]), (false, ["newest", "middle", "oldest"])]
    {
        let mut session = sessions::find(&db, &caller, oldest).await.unwrap().unwrap();
        session.value.pinned = pinned;
        sessions::save(&db, &session).await.unwrap();
        assert_eq!(names().await, order);
    }
}

async fn a_session_changed_meanwhile_is_not_overwritten(on: Backend) {
    let (db, caller) = (on.db(), Principal::administrator());
    let id = start(&on, &owner("a"), "main").await;
    let find = async || sessions::find(&db, &caller, id).await.unwrap().unwrap();
    let (mut renamed, mut pinned) = (find().await, find().await);
    renamed.value.title = Some("白酒".into());
    pinned.value.pinned = true;
    sessions::save(&db, &renamed).await.unwrap();
    assert!(sessions::save(&db, &pinned).await.unwrap_err().is_conflict());
    let session = find().await.value;
    assert_eq!((session.title.as_deref(), session.pinned), (Some("白酒"), false));
}

async fn another_caller_finds_nothing_of_a_session(on: Backend) {
    let stranger: Principal =
        serde_json::from_value(json!({"channel": "web", "name": "stranger"})).unwrap();
    let id = start(&on, &owner("a"), "main").await;
    assert!(sessions::find(&on.db(), &stranger, id).await.unwrap().is_none());
    assert!(sessions::list(&on.db(), &stranger, None, 10).await.unwrap().is_empty());
}

async fn messages_are_paged_backwards_and_never_rewritten(on: Backend) {
    let (db, own) = (on.db(), owner("a"));
    let session = start(&on, &own, "main").await;
    let append = async |id| {
        let (content, turn, created_at) = (String::new(), String::new(), on.clock.now());
        let message = Message {
            id,
            unprompted: false,
            role: Role::User,
            content,
            attachments: Vec::new(),
            turn,
            created_at,
        };
        let mut changes = Changes::default();
        sessions::append(&mut changes, &own, session, &message);
        db.commit(changes).await
    };
    assert!(join_all((1..=11).map(append)).await.iter().all(Result::is_ok));
    assert!(append(11).await.unwrap_err().is_conflict());
    let ids = async |owner, before| {
        let messages = sessions::messages(&db, &owner, session, before, 3).await.unwrap();
        messages.iter().map(|message| message.id).collect::<Vec<_>>()
    };
    assert_eq!(ids(owner("a"), None).await, [9, 10, 11]);
    assert_eq!(ids(owner("a"), Some(9)).await, [6, 7, 8]);
    assert_eq!(ids(owner("a"), Some(2)).await, [1]);
    assert!(ids(owner("b"), None).await.is_empty());
}

async fn parallel_usage_adds_up_by_owner_and_by_day(on: Backend) {
    let (today, tomorrow) = (date(2027, 1, 4), date(2027, 1, 5));
    let times =
        |n| Usage { input_tokens: 100 * n, cached_tokens: 60 * n, output_tokens: 7 * n, calls: n };
    let record = async |n: u64| {
        let (db, mut changes) = (on.db_on(on.process(n)), Changes::default());
        usage::record(&db, &mut changes, &owner(if n < 30 { "a" } else { "b" }), today, times(1));
        db.commit(changes).await.unwrap();
    };
    join_all((0..40).map(record)).await;
    let db = on.db();
    assert_eq!(usage::of_owner(&db, &owner("a"), today).await, Ok(times(30)));
    assert_eq!(usage::of_deployment(&db, today).await, Ok(times(40)));
    assert_eq!(usage::of_owner(&db, &owner("a"), tomorrow).await, Ok(times(0)));
    assert_eq!(usage::of_deployment(&db, tomorrow).await, Ok(times(0)));
}

async fn the_rate_limit_holds_across_processes_and_minutes(on: Backend) {
    let burst = async |client| {
        let admit = async |n| rate::admit(&on.db_on(on.process(n)), client, 20).await.unwrap();
        let verdicts = join_all((0..50).map(admit)).await;
        verdicts.iter().filter(|verdict| **verdict == Verdict::Allowed).count()
    };
    on.advance(59);
    assert_eq!([burst("a").await, burst("b").await], [20, 20]);
    for (seconds, allowed) in [(1, 0), (30, 10), (120, 20)] {
        on.advance(seconds);
        assert_eq!(burst("a").await, allowed);
    }
}

async fn a_refused_client_is_admitted_just_when_it_was_told(on: Backend) {
    let db = on.db();
    let mut refusals = 0;
    while refusals < 8 {
        if let Verdict::Refused { retry_after } = rate::admit(&db, "a", 3).await.unwrap() {
            refusals += 1;
            on.advance(retry_after.as_secs() - 1);
            assert_ne!(rate::admit(&db, "a", 3).await.unwrap(), Verdict::Allowed);
            on.advance(1);
            assert_eq!(rate::admit(&db, "a", 3).await.unwrap(), Verdict::Allowed);
        }
    }
}

on_both![
    the_directory_lists_each_owner_once_page_by_page,
    sessions_are_listed_pinned_first_then_newest_first,
    a_session_changed_meanwhile_is_not_overwritten,
    another_caller_finds_nothing_of_a_session,
    messages_are_paged_backwards_and_never_rewritten,
    parallel_usage_adds_up_by_owner_and_by_day,
    the_rate_limit_holds_across_processes_and_minutes,
    a_refused_client_is_admitted_just_when_it_was_told,
];

#[tokio::test]
async fn a_link_code_expires_and_is_of_no_use_in_or_after_a_group() {
    let (folder, clock) =
        (tempfile::tempdir().unwrap(), xclaw_testkit::TestClock::at("2026-03-02T00:00:00Z"));
    let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
    let db = xclaw_core::db::Db::new(ports.store, ports.blobs, clock.clone());
    let web = Principal::administrator().owner("me").unwrap();
    let [private, group] =
        [false, true].map(|group| Principal::platform("feishu", group).owner("me").unwrap());
    let offer = async || links::offer(&db, &web).await.unwrap().unwrap();
    let join = async |owner, code: &str| links::join(&db, owner, code).await.unwrap();

    let (shown_in_group, late) = (offer().await, offer().await);
    assert_eq!(links::offer(&db, &group).await.unwrap(), None);
    assert_eq!(join(&group, &shown_in_group).await, Joining::InGroup);
    assert_eq!(join(&private, &shown_in_group).await, Joining::NoSuchCode);
    clock.advance(links::CODE_LASTS);
    assert_eq!(join(&private, &late).await, Joining::NoSuchCode);

    assert_eq!(join(&private, &offer().await).await, Joining::Joined);
    let home = links::home(&db, &private).await.unwrap();
    assert!(home == web && !home.principal().is_administrator());
    assert_eq!(links::home(&db, &group).await.unwrap(), group);
}

#[tokio::test]
async fn a_mini_program_token_expires() {
    let on = Backend::sqlite();
    let (db, user) = (on.db(), OwnerId::of_mini_program("o.1").unwrap());
    let token = logins::grant(&db, &user, "0123").await.unwrap();
    on.advance(logins::TOKEN_LASTS.as_secs() - 1);
    assert_eq!(logins::holder(&db, &token).await.unwrap(), Some(user));
    on.advance(1);
    assert_eq!(logins::holder(&db, &token).await.unwrap(), None);
}
