//! The owner's memory on its way into a turn's message.

use xclaw_core::db::DbError;
use xclaw_core::repo::sessions;
use xclaw_memory::{Book, Recollection};

use super::{Driver, Start};
use crate::context::Context;
use crate::engine::Engine;
use crate::turn::Input;

/// The conversation's context and, for a turn that has no recollection yet, a new one. After an
/// error there is none, and the next attempt makes it.
pub(super) async fn read(
    engine: &Engine,
    start: &Start<'_>,
) -> (Result<Context, DbError>, Option<Recollection>) {
    let (db, budget) = (&engine.parts.db, engine.parts.settings.memory_token_budget);
    let context = async {
        let is_note = matches!(start.request.input, Input::Note(_));
        let Some(head) = start.head.as_ref().filter(|_| !is_note) else {
            return Ok(Context::default());
        };
        let partition = sessions::partition(&start.request.owner, head.value.session);
        Context::load(db, &partition, head.value.context_after).await
    };
    let fixed = start.record.as_ref().is_some_and(|record| record.value.recollection.is_some());
    let message = match start.request.input.question() {
        Some(message) if budget > 0 && !fixed => message,
        _ => return (context.await, None),
    };
    match tokio::join!(context, Book::load(db, &start.home)) {
        (Ok(context), Ok(book)) => {
            let recollection = Recollection::new(&book, message, budget, context.recalled());
            (Ok(context), Some(recollection))
        }
        // No later attempt would do better, and the owner can still chat.
        (Ok(context), Err(error @ (DbError::Damaged(..) | DbError::Newer(_)))) => {
            tracing::error!(%error, "the memory cannot be read");
            (Ok(context), Some(Recollection::unreadable()))
        }
        (Err(error), _) | (_, Err(error)) => (Err(error), None),
    }
}

impl Driver<'_> {
    /// Also appends to the message what `context` lacks of the skills' instructions and of the
    /// recollection, so that a compaction takes neither from the turn that it happens in.
    pub(super) fn set_context(&mut self, context: Context) {
        if let Some(recollection) = &self.record.recollection {
            self.recalled = recollection.beyond(context.recalled());
        }
        let unheard = self.record.guidance.iter().filter(|text| !context.was_told(text));
        let guidance: String = unheard.map(String::as_str).collect();
        self.machine.restate(format!("{}{guidance}{}", self.question, self.recalled.0));
        self.context = context;
    }
}
