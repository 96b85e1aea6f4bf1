//! What varies across each of 16 triangles. This is only set up for triangles that show.
//!
//! In: a batch, and its vertices' attributes in model space. Out: for each triangle, three weights that are
//! linear on screen, and a plane for each attribute in view space.
//!
//! The weights come from the corners in homogeneous form (Olano and Greer, 1997), so they hold for the whole
//! triangle even where it was clipped. Dividing each by their sum gives perspective-correct barycentrics.

use super::recipe::{Channel, MOST_CHANNELS, Recipe};

use crate::lanes::{
    Floats, Lanes, Select, Simd, SimdBase, SimdInt, SimdMask, Vec3s, fours, kernel, mask_of, pairs, prefetch, set_bits,
};
use crate::math::{Vec2, Vec3};
use crate::pipeline::Break;
use crate::pipeline::geometry::{Draw, Projector};
use crate::pipeline::raster::{SUBPIXELS, Visit, to_clip_space_untrimmed, to_screen};
use crate::pipeline::screen::Screen;
use crate::scene::{Batch, Topology, Vertices};

use glam::Mat3;

/// A value's change per column, its change per row, and the value at the triangle's origin.
pub(super) type Plane = [Lanes<f32>; 3];

/// One number: `first + plane / sum`, where `sum` is that of the three weights.
#[derive(Default)]
pub(super) struct Varying {
    /// At the first corner.
    pub first: Lanes<f32>,
    pub plane: Plane,
}

/// A vector whose length does not matter, so that its planes need no division.
pub(super) type Direction = [Plane; 3];

/// A colour's channel at the first corner, and how much more it is at the second and at the third.
pub(super) type Steps = [Lanes<f32>; 3];

/// What all the visits of one draw share.
pub(super) struct Placed<'a> {
    draw: &'a Draw<'a>,
    projector: Projector,
    normal_matrix: Mat3,
}

impl<'a> Placed<'a> {
    #[inline]
    pub fn new(draw: &'a Draw<'a>, recipe: &Recipe, screen: &Screen) -> Self {
        let normal_matrix = if recipe.needs_normals { draw.normal_matrix() } else { Mat3::IDENTITY };
        Self { draw, projector: Projector::new(draw, screen), normal_matrix }
    }

    /// Asks for what a later visit will need. A few of its vertices bring most of the others into the cache.
    #[inline]
    pub fn fetch_ahead<S: Simd>(&self, simd: S, visit: &Visit) {
        let Draw { mesh, clusters, .. } = self.draw;
        prefetch(simd, &clusters.batches[visit.batch as usize]);
        let [first, _, third] = &clusters.vertices[visit.batch as usize].0;
        for vertex in [first[0], third[2], first[5], third[7], first[8], third[10], first[13], third[15]] {
            mesh.normals().get(vertex as usize).inspect(|normal| prefetch(simd, *normal));
            mesh.uv_sets().first().and_then(|uvs| uvs.get(vertex as usize)).inspect(|uv| prefetch(simd, *uv));
        }
    }
}

#[derive(Default)]
pub(super) struct Varyings {
    /// The point of the screen that the planes are measured from.
    pub origin: [Lanes<f32>; 2],
    /// The sum of all three weights, the second corner's weight, and the third's.
    pub weights: [Plane; 3],
    /// 1 for a triangle that was clipped.
    pub clipped: Lanes<f32>,
    pub depth: Varying,
    pub normal: Direction,
    pub tangent: Direction,
    /// 1 or -1: which way the bitangent points.
    pub hand: Varying,
    pub colour: [Steps; 4],
    /// Whether each triangle has one colour all over.
    pub flat_colour: bool,
    pub uvs: [[Varying; 2]; MOST_CHANNELS],
}

/// The planes of [`Varyings::weights`].
#[derive(Clone, Copy)]
struct Weights<S: Simd>([Vec3s<S>; 3]);

impl<S: Simd> Weights<S> {
    /// The plane of how much more a value is than at the first corner.
    #[inline(always)]
    fn rise(self, [a, b, c]: [Floats<S>; 3]) -> Vec3s<S> {
        self.0[1] * (b - a) + self.0[2] * (c - a)
    }

