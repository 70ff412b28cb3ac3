//! Turns raw values into typed ones, and notices the keys that nobody asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

use super::{SettingsError, Sources, inactive};
use crate::{Redactor, Secret, text};

type Read<T> = Result<Option<T>, SettingsError>;

/// Hands out the values of keys. An empty value counts as none.
pub struct Reader<'a> {
    sources: &'a Sources,
    known: BTreeSet<String>,
    secrets: Vec<Secret>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sources: &'a Sources) -> Self {
        Self { sources, known: BTreeSet::new(), secrets: Vec::new(), warnings: Vec::new() }
    }

    pub fn text(&mut self, key: &str) -> Read<String> {
        self.parsed(key, |text| Ok(text.to_owned()))
    }

    /// A file or folder, in which `~/` is the home folder.
    pub fn path(&mut self, key: &str) -> Read<PathBuf> {
        Ok(self.text(key)?.as_deref().map(super::folder))
    }

    pub(super) fn environment(&self) -> &BTreeMap<String, String> {
        &self.sources.variables
    }

    pub fn secret(&mut self, key: &str) -> Read<Secret> {
        let secret = self.text(key)?.map(Secret::new);
        self.secrets.extend(secret.clone());
        Ok(secret)
    }

    pub fn secrets(&mut self, key: &str) -> Result<Vec<Secret>, SettingsError> {
        let is_number = |items: &Vec<Value>| items.iter().any(Value::is_number);
        if self.array(key)?.as_ref().is_some_and(is_number) {
            return Err(self.bad(key, "put quotes around a value that looks like a number".into()));
        }
        let secrets: Vec<_> = self.list(key)?.into_iter().flatten().map(Secret::new).collect();
        self.secrets.extend(secrets.clone());
        Ok(secrets)
    }

    /// A secret that travels in an HTTP header.
    pub fn header_secret(&mut self, key: &str) -> Read<Secret> {
        match self.secret(key)? {
            Some(secret) if !secret.expose().bytes().all(|b| b == b' ' || b.is_ascii_graphic()) => {
                Err(self.bad(
                    key,
                    "it holds a character that is not plain ASCII, such as a curly quote".into(),
                ))
            }
            secret => Ok(secret),
        }
    }

    pub fn flag(&mut self, key: &str) -> Read<bool> {
        self.parsed(key, |text| match text.to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "on" | "1" | "enabled" => Ok(true),
            "false" | "f" | "no" | "n" | "off" | "0" | "disabled" => Ok(false),
            _ => Err(format!("expected true or false, found {}", quote(text))),
        })
    }

    pub fn number<T>(&mut self, key: &str, range: RangeInclusive<T>) -> Read<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        self.parsed(key, |text| {
            let digits = text.replace('_', "");
            let number = digits.strip_suffix(".0").unwrap_or(&digits).parse().ok();
            number.filter(|number| range.contains(number)).ok_or_else(|| {
                let (least, most) = (range.start(), range.end());
                format!("expected a number from {least} to {most}, found {}", quote(text))
            })
        })
    }

    pub fn seconds(&mut self, key: &str, default: u64) -> Result<Duration, SettingsError> {
        Ok(self
            .number(key, 0.1..=86_400.0)?
            .map_or(Duration::from_secs(default), Duration::from_secs_f64))
    }

    pub fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Read<T> {
        self.parsed(key, |text| {
            let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
            found.map(|(_, choice)| *choice).ok_or_else(|| {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                format!("expected one of {}, found {}", names.join(", "), quote(text))
            })
        })
    }

    pub fn url(&mut self, key: &str) -> Read<Url> {
        let url = self.parsed(key, parse_url)?;
        self.secrets.extend(url.as_ref().and_then(Url::password).map(Secret::new));
        Ok(url)
    }

    /// A YAML list, a JSON array, or names separated by commas.
    pub fn array(&mut self, key: &str) -> Read<Vec<Value>> {
        match self.raw(key) {
            None => Ok(None),
            Some(Value::Array(items)) => Ok(Some(items.clone())),
            Some(Value::String(text)) if text.trim_start().starts_with('[') => {
                serde_json::from_str(text)
                    .map_err(|_| self.bad(key, r#"expected a JSON list such as ["a", "b"]"#.into()))
            }
            Some(Value::String(text)) => {
                Ok(Some(text.split([',', '，']).map(Value::from).collect()))
            }
            Some(_) => Err(self.bad(key, "expected a list".into())),
        }
    }

    pub fn list(&mut self, key: &str) -> Read<Vec<String>> {
        let Some(items) = self.array(key)? else { return Ok(None) };
        let mut names = Vec::new();
        for item in items {
            match item {
                Value::String(text) => names.push(text.trim().to_owned()),
                Value::Number(number) => names.push(number.to_string()),
                Value::Null => {}
                _ => return Err(self.bad(key, "expected a list of plain values".into())),
            }
        }
        names.retain(|name| !name.is_empty());
        Ok(Some(names))
    }

    pub fn object(&mut self, key: &str) -> Read<Map<String, Value>> {
        let object = match self.raw(key) {
            None => return Ok(None),
            Some(Value::String(text)) => serde_json::from_str(text).ok(),
            Some(value) => value.as_object().cloned(),
        };
        object.map(Some).ok_or_else(|| self.bad(key, "expected a mapping or a JSON object".into()))
    }

    pub fn parsed_or<T>(
        &mut self,
        key: &str,
        default: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, SettingsError> {
        match self.parsed(key, &parse)? {
            Some(value) => Ok(value),
            None => parse(default).map_err(|why| self.bad(key, why)),
        }
    }

    pub fn bad(&self, key: &str, why: String) -> SettingsError {
        let origin = self.sources.values.get(key).map_or("the defaults", |raw| &raw.origin);
        SettingsError::Value { key: key.into(), origin: origin.into(), why }
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// Keeps out of the logs a secret that is only part of a key's value.
    pub fn conceal(&mut self, secret: &Secret) {
        self.secrets.push(secret.clone());
    }

    /// The keys that have been asked for, but for those that are only tolerated.
    pub fn in_effect(&self) -> impl Iterator<Item = &str> {
        self.known().filter(|key| !inactive::contains(key))
    }

    fn known(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(String::as_str)
    }

    pub(super) fn redactor(&self) -> Redactor {
        Redactor::new(self.secrets.clone())
    }

    /// The warnings, with one for each key that was set but never asked for.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        for (key, raw) in &self.sources.values {
            if !self.known.contains(key.as_str()) {
                let nearest = text::nearest(key, self.known()).unwrap_or_default();
                // After a slip like `api_key=sk-…: x`, the "key" holds the secret.
                let name = key.split([':', '：', '=']).next().unwrap_or_default();
                let origin = &raw.origin;
                warnings.push(format!(
                    "unknown setting `{name}` in {origin}; did you mean `{nearest}`?"
                ));
            }
        }
        warnings
    }

    fn parsed<T>(&mut self, key: &str, parse: impl Fn(&str) -> Result<T, String>) -> Read<T> {
        match self.raw(key) {
            None => Ok(None),
            Some(Value::String(text)) => {
                parse(text.trim()).map(Some).map_err(|why| self.bad(key, why))
            }
            Some(_) => Err(self.bad(key, "expected a single value, not a list or mapping".into())),
        }
    }

    fn raw(&mut self, key: &str) -> Option<&'a Value> {
        self.known.insert(key.to_owned());
        self.sources.values.get(key).map(|raw| &raw.value).filter(|value| !value.is_null())
    }
}

pub(super) fn parse_url(text: &str) -> Result<Url, String> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
        .ok_or_else(|| "expected a URL that starts with http:// or https://".into())
}

/// Shows a wrong value, unless it is long enough to be a key pasted on the wrong line.
fn quote(value: &str) -> String {
    if value.chars().count() <= 16 { format!("{value:?}") } else { "a long text".into() }
}
