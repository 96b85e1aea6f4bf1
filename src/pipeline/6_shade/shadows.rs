//! Shadow maps (Williams, 1978), with percentage-closer filtering (Reeves, Salesin and Cook, 1987).
//!
//! A shadow map is the depth buffer of a camera at the light. A fragment is in shadow if that camera
//! saw something nearer in the same direction.

use super::shadow_camera::{MAX_TEXELS, ShadowCamera};
use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, PerFragment, Select, Simd, SimdBase, SimdFloat, SimdInt,
    SimdMask, Vec3s, gather_vec4, kernel, vector_starts,
};
use crate::large_array::OutOfMemory;
use crate::math::{DVec2, Projection};
use crate::pipeline::frame::{Buffers, Framebuffer, Pass, Pooled, Progress, Work};
use crate::pipeline::transform::Objects;
use crate::pipeline::{Cull, Outputs, RenderError, Settings, SimdLevel, render_view};
use crate::scene::Camera;
use glam::Affine3;
use std::sync::{Arc, Mutex, PoisonError};

pub(in crate::pipeline) struct ShadowMap {
    camera: ShadowCamera,
    projection: Projection,
    /// Depth from the light, as the depth buffer holds it: greater is nearer.
    texels: Pooled<Vec<f32>>,
    /// The cost of drawing it. It counts for every view that uses the map.
    pub(super) work: Work,
}

impl ShadowMap {
    /// Draws the scene's depth from the light.
    pub(super) fn render(
        camera: ShadowCamera,
        objects: &Objects,
        simd: SimdLevel,
        buffers: &Buffers,
        mut progress: Progress,
    ) -> Result<Self, RenderError> {
        let view = &camera.view;
        let rect = view.viewport;
        let settings = Settings {
            cull: Cull::None,
            background_depth: f32::NEG_INFINITY,
            simd,
            ..Settings::new(rect.width, rect.height)
        };
        let mut texels = buffers.shadow_texels.take();
        let missing = rect.area().saturating_sub(texels.len());
        texels
            .try_reserve_exact(missing)
            .map_err(OutOfMemory::from)?;
        texels.extend(std::iter::repeat_n(0.0, missing));
        let outputs = Outputs {
            depth: Some(&mut texels[..rect.area()]),
            ..Outputs::default()
        };
        let framebuffer = Framebuffer::new(outputs, rect);
        render_view(
            objects,
            view,
            &settings,
            Pass::Shadow,
            buffers,
            framebuffer,
            &mut progress,
        )?;
        Ok(Self {
            camera,
            projection: view.camera.projection(rect),
            texels,
            work: progress.work,
        })
    }
}

/// The shadow maps that the views of one scene share.
#[derive(Default)]
pub(in crate::pipeline) struct ShadowCache(Mutex<Vec<Arc<ShadowMap>>>);

impl ShadowCache {
    const MAX_MAPS: usize = 64;

    pub(super) fn get(&self, camera: &ShadowCamera) -> Option<Arc<ShadowMap>> {
        let maps = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        maps.iter().find(|map| map.camera == *camera).cloned()
    }

    /// Keeps the map if there is room for it.
    pub(super) fn offer(&self, map: &Arc<ShadowMap>) {
        let mut maps = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let texels: usize = maps.iter().chain([map]).map(|map| map.texels.len()).sum();
        if maps.len() < Self::MAX_MAPS && texels <= MAX_TEXELS / 4 {
            maps.push(map.clone());
        }
    }
}

/// A shadow map, as one view reads it.
pub(in crate::pipeline) struct ShadowLookup {
    pub(super) map: Arc<ShadowMap>,
    /// From the eye's view space to the light's.
    light_from_view: Affine3,
}

impl ShadowLookup {
    pub(super) fn new(map: Arc<ShadowMap>, eye: &Camera) -> Self {
        let light_from_view = map.camera.view.camera.view_from_world() * eye.world_from_view;
        Self {
            map,
            light_from_view: light_from_view.as_affine3(),
        }
    }

    /// Multiplies each fragment's `strength` by the fraction of a 3x3 texel box that is not nearer to
    /// the light than the fragment.
    pub fn attenuate<S: Simd>(
        &self,
        simd: S,
        position: &[PerFragment; 3],
        normal: &[PerFragment; 3],
        len: usize,
        strength: &mut PerFragment,
    ) {
        kernel!(simd, {
            let zero = Floats::splat(simd, 0.0);
            let one = Floats::splat(simd, 1.0);
            let ShadowMap {
                camera,
                projection,
                texels,
                ..
            } = &*self.map;
            let viewport = camera.view.viewport;
            let texels = &texels[..viewport.area()];
            let last_corner = viewport.size().as_vec2() - 4.0;
            let texel_width = camera.texel_width as f32;
            // Where the light's axis meets the map, less half the box.
            let origin =
                (viewport.screen_from_ndc(projection.centre) - DVec2::splat(1.5)).as_vec2();
            for at in vector_starts(len) {
                let point = Vec3s::load(simd, position, at).transform_point(&self.light_from_view);
                let normal =
                    Vec3s::load(simd, normal, at).transform_vector(&self.light_from_view.matrix3);

                // A normal-offset bias prevents shadow acne: the point moves off its surface until
                // no texel of the filter is behind that surface.
                let cosine = if projection.perspective {
                    normal.dot(point.normalize())
                } else {
                    normal.z
                };
                let sine = (1.0 - cosine * cosine).at_least(0.0).sqrt();
                let metres_per_texel = projection.clip_w(point.z, one) * texel_width;
                let point = point + normal * (metres_per_texel * (0.6 + 2.6 * sine));

                let inv_w = 1.0 / projection.clip_w(point.z, one);
                let depth = projection.stored_depth(point.z, inv_w);
                // The top left corner of the box, in texels. The box overlaps 4x4 of them.
                let x = point.x * inv_w * (1.0 / texel_width) + origin.x;
                let y = point.y * inv_w * (-1.0 / texel_width) + origin.y;
                let left = x.floor().at_least(0.0).at_most(last_corner.x);
                let top = y.floor().at_least(0.0).at_most(last_corner.y);
                let (fraction_x, fraction_y) = (x - left, y - top);
                let in_map = (fraction_x - 0.5)
                    .abs()
                    .at_least((fraction_y - 0.5).abs())
                    .simd_le(0.5)
                    & inv_w.simd_gt(0.0);
                if !in_map.any_true() {
                    continue;
                }

                let first =
                    top.to_int::<Ints<S>>() * viewport.width as i32 + left.to_int::<Ints<S>>();
                let mut index = Lanes::default();
                index.store(first.cast_unsigned());
                let column_weights = [1.0 - fraction_x, one, one, fraction_x];
                let row_weights = [1.0 - fraction_y, one, one, fraction_y];
                let mut occluded = zero;
                for (row, row_weight) in row_weights.into_iter().enumerate() {
                    let texels =
                        gather_vec4(simd, &texels[row * viewport.width as usize..], &index.0);
                    let mut in_row = zero;
                    for (texel, weight) in texels.into_iter().zip(column_weights) {
                        in_row += texel.simd_gt(depth).select(weight, zero);
                    }
                    occluded += in_row * row_weight;
                }
                let lit = in_map.select((1.0 - occluded / 9.0).at_least(0.0), one);
                strength.store(at, strength.load(simd, at) * lit);
            }
        });
    }
}
