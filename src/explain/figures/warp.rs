//! A scene as it stands in the NDC cube: cut to the frustum, with every vertex divided.
//!
//! The pipeline never builds this, since it takes each triangle straight on to the screen. It is only an illustration.

use crate::math::{DVec3, Projection, Transform, Vec2, Vec3, normal_matrix};
use crate::scene::{Mesh, MeshData, Node, Particles, Scene, Sprite, Topology};
use std::ops::{Add, Mul};
use std::sync::Arc;

/// Objects are taken nearest first until there are this many triangles.
const MOST_TRIANGLES: usize = 3_000_000;
/// A texture is not linear in the cube, so deep triangles are sliced at this many depths.
const SLICES: u32 = 48;

/// A vertex of a cut triangle: where it is in view space, and its share of each of the triangle's corners.
#[derive(Clone, Copy)]
struct Corner {
    view: DVec3,
    shares: Vec3,
}

/// A point of view space in the cube. Depth runs from 0 to 2 here, so that the sides are equal.
pub fn in_cube(projection: &Projection, view: DVec3) -> DVec3 {
    projection
        .clip_from_view(view)
        .ndc()
        .extend(2.0 * projection.ndc_depth(view.z))
}

/// The scene in the cube, and whether that is all of it.
pub fn warped(scene: &Scene, view_from_world: Transform, projection: &Projection) -> (Scene, bool) {
    let (mut cube, mut parts) = (Scene::new(), Vec::new());
    for (node, world_from_model) in scene.node_slice().iter().zip(scene.world_transforms()) {
        let view_from_model = view_from_world * world_from_model;
        for part in &node.parts {
            let bounds = part.mesh.bounds().transformed(&view_from_model);
            if bounds
                .corners()
                .iter()
                .fold(!0, |all, &corner| all & outside(projection, corner))
                == 0
            {
                parts.push((bounds.min.z, part, view_from_model));
            }
        }
        if let Some(particles) = &node.particles {
            cube.add(Node::particles(warped_particles(
                particles,
                &view_from_model,
                projection,
            )));
        }
    }
    parts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut triangles = 0;
    for (_, part, view_from_model) in parts {
        if triangles > MOST_TRIANGLES {
            return (cube, false);
        }
        triangles += part.mesh.primitive_count();
        if let Ok(mesh) = Mesh::new(warped_mesh(&part.mesh, &view_from_model, projection)) {
            cube.add(Node::mesh(mesh, part.material.clone()));
        }
    }
    (cube, true)
}

/// The part of a polygon of view space that is inside the frustum.
pub fn within(projection: &Projection, polygon: &[DVec3]) -> Vec<DVec3> {
    let polygon = polygon
        .iter()
        .map(|&view| Corner {
            view,
            shares: Vec3::ZERO,
        })
        .collect();
    cut_to_frustum(projection, polygon)
        .iter()
        .map(|corner| corner.view)
        .collect()
}

/// How far inside each of the frustum's six planes a point is.
fn margins(projection: &Projection, view: DVec3) -> [f64; 6] {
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

/// A bit for each plane that the point is outside.
fn outside(projection: &Projection, view: DVec3) -> u8 {
    margins(projection, view).iter().fold(0, |bits, &margin| {
        bits << 1 | u8::from(margin < 0.0 || margin.is_nan())
    })
}

fn cut_to_frustum(projection: &Projection, polygon: Vec<Corner>) -> Vec<Corner> {
    (0..6).fold(polygon, |polygon, plane| {
        cut(&polygon, |view| margins(projection, view)[plane])
    })
}

fn cut(polygon: &[Corner], margin: impl Fn(DVec3) -> f64) -> Vec<Corner> {
    let mut kept = Vec::new();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (margin(from.view), margin(to.view));
        kept.extend((start >= 0.0).then_some(*from));
        if start * end < 0.0 {
            let t = start / (start - end);
            kept.push(Corner {
                view: from.view.lerp(to.view, t),
                shares: from.shares.lerp(to.shares, t as f32),
            });
        }
    }
    kept
}

