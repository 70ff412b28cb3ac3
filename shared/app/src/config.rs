//! All the settings, whichever crate reads them.

use xclaw_agent::Persona;
use xclaw_channels::Channels;
use xclaw_core::Settings;
use xclaw_core::settings::{Reader, SettingsError, Sources};
use xclaw_mcp::McpSettings;
use xclaw_skills::SkillSettings;
use xclaw_web::WebToolSettings;

#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    pub settings: Settings,
    pub channels: Channels,
    pub(crate) extensions: Extensions,
}

impl Config {
    pub fn read(sources: &Sources) -> Result<Self, SettingsError> {
        let (settings, (channels, extensions)) = Settings::read_with(sources, read_beyond_core)?;
        Ok(Self { settings, channels, extensions })
    }
}

/// The settings of what adds to the built-in tools.
#[derive(Clone)]
pub(crate) struct Extensions {
    pub mcp: McpSettings,
    pub persona: Option<Persona>,
    pub skills: SkillSettings,
    pub web: WebToolSettings,
}

fn read_beyond_core(keys: &mut Reader) -> Result<(Channels, Extensions), SettingsError> {
    let extensions = Extensions {
        mcp: McpSettings::read(keys)?,
        persona: Persona::read(keys)?,
        skills: SkillSettings::read(keys)?,
        web: WebToolSettings::read(keys)?,
    };
    Ok((Channels::read(keys)?, extensions))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str = include_str!("../../../xclaw.config.example.yaml");

    fn warnings(sources: Result<Sources, SettingsError>) -> Vec<String> {
        Config::read(&sources.unwrap()).unwrap().settings.warnings
    }

    fn uncommented() -> String {
        let lines = EXAMPLE.lines().map(|line| {
            line.strip_prefix('#')
                .filter(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
                .unwrap_or(line)
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn the_examples_load_without_a_warning() {
        let dotenv = include_str!("../../../.env.example").replace("#XCLAW", "XCLAW");
        assert_eq!(warnings(Sources::default().with_yaml("x.yaml", EXAMPLE)), [""; 0]);
        assert_eq!(warnings(Sources::default().with_yaml("x.yaml", &uncommented())), [""; 0]);
        assert_eq!(warnings(Sources::default().with_dotenv(&dotenv)), [""; 0]);
    }

    #[test]
    fn the_example_and_the_documents_name_every_key() {
        let (_, keys) = Settings::read_with(&Sources::default(), |keys| {
            read_beyond_core(keys)?;
            Ok(keys.in_effect().map(String::from).collect::<Vec<_>>())
        })
        .unwrap();
        let docs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");
        let pages = std::fs::read_dir(format!("{docs}/channels")).unwrap();
        let pages =
            pages.map(|page| page.unwrap().path()).chain([format!("{docs}/settings.md").into()]);
        let documents: String = pages.map(|page| std::fs::read_to_string(page).unwrap()).collect();
        for key in keys {
            assert!(uncommented().contains(&format!("\n{key}:")), "the example lacks {key}");
            assert!(documents.contains(&format!("`{key}`")), "the docs lack {key}");
        }
    }
}
