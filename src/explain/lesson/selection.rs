//! Selects the triangle and the pixel that a lesson follows.

use crate::explain::address::Element;
use crate::explain::figures::{filtered, is_translucent};
use crate::explain::hit_grid::{HitGrid, MAX_ANALYSIS_SIDE};
use crate::explain::outcome::pixel_of;
use crate::explain::point::triangles_using;
use crate::explain::{Address, ExplainError, Explainer, NO_VIEW};
use crate::math::DVec2;
use crate::pipeline::Renderer;
use crate::pipeline::trace::{PixelTrace, TriangleRef, TriangleTrace};
use crate::scene::{Scene, View};
use std::collections::BTreeMap;

/// The number of the largest visible triangles that are tried, to find one with all its vertices in view.
const CANDIDATES: usize = 24;

/// What a lesson follows. A field that is `None` is chosen to suit the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subject {
    /// The triangle to mark.
    pub triangle: Option<Address>,
    /// Without a triangle, the lesson follows the first triangle that uses this vertex.
    pub vertex: Option<Address>,
    /// The pixel. Without a triangle or a vertex, the lesson follows the triangle that this pixel shows.
    pub pixel: Option<[u32; 2]>,
}

pub(super) struct Selection {
    pub view: View,
    pub hits: HitGrid,
    pub triangle: TriangleTrace,
    /// Which of the triangle's three vertices has its arithmetic shown.
    pub vertex: usize,
    pub pixel: PixelTrace,
}

impl Selection {
    pub fn new(
        explainer: &Explainer,
        renderer: &mut Renderer,
        subject: &Subject,
    ) -> Result<Self, ExplainError> {
        let Explainer {
            scene,
            views,
            settings,
        } = *explainer;
        let given_pixel = subject
            .pixel
            .map(|pixel| explainer.trace_pixel(renderer, pixel))
            .transpose()?;
        let given_vertex = subject
            .vertex
            .as_ref()
            .map(|address| address.vertex(scene))
            .transpose()?;
        let view = match &given_pixel {
            Some(pixel) => {
                views[pixel.view.ok_or(ExplainError::Nothing(
                    "that pixel is outside every viewport",
                ))?]
            }
            None => *views
                .iter()
                .find(|view| explainer.is_in_picture(view))
                .ok_or(NO_VIEW)?,
        };
        let hits = HitGrid::render(renderer, scene, &view, settings, MAX_ANALYSIS_SIDE)?;
        let opaque_scene = filtered(scene, |material| !is_translucent(material));
        let opaque_hits =
            HitGrid::render(renderer, &opaque_scene, &view, settings, MAX_ANALYSIS_SIDE)?;

        let triangle = if let Some(address) = &subject.triangle {
            address.primitive(scene)?.triangle(scene)
        } else if let Some(vertex) = given_vertex {
            *triangles_using(scene, vertex)
                .first()
                .ok_or(ExplainError::Nothing("no triangle uses that vertex"))?
        } else if let Some(triangle) = given_pixel.as_ref().and_then(triangle_at) {
            triangle
        } else if opaque_hits.hits().next().is_some() {
            largest_visible_triangle(explainer, renderer, &view, &opaque_hits)?
        } else {
            largest_visible_triangle(explainer, renderer, &view, &hits)?
        };
        let triangle = explainer.trace_triangle(renderer, &view, triangle)?;

        let requested = given_vertex.and_then(|vertex| {
            triangle
                .vertices
                .iter()
                .position(|&index| index == vertex.index)
        });
        let first_unclipped = triangle
            .corners
            .iter()
            .position(|vertex| vertex.snapped.is_some());
        let pixel = match given_pixel {
            Some(pixel) => pixel,
            None => {
                let pixel = central_pixel(explainer, &view, &triangle, &hits, &opaque_hits);
                Explainer {
                    views: &[view],
                    ..*explainer
                }
                .trace_pixel(renderer, pixel)?
            }
        };
        Ok(Self {
            view,
            hits,
            triangle,
            vertex: requested.or(first_unclipped).unwrap_or(0),
            pixel,
        })
    }
}

