//! A chat's messages. The saved context may be broken, so the model's is rebuilt from these.

use xclaw_agent::{TurnRequest, conversations};
use xclaw_core::db::Changes;
use xclaw_core::ports::Write;
use xclaw_core::repo::sessions::{self, Message, Role, Session, SessionId};
use xclaw_core::text::abridge;

use super::source::Row;
use super::{Added, Chat, ImportError};

const TITLE_CHARS: usize = 30;

impl Chat<'_> {
    pub(super) async fn history(&self, rows: &[Row], added: &mut Added) -> Result<(), ImportError> {
        let (db, owner) = (self.db, &self.owner);
        let messages = self.messages(rows);
        let open = self.once("conversation", async |progress| {
            let (session, mut changes) = (self.session(&messages).await?, Changes::default());
            let reset = |it: &Message| it.role == Role::User && it.content.trim() == "/reset";
            let remembered = messages.rsplit(reset).next().unwrap_or_default();
            let last = messages.len() as u64;
            conversations::open(&mut changes, &session, last, remembered, &self.settings.agent);
            progress.history = Some((session.id, messages.len()));
            Ok((changes, 1))
        });
        added.conversations += open.await?;

        let fill = self.once("messages", async |progress| {
            let Some((session, room)) = progress.history else { return Ok(<_>::default()) };
            let mut count = 0;
            for batch in messages.get(..room).unwrap_or(&messages).chunks(Write::TRANSACTION_ITEMS)
            {
                if sessions::find(db, owner.principal(), session).await?.is_none() {
                    break;
                }
                let mut changes = Changes::default();
                batch.iter().for_each(|it| sessions::append(&mut changes, owner, session, it));
                // A conflict means that an earlier run stored this batch.
                count += if db.try_commit(changes).await? { batch.len() } else { 0 };
            }
            if rows.len() > messages.len() {
                let others = rows.len() - messages.len();
                progress
                    .doubts
                    .push(format!("{others} message(s) of an unknown role were left out"));
            }
            Ok((Changes::default(), count))
        });
        added.messages += fill.await?;
        Ok(())
    }

    fn messages(&self, rows: &[Row]) -> Vec<Message> {
        let with_role = rows.iter().filter_map(|row| match row.text("role") {
            "user" => Some((Role::User, row)),
            "assistant" => Some((Role::Assistant, row)),
            _ => None,
        });
        let message = |((role, row), id): ((_, &Row), _)| Message {
            unprompted: false,
            id,
            role,
            content: row.text("content").into(),
            attachments: Vec::new(),
            turn: String::new(),
            created_at: self.time_of(row, "created_at"),
        };
        with_role.zip(1..).map(message).collect()
    }

    async fn session(&self, messages: &[Message]) -> Result<Session, ImportError> {
        let is_of_tasks = self.row.text("channel") == "scheduler";
        let mut conversation =
            String::from(if is_of_tasks { "scheduled" } else { TurnRequest::MAIN_CONVERSATION });
        let mut tries = 0;
        while conversations::exists(self.db, &self.owner, &conversation).await? {
            let id = self.row.text("id").parse::<u32>().unwrap_or_default();
            conversation = format!("python-{}", u64::from(id) + tries);
            tries += 1;
        }
        let title = self.row.filled("title").or(messages.first().map(|it| &*it.content));
        let title = title.map(|title| {
            let words = title.split(|c: char| c.is_whitespace() || c.is_control());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            abridge(&words.join(" "), TITLE_CHARS).into_owned()
        });
        Ok(Session {
            id: SessionId::at(self.db.clock().now()),
            owner: self.owner.clone(),
            conversation,
            title: title.filter(|title| !title.is_empty()),
            pinned: false,
            created_at: self.time_of(self.row, "created_at"),
        })
    }
}
