//! Settings: where they come from, what they mean and what is wrong with them.
//!
//! `docs/settings.md` describes every key.

mod commissions;
mod dotenv;
mod inactive;
mod market;
mod model;
mod reader;
mod research;
mod shell;
mod sources;
#[cfg(test)]
mod tests;
mod variables;
mod yaml;

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use jiff::tz::TimeZone;
use serde_json::{Map, Value};
use tracing::Level;

pub use commissions::Commissions;
pub use market::{BriefSetting, MarketSettings, QuoteSource};
pub use model::{Api, ModelSettings, Provider};
pub use reader::Reader;
pub use research::{AnalysisMode, ResearchSettings};
pub use shell::ShellSettings;
pub use sources::Sources;
pub use variables::Variables;

use crate::text::BadName;
use crate::{Namespace, OwnerId, Principal, Redactor, Secret};

/// A setting that stops the start. The message never quotes a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot read {file}: {why}")]
    File { file: String, why: String },
    #[error("bad value for `{key}` in {origin}: {why}")]
    Value { key: String, origin: String, why: String },
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub model: ModelSettings,
    /// Asked when `model` fails.
    pub fallback_model: Option<ModelSettings>,
    /// Describes images for `model`, which then never gets one.
    pub vision_model: Option<ModelSettings>,
    pub agent: AgentSettings,
    pub web: WebSettings,
    pub storage: StorageSettings,
    pub market: MarketSettings,
    pub commissions: Commissions,
    pub research: ResearchSettings,
    pub shell: ShellSettings,
    pub enabled_skills: Vec<String>,
    pub variables: Variables,
    pub timezone: TimeZone,
    pub log_level: Level,
    /// Keys of the Python XClaw that `/api/config` reports although nothing here acts on them.
    pub reported: Map<String, Value>,
    /// Knows every secret that was set.
    pub redactor: Redactor,
    /// Things to tell the operator that need not stop the start.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct AgentSettings {
    pub max_tool_iterations: u32,
    pub turn_timeout: Duration,
    pub turn_token_budget: u64,
    pub daily_token_budget: Option<u64>,
    pub total_daily_token_budget: Option<u64>,
    pub max_session_messages: usize,
    pub compact_keep_recent: usize,
    pub max_context_tokens: u64,
    pub memory_token_budget: u64,
}

#[derive(Clone, Debug)]
pub struct WebSettings {
    pub enabled: bool,
    pub host: String,
    pub port: u16,
    pub auth_token: Option<Secret>,
    pub allow_unauthenticated: bool,
    pub multi_user_mode: bool,
    pub user_tokens: Vec<Secret>,
    pub rate_limit_per_minute: Option<u32>,
    pub trusted_proxies: Vec<IpNet>,
    pub max_history_messages: usize,
}

#[derive(Clone, Debug)]
pub struct StorageSettings {
    pub data_dir: PathBuf,
    /// Set when `store` is `dynamodb`.
    pub aws: Option<AwsStorage>,
}

#[derive(Clone, Debug, Default)]
pub struct AwsStorage {
    pub table: String,
    pub queue_url: Option<String>,
    pub push_queue_url: Option<String>,
    pub dead_letter_queue_url: Option<String>,
    pub bucket: Option<String>,
    pub schedule_group: Option<String>,
    pub scheduler_role_arn: Option<String>,
    /// A function's name completes it.
    pub function_arn_prefix: Option<String>,
    pub failed_firings_arn: Option<String>,
}

impl Settings {
    pub fn read(sources: &Sources) -> Result<Self, SettingsError> {
        Self::read_core(&mut Reader::new(sources))
    }

    /// Also lets `more` read the keys that another crate owns, which are then known, and whose
    /// secrets are redacted.
    pub fn read_with<T>(
        sources: &Sources,
        more: impl FnOnce(&mut Reader) -> Result<T, SettingsError>,
    ) -> Result<(Self, T), SettingsError> {
        let mut keys = Reader::new(sources);
        let mut settings = Self::read_core(&mut keys)?;
        let more = more(&mut keys)?;
        (settings.redactor, settings.warnings) = (keys.redactor(), keys.warnings());
        Ok((settings, more))
    }

    fn read_core(keys: &mut Reader) -> Result<Self, SettingsError> {
        let model = model::read_main(keys)?;
        let levels = [
            ("error", Level::ERROR),
            ("warn", Level::WARN),
            ("info", Level::INFO),
            ("debug", Level::DEBUG),
        ];
        let zone = |name: &str| {
            TimeZone::get(name).map_err(|_| "expected an IANA zone such as Asia/Shanghai".into())
        };
        keys.text(Sources::SSM_PATH)?;
        Ok(Self {
            fallback_model: model::read_other(keys, &model, "fallback")?,
            vision_model: model::read_other(keys, &model, "vision")?,
            model,
            agent: AgentSettings::read(keys)?,
            web: WebSettings::read(keys)?,
            storage: StorageSettings::read(keys)?,
            market: MarketSettings::read(keys)?,
            commissions: Commissions::read(keys)?,
            research: ResearchSettings::read(keys)?,
            shell: ShellSettings::read(keys)?,
            enabled_skills: keys.list("enabled_skills")?.unwrap_or_else(|| vec!["all".into()]),
            variables: Variables::read(keys)?,
            timezone: keys.parsed_or("timezone", "Asia/Shanghai", zone)?,
            log_level: keys.choice("log_level", &levels)?.unwrap_or(Level::INFO),
            reported: inactive::read(keys)?,
            redactor: keys.redactor(),
            warnings: keys.warnings(),
        })
    }
}

