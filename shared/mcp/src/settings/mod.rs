//! `mcp_servers` and `mcp_server_enabled`.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value, json};
use url::Url;
use xclaw_core::settings::{Reader, SettingsError, Variables};
use xclaw_core::{Redactor, Secret, id, text};

const KEY: &str = "mcp_servers";
/// `type` is in other programs' files, and says nothing that `url` or `command` does not.
const FIELDS: [&str; 10] =
    ["name", "url", "headers", "command", "args", "env", "cwd", "timeout", "admin_only", "type"];
const CREDENTIAL_WORDS: [&str; 6] = ["auth", "cookie", "key", "pass", "secret", "token"];
const DEFAULT_TIMEOUT_SECONDS: f64 = 10.0;

#[derive(Clone)]
pub struct McpSettings {
    /// Whether `/mcp` is served.
    pub server_enabled: bool,
    pub(crate) servers: Vec<Spec>,
}

/// One entry of `mcp_servers`, with its variables filled in.
#[derive(Clone)]
pub(crate) struct Spec {
    pub name: String,
    pub address: Address,
    pub timeout: Duration,
    pub admin_only: bool,
    /// Differs whenever the server, or the account on it, may be another.
    pub fingerprint: String,
    /// Only what is named like a credential: blanking `SYMBOL: "600519"` would spoil results.
    pub credentials: Redactor,
}

#[derive(Clone)]
pub(crate) enum Address {
    Http { url: Url, headers: HeaderMap },
    Program(Program),
}

#[derive(Clone)]
pub(crate) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
}

impl McpSettings {
    /// A wrong entry is left out with a warning, so that the others work.
    pub fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let variables = Variables::read(keys)?;
        let entries: Vec<_> = match keys.object(KEY) {
            Ok(named) => named.into_iter().flatten().map(|(name, it)| (Some(name), it)).collect(),
            Err(_) => keys.array(KEY)?.into_iter().flatten().map(|it| (None, it)).collect(),
        };
        let mut servers: Vec<Spec> = Vec::new();
        for ((name, entry), place) in entries.into_iter().zip(1..) {
            let given = name.or_else(|| entry["name"].as_str().map(String::from));
            let mut name = given.filter(|name| !name.trim().is_empty()).unwrap_or("mcp".into());
            while servers.iter().any(|earlier| earlier.name == name) {
                name = format!("{name}{place}");
            }
            let spec = entry.as_object().ok_or("it is not a mapping".into()).and_then(|fields| {
                Entry { fields, variables: &variables, keys, credentials: Vec::new() }.read(&name)
            });
            match spec {
                Ok(spec) => servers.push(spec),
                Err(why) => keys.warn(format!("`{name}` in `{KEY}` is left out: {why}")),
            }
        }
        Ok(Self { server_enabled: keys.flag("mcp_server_enabled")?.unwrap_or(false), servers })
    }
}

struct Entry<'a, 'k> {
    fields: &'a Map<String, Value>,
    variables: &'a Variables,
    keys: &'a mut Reader<'k>,
    credentials: Vec<Secret>,
}

