//! Export, restore and deletion, on both stores.

use std::fs::File;
use std::io::{Read, Seek, Write};

use serde::{Deserialize, Serialize};
use xclaw_agent::Status;
use xclaw_core::db::{Changes, Db, Record};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::{files, links, owners, usage, users};
use xclaw_core::{Area, Secret};
use xclaw_moving::{Checked, MovingError, Restored};
use xclaw_testkit::Gate;
use xclaw_testkit::faults::{Fault, FaultyStore};
use xclaw_testkit::product::assistant;

use crate::world::{World, owner, request};

/// Of a version that export cannot know.
#[derive(Serialize, Deserialize)]
struct Note(String);

impl Record for Note {
    const VERSION: u32 = 7;
}

/// Gives `chat_id` a conversation, usage, a file, and records in every area, one of them spilled.
async fn fill(world: &World, chat_id: &str) {
    let (db, owner) = (&world.db, owner(chat_id));
    world.process(&[]).say(chat_id, "你好").await;
    files::save(db, &owner, "a.png", "图", vec![0, 255, 10].into()).await.unwrap();
    for area in Area::ALL {
        let mut changes = Changes::default();
        for n in 0..30 {
            changes.put(
                Key::new(owner.area(*area), n.to_string()),
                &Note("记".into()),
                Expect::Absent,
            );
        }
        db.commit(changes).await.unwrap();
    }
    let mut changes = Changes::default();
    changes.put(
        Key::new(owner.area(Area::Memory), "big"),
        &Note("x".repeat(400_000)),
        Expect::Absent,
    );
    db.commit(changes).await.unwrap();
}

async fn export(db: &Db, only: Option<&str>) -> String {
    let (mut file, mut text) = (tempfile::tempfile().unwrap(), String::new());
    xclaw_moving::export(db, only.map(owner).as_ref(), &file).await.unwrap();
    file.rewind().unwrap();
    file.read_to_string(&mut text).unwrap();
    text
}

fn check(text: &str) -> Result<Checked, MovingError> {
    let mut file: File = tempfile::tempfile().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    Checked::read(file)
}

async fn restore(db: &Db, text: &str) -> Restored {
    check(text).unwrap().restore(db).await.unwrap()
}

pub(crate) fn dying(world: &World, writes: usize) -> Db {
    let (ports, store) = FaultyStore::wrap(&world.ports);
    store.fail_writes(std::iter::repeat_n(Fault::None, writes).chain([Fault::DeathAfter]));
    Db::new(ports.store, ports.blobs, world.db.shared_clock())
}

