//! The places that settings come from, and which one wins.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::Value;

use super::{SettingsError, dotenv, yaml};
use crate::text;

const PREFIX: &str = "XCLAW_";
/// Variables with our prefix that are not settings.
const OTHER_VARIABLES: [&str; 2] = ["config", "recordings"];

/// Raw values by key. A source added earlier beats one added later.
#[derive(Clone, Default)]
pub struct Sources {
    pub(super) values: BTreeMap<String, Raw>,
    /// The environment and `.env` as they are, for skills and MCP servers that name a variable.
    pub(super) variables: BTreeMap<String, String>,
}

/// A scalar is always a string here, spelled as the user wrote it.
#[derive(Clone)]
pub(super) struct Raw {
    pub value: Value,
    pub origin: String,
}

impl Sources {
    /// The config file that is looked for in the working directory.
    pub const DEFAULT_FILE: &str = "xclaw.config.yaml";
    pub(super) const SSM_PATH: &str = "ssm_path";

    /// The environment, then `./.env`, then the config file. Files that are missing are skipped.
    pub fn standard(config: &Path) -> Result<Self, SettingsError> {
        let sources = Self::default().with_environment()?;
        match read(config)? {
            Some(text) => sources.with_yaml(&config.display().to_string(), &text),
            None => Ok(sources),
        }
    }

    /// Adds the environment, and then `./.env` if there is one.
    pub fn with_environment(self) -> Result<Self, SettingsError> {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
        });
        let sources = self.with_variables("the environment", variables);
        match read(Path::new(".env"))? {
            Some(text) => sources.with_dotenv(&text),
            None => Ok(sources),
        }
    }

    /// Adds values under their settings' own names. An empty value counts as not set, so that a
    /// blank left in one place never hides a key or token given in another.
    pub fn with_values<K: AsRef<str>, V: Into<Value>>(
        mut self,
        origin: &str,
        values: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        for (key, value) in values {
            let value = match value.into() {
                Value::String(text) if text.trim().is_empty() => Value::Null,
                value @ (Value::Bool(_) | Value::Number(_)) => value.to_string().into(),
                value => value,
            };
            let key = key.as_ref().trim().to_lowercase();
            if !self.sets(&key) {
                self.values.insert(key, Raw { value, origin: origin.to_owned() });
            }
        }
        self
    }

    /// Adds the text of a config file.
    pub fn with_yaml(self, file: &str, text: &str) -> Result<Self, SettingsError> {
        let values =
            yaml::parse(text).map_err(|why| SettingsError::File { file: file.into(), why })?;
        Ok(self.with_values(file, values))
    }

    /// Whether any source gives `key` a value.
    pub fn sets(&self, key: &str) -> bool {
        self.values.get(key).is_some_and(|raw| !raw.value.is_null())
    }

    /// The folder in SSM Parameter Store that holds further settings.
    pub fn ssm_path(&self) -> Option<&str> {
        self.values.get(Self::SSM_PATH)?.value.as_str()
    }

    pub fn with_dotenv(self, text: &str) -> Result<Self, SettingsError> {
        let variables = dotenv::parse(text, |name| std::env::var(name).ok())
            .map_err(|why| SettingsError::File { file: ".env".into(), why })?;
        Ok(self.with_variables(".env", variables))
    }

    pub(super) fn with_variables(
        mut self,
        origin: &str,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let variables = Vec::from_iter(variables);
        for (name, value) in variables.iter().filter(|(_, value)| !value.is_empty()) {
            self.variables.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let settings = variables.into_iter().filter_map(|(name, value)| {
            let key = name.to_uppercase().strip_prefix(PREFIX)?.to_lowercase();
            (!OTHER_VARIABLES.contains(&key.as_str())).then_some((key, value))
        });
        self.with_values(origin, settings)
    }
}

fn read(path: &Path) -> Result<Option<String>, SettingsError> {
    let fail = |why: String| SettingsError::File { file: path.display().to_string(), why };
    match std::fs::read(path) {
        Ok(bytes) => match text::decode(&bytes) {
            Some(text) => Ok(Some(text.into_owned())),
            None => Err(fail("it is not UTF-8, UTF-16 or GBK text".into())),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        // Python users often have a virtual environment called `.env`.
        Err(_) if path == Path::new(".env") && path.is_dir() => Ok(None),
        Err(error) => Err(fail(error.to_string())),
    }
}
