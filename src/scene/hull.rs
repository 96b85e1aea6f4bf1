//! Approximates a scene for framing: a few thousand points with nearly the same convex hull, and a sample of its faces.

use super::outliers::{self, Instance};
use super::{AlphaMode, Material, Mesh, Part, Scene, Topology};
use crate::math::{Bounds, DVec3, Transform, normal_matrix};
use crate::shading::Shading;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Points are sorted into a grid of columns with this many on a side, and the two ends of each column are kept.
/// The error of the hull is at max a column's width.
const GRID_SIZE: usize = 96;
/// The largest objects contribute their hull points until there are this many. The rest contribute their bounding boxes.
const POINT_BUDGET: usize = 1 << 20;
/// The direction in which a scene faces is estimated from this many of its largest objects, and triangles of each.
const FACET_SAMPLES: usize = 256;
/// This fraction of the largest object's size is about one pixel, in a picture that the object fills.
const PIXEL_FRACTION: f64 = 1e-3;

/// A sampled triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facet {
    /// Its normal times the area that it represents.
    area: DVec3,
    double_sided: bool,
}

impl Facet {
    /// Its projected area, for a camera that looks long_axis `forward`.
    pub fn projected_area(&self, forward: DVec3) -> f64 {
        let facing = -self.area.dot(forward);
        if self.double_sided {
            facing.abs()
        } else {
            facing.max(0.0)
        }
    }
}

/// The approximate convex hull of one mesh, in model space.
struct MeshHull {
    /// For each vertex, whether a primitive that is not degenerate uses it.
    is_used: Vec<bool>,
    points: Vec<DVec3>,
    bounds: Bounds,
    box_corners: [DVec3; 8],
}

impl MeshHull {
    fn new(mesh: &Mesh, is_used: Vec<bool>) -> Self {
        let points = hull_points(points_of(mesh, &is_used));
        let bounds: Bounds = points.iter().copied().collect();
        Self {
            is_used,
            points,
            bounds,
            box_corners: bounds.corners(),
        }
    }

    /// The longest side of its bounding box in the world.
    fn size(&self, world_from_model: &Transform) -> f64 {
        self.bounds
            .transformed(world_from_model)
            .size()
            .max_element()
            .max(0.0)
    }
}

/// A part at one place in the world.
struct Object<'a> {
    part: &'a Part,
    transform: &'a Transform,
    hull: &'a MeshHull,
    size: f64,
}

/// A scene's hull points and a sample of its triangles, in world space.
pub(super) fn approximate(scene: &Scene) -> (Vec<DVec3>, Vec<Facet>) {
    let transforms = scene.world_transforms();
    let mut parts: Vec<_> = parts_of(scene, &transforms).collect();
    // A scene that is all invisible is still framed, so that the diagnosis of the empty picture finds the real cause.
    if parts.iter().any(|(part, _)| !is_invisible(&part.material)) {
        parts.retain(|(part, _)| !is_invisible(&part.material));
    }

    // Addresses are only used for lookup. Their order does not affect the result.
    let address = |part: &Part| Arc::as_ptr(&part.mesh).addr();
    let meshes: BTreeMap<usize, &Mesh> = parts
        .iter()
        .map(|(part, _)| (address(part), &*part.mesh))
        .collect();
    let hulls: BTreeMap<usize, MeshHull> = (meshes.into_par_iter())
        .map(|(address, mesh)| {
            let is_used = vertices_used(mesh, |primitive| has_extent(mesh, primitive));
            (address, MeshHull::new(mesh, is_used))
        })
        .collect();
    let mut objects = Vec::new();
    for (part, transform) in parts {
        let hull = &hulls[&address(part)];
        let size = hull.size(transform);
        objects.push(Object {
            part,
            transform,
            hull,
            size,
        });
    }
    let trimmed_hulls = hulls_without_outliers(&objects);
    for (&index, hull) in &trimmed_hulls {
        let object = &mut objects[index];
        object.hull = hull;
        object.size = hull.size(object.transform);
    }
    objects.sort_by(|a, b| b.size.total_cmp(&a.size));
    drop_tiny_objects(&mut objects);

    let sprites: Vec<_> = sprite_boxes(scene, &transforms).collect();
    let mut shapes: Vec<(&[DVec3], &Transform)> = sprites
        .iter()
        .map(|(corners, transform)| (&corners[..], *transform))
        .collect();
    let mut point_count = 0;
    for &Object {
        hull, transform, ..
    } in &objects
    {
        point_count += hull.points.len();
        if point_count <= POINT_BUDGET {
            shapes.push((&hull.points, transform));
        } else {
            shapes.push((&hull.box_corners, transform));
        }
    }
    let points = shapes.iter().flat_map(|&(points, transform)| {
        points
            .iter()
            .map(move |&point| transform.transform_point3(point))
    });
    let facets = objects.iter().take(FACET_SAMPLES).flat_map(facets_of);
    (hull_points(points), facets.collect())
}

