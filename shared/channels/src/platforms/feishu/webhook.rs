//! Verifying and decrypting what comes to the webhook.

use aes::Aes256;
use axum::Json;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use xclaw_core::Secret;

use super::event;
use crate::Inbox;
use crate::webhook::{Request, forbidden, malformed, not_stored, same};

pub(super) struct Webhook {
    /// `None` only in socket mode.
    pub token: Option<Secret>,
    pub encrypt_key: Option<Secret>,
}

impl Webhook {
    pub(super) async fn receive(&self, request: &Request, inbox: &Inbox) -> Response {
        let envelope = match self.open(request) {
            Ok(envelope) => envelope,
            Err(why) => return forbidden(why),
        };
        if is_handshake(&envelope) {
            return Json(json!({ "challenge": envelope["challenge"] })).into_response();
        }
        let stored = match event::read(&envelope, inbox.now()) {
            Ok(Some(message)) => inbox.enqueue(message).await,
            Ok(None) => Ok(()),
            Err(why) => return malformed(why),
        };
        stored.map_or_else(|_| not_stored(), |()| Json(json!({ "msg": "ok" })).into_response())
    }

    /// The timestamp's age is not checked: a redelivery six hours on may carry the first one.
    fn open(&self, request: &Request) -> Result<Value, &'static str> {
        let mut envelope: Value =
            serde_json::from_slice(&request.body).map_err(|_| "the body is not JSON")?;
        match (&self.encrypt_key, envelope["encrypt"].as_str()) {
            (None, None) => {}
            (None, Some(_)) => return Err("it is encrypted, and `feishu_encrypt_key` is not set"),
            (Some(_), None) => return Err("it is not encrypted, and `feishu_encrypt_key` is set"),
            (Some(key), Some(sealed)) => {
                let signed = is_signed(key, request);
                envelope = decrypt(key, sealed)
                    .and_then(|plain| serde_json::from_slice(&plain).ok())
                    .ok_or("`feishu_encrypt_key` does not decrypt it")?;
                if !signed && !is_handshake(&envelope) {
                    return Err("its signature is missing or wrong");
                }
            }
        }
        let given = envelope["header"]["token"].as_str().or(envelope["token"].as_str());
        match self.token.as_ref().zip(given).is_some_and(|(token, given)| token.matches(given)) {
            true => Ok(envelope),
            false => Err("its token is not `feishu_verification_token`"),
        }
    }
}

fn is_handshake(envelope: &Value) -> bool {
    envelope["type"] == "url_verification"
}

fn is_signed(key: &Secret, request: &Request) -> bool {
    let header = |name| request.header(name).unwrap_or_default();
    let digest = Sha256::new()
        .chain_update(header("x-lark-request-timestamp"))
        .chain_update(header("x-lark-request-nonce"))
        .chain_update(key.expose())
        .chain_update(&request.body);
    same(&hex::encode(digest.finalize()), header("x-lark-signature"))
}

fn decrypt(key: &Secret, sealed: &str) -> Option<Vec<u8>> {
    let mut sealed = BASE64_STANDARD.decode(sealed).ok()?;
    let (iv, blocks) = sealed.split_at_mut_checked(16)?;
    let cipher = cbc::Decryptor::<Aes256>::new_from_slices(&Sha256::digest(key.expose()), iv);
    Some(cipher.ok()?.decrypt_padded::<Pkcs7>(blocks).ok()?.to_vec())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use xclaw_testkit::platforms::feishu;

    use super::*;

    #[test]
    fn the_published_vector_decrypts() {
        let Some(vector) = feishu::vector("feishu_decrypt") else { return };
        let field = |name: &str| vector[name].as_str().unwrap();
        let plain = decrypt(&Secret::new(field("encrypt_key")), field("ciphertext"));
        assert_eq!(plain.unwrap(), field("plaintext").as_bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn only_a_whole_envelope_gives_its_text(text in ".{0,40}", cut in 1..32usize) {
            let (key, sealed) = (Secret::new("key"), feishu::encrypt("key", &text));
            prop_assert_eq!(decrypt(&key, &sealed), Some(text.clone().into_bytes()));
            let bytes = BASE64_STANDARD.decode(sealed).unwrap();
            let short = BASE64_STANDARD.encode(&bytes[..bytes.len() - cut]);
            prop_assert_ne!(decrypt(&key, &short), Some(text.into_bytes()));
        }
    }
}
