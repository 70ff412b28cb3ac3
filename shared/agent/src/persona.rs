//! The voice that the operator gives the assistant.

use std::path::Path;

use xclaw_core::settings::{Reader, SettingsError};
use xclaw_core::text;

use crate::Skill;

const TEMPLATE: &str = include_str!("../prompts/persona.md");
const TEXT: &str = "persona";
const FILE: &str = "persona_file";
/// Every model request carries it.
const MOST_CHARS: usize = 4000;

#[derive(Clone, Debug)]
pub struct Persona(String);

impl Persona {
    pub fn read(keys: &mut Reader) -> Result<Option<Self>, SettingsError> {
        let (key, text) = match (keys.text(TEXT)?, keys.path(FILE)?) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => (TEXT, Err(format!("set either this or `{FILE}`, not both"))),
            (Some(text), None) if is_file_name(&text) => {
                (TEXT, Err(format!("it takes the text itself; name a file in `{FILE}`")))
            }
            (Some(text), None) => (TEXT, Ok(text)),
            (None, Some(path)) => (FILE, read_file(&path)),
        };
        let text = text.map_err(|why| keys.bad(key, why))?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n").trim().to_owned();
        if text.chars().count() > MOST_CHARS {
            return Err(keys.bad(key, format!("it is longer than {MOST_CHARS} characters")));
        }
        Ok((!text.is_empty()).then_some(Self(text)))
    }

    /// Adds it to the system prompt.
    pub fn skill(&self) -> Skill {
        Skill::new(TEXT).with_prompt(TEMPLATE.replace("{persona}", &self.0)).always_enabled()
    }
}

fn is_file_name(text: &str) -> bool {
    !text.contains('\n') && [".md", ".txt"].iter().any(|ending| text.ends_with(ending))
}

fn read_file(path: &Path) -> Result<String, String> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|why| format!("cannot read {name}: {why}"))?;
    let text = text::decode(&bytes).filter(|text| !text.contains('\0'));
    Ok(text.ok_or_else(|| format!("{name} is not UTF-8, UTF-16 or GBK text"))?.into_owned())
}
