//! A few thousand points that reach as far as a scene does in every direction, for framing it.

use super::{AlphaMode, Material, Mesh, Part, Scene, Topology};
use crate::math::{Bounds, DVec3, Transform, normal_matrix};
use crate::shading::Shading;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Thinning keeps the two ends of each column of a grid with this many columns a side, so an outline
/// falls short of its shape by at most a column's width.
const GRID: usize = 96;
/// The largest objects give their own outlines until this many points are spent. The rest give their boxes.
const POINT_BUDGET: usize = 1 << 20;
/// Which way a scene faces is judged from this many of its largest objects, and of the triangles of each.
const FACET_SAMPLES: usize = 256;
/// This share of the largest object's size is about a pixel of a picture that it fills.
const SPECK: f64 = 1e-3;

/// A patch of surface.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facet {
    /// Points out of its front, and is as long as its area.
    area: DVec3,
    double_sided: bool,
}

impl Facet {
    /// The area that a camera looking along `forward` sees of it.
    pub fn area_seen(&self, forward: DVec3) -> f64 {
        let facing = -self.area.dot(forward);
        if self.double_sided {
            facing.abs()
        } else {
            facing.max(0.0)
        }
    }
}

/// A scene's outline and a sample of its surface, in world space.
pub(super) fn survey(scene: &Scene) -> (Vec<DVec3>, Vec<Facet>) {
    let transforms = scene.world_transforms();
    let mut parts: Vec<_> = parts_of(scene, &transforms).collect();
    // If all is clear it is framed all the same, so that the empty picture is put down to the right cause.
    if parts.iter().any(|(part, _)| !is_clear(&part.material)) {
        parts.retain(|(part, _)| !is_clear(&part.material));
    }

    // Addresses only find an outline again; they decide no order that reaches the result.
    let address = |part: &Part| Arc::as_ptr(&part.mesh).addr();
    let meshes: BTreeMap<usize, &Mesh> = parts
        .iter()
        .map(|(part, _)| (address(part), &*part.mesh))
        .collect();
    let outlines: BTreeMap<usize, (Vec<DVec3>, Bounds, [DVec3; 8])> = (meshes.into_par_iter())
        .map(|(address, mesh)| {
            let outline = thinned(points_of(
                mesh,
                &vertices_used(mesh, |corners| has_extent(mesh, corners)),
            ));
            let bounds: Bounds = outline.iter().copied().collect();
            (address, (outline, bounds, bounds.corners()))
        })
        .collect();

    let size = |part, transform| {
        outlines[&address(part)]
            .1
            .transformed(transform)
            .size()
            .max_element()
    };
    let mut objects: Vec<_> = parts
        .into_iter()
        .map(|(part, at)| (part, at, size(part, at).max(0.0)))
        .collect();
    objects.sort_by(|a, b| b.2.total_cmp(&a.2));
    drop_specks(&mut objects);

    let sprites: Vec<_> = sprite_boxes(scene, &transforms).collect();
    let mut shapes: Vec<(&[DVec3], &Transform)> = sprites
        .iter()
        .map(|(corners, at)| (&corners[..], *at))
        .collect();
    let mut spent = 0;
    for &(part, transform, _) in &objects {
        let (outline, _, corners) = &outlines[&address(part)];
        spent += outline.len();
        shapes.push((
            if spent <= POINT_BUDGET {
                outline
            } else {
                corners
            },
            transform,
        ));
    }
    let points = shapes
        .iter()
        .flat_map(|&(points, at)| points.iter().map(move |&point| at.transform_point3(point)));
    let facets = objects
        .iter()
        .take(FACET_SAMPLES)
        .flat_map(|&(part, transform, _)| facets_of(part, transform));
    (thinned(points), facets.collect())
}

