//! The operator's skills as one folder, which can be another machine's `skills_dir`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::manifest::Kind;
use crate::package::Package;
use crate::place::{Found, Place};
use crate::{Library, SkillError, Summary};

impl Library {
    /// Writes the installed skills and those of `skills_dir` into `folder`, and runs nothing of
    /// theirs. One that is left out has the cause as its `error`.
    pub async fn copy_to(&self, folder: &Path) -> Result<Vec<Summary>, SkillError> {
        let mut all = self.find().await?;
        all.retain(|found| !matches!(found.place, Place::BuiltIn(..)));
        // The folder's go first and keep their names, which `enabled_skills` may use.
        all.sort_by_key(|found| matches!(found.place, Place::Installed(_)));
        let mut summaries = Vec::new();
        for found in &all {
            let mut summary = Summary::of(found, &self.host);
            if let Ok(manifest) = &found.manifest {
                match found.place.package(&self.host).await {
                    Ok(package) => copy(found, &manifest.kind, &package, folder)?,
                    Err(why @ SkillError::TooLarge(_)) => summary.error = Some(why.to_string()),
                    Err(why) => return Err(why),
                }
            }
            summaries.push(summary);
        }
        if summaries.iter().any(|it| it.origin == "folder" && it.kind == Some("python")) {
            copy_neighbours(&self.host.folder, &all, folder)?;
        }
        Ok(summaries)
    }
}

fn copy(found: &Found, kind: &Kind, package: &Package, folder: &Path) -> Result<(), SkillError> {
    let name = match (&found.place, kind) {
        (Place::Local(path), _) => PathBuf::from(path.file_name().unwrap_or_default()),
        (_, Kind::Guide(_)) => found.name().into(),
        (_, Kind::Http(_)) => format!("{}.yaml", found.name()).into(),
        (_, Kind::Python(_)) => format!("{}.py", found.name()).into(),
    };
    let target = folder.join(name);
    if target.exists() {
        let why = format!("two skills would be written as {}; rename one", target.display());
        return Err(SkillError::Invalid(why));
    }
    write(package, &target, matches!(kind, Kind::Guide(_)))
}

/// A Python skill in `skills_dir` may import modules, and read data, that lie beside it.
fn copy_neighbours(source: &Path, skills: &[Found], folder: &Path) -> Result<(), SkillError> {
    for entry in fs::read_dir(source).map_err(|why| SkillError::disk(source, why))?.flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        let is_skill = skills.iter().any(|found| found.place == Place::Local(path.clone()));
        let is_litter = name.to_string_lossy().starts_with('.') || name == "__pycache__";
        if !is_skill && !is_litter && path.exists() {
            write(&Package::read_in_place(&path)?, &folder.join(name), path.is_dir())?;
        }
    }
    Ok(())
}

fn write(package: &Package, target: &Path, as_folder: bool) -> Result<(), SkillError> {
    for (name, content) in package.files() {
        let file = if as_folder { target.join(name) } else { target.to_owned() };
        let parent = file.parent().map_or(Ok(()), fs::create_dir_all);
        let written = parent.and_then(|()| fs::write(&file, content));
        written.map_err(|why| SkillError::disk(&file, why))?;
    }
    Ok(())
}
