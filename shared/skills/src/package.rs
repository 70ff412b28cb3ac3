//! A skill's files, in memory. No path in it can leave its folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use xclaw_core::db::Record;
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_core::{id, text};

use crate::SkillError;

const MOST_FILES: usize = 1000;
const MOST_PATH_BYTES: usize = 500;
/// What tools and systems leave in a folder.
const LITTER: [&str; 6] = [".git", ".venv", ".DS_Store", "__MACOSX", "__pycache__", "Thumbs.db"];

type Encoded = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "Encoded", try_from = "Encoded")]
pub(crate) struct Package {
    /// By path, with `/` between its parts.
    files: BTreeMap<String, Vec<u8>>,
    bytes: usize,
}

impl Record for Package {}

impl Package {
    pub(crate) fn of_file(name: &str, content: Vec<u8>) -> Result<Self, SkillError> {
        let mut package = Self::default();
        package.add(name, content.as_slice())?;
        Ok(package)
    }

    /// A file, or a folder's files without its links.
    pub(crate) fn read(path: &Path) -> Result<Self, SkillError> {
        Self::read_some(path, |_| true)
    }

    /// Passes over the names that no package can hold, such as `a.md:Zone.Identifier`, or one that
    /// is not UTF-8. Installing refuses them, but a folder that is in use goes on working.
    pub(crate) fn read_in_place(path: &Path) -> Result<Self, SkillError> {
        let is_sound = |name: &str| !name.contains(char::REPLACEMENT_CHARACTER);
        Self::read_some(path, |name| is_sound(name) && confine(name).is_some())
    }

    fn read_some(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Self, SkillError> {
        let files = match path.file_name().filter(|_| !path.is_dir()) {
            Some(name) => vec![(name.to_string_lossy().into_owned(), path.to_owned())],
            None => paths(path)?.into_iter().map(|it| (it.clone(), path.join(it))).collect(),
        };
        let mut package = Self::default();
        for (name, path) in files.into_iter().filter(|(name, _)| is_wanted(name)) {
            package.add(&name, File::open(&path).map_err(|why| SkillError::disk(&path, why))?)?;
        }
        Ok(package)
    }

    /// Counts what it reads, because the size that an archive declares can be false.
    pub(crate) fn add(&mut self, path: &str, content: impl Read) -> Result<(), SkillError> {
        let invalid =
            |why: &str| SkillError::Invalid(format!("{:?} {why}", text::abridge(path, 80)));
        let path =
            confine(path).ok_or_else(|| invalid("is not a path inside the skill's folder"))?;
        if is_litter(&path) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        let room = (UPLOAD_BYTES - self.bytes) as u64;
        let read = content.take(room + 1).read_to_end(&mut bytes);
        read.map_err(|why| invalid(&format!("cannot be read: {why}")))?;
        check_size(self.files.len() + 1, self.bytes + bytes.len())?;
        if self.files.contains_key(&path) {
            return Err(invalid("is there twice"));
        }
        self.bytes += bytes.len();
        self.files.insert(path, bytes);
        Ok(())
    }

    pub(crate) fn get(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, content)| (path.as_str(), content.as_slice()))
    }

    /// Without hidden files, such as a `.env` that only the scripts should read.
    pub(crate) fn visible(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files().filter(|(path, _)| !is_hidden(path))
    }

    /// The files under `prefix`, as a package of their own.
    pub(crate) fn below(self, prefix: &str) -> Self {
        let within =
            |(path, content): (String, _)| Some((path.strip_prefix(prefix)?.into(), content));
        let files: BTreeMap<String, Vec<u8>> = self.files.into_iter().filter_map(within).collect();
        Self { bytes: files.values().map(Vec::len).sum(), files }
    }

    pub(crate) fn digest(&self) -> String {
        let encoded = Encoded::from(self.clone());
        id::digest(&Vec::from_iter(
            encoded.iter().flat_map(|(path, content)| [&**path, &**content]),
        ))
    }
}

impl From<Package> for Encoded {
    fn from(package: Package) -> Self {
        package
            .files
            .into_iter()
            .map(|(path, bytes)| (path, BASE64_STANDARD.encode(bytes)))
            .collect()
    }
}

impl TryFrom<Encoded> for Package {
    type Error = String;

    fn try_from(files: Encoded) -> Result<Self, String> {
        let mut package = Self::default();
        for (path, content) in files {
            let content = BASE64_STANDARD.decode(content).map_err(|why| why.to_string())?;
            package.add(&path, content.as_slice()).map_err(|why| why.to_string())?;
        }
        Ok(package)
    }
}

pub(crate) fn check_size(files: usize, bytes: usize) -> Result<(), SkillError> {
    if files > MOST_FILES {
        Err(SkillError::TooLarge(format!("{MOST_FILES} files")))
    } else if bytes > UPLOAD_BYTES {
        Err(SkillError::TooLarge(format!("{} MiB", UPLOAD_BYTES >> 20)))
    } else {
        Ok(())
    }
}

/// `path` in its plain form, if it names something inside a folder on every system.
pub(crate) fn confine(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| *part != ".").collect();
    // Windows drops the dots and spaces that end a name.
    let is_name = |part: &&str| {
        !part.trim_end_matches(['.', ' ']).is_empty()
            && !part.contains(|c: char| c == ':' || c.is_control())
    };
    let fits = !parts.is_empty() && path.len() <= MOST_PATH_BYTES;
    (fits && parts.iter().all(is_name)).then(|| parts.join("/"))
}

pub(crate) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

fn is_litter(path: &str) -> bool {
    path.split('/').any(|part| LITTER.contains(&part))
}

/// The regular files below `root`, in order. Links are passed over, as they may lead anywhere.
pub(crate) fn paths(root: &Path) -> Result<Vec<String>, SkillError> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = folders.pop() {
        let folder = root.join(&prefix);
        let failed = |why| SkillError::disk(&folder, why);
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            let kind = entry.file_type().map_err(failed)?;
            if is_litter(&path) {
                continue;
            }
            if kind.is_dir() {
                folders.push(path + "/");
            } else if kind.is_file() {
                files.push(path);
                check_size(files.len(), 0)?;
            }
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_path_that_could_leave_the_folder_is_refused() {
        for path in ["", "/etc/a", "../a", "a/../../b", r"..\a", r"C:\a", "a/.. /b", "a\0b"] {
            assert_eq!(confine(path), None, "{path}");
        }
        assert_eq!(confine(r".\references\规则..md").as_deref(), Some("references/规则..md"));
    }

    #[test]
    fn an_endless_file_stops_at_the_limit() {
        let error = Package::default().add("a", std::io::repeat(0)).unwrap_err();
        assert_eq!(error.to_string(), "the skill is over the limit of 20 MiB");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn a_confined_path_only_goes_down(path in r"[a./\\: ]{0,8}") {
            if let Some(path) = confine(&path) {
                prop_assert!(Path::new(&path).components().all(|it| matches!(it, Component::Normal(_))));
                prop_assert_eq!(confine(&path), Some(path));
            }
        }
    }
}
