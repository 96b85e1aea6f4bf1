//! A copy of a scene in the NDC cube: clipped to the frustum, with every vertex divided by its w.
//!
//! The pipeline never builds this, since it maps each triangle directly to the screen. It is only an illustration.

use crate::math::{DVec3, Projection, Transform, Vec2, Vec3, normal_matrix};
use crate::scene::{Mesh, MeshData, Node, Particles, Scene, Sprite, Topology};
use std::ops::{Add, Mul};
use std::sync::Arc;

/// Objects are taken nearest first until there are this many triangles.
const MAX_TRIANGLES: usize = 3_000_000;
/// Texture coordinates are not linear in NDC, so triangles with a large depth range are sliced at this many depths.
const SLICES: u32 = 48;

/// A vertex of a clipped triangle: its view-space position, and its barycentric coordinates in the original triangle.
#[derive(Clone, Copy)]
struct Vertex {
    view: DVec3,
    weights: Vec3,
}

/// Maps a view-space point to NDC. Depth runs from 0 to 2 here, so that the cube's sides are equal.
pub fn cube_from_view(projection: &Projection, view: DVec3) -> DVec3 {
    projection
        .clip_from_view(view)
        .ndc()
        .extend(2.0 * projection.ndc_depth(view.z))
}

/// The scene in the cube, and whether every object was within the triangle limit.
pub fn scene_in_ndc(
    scene: &Scene,
    view_from_world: Transform,
    projection: &Projection,
) -> (Scene, bool) {
    let mut cube = Scene::new();
    let mut parts = Vec::new();
    for (node, world_from_model) in scene.node_slice().iter().zip(scene.world_transforms()) {
        let view_from_model = view_from_world * world_from_model;
        for part in &node.parts {
            let bounds = part.mesh.bounds().transformed(&view_from_model);
            let outcodes = bounds.corners().map(|point| outcode(projection, point));
            let common_outcode = outcodes.into_iter().fold(!0, |common, code| common & code);
            if common_outcode == 0 {
                parts.push((bounds.min.z, part, view_from_model));
            }
        }
        if let Some(particles) = &node.particles {
            cube.add(Node::particles(particles_in_ndc(
                particles,
                &view_from_model,
                projection,
            )));
        }
    }
    parts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut triangles = 0;
    for (_, part, view_from_model) in parts {
        if triangles > MAX_TRIANGLES {
            return (cube, false);
        }
        triangles += part.mesh.primitive_count();
        if let Ok(mesh) = Mesh::new(mesh_in_ndc(&part.mesh, &view_from_model, projection)) {
            cube.add(Node::mesh(mesh, part.material.clone()));
        }
    }
    (cube, true)
}

/// The part of a view-space polygon that is inside the frustum.
pub fn clip_polygon(projection: &Projection, polygon: &[DVec3]) -> Vec<DVec3> {
    let polygon = polygon
        .iter()
        .map(|&view| Vertex {
            view,
            weights: Vec3::ZERO,
        })
        .collect();
    clip_to_frustum(projection, polygon)
        .iter()
        .map(|vertex| vertex.view)
        .collect()
}

/// A point's signed distance from each of the frustum's six planes in clip space. Inside is positive.
fn plane_distances(projection: &Projection, view: DVec3) -> [f64; 6] {
    let clip = projection.clip_from_view(view);
    [
        clip.z - projection.near,
        projection.far - clip.z,
        clip.w + clip.x,
        clip.w - clip.x,
        clip.w + clip.y,
        clip.w - clip.y,
    ]
}

/// The Cohen-Sutherland outcode: a bit for each plane that the point is outside.
fn outcode(projection: &Projection, view: DVec3) -> u8 {
    plane_distances(projection, view)
        .iter()
        .fold(0, |bits, &distance| {
            bits << 1 | u8::from(distance < 0.0 || distance.is_nan())
        })
}

fn clip_to_frustum(projection: &Projection, mut polygon: Vec<Vertex>) -> Vec<Vertex> {
    for plane in 0..6 {
        polygon = clip_to_plane(&polygon, |view| plane_distances(projection, view)[plane]);
    }
    polygon
}

/// One step of Sutherland-Hodgman clipping.
fn clip_to_plane(polygon: &[Vertex], distance: impl Fn(DVec3) -> f64) -> Vec<Vertex> {
    let mut kept = Vec::new();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let start = distance(from.view);
        let end = distance(to.view);
        if start >= 0.0 {
            kept.push(*from);
        }
        if start * end < 0.0 {
            let t = start / (start - end);
            kept.push(Vertex {
                view: from.view.lerp(to.view, t),
                weights: from.weights.lerp(to.weights, t as f32),
            });
        }
    }
    kept
}

