//! Converts scenes and their parts to bytes and back, for sending them to another process.
//!
//! ```
//! use kawara::scene::Light;
//! use kawara::serialise::{from_bytes, to_bytes};
//! use kawara::{Node, Scene};
//!
//! let mut scene = Scene::new();
//! let lamp = scene.add(Node::light(Light::point(10.0)).named("lamp"));
//! let copy: Scene = from_bytes(&to_bytes(&scene)?)?;
//! assert_eq!(copy.find("lamp"), Some(lamp));
//! # Ok::<(), kawara::serialise::Error>(())
//! ```
//!
//! The copy draws the same bytes and has the same node ids. What was shared through an `Arc` is stored once, and is
//! shared in the copy. Only the release that wrote the bytes reads them, so they are not a format for storage.
//!
//! ```text
//! "Kawara VERSION\n" | XXH128 of the body, little-endian | body, in postcard's format
//! ```

pub mod shared;

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_128;

const MAGIC: &str = "Kawara ";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_VERSION_LENGTH: usize = 40;
const CHECKSUM_SIZE: usize = size_of::<u128>();

/// Why a value could not be converted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what it means")]
pub enum Error {
    #[error("the value holds something that cannot be serialised, such as a custom shader")]
    Unsupported,
    #[error(
        "these bytes are from Kawara {0:?}, and only that release reads them; this is {VERSION}"
    )]
    Version(String),
    #[error("these bytes are corrupt, or are not a serialised value of this type")]
    Corrupt,
}

/// Serialises a scene, a part of one, or any value that contains them.
///
/// # Errors
/// If a material has a custom shader.
pub fn to_bytes(value: &(impl Serialize + ?Sized)) -> Result<Vec<u8>, Error> {
    let mut bytes = format!("{MAGIC}{VERSION}\n").into_bytes();
    let checksum_start = bytes.len();
    bytes.extend([0; CHECKSUM_SIZE]);
    let bytes = shared::with_table(|| postcard::to_extend(value, bytes));
    let mut bytes = bytes.map_err(|_| Error::Unsupported)?;
    let (checksum, body) = bytes[checksum_start..].split_at_mut(CHECKSUM_SIZE);
    checksum.copy_from_slice(&XxHash3_128::oneshot(body).to_le_bytes());
    Ok(bytes)
}

/// Reads what [`to_bytes`] wrote.
///
/// # Errors
/// If the bytes are corrupt, or from another release.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let rest = bytes.strip_prefix(MAGIC.as_bytes()).ok_or(Error::Corrupt)?;
    let mut header = rest.iter().take(MAX_VERSION_LENGTH);
    let newline = header.position(|&it| it == b'\n').ok_or(Error::Corrupt)?;
    let version = String::from_utf8_lossy(&rest[..newline]);
    if version != VERSION {
        return Err(Error::Version(version.into()));
    }
    let (checksum, body) = (rest[newline + 1..].split_first_chunk()).ok_or(Error::Corrupt)?;
    if u128::from_le_bytes(*checksum) != XxHash3_128::oneshot(body) {
        return Err(Error::Corrupt);
    }
    match shared::with_table(|| postcard::take_from_bytes(body)) {
        Ok((value, [])) => Ok(value),
        _ => Err(Error::Corrupt),
    }
}
