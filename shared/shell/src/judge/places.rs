//! Where a word leads, once globs and links are followed.

use std::path::{Component, Path, PathBuf};

use globset::Glob;
use xclaw_core::repo::space::is_sensitive;
use xclaw_core::text::abridge;
use xclaw_process::Sandbox;

use super::word::Word;
use super::{Judge, MOST_STEPS};

const STREAMS: [&str; 4] = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];
const SCRATCH: [&str; 3] = ["/tmp", "/var/tmp", "/private/tmp"];
const SYSTEM_SECRETS: [&str; 4] = ["/etc/shadow", "/etc/gshadow", "/etc/sudoers", "/etc/ssh"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Stream,
    Root,
    Inside,
    Scratch,
    /// The system, devices, the home folder, and all that holds the workspace.
    Protected,
    Secret,
}

pub(super) struct Places<'a> {
    root: &'a Path,
    private: Vec<PathBuf>,
    home: PathBuf,
}

impl<'a> Places<'a> {
    pub(super) fn new(root: &'a Path, data: &Path) -> Self {
        let home = std::env::home_dir().unwrap_or_else(|| "/home".into());
        let private = [real(data)].into_iter().chain(Sandbox::secrets()).collect();
        Self { root, private, home: real(&home) }
    }

    /// A secret's name counts both as it is spelt and where it leads.
    pub(super) fn of(&self, path: &Path) -> Place {
        if STREAMS.iter().any(|stream| path == Path::new(stream)) {
            return Place::Stream;
        }
        let real = real(path);
        let is_scratch =
            SCRATCH.iter().any(|it| real.parent().is_some_and(|up| up.starts_with(it)));
        if self.is_secret(path) || self.is_secret(&real) {
            Place::Secret
        } else if real == self.root {
            Place::Root
        } else if real.starts_with(self.root) {
            Place::Inside
        } else if is_scratch && !self.root.starts_with(&real) && !real.starts_with(&self.home) {
            Place::Scratch
        } else {
            Place::Protected
        }
    }

    fn is_secret(&self, path: &Path) -> bool {
        let mut names = path.strip_prefix(self.root).unwrap_or(path).iter();
        names.any(|name| is_sensitive(&name.to_string_lossy()))
            || self.private.iter().any(|private| path.starts_with(private))
            || SYSTEM_SECRETS.iter().any(|secret| path.starts_with(secret))
            || (path.starts_with("/proc") && path.ends_with("environ"))
    }
}

/// `path` with its links followed as far as it exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if real.is_symlink() {
            let dangling = |_| real.read_link().map(|target| real.with_file_name(target));
            real = real.canonicalize().or_else(dangling).unwrap_or_default();
        }
    }
    real
}

impl Judge<'_> {
    /// Every path that `word` may name.
    pub(super) fn paths(&mut self, word: &Word) -> Vec<PathBuf> {
        if word.expands {
            self.doubt();
        }
        let mut paths = Vec::new();
        for spelling in word.alternatives() {
            let (starts, rest) = match spelling.strip_prefix('~').filter(|_| word.expands) {
                Some(rest) => (vec![self.places.home.clone()], rest.trim_start_matches('/')),
                None => (self.folders.clone(), spelling.as_str()),
            };
            paths.extend(starts.iter().map(|start| start.join(rest)));
            if word.is_glob {
                paths.extend(self.matches(starts, rest));
            }
        }
        paths
    }

    fn matches(&mut self, mut found: Vec<PathBuf>, pattern: &str) -> Vec<PathBuf> {
        for part in Path::new(pattern) {
            let part = part.to_string_lossy();
            if !part.contains(['*', '?', '[']) {
                found.iter_mut().for_each(|path| path.push(&*part));
                continue;
            }
            // Ranges, bytes and dots match differently from one shell and locale to the next.
            if part.contains(['[', '?', '\\', '{']) || part.starts_with('.') {
                self.doubt();
            }
            let Ok(glob) = Glob::new(&part) else {
                self.doubt();
                return Vec::new();
            };
            let glob = glob.compile_matcher();
            let folders = std::mem::take(&mut found).into_iter();
            for entry in folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
                self.steps += 1;
                if self.steps > MOST_STEPS {
                    self.forbid("通配符匹配的文件太多，无法检查。");
                    return Vec::new();
                }
                let name = entry.file_name().to_string_lossy().into_owned();
                if glob.is_match(&name) && (part.starts_with('.') || !name.starts_with('.')) {
                    // The program would take such a file for an option.
                    if name.starts_with('-') {
                        self.doubt();
                    }
                    found.push(entry.path());
                }
            }
        }
        found
    }

    pub(super) fn reads(&mut self, word: &Word) {
        for path in self.paths(word) {
            match self.places.of(&path) {
                Place::Stream | Place::Root | Place::Inside => {}
                Place::Scratch | Place::Protected => self.doubt(),
                // Everything in a folder, which is not aimed at its secrets.
                Place::Secret if word.is_glob && matches!(&*word.text, "*" | "./*") => self.doubt(),
                Place::Secret => self.forbid_secret(word),
            }
        }
    }

    pub(super) fn writes(&mut self, word: &Word) {
        for path in self.paths(word) {
            match self.places.of(&path) {
                Place::Stream => {}
                Place::Root | Place::Inside | Place::Scratch => self.doubt(),
                Place::Secret => self.forbid_secret(word),
                Place::Protected => {
                    let path = abridge(&word.text, 200);
                    self.forbid(format!("命令会改动工作区之外的 {path}。"));
                }
            }
        }
    }

    /// For an argument that may be no path at all, such as a commit message.
    pub(super) fn mentions(&mut self, word: &Word) {
        let value = word.text.rsplit(['=', '@']).next().unwrap_or_default();
        for path in self.paths(&Word { text: value.into(), ..word.clone() }) {
            let is_path = path.exists() || value.starts_with(['/', '~']);
            if is_path && self.places.of(&path) == Place::Secret {
                self.forbid_secret(word);
            }
        }
    }

    fn forbid_secret(&mut self, word: &Word) {
        self.forbid(format!("{} 可能含有密钥或私人数据。", abridge(&word.text, 200)));
    }
}