/// New hulls for the objects that have outlying vertices, by the object's index.
fn hulls_without_outliers(objects: &[Object]) -> BTreeMap<usize, MeshHull> {
    let instances: Vec<_> = (objects.iter())
        .map(|object| Instance {
            mesh: &object.part.mesh,
            world_from_model: object.transform,
            is_used: &object.hull.is_used,
        })
        .collect();
    let mut hulls = BTreeMap::new();
    for (index, vertices) in outliers::find(&instances) {
        let mut is_used = instances[index].is_used.to_vec();
        for vertex in vertices {
            is_used[vertex] = false;
        }
        hulls.insert(index, MeshHull::new(instances[index].mesh, is_used));
    }
    hulls
}

impl Scene {
    /// The smallest axis-aligned bounding box, in world space, around the sprites and every vertex that a primitive uses.
    ///
    /// Slower than [`bounds`](Self::bounds), which is loose around a rotated object. Hidden nodes, shadow
    /// catchers and objects scaled to zero do not count.
    pub fn tight_bounds(&self) -> Bounds {
        fn around(points: impl Iterator<Item = DVec3>, transform: &Transform) -> Bounds {
            points
                .map(|point| transform.transform_point3(point))
                .filter(|point| point.is_finite())
                .collect()
        }
        let transforms = self.world_transforms();
        let sprites =
            sprite_boxes(self, &transforms).map(|(corners, at)| around(corners.into_iter(), at));
        let meshes = (parts_of(self, &transforms)
            .collect::<Vec<_>>()
            .into_par_iter())
        .map(|(Part { mesh, .. }, at)| around(points_of(mesh, &vertices_used(mesh, |_| true)), at))
        .collect::<Vec<_>>();
        sprites.chain(meshes).fold(Bounds::EMPTY, Bounds::union)
    }
}

fn parts_of<'a>(
    scene: &'a Scene,
    transforms: &'a [Transform],
) -> impl Iterator<Item = (&'a Part, &'a Transform)> {
    (scene.visible_nodes())
        .flat_map(|(id, node)| {
            node.parts
                .iter()
                .zip(std::iter::repeat(&transforms[id.index()]))
        })
        .filter(|(part, _)| !matches!(part.material.shading, Shading::ShadowCatcher))
        .filter(|(part, transform)| {
            // Files hide an object by scaling it to zero.
            let size = part
                .mesh
                .bounds()
                .transformed(transform)
                .size()
                .max_element();
            size > 0.0 || size == 0.0 && part.mesh.topology() == Topology::Points
        })
}

fn sprite_boxes<'a>(
    scene: &'a Scene,
    transforms: &'a [Transform],
) -> impl Iterator<Item = ([DVec3; 8], &'a Transform)> {
    scene.visible_nodes().filter_map(|(id, node)| {
        Some((
            node.particles.as_ref()?.bounds().corners(),
            &transforms[id.index()],
        ))
    })
}

fn is_invisible(material: &Material) -> bool {
    match material.alpha {
        AlphaMode::Opaque => false,
        AlphaMode::Mask(cutoff) => material.base.a < cutoff,
        AlphaMode::Blend | AlphaMode::Add => material.base.a <= 0.0,
    }
}

