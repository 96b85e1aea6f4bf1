//! What varies across each of 16 triangles. This is only set up for triangles that show.
//!
//! In: a batch, and its vertices' attributes in model space. Out: for each triangle, three weights that are
//! linear on screen, and its attributes in view space.
//!
//! The weights come from the corners in homogeneous form (Olano and Greer, 1997), so they hold for the whole
//! triangle even where it was clipped. Dividing each by their sum gives perspective-correct barycentrics.

use super::recipe::{Channel, MOST_CHANNELS, Recipe};
use crate::colour::Colour;
use crate::lanes::{
    Floats, Lanes, Select, Simd, SimdBase, SimdInt, SimdMask, Vec3s, by_component, kernel, mask_of, pairs, prefetch,
    quartets, set_bits,
};
use crate::math::{Vec2, Vec3};
use crate::pipeline::Break;
use crate::pipeline::geometry::{Draw, Projector};
use crate::pipeline::raster::{SUBPIXELS, Visit, to_clip_space_untrimmed, to_screen};
use crate::pipeline::screen::Screen;
use crate::scene::{Batch, Topology, Vertices};
use fearless_simd::Bytes;
use glam::Mat3;

/// One number's value at the first corner, and how much more it is at the second and at the third.
pub(super) type Varying = [Lanes<f32>; 3];

/// A value's change per column, its change per row, and the value at the triangle's origin.
pub(super) type Plane = [Lanes<f32>; 3];

/// The derivatives of a plane `p` over the sum of the weights `s`, as the cross product `c` of the two planes.
/// By the quotient rule they are `(c.z * y - c.y) / s²` per column and `(c.x - c.z * x) / s²` per row.
pub(super) type Slopes = [Lanes<f32>; 3];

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
    pub normal: [Varying; 3],
    pub tangent: [Varying; 4],
    pub colour: [Varying; 4],
    pub uvs: [[Varying; 2]; MOST_CHANNELS],
    /// Of the second and third corners' barycentrics.
    pub barycentric_slopes: [Slopes; 2],
    /// Of each channel's u and v, in widths of the texture.
    pub uv_slopes: [[Slopes; 2]; MOST_CHANNELS],
}

impl Varyings {
    pub fn set_up<S: Simd>(&mut self, simd: S, placed: &Placed, visit: &Visit, recipe: &Recipe) {
        kernel!(simd, {
            let Placed { draw, projector, .. } = placed;
            let (batch, vertices) =
                (&draw.clusters.batches[visit.batch as usize], &draw.clusters.vertices[visit.batch as usize]);
            let side = self.set_up_weights(simd, batch, draw, projector, visit.lanes);
            for index in 0..recipe.channels().len() {
                self.set_up_uvs(simd, index, recipe, draw, vertices);
            }
            if recipe.needs_colours {
                let colours = match draw.sprite {
                    Some(sprite) => {
                        let Colour { r, g, b, a } = sprite.colour;
                        [[
                            Floats::splat(simd, r),
                            Floats::splat(simd, g),
                            Floats::splat(simd, b),
                            Floats::splat(simd, a),
                        ]; 3]
                    }
                    None => fetch(simd, draw.mesh.colours(), vertices),
                };
                for (channel, varying) in self.colour.iter_mut().enumerate() {
                    store(varying, [colours[0][channel], colours[1][channel], colours[2][channel]]);
                }
            }
            if recipe.needs_normals {
                self.set_up_normals(batch, vertices, placed, recipe, side);
            }
        });
    }

