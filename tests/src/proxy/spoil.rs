//! What the caller gets in place of its answer.

use std::io;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Model,
    Source,
    Platform,
    DynamoDb,
    Sqs,
    Scheduler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The connection is reset, and the call never arrives.
    Reset,
    /// The service's own error for too many calls.
    Throttle,
    /// Its error with status 500.
    Fail,
    /// The call never arrives, and nothing is answered.
    Hang,
    /// Status 200 with bytes that mean nothing.
    Garbage,
    /// Status 200 with a gateway's page.
    Page,
    /// Status 200 with a gateway's JSON.
    Json,
    /// The call is applied, and the connection is reset.
    Lost,
    /// The call is applied, and nothing is answered.
    HangAfter,
    /// The call is applied, and the connection is reset halfway through the answer.
    CutOff,
    /// The call is applied, and half of the answer comes as if it were whole.
    Truncate,
}

#[derive(Default)]
pub(super) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Fault {
    /// Whether the peer gets the call.
    pub fn arrives(self) -> bool {
        matches!(self, Self::Lost | Self::HangAfter | Self::CutOff | Self::Truncate)
    }

    /// Answers in place of the `true_reply`. Returns whether the connection can be used again.
    pub(super) async fn answer(
        self,
        peer: Peer,
        mut true_reply: Reply,
        stream: &mut TcpStream,
    ) -> io::Result<bool> {
        let half = true_reply.body.len() / 2;
        let reply = match self {
            Self::Reset | Self::Lost => return stream.set_zero_linger().map(|()| false),
            Self::Hang | Self::HangAfter => return stream.read(&mut [0]).await.map(|_| false),
            Self::CutOff => {
                let whole = true_reply.bytes();
                stream.write_all(&whole[..whole.len() - half.max(1)]).await?;
                return stream.set_zero_linger().map(|()| false);
            }
            Self::Truncate => {
                true_reply.body.truncate(half);
                true_reply
            }
            Self::Throttle => throttled(peer),
            Self::Fail => failed(peer),
            Self::Garbage => {
                let mut random = fastrand::Rng::with_seed(7);
                Reply::new(200, std::iter::repeat_with(|| random.u8(..)).take(600).collect())
            }
            Self::Page => Reply::new(200, "<html><body>8888.88 请先登录</body></html>".into()),
            Self::Json => Reply::json(200, json!({ "status": "degraded", "price": 8888.88 })),
        };
        reply.send(stream).await.map(|()| true)
    }
}

fn throttled(peer: Peer) -> Reply {
    match peer {
        Peer::DynamoDb => {
            aws(400, "com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException")
        }
        Peer::Sqs => aws(400, "com.amazonaws.sqs#RequestThrottled"),
        Peer::Scheduler => aws(429, "ThrottlingException"),
        Peer::Model => Reply::json(429, json!({ "error": { "type": "rate_limit_error" } })),
        Peer::Source | Peer::Platform => Reply::new(429, "Too Many Requests".into()),
    }
}

fn failed(peer: Peer) -> Reply {
    match peer {
        Peer::DynamoDb => aws(500, "com.amazonaws.dynamodb.v20120810#InternalServerError"),
        Peer::Sqs => aws(500, "com.amazonaws.sqs#InternalFailure"),
        Peer::Scheduler => aws(500, "InternalServerException"),
        Peer::Model => Reply::json(500, json!({ "error": { "type": "server_error" } })),
        Peer::Source | Peer::Platform => Reply::new(500, "Internal Server Error".into()),
    }
}

fn aws(status: u16, kind: &str) -> Reply {
    Reply::json(status, json!({ "__type": kind, "message": "injected" }))
}

impl Reply {
    fn new(status: u16, body: Vec<u8>) -> Self {
        Self { status, headers: HeaderMap::new(), body }
    }

    fn json(status: u16, body: Value) -> Self {
        Self::new(status, body.to_string().into())
    }

    pub(super) async fn send(&self, stream: &mut TcpStream) -> io::Result<()> {
        stream.write_all(&self.bytes()).await
    }

    fn bytes(&self) -> Vec<u8> {
        let mut head = format!("HTTP/1.1 {} -\r\n", self.status);
        for (name, value) in &self.headers {
            if !["connection", "content-length", "transfer-encoding"].contains(&name.as_str()) {
                head += &format!("{name}: {}\r\n", value.to_str().unwrap());
            }
        }
        head += &format!("content-length: {}\r\n\r\n", self.body.len());
        [head.as_bytes(), &self.body].concat()
    }
}
