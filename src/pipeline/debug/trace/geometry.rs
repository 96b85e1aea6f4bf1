//! Traces a point or a triangle from model space to screen space.

use super::{PointSource, PointTrace, Snapped, SnappedTriangle, TriangleRef, TriangleTrace};
use crate::derived::TriangleBatch;
use crate::lanes::{Floats, LANES, SimdBase, SimdMask, Vec3s};
use crate::math::{ClipPoint, DVec3, Transform, Vec3};
use crate::pipeline::frame::{Pass, Timer, ViewState};
use crate::pipeline::transform::{self, BillboardSet, Draw, Objects, VertexTransform};
use crate::pipeline::viewport::{self, SUBPIXELS};
use crate::pipeline::{Break, RenderError, Renderer, Settings, clip};
use crate::scene::{Scene, View};
use fearless_simd::{Level, dispatch};

impl Renderer {
    /// Follows a point through every space. `None` if the scene has no such vertex.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn trace_point(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        source: PointSource,
    ) -> Result<Option<PointTrace>, RenderError> {
        with_draws(scene, view, settings, |objects, draws, view| match source {
            PointSource::Vertex { node, part, index } => {
                let is_wanted = |draw: &&Draw| {
                    draw.node == node && draw.part == part && draw.billboards.is_none()
                };
                let draw = draws.iter().find(is_wanted)?;
                let position = *draw.mesh.positions().get(index as usize)?;
                Some(trace_vertex(position, 0, draw, objects, view))
            }
            PointSource::World(point) => {
                let view_from_point = view.view_from_world * Transform::from_translation(point);
                let transform = VertexTransform::for_triangles(&view_from_point.as_affine3(), view);
                Some(trace(
                    point,
                    Transform::IDENTITY,
                    Vec3::ZERO,
                    &transform,
                    view,
                ))
            }
        })
    }

    /// Follows a triangle through clipping, snapping and culling. `None` if the scene has no such triangle.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn trace_triangle(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        triangle: TriangleRef,
    ) -> Result<Option<TriangleTrace>, RenderError> {
        with_draws(scene, view, settings, |objects, draws, view| {
            let number = triangle.triangle;
            let draw = draws
                .iter()
                .find(|draw| triangle_ref(draw, number) == triangle)?;
            let (batch, lane) = find_batch(draw, number)?;
            let on_screen = ScreenPolygon::new(&batch, lane, draw, view);
            let in_mesh = if draw.billboards.is_some() {
                number % 2
            } else {
                number
            };
            let indices = draw.mesh.triangle(in_mesh);
            let is_drawn = if on_screen.front_facing {
                draw.faces.front
            } else {
                draw.faces.back
            };
            Some(TriangleTrace {
                triangle,
                vertices: indices.map(|index| index as u32),
                corners: indices.map(|index| {
                    trace_vertex(draw.mesh.positions()[index], number, draw, objects, view)
                }),
                culled: !is_drawn,
                was_clipped: on_screen.was_clipped,
                front_facing: on_screen.front_facing,
                polygon: on_screen.polygon,
                pieces: on_screen.pieces,
            })
        })
    }
}

/// Runs the transform stage for whole objects, and passes its result to `trace`.
fn with_draws<T>(
    scene: &Scene,
    view: &View,
    settings: &Settings,
    trace: impl FnOnce(&Objects, &[Draw], &ViewState) -> Option<T>,
) -> Result<Option<T>, RenderError> {
    settings.check()?;
    let objects = Objects::new(scene, settings, 1, &mut Timer::default())?;
    let settings = Settings {
        region: None,
        ..*settings
    };
    let Some(mut view) = ViewState::new(view, &settings, Pass::SRGB, 1)? else {
        return Ok(None);
    };
    let draws = transform::to_view_space(&objects, &view)?;
    view.fit_depth_range(&draws);
    Ok(trace(&objects, &draws, &view))
}

pub(super) fn triangle_ref(draw: &Draw, triangle: u32) -> TriangleRef {
    TriangleRef {
        node: draw.node,
        part: draw.billboards.is_none().then_some(draw.part),
        triangle,
    }
}

/// A batch that holds a draw's triangle, and the triangle's lane in it.
fn find_batch(draw: &Draw, number: u32) -> Option<(TriangleBatch, usize)> {
    if let Some(billboards) = &draw.billboards {
        let index = number / 2;
        billboards.list.get(index as usize)?;
        let batch = draw.batch(0, &[BillboardSet::new([index])]);
        return Some((*batch.positions(), number as usize % 2));
    }
    draw.meshlets.batches.iter().find_map(|batch| {
        let lane =
            (0..LANES).find(|&lane| batch.numbers[lane] == number && batch.has_triangle(lane))?;
        Some((*batch, lane))
    })
}

