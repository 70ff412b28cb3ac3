//! What each port promises, checked against both of its adapters. The `aws` halves need the
//! emulators that `tests/run` starts, and return early without them.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

/// Runs each named `async fn(Backend)` as one test on SQLite and one on AWS.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test(crate::Backend::sqlite()).await;
            })+
        }

        mod aws {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                if let Some(backend) = crate::Backend::aws().await {
                    super::$test(backend).await;
                }
            })+
        }
    };
}

mod aws_errors;
mod aws_settings;
mod backend;
mod blobs;
mod queue;
mod records;
mod repositories;
mod retries;
mod scheduler;
mod sqlite_file;
mod store;
mod store_queries;
mod timer;

use backend::Backend;
