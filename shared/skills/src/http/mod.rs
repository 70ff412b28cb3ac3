//! YAML skills, whose tools are HTTP requests.

mod request;
mod template;
mod tool;

use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderName;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xclaw_llm::ToolDefinition;

use crate::manifest::{self, Kind, Manifest};
use crate::summary::distinct;
use crate::yaml;

const LONGEST_SECONDS: f64 = 300.0;
const SKILL_KEYS: [&str; 6] = ["name", "description", "tools", "version", "author", "license"];
const TOOL_KEYS: [&str; 5] = ["name", "description", "parameters", "http", "read_only"];
const HTTP_KEYS: [&str; 8] =
    ["method", "url", "query", "headers", "body", "response_path", "timeout", "max_chars"];

/// One tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Endpoint {
    name: String,
    description: String,
    parameters: Value,
    read_only: bool,
    method: String,
    url: String,
    query: Map<String, Value>,
    headers: Map<String, Value>,
    body: Value,
    response_path: String,
    timeout: Duration,
    max_chars: usize,
}

pub(crate) fn read(text: &str) -> Result<Manifest, String> {
    let file = yaml::parse(text)?;
    let tools = file["tools"].as_array().filter(|tools| !tools.is_empty());
    let tools = tools.ok_or("it needs a `name` and a list of `tools`")?;
    let mut warnings = Vec::from_iter(strays(&file, &SKILL_KEYS));
    let mut endpoints = Vec::<Endpoint>::new();
    for (tool, number) in tools.iter().zip(1..) {
        let endpoint = Endpoint::read(tool).map_err(|why| format!("tool {number}: {why}"))?;
        if endpoints.iter().any(|earlier| earlier.name == endpoint.name) {
            return Err(format!("two of its tools are called `{}`", endpoint.name));
        }
        let odd = strays(tool, &TOOL_KEYS).chain(strays(&tool["http"], &HTTP_KEYS));
        let odd = odd.chain(endpoint.undeclared());
        warnings.extend(odd.map(|why| format!("tool `{}`: {why}", endpoint.name)));
        endpoints.push(endpoint);
    }
    let (name, description) = (yaml::text(&file["name"]), yaml::text(&file["description"]));
    Ok(Manifest { name, description, kind: Kind::Http(endpoints), warnings })
}

fn strays(mapping: &Value, known: &[&str]) -> impl Iterator<Item = String> {
    let keys = mapping.as_object().into_iter().flat_map(Map::keys);
    keys.filter(|key| !known.contains(&key.as_str())).map(|key| {
        let nearest = xclaw_core::text::nearest(key, known.iter().copied()).unwrap_or_default();
        format!("unknown key `{key}`; did you mean `{nearest}`?")
    })
}

impl Endpoint {
    fn read(tool: &Value) -> Result<Self, String> {
        let definition = ToolDefinition::from_openai(tool).map_err(|why| why.to_string())?;
        let ToolDefinition { name, description, input_schema: parameters } = definition;
        manifest::check_tool_name(&name)?;
        let http = &tool["http"];
        let mapping = |key: &str| match &http[key] {
            Value::Null => Ok(Map::new()),
            value => value.as_object().cloned().ok_or(format!("`http.{key}` must be a mapping")),
        };
        let number = |key: &str, default: f64, most: f64| match &http[key] {
            Value::Null => Ok(default),
            value => (yaml::text(value).parse().ok().filter(|it| *it > 0.0 && *it <= most))
                .ok_or(format!("`http.{key}` must be a number above 0, and at most {most}")),
        };
        let method = http["method"].as_str().unwrap_or("GET").trim().to_uppercase();
        let known = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
        if !known.iter().any(|known| known.as_str() == method) {
            return Err("`http.method` must be GET, POST, PUT, PATCH or DELETE".into());
        }
        let url = http["url"].as_str().ok_or("it has no `http.url`")?.trim().to_owned();
        request::check_url(&url)?;
        let headers = mapping("headers")?;
        if let Some(name) = headers.keys().find(|name| HeaderName::try_from(*name).is_err()) {
            return Err(format!("{name:?} is not a header's name"));
        }
        if !matches!(http["body"], Value::Null | Value::Object(_) | Value::Array(_)) {
            return Err("`http.body` must be a mapping or a list".into());
        }
        Ok(Self {
            name,
            description,
            parameters,
            read_only: yaml::flag(&tool["read_only"]),
            method,
            url,
            query: mapping("query")?,
            headers,
            body: http["body"].clone(),
            response_path: yaml::text(&http["response_path"]),
            timeout: Duration::from_secs_f64(number("timeout", 20.0, LONGEST_SECONDS)?),
            max_chars: number("max_chars", 8000.0, 1e7)? as usize,
        })
    }

    /// As it is written, so a variable shows as its name.
    pub(crate) fn host(&self) -> String {
        request::authority(&self.url).rsplit('@').next().unwrap_or_default().to_owned()
    }

    pub(crate) fn variables(&self) -> Vec<String> {
        distinct(self.pieces().filter_map(|piece| match piece {
            template::Piece::Variable(name) => Some(name.to_owned()),
            _ => None,
        }))
    }

    fn undeclared(&self) -> Vec<String> {
        distinct(self.pieces().filter_map(|piece| match piece {
            template::Piece::Argument { name, .. }
                if self.parameters["properties"].get(name).is_none() =>
            {
                Some(format!("`{name}` is not among its `parameters`"))
            }
            _ => None,
        }))
    }

    fn pieces(&self) -> impl Iterator<Item = template::Piece<'_>> {
        let mut texts = vec![self.url.as_str()];
        let mut values =
            Vec::from_iter(self.query.values().chain(self.headers.values()).chain([&self.body]));
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values()),
                _ => {}
            }
        }
        texts.into_iter().flat_map(template::pieces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_http(http: &str) -> Result<Manifest, String> {
        read(&format!("name: a\ntools:\n  - name: t\n    http: {{{http}}}"))
    }

    #[test]
    fn a_wrong_field_is_named() {
        for (http, cause) in [
            ("method: GET", "tool 1: it has no `http.url`"),
            ("url: 'ftp://a.example'", "must start with http"),
            ("url: '{{site}}/a'", "choose the host"),
            ("url: 'https://a.example{{path}}'", "choose the host"),
            ("url: 'https://{{name}}.com/'", "choose the host"),
            ("url: 'https://a.example', method: FETCH", "`http.method`"),
            ("url: 'https://a.example', timeout: -1", "`http.timeout`"),
            ("url: 'https://a.example', query: a=b", "`http.query`"),
            ("url: 'https://a.example', headers: {'a b': c}", "header's name"),
        ] {
            let why = with_http(http).unwrap_err();
            assert!(why.contains(cause), "{http}: {why}");
        }
    }

    #[test]
    fn misspellings_get_a_warning() {
        let manifest = with_http("url: 'https://{{lang}}.wiki.example/', header: {}").unwrap();
        let warnings = [
            "tool `t`: unknown key `header`; did you mean `headers`?",
            "tool `t`: `lang` is not among its `parameters`",
        ];
        assert_eq!(manifest.warnings, warnings);
    }
}