    /// Returns 1 for each triangle whose front is seen, and -1 for the others.
    #[inline(always)]
    fn set_up_weights<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch,
        draw: &Draw,
        projector: &Projector,
        lanes: u16,
    ) -> Floats<S> {
        let clip = to_clip_space_untrimmed(simd, batch, projector);
        let snapped = [to_screen(clip[0], projector), to_screen(clip[1], projector), to_screen(clip[2], projector)];
        let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
        store(&mut self.depth, [clip[0].z, clip[1].z, clip[2].z]);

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
        // Only their ratios matter. This keeps their sum under about 1 all over the screen.
        let scale = 1.0 / ((sum.x.abs() + sum.y.abs()) * 1024.0 + sum.z.abs());
        let weights = [sum * scale, weights[1] * scale, weights[2] * scale];
        for (plane, weight) in self.weights.iter_mut().zip(weights) {
            weight.store_lanes(plane);
        }
        weights[1].cross(weights[0]).store_lanes(&mut self.barycentric_slopes[0]);
        weights[2].cross(weights[0]).store_lanes(&mut self.barycentric_slopes[1]);
        self.origin[0].store(origin[0]);
        self.origin[1].store(origin[1]);

        let front = if draw.mirrored { -one } else { one };
        if projector.topology == Topology::Triangles { winding.simd_lt(0.0).select(-front, front) } else { one }
    }

    #[inline(always)]
    fn set_up_uvs<S: Simd>(&mut self, simd: S, index: usize, recipe: &Recipe, draw: &Draw, vertices: &Vertices) {
        let channel = &recipe.channels()[index];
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
        let [second, third] = &self.barycentric_slopes;
        let (second, third) = (Vec3s::from_lanes(simd, second), Vec3s::from_lanes(simd, third));
        for (axis, (corners, scale)) in [(u, 1.0), (v, channel.aspect)].into_iter().enumerate() {
            store(&mut self.uvs[index][axis], corners);
            let slopes = second * ((corners[1] - corners[0]) * scale) + third * ((corners[2] - corners[0]) * scale);
            slopes.store_lanes(&mut self.uv_slopes[index][axis]);
        }
    }

    /// `side` turns the whole tangent frame round where a back face is seen.
    #[inline(always)]
    fn set_up_normals<S: Simd>(
        &mut self,
        batch: &Batch,
        vertices: &Vertices,
        placed: &Placed,
        recipe: &Recipe,
        side: Floats<S>,
    ) {
        let (simd, draw) = (side.simd, placed.draw);
        let normals = if let Some(normals) = draw.mesh.padded_normals() {
            xyz(fetch(simd, normals, vertices))
        } else {
            let [ab, ac] = edges(simd, batch);
            [ab.normalize().cross(ac.normalize()); 3]
        };
        store_turned(&mut self.normal, normals, &placed.normal_matrix, side);

        let Some(normal_map) = recipe.normal else { return };
        let (tangents, hands) = if draw.mesh.tangents().is_empty() {
            // The direction in which u grows while v stays the same.
            let ([ab, ac], [u, v]) = (edges(simd, batch), &self.uvs[normal_map.channel]);
            let ([_, u_ab, u_ac], [_, v_ab, v_ac]) = (load(simd, u), load(simd, v));
            let one = Floats::splat(simd, 1.0);
            let sign = (u_ab * v_ac).simd_lt(u_ac * v_ab).select(-one, one);
            ([(ab * v_ac - ac * v_ab).normalize() * sign; 3], [-sign; 3])
        } else {
            let tangents @ [a, b, c] = fetch(simd, draw.mesh.tangents(), vertices);
            (xyz(tangents), [a[3], b[3], c[3]])
        };
        store_turned(&mut self.tangent, tangents, &draw.unit_scale_matrix(), side);
        let hand = if draw.mirrored { -side } else { side };
        store(&mut self.tangent[3], [hands[0] * hand, hands[1] * hand, hands[2] * hand]);
    }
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
        let [x, y, z, w] = by_component(quartets(simd, attribute, vertices));
        *corner = [x.bitcast(), y.bitcast(), z.bitcast(), w.bitcast()];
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

#[inline(always)]
fn load<S: Simd>(simd: S, [a, b, c]: &Varying) -> [Floats<S>; 3] {
    [a.load(simd), b.load(simd), c.load(simd)]
}

/// Makes a varying of the values at the three corners.
#[inline(always)]
fn store<S: Simd>(varying: &mut Varying, [a, b, c]: [Floats<S>; 3]) {
    varying[0].store(a);
    varying[1].store(b - a);
    varying[2].store(c - a);
}

#[inline(always)]
fn store_turned<S: Simd>(components: &mut [Varying], [a, b, c]: [Vec3s<S>; 3], matrix: &Mat3, sign: Floats<S>) {
    let [a, b, c] = [a.turned(matrix) * sign, b.turned(matrix) * sign, c.turned(matrix) * sign];
    store(&mut components[0], [a.x, b.x, c.x]);
    store(&mut components[1], [a.y, b.y, c.y]);
    store(&mut components[2], [a.z, b.z, c.z]);
}
