//! Converts the built-in geometry, which is defined in a left-handed, y-up world, to any other world.

use super::{Mesh, MeshData, Shape};
use crate::math::{Axes, Vec3};

impl Shape {
    /// Like [`mesh`](Self::mesh), for a world with these `axes`. The shape's axis is the world's up axis, and
    /// its texture is not mirrored. A box's size is along the world's x, y and z.
    pub fn mesh_in(&self, axes: Axes) -> Mesh {
        let mesh = match *self {
            Self::Box { size } => {
                let size = (axes.world_from_upright().transpose() * size).abs();
                Self::Box { size }.mesh()
            }
            _ => self.mesh(),
        };
        mesh.upright_in(axes)
    }
}

impl Mesh {
    /// Converts triangles without tangents from the default axes to `axes`.
    pub(crate) fn upright_in(self, axes: Axes) -> Self {
        if axes == Axes::default() {
            return self;
        }
        let matrix = axes.world_from_upright().as_mat3();
        let converted = |vectors: &[Vec3]| vectors.iter().map(|&it| matrix * it).collect();
        let mut indices = self.indices().to_vec();
        // A mirror reverses the winding.
        if matrix.determinant() < 0.0 {
            for triangle in indices.as_chunks_mut::<3>().0 {
                triangle.swap(1, 2);
            }
        }
        let data = MeshData {
            indices,
            positions: converted(self.positions()),
            normals: converted(self.normals()),
            uv_sets: self.uv_sets().to_vec(),
            colours: self.colours().to_vec(),
            ..MeshData::default()
        };
        Self::new(data).expect("the arrays keep their lengths")
    }
}
