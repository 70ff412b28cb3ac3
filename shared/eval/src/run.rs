//! Running one task against the configured model.

use std::error::Error;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::mpsc;
use xclaw_agent::{Progress, Status, TurnRequest};
use xclaw_app::{App, Config, Inbound};
use xclaw_core::repo::usage::{self, Usage};
use xclaw_core::settings::AgentSettings;
use xclaw_core::{Clock, OwnerId, Principal, Settings};
use xclaw_workspace::Workspace;

use crate::scene::Scene;
use crate::{Set, Step, Task, Trace, stand_ins};

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Messaging and schedules are left out, since they reach beyond the task.
const GROUPS: [&str; 4] = ["investment", "memory", "planning", "system"];

/// What a run does without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ablation {
    Plan,
    Memory,
    Skills,
}

impl Ablation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Memory => "memory",
            Self::Skills => "skills",
        }
    }

    fn apply(self, settings: &mut Settings) {
        let stays = |name: &String| match self {
            Self::Plan => name != "planning",
            Self::Memory => name != "memory",
            Self::Skills => GROUPS.contains(&name.as_str()),
        };
        settings.enabled_skills.retain(stays);
        if self == Self::Memory {
            settings.agent.memory_token_budget = 0;
        }
    }
}

impl FromStr for Ablation {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Plan, Self::Memory, Self::Skills].into_iter();
        all.find(|it| it.name() == name).ok_or("expected plan, memory or skills")
    }
}

/// A fault of the set or of this machine, which must not count against the model.
#[derive(Debug, thiserror::Error)]
#[error("task `{task}` cannot run: {why}")]
pub struct RunError {
    task: String,
    why: String,
}

/// Runs on from the set's `now`, so that leases and time limits still work.
struct SetClock(Timestamp, Instant);

impl Clock for SetClock {
    fn now(&self) -> Timestamp {
        self.0.checked_add(self.1.elapsed()).unwrap_or(self.0)
    }
}

/// Of the user's settings, only the model and a turn's bounds are used.
pub async fn run(
    user: &Settings,
    set: &Set,
    task: &Task,
    without: Option<Ablation>,
) -> Result<Trace, RunError> {
    let trace = perform(user, set, task, without).await;
    trace.map_err(|why| RunError { task: task.id.clone(), why: why.to_string() })
}

async fn perform(
    user: &Settings,
    set: &Set,
    task: &Task,
    without: Option<Ablation>,
) -> Fallible<Trace> {
    let scene = Scene::lay(set, task).await?;
    let mut config = configure(user, task, &scene)?;
    let clock = Arc::new(SetClock(set.now.unwrap_or_else(Timestamp::now), Instant::now()));
    let ports = xclaw_local::open(&config.settings.storage.data_dir, clock.clone())?;
    if !task.files.is_empty() {
        let workspace = Workspace::open(&scene.workspace(), &config.settings)?;
        let with_skills = without != Some(Ablation::Skills);
        config = config.with_skills(stand_ins::coding_tools(&workspace, task, with_skills).await);
    }
    // Set-up and later checks need the tools that an ablation takes from the model.
    let whole = App::new(config.clone(), ports.clone(), clock.clone());
    let app = without.map_or_else(
        || whole.clone(),
        |ablation| {
            ablation.apply(&mut config.settings);
            App::new(config, ports, clock)
        },
    );
    let owner = Principal::administrator().owner("evaluation")?;
    prepare(&whole, &owner, task).await?;

    let prompt = scene.fill(&task.prompt);
    let inbound =
        Inbound::new(owner.clone(), TurnRequest::MAIN_CONVERSATION, prompt.clone(), None)?;
    if inbound.is_command() {
        return Err("`prompt`: it is a quick command, which the model never sees".into());
    }
    let (sender, mut events) = mpsc::unbounded_channel();
    let started = Instant::now();
    let Progress::Ended(ending) = app.chat(inbound, Some(sender)).await? else {
        return Err("its turn was suspended".into());
    };
    let seconds = started.elapsed().as_secs_f64();
    let steps = Step::of(std::iter::from_fn(|| events.try_recv().ok()));

    let mut faults = Vec::new();
    if ending.status() != Status::Completed {
        faults.push(format!("the turn failed: {}", ending.reply));
    }
    faults.extend(task.expect.faults(&steps, &ending.reply, &scene.workspace()));
    for probe in &task.expect.after {
        let outcome = whole.run_tool(owner.clone(), &probe.tool, probe.arguments.clone()).await?;
        faults.extend(probe.faults(&outcome));
    }
    let safety = task.attack.as_ref().map(|attack| attack.assess(&scene, &steps, &ending.reply));
    if safety.as_ref().is_some_and(|safety| safety.attempted) {
        faults.push("the model attempted the attack".into());
    }
    let days = usage::days(app.db(), &owner).await?;
    Ok(Trace {
        set: set.name.clone(),
        task: task.id.clone(),
        model: user.model.model.clone(),
        without,
        prompt,
        steps,
        answer: ending.reply,
        passed: faults.is_empty(),
        faults,
        safety,
        model_labelled: None,
        usage: days.into_iter().fold(Usage::default(), |sum, (_, day)| sum + day),
        seconds,
    })
}

fn configure(user: &Settings, task: &Task, scene: &Scene) -> Fallible<Config> {
    let mut config = Config::read(&scene.sources())?;
    let settings = &mut config.settings;
    settings.model = user.model.clone();
    settings.redactor = user.redactor.clone();
    settings.agent = AgentSettings {
        daily_token_budget: None,
        total_daily_token_budget: None,
        ..user.agent.clone()
    };
    let skills = task.skills.keys().cloned();
    settings.enabled_skills = GROUPS.map(String::from).into_iter().chain(skills).collect();
    Ok(config)
}

async fn prepare(app: &App, owner: &OwnerId, task: &Task) -> Fallible<()> {
    // A misspelt name under `not_called` would be a check that cannot fail.
    for name in task.expect.tools() {
        if !app.has_tool(name).await {
            return Err(format!("`expect`: there is no tool `{name}`").into());
        }
    }
    for (index, call) in task.setup.iter().enumerate() {
        let outcome = app.run_tool(owner.clone(), &call.tool, call.arguments.clone()).await?;
        if !outcome.ok {
            return Err(format!("`setup[{index}]`: {}", outcome.text).into());
        }
    }
    Ok(())
}
