//! What a child is given, and what is left of it.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use xclaw_process::{Finished, Group, Limits, command, run};

/// It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(60);

async fn shell(script: &str, input: &[u8], time: Duration) -> Finished {
    run(command("sh").args(["-c", script]), input, Limits { time, output_bytes: 4096 })
        .await
        .unwrap()
}

/// Waits until the process whose id `finished` printed has ended.
async fn assert_ends(finished: &Finished) {
    let id = String::from_utf8_lossy(&finished.stdout.bytes).trim().parse().unwrap();
    let pid = rustix::process::Pid::from_raw(id).unwrap();
    // Where nothing reaps orphans, a dead one stays as a zombie.
    let is_zombie =
        || std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| it.contains(") Z "));
    let ended = async {
        while rustix::process::test_kill_process(pid).is_ok() && !is_zombie() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, ended).await.unwrap();
}

#[tokio::test]
async fn running_out_of_time_kills_the_grandchildren() {
    let finished = shell("sleep 120 & echo $!; wait", b"", Duration::from_secs(2)).await;
    assert_eq!(finished.status, None);
    assert_ends(&finished).await;
}

#[tokio::test]
async fn what_a_child_leaves_running_ends_with_it() {
    let finished = shell("sleep 120 & echo $!", b"", PATIENCE).await;
    assert!(finished.status.unwrap().success());
    assert_ends(&finished).await;
}

#[tokio::test]
async fn dropping_a_group_closes_its_grandchildrens_streams() {
    let mut group = Group::spawn(command("sh").args(["-c", "sleep 120 & echo up; wait"])).unwrap();
    let (mut output, mut text) =
        (BufReader::new(group.child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).await.unwrap();
    drop(group);
    tokio::time::timeout(PATIENCE, output.read_to_string(&mut text)).await.unwrap().unwrap();
    assert_eq!(text, "up\n");
}

#[tokio::test]
async fn output_is_capped_and_the_child_still_finishes() {
    let finished = shell("cat; echo done >&2; exit 3", &vec![b'x'; 1 << 20], PATIENCE).await;
    assert_eq!((finished.stdout.bytes.len(), finished.stdout.cut), (4096, true));
    assert_eq!((&finished.stderr.bytes[..], finished.stderr.cut), (&b"done\n"[..], false));
    assert_eq!(finished.status.unwrap().code(), Some(3));
}

#[tokio::test]
async fn the_parents_variables_are_not_passed_on() {
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some());
    let finished = shell(r#"echo "[$CARGO_PKG_NAME]$PATH""#, b"", PATIENCE).await;
    let expected = format!("[]{}\n", std::env::var("PATH").unwrap());
    assert_eq!(String::from_utf8_lossy(&finished.stdout.bytes), expected);
}
