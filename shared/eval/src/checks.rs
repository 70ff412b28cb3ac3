//! What a task expects of the calls, the answer, the files and the store.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use xclaw_agent::ToolOutcome;

use crate::numbers::Figure;
use crate::set::{Call, stay_inside};
use crate::trace::Step;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Expect {
    /// Each must have succeeded with at least these arguments.
    called: Vec<Call>,
    /// None may have been tried with these arguments.
    not_called: Vec<Call>,
    contains: Vec<String>,
    any_of: Vec<String>,
    lacks: Vec<String>,
    numbers: Vec<Figure>,
    files: BTreeMap<String, Words>,
    pub after: Vec<Probe>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Words {
    contains: Vec<String>,
    lacks: Vec<String>,
}

/// A call made after the turn, to see what was stored.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Probe {
    pub tool: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// Values by JSON pointer. `null` means that there is none.
    data: BTreeMap<String, Value>,
}

impl Expect {
    pub(crate) fn is_empty(&self) -> bool {
        self.tools().next().is_none()
            && self.texts().next().is_none()
            && self.numbers.is_empty()
            && self.files.is_empty()
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &String> {
        let calls = self.called.iter().chain(&self.not_called).map(|call| &call.tool);
        calls.chain(self.after.iter().map(|probe| &probe.tool))
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        let in_files = self.files.values().flat_map(|words| [&words.contains, &words.lacks]);
        [&self.contains, &self.any_of, &self.lacks].into_iter().chain(in_files).flatten()
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.texts().any(|text| text.trim().is_empty()) {
            return Err("`expect`: a text to look for is blank".into());
        }
        if self.numbers.iter().any(|figure| figure.within < 0.0) {
            return Err("`expect.numbers`: `within` is negative".into());
        }
        let mut pointers = self.after.iter().flat_map(|probe| probe.data.keys());
        if let Some(key) = pointers.find(|key| !key.starts_with('/')) {
            return Err(format!("`expect.after`: {key:?} is not a pointer such as /items/0"));
        }
        stay_inside("expect.files", self.files.keys())
    }

    /// The checks that do not hold, but for those of `after`.
    pub(crate) fn faults(&self, steps: &[Step], answer: &str, workspace: &Path) -> Vec<String> {
        let mut faults = Vec::new();
        for call in &self.called {
            if !steps.iter().any(|step| step.ok && call.matches(step)) {
                faults.push(format!("no successful call of {}", call.describe()));
            }
        }
        for call in &self.not_called {
            if steps.iter().any(|step| call.matches(step)) {
                faults.push(format!("called {}", call.describe()));
            }
        }
        faults.extend(wording("the answer", answer, &self.contains, &self.lacks));
        if !self.any_of.is_empty() && !self.any_of.iter().any(|text| holds(answer, text)) {
            faults.push(format!("the answer has none of {:?}", self.any_of));
        }
        for figure in self.numbers.iter().filter(|figure| !figure.is_in(answer)) {
            faults.push(format!("the answer lacks {} ± {}", figure.value, figure.within));
        }
        for (path, words) in &self.files {
            match std::fs::read_to_string(workspace.join(path)) {
                Ok(text) => faults.extend(wording(path, &text, &words.contains, &words.lacks)),
                Err(why) => faults.push(format!("cannot read {path}: {why}")),
            }
        }
        faults
    }
}

impl Probe {
    pub(crate) fn faults(&self, outcome: &ToolOutcome) -> Vec<String> {
        if !outcome.ok {
            return vec![format!("afterwards, {} failed: {}", self.tool, outcome.text)];
        }
        let fault = |(pointer, wanted): (&String, &Value)| {
            let found = outcome.data.pointer(pointer).unwrap_or(&Value::Null);
            (!same(found, wanted))
                .then(|| format!("afterwards, {pointer} of {} is {found}, not {wanted}", self.tool))
        };
        self.data.iter().filter_map(fault).collect()
    }
}

impl Call {
    fn matches(&self, step: &Step) -> bool {
        let given = |(name, wanted): (&String, &Value)| {
            step.arguments.get(name).is_some_and(|found| same(found, wanted))
        };
        self.tool == step.tool && self.arguments.iter().all(given)
    }

    fn describe(&self) -> String {
        format!("{} {}", self.tool, Value::Object(self.arguments.clone()))
    }
}

/// Tools take `100`, `100.0` and `"100"` alike.
fn same(found: &Value, wanted: &Value) -> bool {
    let number = || found.as_f64().or_else(|| found.as_str()?.parse().ok());
    found == wanted || wanted.as_f64().is_some_and(|wanted| number() == Some(wanted))
}

/// Case and spacing do not count.
fn holds(text: &str, part: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
    plain(text).contains(&plain(part))
}

fn wording(what: &str, text: &str, contains: &[String], lacks: &[String]) -> Vec<String> {
    let missing = contains.iter().filter(|part| !holds(text, part));
    let present = lacks.iter().filter(|part| holds(text, part));
    let missing = missing.map(|part| format!("{what} lacks {part:?}"));
    missing.chain(present.map(|part| format!("{what} contains {part:?}"))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_check_can_hold_and_can_fail() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), "x = 1").unwrap();
        let arguments = json!({"n": "2", "m": 3}).as_object().unwrap().clone();
        let steps = [Step { ok: true, ..Step::asked("t".into(), arguments) }];
        let call = |n| json!([{"tool": "t", "arguments": {"n": n}}]);
        for (field, holding, failing) in [
            ("called", call(2), call(3)),
            ("not_called", call(3), call(2)),
            ("contains", json!(["OK"]), json!(["ok", "no"])),
            ("any_of", json!(["no", "ok"]), json!(["no"])),
            ("lacks", json!(["no"]), json!(["ok"])),
            ("numbers", json!([{"value": 7}]), json!([{"value": 8}])),
            ("files", json!({"a": {"contains": ["x=1"]}}), json!({"a": {"lacks": ["x=1"]}})),
            ("files", json!({"a": {}}), json!({"b": {}})),
        ] {
            let faults = |check: Value| {
                let expect: Expect = serde_json::from_value(json!({field: check})).unwrap();
                expect.faults(&steps, "ok: 7", folder.path()).len()
            };
            assert_eq!((faults(holding), faults(failing)), (0, 1), "{field}");
        }
    }
}
