//! Finds stray vertices far from the rest of a scene, which would otherwise shrink it to a dot when it is framed.
//!
//! The *core* is the cube around the median vertex that holds 95% of the vertices. Vertices well outside it are
//! grouped into clusters. A cluster is an outlier unless it looks like a real part: it continues from the core, as
//! an antenna does, or it is large enough to be seen in a picture of both, as a second object is.

use super::Mesh;
use crate::math::{Bounds, DVec3, Transform};
use std::collections::{BTreeMap, BTreeSet};

/// The core's size is estimated from about this many vertices.
const SAMPLE_SIZE: usize = 4096;
/// Beyond this many vertices to examine, no outliers are looked for.
const MAX_EXAMINED: usize = 1 << 26;
/// Up to this many vertices may always be outliers, however small the scene is.
const FEW: usize = 4;

// Distances from the centre, in units of the core's radius.
/// Nearer vertices are never outliers.
const FAR: f64 = 3.0;
/// A primitive that reaches this far from the core is still taken for a real part.
const MAX_SPIKE_LENGTH: f64 = 25.0;

/// One mesh at one place in the world.
pub(super) struct Instance<'a> {
    pub mesh: &'a Mesh,
    pub world_from_model: &'a Transform,
    /// For each vertex, whether it is drawn.
    pub is_used: &'a [bool],
}

impl Instance<'_> {
    fn position(&self, vertex: usize) -> Option<DVec3> {
        let position = self.mesh.positions()[vertex].as_dvec3();
        let position = self.world_from_model.transform_point3(position);
        (self.is_used[vertex] && position.is_finite()).then_some(position)
    }
}

/// The outlying vertices of each instance that has any, by the instance's index.
pub(super) fn find(instances: &[Instance]) -> BTreeMap<usize, Vec<usize>> {
    let mut outliers = BTreeMap::<usize, Vec<usize>>::new();
    let Some(core) = Core::of(instances) else {
        return outliers;
    };
    let mut cells = BTreeMap::<[i64; 3], Vec<FarVertex>>::new();
    for vertex in far_vertices(instances, &core) {
        let cell = vertex.position.to_array().map(|it| it.floor() as i64);
        cells.entry(cell).or_default().push(vertex);
    }
    while let Some(cluster) = take_cluster(&mut cells) {
        if !is_real_part(&cluster, core.vertex_count) {
            for vertex in cluster {
                outliers
                    .entry(vertex.instance)
                    .or_default()
                    .push(vertex.index);
            }
        }
    }
    outliers
}

struct Core {
    centre: DVec3,
    /// Half the cube's side.
    radius: f64,
    /// The approximate number of used vertices in the whole scene.
    vertex_count: usize,
}

impl Core {
    /// `None` if there are too few vertices to tell outliers from the rest.
    fn of(instances: &[Instance]) -> Option<Self> {
        let lengths = instances.iter().map(|instance| instance.is_used.len());
        let stride = lengths.fold(0, usize::saturating_add) / SAMPLE_SIZE + 1;
        let mut sample = Vec::new();
        let mut next = 0;
        for instance in instances {
            while next < instance.is_used.len() {
                sample.extend(instance.position(next));
                next += stride;
            }
            next -= instance.is_used.len();
        }
        if sample.len() <= 2 * FEW {
            return None;
        }
        let value_at_rank = |rank: usize, value: &dyn Fn(&DVec3) -> f64| {
            let mut values: Vec<f64> = sample.iter().map(value).collect();
            *values.select_nth_unstable_by(rank, f64::total_cmp).1
        };
        let median = |axis: usize| value_at_rank(sample.len() / 2, &|point| point[axis]);
        let centre = DVec3::new(median(0), median(1), median(2));
        let rank = sample.len() - 1 - FEW.max(sample.len() / 20);
        let radius = value_at_rank(rank, &|&point| distance(point - centre));
        (radius > 0.0).then_some(Self {
            centre,
            radius,
            vertex_count: sample.len().saturating_mul(stride),
        })
    }

    /// A world position relative to the centre, in units of the radius.
    fn relative(&self, position: DVec3) -> DVec3 {
        (position - self.centre) / self.radius
    }
}

/// The Chebyshev distance from the origin, whose spheres are cubes.
fn distance(point: DVec3) -> f64 {
    point.abs().max_element()
}

/// The size from which a separate part counts as visible: several pixels in a picture of both it and the core.
fn min_visible_size(distance: f64) -> f64 {
    (distance / 50.0).min(2.0)
}

struct FarVertex {
    instance: usize,
    index: usize,
    /// Relative to the core.
    position: DVec3,
    /// Whether a primitive joins it to a vertex that is not far.
    is_attached: bool,
    /// The size of the largest primitive that uses it.
    primitive_size: f64,
}

