//! Holding a meeting once for everyone who asks, and finding it again after an interruption.

use std::convert::Infallible;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use xclaw_agent::{Errand, ToolError};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::id;
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::owners;

use super::meeting::Meeting;
use super::minutes::Minutes;

const LEASE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(200);
/// How long someone else may go on from an interrupted meeting, and how long a result that lacked
/// data is reused: the source may be back by then.
const BRIEFLY: Duration = Duration::from_secs(15 * 60);
const DAY: Duration = Duration::from_secs(24 * 3600);
/// As long as the journals.
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

/// The state of the work on one subject.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Board {
    Claimed { meeting: String, call: String, until: Timestamp },
    Done(Box<Minutes>),
}

impl Record for Board {}

/// What one call has been given, whatever has happened to the price or the board since.
#[derive(Serialize, Deserialize)]
struct Seat {
    subject: String,
    meeting: String,
    minutes: Option<Minutes>,
    reused: bool,
}

impl Record for Seat {}

impl Meeting<'_> {
    /// The minutes, and whether another call paid for them.
    pub(super) async fn attend(&self) -> Result<(Minutes, bool), ToolError> {
        let mut seat = match self.db().get::<Seat>(&self.private_key("seat")).await? {
            Some(Stored { value: Seat { minutes: Some(minutes), reused, .. }, .. }) => {
                return Ok((minutes, reused));
            }
            Some(seat) => seat.value,
            None => Seat {
                subject: self.subject(),
                meeting: id::digest(&[&self.private_key("meeting").sort]),
                minutes: None,
                reused: false,
            },
        };
        let key = Key::new(self.partition(), format!("board#{}", seat.subject));
        let minutes = match self.claim(&key, &mut seat).await? {
            Some(minutes) => {
                seat.reused = true;
                minutes
            }
            None => tokio::select! {
                minutes = Box::pin(self.hold(&seat.meeting)) => minutes?,
                never = self.keep_claim(&key, &seat.meeting) => match never {},
            },
        };
        seat.minutes = Some(minutes.clone());
        self.db().commit(self.seating(&seat).await?).await?;
        if !seat.reused {
            self.publish(&key, &minutes).await?;
        }
        Ok((minutes, seat.reused))
    }

    /// Waits for whoever is at work on the subject. `None` means that it is up to this call.
    async fn claim(&self, key: &Key, seat: &mut Seat) -> Result<Option<Minutes>, DbError> {
        while Instant::now() < self.desk.crew.until() {
            let board = self.db().get::<Board>(key).await?;
            match board.as_ref().map(|it| &it.value) {
                Some(Board::Done(minutes)) => return Ok(Some((**minutes).clone())),
                Some(Board::Claimed { call, until, .. })
                    if *call != self.desk.context.call && *until > self.db().clock().now() =>
                {
                    sleep(POLL).await;
                    continue;
                }
                Some(Board::Claimed { meeting, .. }) => seat.meeting.clone_from(meeting),
                None => {}
            }
            let mut changes = self.seating(seat).await?;
            self.put_claim(&mut changes, key, &seat.meeting, board.as_ref());
            if self.db().try_commit(changes).await? {
                break;
            }
        }
        Ok(None)
    }

    async fn keep_claim(&self, key: &Key, meeting: &str) -> Infallible {
        loop {
            sleep(LEASE / 3).await;
            let renewal = async {
                let Some(board) = self.own_claim(key).await? else { return Ok(false) };
                let mut changes = Changes::default();
                self.put_claim(&mut changes, key, meeting, Some(&board));
                self.db().try_commit(changes).await
            };
            if let Err(error) = renewal.await {
                tracing::warn!(%error, "cannot renew the claim on an analysis");
            }
        }
    }

    /// Minutes that lack an analyst are not passed on: the next to ask starts afresh.
    async fn publish(&self, key: &Key, minutes: &Minutes) -> Result<(), DbError> {
        let Some(claim) = self.own_claim(key).await? else { return Ok(()) };
        let mut changes = Changes::default();
        if minutes.absent.is_empty() {
            let expires =
                self.db().clock().after(if minutes.gaps.is_empty() { DAY } else { BRIEFLY });
            changes.replace_until(
                key.clone(),
                &Board::Done(Box::new(minutes.clone())),
                Some(&claim),
                expires,
            );
        } else {
            changes.remove(&claim);
        }
        self.db().try_commit(changes).await.map(drop)
    }

    async fn own_claim(&self, key: &Key) -> Result<Option<Stored<Board>>, DbError> {
        let is_own = |board: &Stored<Board>| matches!(&board.value, Board::Claimed { call, .. } if *call == self.desk.context.call);
        Ok(self.db().get(key).await?.filter(is_own))
    }

    fn put_claim(
        &self,
        changes: &mut Changes,
        key: &Key,
        meeting: &str,
        old: Option<&Stored<Board>>,
    ) {
        let (clock, call) = (self.db().clock(), self.desk.context.call.clone());
        let claim = Board::Claimed { meeting: meeting.into(), call, until: clock.after(LEASE) };
        changes.replace_until(key.clone(), &claim, old, clock.after(BRIEFLY));
    }

    async fn seating(&self, seat: &Seat) -> Result<Changes, DbError> {
        let mut changes = Changes::default();
        owners::ensure_registered(self.db(), &mut changes, &self.desk.context.owner).await?;
        changes.put_until(
            self.private_key("seat"),
            seat,
            Expect::Anything,
            self.db().clock().after(WEEK),
        );
        Ok(changes)
    }

    /// A key of the owner's own, for this call on this stock.
    pub(super) fn private_key(&self, kind: &str) -> Key {
        let (context, dossier) = (self.desk.context, self.desk.dossier);
        let name = id::digest(&[
            &context.call,
            &self.partition(),
            &format!("{:?} {:?}", self.mode, dossier.as_of),
        ]);
        Key::new(Errand::private_partition(&context.owner), format!("{kind}#{name}"))
    }

    /// Stands for everything that makes one meeting as good as another.
    fn subject(&self) -> String {
        let (dossier, settings) = (self.desk.dossier, &self.research.0.settings);
        let today = dossier.listing.symbol.market().date_at(self.db().clock().now());
        let moment = format!("{today} {} {} {:?}", dossier.date, dossier.settled, dossier.as_of);
        let (model, fees) = (&settings.model.model, settings.commissions);
        let method = format!("{:?} {model} {:?} {fees:?}", self.mode, settings.research);
        let briefs = self.selection.briefs.iter().flat_map(|it| [&it.name, &it.instructions]);
        let parts = [&moment, &method].into_iter().chain(&self.flags.grave).chain(briefs);
        id::digest(&parts.map(String::as_str).collect::<Vec<_>>())
    }

    fn db(&self) -> &Db {
        &self.desk.context.db
    }
}
