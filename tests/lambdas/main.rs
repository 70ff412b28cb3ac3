//! The Lambda functions from outside, under `cargo lambda watch`. They need the binaries and tools
//! that `tests/run` provides, and return early without them.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

/// Runs each named `async fn(Storage)` as one test on SQLite and one on AWS.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::deployment::Storage::Sqlite).await;
            })+
        }

        mod aws {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::deployment::Storage::Aws).await;
            })+
        }
    };
}

mod answers;
mod deployment;
mod files;
mod mcp;
mod operations;
mod page;
mod platforms;
mod refusals;
mod roles;
mod schedules;
mod skills;
mod stack;
mod template;
