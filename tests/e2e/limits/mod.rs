//! Each limit, just under and well over, on a server whose memory is capped.

mod bodies;
mod lists;
mod statements;

use reqwest::Method;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::Value;
use xclaw_testkit::product::{Product, Running};

use crate::{assert_has, product};

const MIB: usize = 1 << 20;

/// A server that may have 512 MiB of heap and stacks, as may each of its children.
async fn capped(product: &Product) -> Running {
    capped_at(product, 512).await
}

async fn capped_at(product: &Product, mib: u64) -> Running {
    let server = product.start().await;
    let (pid, most) = (Pid::from_raw(server.id() as i32).unwrap(), Some(mib << 20));
    prlimit(Some(pid), Resource::Data, Rlimit { current: most, maximum: most }).unwrap();
    prlimit(Some(pid), Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).unwrap();
    server
}

#[track_caller]
fn assert_refused((status, body): (u16, Value), limit: &str) {
    assert_eq!(status, 413, "{body}");
    assert_has(&body["detail"], limit);
}

#[tokio::test]
async fn the_cap_is_in_force() {
    let product = product().await;
    let server = capped_at(&product, 16).await;
    let upload = server.request(Method::POST, "/api/files?name=a").body(vec![b'a'; 20 * MIB]);
    assert!(upload.send().await.is_err());
    assert!(!server.ended().await.success());
}
