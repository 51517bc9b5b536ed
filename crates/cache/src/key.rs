//! What an entry is known by.
//!
//! Keys name files on disk, which outlive releases. The way that a part is hashed must therefore never change.

use std::fmt;

use sha2::{Digest, Sha256};

/// Half of a SHA-256. The hash is a cryptographic one because secrets go into it, and paths that others chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub [u8; 16]);

/// One of the things that a [`Key`] is made of. Where its bytes end can be told from the bytes themselves.
pub trait KeyPart {
    fn feed(&self, hash: &mut Sha256);
}

impl Key {
    /// By convention the first part says what kind of thing the others describe.
    pub fn of(parts: &[&dyn KeyPart]) -> Self {
        let mut hash = Sha256::new();
        parts.iter().for_each(|part| part.feed(&mut hash));
        Self(*hash.finalize().first_chunk().expect("a SHA-256 has 32 bytes"))
    }

    /// The inverse of `to_string`.
    pub fn parse(text: &str) -> Option<Self> {
        let key = Self(u128::from_str_radix(text, 16).ok()?.to_be_bytes());
        (key.to_string() == text).then_some(key)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl KeyPart for Key {
    fn feed(&self, hash: &mut Sha256) {
        hash.update(self.0);
    }
}

impl KeyPart for u64 {
    fn feed(&self, hash: &mut Sha256) {
        hash.update(self.to_le_bytes());
    }
}

impl KeyPart for i64 {
    fn feed(&self, hash: &mut Sha256) {
        self.cast_unsigned().feed(hash);
    }
}

impl KeyPart for &[u8] {
    fn feed(&self, hash: &mut Sha256) {
        (self.len() as u64).feed(hash);
        hash.update(self);
    }
}

impl KeyPart for &str {
    fn feed(&self, hash: &mut Sha256) {
        self.as_bytes().feed(hash);
    }
}

impl KeyPart for String {
    fn feed(&self, hash: &mut Sha256) {
        self.as_bytes().feed(hash);
    }
}

impl<T: KeyPart> KeyPart for Option<T> {
    fn feed(&self, hash: &mut Sha256) {
        hash.update([u8::from(self.is_some())]);
        self.iter().for_each(|part| part.feed(hash));
    }
}

impl<T: KeyPart> KeyPart for Vec<T> {
    fn feed(&self, hash: &mut Sha256) {
        (self.len() as u64).feed(hash);
        self.iter().for_each(|part| part.feed(hash));
    }
}
