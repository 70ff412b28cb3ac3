//! Asking each model for a word.

use bytes::Bytes;
use futures::future::join_all;
use xclaw_core::Settings;
use xclaw_core::settings::{ModelSettings, Provider};
use xclaw_llm::{ErrorKind, Image};

use super::{Depth, Finding, Grade, UNANSWERED};
use crate::diagnosis::{ask_model, describe};

/// A grey square of 64 pixels a side: some providers refuse a smaller one.
const PICTURE: &[u8] = include_bytes!("square.png");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Main,
    Fallback,
    Vision,
    Analysts,
}

impl Role {
    fn subject(self) -> &'static str {
        match self {
            Self::Main => "model",
            Self::Fallback => "fallback",
            Self::Vision => "vision",
            Self::Analysts => "analysts",
        }
    }

    /// This model's setting for the main model's `key`.
    fn setting(self, key: &str) -> String {
        match (self, key) {
            (Self::Fallback | Self::Vision, "llm_provider") => self.setting("provider"),
            (Self::Fallback | Self::Vision, _) => format!("`{}_{key}`", self.subject()),
            (Self::Analysts, "model") => "`agent_model`".into(),
            (Self::Main | Self::Analysts, _) => format!("`{key}`"),
        }
    }

    fn advice(self, kind: ErrorKind) -> String {
        let [provider, key, model, url] =
            ["llm_provider", "api_key", "model", "base_url"].map(|key| self.setting(key));
        match kind {
            ErrorKind::BadKey => format!("set {key} to a valid key of this provider's"),
            ErrorKind::NoBalance => "top up the account, or raise its spending limit".into(),
            ErrorKind::RegionRefused => format!(
                "the provider does not serve this region: set {provider} to deepseek or qwen, or \
                 run in a region that it serves"
            ),
            ErrorKind::UnknownModel => format!("set {model} to one that this account can use"),
            ErrorKind::RateLimited => {
                "try again, and if it lasts raise the account's limits".into()
            }
            ErrorKind::Timeout | ErrorKind::Unavailable => {
                format!("check {url}, the provider's status, and that this network can reach it")
            }
            _ if self == Self::Vision => format!("set {model} to one that takes images"),
            _ => format!("check {model}, {url}, `max_tokens` and `llm_extra_body`"),
        }
    }
}

pub(super) async fn all(settings: &Settings, depth: Depth) -> Vec<Finding> {
    let main = &settings.model;
    if !main.is_configured() {
        let grade = if depth.is_online() { Grade::Fail } else { Grade::Warn };
        let text = "none is configured; run `xclaw setup`, or set `api_key`";
        return vec![Finding::new(grade, "model", text)];
    }
    let analysts = settings.research.model.clone().filter(|model| *model != main.model);
    let analysts = analysts.map(|model| ModelSettings { model, ..main.clone() });
    let mut models = vec![(Role::Main, main)];
    models.extend(settings.fallback_model.as_ref().map(|model| (Role::Fallback, model)));
    models.extend(settings.vision_model.as_ref().map(|model| (Role::Vision, model)));
    models.extend(analysts.as_ref().map(|model| (Role::Analysts, model)));

    let mut checks = Vec::new();
    for (role, model) in &models {
        checks.push(one(*role, model, settings, depth));
    }
    let mut findings = join_all(checks).await;
    if models.iter().any(|(_, model)| model.provider == Provider::Ollama) {
        let text = "Ollama silently drops what does not fit its context, 4k by default";
        let advice = "raise OLLAMA_CONTEXT_LENGTH, and keep `max_context_tokens` below it";
        findings.push(Finding::new(Grade::Warn, "model", text).advising(advice));
    }
    findings
}

async fn one(role: Role, model: &ModelSettings, settings: &Settings, depth: Depth) -> Finding {
    let found = |grade, text: &str| {
        Finding::new(grade, role.subject(), format!("{} {text}", describe(model)))
    };
    if !depth.is_online() {
        return found(Grade::Ok, "is configured");
    }
    let image = (role == Role::Vision).then(|| Image {
        id: "square".into(),
        media_type: "image/png".into(),
        size: PICTURE.len(),
        content: Bytes::from_static(PICTURE),
    });
    match depth.within(ask_model(model, &settings.redactor, image)).await {
        Some(Ok(())) => found(Grade::Ok, "answered"),
        Some(Err(error)) => {
            found(Grade::Fail, &format!("failed: {error}")).advising(role.advice(error.kind))
        }
        None => found(Grade::Fail, UNANSWERED).advising(role.advice(ErrorKind::Timeout)),
    }
}
