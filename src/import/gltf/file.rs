//! What each step of reading a glTF file works from.

use super::buffers::Buffers;
use super::document::Document;
use crate::import::context::Context;

/// A file whose JSON has been parsed and whose buffers are at hand.
pub(super) struct Gltf<'a> {
    pub context: Context<'a>,
    pub document: &'a Document<'a>,
    pub buffers: Buffers<'a>,
}