/// All triangles are sliced at the same depths, so no cracks open between them.
fn sliced(projection: &Projection, mut polygon: Vec<Corner>) -> Vec<Vec<Corner>> {
    let mut slices = Vec::new();
    if projection.perspective {
        let ratio = libm::pow(projection.far / projection.near, 1.0 / f64::from(SLICES));
        for depth in std::iter::successors(Some(projection.near), |depth| Some(depth * ratio))
            .take(SLICES as usize)
        {
            if polygon.iter().any(|corner| corner.view.z < depth) {
                slices.push(cut(&polygon, |view| depth - view.z));
                polygon = cut(&polygon, |view| view.z - depth);
            }
        }
    }
    slices.push(polygon);
    slices
}

/// Normals stay as they are in view space, so that things are lit like the shapes that they were.
fn warped_mesh(mesh: &Mesh, view_from_model: &Transform, projection: &Projection) -> MeshData {
    let views: Vec<DVec3> = mesh
        .positions()
        .iter()
        .map(|&at| view_from_model.transform_point3(at.into()))
        .collect();
    let outsides: Vec<u8> = views
        .iter()
        .map(|&view| outside(projection, view))
        .collect();
    let position = |view| in_cube(projection, view).as_vec3();
    let normals = normal_matrix(view_from_model);
    let mut data = MeshData {
        topology: mesh.topology(),
        positions: views
            .iter()
            .zip(&outsides)
            .map(|(&at, &out)| if out == 0 { position(at) } else { Vec3::Z })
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
            std::array::from_fn(|corner| primitive[corner % primitive.len()] as usize);
        let ([a, b, c], depths) = (
            vertices.map(|at| outsides[at]),
            DVec3::from(vertices.map(|at| views[at].z)),
        );
        if a | b | c == 0 && depths.max_element() < 1.15 * depths.min_element() {
            data.indices.extend(primitive);
        } else if a & b & c == 0 {
            let corners = vertices.iter().zip(Vec3::AXES).map(|(&at, shares)| Corner {
                view: views[at],
                shares,
            });
            for slice in sliced(
                projection,
                cut_to_frustum(projection, corners.take(primitive.len()).collect()),
            ) {
                let first = data.positions.len() as u32;
                for corner in &slice {
                    data.positions.push(position(corner.view));
                    add_attributes(&mut data, vertices, corner.shares);
                }
                let end = data.positions.len() as u32;
                match data.topology {
                    Topology::Triangles => data
                        .indices
                        .extend((first + 2..end).flat_map(|at| [first, at - 1, at])),
                    Topology::Lines => data
                        .indices
                        .extend((first + 1..end).flat_map(|at| [at - 1, at])),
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

/// Gives a new vertex its mix of the attributes of three others.
fn add_attributes(data: &mut MeshData, vertices: [usize; 3], shares: Vec3) {
    fn mix<T: Mul<f32, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], shares: Vec3) -> T {
        a * shares.x + b * shares.y + c * shares.z
    }
    if !data.normals.is_empty() {
        data.normals
            .push(mix(vertices.map(|at| data.normals[at]), shares));
    }
    if !data.colours.is_empty() {
        data.colours.push(std::array::from_fn(|channel| {
            mix(vertices.map(|at| data.colours[at][channel]), shares)
        }));
    }
    for uvs in data.uv_sets.iter_mut().filter(|uvs| !uvs.is_empty()) {
        uvs.push(mix::<Vec2>(vertices.map(|at| uvs[at]), shares));
    }
}

fn warped_particles(
    particles: &Particles,
    view_from_node: &Transform,
    projection: &Projection,
) -> Particles {
    let scale = view_from_node.matrix3.y_axis.length() * projection.scale.min_element();
    let warp = |sprite: &Sprite| {
        let view = view_from_node.transform_point3(sprite.position.into());
        let size = sprite.size * (scale / projection.clip_from_view(view).w) as f32;
        (outside(projection, view) == 0).then(|| Sprite {
            position: in_cube(projection, view).as_vec3(),
            size,
            ..*sprite
        })
    };
    Particles {
        sprites: Arc::new(particles.sprites.iter().filter_map(warp).collect()),
        ..particles.clone()
    }
}
