//! `xclaw pack`: what `infra/deploy` carries over from this machine to the Lambdas.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use xclaw_app::{App, Config};
use xclaw_core::settings::Sources;
use xclaw_core::{Settings, SystemClock};
use xclaw_skills::Summary;

use crate::output;

/// They have no meaning on Lambda, or no safe one.
const LOCAL_ONLY: [&str; 5] =
    ["allow_unauthenticated", "bash_enabled", "market_data_dir", "shell_programs", "shell_strict"];
/// The stack decides these, and nobody expects otherwise.
const OF_THE_STACK: [&str; 14] = [
    "data_dir",
    "dead_letter_queue_url",
    "dynamodb_table",
    "failed_firings_arn",
    "function_arn_prefix",
    "push_queue_url",
    "queue_url",
    "s3_bucket",
    "schedule_group",
    "scheduler_role_arn",
    "ssm_path",
    "store",
    "web_host",
    "web_port",
];
/// These travel as files.
const PACKED: [&str; 4] = ["agent_strategy_dir", "persona", "persona_file", "skills_dir"];
/// The template's parameters set `NAME_enabled` for these.
const SWITCHES: [&str; 6] = ["dingtalk", "feishu", "mcp_server", "qq", "wechat_mp", "wecom"];

type Values = BTreeMap<String, String>;

/// Makes no request, and does not read SSM.
pub(crate) async fn run(file: &Path, folder: &Path) -> Result<ExitCode> {
    ensure!(
        !std::io::stdout().is_terminal(),
        "this prints your secrets, for infra/deploy to read, and so not to a terminal"
    );
    fs::create_dir(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let sources = Sources::standard(file)?;
    let (config, given) = (Config::read(&sources)?, Config::given(&sources)?);
    let settings = config.settings.clone();
    let sockets = config.channels.enabled().iter().filter(|channel| channel.uses_socket());
    let sockets: Vec<_> = sockets.map(|channel| channel.name()).collect();
    let mut warnings = settings.warnings.clone();

    let skills = pack_skills(config, &folder.join("skills")).await?;
    let strategies = pack_strategies(&settings, &folder.join("strategies"), &mut warnings)?;
    let has_persona = pack_persona(&sources, &folder.join("persona.md"))?;
    // A function reads this file in its working directory, so the files and the settings that name
    // them arrive together, and are rolled back together.
    let naming = [
        (folder.join("skills").exists(), "skills_dir: skills\n"),
        (!strategies.is_empty(), "agent_strategy_dir: strategies\n"),
        (has_persona, "persona_file: persona.md\n"),
    ];
    let naming: String = naming.iter().filter(|(there, _)| *there).map(|(_, line)| *line).collect();
    if !naming.is_empty() {
        fs::write(folder.join(Sources::DEFAULT_FILE), naming)?;
    }

    let mut carried = given.clone();
    carried.retain(|key, _| ![&OF_THE_STACK[..], &PACKED[..]].concat().contains(&key.as_str()));
    let is_local = |key: &String| LOCAL_ONLY.contains(&key.as_str());
    let local_only: Vec<_> = given.keys().filter(|key| is_local(key)).collect();
    carried.retain(|key, _| !is_local(key));
    for platform in &sockets {
        carried.remove(&format!("{platform}_mode"));
    }
    carried.remove("skill_variables");
    let variables = variables(&sources, &settings, &given, &skills, &mut warnings)?;
    if !variables.is_empty() {
        carried.insert("skill_variables".into(), Value::Object(variables).to_string());
    }
    let there = Sources::default().with_values("the settings for Lambda", carried.clone());
    Config::read(&there).context("no function would start, as Lambda has only webhooks")?;

    let mut switches = BTreeMap::<&str, bool>::new();
    let (_, code_enabled) = Settings::read_with(&there, |keys| {
        for name in SWITCHES {
            let key = format!("{name}_enabled");
            switches.extend(keys.flag(&key)?.map(|on| (name, on)));
            carried.remove(&key);
        }
        keys.flag("skill_code_enabled")
    })?;
    let models = [
        ("llm_provider", Some(&settings.model)),
        ("fallback_provider", settings.fallback_model.as_ref()),
        ("vision_provider", settings.vision_model.as_ref()),
    ];
    let hosts = models.map(|(key, model)| Some((key, model?.base_url.host_str()?)));
    output::json(&json!({
        "has_file": file.exists(),
        "settings": carried,
        "switches": switches,
        "local_only": local_only,
        "sockets": sockets,
        "has_model": settings.model.is_configured(),
        "model_hosts": hosts.into_iter().flatten().collect::<BTreeMap<_, _>>(),
        "serves_api": settings.web.enabled,
        "code_enabled": code_enabled == Some(true),
        "skills": skills,
        "strategies": strategies,
        "has_persona": has_persona,
        "warnings": warnings,
    }))?;
    Ok(ExitCode::SUCCESS)
}

async fn pack_skills(config: Config, folder: &Path) -> Result<Vec<Summary>> {
    // Skills that were installed into DynamoDB are there already, and no store is left behind here.
    let (storage, empty) = (&config.settings.storage, tempfile::tempdir()?);
    let is_used = storage.aws.is_none() && storage.data_dir.exists();
    let data_dir = if is_used { storage.data_dir.as_path() } else { empty.path() };
    let ports = xclaw_local::open(data_dir, Arc::new(SystemClock))?;
    let app = App::new(config, ports, Arc::new(SystemClock));
    let skills = app.skills().copy_to(folder).await;
    skills.context("cannot pack the skills")
}

fn pack_strategies(
    settings: &Settings,
    folder: &Path,
    warnings: &mut Vec<String>,
) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let Some(source) = &settings.research.strategy_dir else { return Ok(names) };
    let entries = fs::read_dir(source).inspect_err(|why| {
        warnings.push(format!("`agent_strategy_dir` cannot be read: {}: {why}", source.display()))
    });
    for entry in entries.into_iter().flatten() {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_yaml = [".yaml", ".yml"].iter().any(|end| name.to_ascii_lowercase().ends_with(end));
        if is_yaml && !name.starts_with(['.', '~']) && path.is_file() {
            copy(&path, &folder.join(&name))?;
            names.insert(name);
        }
    }
    Ok(names)
}

