//! Emptying an outbox through its sender.

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::Instant;
use xclaw_core::db::{Changes, DbError};
use xclaw_core::id;
use xclaw_core::metrics::Metric;
use xclaw_core::repo::files;

use super::tray::{Claim, LATE, MORE, Parcel, Part, Tray, in_place_of};
use super::{Delivery, Kind, Outbox};
use crate::sender::{Payload, Sending};
use crate::{Origin, SendError};

const CLAIM_LASTS: Duration = Duration::from_secs(15);
const LOOK_AGAIN: Duration = Duration::from_millis(100);
/// After a passing failure, within one flush.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const MOST_FLUSHES: u32 = 3;
/// How much of a quota an interim message leaves for the reply.
const SAVED_FOR_THE_REPLY: u32 = 2;
const REFUSED: &str = "（这里有一段内容被平台拒收，无法显示。）";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flushed {
    /// Everything is sent or kept.
    Done,
    /// The platform is failing, or someone else is sending. Flush again in a while.
    Later,
    /// Like `Done`, but the platform failed flush after flush.
    GaveUp,
}

/// The next part, and what sending it needs.
struct Step {
    parcel: String,
    done: u32,
    kind: Kind,
    part: Part,
    origin: Option<Origin>,
    number: u32,
    wait: Duration,
    /// It is an interim message, and the quota has no room for one.
    crowded_out: bool,
}

impl Step {
    /// Whether `error` leaves someone without their message, other than by the platform's own rules.
    fn is_undelivered(&self, error: &SendError, verdict: Flushed) -> bool {
        match error {
            _ if self.kind == Kind::Interim => false,
            SendError::Closed(_) => false,
            SendError::Passing { .. } => verdict == Flushed::GaveUp,
            // A note goes in place of such a file.
            SendError::Unsupported | SendError::Refused(_) => matches!(self.part, Part::Text(_)),
            _ => true,
        }
    }
}

