//! Repairs of transparency that need the whole model. They run after every reader.

use super::context::Context;
use crate::math::DVec3;
use crate::scene::{AlphaMode, Map, Material, Mesh, Part, Scene, Topology};
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// A blended surface with less opacity than this cannot be seen.
const MIN_VISIBLE_OPACITY: f32 = 0.01;

/// Makes a model opaque if all of it would be invisible. That happens when an exporter swaps opacity with
/// transparency, or leaves an unused alpha channel at zero.
pub(super) fn show_invisible_model(context: &Context, scene: &mut Scene) {
    let mut max_alphas = MaxAlphas::default();
    let mut is_empty = true;
    for part in scene.node_slice().iter().flat_map(|node| &node.parts) {
        if part.mesh.primitive_count() > 0 {
            if max_alphas.is_visible(part) {
                return;
            }
            is_empty = false;
        }
    }
    if is_empty {
        return;
    }
    context.warn(
        "",
        "the whole model is transparent and would be invisible; it is drawn opaque",
    );
    edit_materials(
        scene,
        |_| true,
        |material| {
            material.alpha = AlphaMode::Opaque;
            material.base.a = 1.0;
            material.opacity_map = None;
        },
    );
}

/// The maximum alpha of meshes and textures, cached by address.
#[derive(Default)]
struct MaxAlphas(HashMap<usize, f32>);

impl MaxAlphas {
    fn is_visible(&mut self, Part { mesh, material, .. }: &Part) -> bool {
        let threshold = match material.alpha {
            AlphaMode::Opaque => return true,
            AlphaMode::Mask(cutoff) => cutoff,
            AlphaMode::Blend | AlphaMode::Add => MIN_VISIBLE_OPACITY,
        };
        let mut opacity = material.base.a * self.cached(mesh, max_vertex_alpha);
        for Map { texture, .. } in material.base_map.iter().chain(&material.opacity_map) {
            opacity *= self.cached(texture, |texture| f32::from(texture.max_alpha()) / 255.0);
        }
        opacity >= threshold
    }

    fn cached<T>(&mut self, item: &Arc<T>, max_alpha: impl Fn(&T) -> f32) -> f32 {
        let entry = self.0.entry(Arc::as_ptr(item).addr());
        *entry.or_insert_with(|| max_alpha(item))
    }
}

/// The maximum, leaving out one vertex in 500 as possible outliers.
fn max_vertex_alpha(mesh: &Mesh) -> f32 {
    let mut alphas: Vec<f32> = mesh.colours().iter().map(|colour| colour[3]).collect();
    if alphas.is_empty() {
        return 1.0;
    }
    let outliers = alphas.len() / 500;
    *alphas
        .select_nth_unstable_by(outliers, |a, b| b.total_cmp(a))
        .1
}

/// Makes blended parts single-sided if their faces are stored twice, back to back, as SketchUp and ShapeNet have them.
/// Otherwise both copies would be blended at every pixel.
///
/// Where faces are doubled, their angle-weighted normals cancel at each vertex. Unlike a comparison of triangles,
/// this test also works if the two copies of a polygon are triangulated differently.
pub(super) fn cull_doubled_faces(scene: &mut Scene) {
    let is_candidate = |Part { mesh, material, .. }: &Part| {
        material.alpha == AlphaMode::Blend
            && material.double_sided
            && mesh.topology() == Topology::Triangles
    };
    let nodes = scene.node_slice();
    if !nodes.iter().flat_map(|node| &node.parts).any(is_candidate) {
        return;
    }

    // For each position in the world: the sum of angle times normal, and the sum of the angles.
    let mut sums: Vec<(DVec3, f64)> = Vec::new();
    let mut sum_indices = HashMap::new();
    // Each mesh is examined at its first instance. It maps to the index in `sums` of each of its vertices.
    let mut meshes: HashMap<usize, Vec<usize>> = HashMap::new();
    for (node, world_from_node) in nodes.iter().zip(scene.world_transforms()) {
        let winding = world_from_node.matrix3.determinant().signum();
        for Part { mesh, .. } in node.parts.iter().filter(|part| is_candidate(part)) {
            meshes.entry(Arc::as_ptr(mesh).addr()).or_insert_with(|| {
                let positions: Vec<DVec3> = (mesh.positions().iter())
                    .map(|position| world_from_node.transform_point3(position.as_dvec3()))
                    .collect();
                let mut indices = Vec::with_capacity(positions.len());
                for &position in &positions {
                    let key = (position + 0.0).to_array().map(f64::to_bits);
                    let next = sum_indices.len();
                    indices.push(*sum_indices.entry(key).or_insert(next));
                }
                sums.resize(sum_indices.len(), (DVec3::ZERO, 0.0));
                for &[a, b, c] in mesh.indices().as_chunks().0 {
                    for vertices in [[a, b, c], [b, c, a], [c, a, b]] {
                        let [at, next, last] = vertices.map(|vertex| positions[vertex as usize]);
                        let cross = (next - at).cross(last - at);
                        if let Some(normal) = cross.try_normalize() {
                            let angle = libm::atan2(cross.length(), (next - at).dot(last - at));
                            let sum = &mut sums[indices[vertices[0] as usize]];
                            sum.0 += normal * angle * winding;
                            sum.1 += angle;
                        }
                    }
                }
                indices
            });
        }
    }

    let cancels = |&&index: &&usize| sums[index].0.length() <= 0.02 * sums[index].1;
    let doubled: HashSet<usize> = (meshes.into_iter())
        .filter(|(_, indices)| indices.iter().filter(cancels).count() * 100 >= indices.len() * 98)
        .map(|(address, _)| address)
        .collect();
    edit_materials(
        scene,
        |part| is_candidate(part) && doubled.contains(&Arc::as_ptr(&part.mesh).addr()),
        |material| material.double_sided = false,
    );
}

/// Gives the selected parts edited copies of their materials. Parts that shared a material share its copy.
fn edit_materials(scene: &mut Scene, select: impl Fn(&Part) -> bool, edit: impl Fn(&mut Material)) {
    // The originals are kept, so that their addresses are not reused.
    let mut copies = HashMap::new();
    for part in scene.nodes_mut().flat_map(|(_, node)| &mut node.parts) {
        if select(part) {
            let entry = copies.entry(Arc::as_ptr(&part.material).addr());
            let (_, copy) = entry.or_insert_with(|| {
                let mut copy = Material::clone(&part.material);
                edit(&mut copy);
                (part.material.clone(), Arc::new(copy))
            });
            part.material = copy.clone();
        }
    }
}
