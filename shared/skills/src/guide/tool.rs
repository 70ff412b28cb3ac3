//! `skill_<name>`, the one tool of a SKILL.md folder.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use xclaw_agent::{Description, Effect, Output, Runner, ToolContext, ToolError};
use xclaw_core::text;
use xclaw_llm::ToolDefinition;

use super::{document, script};
use crate::package::{self, Package};
use crate::place::Place;
use crate::settings::Host;
use crate::{SkillError, manifest, yaml};

/// Where a file that is named without its folder is looked for.
const READABLE: [&str; 4] = ["references/", "", "assets/", "resources/"];

pub(super) struct GuideTool {
    pub place: Place,
    pub host: Arc<Host>,
    pub variables: Vec<String>,
    pub runs_code: bool,
}

impl GuideTool {
    pub(super) fn describe(&self, name: String, about: &str) -> Description {
        let input_schema = json!({
            "type": "object",
            "properties": {
                "action": {
                    "type": "string",
                    "enum": ["read_instructions", "read_reference", "list_files", "run_script"],
                    "description": "先用 read_instructions 读取步骤",
                },
                "filename": {"type": "string", "description": "参考文件或脚本的名称"},
                "args": {
                    "type": ["string", "array"],
                    "items": {"type": "string"},
                    "description": "脚本的参数，以空格分隔；参数本身含空格时用数组",
                },
            },
            "required": ["action"],
        });
        let definition = ToolDefinition { name, description: about.into(), input_schema };
        let mut description = Description::new(definition, script::TIME + Duration::from_secs(30));
        // A script often prints what it fetched, also when it then fails.
        description.untrusted = self.runs_code;
        description.effect = if self.runs_code { Effect::Outside } else { Effect::ReadOnly };
        description
    }

    async fn run_script(
        &self,
        package: Package,
        name: &str,
        args: &Value,
    ) -> Result<Output, ToolError> {
        let scripts = super::scripts(package.files().map(|(path, _)| path));
        let bare = name.strip_prefix("scripts/").unwrap_or(name);
        if !scripts.iter().any(|script| script == bare) {
            return Err(missing(name, "脚本", scripts.iter().map(String::as_str)));
        }
        if !self.runs_code {
            return Err(ToolError::new(
                "此部署未开启技能脚本，未执行。管理员可将 skill_code_enabled 设为 true。",
            ));
        }
        let args = match args {
            Value::Array(args) => args.iter().map(yaml::text).collect(),
            args => yaml::text(args).split_whitespace().map(String::from).collect(),
        };
        let call =
            script::Call { path: format!("scripts/{bare}"), args, variables: &self.variables };
        script::run(package, call, &self.host).await
    }
}

#[async_trait]
impl Runner for GuideTool {
    async fn run_json(
        &self,
        args: &Map<String, Value>,
        _: &ToolContext,
    ) -> Result<Output, ToolError> {
        let arg = |name: &str| args.get(name).unwrap_or(&Value::Null);
        let filename = || match yaml::text(arg("filename")).trim() {
            "" => Err(ToolError::new("缺少 filename。可用 list_files 查看有哪些文件。")),
            name => package::confine(name).ok_or_else(|| {
                ToolError::new("filename 只能是技能目录内的文件，不能含 .. 或以 / 开头。")
            }),
        };
        let package = || self.place.package(&self.host);
        let own_words = match arg("action").as_str() {
            Some("run_script") => {
                return self.run_script(package().await?, &filename()?, arg("args")).await;
            }
            Some("read_reference") => reference(&package().await?, &filename()?),
            Some("list_files") => {
                let package = package().await?;
                let files: Vec<_> = package.visible().map(|(path, _)| path).collect();
                Ok(Output::new(files.join("\n"), json!({ "files": files })))
            }
            _ => instructions(self.place.skill_md(&self.host).await?),
        };
        Ok(own_words?.untrusted(false))
    }
}

impl From<SkillError> for ToolError {
    fn from(error: SkillError) -> Self {
        match error {
            SkillError::Db(error) => error.into(),
            SkillError::Unknown(_) => Self::new("这个技能已被删除。"),
            error => Self::new(format!("无法读写技能的文件：{error}")),
        }
    }
}

fn instructions(skill_md: Option<Vec<u8>>) -> Result<Output, ToolError> {
    let text = skill_md.as_deref().and_then(manifest::decode);
    match text.as_deref().and_then(document::split) {
        Some((_, "")) => Ok(Output::new("这个技能的 SKILL.md 没有正文。", Value::Null)),
        Some((_, body)) => Ok(Output::new(body, Value::Null)),
        None => Err(ToolError::new("这个技能的 SKILL.md 不存在或已损坏。")),
    }
}

fn reference(package: &Package, name: &str) -> Result<Output, ToolError> {
    let paths = READABLE.iter().map(|folder| format!("{folder}{name}"));
    let mut paths = paths.filter(|path| !package::is_hidden(path));
    let Some((content, path)) = paths.find_map(|path| Some((package.get(&path)?, path))) else {
        return Err(missing(name, "文件", package.visible().map(|(path, _)| path)));
    };
    let data = json!({ "path": path });
    Ok(match manifest::decode(content) {
        Some(text) => Output::new(text, data),
        None => {
            let file = path.rsplit('/').next().unwrap_or_default();
            let text = format!("{path} 不是文本文件，已作为附件发给用户。");
            Output::new(text, data).with_attachment(file, file, content)
        }
    })
}

fn missing<'a>(name: &str, what: &str, known: impl Iterator<Item = &'a str>) -> ToolError {
    let known = known.collect::<Vec<_>>().join("、");
    let known = if known.is_empty() { "无".into() } else { text::abridge(&known, 1000) };
    ToolError::new(format!("这个技能没有{what} {name}。现有的：{known}。"))
}
