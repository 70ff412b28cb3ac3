//! Installing: fetch a skill, show what it would use, and then store it.

mod archive;
mod download;
mod github;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::manifest::{self, Format, Kind, MainFile, Manifest};
use crate::package::Package;
use crate::place::{Found, Place, off_thread};
use crate::python::{self, Failures};
use crate::summary::distinct;
use crate::{Library, SkillError, Summary, guide, shelf};

pub const TRUST_WARNING: &str = "Install only what you trust. A skill's instructions steer the \
    assistant for every user, its requests carry the variables that it names, and its scripts run \
    as this server, with access to everyone's data and keys.";

pub enum Source {
    Url(String),
    /// For the command line only: it reads this machine's disk.
    Path(PathBuf),
    /// A zip, or a skill's one file. The name may be empty.
    File {
        name: String,
        content: Vec<u8>,
    },
}

/// A skill that has been fetched and checked, and is not stored yet.
pub struct Candidate {
    pub skill: Summary,
    pub files: Vec<String>,
    /// Of its files, to insist on what was previewed.
    pub digest: String,
    /// The origin of the skill whose place it takes.
    pub replaces: Option<&'static str>,
    content: (Manifest, Package),
}

impl Candidate {
    /// What the route and `--json` give.
    pub fn report(&self, installed: bool) -> Value {
        let Self { skill, files, digest, replaces, .. } = self;
        json!({
            "installed": installed, "skill": skill, "files": files, "digest": digest,
            "replaces": replaces, "trust_warning": TRUST_WARNING,
        })
    }

    pub fn check_digest(&self, expected: Option<&str>) -> Result<(), SkillError> {
        if expected.is_none_or(|it| it == self.digest) { Ok(()) } else { Err(SkillError::Changed) }
    }
}

impl Library {
    /// Changes nothing, and runs nothing of the skill's.
    pub async fn preview(&self, source: Source) -> Result<Candidate, SkillError> {
        let (name, package) = match source {
            Source::Url(url) => download::skill(&url, &self.host).await?,
            Source::Path(path) => off_thread(move || from_path(path)).await?,
            Source::File { name, content } => off_thread(move || from_file(&name, content)).await?,
        };
        let (manifest, package, digest) = off_thread(move || {
            let (manifest, package) = understand(&name, package)?;
            let digest = package.digest();
            Ok((manifest, package, digest))
        })
        .await?;
        let key = manifest::key(&manifest.name);
        let is_namesake = |it: &Found| it.manifest.is_ok() && manifest::key(&it.name()) == key;
        let namesake = self.find().await?.into_iter().find(is_namesake);
        let found = Found { place: Place::Installed(key), manifest: Ok(manifest.clone()) };
        Ok(Candidate {
            skill: Summary::of(&found, &self.host),
            files: package.files().map(|(path, _)| path.into()).collect(),
            digest,
            replaces: namesake.map(|it| Summary::of(&it, &self.host).origin),
            content: (manifest, package),
        })
    }

    /// A Python skill is also imported, which completes `candidate` with its tools or its error.
    pub async fn install(&self, candidate: &mut Candidate) -> Result<(), SkillError> {
        let (manifest, package) = &candidate.content;
        let key = manifest::key(&manifest.name);
        shelf::set(&self.host.db, &key, Some((manifest, package))).await?;
        let found = Found { place: Place::Installed(key), manifest: Ok(manifest.clone()) };
        for found in python::complete(vec![found], &self.host, Failures::Retried).await {
            candidate.skill = Summary::of(&found, &self.host);
        }
        self.expire().await;
        Ok(())
    }
}

/// A package, with the name of the folder or file that it came as.
type Fetched = (String, Package);

fn from_path(path: PathBuf) -> Result<Fetched, SkillError> {
    let mut path = path.canonicalize().map_err(|why| SkillError::disk(&path, why))?;
    if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")) {
        path.pop();
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let package = Package::read(&path)?;
    match package.get(&name).filter(|_| !path.is_dir()) {
        Some(content) => from_file(&name, content.into()),
        None => Ok((name, package)),
    }
}

/// Where the name does not tell what a file is, its content does.
fn from_file(name: &str, content: Vec<u8>) -> Result<Fetched, SkillError> {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
    if content.starts_with(b"PK") || name.to_ascii_lowercase().ends_with(".zip") {
        return Ok((stem, archive::unpack(&content)?));
    }
    let (stem, file) = match Format::of(name) {
        Some(Format::Markdown) => (String::new(), name),
        Some(_) => (stem, name),
        None => {
            let text = manifest::decode(&content).unwrap_or_default();
            if text.trim_start().starts_with('<') {
                return Err(SkillError::Invalid(
                    "it is a web page; use the address of the raw file".into(),
                ));
            }
            if !name.ends_with(".md") && text.lines().any(|it| it.starts_with("from xclaw.")) {
                let why =
                    "a Python skill takes its name from its file; give a name that ends in .py";
                return Err(SkillError::Invalid(why.into()));
            }
            let has_tools = text.lines().any(|line| line.starts_with("tools:"));
            let is_markdown =
                name.ends_with(".md") || text.trim_start().starts_with("---") && !has_tools;
            (stem, if is_markdown { "SKILL.md" } else { "skill.yaml" })
        }
    };
    Ok((stem, Package::of_file(file, content)?))
}

/// Finds the skill in `package`, which may be some folders down, and reads it.
fn understand(name: &str, package: Package) -> Result<(Manifest, Package), SkillError> {
    let (path, format) = main_path(&package).map_err(SkillError::Invalid)?;
    let content = package.get(&path).unwrap_or_default().to_vec();
    let (folder, file) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    let package = match format {
        Format::Markdown => package.below(folder),
        _ => Package::of_file(file, content.clone())?,
    };
    let stem = match format {
        Format::Python => file.rsplit_once('.').map_or(file, |(stem, _)| stem),
        _ => folder.rsplit('/').nth(1).unwrap_or(name),
    };
    let stem = stem.to_owned();
    let scripts = guide::scripts(package.files().map(|(path, _)| path));
    let manifest = Manifest::read(&MainFile { format, content, stem, scripts });
    let mut manifest = manifest.map_err(SkillError::Invalid)?;
    if let Kind::Guide(guide) = &mut manifest.kind {
        let scripts = package.files().filter(|(path, _)| path.starts_with("scripts/"));
        let texts: Vec<_> = scripts.filter_map(|(_, content)| manifest::decode(content)).collect();
        let named = texts.iter().flat_map(|text| guide::hosts(text));
        guide.hosts = distinct(named.chain(guide.hosts.clone()));
    }
    Ok((manifest, package))
}

/// The SKILL.md nearest the top, or else the YAML file, or else the Python file.
fn main_path(package: &Package) -> Result<(String, Format), String> {
    let rank = |(path, format): &(&str, Format)| (*format, path.matches('/').count());
    let mut mains: Vec<_> =
        package.files().filter_map(|(path, _)| Some((path, Format::of(path)?))).collect();
    let best = mains.iter().map(rank).min();
    mains.retain(|main| Some(rank(main)) == best);
    match mains.as_slice() {
        [] => Err("it holds no SKILL.md and no skill's YAML or Python file".into()),
        [(path, format)] => Ok(((*path).into(), *format)),
        several => {
            let paths: Vec<_> = several.iter().take(10).map(|(path, _)| *path).collect();
            Err(format!(
                "it holds {} skills; install one at a time: {}",
                several.len(),
                paths.join(", ")
            ))
        }
    }
}
