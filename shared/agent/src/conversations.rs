//! An owner's conversations as stored data: bringing one in, reading them out, and erasing turns.

use std::cmp::Reverse;

use futures::future::try_join_all;
use serde_json::value::to_raw_value;
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, Db, DbError, Raw, Record, Stored};
use xclaw_core::ports::{Expect, Query};
use xclaw_core::repo::sessions::{self, Role, Session, SessionId};
use xclaw_core::settings::AgentSettings;
use xclaw_llm::{Message, Part};

use crate::context::{Block, history};
use crate::turn::{Head, Shelf, State, TurnRequest};

/// Leaves room in [`open`]'s transaction.
const MOST_EXCHANGES: usize = 50;
const MOST_HEADS: usize = 1000;
const RECENT_IN_MAIN: usize = 1000;
const RECENT_OTHERS: usize = 20;
const RECENT_IN_OTHERS: usize = 100;

/// The sessions of the owner's conversations.
pub async fn sessions(db: &Db, owner: &OwnerId) -> Result<Vec<SessionId>, DbError> {
    let heads = db.query::<Head>(Query::new(owner.partition(), Head::PREFIX)).await?;
    Ok(heads.into_iter().map(|head| head.value.session).collect())
}

/// The newest messages of the owner's main conversation and of their newest others, newest first.
/// A running turn's own message is left out.
pub async fn recent_messages(db: &Db, owner: &OwnerId) -> Result<Vec<sessions::Message>, DbError> {
    let all = Query { limit: MOST_HEADS, ..Query::new(owner.partition(), Head::PREFIX) };
    let (main, mut others) = tokio::try_join!(
        Head::load(db, owner, TurnRequest::MAIN_CONVERSATION),
        db.query::<Head>(all)
    )?;
    others.retain(|head| Some(head.key()) != main.as_ref().map(Stored::key));
    others.sort_by_key(|head| Reverse(head.value.session.0));
    let others = others.into_iter().take(RECENT_OTHERS).map(|head| (head.value, RECENT_IN_OTHERS));
    let heads = main.map(|head| (head.value, RECENT_IN_MAIN)).into_iter().chain(others);
    let reads = heads.map(|(head, limit)| async move {
        let mut messages = sessions::messages(db, owner, head.session, None, limit).await?;
        let running = head.claim.map(|claim| claim.turn.to_string());
        messages.retain(|message| Some(&message.turn) != running.as_ref());
        Ok::<_, DbError>(messages)
    });
    let mut messages: Vec<_> = try_join_all(reads).await?.into_iter().flatten().collect();
    messages.sort_by_key(|message| Reverse((message.created_at, message.id)));
    Ok(messages)
}

pub async fn exists(db: &Db, owner: &OwnerId, conversation: &str) -> Result<bool, DbError> {
    Ok(Head::load(db, owner, conversation).await?.is_some())
}

/// A record of [`OwnerId::partition`], without any lease that it holds.
pub fn without_lease(sort: &str, record: Raw) -> Raw {
    let is_head = sort.starts_with(Head::PREFIX) && record.version == Head::VERSION;
    let head = is_head.then(|| serde_json::from_str::<Head>(record.json.get()).ok()).flatten();
    match head.and_then(|head| to_raw_value(&Head { claim: None, ..head }).ok()) {
        Some(json) => Raw { json, ..record },
        None => record,
    }
}

/// Opens a conversation that was held elsewhere, with the ids up to `last_message` set aside for
/// the caller to store its history under. The model will know the newest exchanges of `remembered`
/// that fit without a compaction. The transaction conflicts if the name or the session's id is taken.
pub fn open(
    changes: &mut Changes,
    session: &Session,
    last_message: u64,
    remembered: &[sessions::Message],
    settings: &AgentSettings,
) {
    sessions::insert(changes, session);
    let updated_at = remembered.last().map(|message| message.created_at);
    let head = Head { last_message, updated_at, ..Head::new(session.id) };
    changes.put(Head::key(&session.owner, &session.conversation), &head, Expect::Absent);

    let partition = sessions::partition(&session.owner, session.id);
    let exchanges = remembered.windows(2).rev().filter_map(|pair| match pair {
        [asked, answer] if (asked.role, answer.role) == (Role::User, Role::Assistant) => {
            Some((asked, answer))
        }
        _ => None,
    });
    let mut tokens = 0;
    for (asked, answer) in exchanges.take(MOST_EXCHANGES.min(settings.max_session_messages / 4)) {
        // Without its date, an old price in the answer would pass for today's.
        let text = format!("{}\n\n[{}]", asked.content, asked.created_at.strftime("%F %H:%M UTC"));
        let parts = vec![Part::text(&answer.content)];
        let messages = vec![Message::User { text }, Message::Assistant { parts }];
        tokens += history::estimate_tokens(&messages);
        if tokens > settings.max_context_tokens / 2 {
            break;
        }
        if !answer.content.trim().is_empty() {
            let block =
                Block::Exchange { binding: String::new(), messages, recalled: <_>::default() };
            block.append(changes, &partition, asked.id);
        }
    }
}

/// Cancels the owner's turns and removes their journals. A running turn can commit nothing more.
///
/// Each turn's id stays until it expires, with neither its text nor its owner's id: without it, a
/// running turn would start again, and so would a late duplicate.
pub async fn erase_turns(db: &Db, owner: &OwnerId) -> Result<(), DbError> {
    loop {
        let mut turns = Shelf::all_records(db, owner).await?;
        // Waiting turns go first, or one would take the place of the running one.
        turns.sort_by_key(|turn| !matches!(turn.value.state, State::Queued));
        let mut settled = true;
        for turn in &turns {
            let mut erased = turn.value.clone();
            erased.disown();
            if erased.request == turn.value.request && matches!(turn.value.state, State::Erased) {
                continue;
            }
            settled = false;
            let (request, mut changes) = (&turn.value.request, Changes::default());
            Shelf::of(db, request).put_record(&mut changes, &erased, Some(turn));
            if matches!(turn.value.state, State::Running(_)) {
                changes.delete(Head::key(owner, &request.conversation), Expect::Anything);
            }
            db.try_commit(changes).await?;
        }
        if settled {
            return Shelf::purge_all_but_records(db, owner).await;
        }
    }
}
