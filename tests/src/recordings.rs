//! Real recorded traffic, which is not part of the project.

use std::path::PathBuf;

/// `folder` under `XCLAW_RECORDINGS`, or `None` when that is not set. A test that gets `None`
/// returns early; `tests/run` reports that in its summary.
pub fn folder(folder: &str) -> Option<PathBuf> {
    let root = std::env::var_os("XCLAW_RECORDINGS").filter(|root| !root.is_empty())?;
    let path = PathBuf::from(root).join(folder);
    assert!(path.is_dir(), "XCLAW_RECORDINGS is set, but {} is not a folder", path.display());
    Some(path)
}
