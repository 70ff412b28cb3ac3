//! One request to one model, and the reading of its reply.

use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Response};
use tokio::time::{Instant, timeout, timeout_at};
use xclaw_core::Redactor;
use xclaw_core::http::{Http, HttpError, read_body};
use xclaw_core::settings::Api;
use xclaw_core::text::abridge;

use crate::classify::Complaint;
use crate::endpoint::Endpoint;
use crate::retry::Advice;
use crate::think::ThinkFilter;
use crate::wire::{Decoder, StreamError};
use crate::{Delta, ErrorKind, ModelError, Reply};

const DETAIL_CHARS: usize = 300;
/// How much of a reply is kept to explain it, should it turn out to be no stream.
const HEAD_BYTES: usize = 4096;
/// The wait for the usage that follows a finish reason.
const TRAILER_WAIT: Duration = Duration::from_secs(5);
/// The wait for the end of the body after the last event, which lets the connection be used again.
const CLOSE_WAIT: Duration = Duration::from_millis(100);

pub(crate) struct Failure {
    pub error: ModelError,
    pub advice: Advice,
}

pub(crate) struct Exchange<'a> {
    pub http: &'a Http,
    pub to: &'a Endpoint,
    pub redactor: &'a Redactor,
}

impl Exchange<'_> {
    pub(crate) async fn run(
        &self,
        body: Bytes,
        show: &mut (impl FnMut(Delta<'_>) + Send),
    ) -> Result<Reply, Failure> {
        let deadline = Instant::now() + self.to.settings.timeout;
        let response =
            timeout_at(deadline, self.send(body)).await.map_err(|_| self.stalled())??;
        if response.status().is_success() {
            return self.read(response, deadline, show).await;
        }
        let status = response.status().as_u16();
        let advice = Advice::read(response.headers(), Timestamp::now());
        let body = timeout_at(deadline, read_body(response)).await.ok().and_then(Result::ok);
        let complaint = Complaint::from_body(&body.unwrap_or_default());
        Err(Failure { advice, ..self.refused(Some(status), &complaint) })
    }

    async fn send(&self, body: Bytes) -> Result<Response, Failure> {
        let settings = &self.to.settings;
        let unreachable =
            |error| self.failure(ErrorKind::Unavailable, &format!("no reply: {error}"));
        let request = self.http.request(Method::POST, self.to.url.clone()).map_err(unreachable)?;
        let mut request = request.header(CONTENT_TYPE, "application/json").body(body);
        if settings.api == Api::Messages {
            request = request.header("anthropic-version", &settings.anthropic_version);
        }
        if let Some(key) = &settings.api_key {
            let mut value = HeaderValue::from_str(key.expose())
                .map_err(|_| self.failure(ErrorKind::BadKey, "the key has a control character"))?;
            value.set_sensitive(true);
            request = match settings.api {
                Api::Messages => request.header("x-api-key", value),
                Api::Chat | Api::Responses => request.bearer_auth(key.expose()),
            };
        }
        request.send().await.map_err(|error| unreachable(error.into()))
    }

    pub(crate) async fn read(
        &self,
        mut response: Response,
        mut deadline: Instant,
        show: &mut (impl FnMut(Delta<'_>) + Send),
    ) -> Result<Reply, Failure> {
        let mut decoder = Decoder::new(self.to.settings.api);
        let mut filter = ThinkFilter::default();
        let mut emit = |delta: Delta<'_>| match delta {
            Delta::Text(text) => filter.push(text, show),
            Delta::Reasoning(_) => show(delta),
        };
        let (mut head, mut progress) = (Vec::new(), 0);
        let interruption = loop {
            let chunk = match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(chunk))) => chunk,
                Ok(Ok(None)) => break None,
                Ok(Err(error)) => break Some(self.broken(HttpError::from(error).into())),
                Err(_) => break Some(self.stalled()),
            };
            if progress == 0 {
                head.extend(chunk.iter().take(HEAD_BYTES - head.len()));
            }
            decoder.push(&chunk, &mut emit).map_err(|error| self.broken(error))?;
            let draft = &decoder.draft;
            if draft.error.is_some() {
                break None;
            } else if draft.ended {
                drop(timeout(CLOSE_WAIT, response.chunk()).await);
                break None;
            } else if std::mem::replace(&mut progress, draft.progress()) != progress {
                let wait = self.to.settings.timeout;
                deadline = Instant::now()
                    + if draft.is_complete() { wait.min(TRAILER_WAIT) } else { wait };
            }
        };

        let mut draft = decoder.finish(&mut emit);
        if let Some(error) = draft.error.take() {
            return Err(self.refused(None, &Complaint::from_event(error)));
        }
        if !draft.is_complete() {
            return Err(interruption.unwrap_or_else(|| self.unfinished(&head, draft.progress())));
        }
        filter.finish(show);
        // In the Responses format, llama.cpp calls a reply completed that ran out of tokens.
        if draft.stop.as_deref() == Some("completed")
            && draft.usage.output_tokens == u64::from(self.to.settings.max_tokens)
        {
            draft.set_stop(Some("incomplete".into()));
        }
        Ok(draft.into_reply(&self.to.origin))
    }

    fn refused(&self, status: Option<u16>, complaint: &Complaint) -> Failure {
        let kind = complaint.kind(status);
        let words = match kind {
            // Providers echo a part of the key, which no redactor would recognise.
            ErrorKind::BadKey => "the key was refused".into(),
            _ => complaint.text(),
        };
        let what = match status {
            Some(status @ (300..400 | 404 | 405)) if kind == ErrorKind::Rejected => {
                format!("HTTP {status} (check `base_url` and `llm_api`)")
            }
            Some(status) => format!("HTTP {status}"),
            None => "an error under HTTP 200".into(),
        };
        self.failure(kind, &format!("{what}: {words}"))
    }

    fn unfinished(&self, head: &[u8], progress: usize) -> Failure {
        match head.trim_ascii_start().first() {
            Some(b'{') if progress == 0 => self.refused(None, &Complaint::from_body(head)),
            Some(b'<') => {
                self.failure(ErrorKind::Rejected, "the reply is a web page; check `base_url`")
            }
            _ => self.failure(ErrorKind::Unavailable, "the stream ended before the reply did"),
        }
    }

    fn broken(&self, error: StreamError) -> Failure {
        let failure =
            self.failure(ErrorKind::Unavailable, &format!("the stream broke off: {error}"));
        match error {
            StreamError::Http(HttpError::TooLarge) => {
                Failure { advice: Advice::GIVE_UP, ..failure }
            }
            _ => failure,
        }
    }

    fn stalled(&self) -> Failure {
        self.failure(ErrorKind::Timeout, &format!("no progress for {:?}", self.to.settings.timeout))
    }

    fn failure(&self, kind: ErrorKind, detail: &str) -> Failure {
        // A key that is only being tried out is not among the known secrets yet.
        let own = Redactor::new(self.to.settings.api_key.clone());
        let detail = format!("{}: {detail}", self.to.settings.model);
        // Redacting comes first: abridging could cut a secret in two.
        let detail = own.redact(&self.redactor.redact(&detail)).into_owned();
        let error = ModelError::new(kind, abridge(&detail, DETAIL_CHARS));
        Failure { error, advice: Advice::default() }
    }
}
