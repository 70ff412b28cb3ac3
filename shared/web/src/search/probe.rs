//! Trying each search provider, for `xclaw doctor`.

use xclaw_core::http::Http;

use super::{Engine, Provider};
use crate::WebToolSettings;
use crate::service::Fault;

pub struct SearchProbe(Engine);

impl SearchProbe {
    /// One for each provider that `web_search` may ask.
    pub fn all(settings: &WebToolSettings) -> Vec<Self> {
        settings.engines.iter().cloned().map(Self).collect()
    }

    pub fn name(&self) -> &'static str {
        self.0.provider.name()
    }

    pub fn is_default(&self) -> bool {
        self.0.provider == Provider::DuckDuckGo
    }

    /// Makes one search, which a provider may bill.
    pub async fn run(&self) -> Result<(), String> {
        self.0.search(&Http::default(), "上证指数", 1).await.map(drop).map_err(
            |fault| match fault {
                Fault::Http(error) => format!("cannot be reached: {error}"),
                Fault::Status(status) => format!("answered with status {status}"),
                Fault::Unreadable => "sent a reply in an unknown format".into(),
                Fault::Other(_) => "turned the search down".into(),
            },
        )
    }

    /// What to do when it fails.
    pub fn advice(&self) -> String {
        let name = self.name();
        match self.0.provider {
            Provider::Bocha | Provider::Tavily | Provider::Serper => format!(
                "check `{name}_api_key`, the account's balance, and that this network can reach `{name}_base_url`"
            ),
            Provider::Searxng => {
                "check `searxng_base_url`, that its search.formats has json, and that its engines answer".into()
            }
            Provider::DuckDuckGo => {
                "it is blocked in mainland China and turns many servers away: set `bocha_api_key`, `tavily_api_key` or `serper_api_key`".into()
            }
        }
    }
}