/// The opaque triangle that is visible at a pixel, or else the nearest triangle there.
fn triangle_at(pixel: &PixelTrace) -> Option<TriangleRef> {
    let winner = pixel
        .samples
        .iter()
        .filter_map(|sample| sample.winner)
        .min();
    Some(pixel.fragments.get(winner.unwrap_or(0))?.triangle)
}

fn largest_visible_triangle(
    explainer: &Explainer,
    renderer: &mut Renderer,
    view: &View,
    hits: &HitGrid,
) -> Result<TriangleRef, ExplainError> {
    // Pixels beyond the mean depth have a lower weight, so that a sky is not chosen.
    let mean_depth = hits.mean_depth().unwrap_or(1.0);
    let mut scores = BTreeMap::<Element, f64>::new();
    for (_, hit) in hits.hits() {
        let ratio = mean_depth / f64::from(hit.depth).max(mean_depth);
        *scores.entry(hit.into()).or_default() += ratio * ratio * ratio;
    }
    let mut ranked: Vec<_> = scores.into_iter().collect();
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let candidates: Vec<_> = ranked
        .iter()
        .take(CANDIDATES)
        .map(|(element, _)| element.triangle(explainer.scene))
        .collect();
    for &triangle in &candidates {
        let trace = explainer.trace_triangle(renderer, view, triangle)?;
        if trace
            .corners
            .iter()
            .all(|vertex| pixel_of(vertex).is_some())
        {
            return Ok(triangle);
        }
    }
    let fallback = candidates
        .first()
        .copied()
        .or_else(|| first_triangle(explainer.scene));
    fallback.ok_or(ExplainError::Nothing("the scene has no geometry"))
}

/// If the picture is empty, any triangle can show why.
fn first_triangle(scene: &Scene) -> Option<TriangleRef> {
    for (id, node) in scene.nodes() {
        let part = node
            .parts
            .iter()
            .position(|part| part.mesh.primitive_count() > 0);
        let has_particles = node
            .particles
            .as_ref()
            .is_some_and(|particles| !particles.sprites.is_empty());
        if part.is_some() || has_particles {
            return Some(TriangleRef {
                node: id,
                part: part.map(|part| part as u32),
                triangle: 0,
            });
        }
    }
    None
}

/// A pixel in the middle of the triangle's visible part. Pixels with a translucent surface in front are preferred.
fn central_pixel(
    explainer: &Explainer,
    view: &View,
    trace: &TriangleTrace,
    hits: &HitGrid,
    opaque_hits: &HitGrid,
) -> [u32; 2] {
    // These are [row, column] pairs, so that they are in sorted order.
    let pixels_in = |grid: &HitGrid| -> Vec<[u32; 2]> {
        let own = grid
            .hits()
            .filter(|&(_, hit)| Element::from(hit).triangle(explainer.scene) == trace.triangle);
        own.map(|([x, y], _)| [y, x]).collect()
    };
    let in_front = pixels_in(hits);
    let mut behind_translucent = pixels_in(opaque_hits);
    behind_translucent.retain(|pixel| in_front.binary_search(pixel).is_err());
    let candidates = if behind_translucent.is_empty() {
        in_front
    } else {
        behind_translucent
    };

    let mut points: Vec<_> = candidates
        .iter()
        .map(|&[y, x]| DVec2::new(x.into(), y.into()))
        .collect();
    if points.is_empty() {
        let centre = view.viewport.centre();
        let vertices = trace
            .corners
            .iter()
            .map(|vertex| vertex.screen.unwrap_or(centre));
        points.push(vertices.sum::<DVec2>() / 3.0);
    }
    let centroid = points.iter().sum::<DVec2>() / points.len() as f64;
    let closest = points
        .into_iter()
        .min_by(|a, b| a.distance(centroid).total_cmp(&b.distance(centroid)))
        .unwrap_or(centroid);
    let area = view
        .viewport
        .intersection(explainer.settings.picture())
        .unwrap_or(view.viewport);
    [
        (closest.x as u32).clamp(area.x, area.right() - 1),
        (closest.y as u32).clamp(area.y, area.bottom() - 1),
    ]
}