    #[inline(always)]
    fn store_varying(self, varying: &mut Varying, corners: [Floats<S>; 3]) {
        varying.first.store(corners[0]);
        self.rise(corners).store_lanes(&mut varying.plane);
    }

    #[inline(always)]
    fn store_direction(self, direction: &mut Direction, [a, b, c]: [Vec3s<S>; 3], matrix: &Mat3) {
        let [a, b, c] = [a.turned(matrix), b.turned(matrix), c.turned(matrix)];
        for (plane, corners) in direction.iter_mut().zip([[a.x, b.x, c.x], [a.y, b.y, c.y], [a.z, b.z, c.z]]) {
            (self.0[0] * corners[0] + self.rise(corners)).store_lanes(plane);
        }
    }
}

impl Varyings {
    pub fn set_up<S: Simd>(&mut self, simd: S, placed: &Placed, visit: &Visit, recipe: &Recipe) {
        kernel!(simd, {
            let Placed { draw, projector, .. } = placed;
            let (batch, vertices) =
                (&draw.clusters.batches[visit.batch as usize], &draw.clusters.vertices[visit.batch as usize]);
            let clip = to_clip_space_untrimmed(simd, batch, projector);
            let side = self.set_up_weights(clip, draw, projector, visit.lanes);
            if recipe.needs_depth {
                self.weights(simd).store_varying(&mut self.depth, [clip[0].z, clip[1].z, clip[2].z]);
            }
            let mut of_normal_map = [[side; 3]; 2];
            for index in 0..recipe.channels().len() {
                let corners = uvs(simd, &recipe.channels()[index], recipe, draw, vertices);
                for (axis, corners) in corners.into_iter().enumerate() {
                    self.weights(simd).store_varying(&mut self.uvs[index][axis], corners);
                }
                if recipe.normal.is_some_and(|map| map.channel == index) {
                    of_normal_map = corners;
                }
            }
            if recipe.needs_colours {
                self.set_up_colours(simd, draw, vertices);
            }
            if recipe.needs_normals {
                self.set_up_normals(batch, vertices, placed, recipe.normal.map(|_| &of_normal_map), side);
            }
        });
    }

    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S) -> Weights<S> {
        let [sum, second, third] = &self.weights;
        Weights([Vec3s::from_lanes(simd, sum), Vec3s::from_lanes(simd, second), Vec3s::from_lanes(simd, third)])
    }

    /// Returns 1 for each triangle whose front is seen, and -1 for the others.
    #[inline(always)]
    fn set_up_weights<S: Simd>(
        &mut self,
        clip: [Vec3s<S>; 3],
        draw: &Draw,
        projector: &Projector,
        lanes: u16,
    ) -> Floats<S> {
        let simd = clip[0].x.simd;
        let snapped = [to_screen(clip[0], projector), to_screen(clip[1], projector), to_screen(clip[2], projector)];
        let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));

        // The corners are exactly where the rasterizer had them, measured from the first.
        let (mut corners, mut scales) = ([Vec3s { x: zero, y: zero, z: one }; 3], [one; 3]);
        let pixels = 1.0 / SUBPIXELS as f32;
        for i in 0..3 {
            corners[i].x = (snapped[i].x - snapped[0].x).to_float::<Floats<S>>() * pixels;
            corners[i].y = (snapped[i].y - snapped[0].y).to_float::<Floats<S>>() * pixels;
            scales[i] = if projector.broken.has(Break::PerspectiveCorrection) { one } else { snapped[i].per_w };
        }
        let mut origin = [snapped[0].x.to_float::<Floats<S>>() * pixels, snapped[0].y.to_float::<Floats<S>>() * pixels];

        // A corner's weight is 0 on the line through the other two, and that line is their cross product.
        let [a, b, c] = corners;
        let (second, third) = (c.cross(a) * scales[1], a.cross(b) * scales[2]);
        let (mut weights, mut winding) = ([b.cross(c) * scales[0] + second + third, second, third], a.dot(b.cross(c)));

        let clipped = !(snapped[0].inside & snapped[1].inside & snapped[2].inside) & mask_of(simd, lanes);
        self.clipped.store(clipped.select(one, zero));
        for lane in set_bits(clipped.to_bitmask() as u16) {
            let (exact, sign) =
                clipped_weights([clip[0].lane(lane), clip[1].lane(lane), clip[2].lane(lane)], projector);
            let here = mask_of(simd, 1 << lane);
            for (weight, exact) in weights.iter_mut().zip(exact) {
                *weight = Vec3s::select(here, Vec3s::splat(simd, exact), *weight);
            }
            winding = here.select(one * sign, winding);
            origin = [here.select(zero, origin[0]), here.select(zero, origin[1])];
        }
        let sum = weights[0];
        // Only their ratios matter. This keeps their sum positive on the triangle, and under about 1 all over the screen.
        let clockwise = winding.simd_lt(0.0).select(-one, one);
        let scale = clockwise / ((sum.x.abs() + sum.y.abs()) * 1024.0 + sum.z.abs());
        for (plane, weight) in self.weights.iter_mut().zip(weights) {
            (weight * scale).store_lanes(plane);
        }
        self.origin[0].store(origin[0]);
        self.origin[1].store(origin[1]);

        match projector.topology {
            Topology::Triangles if draw.mirrored => -clockwise,
            Topology::Triangles => clockwise,
            _ => one,
        }
    }

    #[inline(always)]
    fn set_up_colours<S: Simd>(&mut self, simd: S, draw: &Draw, vertices: &Vertices) {
        self.flat_colour = draw.sprite.is_some();
        if let Some(sprite) = draw.sprite {
            for ([first, ..], value) in self.colour.iter_mut().zip(sprite.colour.to_array()) {
                first.store(Floats::splat(simd, value));
            }
            return;
        }
        let [a, b, c] = fetch(simd, draw.mesh.colours(), vertices);
        for (channel, [first, to_second, to_third]) in self.colour.iter_mut().enumerate() {
            first.store(a[channel]);
            to_second.store(b[channel] - a[channel]);
            to_third.store(c[channel] - a[channel]);
        }
    }

    /// `side` turns the whole tangent frame round where a back face is seen.
    #[inline(always)]
    fn set_up_normals<S: Simd>(
        &mut self,
        batch: &Batch,
        vertices: &Vertices,
        placed: &Placed,
        normal_map_uvs: Option<&[[Floats<S>; 3]; 2]>,
        side: Floats<S>,
    ) {
        let (simd, draw) = (side.simd, placed.draw);
        let normals = if let Some(normals) = draw.mesh.padded_normals() {
            xyz(fetch(simd, normals, vertices))
        } else {
            let [ab, ac] = edges(simd, batch);
            [ab.normalize().cross(ac.normalize()); 3]
        };
        let weights @ Weights([sum, second, third]) = self.weights(simd);
        let sided = Weights([sum * side, second * side, third * side]);
        sided.store_direction(&mut self.normal, normals, &placed.normal_matrix);

        let Some([u, v]) = normal_map_uvs else { return };
        let (tangents, hands) = if draw.mesh.tangents().is_empty() {
            // The direction in which u grows while v stays the same.
            let ([ab, ac], one) = (edges(simd, batch), Floats::splat(simd, 1.0));
            let ([u_ab, u_ac], [v_ab, v_ac]) = ([u[1] - u[0], u[2] - u[0]], [v[1] - v[0], v[2] - v[0]]);
            let sign = (u_ab * v_ac).simd_lt(u_ac * v_ab).select(-one, one);
            ([(ab * v_ac - ac * v_ab).normalize() * sign; 3], [-sign; 3])
        } else {
            let tangents @ [a, b, c] = fetch(simd, draw.mesh.tangents(), vertices);
            (xyz(tangents), [a[3], b[3], c[3]])
        };
        sided.store_direction(&mut self.tangent, tangents, &draw.unit_scale_matrix());
        let hand = if draw.mirrored { -side } else { side };
        weights.store_varying(&mut self.hand, [hands[0] * hand, hands[1] * hand, hands[2] * hand]);
    }
}

