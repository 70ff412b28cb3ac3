//! Values that must stay out of logs, errors and replies.

use std::borrow::Cow;
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A key or token. It cannot be serialised, and `Debug` hides it.
#[derive(Clone, Debug)]
pub struct Secret(SecretString);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(SecretString::from(value.into()))
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// Compares in a time that reveals neither the secret's content nor its length.
    pub fn matches(&self, candidate: &str) -> bool {
        Sha256::digest(self.expose())[..].ct_eq(&Sha256::digest(candidate)[..]).into()
    }
}

/// Blanks known secrets in text that came from elsewhere, such as a provider's error.
#[derive(Clone, Debug, Default)]
pub struct Redactor(Arc<[Secret]>);

impl Redactor {
    /// Blanking a shorter value, like the placeholder key `x`, would wreck ordinary words.
    const SHORTEST: usize = 6;

    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let mut secrets: Vec<_> =
            secrets.into_iter().filter(|secret| secret.expose().len() >= Self::SHORTEST).collect();
        // One secret may contain another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.expose().len()));
        Self(secrets.into())
    }

    /// One that knows the secrets of both.
    pub(crate) fn and(&self, other: &Self) -> Self {
        let is_new = |new: &&Secret| self.0.iter().all(|old| old.expose() != new.expose());
        Self::new(self.0.iter().chain(other.0.iter().filter(is_new)).cloned())
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.iter().fold(Cow::Borrowed(text), |text, secret| {
            if text.contains(secret.expose()) {
                Cow::Owned(text.replace(secret.expose(), "[redacted]"))
            } else {
                text
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_output_hides_the_value() {
        assert!(!format!("{:?}", Secret::new("sk-abcdef")).contains("abcdef"));
    }

    #[test]
    fn a_secret_that_contains_another_is_blanked_whole() {
        let redactor = Redactor::new(["sk-abc", "sk-abc-long", "x"].map(Secret::new));
        assert_eq!(redactor.redact("x sk-abc-long, sk-abc"), "x [redacted], [redacted]");
    }
}
