//! A sandbox's file system, as bubblewrap's arguments.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Sandbox, system, toolchains};

enum Mount {
    Read(PathBuf),
    Write(PathBuf),
    /// Empty, writable, and gone afterwards.
    Scratch,
    HiddenFolder,
    HiddenFile,
}

/// By place. Paths sort with parents first, which is the order in which they must be mounted.
pub(super) struct Mounts(BTreeMap<PathBuf, Mount>);

impl Mounts {
    pub(super) fn of(sandbox: &Sandbox) -> Self {
        let mut mounts = Self(BTreeMap::from([("/tmp".into(), Mount::Scratch)]));
        mounts.0.extend(system::folders().filter(|it| it.exists()).map(|it| (it.into(), read(it))));
        // A service account's home may be `/` or `/usr/sbin`.
        let is_own = |home: &PathBuf| home.parent().is_some() && !home.ends_with("sbin");
        if let Some(home) = toolchains::home().filter(is_own) {
            mounts.0.entry(home).or_insert(Mount::Scratch);
        }
        mounts.0.extend(sandbox.writable.iter().map(|it| (it.clone(), Mount::Write(real(it)))));
        // It is often a link into `/run`.
        let resolver = sandbox.network.then(|| real(Path::new("/etc/resolv.conf")));
        for path in toolchains::paths().into_iter().chain(resolver) {
            let is_shown = matches!(mounts.holder(&path), Some(Mount::Read(_) | Mount::Write(_)));
            if !is_shown && !mounts.0.contains_key(&path) && path.exists() {
                mounts.0.insert(path.clone(), read(&path));
            }
        }
        for (content, place) in sandbox.readable.iter().filter(|(content, _)| content.exists()) {
            mounts.put(place.clone(), read(content));
        }
        let mut hidden: Vec<_> = sandbox.hidden.iter().chain(&*system::PRIVATE).collect();
        hidden.sort();
        for path in hidden.into_iter().filter(|path| path.exists()) {
            mounts.mask(path);
        }
        mounts
    }

    /// The mount that `place` lies in.
    fn holder(&self, place: &Path) -> Option<&Mount> {
        place.ancestors().find_map(|above| self.0.get(above))
    }

    /// Masks the canonical `path` wherever it shows.
    fn mask(&mut self, path: &Path) {
        let places = self.0.iter().filter_map(|(place, mount)| {
            let (Mount::Read(source) | Mount::Write(source)) = mount else { return None };
            Some(place.iter().chain(path.strip_prefix(source).ok()?).collect::<PathBuf>())
        });
        for place in places.collect::<Vec<_>>() {
            if !matches!(self.holder(&place), Some(Mount::HiddenFolder)) {
                self.put(
                    place,
                    if path.is_dir() { Mount::HiddenFolder } else { Mount::HiddenFile },
                );
            }
        }
    }

    /// Also makes a mount point of each writable folder on the way, so that it cannot be renamed.
    /// A command could otherwise carry `place` off to where the next one finds it unguarded.
    fn put(&mut self, place: PathBuf, mount: Mount) {
        if let Some(Mount::Write(_)) = place.parent().and_then(|above| self.holder(above)) {
            let way = place.ancestors().skip(1).take_while(|above| !self.0.contains_key(*above));
            let pins: Vec<_> = way.map(|it| (it.to_owned(), Mount::Write(real(it)))).collect();
            self.0.extend(pins);
        }
        self.0.insert(place, mount);
    }

    pub(super) fn arguments(self) -> Vec<OsString> {
        let (mut words, mut last) = (Vec::<OsString>::new(), Vec::new());
        words.extend(["--proc", "/proc", "--dev", "/dev"].map(OsString::from));
        for (place, mount) in self.0 {
            match mount {
                Mount::Read(source) => words.extend(["--ro-bind".into(), source.into()]),
                Mount::Write(source) => words.extend(["--bind".into(), source.into()]),
                Mount::Scratch => words.push("--tmpfs".into()),
                Mount::HiddenFile => words.extend(["--ro-bind".into(), "/dev/null".into()]),
                Mount::HiddenFolder => {
                    words.push("--tmpfs".into());
                    last.extend(["--remount-ro".into(), place.clone().into_os_string()]);
                }
            }
            words.push(place.into());
        }
        words.extend(last);
        words.extend(["--remount-ro", "/"].map(OsString::from));
        words
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn read(path: &Path) -> Mount {
    Mount::Read(real(path))
}