impl<'a> Entry<'a, '_> {
    fn read(mut self, name: &str) -> Result<Spec, String> {
        // A misspelt `admin_only`, if ignored, would open the server to everyone.
        if let Some(stray) = self.fields.keys().find(|field| !FIELDS.contains(&field.as_str())) {
            let nearest = text::nearest(stray, FIELDS).unwrap_or_default();
            let stray = stray.split([':', '：', '=']).next().unwrap_or_default();
            return Err(format!("there is no field `{stray}`; did you mean `{nearest}`?"));
        }
        let (address, identity) = match (self.text("url")?, self.text("command")?) {
            (Some(url), None) => self.http(&url)?,
            (None, Some(command)) => self.program(command)?,
            _ => return Err("it needs either `url` or `command`".into()),
        };
        let seconds = self.field("timeout").map_or(Some(DEFAULT_TIMEOUT_SECONDS), |value| {
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
        });
        let seconds = seconds.filter(|seconds| (0.1..=3600.0).contains(seconds));
        let admin_only = self.field("admin_only").map_or(Some(false), Value::as_bool);
        Ok(Spec {
            name: name.to_owned(),
            address,
            timeout: Duration::from_secs_f64(seconds.ok_or("`timeout` must be 0.1 to 3600 s")?),
            admin_only: admin_only.ok_or("`admin_only` must be true or false")?,
            fingerprint: id::digest(&[&identity.to_string()]),
            credentials: Redactor::new(self.credentials),
        })
    }

    fn http(&mut self, url: &str) -> Result<(Address, Value), String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("`url` must start with http:// or https://")?;
        for (name, value) in url.query_pairs() {
            self.conceal(&name, &value);
        }
        self.conceal("password", url.password().unwrap_or_default());
        let given = self.mapping("headers")?;
        let mut headers = HeaderMap::new();
        for (name, value) in &given {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = parsed.filter(|_| value.is_ascii()).ok_or_else(|| {
                format!("the header `{name}` holds a character that is not plain ASCII")
            })?;
            headers.insert(name, value);
        }
        let identity = json!([url.as_str(), given]);
        Ok((Address::Http { url, headers }, identity))
    }

    fn program(&mut self, command: String) -> Result<(Address, Value), String> {
        let args: Vec<_> = match self.field("args") {
            None => Vec::new(),
            Some(Value::Array(args)) => {
                args.iter().map(|arg| self.filled("args", arg)).collect::<Result<_, _>>()?
            }
            Some(_) => return Err("`args` must be a list".into()),
        };
        let (env, cwd) = (self.mapping("env")?, self.text("cwd")?);
        let identity = json!([command, args, env, cwd]);
        Ok((Address::Program(Program { command, args, env, cwd }), identity))
    }

    fn field(&self, name: &str) -> Option<&'a Value> {
        self.fields.get(name).filter(|value| !value.is_null())
    }

    fn text(&mut self, name: &str) -> Result<Option<String>, String> {
        self.field(name).map(|value| self.filled(name, value)).transpose()
    }

    fn mapping(&mut self, field: &str) -> Result<BTreeMap<String, String>, String> {
        let mut mapping = BTreeMap::new();
        let Some(given) = self.field(field) else { return Ok(mapping) };
        for (name, value) in given.as_object().ok_or(format!("`{field}` must be a mapping"))? {
            let value = self.filled(name, value)?;
            self.conceal(name, &value);
            // A server that refuses `Bearer abc` quotes only `abc`.
            if let Some((_, token)) = value.split_once(' ').filter(|_| field == "headers") {
                self.conceal(name, token);
            }
            mapping.insert(name.clone(), value);
        }
        Ok(mapping)
    }

    /// `value` with each `$NAME` and `${NAME}` replaced, and `$$` as a dollar sign.
    fn filled(&mut self, field: &str, value: &Value) -> Result<String, String> {
        // YAML has already made 1 of 000001.
        let mut rest = value.as_str().ok_or(format!("put quotes around the text of `{field}`"))?;
        let mut filled = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            filled += before;
            let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let (name, tail) = braced.unwrap_or(after.split_at(end.unwrap_or(after.len())));
            if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
                let unset = || format!("`{field}` names the variable {name}, which is not set");
                let value = self.variables.get(name).ok_or_else(unset)?;
                self.conceal(name, value);
                filled += value;
                rest = tail;
            } else {
                filled.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        Ok(filled + rest)
    }

    fn conceal(&mut self, name: &str, value: &str) {
        let (name, secret) = (name.to_lowercase(), Secret::new(value));
        self.keys.conceal(&secret);
        if CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) {
            self.credentials.push(secret);
        }
    }
}

#[cfg(test)]
mod tests;
