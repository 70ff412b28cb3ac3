//! One server: its connection, made when needed, and its list of tools, kept fresh in the background.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value};
use tokio::sync::{Mutex, OnceCell, watch};
use tokio::time::{Instant, timeout, timeout_at};
use xclaw_core::db::Db;
use xclaw_core::{Redactor, text};

use super::Health;
use super::child::Launcher;
use super::connection::{Connection, Fault};
use super::listing::{Cached, Listing};
use crate::settings::{Address, Spec};

const FRESH: Duration = Duration::from_secs(300);
const RETRY: Duration = Duration::from_secs(30);
/// How long after it began the first listing is worth waiting for.
const FIRST_LISTING: Duration = Duration::from_secs(5);
/// `npx` and `uvx` download the program first.
const PROGRAM_START: Duration = Duration::from_secs(60);

pub(super) struct Remote {
    pub spec: Spec,
    db: Db,
    redactor: Redactor,
    launcher: Launcher,
    connection: Mutex<Option<Arc<Connection>>>,
    loaded: OnceCell<()>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    listing: Option<Arc<Listing>>,
    /// When to ask again.
    due: Option<Timestamp>,
    fault: Option<String>,
    busy: bool,
    first_asked: Option<Instant>,
}

/// Why a call has no result.
pub(super) enum CallError {
    NotSent(String),
    Refused(String),
    /// It may have run.
    Unanswered(String),
}

impl Remote {
    pub(super) fn new(spec: Spec, db: Db, redactor: Redactor) -> Arc<Self> {
        let (launcher, connection, loaded, state) = <_>::default();
        Arc::new(Self { spec, db, redactor, launcher, connection, loaded, state })
    }

    /// The last list that the server gave. It never waits for the server.
    pub(super) async fn listing(self: &Arc<Self>) -> Option<Arc<Listing>> {
        self.load().await;
        let due = self.state.borrow().due;
        if due.is_none_or(|due| due <= self.db.clock().now()) {
            self.begin_refresh();
        }
        self.state.borrow().listing.clone()
    }

    pub(super) async fn settle(&self) {
        let Some(asked) = self.state.borrow().first_asked else { return };
        let known = self.until(|state| !state.busy || state.listing.is_some());
        let _ = timeout_at(asked + FIRST_LISTING, known).await;
    }

    pub(super) async fn refresh(self: &Arc<Self>) {
        self.load().await;
        self.begin_refresh();
        self.until(|state| !state.busy).await;
    }

    pub(super) async fn health(&self) -> Health {
        self.load().await;
        let state = self.state.borrow();
        Health {
            name: self.spec.name.clone(),
            tools: state.listing.as_ref().map(|listing| listing.tools.len()),
            fault: state.fault.clone(),
            busy: state.busy,
        }
    }

    pub(super) fn close(&self) {
        self.launcher.close();
    }

    /// The time for connecting and listing.
    pub(super) fn start_time(&self) -> Duration {
        match self.spec.address {
            Address::Http { .. } => self.spec.timeout,
            Address::Program(_) => self.spec.timeout.max(PROGRAM_START),
        }
    }

    /// It is sent once at most.
    pub(super) async fn call(
        &self,
        name: &str,
        args: &Map<String, Value>,
    ) -> Result<Value, CallError> {
        let connection = self.connect().await;
        let connection = connection.map_err(|fault| CallError::NotSent(self.explain(&fault)))?;
        match within(self.spec.timeout, connection.call(name, args)).await {
            Ok(result) => Ok(result),
            Err(fault @ Fault::Refused(_)) => Err(CallError::Refused(self.explain(&fault))),
            Err(fault) => {
                // One slow call says nothing against a connection that others are using.
                if !matches!(fault, Fault::Late(_)) {
                    connection.retire();
                }
                Err(CallError::Unanswered(self.explain(&fault)))
            }
        }
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(holds).await;
    }

    async fn load(&self) {
        let loading = async || {
            if let Some(cached) = Cached::load(&self.db, &self.spec.fingerprint).await {
                self.publish(cached);
            }
        };
        self.loaded.get_or_init(loading).await;
    }

    fn begin_refresh(self: &Arc<Self>) {
        let begins = !self.launcher.is_closed()
            && self.state.send_if_modified(|state| {
                state.first_asked.get_or_insert_with(Instant::now);
                !std::mem::replace(&mut state.busy, true)
            });
        if begins {
            tokio::spawn(self.clone().refresh_now());
        }
    }

    /// After a failure the old list stays, since the server may be back by the next call.
    async fn refresh_now(self: Arc<Self>) {
        let fault = self.list().await.err().map(|fault| self.explain(&fault));
        let is_news = fault != self.state.borrow().fault && !self.launcher.is_closed();
        if let Some(why) = fault.as_ref().filter(|_| is_news) {
            tracing::warn!("MCP server `{}` did not list its tools: {why}", self.spec.name);
        }
        self.state.send_modify(|state| {
            if fault.is_some() {
                state.due = Some(self.db.clock().after(RETRY));
            }
            (state.fault, state.busy) = (fault, false);
        });
    }

    async fn list(&self) -> Result<(), Fault> {
        let open = self.connection.lock().await.clone().filter(|open| open.is_open());
        if let Some(open) = open {
            match within(self.start_time(), open.list()).await {
                Ok(tools) => {
                    self.learn(&tools).await;
                    return Ok(());
                }
                Err(_) => open.retire(),
            }
        }
        self.connect().await.map(drop)
    }

    async fn connect(&self) -> Result<Arc<Connection>, Fault> {
        let opening = async {
            let mut slot = self.connection.lock().await;
            if let Some(open) = slot.as_ref().filter(|open| open.is_open()) {
                return Ok((open.clone(), None));
            }
            *slot = None;
            let (connection, tools) = Connection::open(&self.spec.address, &self.launcher).await?;
            Ok((slot.insert(Arc::new(connection)).clone(), Some(tools)))
        };
        let (connection, tools) = within(self.start_time(), Box::pin(opening)).await?;
        if let Some(tools) = tools {
            self.learn(&tools).await;
        }
        Ok(connection)
    }

    async fn learn(&self, tools: &[Value]) {
        let cached = Cached { listing: Listing::of(tools), stale_at: self.db.clock().after(FRESH) };
        // First, because a command exits as soon as it has the list.
        cached.save(&self.db, &self.spec.fingerprint).await;
        self.publish(cached);
    }

    fn publish(&self, Cached { listing, stale_at }: Cached) {
        self.state.send_modify(|state| {
            if state.listing.as_deref() != Some(&listing) {
                state.listing = Some(listing.into());
            }
            (state.due, state.fault) = (Some(stale_at), None);
        });
    }

    fn explain(&self, fault: &Fault) -> String {
        let mut why = fault.to_string();
        // Some services put the key in the path.
        if let Address::Http { url, .. } = &self.spec.address {
            why = why.replace(url.as_str(), "the server's URL");
        }
        let words: Vec<_> =
            self.redactor.redact(&why).split_whitespace().map(String::from).collect();
        text::abridge(&words.join(" "), 1000).into()
    }
}

async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    timeout(limit, work).await.unwrap_or(Err(Fault::Late(limit)))
}
