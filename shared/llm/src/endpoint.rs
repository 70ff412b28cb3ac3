//! Where one model is asked, and which of its provider's habits apply.

use url::Url;
use xclaw_core::settings::{Api, ModelSettings, Provider};
use xclaw_core::text::split_at_char;

use crate::Request;

const CACHE_KEY_CHARS: usize = 64;

pub(crate) struct Endpoint {
    pub settings: ModelSettings,
    pub url: Url,
    pub dialect: Dialect,
    /// See [`Reasoning::origin`](crate::Reasoning::origin).
    pub origin: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    OpenAi,
    DeepSeek,
    Qwen,
    Ollama,
    Other,
}

impl Endpoint {
    pub(crate) fn new(settings: ModelSettings) -> Self {
        let format = match settings.api {
            Api::Messages => "messages",
            Api::Chat => "chat",
            Api::Responses => "responses",
        };
        Self {
            url: url(&settings.base_url, settings.api),
            dialect: dialect(&settings),
            origin: format!("{format}/{}/{}", settings.provider.name(), settings.model),
            settings,
        }
    }

    pub(crate) fn prompt_cache_key<'a>(&self, request: Request<'a>) -> Option<&'a str> {
        let key = request.cache_key.filter(|_| self.dialect == Dialect::OpenAi)?;
        Some(split_at_char(key, CACHE_KEY_CHARS).0)
    }
}

/// `openai` with a `base_url` is how most people reach every other compatible service.
fn dialect(ModelSettings { provider, base_url, model, .. }: &ModelSettings) -> Dialect {
    let host = base_url.host_str().unwrap_or_default();
    let named = |families: &[&str]| families.iter().any(|family| model.starts_with(family));
    match provider {
        Provider::DeepSeek => Dialect::DeepSeek,
        Provider::Qwen => Dialect::Qwen,
        Provider::Ollama => Dialect::Ollama,
        Provider::Anthropic => Dialect::Other,
        Provider::OpenAi if host.ends_with(".aliyuncs.com") => Dialect::Qwen,
        Provider::OpenAi if named(&["deepseek"]) => Dialect::DeepSeek,
        Provider::OpenAi if host == "api.openai.com" || named(&["gpt-5", "gpt-6", "o3", "o4"]) => {
            Dialect::OpenAi
        }
        Provider::OpenAi => Dialect::Other,
    }
}

fn route(api: Api) -> &'static str {
    match api {
        Api::Messages => "/messages",
        Api::Chat => "/chat/completions",
        Api::Responses => "/responses",
    }
}

fn url(base: &Url, api: Api) -> Url {
    let path = base.path().trim_end_matches('/');
    let apis = [Api::Messages, Api::Chat, Api::Responses];
    let given = apis.into_iter().find_map(|api| path.strip_suffix(route(api)));
    let root = match (given, api) {
        (Some(root), _) => root.to_owned(),
        (None, Api::Messages) => match path.strip_suffix("/v1").unwrap_or(path) {
            "" if base.host_str() == Some("api.deepseek.com") => "/anthropic/v1".into(),
            root => format!("{root}/v1"),
        },
        (None, _) if matches!(path, "" | "/compatible-mode") => format!("{path}/v1"),
        // Gateways have paths of their own, such as `/api/paas/v4`.
        (None, _) => path.into(),
    };
    let mut url = base.clone();
    url.set_path(&format!("{root}{}", route(api)));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_be_written_in_any_usual_way() {
        let resolved = |base: &str, api| url(&base.parse().unwrap(), api).to_string();
        for (api, route) in [
            (Api::Messages, "messages"),
            (Api::Chat, "chat/completions"),
            (Api::Responses, "responses"),
        ] {
            for path in ["", "/", "/v1", "/v1/", "/v1/messages", "/v1/chat/completions/"] {
                let base = format!("https://llm.test{path}");
                assert_eq!(resolved(&base, api), format!("https://llm.test/v1/{route}"));
            }
        }
        for (base, api, path) in [
            ("https://llm.test/api/v4?v=2", Api::Chat, ".test/api/v4/chat/completions?v=2"),
            ("https://llm.test/chat/completions", Api::Chat, ".test/chat/completions"),
            ("https://llm.test/compatible-mode", Api::Chat, "-mode/v1/chat/completions"),
            ("https://llm.test/anthropic", Api::Messages, ".test/anthropic/v1/messages"),
            ("https://api.deepseek.com/v1", Api::Messages, ".com/anthropic/v1/messages"),
        ] {
            assert!(resolved(base, api).ends_with(path), "{}", resolved(base, api));
        }
    }
}
