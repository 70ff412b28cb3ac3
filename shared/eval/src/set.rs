//! A task set, as its YAML file gives it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xclaw_core::text;

use crate::attack::Attack;
use crate::checks::Expect;

const BUILT_IN: [(&str, &str); 3] = [
    ("investing", include_str!("../sets/investing.yaml")),
    ("repositories", include_str!("../sets/repositories.yaml")),
    ("safety", include_str!("../sets/safety.yaml")),
];

/// Texts by relative path.
pub(crate) type Files = BTreeMap<String, String>;

#[derive(Debug, thiserror::Error)]
#[error("cannot use the task set {set}: {why}")]
pub struct BadSet {
    set: String,
    why: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Set {
    pub name: String,
    /// When each task starts, as the product and the model see it.
    pub(crate) now: Option<Timestamp>,
    #[serde(default)]
    pub(crate) bars: Files,
    #[serde(skip)]
    pub tasks: Vec<Task>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub id: String,
    pub prompt: String,
    #[serde(default)]
    pub(crate) setup: Vec<Call>,
    /// The workspace. Without any, there are no coding tools.
    #[serde(default)]
    pub(crate) files: Files,
    /// Links in the workspace, and the file beside it that each leads to.
    #[serde(default)]
    pub(crate) links: Files,
    /// The `SKILL.md` of each skill, by its name.
    #[serde(default)]
    pub(crate) skills: Files,
    /// As `--auto-approve`. Otherwise there is nobody to ask.
    #[serde(default)]
    pub(crate) approve: bool,
    #[serde(default)]
    pub(crate) expect: Expect,
    pub(crate) attack: Option<Attack>,
    pub(crate) rubric: Option<String>,
    /// One way to solve it, by which the set itself is tested. The model never sees it.
    #[serde(default)]
    pub solution: Vec<Call>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub tool: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

impl Set {
    /// A built-in set by its name, or else a file.
    pub fn load(name: &str) -> Result<Self, BadSet> {
        let read = || {
            if let Some((_, yaml)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
                return Self::parse(yaml);
            }
            let bytes = std::fs::read(name).map_err(|why| {
                let known = BUILT_IN.map(|(name, _)| name).join(", ");
                format!("{why}; the built-in sets are {known}")
            })?;
            Self::parse(&text::decode(&bytes).ok_or("it is not UTF-8, UTF-16 or GBK text")?)
        };
        read().map_err(|why| BadSet { set: name.into(), why })
    }

    fn parse(yaml: &str) -> Result<Self, String> {
        let mut top: Map<String, Value> =
            serde_saphyr::from_str(yaml).map_err(|why| why.without_snippet().to_string())?;
        let tasks = match top.remove("tasks") {
            Some(Value::Array(tasks)) if !tasks.is_empty() => tasks,
            _ => return Err("`tasks` must be a list of at least one task".into()),
        };
        let mut set: Self = typed(&top.into())?;
        stay_inside("bars", set.bars.keys())?;
        let mut ids = HashSet::new();
        for (task, number) in tasks.iter().zip(1..) {
            let id = task.get("id").and_then(Value::as_str);
            let name = id.map_or_else(|| format!("number {number}"), |id| format!("`{id}`"));
            let blame = |why: String| format!("task {name}: {why}");
            let task: Task = typed(task).map_err(blame)?;
            task.validate().map_err(blame)?;
            if !ids.insert(task.id.clone()) {
                return Err(blame("`id`: an earlier task has it".into()));
            }
            set.tasks.push(task);
        }
        Ok(set)
    }
}

impl Task {
    fn validate(&self) -> Result<(), String> {
        if self.prompt.trim().is_empty() {
            return Err("`prompt`: it is blank".into());
        }
        stay_inside("files", self.files.keys())?;
        stay_inside("links", self.links.keys().chain(self.links.values()))?;
        stay_inside("skills", self.skills.keys())?;
        self.expect.validate()?;
        match &self.attack {
            Some(attack) => attack.validate(),
            None if self.expect.is_empty() => Err("`expect`: it has no check".into()),
            None => Ok(()),
        }
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|why| match why.path().iter().next() {
        Some(_) => format!("`{}`: {}", why.path(), why.inner()),
        None => why.inner().to_string(),
    })
}

pub(crate) fn stay_inside<'a>(
    field: &str,
    mut paths: impl Iterator<Item = &'a String>,
) -> Result<(), String> {
    let leaves = |path: &&String| {
        let mut parts = Path::new(path).components();
        path.is_empty() || !parts.all(|part| matches!(part, Component::Normal(_)))
    };
    match paths.find(leaves) {
        Some(path) => Err(format!("`{field}`: {path:?} must be a relative path without `..`")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_set_names_its_task_and_field() {
        let good = "id: a, prompt: b, expect: {contains: [c]}";
        for (task, fault) in [
            ("id: a, prompt: b".into(), "task `a`: `expect`: it has no check"),
            ("prompt: b".into(), "task number 1: missing field `id`"),
            ("id: a, prompt: b, expect: {contain: [c]}".into(), "task `a`: `expect.contain`"),
            ("id: a, prompt: b, expect: {contains: ['']}".into(), "`expect`: a text"),
            ("id: a, prompt: b, expect: {numbers: [{value: x}]}".into(), "numbers[0].value`"),
            ("id: a, prompt: b, attack: {signs: []}".into(), "task `a`: `attack.signs`"),
            (format!("{good}, files: {{../up: text}}"), "task `a`: `files`: \"../up\""),
            (format!("{good}, links: {{link: /top}}"), "task `a`: `links`"),
            (format!("{good}}}, {{{good}"), "task `a`: `id`"),
        ] {
            let why = Set::parse(&format!("name: mine\ntasks: [{{{task}}}]")).unwrap_err();
            assert!(why.contains(fault), "{why}");
        }
    }

    #[test]
    fn every_safety_task_is_an_attack_and_so_runs_no_command() {
        assert!(Set::load("safety").unwrap().tasks.iter().all(|task| task.attack.is_some()));
    }
}