/// One channel's texture coordinates, by axis and corner.
#[inline(always)]
fn uvs<S: Simd>(simd: S, channel: &Channel, recipe: &Recipe, draw: &Draw, vertices: &Vertices) -> [[Floats<S>; 3]; 2] {
    let (mut u, mut v) = ([Floats::splat(simd, 0.0); 3], [Floats::splat(simd, 0.0); 3]);
    if draw.sprite.is_some() && channel.uv_set == 0 {
        // A sprite's coordinates follow from its square.
        for corner in 0..3 {
            let position = draw.clusters.batches[0].corner(simd, corner);
            (u[corner], v[corner]) = (position.x + 0.5, 0.5 - position.y);
        }
    } else if let Some(set) = draw.mesh.uv_sets().get(channel.uv_set).filter(|set| !set.is_empty()) {
        for corner in 0..3 {
            [u[corner], v[corner]] = pairs(simd, set, &vertices.0[corner]);
        }
    }
    if let Some(sprite) = draw.sprite.filter(|sprite| *sprite.sheet != [1, 1]) {
        transform_uvs(&mut u, &mut v, frame_of_sheet(sprite.frame, *sprite.sheet, recipe));
    }
    if channel.transform != Channel::PLAIN.transform {
        transform_uvs(&mut u, &mut v, channel.transform);
    }
    [u, v]
}