impl Scene {
    /// The smallest box in the world around the sprites and every vertex that a primitive uses.
    ///
    /// Slower than [`bounds`](Self::bounds), which is loose round a turned object. Shadow catchers and
    /// objects scaled to nothing do not count.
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
    (scene.node_slice().iter().zip(transforms))
        .flat_map(|(node, transform)| node.parts.iter().map(move |part| (part, transform)))
        .filter(|(part, _)| !matches!(part.material.shading, Shading::ShadowCatcher))
        .filter(|(part, transform)| {
            // Scaling to nothing is how files hide an object.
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
    (scene.node_slice().iter().zip(transforms)).filter_map(|(node, transform)| {
        Some((node.particles.as_ref()?.bounds().corners(), transform))
    })
}

fn is_clear(material: &Material) -> bool {
    match material.alpha {
        AlphaMode::Opaque => false,
        AlphaMode::Mask(cutoff) => material.base.a < cutoff,
        AlphaMode::Blend | AlphaMode::Add => material.base.a <= 0.0,
    }
}

/// Takes from objects, sorted largest first, those that would fill about a pixel even if laid end to end.
/// A swarm of small things therefore stays, and so do points, which show at any size.
fn drop_specks(objects: &mut Vec<(&Part, &Transform, f64)>) {
    let mut allowance = objects
        .first()
        .map_or(0.0, |&(.., largest)| largest * SPECK);
    objects.reverse();
    objects.retain(|&(part, _, size)| {
        part.mesh.topology() == Topology::Points || {
            allowance -= size;
            allowance <= 0.0
        }
    });
    objects.reverse();
}

/// Whether a primitive can cover anything: a triangle needs an area, and a line a length.
fn has_extent(mesh: &Mesh, corners: &[u32]) -> bool {
    let at = |index: u32| mesh.positions()[index as usize].as_dvec3();
    match *corners {
        [a, b, c] => (at(b) - at(a)).cross(at(c) - at(a)) != DVec3::ZERO,
        [a, b] => at(a) != at(b),
        _ => true,
    }
}

/// For each vertex, whether a primitive that `counts` uses it.
fn vertices_used(mesh: &Mesh, counts: impl Fn(&[u32]) -> bool) -> Vec<bool> {
    let mut used = vec![false; mesh.positions().len()];
    for corners in mesh
        .indices()
        .chunks_exact(mesh.topology().corners())
        .filter(|corners| counts(corners))
    {
        corners
            .iter()
            .for_each(|&index| used[index as usize] = true);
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

/// The finite points, without most of those that lie inside the others.
pub(super) fn thinned(points: impl Iterator<Item = DVec3> + Clone) -> Vec<DVec3> {
    let points = points.filter(|point| point.is_finite());
    if points.clone().nth(2 * GRID * GRID).is_none() {
        return points.collect();
    }
    let bounds: Bounds = points.clone().collect();
    let along = bounds.size().max_position();
    let cells_per_metre = GRID as f64 / bounds.size().max(DVec3::splat(f64::MIN_POSITIVE.sqrt()));
    let mut columns = vec![[DVec3::INFINITY, DVec3::NEG_INFINITY]; GRID * GRID];
    points.for_each(|point| {
        let cell = (point - bounds.min) * cells_per_metre;
        let [u, v] = [1, 2].map(|step| (cell[(along + step) % 3] as usize).min(GRID - 1));
        let [least, most] = &mut columns[u * GRID + v];
        if point[along] < least[along] {
            *least = point;
        }
        if point[along] > most[along] {
            *most = point;
        }
    });
    columns
        .into_iter()
        .flatten()
        .filter(|point| point.is_finite())
        .collect()
}

/// Some of a part's triangles, each standing for its share of the rest.
fn facets_of<'a>(part: &'a Part, transform: &Transform) -> impl Iterator<Item = Facet> + 'a {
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
        // Steps of the golden ratio do not fall in with a pattern in the triangles' order.
        let scattered =
            ((sample as f64 * 0.618_033_988_749_895).fract() * triangles.len() as f64) as usize;
        let triangle = triangles[if samples == triangles.len() {
            sample
        } else {
            scattered
        }];
        let [a, b, c] = triangle.map(|index| mesh.positions()[index as usize].as_dvec3());
        Facet {
            area: world_from_area * (b - a).cross(c - a),
            double_sided: part.material.double_sided,
        }
    };
    (0..samples)
        .map(facet)
        .filter(|facet| facet.area.is_finite())
}
