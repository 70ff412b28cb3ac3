//! What the administrator is shown of a skill.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use xclaw_agent::Skill;

use crate::manifest::Kind;
use crate::place::{Found, Place};
use crate::settings::Host;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub name: String,
    pub description: String,
    /// `tools` for a built-in group, `skill_md`, `yaml` or `python`. `None` if it does not load.
    pub kind: Option<&'static str>,
    /// `built_in`, `installed` or `folder`.
    pub origin: &'static str,
    pub enabled: bool,
    pub tools: Vec<String>,
    /// Those that its requests go to, or that its scripts and instructions name.
    pub hosts: Vec<String>,
    pub variables: Vec<String>,
    pub scripts: Vec<String>,
    pub always: bool,
    pub keywords: Vec<String>,
    pub warnings: Vec<String>,
    /// Why it does not load.
    pub error: Option<String>,
}

impl Summary {
    pub(crate) fn of_group(group: &Skill, host: &Host) -> Self {
        Self {
            name: group.name().into(),
            kind: Some("tools"),
            origin: "built_in",
            enabled: group.is_enabled_by(&host.enabled),
            tools: group.tool_names().map(String::from).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn of(found: &Found, host: &Arc<Host>) -> Self {
        let origin = match found.place {
            Place::Installed(_) => "installed",
            Place::Local(_) => "folder",
            Place::BuiltIn(..) => "built_in",
        };
        let manifest = match &found.manifest {
            Ok(manifest) => manifest,
            Err(why) => {
                return Self {
                    name: found.name(),
                    origin,
                    error: Some(why.clone()),
                    ..Self::default()
                };
            }
        };
        let mut summary = Self {
            origin,
            description: manifest.description.clone(),
            warnings: manifest.warnings.clone(),
            ..Self::of_group(&manifest.skill(&found.place, host), host)
        };
        match &manifest.kind {
            Kind::Guide(guide) => {
                summary.kind = Some("skill_md");
                summary.hosts.clone_from(&guide.hosts);
                summary.variables.clone_from(&guide.variables);
                summary.scripts.clone_from(&guide.scripts);
                summary.keywords.clone_from(&guide.keywords);
                summary.always = guide.always;
            }
            Kind::Python(program) => {
                summary.kind = Some("python");
                summary.hosts.clone_from(&program.hosts);
                summary.variables.clone_from(&program.variables);
                summary.scripts = vec![format!("{}.py", manifest.name)];
            }
            Kind::Http(endpoints) => {
                summary.kind = Some("yaml");
                summary.hosts = distinct(endpoints.iter().map(|it| it.host()));
                summary.variables = distinct(endpoints.iter().flat_map(|it| it.variables()));
            }
        }
        let unset = host.unset(&summary.variables).into_iter();
        summary.warnings.extend(unset.map(|name| format!("the variable {name} is not set")));
        if !summary.scripts.is_empty() && !host.code_enabled {
            summary
                .warnings
                .push("its code does not run until `skill_code_enabled` is true".into());
        }
        summary
    }
}

pub(crate) fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    names.collect::<BTreeSet<_>>().into_iter().collect()
}
