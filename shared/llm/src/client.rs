//! The [`Model`] that calls a provider, with retries and a fallback.

use async_trait::async_trait;
use bytes::Bytes;
use reqwest::Response;
use tokio::time::Instant;
use xclaw_core::Redactor;
use xclaw_core::http::Http;
use xclaw_core::metrics::Metric;
use xclaw_core::settings::ModelSettings;

use crate::endpoint::Endpoint;
use crate::exchange::{Exchange, Failure};
use crate::retry::Retries;
use crate::{Delta, ErrorKind, Model, ModelError, OnDelta, Reply, Request, wire};

pub struct Client {
    http: Http,
    main: Endpoint,
    fallback: Option<Endpoint>,
    redactor: Redactor,
}

/// Whoever watches the reply being written.
struct Audience<'a> {
    on_delta: Option<OnDelta<'a>>,
    has_seen_some: bool,
}

impl Audience<'_> {
    fn show(&mut self, delta: Delta<'_>) {
        if let Some(on_delta) = self.on_delta {
            self.has_seen_some = true;
            on_delta(delta);
        }
    }
}

impl Client {
    pub fn new(
        http: Http,
        main: ModelSettings,
        fallback: Option<ModelSettings>,
        redactor: Redactor,
    ) -> Self {
        Self { http, main: Endpoint::new(main), fallback: fallback.map(Endpoint::new), redactor }
    }

    /// Reads `response` as the main model's, with no request and no retry. It is the fuzzer's way in.
    #[doc(hidden)]
    pub async fn read(&self, response: Response, show: OnDelta<'_>) -> Result<Reply, ModelError> {
        let exchange = Exchange { http: &self.http, to: &self.main, redactor: &self.redactor };
        let deadline = Instant::now() + self.main.settings.timeout;
        let read = exchange.read(response, deadline, &mut |delta| show(delta)).await;
        read.map_err(|failure| failure.error)
    }

    async fn ask(
        &self,
        to: &Endpoint,
        request: Request<'_>,
        audience: &mut Audience<'_>,
    ) -> Result<Reply, ModelError> {
        let body = wire::request_body(to, request).map(Bytes::from).map_err(|error| {
            ModelError::new(ErrorKind::Rejected, format!("cannot write the request: {error}"))
        })?;
        let exchange = Exchange { http: &self.http, to, redactor: &self.redactor };
        let mut retries = Retries::default();
        loop {
            let Failure { error, advice } =
                match exchange.run(body.clone(), &mut |delta| audience.show(delta)).await {
                    Ok(reply) => {
                        Metric::Tokens.record(reply.usage.tokens());
                        return Ok(reply);
                    }
                    Err(failure) => failure,
                };
            let wait = retries.after(error.kind, advice).filter(|_| !audience.has_seen_some);
            let Some(wait) = wait else { return Err(error) };
            tracing::warn!(%error, ?wait, "the model failed; trying again");
            tokio::time::sleep(wait).await;
        }
    }
}

#[async_trait]
impl Model for Client {
    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: Option<OnDelta<'_>>,
    ) -> Result<Reply, ModelError> {
        let mut audience = Audience { on_delta, has_seen_some: false };
        let error = match self.ask(&self.main, request, &mut audience).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        // The caller mends these by changing the history.
        let mendable = matches!(error.kind, ErrorKind::ContextOverflow | ErrorKind::StaleReasoning);
        let Some(fallback) =
            self.fallback.as_ref().filter(|_| !mendable && !audience.has_seen_some)
        else {
            return Err(error);
        };
        tracing::warn!(%error, "the model failed; asking the fallback");
        self.ask(fallback, request, &mut audience).await.map_err(|second| {
            tracing::warn!(error = %second, "the fallback failed too");
            error
        })
    }
}
