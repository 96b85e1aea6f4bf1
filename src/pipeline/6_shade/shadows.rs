//! Shadow maps (Williams, 1978), with percentage-closer filtering (Reeves, Salesin and Cook, 1987).
//!
//! A shadow map is the depth buffer of a camera at the light. A fragment is in shadow if that camera
//! saw something nearer in the same direction.

use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, PerFragment, Select, Simd, SimdBase, SimdFloat, SimdInt, Vec3s,
    gather_vec4, kernel, vector_starts,
};
use crate::large_array::OutOfMemory;
use crate::math::{
    Axes, Bounds, DVec2, DVec3, Lens, Projection, Rect, Span, Transform, rigid_inverse,
};
use crate::pipeline::frame::{Buffers, Framebuffer, Pass, Pooled, Progress, ViewState, Work};
use crate::pipeline::transform::{Draw, Faces, Objects};
use crate::pipeline::{Cull, Outputs, RenderError, Settings, render_view};
use crate::scene::outliers::bounds_without_outliers;
use crate::scene::{Camera, View};
use crate::shading::{LightSource, Shading};
use glam::Affine3;

/// For all shadow maps of a view together.
const MAX_TEXELS: usize = 1 << 26;
const MAX_FIELD_OF_VIEW: f64 = 170f64.to_radians();

pub(in crate::pipeline) struct ShadowMap {
    /// Depth from the light, as the depth buffer holds it: greater is nearer.
    texels: Pooled<Vec<f32>>,
    side: u32,
    /// The light's camera.
    view: View,
    /// From the eye's view space to the light's.
    light_from_view: Affine3,
    projection: Projection,
    /// The width of a texel in metres, where w is 1.
    texel_width: f32,
}

impl ShadowMap {
    /// Places the camera for one of `map_count` maps, if anything could cast a shadow in it.
    pub fn fit(
        source: LightSource,
        map_count: usize,
        draws: &[Draw],
        view: &ViewState,
        buffers: &Buffers,
    ) -> Option<Self> {
        let side = view
            .viewport
            .width
            .max(view.viewport.height)
            .clamp(1024, 4096);
        let side = side
            .next_multiple_of(128)
            .min((MAX_TEXELS / map_count).isqrt().max(16) as u32);
        let (view_from_light, lens, width) = match source {
            LightSource::Directional { to_light } => {
                let (view_from_light, width) = fit_to_casters(-to_light.as_dvec3(), draws, view)?;
                // A margin keeps the filter inside the map.
                let width = width * 1.02;
                (
                    view_from_light,
                    Lens::Orthographic(Span::Vertical(width)),
                    width,
                )
            }
            LightSource::Positional { position, cone, .. } => {
                let cone = cone?;
                let angle = 2.04 * libm::acos(cone.outer_cosine.into());
                let angle = angle.clamp(1e-3, MAX_FIELD_OF_VIEW);
                let target = position + cone.axis;
                let view_from_light =
                    Axes::default().look_at(position.as_dvec3(), target.as_dvec3());
                let width = 2.0 * libm::tan(angle / 2.0);
                (
                    view_from_light,
                    Lens::Perspective(Span::Vertical(angle)),
                    width,
                )
            }
        };
        let world_from_view = view.camera.world_from_view * view_from_light;
        if !world_from_view.is_finite() || !(width as f32).is_normal() {
            return None;
        }
        let camera = Camera {
            world_from_view,
            lens,
            near: None,
            far: None,
        };
        let viewport = Rect::of_size(side, side);
        Some(Self {
            texels: buffers.shadow_texels.take(),
            side,
            view: View { camera, viewport },
            light_from_view: rigid_inverse(&view_from_light).as_affine3(),
            projection: camera.projection(viewport),
            texel_width: (width / f64::from(side)) as f32,
        })
    }

