//! Content hashes, which show whether two files have the same bytes.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use twox_hash::XxHash3_128;

/// The XXH128 hash of some bytes. It displays as `xxh128sum` prints it.
///
/// It detects accidental changes. It is not a cryptographic hash.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct Digest(u128);

impl Digest {
    /// The digest of bytes in memory.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(XxHash3_128::oneshot(bytes.as_ref()))
    }

    /// The digest of a file's contents.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn of_file(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut hasher = XxHash3_128::new();
        while let bytes @ [_, ..] = file.fill_buf()? {
            let length = bytes.len();
            hasher.write(bytes);
            file.consume(length);
        }
        Ok(Self(hasher.finish_128()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&digits, 16).map(Self)
    }
}
