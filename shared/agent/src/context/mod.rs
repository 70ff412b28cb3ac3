//! What the model is told of a conversation's earlier turns.
//!
//! Each turn adds one block, and compaction folds whole blocks into a summary, so a cut can never
//! fall between a call and its result.

pub(crate) mod history;
pub(crate) mod summary;

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_llm::{Image, Message};
use xclaw_memory::Held;

use crate::figures::Evidence;
use crate::notices;

const PREFIX: &str = "context#";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block {
    Summary {
        text: String,
        /// Those of its numbers that came from a user or a tool, and not from the model alone.
        #[serde(default)]
        figures: Vec<f64>,
    },
    /// One turn. Its signed reasoning holds only while the context's binding is this one.
    Exchange {
        binding: String,
        messages: Vec<Message>,
        /// What was appended to the user's message from their memory.
        #[serde(default, skip_serializing_if = "Held::is_empty")]
        recalled: Held,
    },
}

impl Record for Block {}

impl Block {
    /// Adds the block of the turn whose user message has the id `place`.
    pub(crate) fn append(&self, changes: &mut Changes, partition: &str, place: u64) {
        changes.put(Key::new(partition, sort(place)), self, Expect::Absent);
    }

    fn size(&self) -> Size {
        match self {
            Self::Summary { text, .. } => {
                Size { messages: 1, tokens: xclaw_core::text::estimate_tokens(text) }
            }
            Self::Exchange { messages, .. } => {
                Size { messages: messages.len(), tokens: history::estimate_tokens(messages) }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    pub messages: usize,
    pub tokens: u64,
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self { messages: self.messages + other.messages, tokens: self.tokens + other.tokens }
    }
}

#[derive(Default)]
pub(crate) struct Context {
    blocks: Vec<Stored<Block>>,
}

impl Context {
    /// The blocks whose place is past `after`.
    pub(crate) async fn load(db: &Db, partition: &str, after: u64) -> Result<Self, DbError> {
        let query = Query { after: Some(sort(after)), ..Query::new(partition, PREFIX) };
        Ok(Self { blocks: db.query(query).await? })
    }

    /// Changes with every compaction, and stays the same while turns are only added.
    pub(crate) fn edition(&self) -> &str {
        let summary =
            self.blocks.first().filter(|block| matches!(block.value, Block::Summary { .. }));
        summary.map_or("", |summary| &summary.key().sort)
    }

    pub(crate) fn size(&self) -> Size {
        self.blocks.iter().fold(Size::default(), |size, block| size.plus(block.value.size()))
    }

    pub(crate) fn messages(&self, binding: &str) -> Vec<Message> {
        let mut all = Vec::new();
        let mut stale = 0;
        for block in &self.blocks {
            match &block.value {
                Block::Summary { text, .. } => {
                    all.push(Message::User { text: format!("{}\n{text}", notices::SUMMARY) })
                }
                Block::Exchange { binding: bound_to, messages, .. } => {
                    let repaired = history::repair(messages.clone());
                    let sound = repaired == *messages;
                    all.extend(repaired);
                    if bound_to != binding || !sound {
                        stale = all.len();
                    }
                }
            }
        }
        // Everything up to the last change goes, so reasoning that was dropped once stays dropped.
        let fresh = all.split_off(stale);
        history::unsign(&mut all);
        all.extend(fresh);
        all
    }

    /// What each turn brought from the owner's memory, oldest first. A summary holds none of it.
    pub(crate) fn recalled(&self) -> impl Iterator<Item = &Held> {
        self.blocks.iter().filter_map(|block| match &block.value {
            Block::Summary { .. } => None,
            Block::Exchange { recalled, .. } => Some(recalled),
        })
    }

    /// Oldest first.
    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        let messages = self.blocks.iter().flat_map(|block| match &block.value {
            Block::Summary { .. } => &[],
            Block::Exchange { messages, .. } => messages.as_slice(),
        });
        messages.flat_map(|message| match message {
            Message::Images { images } => images.as_slice(),
            _ => &[],
        })
    }

    /// Whether `words` came with an earlier message of the user's.
    pub(crate) fn was_told(&self, words: &str) -> bool {
        let holds = |it: &Message| matches!(it, Message::User { text } if text.contains(words));
        self.blocks.iter().any(|block| {
            matches!(&block.value, Block::Exchange { messages, .. } if messages.iter().any(holds))
        })
    }

    /// The numbers that users and tools have given.
    pub(crate) fn evidence(&self) -> Evidence {
        evidence(self.blocks.iter().map(|block| &block.value))
    }

    /// The oldest blocks that must go for the rest to fit in `keep`. `None` when that frees no turn.
    pub(crate) fn fold(&self, keep: Size) -> Option<Fold> {
        let mut size = Size::default();
        let fits = |block: &&Stored<Block>| {
            size = size.plus(block.value.size());
            size.messages <= keep.messages && size.tokens <= keep.tokens
        };
        let kept = self.blocks.iter().rev().take_while(fits).count();
        let (last, earlier) = self.blocks[..self.blocks.len() - kept].split_last()?;
        let place = last.key().sort.strip_prefix(PREFIX)?.parse().ok()?;
        let frees_a_turn = matches!(last.value, Block::Exchange { .. });
        frees_a_turn.then(|| Fold { earlier: earlier.to_vec(), last: last.clone(), place })
    }

    /// Deletes blocks that the conversation no longer reads. Any that a failure leaves behind are
    /// never seen, and go with the session.
    pub(crate) async fn discard(self, db: &Db) {
        if let Err(error) = db.remove_all(&self.blocks).await {
            tracing::warn!(%error, "old context was left behind");
        }
    }
}

/// Blocks on their way into a summary, which takes the place of the last of them.
pub(crate) struct Fold {
    earlier: Vec<Stored<Block>>,
    last: Stored<Block>,
    place: u64,
}

impl Fold {
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.earlier.iter().chain([&self.last]).map(|block| &block.value)
    }

    /// Returns where the context then starts, and what to discard once `changes` has landed.
    pub(crate) fn replace_with(mut self, text: String, changes: &mut Changes) -> (u64, Context) {
        let figures = evidence(self.blocks()).vouch_for(&text);
        self.last.value = Block::Summary { text, figures };
        changes.replace(&self.last);
        (self.place.saturating_sub(1), Context { blocks: self.earlier })
    }
}

fn evidence<'a>(blocks: impl Iterator<Item = &'a Block>) -> Evidence {
    let mut evidence = Evidence::default();
    for block in blocks {
        let messages = match block {
            Block::Summary { figures, .. } => {
                evidence.add_numbers(figures);
                continue;
            }
            Block::Exchange { messages, .. } => messages,
        };
        for message in messages {
            match message {
                // A model read these figures, and may have misread them.
                Message::User { text } if text.starts_with(notices::DESCRIBED) => {}
                Message::User { text } => evidence.add_text(text),
                Message::Results { results } => {
                    results
                        .iter()
                        .filter(|result| !result.is_error)
                        .for_each(|result| evidence.add_text(&result.text));
                }
                Message::Images { .. } | Message::Assistant { .. } => {}
            }
        }
    }
    evidence
}

fn sort(place: u64) -> String {
    format!("{PREFIX}{place:020}")
}
