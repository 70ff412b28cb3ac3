//! The commands that only the terminal has.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use xclaw_agent::Status;
use xclaw_app::Inbound;
use xclaw_app::diagnosis::describe;

use super::{Outcome, Terminal};
use crate::attachments;

const HELP: &str = include_str!("../../templates/help.md");

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Command<'a> {
    Attach(&'a str),
    Compact,
    Exit,
    Help,
    Memory(&'a str),
    Model(&'a str),
    Resume(&'a str),
    Save(&'a str),
    Tokens,
}

impl<'a> Command<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim().strip_prefix(['/', '／'])?;
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        Some(match (name.to_ascii_lowercase().as_str(), rest.trim()) {
            ("attach", file) => Self::Attach(file),
            ("compact", "") => Self::Compact,
            ("exit" | "quit", "") => Self::Exit,
            ("help", "") => Self::Help,
            ("mem", words) => Self::Memory(words),
            ("model", name) => Self::Model(name),
            ("resume", number) => Self::Resume(number),
            ("save", file) => Self::Save(file),
            ("tokens", "") => Self::Tokens,
            _ => return None,
        })
    }
}

impl Terminal {
    pub(super) async fn obey(&mut self, command: Command<'_>) -> Result<Outcome> {
        let reply = match command {
            Command::Exit => return Ok(Outcome::Exit),
            Command::Compact => {
                let inbound = Inbound::compaction(self.owner.clone(), self.conversations.current());
                return self.follow(inbound).await;
            }
            Command::Memory(words) => return self.send(format!("/memory {words}")).await,
            Command::Help => {
                self.say(Status::Completed, HELP)?;
                return self.send("/help".into()).await;
            }
            Command::Attach("") => bail!("/attach needs a file"),
            Command::Attach(file) => {
                self.files.push(attachments::upload(&self.app, &self.owner, &path(file)).await?);
                eprintln!("It goes with your next message.");
                return Ok(Outcome::Ended(Status::Completed));
            }
            Command::Model("") => self.models(),
            Command::Model(_) => bail!("/model only shows the model; `xclaw setup` changes it"),
            Command::Resume("") => self.conversations.list(&self.app, &self.owner).await?,
            Command::Resume(n) => self.conversations.resume(&self.app, &self.owner, n).await?,
            Command::Save(file) => self.save(file).await?,
            Command::Tokens => self.tokens().await?,
        };
        self.say(Status::Completed, &reply)?;
        Ok(Outcome::Ended(Status::Completed))
    }

    fn models(&self) -> String {
        let settings = self.app.settings();
        if !settings.model.is_configured() {
            return "还没有配置模型，请运行 xclaw setup。".into();
        }
        let roles = [
            ("模型", Some(&settings.model)),
            ("备用", settings.fallback_model.as_ref()),
            ("识图", settings.vision_model.as_ref()),
        ];
        let lines = roles.into_iter().filter_map(|(role, model)| {
            // The rest of an address may carry credentials.
            let host = model?.base_url.host_str().unwrap_or_default();
            Some(format!("{role}：{}（{host}）", describe(model?)))
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    async fn tokens(&self) -> Result<String> {
        let size = self.app.context_size(&self.owner, self.conversations.current()).await?;
        let today = self.app.status(&self.owner).await?.owner_usage;
        let limits = &self.app.settings().agent;
        let lines = [
            format!("上下文：{} 条消息，约 {} tokens", size.messages, size.tokens),
            format!("系统提示和工具：另约 {} tokens", size.fixed_tokens),
            format!(
                "自动压缩：达到 {} 条消息或 {} tokens 时",
                limits.max_session_messages, limits.max_context_tokens
            ),
            format!("今天：调用模型 {} 次，共 {} tokens", today.calls, today.tokens()),
        ];
        Ok(lines.join("\n"))
    }

    async fn save(&self, given: &str) -> Result<String> {
        let transcript = self.app.transcript(&self.owner, self.conversations.current()).await?;
        let transcript = transcript.context("nothing has been said in this conversation yet")?;
        let mut file = path(given);
        if given.is_empty() || file.is_dir() {
            let now = self.app.settings().timezone.to_datetime(self.app.db().clock().now());
            file.push(format!("xclaw-{}.md", now.strftime("%Y%m%d-%H%M%S")));
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let opened = options.write(true).create_new(true).open(&file);
        match opened.and_then(|mut opened| opened.write_all(transcript.as_bytes())) {
            Ok(()) => Ok(format!("已保存到 {}", file.display())),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("{} already exists; give another name", file.display())
            }
            Err(error) => Err(error).with_context(|| format!("cannot write {}", file.display())),
        }
    }
}

/// A terminal puts quotes around a file that is dragged into it, and no shell expands `~` here.
fn path(typed: &str) -> PathBuf {
    let typed = typed.trim_matches(['"', '\'']);
    match (typed.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}