fn far_vertices(instances: &[Instance], core: &Core) -> Vec<FarVertex> {
    let mut all = Vec::new();
    let mut examined = 0;
    for (instance_index, instance) in instances.iter().enumerate() {
        let mesh = instance.mesh;
        let bounds = mesh.bounds().transformed(instance.world_from_model);
        if distance(core.relative(bounds.min)).max(distance(core.relative(bounds.max))) <= FAR {
            continue;
        }
        examined += mesh.positions().len() + mesh.indices().len();
        if examined > MAX_EXAMINED {
            return Vec::new();
        }
        let position = |vertex: usize| Some(core.relative(instance.position(vertex)?));
        // For each vertex that is far, its index in `all`.
        let mut slots = vec![None; mesh.positions().len()];
        for (index, slot) in slots.iter_mut().enumerate() {
            if let Some(position) = position(index).filter(|&it| distance(it) > FAR) {
                *slot = Some(all.len() as u32);
                all.push(FarVertex {
                    instance: instance_index,
                    index,
                    position,

                    is_attached: false,
                    primitive_size: 0.0,
                });
            }
        }
        for primitive in mesh.indices().chunks_exact(mesh.topology().corners()) {
            let far = primitive
                .iter()
                .filter_map(|&vertex| slots[vertex as usize]);
            if far.clone().next().is_none() {
                continue;
            }
            let is_attached = far.clone().count() < primitive.len();
            let points: Vec<_> = primitive
                .iter()
                .filter_map(|&it| position(it as usize))
                .collect();
            let length = points.iter().copied().collect::<Bounds>().size().length();
            // A triangle from the core to a stray vertex is long too, so its width is what counts.
            let size = match points[..] {
                _ if !is_attached => length,
                [a, b, c] => (b - a).cross(c - a).length() / length,
                _ => 0.0,
            };
            for slot in far {
                let vertex = &mut all[slot as usize];
                vertex.is_attached |= is_attached;
                vertex.primitive_size = vertex.primitive_size.max(size);
            }
        }
    }
    all
}

/// Removes a set of neighbouring grid cells by flood fill, and returns their vertices.
fn take_cluster(cells: &mut BTreeMap<[i64; 3], Vec<FarVertex>>) -> Option<Vec<FarVertex>> {
    let (first, mut cluster) = cells.pop_first()?;
    let mut stack = vec![first];
    while let Some(cell) = stack.pop() {
        for number in 0..27 {
            let offset = [number % 3 - 1, number / 3 % 3 - 1, number / 9 - 1];
            let neighbour = std::array::from_fn(|axis| cell[axis].saturating_add(offset[axis]));
            if let Some(vertices) = cells.remove(&neighbour) {
                cluster.extend(vertices);
                stack.push(neighbour);
            }
        }
    }
    Some(cluster)
}

fn is_real_part(cluster: &[FarVertex], scene_vertex_count: usize) -> bool {
    let positions = cluster.iter().map(|vertex| vertex.position);
    // A mesh with flat shading or texture seams has several vertices at one position.
    let keys = positions.clone().map(|it| it.to_array().map(f64::to_bits));
    let count = keys.collect::<BTreeSet<_>>().len();
    let nearest = positions
        .clone()
        .map(distance)
        .fold(f64::INFINITY, f64::min);
    let extent = positions.collect::<Bounds>().size().max_element();
    let min_size = min_visible_size(nearest);

    let has_many_vertices = count > FEW.max(scene_vertex_count / 100);
    let is_visible_object = count >= 2 * FEW && extent >= min_size;
    let has_visible_primitive = cluster.iter().any(|it| it.primitive_size >= min_size);
    // A stray vertex makes a spike with one position at its tip. A rod has at least three.
    let is_antenna = cluster.iter().any(|vertex| vertex.is_attached)
        && (nearest <= MAX_SPIKE_LENGTH || count >= 3);
    let continues_the_core = nearest < FAR + 1.0 && count > 1;
    has_many_vertices
        || is_visible_object
        || has_visible_primitive
        || is_antenna
        || continues_the_core
}

/// The bounding box of one mesh without its outliers.
pub(crate) fn bounds_without_outliers(mesh: &Mesh) -> Bounds {
    let mut is_used = vec![true; mesh.positions().len()];
    let instance = Instance {
        mesh,
        world_from_model: &Transform::IDENTITY,
        is_used: &is_used,
    };
    let Some(outliers) = find(&[instance]).remove(&0) else {
        return mesh.bounds();
    };
    for vertex in outliers {
        is_used[vertex] = false;
    }
    let kept = mesh
        .positions()
        .iter()
        .zip(is_used)
        .filter(|&(_, is_used)| is_used);
    kept.map(|(position, _)| position.as_dvec3()).collect()
}
