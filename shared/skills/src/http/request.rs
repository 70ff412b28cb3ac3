//! From an endpoint and a call's arguments to a request, with each argument escaped for its place.

use percent_encoding::{CONTROLS, utf8_percent_encode};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};
use url::Url;
use xclaw_core::settings::Variables;

use super::Endpoint;
use super::template::{Piece, pieces};
use crate::fetch::{RESERVED, Request};
use crate::yaml;

/// Under a country's domain, as in `com.cn`, anyone may register a name below these.
const REGISTRIES: [&str; 8] = ["com", "net", "org", "gov", "edu", "ac", "co", "idv"];

pub(super) fn authority(url: &str) -> &str {
    let rest = url.split_once("://").filter(|it| !it.0.contains('/')).map_or(url, |it| it.1);
    rest.split(['/', '?', '#']).next().unwrap_or_default()
}

/// The model may pick a subdomain, but never the site that gets the skill's keys.
pub(super) fn check_url(url: &str) -> Result<(), String> {
    let fixed = authority(url).rsplit_once("}}").map(|(_, end)| end);
    if fixed.is_some_and(|end| !names_a_site(end)) {
        return Err("`http.url` lets an argument choose the host; put a / before it".into());
    }
    let start = url.to_ascii_lowercase();
    match ["http://", "https://", "$"].iter().any(|it| start.starts_with(it)) {
        true => Ok(()),
        false => Err("`http.url` must start with http://, https:// or a variable".into()),
    }
}

/// Whether the text after a host's last argument settles whose host it is.
fn names_a_site(end: &str) -> bool {
    let host = end.rsplit_once(':').map_or(end, |(host, _)| host).to_ascii_lowercase();
    // The first label is the rest of the argument's own.
    match Vec::from_iter(host.trim_end_matches('.').split('.').skip(1))[..] {
        [] | [_] => false,
        [second, top] => top.len() != 2 || !REGISTRIES.contains(&second),
        _ => true,
    }
}

pub(super) struct Filling<'a> {
    pub endpoint: &'a Endpoint,
    pub args: &'a Map<String, Value>,
    pub variables: &'a Variables,
}

impl Filling<'_> {
    /// An error is for the model, and quotes no variable.
    pub(super) fn request(&self) -> Result<Request, String> {
        let Endpoint { method, query, headers, body, .. } = self.endpoint;
        let mut url = self.url()?;
        for (name, value) in self.fields(query) {
            let values = value.as_array().cloned().unwrap_or_else(|| vec![value]);
            url.query_pairs_mut().extend_pairs(values.iter().map(|it| (&name, yaml::text(it))));
        }
        let mut filled = HeaderMap::new();
        for (name, value) in headers.iter().filter(|(_, value)| !self.is_left_out(value)) {
            let value =
                self.text(&yaml::text(value), |it| utf8_percent_encode(it, CONTROLS).collect());
            let header =
                HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let (name, value) = header.ok_or(format!("请求头 {name} 含有不能发送的字符"))?;
            filled.insert(name, value);
        }
        let body =
            (!body.is_null() && method != "GET").then(|| self.json(body).to_string().into_bytes());
        if body.is_some() {
            filled
                .entry(header::CONTENT_TYPE)
                .or_insert(HeaderValue::from_static("application/json"));
        }
        Ok(Request { method: method.parse().unwrap_or_default(), url, headers: filled, body })
    }

    fn url(&self) -> Result<Url, String> {
        let text = self.text(&self.endpoint.url, |it| utf8_percent_encode(it, RESERVED).collect());
        // No escaping keeps `..` from meaning the folder above.
        let climbs = |url: &str| {
            let path = url.split(['?', '#']).next().unwrap_or_default();
            path.split('/').filter(|part| matches!(*part, "." | "..")).count()
        };
        if climbs(&text) > climbs(&self.text(&self.endpoint.url, |_| "x".into())) {
            return Err("用在网址路径里的参数不能是 . 或 ..".into());
        }
        // Where an unset variable leaves `https:///a`, the parser takes the path for the host.
        let url = Url::parse(&text).ok().filter(|_| !authority(&text).is_empty());
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| format!("由 {} 得到的网址无效", self.endpoint.host()))
    }

    fn fields(&self, fields: &Map<String, Value>) -> Map<String, Value> {
        let given = fields.iter().filter(|(_, value)| !self.is_left_out(value));
        given.map(|(name, value)| (name.clone(), self.json(value))).collect()
    }

    fn json(&self, template: &Value) -> Value {
        match template {
            Value::Object(fields) => self.fields(fields).into(),
            Value::Array(items) => {
                items.iter().filter(|it| !self.is_left_out(it)).map(|it| self.json(it)).collect()
            }
            Value::String(text) => match sole_piece(text) {
                Some(Piece::Argument { name, typed: true, .. }) => {
                    self.argument(name).cloned().unwrap_or_default()
                }
                _ => self.text(text, str::to_owned).into(),
            },
            other => other.clone(),
        }
    }

    fn text(&self, template: &str, escape: impl Fn(&str) -> String) -> String {
        let fill = |piece| match piece {
            Piece::Text(text) => String::from(text),
            Piece::Variable(name) => self.variables.get(name).unwrap_or_default().into(),
            Piece::Argument { name, written, .. } => match self.argument(name) {
                Some(value) => escape(&yaml::text(value)),
                None => written.into(),
            },
        };
        pieces(template).map(fill).collect()
    }

    /// Whether `template` is nothing but an optional argument that was not given.
    fn is_left_out(&self, template: &Value) -> bool {
        matches!(template.as_str().and_then(sole_piece),
            Some(Piece::Argument { name, .. }) if self.argument(name).is_some_and(Value::is_null))
    }

    /// Null for a parameter with neither a value nor a default, and `None` for no parameter.
    fn argument(&self, name: &str) -> Option<&Value> {
        self.args
            .get(name)
            .or_else(|| Some(&self.endpoint.parameters["properties"].get(name)?["default"]))
    }
}

