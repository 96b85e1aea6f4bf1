//! Decodes primitives that use `KHR_draco_mesh_compression`.

use super::accessors::{Array, ComponentType};
use super::document::{Accessor, Draco, Primitive};
use super::file::Gltf;
use crate::import::context::Context;
use crate::import::{ImportError, Limit};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};

/// A decoded Draco primitive.
pub(super) struct DracoMesh<'a> {
    extension: &'a Draco,
    mesh: draco_core::Mesh,
}

impl<'a> DracoMesh<'a> {
    pub fn decode(
        gltf: &Gltf,
        primitive: &Primitive,
        extension: &'a Draco,
        place: &str,
    ) -> Result<Self, ImportError> {
        let context = &gltf.context;
        let compressed = gltf.buffers.view(context, extension.buffer_view, place)?;
        // The accessors' counts have been checked against the limits, so the decoder may not go far beyond
        // them. The size of the data gives a second bound, because some exporters write wrong counts.
        let accessors = primitive
            .indices
            .iter()
            .chain(primitive.attributes.get("POSITION"));
        let accessors = accessors.filter_map(|index| gltf.document.accessors.get(index.0));
        let declared = accessors
            .map(|accessor| accessor.count.0)
            .max()
            .unwrap_or(0);
        let max_count = declared.max(compressed.len().saturating_mul(16)) as u64;
        let limits = &context.options.limits;
        let max_faces = max_count.min(limits.get(Limit::Triangles));
        let limits = DecodeLimits::default()
            .with_max_faces(max_faces)
            .with_max_points(max_faces.saturating_mul(3))
            .with_max_decoded_bytes(limits.get(Limit::UnpackedSize));

        let mut buffer = DecoderBuffer::new(compressed).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        if let Err(error) = MeshDecoder::new().decode(&mut buffer, &mut mesh) {
            let cause = match error.kind() {
                ErrorKind::LimitExceeded => {
                    "is larger than its accessors declare, or than --limit triangles and \
                     unpacked-size allow"
                }
                _ => "is damaged or cut off",
            };
            return Err(context.invalid(place, format_args!("the Draco data {cause} ({error})")));
        }
        context.spend(
            Limit::UnpackedSize,
            mesh.num_faces() * size_of::<[u32; 3]>(),
        )?;
        Ok(Self { extension, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        let points = self.mesh.faces().iter().flatten();
        points.map(|point| point.0).collect()
    }

    /// The attribute with this name, if it is compressed. Its accessor says whether it is normalised.
    pub fn attribute(
        &self,
        context: &Context,
        name: &str,
        accessor: Option<&Accessor>,
    ) -> Result<Option<Array<'static>>, ImportError> {
        let id = self.extension.attributes.get(name);
        let id = id.and_then(|id| id.0.try_into().ok());
        let Some(attribute) = id.and_then(|id| self.mesh.attribute_by_unique_id(id)) else {
            return Ok(None);
        };
        let width = usize::from(attribute.num_components()).clamp(1, 4);
        let count = self.mesh.num_points();
        // This copy is temporary, so it is checked but not added to the total.
        let bytes = count.saturating_mul(8 * width);
        context.check(Limit::UnpackedSize, bytes)?;
        context.check_memory(bytes)?;

        let is_float = matches!(attribute.data_type(), DataType::Float32 | DataType::Float64);
        let mut divisor = 1.0;
        if let Some(accessor) = accessor
            && !is_float
            && (accessor.normalized || name.starts_with("COLOR"))
            && let Ok(component_type) = ComponentType::from_code(accessor.component_type)
        {
            divisor = component_type.max_value();
        }
        let numbers = attribute.read_f32s(count, width).into_iter();
        let numbers = numbers.map(|number| number / divisor);
        Ok(Some(Array::from_floats(numbers, width)))
    }
}
