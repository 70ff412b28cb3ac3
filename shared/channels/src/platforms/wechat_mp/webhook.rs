//! Verifying WeChat's requests, and writing their answers.

use std::time::Duration;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use tokio::time::Instant;
use tracing::Instrument;
use xclaw_core::db::DbError;
use xclaw_core::trace;

use super::{NAME, WeChat};
use crate::platforms::wx::envelope::{is_signed, signature};
use crate::platforms::wx::xml::{self, Fields};
use crate::platforms::wx::{message, provoke_retry};
use crate::webhook::{Request, forbidden, malformed};
use crate::{Inbox, Incoming};

const ACKNOWLEDGED: &str = "success";
const UNSIGNED: &str = "its signature is missing, or was made with another token";
/// How far from now the timestamp of an unencrypted delivery may be.
const FRESH: Duration = Duration::from_secs(300);
const BOUND_FOR: Duration = Duration::from_secs(24 * 3600);

impl WeChat {
    pub(super) fn shake_hands(&self, request: &Request) -> Response {
        match is_signed(&self.token, request, "signature", "") {
            true => request.query("echostr").unwrap_or_default().into_response(),
            false => forbidden(UNSIGNED),
        }
    }

    pub(super) async fn take_delivery(&self, request: &Request, inbox: &Inbox) -> Response {
        let arrived = Instant::now();
        let verified = match &self.envelope {
            Some(envelope) => envelope.message(&self.token, request),
            None => self.unencrypted(request, inbox.now()),
        };
        let fields = match verified {
            Ok(fields) => fields,
            Err(why) => return forbidden(why),
        };
        match self.accept(request, &fields, inbox, arrived).await {
            Ok(Some(response)) => response,
            Ok(None) => provoke_retry(arrived).await,
            Err(error) => {
                tracing::error!(%error, "cannot handle a delivery");
                provoke_retry(arrived).await
            }
        }
    }

    /// Nothing signs such a body, so all else about the request must fit.
    fn unencrypted(&self, request: &Request, now: Timestamp) -> Result<Fields, &'static str> {
        if !is_signed(&self.token, request, "signature", "") {
            return Err(UNSIGNED);
        }
        let time = request.query("timestamp").and_then(|time| time.parse::<i64>().ok());
        if time.is_none_or(|time| time.abs_diff(now.as_second()) > FRESH.as_secs()) {
            return Err("its timestamp is more than 5 minutes from this machine's clock");
        }
        let fields = Fields::parse(&request.body)?;
        match fields.get("FromUserName") {
            None if fields.get("Encrypt").is_some() => {
                Err("it is encrypted, and `wechat_mp_encoding_aes_key` is not set")
            }
            Some(sender) if Some(sender) == request.query("openid").as_deref() => Ok(fields),
            _ => Err("its sender is not the `openid` of its address"),
        }
    }

    /// `None` if WeChat is to deliver it again.
    async fn accept(
        &self,
        request: &Request,
        fields: &Fields,
        inbox: &Inbox,
        arrived: Instant,
    ) -> Result<Option<Response>, DbError> {
        // An event's signature is bound too, or it would be good for a made-up message.
        let signed = request.query("signature").unwrap_or_default();
        if self.envelope.is_none() && !inbox.bind(&signed, &request.body, BOUND_FOR).await? {
            return Ok(Some(forbidden("its signature has come with another body")));
        }
        let message = match message::read(NAME, fields, inbox.now()) {
            Ok(Some(message)) => message,
            Ok(None) => return Ok(Some(ACKNOWLEDGED.into_response())),
            Err(why) => return Ok(Some(malformed(why))),
        };
        let span = trace::span(&message.trace_id());
        let answer = self.answer(&message, fields, inbox, arrived).instrument(span.clone()).await;
        Ok(answer.unwrap_or_else(|error| {
            span.in_scope(|| tracing::error!(%error, "cannot answer a delivery"));
            None
        }))
    }

    async fn answer(
        &self,
        message: &Incoming,
        fields: &Fields,
        inbox: &Inbox,
        arrived: Instant,
    ) -> Result<Option<Response>, DbError> {
        let (queued, passive) =
            tokio::join!(inbox.enqueue(message.clone()), self.is_passive(inbox.db()));
        if queued.is_err() {
            return Ok(None);
        }
        if !passive? {
            return Ok(Some(ACKNOWLEDGED.into_response()));
        }
        let text = self.wait_for_reply(inbox.db(), message, arrived).await?;
        if text.as_ref().is_some_and(|text| !text.is_empty()) {
            tracing::info!(channel = NAME, "answered in the webhook's response");
        }
        Ok(text.and_then(|text| self.reply(fields, &text, inbox.now())))
    }

    fn reply(&self, to: &Fields, text: &str, now: Timestamp) -> Option<Response> {
        if text.is_empty() {
            return Some(ACKNOWLEDGED.into_response());
        }
        let time = now.as_second().to_string();
        let mut body = xml::write(&[
            ("ToUserName", to.get("FromUserName").unwrap_or_default()),
            ("FromUserName", to.get("ToUserName").unwrap_or_default()),
            ("CreateTime", &time),
            ("MsgType", "text"),
            ("Content", text),
        ]);
        if let Some(envelope) = &self.envelope {
            let (sealed, nonce) = (envelope.seal(&body)?, fastrand::u32(..).to_string());
            body = xml::write(&[
                ("Encrypt", &sealed),
                ("MsgSignature", &signature(&self.token, &[&time, &nonce, &sealed])),
                ("TimeStamp", &time),
                ("Nonce", &nonce),
            ]);
        }
        Some(([(CONTENT_TYPE, "application/xml; charset=utf-8")], body).into_response())
    }
}
