//! Which part of a code base imports which.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;
use xclaw_agent::ToolError;

use super::imports;
use super::resolve::{Index, Target, rust_folder, upwards};
use super::survey::{Survey, split};
use super::syntax::Language;
use crate::Workspace;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Level {
    File,
    #[default]
    Folder,
    Package,
}

type Edges = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
pub(super) struct Graph {
    /// Every part that was read has an entry.
    pub edges: Edges,
    /// Without a Rust module's use of those above it, which would put every module in a cycle.
    lateral: Edges,
    /// How many files import each.
    pub outside: BTreeMap<String, usize>,
    pub missing: Vec<String>,
}

impl Graph {
    pub(super) fn of(
        workspace: &Workspace,
        survey: &mut Survey<'_>,
        level: Level,
    ) -> Result<Self, ToolError> {
        let whole = Survey::of(workspace, ".")?;
        survey.partial |= whole.partial;
        let index = Index::new(workspace, [whole.files, survey.files.clone()].concat());
        let part = |folder: &str, file: Option<&str>| {
            let name = match level {
                Level::File => file.unwrap_or(folder),
                Level::Folder => folder,
                Level::Package => index.package(folder),
            };
            if name.is_empty() { "." } else { name }.to_owned()
        };
        let mut graph = Self::default();
        survey.parse(
            |_| true,
            |source| {
                let (path, language) = (source.path.as_str(), source.language);
                // Go imports folders, so they are its smallest part.
                let from = part(split(path).0, (language != Language::Go).then_some(path));
                let targets = graph.edges.entry(from.clone()).or_default();
                let mut outside = BTreeSet::new();
                for import in imports::of(source) {
                    let (to, is_above) = match index.resolve(language, path, &import) {
                        Target::File(file) => {
                            let is_above = language == Language::Rust
                                && upwards(split(path).0).any(|it| it == rust_folder(&file));
                            (part(split(&file).0, Some(&file)), is_above)
                        }
                        Target::Folder(folder) => (part(&folder, None), false),
                        Target::Outside(name) => {
                            outside.insert(name);
                            continue;
                        }
                        Target::Missing => {
                            graph.missing.push(format!("{path}: {import}"));
                            continue;
                        }
                        Target::Own => continue,
                    };
                    if to != from {
                        if !is_above {
                            graph.lateral.entry(from.clone()).or_default().insert(to.clone());
                        }
                        targets.insert(to);
                    }
                }
                for name in outside {
                    *graph.outside.entry(name).or_default() += 1;
                }
            },
        )?;
        Ok(graph)
    }

    pub(super) fn pairs(&self) -> Vec<(&str, &str)> {
        pairs(&self.edges).collect()
    }

    /// The groups whose members all reach each other, by Kosaraju's algorithm.
    pub(super) fn cycles(&self) -> Vec<Vec<&str>> {
        let (mut finished, mut seen) = (Vec::new(), BTreeSet::new());
        let mut left: Vec<_> = self.lateral.keys().map(|part| (part.as_str(), false)).collect();
        while let Some((part, is_done)) = left.pop() {
            if is_done {
                finished.push(part);
            } else if seen.insert(part) {
                left.push((part, true));
                let next = self.lateral.get(part).into_iter().flatten();
                left.extend(next.map(|to| (to.as_str(), false)));
            }
        }
        let mut importers = BTreeMap::<_, Vec<&str>>::new();
        for (from, to) in pairs(&self.lateral) {
            importers.entry(to).or_default().push(from);
        }
        let mut cycles = Vec::new();
        for start in finished.into_iter().rev() {
            let (mut group, mut left) = (Vec::new(), vec![start]);
            while let Some(part) = left.pop() {
                if seen.remove(part) {
                    group.push(part);
                    left.extend(importers.get(part).into_iter().flatten().copied());
                }
            }
            if group.len() > 1 {
                group.sort_unstable();
                cycles.push(group);
            }
        }
        cycles
    }
}

fn pairs(edges: &Edges) -> impl Iterator<Item = (&str, &str)> {
    edges.iter().flat_map(|(from, all)| all.iter().map(move |to| (from.as_str(), to.as_str())))
}