fn sole_piece(template: &str) -> Option<Piece<'_>> {
    let mut pieces = pieces(template);
    pieces.next().filter(|_| pieces.next().is_none())
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const TOOL: &str = "
name: t
parameters:
  properties: {x: {}, n: {default: 5}, unit: {}}
http:
  method: POST
  url: https://a.example/v1/{{x}}/end?in={{x}}
  query: {q: '{{x}}', code: 000001, unit: '{{unit}}', tag: [a, '{{n}}']}
  headers: {x-note: 'a {{x}} b', x-unit: '{{unit}}'}
  body: {list: ['{{x}}'], text: '{{n}}', number: '{{n|json}}', unit: '{{unit}}', other: '{{y}}{{unit}}'}
";

    fn request(x: &str) -> Result<Request, String> {
        let endpoint = &Endpoint::read(&yaml::parse(TOOL).unwrap()).unwrap();
        let args = &Map::from_iter([("x".into(), x.into())]);
        Filling { endpoint, args, variables: &Variables::default() }.request()
    }

    #[test]
    fn defaults_fill_in_and_what_has_none_is_left_out() {
        let request = request("a").unwrap();
        let mut query: Vec<_> = request.url.query().unwrap().split('&').collect();
        query.sort();
        assert_eq!(query, ["code=000001", "in=a", "q=a", "tag=5", "tag=a"]);
        assert!(!request.headers.contains_key("x-unit"));
        let body: Value = serde_json::from_slice(&request.body.unwrap()).unwrap();
        assert_eq!(body, json!({"list": ["a"], "text": "5", "number": 5, "other": "{{y}}"}));
    }

    #[test]
    fn an_argument_cannot_climb_the_path() {
        assert!(request("..").unwrap_err().contains(".."));
    }

    #[test]
    fn an_unset_host_is_not_replaced_by_an_argument() {
        let tool = yaml::parse("{name: t, http: {url: 'https://$DESK_HOST/{{x}}'}}").unwrap();
        let endpoint = &Endpoint::read(&tool).unwrap();
        let args = &Map::from_iter([("x".into(), "other.example".into())]);
        let request = Filling { endpoint, args, variables: &Variables::default() }.request();
        assert_eq!(request.unwrap_err(), "由 $DESK_HOST 得到的网址无效");
    }

    #[test]
    fn an_argument_may_choose_only_a_subdomain() {
        for host in ["{{x}}.desk.com.cn", "{{x}}-api.desk.cn:8443", "a.{{x}}.desk.example"] {
            assert_eq!(check_url(&format!("https://{host}/")), Ok(()));
        }
        for host in ["{{x}}.com.cn", "{{x}}desk.COM.hk:443", "{{x}}.co.uk.", "desk.example:{{x}}"] {
            assert!(check_url(&format!("https://{host}/")).is_err(), "{host}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn any_argument_arrives_as_its_own_text(x in r#"([./\\?#&=%+ "茅\r\n]|2e|\$HOME|\{\{n\}\}){1,8}"#) {
            prop_assume!(x != "." && x != "..");
            let Request { url, headers, body, .. } = request(&x).unwrap();
            let path = url.path_segments().unwrap().map(|it| percent_decode_str(it).decode_utf8().unwrap());
            prop_assert_eq!(path.collect::<Vec<_>>(), ["v1", &x, "end"]);
            let carried = url.query_pairs().filter(|(name, value)| ["in", "q"].contains(&&**name) && *value == x);
            prop_assert_eq!((carried.count(), url.query_pairs().count()), (2, 5));
            prop_assert!(headers["x-note"].to_str().is_ok());
            prop_assert_eq!(&serde_json::from_slice::<Value>(&body.unwrap()).unwrap()["list"], &json!([x]));
        }
    }
}
