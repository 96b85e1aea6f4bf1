//! MikkTSpace tangents, which are those that normal maps are baked against.

use super::weld::{Splitter, Vertices};
use crate::scene::MeshData;
use bevy_mikktspace::{Geometry, Ops, TangentSpace};

/// Gives triangles tangents for one set of texture coordinates, if they have that set and normals.
pub(super) fn generate(vertices: &mut Vertices, set: usize) {
    let data = &vertices.data;
    let has_set = data.uv_sets.get(set).is_some_and(|uvs| !uvs.is_empty());
    if !has_set
        || data.normals.is_empty()
        || data.positions.iter().any(|position| !position.is_finite())
    {
        return;
    }
    let mut corners = Corners {
        data,
        set,
        tangents: vec![[1.0, 0.0, 0.0, 1.0]; data.indices.len()],
    };
    if bevy_mikktspace::generate_tangents::<_, Portable>(&mut corners).is_ok() {
        let mut splitter = Splitter::new(vec![[0.0; 4]; data.positions.len()]);
        (0..)
            .zip(corners.tangents)
            .for_each(|(corner, tangent)| splitter.set(data, corner, tangent));
        vertices.data.tangents = splitter.finish(vertices);
    }
}

/// Maths that rounds alike on every machine.
struct Portable;

impl Ops for Portable {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

struct Corners<'a> {
    data: &'a MeshData,
    set: usize,
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.data.indices[face * 3 + corner] as usize
    }
}

impl Geometry<Portable> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.data.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.data.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.data.normals[self.vertex(face, corner)].into()
    }

    /// MikkTSpace has v pointing up the image.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.data.uv_sets[self.set][self.vertex(face, corner)];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        if let Some(tangent) = space
            .map(|space| space.tangent_encoded())
            .filter(|it| it.iter().all(|x| x.is_finite()))
        {
            self.tangents[face * 3 + corner] = tangent;
        }
    }
}
