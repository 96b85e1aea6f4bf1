//! Tracing a point or a triangle as far as the sub-pixel grid.

use super::{PointSource, PointTrace, Snapped, SnappedTriangle, TriangleRef, TriangleTrace};
use crate::lanes::{LANES, SimdMask, Vec3s};
use crate::math::{ClipPoint, DVec3, Transform, Vec3};
use crate::pipeline::geometry::{Draw, Handful, Objects, Projector, depth_ranges, place};
use crate::pipeline::raster::{Polygon, SUBPIXELS, to_clip_space, to_screen};
use crate::pipeline::report::Tally;
use crate::pipeline::screen::{Pass, Screen};
use crate::pipeline::{Break, RenderError, Renderer, Settings};
use crate::scene::{Batch, Scene, View};
use fearless_simd::{Level, dispatch};

/// Lanes give the same bits on every instruction set, so the few that a trace needs use the plainest.
macro_rules! plainly {
    ($simd:ident => $work:expr) => {
        dispatch!(Level::baseline(), $simd => $work)
    };
}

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
        with_draws(
            scene,
            view,
            settings,
            |objects, draws, screen| match source {
                PointSource::Vertex { node, part, index } => {
                    let draw = draws.iter().find(|draw| {
                        (draw.node, draw.part) == (node, part) && draw.sprites.is_none()
                    })?;
                    Some(trace_vertex(
                        *draw.mesh.positions().get(index as usize)?,
                        0,
                        draw,
                        objects,
                        screen,
                    ))
                }
                PointSource::World(point) => {
                    let view_from_point =
                        screen.view_from_world * Transform::from_translation(point);
                    let projector = Projector::of_triangles(&view_from_point.as_affine3(), screen);
                    Some(trace(
                        point,
                        Transform::IDENTITY,
                        Vec3::ZERO,
                        &projector,
                        screen,
                    ))
                }
            },
        )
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
        with_draws(scene, view, settings, |objects, draws, screen| {
            let number = triangle.triangle;
            let draw = draws
                .iter()
                .find(|draw| triangle_ref(draw, number) == triangle)?;
            let (batch, lane) = batch_with(draw, number)?;
            let shape = Shape::of(&batch, lane, draw, screen);
            let vertices = draw.mesh.triangle(if draw.sprites.is_some() {
                number % 2
            } else {
                number
            });
            Some(TriangleTrace {
                triangle,
                vertices: vertices.map(|vertex| vertex as u32),
                corners: vertices.map(|vertex| {
                    trace_vertex(draw.mesh.positions()[vertex], number, draw, objects, screen)
                }),
                culled: !if shape.front_facing {
                    draw.faces.front
                } else {
                    draw.faces.back
                },
                was_clipped: shape.was_clipped,
                front_facing: shape.front_facing,
                polygon: shape.polygon,
                pieces: shape.pieces,
            })
        })
    }
}

fn with_draws<T>(
    scene: &Scene,
    view: &View,
    settings: &Settings,
    trace: impl FnOnce(&Objects, &[Draw], &Screen) -> Option<T>,
) -> Result<Option<T>, RenderError> {
    settings.check()?;
    let (objects, settings) = (
        Objects::of(scene, 1, &mut Tally::default())?,
        Settings {
            region: None,
            ..*settings
        },
    );
    let Some(mut screen) = Screen::new(view, &settings, Pass::Colour { ceiling: 1.0 })? else {
        return Ok(None);
    };
    let draws = place(&objects, &screen);
    screen.fit_depth_range(depth_ranges(&draws));
    Ok(trace(&objects, &draws, &screen))
}

pub(super) fn triangle_ref(draw: &Draw, triangle: u32) -> TriangleRef {
    TriangleRef {
        node: draw.node,
        part: draw.sprites.is_none().then_some(draw.part),
        triangle,
    }
}

/// A batch that holds a draw's triangle, and its lane there.
fn batch_with(draw: &Draw, number: u32) -> Option<(Batch, usize)> {
    if let Some(sprites) = &draw.sprites {
        let sprite =
            Some(number / 2).filter(|&sprite| (sprite as usize) < sprites.squares.len())?;
        return Some((
            *draw.batch(0, &[Handful::of([sprite])]).positions(),
            number as usize % 2,
        ));
    }
    draw.clusters.batches.iter().find_map(|batch| {
        Some((
            *batch,
            (0..LANES).find(|&lane| batch.numbers[lane] == number && batch.holds(lane))?,
        ))
    })
}

