//! Which triangle and which pixel a lesson follows.

use crate::explain::address::Element;
use crate::explain::figures::{is_translucent, keeping};
use crate::explain::findings::landing;
use crate::explain::glance::Glance;
use crate::explain::point::triangles_at;
use crate::explain::{Address, ExplainError, Explainer, NO_VIEW};
use crate::math::DVec2;
use crate::pipeline::Renderer;
use crate::pipeline::trace::{PixelTrace, TriangleRef, TriangleTrace};
use crate::scene::{Scene, View};
use std::collections::BTreeMap;

/// So many of the triangles that show most are tried, to find one with all its corners in view.
const CANDIDATES: usize = 24;

/// What a lesson follows. What is not said is chosen to suit the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subject {
    /// The triangle to mark.
    pub triangle: Option<Address>,
    /// Without a triangle: the first one at this vertex.
    pub vertex: Option<Address>,
    /// The pixel. Without a triangle or a vertex, the triangle is the one that it shows.
    pub pixel: Option<[u32; 2]>,
}

pub(super) struct Choice {
    pub view: View,
    pub glance: Glance,
    pub triangle: TriangleTrace,
    /// The corner whose arithmetic is set out.
    pub corner: usize,
    pub pixel: PixelTrace,
}

impl Choice {
    pub fn of(
        explainer: &Explainer,
        renderer: &mut Renderer,
        subject: &Subject,
    ) -> Result<Self, ExplainError> {
        let Explainer {
            scene,
            views,
            settings,
        } = *explainer;
        let given = subject
            .pixel
            .map(|pixel| explainer.trace_pixel(renderer, pixel))
            .transpose()?;
        let view = match &given {
            Some(pixel) => {
                views[pixel
                    .view
                    .ok_or(ExplainError::Nothing("that pixel lies in no viewport"))?]
            }
            None => *views
                .iter()
                .find(|view| explainer.draws(view))
                .ok_or(NO_VIEW)?,
        };
        let glance = Glance::at(renderer, scene, &view, settings, 1280)?;
        let opaque = Glance::at(
            renderer,
            &keeping(scene, |material| !is_translucent(material)),
            &view,
            settings,
            1280,
        )?;

        let vertex = subject
            .vertex
            .as_ref()
            .map(|address| address.vertex(scene))
            .transpose()?;
        let triangle = match (&subject.triangle, vertex, given.as_ref().and_then(shown_at)) {
            (Some(address), ..) => address.primitive(scene)?.triangle(scene),
            (_, Some(vertex), _) => *triangles_at(scene, vertex)
                .first()
                .ok_or(ExplainError::Nothing("no triangle has that vertex"))?,
            (.., Some(triangle)) => triangle,
            _ => most_shown(
                explainer,
                renderer,
                &view,
                if opaque.hits().next().is_some() {
                    &opaque
                } else {
                    &glance
                },
            )?,
        };
        let triangle = explainer.trace_triangle(renderer, &view, triangle)?;
        let is_asked = |&index: &u32| vertex.is_some_and(|vertex| vertex.index == index);
        let in_view = || {
            triangle
                .corners
                .iter()
                .position(|corner| corner.snapped.is_some())
        };
        let corner = triangle
            .vertices
            .iter()
            .position(is_asked)
            .or_else(in_view)
            .unwrap_or(0);
        let pixel = match given {
            Some(pixel) => pixel,
            None => {
                let own = Explainer {
                    views: &[view],
                    ..*explainer
                };
                own.trace_pixel(
                    renderer,
                    pixel_of(explainer, &view, &triangle, [&glance, &opaque]),
                )?
            }
        };
        Ok(Self {
            view,
            glance,
            triangle,
            corner,
            pixel,
        })
    }
}

/// The opaque triangle that has a pixel, or else the nearest one over it.
fn shown_at(pixel: &PixelTrace) -> Option<TriangleRef> {
    let winner = pixel
        .samples
        .iter()
        .filter_map(|sample| sample.winner)
        .min();
    Some(pixel.fragments.get(winner.unwrap_or(0))?.triangle)
}

fn most_shown(
    explainer: &Explainer,
    renderer: &mut Renderer,
    view: &View,
    glance: &Glance,
) -> Result<TriangleRef, ExplainError> {
    // What is farther than most things counts for less, so that a sky is not chosen.
    let (mut shown, usual) = (
        BTreeMap::<Element, f64>::new(),
        glance.usual_depth().unwrap_or(1.0),
    );
    for (_, hit) in glance.hits() {
        let nearness = usual / f64::from(hit.depth).max(usual);
        *shown.entry(hit.into()).or_default() += nearness * nearness * nearness;
    }
    let mut ranked: Vec<_> = shown.into_iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let ranked: Vec<_> = ranked
        .iter()
        .take(CANDIDATES)
        .map(|(element, _)| element.triangle(explainer.scene))
        .collect();
    for &triangle in &ranked {
        if explainer
            .trace_triangle(renderer, view, triangle)?
            .corners
            .iter()
            .all(|corner| landing(corner).is_some())
        {
            return Ok(triangle);
        }
    }
    ranked
        .first()
        .copied()
        .or_else(|| first_of(explainer.scene))
        .ok_or(ExplainError::Nothing("the scene has no geometry"))
}

/// For a picture with no mesh in it, any triangle will show what went wrong.
fn first_of(scene: &Scene) -> Option<TriangleRef> {
    scene.nodes().find_map(|(id, node)| {
        let part = node
            .parts
            .iter()
            .position(|part| part.mesh.primitive_count() > 0)
            .map(|part| part as u32);
        let has_particles = node
            .particles
            .as_ref()
            .is_some_and(|particles| !particles.sprites.is_empty());
        (part.is_some() || has_particles).then_some(TriangleRef {
            node: id,
            part,
            triangle: 0,
        })
    })
}

/// A pixel in the middle of what shows of the triangle; if possible, one with something translucent in front.
fn pixel_of(
    explainer: &Explainer,
    view: &View,
    trace: &TriangleTrace,
    glances: [&Glance; 2],
) -> [u32; 2] {
    let [nearest, among_opaque] = glances.map(|glance| {
        let own = glance
            .hits()
            .filter(|&(_, hit)| Element::from(hit).triangle(explainer.scene) == trace.triangle);
        own.map(|([x, y], _)| [y, x]).collect::<Vec<_>>()
    });
    let veiled: Vec<_> = among_opaque
        .into_iter()
        .filter(|pixel| nearest.binary_search(pixel).is_err())
        .collect();
    let mut points: Vec<_> = if veiled.is_empty() { nearest } else { veiled }
        .iter()
        .map(|&[y, x]| DVec2::new(x.into(), y.into()))
        .collect();
    if points.is_empty() {
        let corners = trace.corners.iter().filter_map(|corner| corner.screen);
        points.push(
            corners
                .map(|corner| corner - view.viewport.centre())
                .sum::<DVec2>()
                / 3.0
                + view.viewport.centre(),
        );
    }
    let middle = points.iter().sum::<DVec2>() / points.len() as f64;
    let at = points
        .into_iter()
        .min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)))
        .unwrap_or(middle);
    let area = view
        .viewport
        .intersection(explainer.settings.picture())
        .unwrap_or(view.viewport);
    [
        (at.x as u32).clamp(area.x, area.right() - 1),
        (at.y as u32).clamp(area.y, area.bottom() - 1),
    ]
}