/// All triangles are sliced at the same depths, so no cracks open between them.
fn sliced(projection: &Projection, mut polygon: Vec<Vertex>) -> Vec<Vec<Vertex>> {
    let mut slices = Vec::new();
    if projection.perspective {
        let ratio = libm::pow(projection.far / projection.near, 1.0 / f64::from(SLICES));
        for depth in std::iter::successors(Some(projection.near), |depth| Some(depth * ratio))
            .take(SLICES as usize)
        {
            if polygon.iter().any(|vertex| vertex.view.z < depth) {
                slices.push(clip_to_plane(&polygon, |view| depth - view.z));
                polygon = clip_to_plane(&polygon, |view| view.z - depth);
            }
        }
    }
    slices.push(polygon);
    slices
}

/// Normals stay in view space, so that objects are lit as they were before the divide.
fn mesh_in_ndc(mesh: &Mesh, view_from_model: &Transform, projection: &Projection) -> MeshData {
    let view_positions: Vec<DVec3> = mesh
        .positions()
        .iter()
        .map(|&model| view_from_model.transform_point3(model.into()))
        .collect();
    let outcodes: Vec<u8> = view_positions
        .iter()
        .map(|&view| outcode(projection, view))
        .collect();
    let position = |view| cube_from_view(projection, view).as_vec3();
    let normals = normal_matrix(view_from_model);
    let mut data = MeshData {
        topology: mesh.topology(),
        positions: view_positions
            .iter()
            .zip(&outcodes)
            .map(|(&view, &code)| if code == 0 { position(view) } else { Vec3::Z })
            .collect(),
        normals: mesh
            .normals()
            .iter()
            .map(|normal| (normals * normal.as_dvec3()).normalize_or_zero().as_vec3())
            .collect(),
        uv_sets: mesh.uv_sets().into(),
        colours: mesh.colours().into(),
        ..MeshData::default()
    };
    for primitive in mesh.indices().chunks_exact(mesh.topology().corners()) {
        let vertices: [usize; 3] =
            std::array::from_fn(|slot| primitive[slot % primitive.len()] as usize);
        let [a, b, c] = vertices.map(|index| outcodes[index]);
        let depths = DVec3::from(vertices.map(|index| view_positions[index].z));
        if a | b | c == 0 && depths.max_element() < 1.15 * depths.min_element() {
            data.indices.extend(primitive);
        } else if a & b & c == 0 {
            let polygon = vertices
                .iter()
                .zip(Vec3::AXES)
                .map(|(&index, weights)| Vertex {
                    view: view_positions[index],
                    weights,
                });
            for slice in sliced(
                projection,
                clip_to_frustum(projection, polygon.take(primitive.len()).collect()),
            ) {
                let first = data.positions.len() as u32;
                for vertex in &slice {
                    data.positions.push(position(vertex.view));
                    add_attributes(&mut data, vertices, vertex.weights);
                }
                let end = data.positions.len() as u32;
                match data.topology {
                    Topology::Triangles => data
                        .indices
                        .extend((first + 2..end).flat_map(|index| [first, index - 1, index])),
                    Topology::Lines => data
                        .indices
                        .extend((first + 1..end).flat_map(|index| [index - 1, index])),
                    Topology::Points => data.indices.extend(first..end),
                }
            }
        }
    }
    if data.topology == Topology::Triangles && view_from_model.matrix3.determinant() < 0.0 {
        data.indices.chunks_exact_mut(3).for_each(<[u32]>::reverse);
    }
    data
}

/// Appends the attributes of a new vertex, interpolated from three others.
fn add_attributes(data: &mut MeshData, vertices: [usize; 3], weights: Vec3) {
    fn interpolate<T: Mul<f32, Output = T> + Add<Output = T>>(
        [a, b, c]: [T; 3],
        weights: Vec3,
    ) -> T {
        a * weights.x + b * weights.y + c * weights.z
    }
    if !data.normals.is_empty() {
        data.normals.push(interpolate(
            vertices.map(|index| data.normals[index]),
            weights,
        ));
    }
    if !data.colours.is_empty() {
        data.colours.push(std::array::from_fn(|channel| {
            interpolate(vertices.map(|index| data.colours[index][channel]), weights)
        }));
    }
    for uvs in data.uv_sets.iter_mut().filter(|uvs| !uvs.is_empty()) {
        uvs.push(interpolate::<Vec2>(
            vertices.map(|index| uvs[index]),
            weights,
        ));
    }
}

fn particles_in_ndc(
    particles: &Particles,
    view_from_node: &Transform,
    projection: &Projection,
) -> Particles {
    let scale = view_from_node.matrix3.y_axis.length() * projection.scale.min_element();
    let project = |sprite: &Sprite| {
        let view = view_from_node.transform_point3(sprite.position.into());
        let size = sprite.size * (scale / projection.clip_from_view(view).w) as f32;
        (outcode(projection, view) == 0).then(|| Sprite {
            position: cube_from_view(projection, view).as_vec3(),
            size,
            ..*sprite
        })
    };
    Particles {
        sprites: Arc::new(particles.sprites.iter().filter_map(project).collect()),
        ..particles.clone()
    }
}
