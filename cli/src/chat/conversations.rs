//! Which conversation the terminal is in, and which others it can go back to.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result};
use xclaw_agent::{TurnRequest, activity};
use xclaw_app::App;
use xclaw_core::repo::sessions::{self, Role, Session};
use xclaw_core::{OwnerId, id, text};

const WORKSPACE: &str = "workspace-";
const LISTED: usize = 20;
const RECAP_CHARS: usize = 300;

pub(super) struct Conversations {
    current: String,
    /// How the names of this workspace's conversations start.
    family: Option<String>,
    /// The last list, so that a number keeps the meaning that it was shown with.
    listed: Vec<Session>,
}

impl Conversations {
    pub(super) fn new(named: Option<String>, workspace: Option<&Path>) -> Self {
        let family = workspace.map(|root| {
            let hash = id::digest(&[&root.to_string_lossy()]);
            format!("{WORKSPACE}{}-", text::split_at_char(&hash, 12).0)
        });
        let current = named.unwrap_or_else(|| match &family {
            Some(family) => format!("{family}{:016x}", id::unique()),
            None => TurnRequest::MAIN_CONVERSATION.into(),
        });
        Self { current, family, listed: Vec::new() }
    }

    pub(super) fn current(&self) -> &str {
        &self.current
    }

    /// The most recently used first.
    pub(super) async fn list(&mut self, app: &App, owner: &OwnerId) -> Result<String> {
        let mut found = Vec::new();
        for session in app.sessions(owner).await? {
            if self.belongs(&session.conversation) {
                found.push((activity::of(app.db(), &session).await?.updated_at, session));
            }
        }
        found.sort_by_key(|(used, _)| Reverse(*used));
        found.truncate(LISTED);
        let rows = found.iter().zip(1..).map(|((used, session), number)| {
            let mark = if session.conversation == self.current { '*' } else { ' ' };
            let time = app.settings().timezone.to_datetime(*used);
            format!("{mark}{number:>3}  {}  {}\n", time.strftime("%F %H:%M"), title(session))
        });
        let rows: String = rows.collect();
        self.listed = found.into_iter().map(|(_, session)| session).collect();
        Ok(if rows.is_empty() {
            "还没有可以恢复的会话。".into()
        } else {
            rows + "用 /resume 序号 继续其中一个。"
        })
    }

    /// Goes back to the conversation with this number in the list, and recalls how it ended.
    pub(super) async fn resume(
        &mut self,
        app: &App,
        owner: &OwnerId,
        number: &str,
    ) -> Result<String> {
        if self.listed.is_empty() {
            self.list(app, owner).await?;
        }
        let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let session = index
            .and_then(|index| self.listed.get(index))
            .with_context(|| format!("there is no conversation {number}; /resume lists them"))?;
        let mut lines = vec![format!("已恢复：{}", title(session))];
        for message in sessions::messages(app.db(), owner, session.id, None, 2).await? {
            let who = if message.role == Role::User { "你" } else { "XClaw" };
            lines.push(format!("{who}：{}", text::abridge(&message.content, RECAP_CHARS)));
        }
        self.current = session.conversation.clone();
        Ok(lines.join("\n"))
    }

    fn belongs(&self, name: &str) -> bool {
        name == self.current
            || match &self.family {
                Some(family) => name.starts_with(family),
                None => !name.starts_with(WORKSPACE),
            }
    }
}

fn title(session: &Session) -> &str {
    session.title.as_deref().unwrap_or("（无标题）")
}