/// Removes the smallest objects, as long as their sizes add up to less than about one pixel. They are sorted largest first.
/// A large number of small objects is therefore kept, and so are points, which are visible at any size.
fn drop_tiny_objects(objects: &mut Vec<Object>) {
    let mut allowance = objects
        .first()
        .map_or(0.0, |largest| largest.size * PIXEL_FRACTION);
    objects.reverse();
    objects.retain(|object| {
        if object.part.mesh.topology() == Topology::Points {
            return true;
        }
        allowance -= object.size;
        allowance <= 0.0
    });
    objects.reverse();
}

/// Whether a primitive can cover anything: a triangle needs an area, and a line a length.
fn has_extent(mesh: &Mesh, primitive: &[u32]) -> bool {
    let at = |index: u32| mesh.positions()[index as usize].as_dvec3();
    match *primitive {
        [a, b, c] => (at(b) - at(a)).cross(at(c) - at(a)) != DVec3::ZERO,
        [a, b] => at(a) != at(b),
        _ => true,
    }
}

/// For each vertex, whether a primitive that `counts` uses it.
fn vertices_used(mesh: &Mesh, counts: impl Fn(&[u32]) -> bool) -> Vec<bool> {
    let mut used = vec![false; mesh.positions().len()];
    for primitive in mesh.indices().chunks_exact(mesh.topology().corners()) {
        if counts(primitive) {
            for &index in primitive {
                used[index as usize] = true;
            }
        }
    }
    used
}

fn points_of<'a>(mesh: &'a Mesh, used: &'a [bool]) -> impl Iterator<Item = DVec3> + Clone + 'a {
    mesh.positions()
        .iter()
        .zip(used)
        .filter(|(_, used)| **used)
        .map(|(position, _)| position.as_dvec3())
}

/// A subset of the finite points that has nearly the same convex hull.
pub(super) fn hull_points(points: impl Iterator<Item = DVec3> + Clone) -> Vec<DVec3> {
    let points = points.filter(|point| point.is_finite());
    if points.clone().nth(2 * GRID_SIZE * GRID_SIZE).is_none() {
        return points.collect();
    }
    let bounds: Bounds = points.clone().collect();
    let long_axis = bounds.size().max_position();
    let cells_per_metre =
        GRID_SIZE as f64 / bounds.size().max(DVec3::splat(f64::MIN_POSITIVE.sqrt()));
    let mut columns = vec![[DVec3::INFINITY, DVec3::NEG_INFINITY]; GRID_SIZE * GRID_SIZE];
    for point in points {
        let cell = (point - bounds.min) * cells_per_metre;
        let [u, v] = [1, 2].map(|step| (cell[(long_axis + step) % 3] as usize).min(GRID_SIZE - 1));
        let [min, max] = &mut columns[u * GRID_SIZE + v];
        if point[long_axis] < min[long_axis] {
            *min = point;
        }
        if point[long_axis] > max[long_axis] {
            *max = point;
        }
    }
    columns
        .into_iter()
        .flatten()
        .filter(|point| point.is_finite())
        .collect()
}

/// A sample of an object's triangles. Each represents an equal fraction of the mesh.
fn facets_of<'a>(object: &Object<'a>) -> impl Iterator<Item = Facet> + use<'a> {
    let Object {
        part,
        transform,
        hull,
        ..
    } = *object;
    let mesh = &part.mesh;
    let triangles: &[[u32; 3]] = if mesh.topology() == Topology::Triangles {
        mesh.indices().as_chunks().0
    } else {
        &[]
    };
    let samples = triangles.len().min(FACET_SAMPLES);
    let world_from_area =
        normal_matrix(transform) * (0.5 * triangles.len() as f64 / samples as f64);
    let facet = move |sample: usize| {
        // The golden-ratio sequence does not alias with a pattern in the triangles' order.
        let scattered =
            ((sample as f64 * 0.618_033_988_749_895).fract() * triangles.len() as f64) as usize;
        let triangle = triangles[if samples == triangles.len() {
            sample
        } else {
            scattered
        }];
        if triangle.iter().any(|&index| !hull.is_used[index as usize]) {
            return None;
        }
        let [a, b, c] = triangle.map(|index| mesh.positions()[index as usize].as_dvec3());
        Some(Facet {
            area: world_from_area * (b - a).cross(c - a),
            double_sided: part.material.double_sided,
        })
    };
    (0..samples)
        .filter_map(facet)
        .filter(|facet| facet.area.is_finite())
}