/// `triangle` tells which sprite is meant, if the draw is of particles.
fn trace_vertex(
    position: Vec3,
    triangle: u32,
    draw: &Draw,
    objects: &Objects,
    screen: &Screen,
) -> PointTrace {
    let (world_from_model, projected) = match &draw.sprites {
        Some(sprites) => {
            let square = &sprites.squares[triangle as usize / 2];
            let [x, y] =
                [square.across, square.across.perp()].map(|axis| axis.as_dvec2().extend(0.0));
            let view_from_model =
                Transform::from_cols(x, y, DVec3::Z * x.length(), square.centre.as_dvec3());
            (
                screen.camera.world_from_view * view_from_model,
                square.point(position.truncate()),
            )
        }
        None => (objects.world_from_node(draw.node), position),
    };
    trace(
        position.as_dvec3(),
        world_from_model,
        projected,
        &Projector::new(draw, screen),
        screen,
    )
}

/// `projected` is the same point in the space that `projector` starts from.
fn trace(
    model: DVec3,
    world_from_model: Transform,
    projected: Vec3,
    projector: &Projector,
    screen: &Screen,
) -> PointTrace {
    let world = world_from_model.transform_point3(model);
    let in_clip_space = plainly!(simd => Vec3s::splat(simd, projected).transformed(&projector.clip_from_model).lane(0));
    let (clip, (snapped, inside)) = (
        clip_point(in_clip_space.as_dvec3(), projector),
        snap(in_clip_space, projector, screen),
    );
    let broken = projector.broken;
    let is_divided = clip.w > 0.0 || clip.w < 0.0 && broken.has(Break::NearClipping);
    let ndc = is_divided.then(|| clip.ndc());
    PointTrace {
        model,
        world_from_model,
        world,
        view_from_world: screen.view_from_world,
        view: screen.view_from_world.transform_point3(world),
        projection: screen.projection,
        clip,
        viewport: screen.viewport,
        ndc,
        screen: ndc.map(|ndc| screen.viewport.screen_from_ndc(ndc)),
        snapped: inside.then_some(snapped),
        broken,
    }
}

fn clip_point(DVec3 { x, y, z }: DVec3, projector: &Projector) -> ClipPoint {
    ClipPoint {
        x,
        y,
        z,
        w: if projector.perspective { z } else { 1.0 },
    }
}

/// The snapped vertex, and whether it can do without clipping.
fn snap(clip: Vec3, projector: &Projector, screen: &Screen) -> (Snapped, bool) {
    let centre = screen.viewport.centre() * f64::from(SUBPIXELS);
    plainly!(simd => {
        let vertex = to_screen(Vec3s::splat(simd, clip), projector);
        let subpixel = [i64::from(vertex.x[0]) + centre.x as i64, i64::from(vertex.y[0]) + centre.y as i64];
        (Snapped { subpixel, stored_depth: vertex.nearness[0] }, vertex.inside.test(0))
    })
}

/// What the rasterizer is given of the triangle in one lane.
pub(super) struct Shape {
    pub was_clipped: bool,
    pub front_facing: bool,
    polygon: Vec<ClipPoint>,
    pub pieces: Vec<SnappedTriangle>,
}

impl Shape {
    pub fn of(batch: &Batch, lane: usize, draw: &Draw, screen: &Screen) -> Self {
        let projector = Projector::new(draw, screen);
        let clip = plainly!(simd => to_clip_space(simd, batch, &projector).map(|corner| corner.lane(lane)));
        let was_clipped = clip
            .iter()
            .any(|&corner| !snap(corner, &projector, screen).1);
        let (polygon, pieces) = if was_clipped {
            let polygon = Polygon::clipped(clip, &projector);
            (polygon.corners().to_vec(), polygon.fan().collect())
        } else {
            (clip.map(|corner| corner.as_dvec3()).to_vec(), vec![clip])
        };
        let snapped = |piece: [Vec3; 3]| SnappedTriangle {
            corners: piece.map(|corner| snap(corner, &projector, screen).0),
            fill_rule: !projector.broken.has(Break::FillRule),
        };
        let pieces: Vec<_> = pieces.into_iter().map(snapped).collect();
        let clockwise = match pieces.iter().map(SnappedTriangle::double_area).sum() {
            0 => {
                let [a, b, c] = clip
                    .map(|corner| clip_point(corner.as_dvec3(), &projector))
                    .map(|p| DVec3::new(p.x, p.y, p.w));
                a.dot(b.cross(c)) < 0.0
            }
            area => area > 0i64,
        };
        let polygon = polygon
            .into_iter()
            .map(|corner| clip_point(corner, &projector))
            .collect();
        Self {
            was_clipped,
            front_facing: clockwise != draw.mirrored,
            polygon,
            pieces,
        }
    }
}