/// Also a persona that is given as text: 4,000 Chinese characters are too many for a parameter.
fn pack_persona(sources: &Sources, file: &Path) -> Result<bool> {
    let (_, persona) = Settings::read_with(sources, |keys| {
        Ok((keys.text("persona")?, keys.path("persona_file")?))
    })?;
    match persona {
        (Some(text), _) => fs::write(file, text)?,
        (None, Some(source)) => copy(&source, file)?,
        (None, None) => return Ok(false),
    }
    Ok(true)
}

fn copy(source: &Path, target: &Path) -> Result<()> {
    let content = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(target, content)?)
}

/// `skill_variables`, with those of the environment and `.env` that a skill or an MCP server names.
fn variables(
    sources: &Sources,
    settings: &Settings,
    given: &Values,
    skills: &[Summary],
    warnings: &mut Vec<String>,
) -> Result<Map<String, Value>> {
    let (_, own) = Settings::read_with(sources, |keys| keys.object("skill_variables"))?;
    let own = own.unwrap_or_default();
    let servers = given.get("mcp_servers").map(|text| text.replace("$$", "")).unwrap_or_default();
    let of_servers = servers.split('$').skip(1).filter_map(|rest| {
        rest.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
    });
    let of_skills = skills.iter().filter(|it| it.error.is_none()).flat_map(|it| &it.variables);
    let names = own.keys().chain(of_skills).map(String::as_str).chain(of_servers);
    let mut variables = Map::new();
    for name in names.collect::<BTreeSet<_>>() {
        let Some(value) = settings.variables.get(name) else { continue };
        // Here they are the keys of whoever deploys.
        if name.starts_with("AWS_") {
            warnings.push(format!("the variable {name} is not carried over: Lambda has its own"));
        } else {
            variables.insert(name.into(), value.into());
        }
    }
    Ok(variables)
}