impl AgentSettings {
    fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let max_session_messages = keys.number("max_session_messages", 2..=10_000)?.unwrap_or(40);
        let compact_keep_recent = match keys.number("compact_keep_recent", 0..=10_000)? {
            Some(kept) if kept >= max_session_messages => {
                let why = format!("it must be below max_session_messages ({max_session_messages})");
                return Err(keys.bad("compact_keep_recent", why));
            }
            Some(kept) => kept,
            None => (max_session_messages / 2).min(20),
        };
        let mut cap = |key, default| {
            let tokens = keys.number(key, 0..=1 << 50)?.unwrap_or(default);
            Ok((tokens > 0).then_some(tokens))
        };
        Ok(Self {
            daily_token_budget: cap("daily_token_budget", 5_000_000)?,
            total_daily_token_budget: cap("total_daily_token_budget", 0)?,
            turn_token_budget: keys.number("turn_token_budget", 1..=1 << 50)?.unwrap_or(500_000),
            max_tool_iterations: keys.number("max_tool_iterations", 1..=1000)?.unwrap_or(50),
            turn_timeout: keys.seconds("turn_timeout", 600)?,
            max_session_messages,
            compact_keep_recent,
            max_context_tokens: keys
                .number("max_context_tokens", 1000..=1 << 30)?
                .unwrap_or(60_000),
            memory_token_budget: keys.number("memory_token_budget", 0..=1 << 32)?.unwrap_or(1500),
        })
    }
}

impl WebSettings {
    /// What starts `caller`'s chat ids. There is none outside multi-user mode, or without a token.
    pub fn namespace_of(&self, caller: &Principal) -> Option<Namespace> {
        let of_administrator = || Some(Namespace::of_token(self.auth_token.as_ref()?.expose()));
        self.multi_user_mode.then(|| caller.namespace().or_else(of_administrator)).flatten()
    }

    /// The `chat_id` that replies carry.
    pub fn chat_id(&self, owner: &OwnerId) -> String {
        if let Some(chat_id) = owner.mini_program_chat() {
            return chat_id.into();
        }
        let namespace = self.namespace_of(owner.principal());
        namespace.map_or_else(|| owner.id().to_owned(), |namespace| namespace.qualify(owner.id()))
    }

    /// The owner that `caller` means by `chat_id`, which may be one that a reply carried.
    pub fn owner(&self, caller: &Principal, chat_id: &str) -> Result<OwnerId, BadName> {
        let id = match Namespace::split(chat_id) {
            Some((namespace, id)) if Some(&namespace) == self.namespace_of(caller).as_ref() => id,
            _ => chat_id,
        };
        // The Python XClaw's mini-programs send the administrator's token, and name their user.
        let user = OwnerId::of_mini_program_chat(id).filter(|_| caller.has_administrators_data());
        user.unwrap_or_else(|| caller.owner(id))
    }

    fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let network = |text: &String| {
            text.parse::<IpNet>()
                .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
                .map_err(|_| format!("{text:?} is not an address or a range such as 10.0.0.0/8"))
        };
        let proxies = keys.list("trusted_proxies")?.unwrap_or_default();
        let proxies = proxies.iter().map(network).collect::<Result<_, _>>();
        let rate = keys.number("rate_limit_per_minute", 0..=u32::MAX)?.unwrap_or(20);
        let multi_user_mode = keys.flag("multi_user_mode")?.unwrap_or(false);
        let user_tokens = keys.secrets("user_tokens")?;
        if !multi_user_mode && !user_tokens.is_empty() {
            keys.warn("`user_tokens` are refused until `multi_user_mode` is true".into());
        }
        Ok(Self {
            multi_user_mode,
            user_tokens,
            enabled: keys.flag("web_enabled")?.unwrap_or(true),
            host: keys.text("web_host")?.unwrap_or_else(|| "127.0.0.1".into()),
            port: keys.number("web_port", 0..=u16::MAX)?.unwrap_or(8080),
            auth_token: keys.header_secret("web_auth_token")?,
            allow_unauthenticated: keys.flag("allow_unauthenticated")?.unwrap_or(false),
            rate_limit_per_minute: (rate > 0).then_some(rate),
            trusted_proxies: proxies.map_err(|why| keys.bad("trusted_proxies", why))?,
            max_history_messages: keys.number("max_history_messages", 1..=100_000)?.unwrap_or(50),
        })
    }
}

impl StorageSettings {
    /// The value of `store`.
    pub fn name(&self) -> &'static str {
        if self.aws.is_some() { "dynamodb" } else { "sqlite" }
    }

    fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let aws = AwsStorage {
            table: keys.text("dynamodb_table")?.unwrap_or_else(|| "xclaw".into()),
            queue_url: keys.url("queue_url")?.map(String::from),
            dead_letter_queue_url: keys.url("dead_letter_queue_url")?.map(String::from),
            push_queue_url: keys.url("push_queue_url")?.map(String::from),
            bucket: keys.text("s3_bucket")?,
            schedule_group: keys.text("schedule_group")?,
            scheduler_role_arn: keys.text("scheduler_role_arn")?,
            function_arn_prefix: keys.text("function_arn_prefix")?,
            failed_firings_arn: keys.text("failed_firings_arn")?,
        };
        let on_aws = keys.choice("store", &[("sqlite", false), ("dynamodb", true)])?;
        let data_dir = keys.path("data_dir")?.unwrap_or_else(|| "./xclaw.data".into());
        Ok(Self { data_dir, aws: (on_aws == Some(true)).then_some(aws) })
    }
}

fn folder(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
