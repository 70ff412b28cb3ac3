//! The long connection's protobuf frames.

use std::collections::{BTreeMap, VecDeque};

use xclaw_core::limits::BODY_BYTES;

const CONTROL: i32 = 0;
/// How many split events may be incomplete at once. Feishu sends a dropped one again.
const MOST_PENDING: usize = 8;
const MOST_PIECES: usize = 256;

/// The first four fields are proto2's `required`: they are written even when zero.
#[derive(Clone, PartialEq, prost::Message)]
pub(super) struct Frame {
    #[prost(uint64, required, tag = "1")]
    seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    log_id: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", tag = "8")]
    pub payload: Vec<u8>,
    #[prost(string, optional, tag = "9")]
    log_id_new: Option<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub(super) fn ping(service: i32) -> Self {
        let headers = vec![Header { key: "type".into(), value: "ping".into() }];
        Self { service, method: CONTROL, headers, ..Self::default() }
    }

    pub(super) fn is_control(&self) -> bool {
        self.method == CONTROL
    }

    /// This frame, as its own acknowledgement.
    pub(super) fn answered(self, code: u16) -> Self {
        Self { payload: serde_json::json!({ "code": code }).to_string().into(), ..self }
    }

    fn header(&self, key: &str) -> &str {
        self.headers.iter().find(|header| header.key == key).map_or("", |header| &header.value)
    }
}

/// Joins the events that come in several frames.
#[derive(Default)]
pub(super) struct Pieces(VecDeque<(String, BTreeMap<usize, Vec<u8>>)>);

impl Pieces {
    /// The whole payload, once `frame` completes it.
    pub(super) fn add(&mut self, frame: &Frame) -> Option<Vec<u8>> {
        let sum = frame.header("sum").parse().unwrap_or(1);
        if sum <= 1 {
            return Some(frame.payload.clone());
        }
        let seq = frame.header("seq").parse().ok().filter(|seq| *seq < sum.min(MOST_PIECES))?;
        let id = frame.header("message_id");
        let known = self.0.iter().position(|(pending, _)| pending == id);
        let mut pieces = known.and_then(|at| self.0.remove(at)).unwrap_or_default().1;
        pieces.insert(seq, frame.payload.clone());
        if pieces.len() == sum {
            return Some(pieces.into_values().flatten().collect());
        }
        if pieces.values().map(Vec::len).sum::<usize>() <= BODY_BYTES {
            self.0.push_front((id.to_owned(), pieces));
            self.0.truncate(MOST_PENDING);
        }
        None
    }
}
