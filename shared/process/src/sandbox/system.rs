//! The part of the system that programs need. `/run`, `/var` and `/home` are not in it: they hold
//! people's data, and sockets that work even when they are read-only.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const FOLDERS: &str =
    "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix/store /var/cache/fontconfig";

/// What in `/etc` is not for everyone. A server that runs as root could read it.
pub(super) static PRIVATE: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let (mut private, mut folders) = (Vec::new(), vec![PathBuf::from("/etc")]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(facts) if is_private(&facts) => private.push(entry.path()),
                Ok(facts) if facts.is_dir() => folders.push(entry.path()),
                _ => {}
            }
        }
    }
    private
});

pub(super) fn folders() -> impl Iterator<Item = &'static Path> {
    FOLDERS.split_whitespace().map(Path::new)
}

#[cfg(unix)]
fn is_private(facts: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(facts) & 0o004 == 0
}

#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    false
}
