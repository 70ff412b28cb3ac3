//! Signatures, and the AES envelope.

use aes::Aes256;
use aes::cipher::block_padding::NoPadding;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use base64::engine::general_purpose::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use sha1::{Digest, Sha1};
use xclaw_core::Secret;
use xclaw_core::settings::SettingsError;

use super::xml::Fields;
use crate::setup::Setup;
use crate::webhook::{Request, same};

/// The last character of most keys that the consoles make has spare bits set.
const KEY_BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);
const RANDOM_BYTES: usize = 16;
/// Twice AES's block, so the cipher's own PKCS#7 does not do.
const PADDED_TO: usize = 32;

pub(crate) fn signature(token: &Secret, parts: &[&str]) -> String {
    let mut parts = [&[token.expose()], parts].concat();
    parts.sort_unstable();
    hex::encode(Sha1::digest(parts.concat()))
}

/// Whether the query's `name` signs its timestamp, its nonce and `sealed`.
pub(crate) fn is_signed(token: &Secret, request: &Request, name: &str, sealed: &str) -> bool {
    match [name, "timestamp", "nonce"].map(|name| request.query(name)) {
        [Some(given), Some(time), Some(nonce)] => {
            same(&signature(token, &[&time, &nonce, sealed]), &given)
        }
        _ => false,
    }
}

#[derive(Default)]
pub(crate) struct Envelope {
    key: [u8; 32],
    /// The corp id, or the AppID.
    receiver: String,
}

impl Envelope {
    /// `None` if the setting `name` is not given.
    pub(crate) fn read(
        setup: &mut Setup,
        name: &str,
        receiver: &str,
    ) -> Result<Option<Self>, SettingsError> {
        let Some(key) = setup.keys.secret(name)? else { return Ok(None) };
        match Self::new(key.expose(), receiver) {
            None if setup.is_enabled() => {
                Err(setup.keys.bad(name, "expected the 43 characters of an EncodingAESKey".into()))
            }
            envelope => Ok(envelope),
        }
    }

    fn new(key: &str, receiver: &str) -> Option<Self> {
        let key = KEY_BASE64.decode(format!("{key}=")).ok()?.try_into().ok()?;
        Some(Self { key, receiver: receiver.into() })
    }

    /// The message that is sealed in a POST. Readable fields beside it are unsigned, and ignored.
    pub(crate) fn message(
        &self,
        token: &Secret,
        request: &Request,
    ) -> Result<Fields, &'static str> {
        let outer = Fields::parse(&request.body)?;
        let sealed = outer.get("Encrypt").ok_or("it is not encrypted, though a key is set")?;
        Fields::parse(&self.verified(token, request, sealed)?)
    }

    pub(crate) fn verified(
        &self,
        token: &Secret,
        request: &Request,
        sealed: &str,
    ) -> Result<Vec<u8>, &'static str> {
        if !is_signed(token, request, "msg_signature", sealed) {
            return Err("its signature is missing, or was made with another token");
        }
        self.open(sealed)
    }

    fn open(&self, sealed: &str) -> Result<Vec<u8>, &'static str> {
        const UNREADABLE: &str = "it cannot be decrypted with this EncodingAESKey";
        let mut bytes = STANDARD.decode(sealed).map_err(|_| UNREADABLE)?;
        let padded = cbc::Decryptor::<Aes256>::new(&self.key.into(), &self.iv().into())
            .decrypt_padded::<NoPadding>(&mut bytes)
            .map_err(|_| UNREADABLE)?;
        let (message, receiver) = unframe(padded).ok_or(UNREADABLE)?;
        if receiver != self.receiver.as_bytes() {
            return Err("it is for another corp id or AppID");
        }
        Ok(message.to_vec())
    }

    /// `None` if the system has no randomness to give.
    pub(crate) fn seal(&self, message: &str) -> Option<String> {
        let mut random = [0; RANDOM_BYTES];
        getrandom::fill(&mut random).ok()?;
        self.seal_behind(&random, message)
    }

    fn seal_behind(&self, random: &[u8], message: &str) -> Option<String> {
        let length = u32::try_from(message.len()).ok()?.to_be_bytes();
        let mut frame = [random, &length, message.as_bytes(), self.receiver.as_bytes()].concat();
        let pad = PADDED_TO - frame.len() % PADDED_TO;
        let size = frame.len() + pad;
        frame.resize(size, u8::try_from(pad).ok()?);
        let cipher = cbc::Encryptor::<Aes256>::new(&self.key.into(), &self.iv().into());
        Some(STANDARD.encode(cipher.encrypt_padded::<NoPadding>(&mut frame, size).ok()?))
    }

    fn iv(&self) -> [u8; 16] {
        std::array::from_fn(|index| self.key[index])
    }
}

