//! Indexed triangles, lines and points.

use super::vertex_update::SharedVertices;
use crate::derived::{MeshCache, Meshlets, Primitives};
use crate::large_array::OutOfMemory;
use crate::math::{Bounds, Topology, Vec2, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// The arrays that a [`Mesh`] is made from. An attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshData {
    /// The type of primitive that `indices` form.
    pub topology: Topology,
    /// The vertices of each primitive.
    pub indices: Vec<u32>,
    /// In model space. A primitive with a position that is not finite is not drawn.
    pub positions: Vec<Vec3>,
    /// Without them, triangles are shaded flat, and lines and points are not lit.
    pub normals: Vec<Vec3>,
    /// For normal maps: the direction of increasing u, and the sign of the bitangent (±1), as in
    /// glTF. Without them, a tangent is computed for each triangle.
    pub tangents: Vec<[f32; 4]>,
    /// Sets of texture coordinates. (0, 0) is an image's top left corner.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// In linear light, with straight alpha.
    pub colours: Vec<[f32; 4]>,
}

impl MeshData {
    /// Checks the indices, and the lengths of the arrays.
    pub(crate) fn check(&self) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        if !self.indices.len().is_multiple_of(self.topology.corners()) {
            return Err(MeshError::PartialPrimitive {
                indices: self.indices.len(),
                corners: self.topology.corners(),
            });
        }
        if let Some(index) = self.indices.iter().copied().max()
            && index as usize >= vertices
        {
            return Err(MeshError::IndexOutOfRange { index, vertices });
        }
        let lengths = [
            ("normals", self.normals.len()),
            ("tangents", self.tangents.len()),
            ("colours", self.colours.len()),
        ];
        let uv_lengths = (self.uv_sets.iter()).map(|set| ("texture coordinates", set.len()));
        check_attribute_lengths(vertices, lengths.into_iter().chain(uv_lengths))
    }
}

fn check_attribute_lengths(
    vertices: usize,
    lengths: impl IntoIterator<Item = (&'static str, usize)>,
) -> Result<(), MeshError> {
    for (attribute, found) in lengths {
        if found != 0 && found != vertices {
            return Err(MeshError::AttributeLength {
                attribute,
                found,
                vertices,
            });
        }
    }
    Ok(())
}

/// Why some [`MeshData`] is not a valid mesh.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum MeshError {
    #[error("index {index} is out of range: the mesh has {vertices} vertices")]
    IndexOutOfRange { index: u32, vertices: usize },
    #[error("{indices} indices do not divide into primitives of {corners}; check the topology")]
    PartialPrimitive { indices: usize, corners: usize },
    #[error(
        "there are {found} {attribute} for {vertices} vertices; give one for each vertex, or none"
    )]
    AttributeLength {
        attribute: &'static str,
        found: usize,
        vertices: usize,
    },
    #[error("there is not enough memory for this mesh")]
    OutOfMemory,
}

/// Validated, immutable geometry. [`Shape`](super::Shape) makes simple meshes.
///
/// ```
/// use kawara::Mesh;
/// use kawara::math::Vec3;
/// use kawara::scene::MeshData;
///
/// let positions = vec![Vec3::ZERO, Vec3::Y, Vec3::X];
/// let triangle = Mesh::new(MeshData { positions, indices: vec![0, 1, 2], ..MeshData::default() })?;
/// assert_eq!(triangle.primitive_count(), 1);
/// # Ok::<(), kawara::scene::MeshError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mesh {
    topology: Topology,
    indices: Arc<Vec<u32>>,
    positions: Vec<Vec3>,
    bounds: Bounds,
    normals: Padded,
    tangents: Vec<[f32; 4]>,
    uv_sets: Arc<Vec<Vec<Vec2>>>,
    colours: Arc<Vec<[f32; 4]>>,
    shared_vertices: Arc<SharedVertices>,
    cache: MeshCache,
}

/// Vectors with a spare one at the end, so that the pipeline can read 16 bytes at any vertex.
#[derive(Clone, Debug)]
struct Padded(Vec<Vec3>);

impl Padded {
    fn new(mut vectors: Vec<Vec3>) -> Result<Self, MeshError> {
        vectors
            .try_reserve_exact(1)
            .map_err(|_| MeshError::OutOfMemory)?;
        vectors.push(Vec3::ZERO);
        Ok(Self(vectors))
    }
}

