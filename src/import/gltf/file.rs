//! The input to each step of reading a glTF file.

use super::buffers::Buffers;
use super::document::Document;
use crate::import::context::Context;

/// A file whose JSON has been parsed and whose buffers have been read.
pub(super) struct Gltf<'a> {
    pub context: Context<'a>,
    pub document: &'a Document<'a>,
    pub buffers: Buffers<'a>,
}
