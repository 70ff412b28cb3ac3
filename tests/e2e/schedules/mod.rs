//! Tasks, briefs and alerts, mostly on a clock that the test sets.

mod alerts;
mod briefs;
mod tasks;

use xclaw_core::ports::{Change, Expect, Key, Revision, Write};

use crate::hosted::Hosted;

/// Puts what is no record in the place of one.
async fn damage(hosted: &Hosted, partition: &str, sort: &str) {
    let (value, revision) = ("{}".into(), Revision(7));
    let change = Change::Put { value, revision, expires: None, expect: Expect::Anything };
    hosted.ports.store.write(&[Write { key: Key::new(partition, sort), change }]).await.unwrap();
}
