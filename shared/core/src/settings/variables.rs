//! Variables that skills and MCP servers may name.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{Reader, SettingsError};
use crate::Secret;

const KEY: &str = "skill_variables";

/// The environment, then `.env`, then `skill_variables`.
#[derive(Clone, Default)]
pub struct Variables(Arc<BTreeMap<String, String>>);

impl Variables {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let mut variables = keys.environment().clone();
        for (name, value) in keys.object(KEY)?.unwrap_or_default() {
            if value.is_array() || value.is_object() {
                return Err(keys.bad(KEY, format!("{name} must be text")));
            }
            if !value.is_null() {
                let value = value.as_str().map_or_else(|| value.to_string(), String::from);
                keys.conceal(&Secret::new(&value));
                variables.entry(name).or_insert(value);
            }
        }
        Ok(Self(Arc::new(variables)))
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variables").finish_non_exhaustive()
    }
}
