//! Shadow maps (Williams, 1978), with percentage-closer filtering (Reeves, Salesin and Cook, 1987).
//!
//! A shadow map is the depth buffer of a camera that stands at the light. A fragment is in shadow
//! if that camera saw something nearer in its direction.

use super::geometry::{Draw, Faces};
use super::screen::Screen;
use crate::lanes::{
    Floats, FloatsExt, Ints, Lanes, Select, Simd, SimdBase, SimdFloat, SimdInt, Strip, Vec3s,
    fours, kernel, vector_starts,
};
use crate::math::{Axes, Bounds, DVec2, DVec3, Lens, Rect, Span, Transform, rigid_inverse};
use crate::scene::{Camera, View};
use crate::shading::{Shading, Source};
use glam::Affine3;

pub(super) struct ShadowMap {
    /// Nearness to the light, as the depth buffer holds it.
    pub texels: Vec<f32>,
    side: u32,
    /// The light's camera, which sees the whole map.
    pub view: View,
    /// From the eye's view space to the light's.
    light_from_view: Affine3,
    perspective: bool,
    /// A texel's width in metres; for a spot light, at a depth of one metre.
    texel_width: f32,
}

impl ShadowMap {
    /// Aims a map for one of so many `lamps`, if anything could cast a shadow in it. The texels are yet to be drawn.
    pub fn aimed(source: Source, lamps: usize, draws: &[Draw], screen: &Screen) -> Option<Self> {
        /// For all of a view's maps together.
        const MOST_TEXELS: usize = 1 << 26;
        const WIDEST_CONE: f64 = 170f64.to_radians();
        let side = screen
            .viewport
            .width
            .max(screen.viewport.height)
            .clamp(1024, 4096)
            .next_multiple_of(128);
        let side = side.min((MOST_TEXELS / lamps).isqrt().max(16) as u32);
        let (view_from_light, lens, width) = match source {
            Source::Distant { to_light } => {
                let (view_from_light, width) = fit_to_casters(-to_light.as_dvec3(), draws, screen)?;
                // A margin keeps the filter inside the map.
                let width = width * 1.02;
                (
                    view_from_light,
                    Lens::Orthographic(Span::Vertical(width)),
                    width,
                )
            }
            Source::Near { position, cone, .. } => {
                let angle = (2.04 * libm::acos(cone?.outer_cosine.into())).clamp(1e-3, WIDEST_CONE);
                let view_from_light = Axes::default()
                    .look_at(position.as_dvec3(), (position + cone?.axis).as_dvec3());
                (
                    view_from_light,
                    Lens::Perspective(Span::Vertical(angle)),
                    2.0 * libm::tan(angle / 2.0),
                )
            }
        };
        let world_from_view = screen.camera.world_from_view * view_from_light;
        (world_from_view.is_finite() && (width as f32).is_normal()).then(|| Self {
            texels: Vec::new(),
            side,
            view: View {
                camera: Camera {
                    world_from_view,
                    lens,
                    near: None,
                    far: None,
                },
                viewport: Rect::of_size(side, side),
            },
            light_from_view: rigid_inverse(&view_from_light).as_affine3(),
            perspective: matches!(lens, Lens::Perspective(_)),
            texel_width: (width / f64::from(side)) as f32,
        })
    }

