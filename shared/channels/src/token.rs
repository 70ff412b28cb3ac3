//! An access token, kept in this process for as long as the platform says.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;
use xclaw_core::Secret;

use crate::SendError;

/// Within QQ's last minute, before which it would only give the same token again.
const MARGIN: Duration = Duration::from_secs(45);
const LONGEST: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub(crate) struct TokenCache(Mutex<Option<(Secret, Instant)>>);

impl TokenCache {
    /// Makes `call` with the token. If that ends in [`SendError::Token`], makes it once more with a
    /// new one. `fetch` gives a token and its lifetime.
    pub(crate) async fn with<T, Fetch, Call>(
        &self,
        fetch: impl Fn() -> Fetch,
        call: impl Fn(Secret) -> Call,
    ) -> Result<T, SendError>
    where
        Fetch: Future<Output = Result<(Secret, Duration), SendError>>,
        Call: Future<Output = Result<T, SendError>>,
    {
        let token = self.get(&fetch, None).await?;
        match call(token.clone()).await {
            Err(SendError::Token(_)) => call(self.get(&fetch, Some(&token)).await?).await,
            outcome => outcome,
        }
    }

    /// A token that is not `refused`, unless the platform gives that one again. Callers wait for one fetch.
    pub(crate) async fn get<Fetch>(
        &self,
        fetch: impl Fn() -> Fetch,
        refused: Option<&Secret>,
    ) -> Result<Secret, SendError>
    where
        Fetch: Future<Output = Result<(Secret, Duration), SendError>>,
    {
        let mut kept = self.0.lock().await;
        if let Some((token, until)) = &*kept
            && Instant::now() < *until
            && !refused.is_some_and(|refused| refused.matches(token.expose()))
        {
            return Ok(token.clone());
        }
        *kept = None;
        let (token, lifetime) = fetch().await?;
        let lifetime = lifetime.min(LONGEST);
        *kept = Some((token.clone(), Instant::now() + lifetime - MARGIN.min(lifetime / 2)));
        Ok(token)
    }
}
