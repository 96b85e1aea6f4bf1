//! Planar mirrors.
//!
//! What a flat mirror shows is what the camera's mirror image sees through it. So the scene is drawn
//! a second time from that camera, with a clip plane that removes everything behind the mirror. Both
//! cameras have the same samples, and at each one where the mirror is visible
//!
//! ```text
//! colour = the mirror's own colour + reflectance * the colour in the second view
//! ```

use super::{ColourBuffer, Rgbas};
use crate::lanes::{Simd, Vec3s, kernel, mask_from_bits};
use crate::math::{DMat3, DVec3, Plane, Topology, Transform};
use crate::pipeline::frame::{Buffers, Frame, MAX_BLOCKS, Progress, Tile, ViewState, Worker};
use crate::pipeline::rasterize::{CoverageList, CoveredBatch};
use crate::pipeline::trace::TriangleRef;
use crate::pipeline::transform::{self, Faces};
use crate::pipeline::{RenderError, draw_opaque, shade};
use crate::scene::{Camera, Mesh, Mirror};

/// The most mirrors in one scene. Those in one plane count as one.
pub(in crate::pipeline) const MAX_MIRRORS: usize = 16;

/// The view in the mirrors of one plane.
pub(in crate::pipeline) struct Reflection<'a> {
    /// The draws that are those mirrors, in ascending order.
    draws: Vec<u32>,
    frame: Frame<'a>,
}

/// Prepares the second view for each plane that has mirrors.
pub(in crate::pipeline) fn prepare_reflections<'a>(
    frame: &Frame<'a>,
    buffers: &Buffers,
    progress: &mut Progress,
) -> Result<Vec<Reflection<'a>>, RenderError> {
    let Frame { objects, view, .. } = frame;
    let mut reflections = Vec::new();
    if !view.is_lit() {
        return Ok(reflections);
    }
    for (plane, shows_background, mirrors) in mirrors_by_plane(frame)? {
        // Householder reflection: p' = p - 2 * n * (the signed distance of p from the plane).
        let normal = plane.normal();
        let outer_product =
            DMat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
        let reflect = Transform::from_mat3_translation(
            DMat3::IDENTITY - 2.0 * outer_product,
            -2.0 * normal * plane.signed_distance(DVec3::ZERO),
        );
        let Ok(clip_plane) = plane.transformed(&reflect) else {
            continue;
        };
        let world_from_view = view.camera.world_from_view * reflect;
        let camera = Camera {
            world_from_view,
            ..view.camera
        };
        let mut reflected = ViewState {
            camera,
            view_from_world: camera.view_from_world(),
            clip_plane: Some(view.projection.plane_in_clip_space(&clip_plane)),
            has_background: shows_background,
            ..*view
        };

        progress.work.add_view(objects, &reflected)?;
        let mut draws = transform::to_view_space(objects, &reflected)?;
        reflected.fit_depth_range(&draws);
        for (draw, index) in draws.iter_mut().zip(0..) {
            if !draw.material.is_reflected || mirrors.binary_search(&index).is_ok() {
                draw.faces = Faces::NONE;
            }
        }
        let lighting = frame.lighting.reflected(objects, view, &reflected)?;
        progress.work.add_lights(&lighting, &draws, &reflected)?;
        let frame = Frame::new(objects, reflected, draws, lighting, buffers, progress)?;
        reflections.push(Reflection {
            draws: mirrors,
            frame,
        });
    }
    Ok(reflections)
}

/// For each plane in view space, with its normal towards the eye: whether it shows the background,
/// and the draws that lie in it.
fn mirrors_by_plane(frame: &Frame) -> Result<Vec<(Plane, bool, Vec<u32>)>, RenderError> {
    let mut planes: Vec<(Plane, bool, Vec<u32>)> = Vec::new();
    for &index in &frame.objects.list.mirrors {
        let draw = &frame.draws[index as usize];
        let Some(mirror) = draw
            .material
            .mirror
            .filter(|mirror| mirror.reflectance > 0.0)
        else {
            continue;
        };
        let in_model = draw.meshlets.plane.get_or_init(|| plane_of(draw.mesh));
        let in_model = in_model.filter(|_| !draw.alpha_mode.is_blended());
        let in_model = in_model.ok_or(RenderError::Mirror { node: draw.node })?;
        let view_from_model = frame.view.view_from_world * frame.objects.world_from_node(draw.node);
        let Ok(mut plane) = in_model.transformed(&view_from_model) else {
            continue;
        };
        let faces_eye = if frame.view.projection.perspective {
            plane.signed_distance(DVec3::ZERO) > 0.0
        } else {
            plane.normal().z < 0.0
        };
        if !faces_eye {
            plane = plane.flipped();
        }
        let is_same = |other: &Plane| {
            other.normal().abs_diff_eq(plane.normal(), 1e-6)
                && (other.offset() - plane.offset()).abs() <= 1e-6 * plane.offset().abs()
        };
        let is_full = planes.len() == MAX_MIRRORS;
        match planes
            .iter_mut()
            .find(|(other, shows, _)| is_same(other) && *shows == mirror.shows_background)
        {
            Some((.., draws)) => draws.push(index),
            None if is_full => return Err(RenderError::TooManyMirrors),
            None => planes.push((plane, mirror.shows_background, vec![index])),
        }
    }
    Ok(planes)
}

