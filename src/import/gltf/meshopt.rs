//! Buffer views compressed with meshopt.

use super::document::Meshopt;
use bytemuck::{cast_slice, cast_slice_mut};
use optimesh::{indexcodec, vertexcodec, vertexfilter};

/// The contents of a buffer view that is compressed with meshopt. Its size has been held against the limits.
pub(super) fn unpack(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>, String> {
    let (count, stride, filter) = (
        view.count.0,
        view.byte_stride.0,
        view.filter.as_deref().unwrap_or("NONE"),
    );
    // Words, so that the filters can see them as any narrower type.
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    let bytes = &mut cast_slice_mut(&mut words)[..count * stride];
    let decoded = match (view.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
            vertexcodec::decode_vertex_buffer(bytes, count, stride, packed).is_ok()
        }
        ("TRIANGLES", 2) if count % 3 == 0 => {
            indexcodec::decode_index_buffer::<u16>(cast_slice_mut(bytes), packed).is_ok()
        }
        ("TRIANGLES", 4) if count % 3 == 0 => {
            indexcodec::decode_index_buffer::<u32>(cast_slice_mut(bytes), packed).is_ok()
        }
        ("INDICES", 2) => {
            indexcodec::decode_index_sequence::<u16>(cast_slice_mut(bytes), packed).is_ok()
        }
        ("INDICES", 4) => {
            indexcodec::decode_index_sequence::<u32>(cast_slice_mut(bytes), packed).is_ok()
        }
        (mode, _) => {
            return Err(format!(
                "meshopt has no mode {mode:?} for {count} elements of {stride} bytes"
            ));
        }
    };
    if !decoded {
        return Err("the meshopt data is damaged or cut off".into());
    }
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(&mut words),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(&mut words)),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(&mut words)),
        _ => {
            return Err(format!(
                "meshopt has no filter {filter:?} for elements of {stride} bytes"
            ));
        }
    }
    Ok(cast_slice(&words)[..count * stride].to_vec())
}
