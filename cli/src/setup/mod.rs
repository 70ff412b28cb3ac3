//! `xclaw setup`: asks for a provider, a key, a model and a port, tests them and saves them.

mod config_file;
mod config_text;
pub(crate) mod page;

use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use xclaw_app::http::ModelChoice;
use xclaw_app::{Config, diagnosis};
use xclaw_core::settings::{ModelSettings, Provider, Sources};
use xclaw_core::{Secret, Settings};

use self::config_file::ConfigFile;
use crate::args::Setup;
use crate::output;

pub(crate) async fn run(config: &Path, options: Setup) -> Result<ExitCode> {
    let name = config.display().to_string();
    let file = ConfigFile::read(config)?;
    if file.exists() && !confirm(&format!("{name} exists. Change its model and port?"))? {
        bail!("{name} was left as it is");
    }
    let old_text = file.text();
    let read = |sources: Sources, text: &str| {
        Config::read(&sources.with_yaml(&name, text)?).map(|config| config.settings)
    };
    let old = read(Sources::default(), &old_text).ok().filter(|_| file.exists());

    let answers = interview(old.as_ref(), options.base_url)?;
    let given = || Sources::default().with_values("your answers", answers.clone());
    Settings::read(&given())?;
    let mut new_text = config_text::update(&old_text, &answers);
    if let Err(error) = read(Sources::default(), &new_text) {
        eprintln!("The rest of the old file is not carried over: {error}");
        new_text = config_text::update("", &answers);
    }

    let settings = read(given().with_environment()?, &new_text)?;
    let before = read(Sources::default().with_environment()?, &old_text).ok();
    if let Some(role) = before.and_then(|before| misdirected_key(&before, &settings)) {
        bail!(
            "nothing was written: `{role}_api_key` would go to the new endpoint. \
             Set `{role}_provider` and `{role}_base_url`, or remove the key"
        );
    }
    if !settings.model.is_configured() {
        eprintln!(
            "There is no key, so only quick commands and tools will work until `api_key` is set."
        );
    } else if !options.no_test {
        eprintln!("Testing {}…", settings.model.model);
        match diagnosis::check_model(&settings.model, &settings.redactor).await {
            Ok(()) => eprintln!("The model answered."),
            Err(error) => {
                eprintln!(
                    "The test failed: {}\n{}",
                    output::inert(&error.to_string()),
                    error.user_message()
                );
                if !confirm("Save these settings anyway?")? {
                    bail!("nothing was written");
                }
            }
        }
    }

    if let Some(backup) = file.replace(&new_text)? {
        eprintln!("The old file is kept as {}.", backup.display());
    }
    let environment = Sources::default().with_environment()?;
    for (key, _) in answers.iter().filter(|(key, _)| environment.sets(key)) {
        eprintln!("Note: XCLAW_{} is set, and beats the file.", key.to_uppercase());
    }
    output::line(&format!("Wrote {name}. Next: xclaw start"))?;
    Ok(ExitCode::SUCCESS)
}

/// The settings to write. Null removes one.
fn interview(
    old: Option<&Settings>,
    base_url: Option<String>,
) -> Result<Vec<(&'static str, Value)>> {
    let provider = choose_provider()?;
    let same = old.map(|old| &old.model).filter(|old| old.provider == provider);

    let kept_key = same.and_then(|old| old.api_key.as_ref()).filter(|_| base_url.is_none());
    let key = match provider.key_page() {
        Some(page) => {
            eprintln!("Get a key at {page}");
            ask_secret(if kept_key.is_some() {
                "API key (Enter keeps the present one)"
            } else {
                "API key"
            })?
        }
        None => ask_secret("API key (Ollama needs none; press Enter)")?,
    };
    let model = Some(ask("Model", same.map_or(provider.default_model(), |old| &old.model))?);
    let api_key = (!key.is_empty()).then(|| Secret::new(key));
    let mut answers = model_answers(&ModelChoice { provider, api_key, model, base_url }, same);
    let port = old.map_or(8080, |old| old.web.port).to_string();
    let port: u16 = ask_until("Port", &port, "a number up to 65535", |answer| answer.parse().ok())?;
    answers.push(("web_port", json!(port)));
    Ok(answers)
}

