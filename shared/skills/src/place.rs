//! Where a skill's files are.

use std::path::PathBuf;

use crate::manifest::{Format, MainFile, Manifest};
use crate::package::Package;
use crate::settings::Host;
use crate::{SkillError, local, shelf};

type Files = &'static [(&'static str, &'static [u8])];

/// The folders of `skills/`, by name.
const BUILT_IN: &[(&str, Files)] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In the store, under this key.
    Installed(String),
    /// A folder or a file in `skills_dir`.
    Local(PathBuf),
    BuiltIn(&'static str, Files),
}

/// A skill that was found, whether or not it loads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Found {
    pub place: Place,
    pub manifest: Result<Manifest, String>,
}

impl Found {
    pub(crate) fn name(&self) -> String {
        match (&self.manifest, &self.place) {
            (Ok(manifest), _) => manifest.name.clone(),
            (Err(_), Place::Installed(key)) => key.clone(),
            (Err(_), place) => place.stem().unwrap_or_default(),
        }
    }

    pub(crate) fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|&(name, files)| {
            let main = files.iter().find(|(path, _)| *path == "SKILL.md");
            let manifest = Manifest::read(&MainFile {
                format: Format::Markdown,
                content: main.map(|(_, content)| content.to_vec()).unwrap_or_default(),
                stem: name.into(),
                scripts: crate::guide::scripts(files.iter().map(|(path, _)| *path)),
            });
            Self { place: Place::BuiltIn(name, files), manifest }
        })
    }
}

impl Place {
    /// The name of its folder, or of its file without the extension.
    pub(crate) fn stem(&self) -> Option<String> {
        match self {
            Self::Installed(_) => None,
            Self::BuiltIn(name, _) => Some((*name).into()),
            Self::Local(path) => {
                let name = path.file_name()?.to_string_lossy();
                let stem = Format::of(&name).and(path.file_stem());
                Some(stem.map_or(name, |stem| stem.to_string_lossy()).into_owned())
            }
        }
    }

    /// In `skills_dir` it is read alone, so no other file of the folder can stand in its way.
    pub(crate) async fn skill_md(&self, host: &Host) -> Result<Option<Vec<u8>>, SkillError> {
        if let Self::Local(path) = self.clone() {
            let file =
                off_thread(move || local::main_file(&path).transpose().map_err(SkillError::Disk));
            return Ok(file.await?.map(|file| file.content));
        }
        let is_main =
            |path: &str| !path.contains('/') && Format::of(path) == Some(Format::Markdown);
        let package = self.package(host).await?;
        Ok(package.files().find(|(path, _)| is_main(path)).map(|(_, content)| content.into()))
    }

    pub(crate) async fn package(&self, host: &Host) -> Result<Package, SkillError> {
        match self {
            Self::Installed(key) => shelf::package(&host.db, key).await,
            Self::Local(path) => {
                let path = path.clone();
                off_thread(move || Package::read_in_place(&path)).await
            }
            Self::BuiltIn(_, files) => {
                let mut package = Package::default();
                files.iter().try_for_each(|(path, content)| package.add(path, *content))?;
                Ok(package)
            }
        }
    }
}

/// Runs work on the disk, or on an archive, where it holds up no other task.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, SkillError> + Send + 'static,
) -> Result<T, SkillError> {
    tokio::task::spawn_blocking(work).await.map_err(|why| SkillError::Disk(why.to_string()))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_skills_load_without_a_warning() {
        let names = Found::built_in().map(|found| {
            let manifest = found.manifest.unwrap();
            assert_eq!(manifest.warnings, [""; 0]);
            manifest.name
        });
        assert!(names.collect::<Vec<_>>().contains(&"stock-research".into()));
    }
}
