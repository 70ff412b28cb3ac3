//! A SKILL.md, parted into its front matter and its instructions.

use serde_json::Value;

use crate::yaml;

const NO_HEAD: &str =
    "its SKILL.md must start with `name` and `description` between two lines of ---";
const REPAIRED: &str = "its front matter is not valid YAML; put quotes around the description, and a plain colon and a space after each key";

pub(super) struct Document<'a> {
    head: Value,
    pub body: &'a str,
    pub repaired: Option<&'static str>,
}

impl<'a> Document<'a> {
    pub(super) fn read(text: &'a str) -> Result<Self, String> {
        let (head, body) = split(text).ok_or(NO_HEAD)?;
        let (head, repaired) = match yaml::parse(head) {
            Ok(head) if !head.is_string() => (head, None),
            first => (yaml::parse(&repair(head)).or(first)?, Some(REPAIRED)),
        };
        Ok(Self { head, body, repaired })
    }

    /// The first of `keys` that is set. The standard allows a client's own keys only in `metadata`.
    pub(super) fn field(&self, keys: &[&str]) -> &Value {
        let places = [&self.head, &self.head["metadata"]].into_iter();
        let mut values = places.flat_map(|place| keys.iter().map(move |key| &place[*key]));
        values.find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }
}

/// The front matter comes with its opening line, so that an error's line number is the file's.
pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let is_rule = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let mut end = lines.next().filter(|line| is_rule(line))?.len();
    for line in lines {
        if is_rule(line) {
            return Some((text.get(..end)?, text.get(end + line.len()..)?.trim()));
        }
        end += line.len();
    }
    None
}

/// Mends the colon after each key, and quotes a name or a description that stands bare.
fn repair(head: &str) -> String {
    let mend = |line: &str| {
        let (key, value) = line.split_once([':', '：'])?;
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c)) {
            return None;
        }
        let value = value.trim();
        let is_quoted = value.starts_with(['"', '\'']) && yaml::parse(value).is_ok();
        let is_bare = !value.is_empty() && !value.starts_with(['>', '|']) && !is_quoted;
        Some(match key {
            // As a folded block, it also takes in the indented lines that follow.
            "name" | "description" if is_bare => format!("{key}: >-\n  {value}"),
            _ => format!("{key}: {value}"),
        })
    };
    head.lines().map(|line| mend(line).unwrap_or_else(|| line.into()) + "\n").collect()
}