impl Outbox<'_> {
    /// Sends what is due. Only one caller at a time does, in any process.
    pub async fn flush(&self) -> Result<Flushed, DbError> {
        let holder = id::unique();
        let mut next = match self.claim(holder).await? {
            Ok(step) => Some(step),
            Err(flushed) => return Ok(flushed),
        };
        let mut flushed = Flushed::Done;
        while let Some(step) = next {
            let outcome = tokio::select! {
                outcome = self.send(&step) => outcome?,
                never = self.keep_claim(holder) => match never {},
            };
            let channel = self.owner.principal().channel();
            match &outcome {
                Ok(()) => tracing::info!(channel, part = step.done + 1, "delivered"),
                // Every passive reply goes this way.
                Err(error @ SendError::Closed(_)) => {
                    tracing::info!(channel, %error, "a message has to wait")
                }
                Err(error) => tracing::error!(channel, %error, "a message was not delivered"),
            }
            let record = |tray: &mut Tray, changes: &mut Changes| {
                tray.claim.filter(|claim| claim.holder == holder)?;
                let verdict = self.record(tray, changes, &step, &outcome);
                let next = self.next_step(tray).filter(|_| verdict != Flushed::Later);
                tray.claim = next.is_some().then(|| self.claim_of(holder));
                Some((verdict, next))
            };
            let Some((verdict, following)) = self.update(record).await? else {
                return Ok(Flushed::Later);
            };
            // What a push target does not take goes to the chat instead.
            if self.lane.is_empty() && outcome.is_err_and(|it| step.is_undelivered(&it, verdict)) {
                Metric::UndeliveredReplies.record(1);
            }
            next = following;
            if verdict != Flushed::Done {
                flushed = verdict;
            }
        }
        Ok(flushed)
    }

    /// The first step, or how the flush ends without one. Waits out a dead process's claim.
    async fn claim(&self, holder: u64) -> Result<Result<Step, Flushed>, DbError> {
        let patience = Instant::now() + CLAIM_LASTS;
        loop {
            let take = |tray: &mut Tray, _: &mut Changes| {
                let step =
                    self.next_step(tray).filter(|_| !tray.is_claimed(self.db.clock().now()))?;
                tray.claim = Some(self.claim_of(holder));
                Some(step)
            };
            if let Some(step) = self.update(take).await? {
                return Ok(Ok(step));
            }
            if self.tray().await?.is_none_or(|tray| tray.value.due().next().is_none()) {
                return Ok(Err(Flushed::Done));
            }
            if Instant::now() > patience {
                return Ok(Err(Flushed::Later));
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }

    fn claim_of(&self, holder: u64) -> Claim {
        Claim { holder, until: self.db.clock().after(CLAIM_LASTS) }
    }

    async fn keep_claim(&self, holder: u64) -> Infallible {
        loop {
            tokio::time::sleep(CLAIM_LASTS / 3).await;
            let renew = |tray: &mut Tray, _: &mut Changes| {
                tray.claim.filter(|claim| claim.holder == holder)?;
                tray.claim.replace(self.claim_of(holder))
            };
            if let Err(error) = self.update(renew).await {
                tracing::warn!(%error, "cannot renew the claim on an outbox");
            }
        }
    }

    fn next_step(&self, tray: &Tray) -> Option<Step> {
        let parcel = tray.due().next()?;
        let limits = self.sender.limits(self.owner.principal().is_group());
        let origin = tray.origin.clone().filter(|_| parcel.kind != Kind::Push || parcel.late);
        let number = tray.replies + 1;
        let mut part = parcel.parts.front()?.clone();
        if let Part::Text(text) = &mut part {
            if parcel.late && parcel.done == 0 {
                text.insert_str(0, LATE);
            }
            let left = limits.replies.and_then(|most| most.checked_sub(number));
            if origin.is_some() && left.is_some_and(|left| tray.is_cut_off_after(left as usize)) {
                text.push_str(MORE);
            }
        }
        let (most, period) = limits.rate;
        let wait = tray.sent_at.front().filter(|_| tray.sent_at.len() >= most).map(|oldest| {
            period.saturating_sub(self.db.clock().now().duration_since(*oldest).unsigned_abs())
        });
        let crowded_out = parcel.kind == Kind::Interim
            && limits.replies.is_some_and(|most| number + SAVED_FOR_THE_REPLY > most);
        let kind = parcel.kind;
        let (parcel, done, wait) = (parcel.id.clone(), parcel.done, wait.unwrap_or_default());
        Some(Step { parcel, done, kind, part, origin, number, wait, crowded_out })
    }

    async fn send(&self, step: &Step) -> Result<Result<(), SendError>, DbError> {
        if step.crowded_out {
            return Ok(Err(SendError::Closed("the replies left are saved for the answer".into())));
        }
        let content;
        let payload = match &step.part {
            Part::Text(text) => Payload::Text(text),
            Part::File(file) => {
                let stored = files::load(self.db, self.owner.principal(), &file.id).await?;
                let Some(stored) = stored else { return Ok(Err(SendError::Unsupported)) };
                content = stored.0;
                match stored.1 {
                    "image/png" | "image/jpeg" => {
                        Payload::Image { name: &file.name, content: &content }
                    }
                    _ => Payload::File { name: &file.name, content: &content },
                }
            }
        };
        let key = id::digest(&[&self.owner.key(), &step.parcel, &step.done.to_string()]);
        let (to, origin) = (self.owner, step.origin.as_ref());
        let sending = Sending { to, origin, number: step.number, key: &key, db: self.db };
        tokio::time::sleep(step.wait).await;
        let mut pauses = PAUSES.into_iter();
        loop {
            let outcome = self.sender.send(&sending, payload).await;
            let pause = match &outcome {
                Err(SendError::Passing { wait, .. }) => {
                    pauses.next().map(|least| wait.unwrap_or(least))
                }
                _ => None,
            };
            match pause.filter(|pause| *pause <= LONGEST_PAUSE) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Ok(outcome),
            }
        }
    }

    fn record(
        &self,
        tray: &mut Tray,
        changes: &mut Changes,
        step: &Step,
        outcome: &Result<(), SendError>,
    ) -> Flushed {
        let Some(at) = tray.parcels.iter().position(|parcel| parcel.id == step.parcel) else {
            return Flushed::Done;
        };
        let parcel = &mut tray.parcels[at];
        let flushed = settle(parcel, outcome);
        if let (true, Err(error)) = (parcel.kept, outcome) {
            self.mark(changes, &parcel.id, &Delivery::Kept(error.to_string()));
        }
        if parcel.is_empty() {
            self.mark(changes, &parcel.id, &parcel.ending());
            tray.parcels.remove(at);
        }
        // The platform may have counted a part that failed, and would take the next for its repeat.
        let reached =
            matches!(outcome, Ok(()) | Err(SendError::Passing { .. } | SendError::Refused(_)));
        if reached && flushed != Flushed::Later {
            tray.replies += u32::from(step.origin.is_some() && step.origin == tray.origin);
            tray.sent_at.push_back(self.db.clock().now());
            let (most, _) = self.sender.limits(self.owner.principal().is_group()).rate;
            tray.sent_at.drain(..tray.sent_at.len().saturating_sub(most));
        }
        flushed
    }
}

/// What becomes of `parcel` after `outcome` of its first part.
fn settle(parcel: &mut Parcel, outcome: &Result<(), SendError>) -> Flushed {
    let Err(error) = outcome else {
        parcel.advance();
        return Flushed::Done;
    };
    match (error, parcel.parts.front_mut()) {
        _ if parcel.kind == Kind::Interim => {
            parcel.parts.clear();
            parcel.loss = Some(error.to_string());
        }
        (SendError::Passing { .. }, _) => {
            parcel.failures += 1;
            parcel.kept = parcel.failures >= MOST_FLUSHES;
            return if parcel.kept { Flushed::GaveUp } else { Flushed::Later };
        }
        (SendError::Unsupported | SendError::Refused(_), Some(Part::File(file))) => {
            parcel.parts[0] = Part::Text(in_place_of(file));
        }
        // Offered once more and refused again: the rest must not wait behind it for ever.
        (SendError::Refused(why), Some(Part::Text(text))) if parcel.refusals > 0 => {
            parcel.loss = Some(why.clone());
            match text == REFUSED {
                true => parcel.advance(),
                false => *text = REFUSED.into(),
            }
        }
        _ => {
            parcel.refusals += u32::from(matches!(error, SendError::Refused(_)));
            parcel.kept = true;
        }
    }
    Flushed::Done
}
