//! The stored state of an outbox.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::db::Record;
use xclaw_core::repo::files::Attachment;

use super::{Delivery, Kind, Letter};
use crate::Origin;
use crate::render::{self, Dialect};

const MOST_PARCELS: usize = 50;
pub(super) const LATE: &str = "【补发】\n\n";
pub(super) const MORE: &str = "\n\n（未完，如未收到后续请回复“继续”）";
/// Left free in every part, for [`LATE`] and [`MORE`].
const ROOM_FOR_NOTES: usize = 96;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tray {
    pub parcels: Vec<Parcel>,
    /// The recipient's newest message.
    pub origin: Option<Origin>,
    /// How many replies to it have been sent, or may have been.
    pub replies: u32,
    /// Its answer has yet to be posted.
    pub owes_reply: bool,
    /// When the latest parts went, oldest first.
    pub sent_at: VecDeque<Timestamp>,
    pub claim: Option<Claim>,
}

impl Record for Tray {}

/// Whoever holds it is sending.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Claim {
    pub holder: u64,
    pub until: Timestamp,
}

/// What is left to send of a letter.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Parcel {
    pub id: String,
    pub kind: Kind,
    pub parts: VecDeque<Part>,
    /// How many parts are behind it.
    pub done: u32,
    /// It waits for the person's next message.
    pub kept: bool,
    /// It has been kept before.
    pub late: bool,
    /// How often the platform has refused its first part.
    pub refusals: u32,
    /// How many flushes in a row its first part has met a passing failure in.
    pub failures: u32,
    /// Why a part was left out.
    pub loss: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    Text(String),
    File(Attachment),
}

impl Tray {
    /// Returns whether anything was kept. Under a quota, pushes wait for [`Self::offer_pushes`].
    pub(super) fn open(&mut self, origin: &Origin, has_quota: bool) -> bool {
        (self.origin, self.replies, self.owes_reply) = (Some(origin.clone()), 0, true);
        let mut found = false;
        for parcel in self.parcels.iter_mut().filter(|parcel| parcel.kept) {
            parcel.kept = has_quota && parcel.kind == Kind::Push;
            (parcel.late, parcel.failures, found) = (true, 0, true);
        }
        found
    }

    /// Puts the kept pushes behind the answer, so that they get only what it leaves of a quota.
    pub(super) fn offer_pushes(&mut self) {
        let is_old_push = |parcel: &Parcel| parcel.kind == Kind::Push && parcel.late;
        self.parcels.sort_by_key(is_old_push);
        self.parcels
            .iter_mut()
            .filter(|parcel| is_old_push(parcel))
            .for_each(|parcel| parcel.kept = false);
    }

    /// Returns the id of a kept parcel that had to make room.
    pub(super) fn add(&mut self, parcel: Parcel) -> Option<String> {
        self.parcels.extend((!parcel.is_empty()).then_some(parcel));
        let oldest = self.parcels.iter().position(|parcel| parcel.kept)?;
        (self.parcels.len() > MOST_PARCELS).then(|| self.parcels.remove(oldest).id)
    }

    pub(super) fn is_claimed(&self, now: Timestamp) -> bool {
        self.claim.is_some_and(|claim| claim.until > now)
    }

    /// Whether the next part is the last text to go out, with `left` replies after it, and more waits.
    pub(super) fn is_cut_off_after(&self, left: usize) -> bool {
        let rest = || self.due().flat_map(|parcel| &parcel.parts).skip(1);
        rest().take(left).all(|part| matches!(part, Part::File(_)))
            && rest().count() + usize::from(self.owes_reply) > left
    }

    pub(super) fn due(&self) -> impl Iterator<Item = &Parcel> {
        self.parcels.iter().filter(|parcel| !parcel.kept)
    }
}

impl Parcel {
    pub(super) fn of(letter: &Letter, dialect: &Dialect) -> Self {
        let dialect = Dialect { limit: dialect.limit - ROOM_FOR_NOTES, ..*dialect };
        let texts = render::parts(&letter.text, &dialect).into_iter().map(Part::Text);
        // A chart's SVG only repeats its PNG.
        let files = letter.attachments.iter().filter(|file| file.media_type != "image/svg+xml");
        Self {
            id: letter.id.clone(),
            kind: letter.kind,
            parts: texts.chain(files.cloned().map(Part::File)).collect(),
            done: 0,
            kept: false,
            late: false,
            refusals: 0,
            failures: 0,
            loss: None,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Takes the first part off.
    pub(super) fn advance(&mut self) {
        self.parts.pop_front();
        (self.done, self.refusals, self.failures) = (self.done + 1, 0, 0);
    }

    /// Its state once it is empty.
    pub(super) fn ending(&self) -> Delivery {
        self.loss.clone().map_or(Delivery::Delivered, Delivery::Lost)
    }
}

/// What stands in for a file that cannot be sent.
pub(super) fn in_place_of(file: &Attachment) -> String {
    render::plain(&format!(
        "（{}无法在这里发送，可用 /link 关联后在网页或命令行获取。）",
        file.title
    ))
}
