//! Installed skills between processes and between stores.

use std::sync::Arc;
use std::time::Duration;

use xclaw_app::{App, Config};
use xclaw_core::settings::Sources;
use xclaw_testkit::TestClock;
use xclaw_testkit::faults::FaultyStore;

use super::{FOLDER, obedient, skill_md, write};
use crate::{assert_has, on_each_store};

#[tokio::test]
async fn a_running_process_notices_changes_cheaply_and_outlasts_its_store() {
    let (product, clock) = (obedient().await, TestClock::at("2026-12-25T02:00:00Z"));
    let config =
        Config::read(&Sources::default().with_values("the test", product.settings())).unwrap();
    let ports = xclaw_local::open(&config.settings.storage.data_dir, clock.clone()).unwrap();
    let (ports, store) = FaultyStore::wrap(&ports);
    let app = App::new(config, ports, clock.clone());
    assert_eq!(store.calls().gets, 0);
    app.tools().await;

    for name in ["a", "b"] {
        write(&product, "new/SKILL.md", skill_md(name, "", &"很长的步骤".repeat(5000)));
        assert!(product.run(&["skill", "install", "new"]).await.ok);
    }
    write(&product, &format!("{FOLDER}/c/SKILL.md"), skill_md("c", "", "步骤"));
    assert!(!app.tools().await.contains("skill_a"));
    let later = async || {
        clock.advance(Duration::from_secs(3));
        app.tools().await
    };
    let tools = later().await;
    assert!(["skill_a", "skill_b", "skill_c"].iter().all(|name| tools.contains(name)));
    let calls = store.calls();
    assert!((calls.gets, calls.queries) == (2, 0) && calls.bytes_read < 2000);
    assert!(Arc::ptr_eq(&tools, &later().await));

    store.die();
    let tools = later().await;
    assert!(tools.contains("skill_a"));
    assert_has(tools.warnings().join("\n"), "the installed skills cannot be read");
}

#[tokio::test]
async fn a_large_skill_lives_in_blobs_and_travels_with_an_export() {
    let source = obedient().await;
    write(&source, "big/SKILL.md", skill_md("big", "", "步骤"));
    write(&source, "big/references/a.md", "参考");
    write(&source, "big/assets/b.txt", "x".repeat(500_000));
    assert!(source.run(&["skill", "install", "big"]).await.ok);
    let blobs = || xclaw_testkit::folders::files(&source.home().join("xclaw.data/blobs")).len();
    assert_eq!(blobs(), 1);
    assert!(source.run(&["export", "all"]).await.ok);
    assert!(source.run(&["skill", "remove", "big"]).await.ok);
    assert_eq!(blobs(), 0);

    for target in on_each_store().await {
        let restored = target.run(&["restore", source.home().join("all").to_str().unwrap()]).await;
        assert!(restored.ok, "{restored:?}");
        let read = ["tool", "run", "skill_big", r#"{"action":"read_reference","filename":"a.md"}"#];
        assert_eq!(target.run(&read).await.stdout, "参考\n");
    }
}
