//! The same set-up, asked for through the web page of a running server.

use std::path::Path;

use serde_json::json;
use tokio::sync::mpsc::Receiver;
use xclaw_app::http::{ModelChoice, SetupError, SetupReply};
use xclaw_app::{Config, diagnosis};
use xclaw_core::Settings;
use xclaw_core::settings::Sources;

use super::config_file::ConfigFile;
use super::{config_text, misdirected_key, model_answers};
use crate::open;

/// Answers the requests that fail, and returns the first that was saved: `running` with the new
/// model. Whatever else has changed in the file waits for the next start.
pub(crate) async fn next_model(
    file: &Path,
    running: &Config,
    requests: &mut Receiver<(ModelChoice, SetupReply)>,
) -> Option<(Config, SetupReply)> {
    loop {
        let (choice, reply) = requests.recv().await?;
        match test_and_save(file, &choice).await {
            Ok(Settings { model, fallback_model, vision_model, redactor, .. }) => {
                let mut config = running.clone();
                let warnings = Vec::new();
                config.settings = Settings {
                    model,
                    fallback_model,
                    vision_model,
                    redactor,
                    warnings,
                    ..running.settings.clone()
                };
                return Some((config, reply));
            }
            Err(error) => drop(reply.send(Err(error))),
        }
    }
}

async fn test_and_save(path: &Path, choice: &ModelChoice) -> Result<Settings, SetupError> {
    let unusable = |error: anyhow::Error| SetupError::File(format!("{error:#}"));
    let file = ConfigFile::read(path).map_err(unusable)?;
    let before = open::config(path).await.map_err(unusable)?.settings;
    let old = &before.model;
    let answers = model_answers(choice, Some(old));

    let environment = Sources::default().with_environment().map_err(|it| unusable(it.into()))?;
    let as_before = [("llm_provider", json!(old.provider.name())), ("model", json!(old.model))];
    let mut changes = answers.iter().filter(|answer| !as_before.contains(answer));
    if let Some((key, _)) = changes.find(|(key, _)| environment.sets(key)) {
        return Err(SetupError::Overridden(format!("XCLAW_{}", key.to_uppercase())));
    }
    let text = config_text::update(&file.text(), &answers);
    let read = async { open::config_of(environment.with_yaml("the new settings", &text)?).await };
    let settings = read.await.map_err(|error| SetupError::Invalid(error.to_string()))?.settings;
    if !settings.model.is_configured() {
        return Err(SetupError::NoKey);
    }
    if let Some(role) = misdirected_key(&before, &settings) {
        return Err(SetupError::Invalid(format!(
            "没有保存：{role}_api_key 会被发往新的接口地址。请先设置 {role}_provider 和 {role}_base_url，或去掉这个 Key。"
        )));
    }
    diagnosis::check_model(&settings.model, &settings.redactor).await.map_err(|error| {
        tracing::warn!(%error, "the new model failed its test");
        SetupError::Model(error)
    })?;
    file.replace(&text).map_err(unusable)?;
    Ok(settings)
}