    /// Multiplies the light on each fragment by the share of a square of 3x3 texels that does not hide it.
    pub fn look_up<S: Simd>(
        &self,
        simd: S,
        position: &[Strip; 3],
        normal: &[Strip; 3],
        len: usize,
        strength: &mut Strip,
    ) {
        kernel!(simd, {
            let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
            let (half_side, last_start) = (self.side as f32 / 2.0, self.side as f32 - 4.0);
            for at in vector_starts(len) {
                let point = Vec3s::load(simd, position, at).transformed(&self.light_from_view);
                let normal = Vec3s::load(simd, normal, at).turned(&self.light_from_view.matrix3);
                // The point is lifted off its surface until the filter's farthest texel no longer dips under it.
                let (cosine, texel_width) = match self.perspective {
                    true => (normal.dot(point.normalize()), point.z * self.texel_width),
                    false => (normal.z, one * self.texel_width),
                };
                let point = point
                    + normal
                        * (texel_width
                            * (0.6 + 2.6 * (1.0 - cosine * cosine).at_least(0.0).sqrt()));
                let per_w = if self.perspective { 1.0 / point.z } else { one };
                let nearness = if self.perspective { per_w } else { -point.z };

                let x = point.x * per_w * (1.0 / self.texel_width) + (half_side - 1.5);
                let y = point.y * per_w * (-1.0 / self.texel_width) + (half_side - 1.5);
                let (left, top) = (
                    x.floor().at_least(0.0).at_most(last_start),
                    y.floor().at_least(0.0).at_most(last_start),
                );
                let (across, down) = (x - left, y - top);
                let in_map = (across - 0.5)
                    .abs()
                    .at_least((down - 0.5).abs())
                    .simd_le(0.5)
                    & per_w.simd_gt(0.0);

                let mut index = Lanes::default();
                index.store(
                    (top.to_int::<Ints<S>>() * self.side as i32 + left.to_int::<Ints<S>>())
                        .cast_unsigned(),
                );
                let mut hidden = zero;
                for (row, row_weight) in [1.0 - down, one, one, down].into_iter().enumerate() {
                    let texels = fours(simd, &self.texels[row * self.side as usize..], &index.0);
                    let mut in_row = zero;
                    for (texel, weight) in texels.into_iter().zip([1.0 - across, one, one, across])
                    {
                        in_row += texel.simd_gt(nearness).select(weight, zero);
                    }
                    hidden += in_row * row_weight;
                }
                strength.store(
                    at,
                    strength.load(simd, at)
                        * in_map.select((1.0 - hidden / 9.0).at_least(0.0), one),
                );
            }
        });
    }
}

/// `view_from_light` and the width of the least square, seen along `direction`, that holds every shadow in view.
fn fit_to_casters(direction: DVec3, draws: &[Draw], screen: &Screen) -> Option<(Transform, f64)> {
    let mut view_from_light = Axes::default().look_at(DVec3::ZERO, direction);
    let light_from_view = rigid_inverse(&view_from_light);
    let casts = |draw: &&Draw| {
        draw.sprites.is_none()
            && draw.faces != Faces::NONE
            && !matches!(draw.material.shading, Shading::ShadowCatcher)
    };
    let bounds_of = |draw: &Draw| {
        draw.mesh
            .bounds()
            .transformed(&(light_from_view * draw.view_from_model.as_daffine3()))
    };
    let casters: Vec<_> = draws
        .iter()
        .filter(casts)
        .map(|draw| (bounds_of(draw), draw.mesh.bounds().size()))
        .collect();

    // A flat thing cannot shade itself, so the map need not cover the largest one, which is often a wide ground.
    let flat = casters
        .iter()
        .enumerate()
        .filter(|(_, (_, size))| size.min_element() == 0.0);
    let ground = flat
        .max_by(|(_, (a, _)), (_, (b, _))| a.size().length().total_cmp(&b.size().length()))
        .map(|(index, _)| index);
    let catches = draws
        .iter()
        .any(|draw| matches!(draw.material.shading, Shading::ShadowCatcher));
    let covered = casters
        .iter()
        .enumerate()
        .filter(|&(index, _)| catches || Some(index) != ground);
    let covered = covered.fold(Bounds::EMPTY, |all, (_, (bounds, _))| all.union(*bounds));
    let nearest = casters.iter().fold(covered.min.z, |nearest, (bounds, _)| {
        nearest.min(bounds.min.z)
    });

    let projection = &screen.projection;
    let deepest = draws
        .iter()
        .map(|draw| f64::from(draw.depth_range()[1]))
        .fold(projection.near, f64::max);
    let rays = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]]
        .map(|ndc| projection.ray_through(DVec2::from(ndc)));
    let corners = rays
        .iter()
        .flat_map(|ray| [ray.at(projection.near), ray.at(deepest.min(projection.far))]);
    let in_view: Bounds = corners
        .map(|corner| light_from_view.transform_point3(corner))
        .collect();

    let (min, max) = (
        covered.min.max(in_view.min).truncate(),
        covered.max.min(in_view.max).truncate(),
    );
    let width = (max - min).max_element();
    view_from_light.translation =
        view_from_light.transform_vector3(min.midpoint(max).extend(nearest - 0.01 * width));
    min.cmplt(max).all().then_some((view_from_light, width))
}
