//! The skills in `skills_dir`.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::manifest::{Format, MAIN_FILE_BYTES, MainFile};
use crate::place::Place;
use crate::{SkillError, package};

/// A folder or file, with its main file or why that cannot be had.
pub(crate) type Entry = (PathBuf, Result<MainFile, String>);

/// Reads only the main files, in order of name.
pub(crate) fn scan(folder: &Path) -> Result<Vec<Entry>, SkillError> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|why| SkillError::disk(folder, why))?,
    };
    let shown =
        entries.flatten().filter(|it| !it.file_name().to_string_lossy().starts_with(['_', '.']));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths.into_iter().filter_map(|path| main_file(&path).map(|file| (path, file))).collect())
}

/// `None` for what is not meant as a skill.
pub(crate) fn main_file(path: &Path) -> Option<Result<MainFile, String>> {
    let stem = Place::Local(path.into()).stem()?;
    let (main, format) = if path.is_dir() {
        let names = ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"];
        (names.iter().map(|name| path.join(name)).find(|it| it.is_file())?, Format::Markdown)
    } else {
        let format = Format::of(&path.file_name()?.to_string_lossy());
        (path.into(), format.filter(|format| *format != Format::Markdown && path.is_file())?)
    };
    let scripts = package::paths(&path.join("scripts")).unwrap_or_default();
    let scripts = scripts.into_iter().filter(|path| !package::is_hidden(path)).collect();
    let mut content = Vec::with_capacity(8192);
    let read = File::open(main)
        .and_then(|file| file.take(MAIN_FILE_BYTES as u64 + 1).read_to_end(&mut content));
    content.shrink_to_fit();
    Some(read.map(|_| MainFile { format, content, stem, scripts }).map_err(|why| why.to_string()))
}

/// Of a link, only the link goes.
pub(crate) fn remove(path: &Path) -> Result<(), SkillError> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.map_err(|why| SkillError::disk(path, why))
}