/// The plane of the largest triangle, if all the others lie in it too.
fn plane_of(mesh: &Mesh) -> Option<Plane> {
    if mesh.topology() != Topology::Triangles {
        return None;
    }
    let position = |index: u32| mesh.positions()[index as usize].as_dvec3();
    let triangles = mesh
        .indices()
        .as_chunks()
        .0
        .iter()
        .map(|triangle: &[u32; 3]| triangle.map(position));
    let triangles = triangles.filter(|triangle| triangle.iter().all(|vertex| vertex.is_finite()));
    let area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length_squared();
    let [a, b, c] = triangles
        .clone()
        .max_by(|p, q| area(p).total_cmp(&area(q)))?;
    let plane = Plane::through(a, b, c).ok()?;
    let tolerance = 1e-3 * mesh.bounds().size().length();
    triangles
        .flatten()
        .all(|vertex| plane.signed_distance(vertex).abs() <= tolerance)
        .then_some(plane)
}

/// Adds the reflections to a tile whose opaque surfaces have been shaded.
pub(in crate::pipeline) fn add_reflections<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
) -> Result<(), RenderError> {
    for reflection in &frame.reflections {
        let is_mirror = |batch: &&CoveredBatch| reflection.draws.binary_search(&batch.draw).is_ok();
        let mut batches = worker.visible.batches.iter().filter(is_mirror).peekable();
        let is_empty =
            reflection.frame.bins.count(tile.number) == 0 && !reflection.frame.view.has_background;
        if is_empty || batches.peek().is_none() {
            continue;
        }
        let second = worker.for_reflections.get_or_insert_default();
        draw_reflection::<S, SAMPLES>(simd, second, &reflection.frame, tile)?;
        // The pieces of a clipped triangle can list a sample more than once.
        let mut done = [[0; SAMPLES]; MAX_BLOCKS];
        for batch in batches {
            add_to_batch::<S, SAMPLES>(
                simd,
                &mut worker.colour_buffer,
                &second.colour_buffer,
                &worker.visible,
                batch,
                frame,
                &mut done,
            );
        }
    }
    Ok(())
}

/// Stages 1 to 7 for one tile of the second view.
fn draw_reflection<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
) -> Result<(), RenderError> {
    worker.queue.sort(&frame.bins, tile, &frame.view)?;
    worker.clear_depth::<S, SAMPLES>(simd, tile);
    draw_opaque::<S, SAMPLES>(simd, worker, frame, tile);
    worker.find_visible::<S, SAMPLES>(simd, frame);
    shade::opaque_to_colour_buffer::<S, SAMPLES>(simd, worker, frame, tile);
    super::translucent::<S, SAMPLES>(simd, worker, frame, tile)
}

fn add_to_batch<S: Simd, const SAMPLES: usize>(
    simd: S,
    buffer: &mut ColourBuffer,
    reflected: &ColourBuffer,
    list: &CoverageList,
    batch: &CoveredBatch,
    frame: &Frame,
    done: &mut [[u16; SAMPLES]; MAX_BLOCKS],
) {
    let Some(mirror) = frame.draws[batch.draw as usize].material.mirror else {
        return;
    };
    kernel!(simd, {
        for (index, coverage, _) in list.in_packet(batch.entries()) {
            let block = coverage.block();
            if !mirror.shows_background && reflected.stored_samples::<SAMPLES>(block) == 0 {
                continue;
            }
            let mut covered = list.samples::<SAMPLES>(index, coverage);
            for (covered, done) in covered.iter_mut().zip(&mut done[block]) {
                *covered &= !*done;
                *done |= *covered;
            }
            let mut samples = [buffer.sample(simd, block, 0); SAMPLES];
            for (sample, result) in samples.iter_mut().enumerate() {
                let own = buffer.sample(simd, block, sample);
                let sum =
                    plus_reflection(own, reflected.sample(simd, block, sample), mirror, frame);
                *result = Rgbas::select(mask_from_bits(simd, covered[sample]), sum, own);
            }
            buffer.set_samples::<S, SAMPLES>(block, samples);
        }
    });
}

#[inline(always)]
fn plus_reflection<S: Simd>(
    own: Rgbas<S>,
    reflected: Rgbas<S>,
    mirror: Mirror,
    frame: &Frame,
) -> Rgbas<S> {
    let Rgbas([x, y, z, alpha]) = own;
    let Rgbas([r, g, b, _]) = reflected;
    let sum = Vec3s { x, y, z } + Vec3s { x: r, y: g, z: b } * mirror.reflectance;
    let Vec3s { x, y, z } = sum.clamp(0.0, frame.view.max_colour());
    Rgbas([x, y, z, alpha])
}

/// For a trace of one sample in the tile's first block: if `triangle` is a mirror, what is seen in
/// it, and the sum of that and its `own` colour.
pub(in crate::pipeline) fn trace_reflection<S: Simd, const SAMPLES: usize>(
    frame: &Frame,
    tile: &Tile,
    sample: usize,
    triangle: TriangleRef,
    own: Rgbas<S>,
) -> Result<Option<[Rgbas<S>; 2]>, RenderError> {
    let simd = own.0[0].simd;
    for reflection in &frame.reflections {
        let mut draws = reflection
            .draws
            .iter()
            .map(|&index| &frame.draws[index as usize]);
        let draw =
            draws.find(|draw| draw.node == triangle.node && Some(draw.part) == triangle.part);
        if let Some(mirror) = draw.and_then(|draw| draw.material.mirror) {
            let mut worker = Worker::default();
            draw_reflection::<S, SAMPLES>(simd, &mut worker, &reflection.frame, tile)?;
            let reflected = worker.colour_buffer.sample(simd, 0, sample);
            return Ok(Some([
                reflected,
                plus_reflection(own, reflected, mirror, frame),
            ]));
        }
    }
    Ok(None)
}