#[tokio::test]
async fn everything_lasting_goes_to_either_store_and_back() {
    let (first, token) = (World::on_sqlite(assistant).await, Secret::new("a-token-0123456789"));
    fill(&first, "a").await;
    fill(&first, "b").await;
    users::add(&first.db, "小王", &token).await.unwrap();
    let code = links::offer(&first.db, &owner("a")).await.unwrap().unwrap();
    links::join(&first.db, &owner("c"), &code).await.unwrap();
    let (file, today) = (export(&first.db, None).await, first.process(&[]).engine.today());

    for world in World::on_each_store(assistant).await {
        let db = &world.db;
        let added = restore(db, &file).await.added;
        assert_eq!((added.owners, added.files), (3, 2));
        let again = restore(db, &file).await;
        assert_eq!((again.added, again.refused, again.refused_shared), (<_>::default(), vec![], 0));
        assert!(export(db, None).await == file);

        let big = db.get::<Note>(&Key::new(owner("b").area(Area::Memory), "big")).await;
        assert_eq!(big.unwrap().unwrap().value.0.len(), 400_000);
        assert_eq!(usage::of_deployment(db, today).await.unwrap().calls, 2);
        assert_eq!(links::home(db, &owner("c")).await.unwrap(), owner("a"));
        assert!(users::holder(db, token.expose()).await.unwrap().is_some());
        world.process(&[]).say("a", "继续").await;
        assert_eq!(world.model.requests()[0].messages[1].text, "答：你好");

        users::revoke(db, "小王").await.unwrap();
        assert_eq!(restore(db, &file).await.refused, [owner("a")]);
        assert_eq!(users::holder(db, token.expose()).await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_restore_or_a_deletion_that_dies_at_any_write_can_be_finished() {
    let first = World::on_sqlite(assistant).await;
    fill(&first, "a").await;
    let file = export(&first.db, Some("a")).await;
    let (world, mut deaths) = (World::on_sqlite(assistant).await, 0);
    for writes in 0..12 {
        deaths += usize::from(check(&file).unwrap().restore(&dying(&world, writes)).await.is_err());
        assert_eq!(restore(&world.db, &file).await.refused, []);
        assert!(export(&world.db, Some("a")).await == file, "after {writes} writes");

        deaths +=
            usize::from(xclaw_moving::delete(&dying(&world, writes), &owner("a")).await.is_err());
        xclaw_moving::delete(&world.db, &owner("a")).await.unwrap();
        let mut changes = Changes::default();
        owners::register(&mut changes, &owner("a"));
        world.db.commit(changes).await.unwrap();
        assert_eq!(export(&world.db, None).await.lines().count(), 3, "after {writes} writes");
    }
    assert!(deaths >= 8, "{deaths}");
}

#[tokio::test]
async fn an_owner_with_other_data_is_named_and_left_alone() {
    let first = World::on_sqlite(assistant).await;
    fill(&first, "a").await;
    fill(&first, "b").await;
    for world in World::on_each_store(assistant).await {
        world.process(&[]).say("a", "这里的话").await;
        let before = export(&world.db, Some("a")).await;

        assert_eq!(restore(&world.db, &export(&first.db, None).await).await.refused, [owner("a")]);

        assert!(export(&world.db, Some("a")).await == before);
        assert!(export(&world.db, Some("b")).await == export(&first.db, Some("b")).await);
    }
}

#[tokio::test]
async fn a_file_that_is_cut_changed_or_newer_is_refused() {
    let world = World::on_sqlite(assistant).await;
    world.process(&[]).say("a", "你好").await;
    let file = export(&world.db, None).await;
    assert!(check(&file).is_ok());

    for (at, _) in file.char_indices().filter(|(at, c)| at % 7 == 0 || *c == '\n') {
        assert!(check(file.split_at(at).0).is_err(), "cut at {at}");
    }
    for bad in [file.replace("你好", "您好"), file.repeat(2)] {
        assert!(matches!(check(&bad), Err(MovingError::Damaged(_))));
    }
    let newer = file.replacen("\"version\":1", "\"version\":2", 1);
    assert!(matches!(check(&newer), Err(MovingError::Newer(2))));
    assert!(matches!(check("日期,代码\n"), Err(MovingError::NotAnExport)));
}

#[tokio::test]
async fn deletion_fences_a_running_turn_and_leaves_other_owners_alone() {
    let gate = Gate::new();
    let held = gate.clone();
    let model = move |seen: &_| match xclaw_testkit::product::question(seen) {
        "慢" => assistant(seen).held(held.clone()),
        _ => assistant(seen),
    };
    for (world, n) in World::on_each_store(model).await.into_iter().zip(1..) {
        fill(&world, "a").await;
        fill(&world, "b").await;
        let (db, process) = (&world.db, world.process(&[]));
        let (kept, running, waiting) =
            (export(db, Some("b")).await, request("a", "慢"), request("a", "等"));

        let (ending, ()) = tokio::join!(process.run(&running), async {
            gate.reached_by(n).await;
            process.engine.accept(&waiting).await.unwrap();
            assert!(!export(db, Some("a")).await.contains(r#""claim":{"#));
            assert!(xclaw_moving::delete(db, &owner("a")).await.unwrap());
        });

        assert_eq!(ending.unwrap().status(), Status::Cancelled);
        assert_eq!(process.run(&waiting).await.unwrap().status(), Status::Cancelled);
        assert!(!xclaw_moving::delete(db, &owner("a")).await.unwrap());
        assert!(export(db, None).await == kept);
    }
}
