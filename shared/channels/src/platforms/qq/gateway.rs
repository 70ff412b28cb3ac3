//! The WebSocket gateway. It has no acknowledgements: a resumed session is sent again whatever
//! follows the sequence number that it names.

use std::convert::Infallible;
use std::time::Duration;

use serde_json::{Value, json};
use xclaw_core::Secret;

use super::{Qq, credential, event};
use crate::api::filled;
use crate::json_socket::{JsonSocket, Next};
use crate::socket::{self, Hangup};
use crate::{Inbox, SendError};

const GROUPS_AND_DIRECT_CHATS: u32 = 1 << 25;
const HELLO_WITHIN: Duration = Duration::from_secs(20);
const AFTER_TOO_FAST: Duration = Duration::from_secs(60);

pub(super) struct Session {
    id: String,
    /// Of the last event that is queued or needs no answer.
    sequence: u64,
}

impl Qq {
    pub(super) async fn attend(
        &self,
        session: &mut Option<Session>,
        inbox: &Inbox,
    ) -> Result<Infallible, Hangup> {
        let mut socket = self.open().await?;
        let token = self.token.get(|| self.fetch_token(), None).await?;
        socket.send(&opening(session.as_ref(), &token)).await?;
        loop {
            match socket.next().await? {
                Next::Beat => socket.send(&heartbeat(session.as_ref())).await?,
                Next::Closed(code) => return Err(self.closed(code, session, &token).await),
                Next::Frame(frame) => match frame["op"].as_u64() {
                    Some(0) => dispatch(&frame, session, inbox).await?,
                    Some(1) => socket.send(&heartbeat(session.as_ref())).await?,
                    Some(7) => return Err(Hangup::Again("QQ asked for a new connection".into())),
                    Some(9) => {
                        *session = None;
                        return Err(Hangup::Again("QQ did not take the session".into()));
                    }
                    _ => {}
                },
            }
        }
    }

    /// A connection that has had its hello.
    async fn open(&self) -> Result<JsonSocket, Hangup> {
        let gateway = self.call(&["gateway"], None).await.map_err(SendError::from)?;
        let url = self.api.handed_out(gateway["url"].as_str().unwrap_or_default(), &["qq.com"])?;
        let mut socket =
            JsonSocket::new(socket::connect(self.api.http(), url).await?, HELLO_WITHIN);
        let period = match socket.next().await? {
            Next::Frame(hello) if hello["op"] == 10 => hello["d"]["heartbeat_interval"].as_u64(),
            _ => None,
        };
        let period = period.ok_or_else(|| Hangup::Again("the gateway sent no hello".into()))?;
        socket.beat_every(Duration::from_millis(period.clamp(100, 300_000)));
        Ok(socket)
    }

    async fn closed(&self, code: u16, session: &mut Option<Session>, token: &Secret) -> Hangup {
        let hopeless = |why: &str| Hangup::Final(format!("{why} (close code {code})"));
        match code {
            4013 | 4014 => return hopeless("the bot has no right to group and direct messages"),
            4914 => return hopeless("the bot is delisted, or limited to the sandbox"),
            4915 => return hopeless("the bot is banned"),
            4004 => {
                if let Err(error) = self.token.get(|| self.fetch_token(), Some(token)).await {
                    return error.into();
                }
            }
            4006 | 4007 | 4900..=4913 => *session = None,
            4008 => tokio::time::sleep(AFTER_TOO_FAST).await,
            _ => {}
        }
        Hangup::Again(format!("closed with {code}"))
    }
}

fn opening(session: Option<&Session>, token: &Secret) -> Value {
    let token = credential(token);
    match session {
        Some(Session { id, sequence }) => {
            json!({ "op": 6, "d": { "token": token, "session_id": id, "seq": sequence } })
        }
        None => {
            let intents = GROUPS_AND_DIRECT_CHATS;
            json!({ "op": 2, "d": { "token": token, "intents": intents, "shard": [0, 1] } })
        }
    }
}

fn heartbeat(session: Option<&Session>) -> Value {
    json!({ "op": 1, "d": session.map(|session| session.sequence) })
}

async fn dispatch(
    frame: &Value,
    session: &mut Option<Session>,
    inbox: &Inbox,
) -> Result<(), Hangup> {
    if frame["t"] == "READY" {
        tracing::info!("connected to QQ's gateway");
        *session =
            filled(&frame["d"]["session_id"]).map(|id| Session { id: id.into(), sequence: 0 });
    }
    if let Some(message) = event::parse(frame, inbox.now()) {
        let queued = inbox.enqueue(message).await;
        queued.map_err(|_| {
            Hangup::Again("a message was not stored, and is asked for again".into())
        })?;
    }
    if let Some((session, sequence)) = session.as_mut().zip(frame["s"].as_u64()) {
        session.sequence = sequence;
    }
    Ok(())
}
