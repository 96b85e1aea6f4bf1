//! Primitives compressed with Draco.

use super::arrays::{Array, Component};
use super::document::{Accessor, Draco};
use super::file::Gltf;
use crate::import::{ImportError, Limit};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};

/// A primitive that was compressed with Draco.
pub(super) struct DracoMesh<'a> {
    extension: &'a Draco,
    mesh: draco_core::Mesh,
}

impl<'a> DracoMesh<'a> {
    pub fn decode(gltf: &Gltf, extension: &'a Draco, place: &str) -> Result<Self, ImportError> {
        let Gltf {
            context, buffers, ..
        } = gltf;
        let [triangles, bytes] =
            [Limit::Triangles, Limit::UnpackedSize].map(|it| context.options.limits.get(it));
        let limits = DecodeLimits::default()
            .with_max_faces(triangles)
            .with_max_points(triangles.saturating_mul(3))
            .with_max_decoded_bytes(bytes);
        let mut packed = DecoderBuffer::new(buffers.view(context, extension.buffer_view, place)?)
            .with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut packed, &mut mesh)
            .map_err(|error| {
                let cause = match error.kind() {
                    ErrorKind::LimitExceeded => {
                        "passes a limit; raise it with --limit triangles=N or unpacked-size=N"
                    }
                    _ => "is damaged or cut off",
                };
                context.invalid(place, format_args!("the Draco data {cause} ({error})"))
            })?;
        context.spend(Limit::UnpackedSize, mesh.num_faces() * 12)?;
        Ok(Self { extension, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh
            .faces()
            .iter()
            .flatten()
            .map(|point| point.0)
            .collect()
    }

    /// The attribute with this name, if it is among the compressed ones. Its accessor says how it is scaled.
    pub fn attribute(&self, name: &str, accessor: Option<&Accessor>) -> Option<Array<'static>> {
        let attribute = self
            .mesh
            .attribute_by_unique_id(self.extension.attributes.get(name)?.0.try_into().ok()?)?;
        let width = usize::from(attribute.num_components()).clamp(1, 4);
        let is_float = matches!(attribute.data_type(), DataType::Float32 | DataType::Float64);
        let scaled = accessor
            .filter(|accessor| !is_float && (accessor.normalized || name.starts_with("COLOR")));
        let unit = scaled
            .and_then(|it| Component::from_code(it.component_type))
            .map_or(1.0, Component::unit);
        let numbers = attribute.read_f32s(self.mesh.num_points(), width);
        Some(Array::from_floats(
            numbers.into_iter().map(|number| number / unit),
            width,
        ))
    }
}
