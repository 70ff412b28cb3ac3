//! What a turn needs to know of a skill before it is used.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xclaw_agent::Skill;
use xclaw_core::text;

use crate::guide::{self, Guide};
use crate::http::{self, Endpoint};
use crate::place::Place;
use crate::python::{self, Program};
use crate::settings::Host;

pub(crate) const MAIN_FILE_BYTES: usize = 1024 * 1024;
const NAME_CHARS: usize = 64;
const DESCRIPTION_CHARS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub name: String,
    pub description: String,
    pub kind: Kind,
    /// What is odd about it, although it loads.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// A folder with a SKILL.md.
    Guide(Guide),
    Http(Vec<Endpoint>),
    Python(Program),
}

/// How a skill's main file is written. Of several in a package, the first kind is the skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    Markdown,
    Yaml,
    Python,
}

impl Format {
    pub(crate) fn of(path: &str) -> Option<Self> {
        let file = path.rsplit('/').next()?.to_ascii_lowercase();
        match file.rsplit_once('.')? {
            ("skill", "md") => Some(Self::Markdown),
            (_, "yaml" | "yml") => Some(Self::Yaml),
            (_, "py") => Some(Self::Python),
            _ => None,
        }
    }
}

/// A skill's main file, not yet understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MainFile {
    pub format: Format,
    pub content: Vec<u8>,
    /// The name of its folder or file, for a skill that gives none.
    pub stem: String,
    /// The paths under `scripts/`.
    pub scripts: Vec<String>,
}

impl Manifest {
    pub(crate) fn read(file: &MainFile) -> Result<Self, String> {
        if file.content.len() > MAIN_FILE_BYTES {
            return Err(format!("its main file is larger than {} MiB", MAIN_FILE_BYTES >> 20));
        }
        let text = decode(&file.content).ok_or("it is not UTF-8, UTF-16 or GBK text")?;
        let manifest = match file.format {
            Format::Markdown => guide::read(&text, &file.scripts)?,
            Format::Yaml => http::read(&text)?,
            Format::Python => python::read(&text, &file.stem),
        };
        manifest.tidied(&file.stem)
    }

    fn tidied(mut self, stem: &str) -> Result<Self, String> {
        let given = if self.name.trim().is_empty() { stem } else { self.name.trim() };
        let words = given.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
        let name = text::split_at_char(&name, NAME_CHARS).0.to_owned();
        if name.is_empty() {
            return Err("it has no `name`".into());
        }
        if name != self.name.trim() {
            let rule = format!("`name` should be 1 to {NAME_CHARS} letters, digits and hyphens");
            self.warnings.push(format!("{rule}; it is taken as `{name}`"));
        }
        let (description, rest) = text::split_at_char(self.description.trim(), DESCRIPTION_CHARS);
        if !rest.is_empty() {
            self.warnings.push(format!("`description` is cut to {DESCRIPTION_CHARS} characters"));
        }
        Ok(Self { name, description: description.to_owned(), ..self })
    }

    pub(crate) fn skill(&self, place: &Place, host: &Arc<Host>) -> Skill {
        let skill = Skill::new(&self.name).with_summary(&self.description);
        let skill = place.stem().into_iter().fold(skill, Skill::also_called);
        match &self.kind {
            Kind::Guide(guide) => guide.equip(skill, &self.description, place, host),
            Kind::Python(program) => program.equip(skill, place, host),
            Kind::Http(endpoints) => {
                endpoints.iter().fold(skill, |skill, it| it.equip(skill, host))
            }
        }
    }
}

pub(crate) fn check_tool_name(name: &str) -> Result<(), String> {
    if name.len() > 128 || !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        return Err("`name` should be up to 128 letters, digits and underscores".into());
    }
    Ok(())
}

/// Two names are one skill's when their keys are equal, as in `enabled_skills`.
pub(crate) fn key(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// A text file, with `\n` between its lines.
pub(crate) fn decode(content: &[u8]) -> Option<String> {
    let text = text::decode(content).filter(|text| !text.contains('\0'))?;
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}
