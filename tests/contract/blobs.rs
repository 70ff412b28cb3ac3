//! The blobs.

use bytes::Bytes;
use futures::future::join_all;
use xclaw_core::ports::BlobKey;

use crate::Backend;

fn key(path: &str) -> BlobKey {
    BlobKey::new(path).unwrap()
}

async fn a_blob_reads_back_until_it_is_replaced_or_deleted(on: Backend) {
    let (blobs, key) = (&on.ports.blobs, key("a/b/c.json"));
    let large: Bytes = (0..=255).cycle().take(6 << 20).collect();
    for content in [large, Bytes::new(), "茅台".into()] {
        blobs.put(&key, content.clone()).await.unwrap();
        assert!(on.elsewhere.blobs.get(&key).await == Ok(Some(content)));
    }
    for _ in 0..2 {
        assert_eq!(blobs.delete(&key).await, Ok(()));
        assert_eq!(blobs.get(&key).await, Ok(None));
    }
}

async fn a_listing_holds_one_folder_at_any_depth_in_order(on: Backend) {
    let blobs = &on.ports.blobs;
    for path in ["a/z", "a/b/c", "a/b-c", "a/b0", "ab/c", "b"] {
        blobs.put(&key(path), Bytes::new()).await.unwrap();
    }
    assert_eq!(blobs.list(&key("a")).await.unwrap(), ["a/b-c", "a/b/c", "a/b0", "a/z"].map(key));
    assert_eq!(blobs.list(&key("missing")).await, Ok(vec![]));
    assert_eq!(blobs.list(&key("b")).await, Ok(vec![]));
}

async fn a_folder_is_not_a_blob_and_leaves_with_its_last_one(on: Backend) {
    let blobs = &on.ports.blobs;
    blobs.put(&key("a/b/c"), "x".into()).await.unwrap();
    for path in ["a/b", "a/b/c/d"] {
        assert_eq!(blobs.get(&key(path)).await, Ok(None));
        assert_eq!(blobs.delete(&key(path)).await, Ok(()));
    }
    assert_eq!(blobs.get(&key("a/b/c")).await, Ok(Some("x".into())));
    blobs.delete(&key("a/b/c")).await.unwrap();
    assert_eq!(blobs.put(&key("a"), "x".into()).await, Ok(()));
}

async fn neighbours_can_be_written_and_deleted_at_once(on: Backend) {
    let churn = async |writer: u64| {
        let (blobs, key) = (&on.process(writer).blobs, key(&format!("a/b/{writer}")));
        for _ in 0..8 {
            blobs.put(&key, "x".into()).await.unwrap();
            assert_eq!(blobs.get(&key).await, Ok(Some("x".into())));
            blobs.delete(&key).await.unwrap();
        }
    };
    join_all((0..3).map(churn)).await;
    assert_eq!(on.ports.blobs.list(&key("a")).await, Ok(vec![]));
}

on_both![
    a_blob_reads_back_until_it_is_replaced_or_deleted,
    a_listing_holds_one_folder_at_any_depth_in_order,
    a_folder_is_not_a_blob_and_leaves_with_its_last_one,
    neighbours_can_be_written_and_deleted_at_once,
];

#[tokio::test]
async fn a_file_is_never_seen_half_replaced() {
    let (on, key) = (Backend::sqlite(), key("a"));
    let replace_and_read = async |writer: u8| {
        let blobs = &on.process(writer.into()).blobs;
        blobs.put(&key, vec![writer; 1 << 20].into()).await.unwrap();
        let content = blobs.get(&key).await.unwrap().unwrap();
        assert!(content == vec![content[0]; 1 << 20]);
    };
    join_all((0..8).map(replace_and_read)).await;
}

#[test]
fn a_key_cannot_leave_its_folder() {
    for path in ["", "/a", "a/", "a//b", "..", "a/../b", ".a", "a.", "A", "a\\b", "c:", "茅"] {
        assert!(BlobKey::new(path).is_err(), "{path}");
    }
}