/// The message and the receiver's id.
fn unframe(padded: &[u8]) -> Option<(&[u8], &[u8])> {
    let pad = *padded.last().filter(|pad| (1..=PADDED_TO).contains(&usize::from(**pad)))?;
    let (frame, padding) = padded.split_at_checked(padded.len().checked_sub(pad.into())?)?;
    if padding.iter().any(|byte| *byte != pad) {
        return None;
    }
    let (length, rest) = frame.get(RANDOM_BYTES..)?.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_published_vectors_open_seal_and_sign() {
        let Some(folder) = xclaw_testkit::recordings::folder("im") else { return };
        let file = std::fs::read(folder.join("vectors.json")).unwrap();
        let file: Value = serde_json::from_slice(&file).unwrap();
        let mut checked = 0;
        for vector in file["vectors"].as_array().unwrap() {
            let field = |name: &str| vector[name].as_str().unwrap_or_default();
            let (sealed, plain) = (field("ciphertext"), field("plaintext"));
            let signed = match field("algorithm") {
                "sha1_sorted_3" => field("signature"),
                "wx_envelope" => {
                    let it = Envelope::new(field("encoding_aes_key"), field("receive_id")).unwrap();
                    assert_eq!(it.open(sealed).unwrap(), plain.as_bytes());
                    let random = hex::decode(field("random_prefix_hex")).unwrap();
                    assert_eq!(it.seal_behind(&random, plain).unwrap(), sealed);
                    field("msg_signature")
                }
                _ => continue,
            };
            if !signed.is_empty() {
                let parts = [field("timestamp"), field("nonce"), sealed];
                assert_eq!(signature(&Secret::new(field("token")), &parts), signed);
            }
            checked += 1;
        }
        assert!(checked >= 8, "{checked}");
    }

    #[test]
    fn bad_padding_and_lengths_are_refused() {
        let frame = |length: u8, pad: &[u8]| [&[0; 19][..], &[length], b"hiid", pad].concat();
        assert_eq!(unframe(&frame(2, &[8; 8])), Some((&b"hi"[..], &b"id"[..])));
        for bad in [frame(5, &[8; 8]), frame(2, &[0]), frame(2, &[33; 33]), frame(2, &[1, 2])] {
            assert_eq!(unframe(&bad), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn only_its_receiver_opens_what_was_sealed(key in "[A-Za-z0-9]{43}", text in ".{0,70}") {
            let (ours, theirs) = (Envelope::new(&key, "wx1"), Envelope::new(&key, "wx2"));
            let ours = ours.unwrap();
            let sealed = ours.seal(&text).unwrap();
            prop_assert_eq!(ours.open(&sealed), Ok(text.into_bytes()));
            prop_assert!(theirs.unwrap().open(&sealed).is_err());
        }

        #[test]
        fn noise_is_refused(noise in prop::collection::vec(any::<u8>(), 0..100)) {
            let envelope = Envelope::new(&"k".repeat(43), "wx1").unwrap();
            prop_assert!(envelope.open(&STANDARD.encode(noise)).is_err());
        }
    }
}
