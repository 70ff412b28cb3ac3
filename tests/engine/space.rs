//! The limits of an owner's space.

use std::time::Duration;

use xclaw_core::repo::files;
use xclaw_core::repo::space::{self, FilePath, MOST_FILES, Space, SpaceError};

use crate::world::{World, owner};

fn path(text: &str) -> FilePath {
    FilePath::parse(text).unwrap()
}

#[tokio::test]
async fn a_full_space_refuses_new_files_and_still_takes_edits_and_charts() {
    let world = World::scripted(Vec::new()).await;
    let (db, me) = (&world.db, owner("a"));
    let mut filling = Space::load(db, &me).await.unwrap();
    for n in 0..MOST_FILES {
        filling.put(&path(&format!("{n}.txt")), "x".into()).await.unwrap();
    }
    db.commit(filling.changes().await.unwrap()).await.unwrap();
    let refused = space::add(db, &me, &path("more.txt"), "y".into()).await;
    assert!(matches!(refused, Err(SpaceError::Full)));

    for version in 0..6 {
        let mut space = Space::load(db, &me).await.unwrap();
        space.put(&path("0.txt"), version.to_string().into()).await.unwrap();
        db.commit(space.changes().await.unwrap()).await.unwrap();
        space.tidy().await;
    }
    // What the others share, the last version, and the three before it.
    assert_eq!(files::list(db, &me).await.unwrap().len(), 5);

    let chart = files::save(db, &me, "1.txt", "图", "chart".into()).await.unwrap();
    let charts = (0..200).map(|n| {
        let mut older = chart.clone();
        older.name = format!("{n}.png");
        (older, 5)
    });
    space::add_generated(db, &me, &charts.collect::<Vec<_>>()).await.unwrap();
    world.clock.advance(Duration::from_secs(1));
    space::add_generated(db, &me, &[(chart, 5)]).await.unwrap();
    let space = Space::load(db, &me).await.unwrap();
    let bytes = |name| space.get(&path(name)).unwrap().bytes;
    assert_eq!((bytes("1.txt"), bytes("1-2.txt")), (1, 5));
    assert_eq!((space.entries().count(), space.used_bytes()), (MOST_FILES + 200, MOST_FILES));
}