impl Mesh {
    /// Validates the arrays and takes ownership of them.
    ///
    /// # Errors
    /// If an index is out of range, or the arrays' lengths do not match.
    pub fn new(data: MeshData) -> Result<Self, MeshError> {
        data.check()?;
        Ok(Self {
            topology: data.topology,
            indices: Arc::new(data.indices),
            bounds: bounding_box(&data.positions),
            positions: data.positions,
            normals: Padded::new(data.normals)?,
            tangents: data.tangents,
            uv_sets: Arc::new(data.uv_sets),
            colours: Arc::new(data.colours),
            shared_vertices: Arc::default(),
            cache: MeshCache::default(),
        })
    }

    /// Records that the last vertices are copies of these earlier ones.
    #[cfg(any(feature = "import", feature = "serialise"))]
    pub(crate) fn with_originals(mut self, originals: Vec<u32>) -> Self {
        self.shared_vertices = Arc::new(SharedVertices {
            originals,
            ..SharedVertices::default()
        });
        self
    }

    pub(super) fn shared_vertices(&self) -> &SharedVertices {
        &self.shared_vertices
    }

    /// The same primitives with their vertices moved, as skinning and morphing do. The rest is shared.
    ///
    /// # Errors
    /// If the arrays are not as long as this mesh's.
    pub fn deformed(
        &self,
        positions: Vec<Vec3>,
        normals: Vec<Vec3>,
        tangents: Vec<[f32; 4]>,
    ) -> Result<Self, MeshError> {
        if positions.len() != self.positions().len() {
            return Err(MeshError::AttributeLength {
                attribute: "positions",
                found: positions.len(),
                vertices: self.positions().len(),
            });
        }
        let lengths = [("normals", normals.len()), ("tangents", tangents.len())];
        check_attribute_lengths(positions.len(), lengths)?;
        let cache = self.cache.for_deformed(self.primitives());
        Ok(Self {
            topology: self.topology,
            indices: self.indices.clone(),
            bounds: bounding_box(&positions),
            positions,
            normals: Padded::new(normals)?,
            tangents,
            uv_sets: self.uv_sets.clone(),
            colours: self.colours.clone(),
            shared_vertices: self.shared_vertices.clone(),
            cache: cache.map_err(|OutOfMemory| MeshError::OutOfMemory)?,
        })
    }

    /// The type of primitive that the indices form.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The number of triangles, lines or points.
    pub fn primitive_count(&self) -> usize {
        self.primitives().count()
    }

    /// The vertices of each primitive.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// In model space.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// One for each vertex, or none.
    pub fn normals(&self) -> &[Vec3] {
        &self.normals.0[..self.normals.0.len() - 1]
    }

    /// One for each vertex, or none.
    pub fn tangents(&self) -> &[[f32; 4]] {
        &self.tangents
    }

    /// Each set has one for each vertex, or none.
    pub fn uv_sets(&self) -> &[Vec<Vec2>] {
        &self.uv_sets
    }

    #[inline]
    pub(crate) fn padded_normals(&self) -> Option<&[Vec3]> {
        Some(&self.normals.0[..]).filter(|normals| normals.len() > 1)
    }

    /// One for each vertex, or none.
    pub fn colours(&self) -> &[[f32; 4]] {
        &self.colours
    }

    /// The bounding box of the finite positions.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// How many triangles the pipeline draws: a line or a point becomes two.
    pub(crate) fn triangle_count(&self) -> usize {
        self.primitive_count() * self.topology().triangles()
    }

    /// The vertices of one of those triangles.
    #[inline(always)]
    pub(crate) fn triangle(&self, number: u32) -> [usize; 3] {
        self.primitives().triangle(number)
    }

    /// `None` until they are built.
    #[inline]
    pub(crate) fn meshlets(&self) -> Option<&Meshlets> {
        self.cache.meshlets()
    }

    pub(crate) fn build_meshlets(&self) -> Result<(), OutOfMemory> {
        self.cache.build(self.primitives()).map(drop)
    }

    #[inline]
    fn primitives(&self) -> Primitives<'_> {
        Primitives {
            topology: self.topology,
            indices: &self.indices,
            positions: &self.positions,
            bounds: &self.bounds,
        }
    }
}

/// The bounding box of the finite positions.
fn bounding_box(positions: &[Vec3]) -> Bounds {
    let of_chunk = |chunk: &[Vec3]| {
        let mut min = Vec3::INFINITY;
        let mut max = Vec3::NEG_INFINITY;
        for &position in chunk.iter().filter(|position| position.is_finite()) {
            min = min.min(position);
            max = max.max(position);
        }
        Bounds {
            min: min.as_dvec3(),
            max: max.as_dvec3(),
        }
    };
    positions
        .par_chunks(1 << 14)
        .map(of_chunk)
        .reduce(Bounds::default, Bounds::union)
}
