//! Decodes buffer views that use `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use super::document::Meshopt;
use super::memory;
use crate::import::context::Context;
use crate::import::{ImportError, Limit};
use bytemuck::cast_slice_mut;
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use std::fmt::Display;

/// The codecs need at least 2 bits for 256 bytes.
const MAX_COMPRESSION_RATIO: usize = 1024;

/// The contents of a compressed buffer view. They are stored as words, so that the filters can
/// cast them to any narrower type.
pub(super) struct Decoded {
    words: Vec<u32>,
    length: usize,
}

impl Decoded {
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

pub(super) fn decode(
    context: &Context,
    view: &Meshopt,
    compressed: &[u8],
    place: impl Display,
) -> Result<Decoded, ImportError> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    let length = count.saturating_mul(stride);
    let damaged = || context.invalid(&place, "the meshopt data is damaged or cut off");
    context.check(Limit::UnpackedSize, length)?;
    if length / MAX_COMPRESSION_RATIO > compressed.len() {
        return Err(damaged());
    }
    let mut words = memory::allocate::<u32>(context, length.div_ceil(4))?;
    let bytes = &mut cast_slice_mut(&mut words)[..length];
    let is_decoded = match (view.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
            vertexcodec::decode_vertex_buffer(bytes, count, stride, compressed).is_ok()
        }
        ("TRIANGLES", 2) if count % 3 == 0 => {
            indexcodec::decode_index_buffer::<u16>(cast_slice_mut(bytes), compressed).is_ok()
        }
        ("TRIANGLES", 4) if count % 3 == 0 => {
            indexcodec::decode_index_buffer::<u32>(cast_slice_mut(bytes), compressed).is_ok()
        }
        ("INDICES", 2) => {
            indexcodec::decode_index_sequence::<u16>(cast_slice_mut(bytes), compressed).is_ok()
        }
        ("INDICES", 4) => {
            indexcodec::decode_index_sequence::<u32>(cast_slice_mut(bytes), compressed).is_ok()
        }
        (mode, _) => {
            return Err(context.invalid(
                place,
                format_args!("meshopt has no mode {mode:?} for {count} elements of {stride} bytes"),
            ));
        }
    };
    if !is_decoded {
        return Err(damaged());
    }
    match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(&mut words),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(&mut words)),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(&mut words)),
        (filter, _) => {
            return Err(context.invalid(
                place,
                format_args!("meshopt has no filter {filter:?} for elements of {stride} bytes"),
            ));
        }
    }
    Ok(Decoded { words, length })
}
