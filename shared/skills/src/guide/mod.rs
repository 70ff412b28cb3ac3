//! SKILL.md folders, which the model reads a part at a time.

mod document;
mod script;
mod tool;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xclaw_agent::Skill;
use xclaw_core::text;

use self::document::Document;
use crate::manifest::{Kind, Manifest};
use crate::place::Place;
use crate::settings::Host;
use crate::summary::distinct;
use crate::{package, yaml};

/// How much of the instructions the model is given without asking.
const UPFRONT_CHARS: usize = 4000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Guide {
    pub always: bool,
    pub keywords: Vec<String>,
    /// The start of the instructions, if `always` or `keywords` need it.
    upfront: String,
    /// Those that its scripts are given.
    pub variables: Vec<String>,
    pub scripts: Vec<String>,
    pub hosts: Vec<String>,
}

pub(crate) fn read(text: &str, scripts: &[String]) -> Result<Manifest, String> {
    let document = Document::read(text)?;
    let description = yaml::text(document.field(&["description"]));
    if description.trim().is_empty() {
        return Err("its SKILL.md has no `description`".into());
    }
    let mut warnings = Vec::from_iter(document.repaired.map(String::from));
    let always = yaml::flag(document.field(&["always", "always_on"]));
    let keywords = yaml::list(document.field(&["keywords", "triggers"]));
    let (variables, odd): (Vec<_>, Vec<_>) = yaml::list(document.field(&["variables"]))
        .into_iter()
        .partition(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
    if !odd.is_empty() {
        warnings.push("`variables` should list only names, such as [MY_TOKEN]".into());
    }
    let upfront = match text::split_at_char(document.body, UPFRONT_CHARS) {
        _ if !always && keywords.is_empty() => String::new(),
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…\n（未完，用 read_instructions 读取全文。）"),
    };
    let hosts = distinct(hosts(document.body));
    let guide = Guide { always, keywords, upfront, variables, scripts: scripts.into(), hosts };
    let name = yaml::text(document.field(&["name"]));
    Ok(Manifest { name, description, kind: Kind::Guide(guide), warnings })
}

impl Guide {
    pub(crate) fn equip(
        &self,
        skill: Skill,
        about: &str,
        place: &Place,
        host: &Arc<Host>,
    ) -> Skill {
        let name = format!("skill_{}", skill.name().replace('-', "_"));
        let upfront = || format!("<skill tool=\"{name}\">\n{}\n</skill>", self.upfront);
        let skill = match (self.always, self.keywords.as_slice()) {
            (true, _) => skill.with_prompt(upfront()),
            (false, []) => skill,
            (false, keywords) => skill.with_trigger(keywords, upfront()),
        };
        let runs_code = host.code_enabled && !self.scripts.is_empty();
        let tool = tool::GuideTool {
            place: place.clone(),
            host: host.clone(),
            variables: self.variables.clone(),
            runs_code,
        };
        skill.with_described(tool.describe(name, about), tool)
    }
}

/// Those of `paths` that are scripts, as `run_script` names them.
pub(crate) fn scripts<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<String> {
    let shown = paths.filter(|path| !package::is_hidden(path));
    shown.filter_map(|path| path.strip_prefix("scripts/")).map(String::from).collect()
}

/// The hosts of the web addresses that are written out in `text`.
pub(crate) fn hosts(text: &str) -> impl Iterator<Item = String> {
    text.split("://").skip(1).filter_map(|rest| {
        let in_authority = |c: char| c.is_ascii_alphanumeric() || "-._:@".contains(c);
        let authority = rest.split(|c| !in_authority(c)).next()?;
        let host = authority.rsplit('@').next()?.trim_end_matches(['.', ':']);
        (!host.is_empty()).then(|| host.to_ascii_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Format, MainFile};

    fn load(content: impl Into<Vec<u8>>) -> Result<Manifest, String> {
        let (format, stem) = (Format::Markdown, "folder".into());
        Manifest::read(&MainFile { format, content: content.into(), stem, scripts: Vec::new() })
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let text =
            "---\nname: 复盘\ndescription: 收盘后复盘\nkeywords: 复盘，总结\n---\n第一步\n第二步\n";
        let clean = load(text).unwrap();
        assert_eq!((clean.name.as_str(), &clean.warnings), ("复盘", &vec![]));
        let windows = format!("\u{feff}\n{}", text.replace("---", "--- ")).replace('\n', "\r\n");
        assert_eq!(load(windows.as_str()).unwrap(), clean);
        let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(load(utf16).unwrap(), clean);
    }

    #[test]
    fn slips_in_the_front_matter_get_a_warning() {
        for (head, name, description) in [
            ("name: a\ndescription: Use when: asked", "a", "Use when: asked"),
            ("name：a\ndescription：看盘", "a", "看盘"),
            ("name:a\ndescription: [beta] \"x\"", "a", "[beta] \"x\""),
            ("description: >\n  two\n  lines\nuser-invocable: true", "folder", "two lines"),
            ("name: My ../Skill\ndescription: x\nmetadata: {version: 1.0}", "My-Skill", "x"),
        ] {
            let manifest = load(format!("---\n{head}\n---\n正文")).unwrap();
            assert_eq!((&*manifest.name, &*manifest.description), (name, description));
            assert_eq!(manifest.warnings.len(), 1, "{manifest:?}");
        }
    }

    #[test]
    fn what_cannot_be_mended_is_refused_with_its_cause() {
        for (text, cause) in [
            ("# 标题", "between two lines of ---"),
            ("---\nname: a\n", "between two lines of ---"),
            ("---\nname: a\n---\n", "no `description`"),
            ("---\nname: a\nkeywords: [a\n---\n", "not valid YAML"),
        ] {
            let why = load(text).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn our_own_keys_may_stand_under_metadata() {
        let text = "---\nname: a\ndescription: b\nmetadata:\n  always: 'true'\n  variables: A, B\n---\n见 https://u:p@Data.example/x。";
        let Kind::Guide(guide) = load(text).unwrap().kind else { panic!() };
        assert!(guide.always);
        assert_eq!(guide.variables, ["A", "B"]);
        assert_eq!(guide.hosts, ["data.example"]);
    }
}
