//! Hashed and random identifiers.

use sha2::{Digest, Sha256};

/// 128 bits of SHA-256 over `parts`, as hex. Each part's length is hashed too, so
/// `["ab", "c"]` and `["a", "bc"]` differ. Stored keys depend on this never changing.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part.as_bytes());
    }
    hex::encode(&hasher.finalize()[..16])
}

/// 64 bits from the operating system, for values that must differ between processes.
pub fn unique() -> u64 {
    getrandom::u64().unwrap_or_else(|_| fastrand::u64(..))
}

/// A new bearer token of 192 random bits.
pub fn token() -> std::io::Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_border_between_parts_counts() {
        assert_ne!(digest(&["ab", "c"]), digest(&["a", "bc"]));
    }

    #[test]
    fn stored_keys_keep_their_digest() {
        // Worked out with Python's hashlib.
        assert_eq!(digest(&["web", "admin"]), "9f72ce9808d6fd08a8dd45384e7899be");
    }
}
