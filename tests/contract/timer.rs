//! The timer that fires the local scheduler.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use xclaw_core::ports::{Firing, Timing};
use xclaw_jobs::Timer;

use crate::Backend;
use crate::scheduler::schedule;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn firings_that_hang_fail_or_panic_hold_up_no_other_and_are_not_tried_for_ever() {
    let (on, tried) = (Backend::sqlite(), Arc::new(Mutex::new(Vec::new())));
    let count = |name: &str| tried.lock().unwrap().iter().filter(|tried| *tried == name).count();
    let log = tried.clone();
    let fire = move |Firing { name, .. }| {
        let first = !log.lock().unwrap().contains(&name);
        log.lock().unwrap().push(name.clone());
        async move {
            match &*name {
                "broken" => Err("always"),
                "flaky" if first => panic!("once"),
                "flaky" | "sound" | "maintenance" => Ok(()),
                _ => std::future::pending().await,
            }
        }
    };
    let (scheduler, clock) = (on.ports.scheduler.clone(), on.clock.clone());
    let timer =
        tokio::spawn(Timer { scheduler, clock, beat: Duration::from_millis(2), fire }.run());

    // Another process adds them while the timer runs.
    let put = async |name: String, seconds| {
        let schedule = schedule(&name, Timing::Once(on.in_seconds(seconds)));
        on.elsewhere.scheduler.put(&schedule).await.unwrap();
    };
    join_all((0..300).map(|n| put(format!("hung-{n}"), 1))).await;
    join_all(["broken", "flaky", "sound"].map(|name| put(name.into(), 2))).await;
    on.clock.advance(Duration::from_secs(2));
    let settled = async {
        while on.elsewhere.scheduler.list("").await.unwrap().len() > 300 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), settled).await.unwrap();
    timer.abort();
    assert_eq!(["sound", "flaky", "broken", "hung-7"].map(count), [1, 2, 10, 1]);
    assert!(count("maintenance") > 0);
}