/// If the draw is of particles, `triangle` says which billboard is meant.
fn trace_vertex(
    position: Vec3,
    triangle: u32,
    draw: &Draw,
    objects: &Objects,
    view: &ViewState,
) -> PointTrace {
    let transform = VertexTransform::new(draw, view);
    let Some(billboards) = &draw.billboards else {
        let world_from_model = objects.world_from_node(draw.node);
        return trace(
            position.as_dvec3(),
            world_from_model,
            position,
            &transform,
            view,
        );
    };
    let billboard = &billboards.list[triangle as usize / 2];
    let x = billboard.x_axis.as_dvec2().extend(0.0);
    let y = billboard.x_axis.perp().as_dvec2().extend(0.0);
    let view_from_model =
        Transform::from_cols(x, y, DVec3::Z * x.length(), billboard.centre.as_dvec3());
    let world_from_model = view.camera.world_from_view * view_from_model;
    let input = billboard.to_view_space(position.truncate());
    trace(
        position.as_dvec3(),
        world_from_model,
        input,
        &transform,
        view,
    )
}

/// `input` is the same point as `model`, in the space that `transform` starts from.
fn trace(
    model: DVec3,
    world_from_model: Transform,
    input: Vec3,
    transform: &VertexTransform,
    view: &ViewState,
) -> PointTrace {
    let world = world_from_model.transform_point3(model);
    // Every instruction set gives the same bits, so a trace can use the simplest.
    let clip =
        dispatch!(Level::baseline(), simd => transform.apply(Vec3s::splat(simd, input)).lane(0));
    let (snapped, inside) = snap(clip, transform, view);
    let broken = transform.broken;
    let is_divided = clip.w > 0.0 || (clip.w < 0.0 && broken.has(Break::NearClipping));
    let ndc = is_divided.then(|| clip.ndc());
    PointTrace {
        model,
        world_from_model,
        world,
        view_from_world: view.view_from_world,
        view: view.view_from_world.transform_point3(world),
        projection: view.projection,
        clip,
        viewport: view.viewport,
        ndc,
        screen: ndc.map(|ndc| view.viewport.screen_from_ndc(ndc)),
        snapped: inside.then_some(snapped),
        broken,
    }
}

/// The vertex in screen space, and whether it is inside the clip volume.
fn snap(clip: ClipPoint, transform: &VertexTransform, view: &ViewState) -> (Snapped, bool) {
    let centre = view.viewport.centre() * f64::from(SUBPIXELS);
    dispatch!(Level::baseline(), simd => {
        let [x, y, z, w] = [clip.x, clip.y, clip.z, clip.w].map(|it| Floats::splat(simd, it as f32));
        let vertex = viewport::to_screen(ClipPoint { x, y, z, w }, transform);
        let x = i64::from(vertex.x[0]) + centre.x as i64;
        let y = i64::from(vertex.y[0]) + centre.y as i64;
        (Snapped { subpixel: [x, y], stored_depth: vertex.depth[0] }, vertex.inside.test(0))
    })
}

/// What the rasterizer receives for the triangle in one lane.
pub(super) struct ScreenPolygon {
    pub was_clipped: bool,
    pub front_facing: bool,
    polygon: Vec<ClipPoint>,
    pub pieces: Vec<SnappedTriangle>,
}

impl ScreenPolygon {
    pub fn new(batch: &TriangleBatch, lane: usize, draw: &Draw, view: &ViewState) -> Self {
        let transform = VertexTransform::new(draw, view);
        let triangle = dispatch!(Level::baseline(), simd => {
            transform.to_clip_space(simd, batch).map(|vertex| vertex.lane(lane))
        });
        let was_clipped = triangle
            .iter()
            .any(|&vertex| !snap(vertex, &transform, view).1);
        let (polygon, pieces) = if was_clipped {
            let polygon = clip::clip_triangle(triangle, &transform);
            (polygon.vertices().to_vec(), polygon.fan().collect())
        } else {
            (triangle.to_vec(), vec![triangle])
        };
        let snap_piece = |piece: [ClipPoint; 3]| SnappedTriangle {
            corners: piece.map(|vertex| snap(vertex, &transform, view).0),
            fill_rule: !transform.broken.has(Break::FillRule),
        };
        let pieces: Vec<_> = pieces.into_iter().map(snap_piece).collect();
        let double_area: i64 = pieces.iter().map(SnappedTriangle::double_area).sum();
        let clockwise = if double_area == 0 {
            // It covers nothing, so its winding must come from the homogeneous vertices.
            let [a, b, c] = triangle.map(|vertex| DVec3::new(vertex.x, vertex.y, vertex.w));
            a.dot(b.cross(c)) < 0.0
        } else {
            double_area > 0
        };
        Self {
            was_clipped,
            front_facing: clockwise != draw.mirrored,
            polygon,
            pieces,
        }
    }
}
