//! Which model to ask, and the one table of providers' defaults.

use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

use super::SettingsError;
use super::reader::{Reader, parse_url};
use crate::Secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    DeepSeek,
    Qwen,
    Ollama,
    Anthropic,
    OpenAi,
}

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Messages,
    Chat,
    Responses,
}

struct Row {
    name: &'static str,
    model: &'static str,
    base_url: &'static str,
    key_page: Option<&'static str>,
}

impl Provider {
    /// Those that serve mainland China come first.
    pub const ALL: [Self; 5] =
        [Self::DeepSeek, Self::Qwen, Self::Ollama, Self::Anthropic, Self::OpenAi];

    fn row(self) -> Row {
        match self {
            Self::DeepSeek => Row {
                name: "deepseek",
                model: "deepseek-flash",
                base_url: "https://api.deepseek.com/v1",
                key_page: Some("https://platform.deepseek.com/api_keys"),
            },
            Self::Qwen => Row {
                name: "qwen",
                model: "qwen3.8-flash",
                base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
                key_page: Some("https://bailian.console.aliyun.com/"),
            },
            Self::Ollama => Row {
                name: "ollama",
                model: "qwen3:4b",
                base_url: "http://localhost:11434/v1",
                key_page: None,
            },
            Self::Anthropic => Row {
                name: "anthropic",
                model: "claude-sonnet-5-6",
                base_url: "https://api.anthropic.com",
                key_page: Some("https://platform.claude.com/settings/keys"),
            },
            Self::OpenAi => Row {
                name: "openai",
                model: "gpt-6.1-terra",
                base_url: "https://api.openai.com/v1",
                key_page: Some("https://platform.openai.com/api-keys"),
            },
        }
    }

    /// Its value in `llm_provider`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn default_model(self) -> &'static str {
        self.row().model
    }

    /// Where to get a key, for a provider that needs one.
    pub fn key_page(self) -> Option<&'static str> {
        self.row().key_page
    }

    pub fn serves_mainland_china(self) -> bool {
        !matches!(self, Self::Anthropic | Self::OpenAi)
    }
}

/// Everything needed to call one model.
#[derive(Clone, Debug)]
pub struct ModelSettings {
    pub provider: Provider,
    pub api: Api,
    pub base_url: Url,
    pub api_key: Option<Secret>,
    pub model: String,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    /// The longest wait for the reply's next piece.
    pub timeout: Duration,
    /// `None` leaves thinking to the provider's default.
    pub thinking: Option<bool>,
    /// Merged into every request, over our own fields.
    pub extra_body: Map<String, Value>,
    pub anthropic_version: String,
}

impl ModelSettings {
    /// Whether there is a key, or an endpoint that may not need one.
    pub fn is_configured(&self) -> bool {
        let hosted = Url::parse(self.provider.row().base_url)
            .is_ok_and(|default| default.host() == self.base_url.host());
        self.api_key.is_some() || self.provider.key_page().is_none() || !hosted
    }
}

const APIS: [(&str, Api); 3] =
    [("messages", Api::Messages), ("chat", Api::Chat), ("responses", Api::Responses)];

pub(super) fn read_main(keys: &mut Reader) -> Result<ModelSettings, SettingsError> {
    let providers = Provider::ALL.map(|provider| (provider.name(), provider));
    let provider = keys.choice("llm_provider", &providers)?.unwrap_or(Provider::Anthropic);
    let (base_url, api) = endpoint(keys, provider, "base_url", "llm_api")?;
    Ok(ModelSettings {
        provider,
        api,
        base_url,
        api_key: keys.header_secret("api_key")?,
        model: keys.text("model")?.unwrap_or_else(|| provider.default_model().into()),
        max_tokens: keys.number("max_tokens", 1..=10_000_000)?.unwrap_or(4096),
        temperature: keys.number("temperature", 0.0..=2.0)?,
        timeout: keys.seconds("timeout", 120)?,
        thinking: keys.flag("thinking")?,
        extra_body: keys.object("llm_extra_body")?.unwrap_or_default(),
        anthropic_version: keys.text("anthropic_version")?.unwrap_or_else(|| "2023-06-01".into()),
    })
}

/// The model whose keys start with `role`, if one is set. What they leave out comes from `main`.
pub(super) fn read_other(
    keys: &mut Reader,
    main: &ModelSettings,
    role: &str,
) -> Result<Option<ModelSettings>, SettingsError> {
    let [provider_key, model_key, url_key, secret_key, api_format_key] =
        ["provider", "model", "base_url", "api_key", "llm_api"].map(|key| format!("{role}_{key}"));
    let providers = Provider::ALL.map(|provider| (provider.name(), provider));
    let other = keys.choice(&provider_key, &providers)?;
    let model = keys.text(&model_key)?;
    let own_url = keys.url(&url_key)?.is_some();
    let api_key = keys.header_secret(&secret_key)?;
    let api = keys.choice(&api_format_key, &APIS)?;
    if other.is_none() && model.is_none() {
        if own_url || api_key.is_some() || api.is_some() {
            keys.warn(format!("there is no {role} until `{model_key}` or `{provider_key}` is set"));
        }
        return Ok(None);
    }
    let provider = other.unwrap_or(main.provider);
    let model = model.unwrap_or_else(|| provider.default_model().into());
    // The main key goes to the main endpoint and nowhere else.
    let second = if provider == main.provider && !own_url {
        let api_key = api_key.or_else(|| main.api_key.clone());
        ModelSettings { model, api_key, api: api.unwrap_or(main.api), ..main.clone() }
    } else {
        let (base_url, api) = endpoint(keys, provider, &url_key, &api_format_key)?;
        let (temperature, thinking, extra_body) = (None, None, Map::new());
        ModelSettings {
            provider,
            api,
            base_url,
            api_key,
            model,
            temperature,
            thinking,
            extra_body,
            ..main.clone()
        }
    };
    if !second.is_configured() && main.is_configured() {
        let named_by = if other.is_some() { &provider_key } else { &model_key };
        return Err(keys.bad(named_by, format!("it needs `{secret_key}`")));
    }
    Ok(Some(second))
}

fn endpoint(
    keys: &mut Reader,
    provider: Provider,
    url_key: &str,
    api_key: &str,
) -> Result<(Url, Api), SettingsError> {
    let own = keys.url(url_key)?;
    let usual = match provider {
        Provider::Anthropic => Api::Messages,
        // Another host is a gateway, and those speak Chat Completions.
        Provider::OpenAi if own.is_none() => Api::Responses,
        _ => Api::Chat,
    };
    let url = match own {
        Some(url) => url,
        None => parse_url(provider.row().base_url).map_err(|why| keys.bad(url_key, why))?,
    };
    Ok((url, keys.choice(api_key, &APIS)?.unwrap_or(usual)))
}