    /// Draws the scene's depth from the light.
    pub fn render(
        &mut self,
        objects: &Objects,
        settings: &Settings,
        buffers: &Buffers,
        work: &mut Work,
    ) -> Result<(), RenderError> {
        let rect = self.view.viewport;
        let settings = Settings {
            cull: Cull::None,
            background_depth: f32::NEG_INFINITY,
            simd: settings.simd,
            ..Settings::new(self.side, self.side)
        };

        let missing = rect.area().saturating_sub(self.texels.len());
        self.texels
            .try_reserve_exact(missing)
            .map_err(OutOfMemory::from)?;
        self.texels.resize(rect.area(), 0.0);
        // A shadow map counts towards the frame's work, but not towards what the frame has shown.
        let mut progress = Progress {
            work: work.clone(),
            ..Progress::new(&settings)
        };
        let outputs = Outputs {
            depth: Some(&mut self.texels),
            ..Outputs::default()
        };
        render_view(
            objects,
            &self.view,
            &settings,
            Pass::Shadow,
            buffers,
            Framebuffer::new(outputs, rect),
            &mut progress,
        )?;
        *work = progress.work;
        Ok(())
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
            let projection = &self.projection;
            let side = self.side as f32;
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
                let texel_width = projection.clip_w(point.z, one) * self.texel_width;
                let point = point + normal * (texel_width * (0.6 + 2.6 * sine));

                let inv_w = 1.0 / projection.clip_w(point.z, one);
                let depth = projection.stored_depth(point.z, inv_w);
                // The top left corner of the box, in texels. The box overlaps 4x4 of them.
                let x = point.x * inv_w * (1.0 / self.texel_width) + (side / 2.0 - 1.5);
                let y = point.y * inv_w * (-1.0 / self.texel_width) + (side / 2.0 - 1.5);
                let left = x.floor().at_least(0.0).at_most(side - 4.0);
                let top = y.floor().at_least(0.0).at_most(side - 4.0);
                let (fraction_x, fraction_y) = (x - left, y - top);
                let in_map = (fraction_x - 0.5)
                    .abs()
                    .at_least((fraction_y - 0.5).abs())
                    .simd_le(0.5)
                    & inv_w.simd_gt(0.0);

                let first = top.to_int::<Ints<S>>() * self.side as i32 + left.to_int::<Ints<S>>();
                let mut index = Lanes::default();
                index.store(first.cast_unsigned());
                let column_weights = [1.0 - fraction_x, one, one, fraction_x];
                let row_weights = [1.0 - fraction_y, one, one, fraction_y];
                let mut occluded = zero;
                for (row, row_weight) in row_weights.into_iter().enumerate() {
                    let texels =
                        gather_vec4(simd, &self.texels[row * self.side as usize..], &index.0);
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

/// For a directional light: `view_from_light`, and the width of the smallest square, seen along
/// `direction`, that contains every shadow in the view frustum.
fn fit_to_casters(direction: DVec3, draws: &[Draw], view: &ViewState) -> Option<(Transform, f64)> {
    let mut view_from_light = Axes::default().look_at(DVec3::ZERO, direction);
    let light_from_view = rigid_inverse(&view_from_light);
    let is_catcher = |draw: &Draw| matches!(draw.material.shading, Shading::ShadowCatcher);

    // The bounding box of each shadow caster in the light's space, and whether it is flat.
    let mut casters = Vec::new();
    for draw in draws {
        if draw.billboards.is_none() && draw.faces != Faces::NONE && !is_catcher(draw) {
            // One stray vertex must not spread the map so wide that every shadow is blurred.
            let bounds = draw
                .meshlets
                .shadow_bounds
                .get_or_init(|| bounds_without_outliers(draw.mesh));
            let light_from_model = light_from_view * draw.view_from_model.as_daffine3();
            casters.push((
                bounds.transformed(&light_from_model),
                bounds.size().min_element() == 0.0,
            ));
        }
    }

    // A flat object cannot shadow itself, so the map need not cover the largest one, which is often
    // a wide ground plane.
    let diagonal = |index: &usize| casters[*index].0.size().length();
    let flat = (0..casters.len()).filter(|&index| casters[index].1);
    let largest_flat = flat.max_by(|a, b| diagonal(a).total_cmp(&diagonal(b)));
    let ground = if draws.iter().any(is_catcher) {
        None
    } else {
        largest_flat
    };
    let mut covered = Bounds::EMPTY;
    let mut nearest = f64::INFINITY;
    for (index, (bounds, _)) in casters.iter().enumerate() {
        nearest = nearest.min(bounds.min.z);
        if Some(index) != ground {
            covered = covered.union(*bounds);
        }
    }

    let projection = &view.projection;
    let max_z = draws
        .iter()
        .map(|draw| f64::from(draw.z_range()[1]))
        .fold(projection.near, f64::max);
    let rays = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]]
        .map(|ndc| projection.ray_through(DVec2::from(ndc)));
    let frustum: Bounds = (rays.iter())
        .flat_map(|ray| [ray.at(projection.near), ray.at(max_z.min(projection.far))])
        .map(|corner| light_from_view.transform_point3(corner))
        .collect();

    let min = covered.min.max(frustum.min).truncate();
    let max = covered.max.min(frustum.max).truncate();
    let width = (max - min).max_element();
    let eye = min.midpoint(max).extend(nearest - 0.01 * width);
    view_from_light.translation = view_from_light.transform_vector3(eye);
    min.cmplt(max).all().then_some((view_from_light, width))
}