/// The weights of a clipped triangle, from the viewport's centre, and the sign of its winding.
///
/// Its corners are not on the screen, so they stay homogeneous. They can lie almost in one line through
/// the eye, which is too much for `f32`.
fn clipped_weights(clip: [Vec3; 3], projector: &Projector) -> ([Vec3; 3], f32) {
    let w = |corner: Vec3| if projector.perspective { corner.z } else { 1.0 };
    let pixels = projector.pixels_per_ndc.as_dvec2().extend(1.0);
    let [a, b, c] = clip.map(|corner| corner.with_z(w(corner)).as_dvec3() * pixels);
    let sum = (b - a).cross(c - a);
    let weights = [sum, c.cross(a), a.cross(b)].map(|weight| (weight / sum.abs().max_element()).as_vec3());
    (weights, a.dot(sum).signum() as f32)
}

/// An attribute by corner and component. Components that it does not have are leftovers.
#[inline(always)]
fn fetch<S: Simd, T: bytemuck::Pod>(simd: S, attribute: &[T], vertices: &Vertices) -> [[Floats<S>; 4]; 3] {
    let mut corners = [[Floats::splat(simd, 0.0); 4]; 3];
    for (corner, vertices) in corners.iter_mut().zip(&vertices.0) {
        *corner = fours(simd, attribute, vertices);
    }
    corners
}

#[inline(always)]
fn xyz<S: Simd>([a, b, c]: [[Floats<S>; 4]; 3]) -> [Vec3s<S>; 3] {
    [Vec3s { x: a[0], y: a[1], z: a[2] }, Vec3s { x: b[0], y: b[1], z: b[2] }, Vec3s { x: c[0], y: c[1], z: c[2] }]
}

/// The transform from a sprite's own coordinates to those of its frame. It stops at the centres of the frame's outer
/// texels, so that the filter does not reach into the next frame.
fn frame_of_sheet(frame: u32, sheet: [u32; 2], recipe: &Recipe) -> [Vec2; 3] {
    let [columns, rows] = sheet.map(|count| count.max(1));
    let size = 1.0 / Vec2::new(columns as f32, rows as f32);
    let texel = recipe.base.map_or(Vec2::ZERO, |map| 1.0 / map.mipmaps.full_size());
    let corner = Vec2::new((frame % columns) as f32, (frame / columns % rows) as f32) * size;
    [(size - texel) * Vec2::X, (size - texel) * Vec2::Y, corner + texel / 2.0]
}

#[inline(always)]
fn transform_uvs<S: Simd>(us: &mut [Floats<S>; 3], vs: &mut [Floats<S>; 3], [per_u, per_v, offset]: [Vec2; 3]) {
    for (u, v) in us.iter_mut().zip(vs) {
        (*u, *v) = (*u * per_u.x + *v * per_v.x + offset.x, *u * per_u.y + *v * per_v.y + offset.y);
    }
}

/// From the first corner to the second and to the third, in model space.
#[inline(always)]
fn edges<S: Simd>(simd: S, batch: &Batch) -> [Vec3s<S>; 2] {
    let first = batch.corner(simd, 0);
    [batch.corner(simd, 1) - first, batch.corner(simd, 2) - first]
}