/// The settings that turn the `old` model into the chosen one.
fn model_answers(choice: &ModelChoice, old: Option<&ModelSettings>) -> Vec<(&'static str, Value)> {
    let ModelChoice { provider, api_key, model, base_url } = choice;
    let same = old.filter(|old| old.provider == *provider);
    // A key must not be sent to an endpoint that it was not given for.
    let moves = base_url.is_some() || same.is_none();
    let mut answers = vec![("llm_provider", json!(provider.name()))];
    if api_key.is_some() || moves {
        answers.push(("api_key", json!(api_key.as_ref().map_or("", Secret::expose))));
    }
    let usual = same.map_or(provider.default_model(), |old| &old.model);
    answers.push(("model", json!(model.as_deref().unwrap_or(usual))));
    if moves {
        answers.push(("base_url", json!(base_url)));
    }
    if same.is_none() {
        answers.push(("llm_api", Value::Null));
    }
    answers
}

/// The role of a second model that follows the main one to a new endpoint, with a key of its own.
fn misdirected_key(old: &Settings, new: &Settings) -> Option<&'static str> {
    let key = |model: &ModelSettings| model.api_key.as_ref().map(|it| it.expose().to_owned());
    let roles = [
        ("fallback", &old.fallback_model, &new.fallback_model),
        ("vision", &old.vision_model, &new.vision_model),
    ];
    roles.into_iter().find_map(|(role, before, after)| {
        let (before, after) = (before.as_ref()?, after.as_ref()?);
        (before.base_url != after.base_url && key(after) != key(&new.model)).then_some(role)
    })
}

fn choose_provider() -> Result<Provider> {
    eprintln!("Model providers:");
    for (provider, number) in Provider::ALL.into_iter().zip(1..) {
        let note = match (provider.serves_mainland_china(), provider.key_page()) {
            (false, _) => "refuses requests from mainland China and Hong Kong",
            (true, Some(_)) => "works in mainland China",
            (true, None) => "runs on your own machine",
        };
        eprintln!("  {number}. {:<10} {note}", provider.name());
    }
    ask_until("Provider", Provider::ALL[0].name(), "a number or name from the list", |answer| {
        let by_number = answer
            .parse::<usize>()
            .ok()
            .and_then(|n| Provider::ALL.get(n.checked_sub(1)?).copied());
        by_number
            .or_else(|| Provider::ALL.into_iter().find(|p| p.name().eq_ignore_ascii_case(answer)))
    })
}

/// At a terminal a wrong answer is asked for again. In a pipe that would misread every later line.
fn ask_until<T>(
    question: &str,
    default: &str,
    wanted: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<T> {
    loop {
        match parse(&ask(question, default)?) {
            Some(value) => return Ok(value),
            None if stdin().is_terminal() => eprintln!("Please give {wanted}."),
            None => bail!("{question}: expected {wanted}"),
        }
    }
}

fn confirm(question: &str) -> Result<bool> {
    eprint!("{question} [y/N]: ");
    Ok(matches!(read_line()?.unwrap_or_default().to_lowercase().as_str(), "y" | "yes" | "是"))
}

fn ask(question: &str, default: &str) -> Result<String> {
    eprint!("{question} [{default}]: ");
    let answer = read_line()?.context("the input ended before every question was answered")?;
    Ok(if answer.is_empty() { default.to_owned() } else { answer })
}

fn ask_secret(question: &str) -> Result<String> {
    if stdin().is_terminal() && std::io::stderr().is_terminal() {
        let typed = dialoguer::Password::new()
            .with_prompt(question)
            .allow_empty_password(true)
            .interact()?;
        return Ok(typed.trim().to_owned());
    }
    eprint!("{question}: ");
    Ok(read_line()?.unwrap_or_default())
}

fn read_line() -> Result<Option<String>> {
    let line = stdin().lines().next().transpose()?;
    if !stdin().is_terminal() {
        eprintln!();
    }
    Ok(line.map(|line| line.trim().to_owned()))
}
