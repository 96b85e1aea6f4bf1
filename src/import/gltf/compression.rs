//! Geometry compressed with Draco or meshopt.

use super::Gltf;
use super::arrays::{Array, Component};
use super::document::{Accessor, Draco, Meshopt};
use crate::import::{ImportError, Limit};
use bytemuck::{cast_slice, cast_slice_mut};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};
use optimesh::{indexcodec, vertexcodec, vertexfilter};

/// The contents of a buffer view that is compressed with meshopt. Its size has been held against the limits.
pub(super) fn meshopt(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>, String> {
    let (count, stride, filter) = (view.count.0, view.byte_stride.0, view.filter.as_deref().unwrap_or("NONE"));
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
        ("INDICES", 2) => indexcodec::decode_index_sequence::<u16>(cast_slice_mut(bytes), packed).is_ok(),
        ("INDICES", 4) => indexcodec::decode_index_sequence::<u32>(cast_slice_mut(bytes), packed).is_ok(),
        (mode, _) => return Err(format!("meshopt has no mode {mode:?} for {count} elements of {stride} bytes")),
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
        _ => return Err(format!("meshopt has no filter {filter:?} for elements of {stride} bytes")),
    }
    Ok(cast_slice(&words)[..count * stride].to_vec())
}

/// A primitive that was compressed with Draco.
pub(super) struct DracoMesh<'a> {
    extension: &'a Draco,
    mesh: draco_core::Mesh,
}

impl<'a> DracoMesh<'a> {
    pub fn decode(gltf: &Gltf, extension: &'a Draco, place: &str) -> Result<Self, ImportError> {
        let Gltf { context, buffers, .. } = gltf;
        let [triangles, bytes] = [Limit::Triangles, Limit::UnpackedSize].map(|it| context.options.limits.get(it));
        let limits = DecodeLimits::default()
            .with_max_faces(triangles)
            .with_max_points(triangles.saturating_mul(3))
            .with_max_decoded_bytes(bytes);
        let mut packed = DecoderBuffer::new(buffers.view(context, extension.buffer_view, place)?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new().decode(&mut packed, &mut mesh).map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::LimitExceeded => "passes a limit; raise it with --limit triangles=N or unpacked-size=N",
                _ => "is damaged or cut off",
            };
            context.invalid(place, format_args!("the Draco data {cause} ({error})"))
        })?;
        context.spend(Limit::UnpackedSize, mesh.num_faces() * 12)?;
        Ok(Self { extension, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The attribute with this name, if it is among the compressed ones. Its accessor says how it is scaled.
    pub fn attribute(&self, name: &str, accessor: Option<&Accessor>) -> Option<Array<'static>> {
        let attribute = self.mesh.attribute_by_unique_id(self.extension.attributes.get(name)?.0.try_into().ok()?)?;
        let width = usize::from(attribute.num_components()).clamp(1, 4);
        let is_float = matches!(attribute.data_type(), DataType::Float32 | DataType::Float64);
        let scaled = accessor.filter(|accessor| !is_float && (accessor.normalized || name.starts_with("COLOR")));
        let unit = scaled.and_then(|it| Component::from_code(it.component_type)).map_or(1.0, Component::unit);
        let numbers = attribute.read_f32s(self.mesh.num_points(), width);
        Some(Array::from_floats(numbers.into_iter().map(|number| number / unit), width))
    }
}
