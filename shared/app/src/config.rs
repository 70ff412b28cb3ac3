//! All the settings, whichever crate reads them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use xclaw_agent::{Approver, Persona, Skill};
use xclaw_channels::Channels;
use xclaw_core::Settings;
use xclaw_core::settings::{Reader, SettingsError, Sources};
use xclaw_mcp::McpSettings;
use xclaw_skills::SkillSettings;
use xclaw_web::WebToolSettings;

use crate::quick::shell::Waiting;

#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    pub settings: Settings,
    pub channels: Channels,
    pub(crate) extensions: Extensions,
}

impl Config {
    /// Adds tools that no Lambda has. A built-in skill that has one of their names makes way.
    pub fn with_skills(mut self, skills: impl IntoIterator<Item = Skill>) -> Self {
        self.extensions.own.extend(skills);
        self
    }

    /// Adds a shell whose commands wait until an administrator confirms them with `/run`.
    pub fn with_shell(mut self, skill: Skill) -> Self {
        let waiting = Arc::new(Waiting::new(skill.clone()));
        let approver: Arc<dyn Approver> = waiting.clone();
        self.extensions.waiting = Some(waiting);
        self.with_skills([skill.asking(&approver)])
    }

    pub fn read(sources: &Sources) -> Result<Self, SettingsError> {
        let (settings, (channels, extensions)) = Settings::read_with(sources, read_beyond_core)?;
        Ok(Self { settings, channels, extensions })
    }

    /// Each setting that `sources` gives and that has an effect, secrets included, as the text that
    /// a variable or a parameter would hold.
    pub fn given(sources: &Sources) -> Result<BTreeMap<String, String>, SettingsError> {
        let (_, given) = Settings::read_with(sources, |keys| {
            read_beyond_core(keys)?;
            let mut given = BTreeMap::new();
            for key in keys.in_effect().map(String::from).collect::<Vec<_>>() {
                let text = match (keys.text(&key), keys.object(&key)) {
                    (Ok(text), _) => text,
                    (_, Ok(mapping)) => mapping.map(|it| Value::Object(it).to_string()),
                    _ => keys.array(&key)?.map(|it| Value::Array(it).to_string()),
                };
                given.extend(text.map(|text| (key, text)));
            }
            Ok(given)
        })?;
        Ok(given)
    }
}

/// The settings of what adds to the built-in tools.
#[derive(Clone)]
pub(crate) struct Extensions {
    pub mcp: McpSettings,
    /// The tools that only this binary has.
    pub own: Vec<Skill>,
    pub persona: Option<Persona>,
    pub skills: SkillSettings,
    pub waiting: Option<Arc<Waiting>>,
    pub web: WebToolSettings,
}

impl Extensions {
    /// The settings that are no secret, for `/api/config` and for Python skills.
    pub(crate) fn shown(&self, settings: &Settings, channels: &Channels) -> Map<String, Value> {
        // Named one by one, so that a new setting stays private until someone decides otherwise.
        // URLs stay out, as they may carry credentials.
        let shown = [
            ("llm_provider", json!(settings.model.provider.name())),
            ("model", json!(settings.model.model)),
            ("model_configured", json!(settings.model.is_configured())),
            ("max_tokens", json!(settings.model.max_tokens)),
            ("max_tool_iterations", json!(settings.agent.max_tool_iterations)),
            ("turn_token_budget", json!(settings.agent.turn_token_budget)),
            ("daily_token_budget", json!(settings.agent.daily_token_budget.unwrap_or(0))),
            ("web_enabled", json!(settings.web.enabled)),
            ("web_host", json!(settings.web.host)),
            ("web_port", json!(settings.web.port)),
            ("rate_limit_per_minute", json!(settings.web.rate_limit_per_minute.unwrap_or(0))),
            ("multi_user_mode", json!(settings.web.multi_user_mode)),
            ("store", json!(settings.storage.name())),
            ("data_dir", json!(settings.storage.data_dir.to_string_lossy())),
            ("timezone", json!(settings.timezone.iana_name())),
            ("stock_market_default", json!(settings.market.default_market)),
            ("strategy_bias_threshold", json!(settings.research.bias_threshold)),
            ("strategy_report_max_symbols", json!(settings.research.report_max_symbols)),
            ("bash_enabled", json!(settings.shell.in_chat)),
            ("mcp_server_enabled", json!(self.mcp.server_enabled)),
            ("enabled_skills", json!(settings.enabled_skills)),
        ];
        let mut config = settings.reported.clone();
        config.extend(shown.map(|(key, value)| (key.to_owned(), value)));
        for name in Channels::names() {
            config.insert(format!("{name}_enabled"), channels.get(name).is_some().into());
        }
        config
    }
}

fn read_beyond_core(keys: &mut Reader) -> Result<(Channels, Extensions), SettingsError> {
    let extensions = Extensions {
        mcp: McpSettings::read(keys)?,
        own: Vec::new(),
        persona: Persona::read(keys)?,
        skills: SkillSettings::read(keys)?,
        waiting: None,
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
