//! What varies across each of 16 triangles. This is only set up for triangles that show.
//!
//! In: a batch, and its vertices' attributes in model space. Out: for each triangle, three weights that are
//! linear on screen, and a plane for each attribute in view space.
//!
//! The weights come from the corners in homogeneous form (Olano and Greer, 1997), so they hold for the whole
//! triangle even where it was clipped. Dividing each by their sum gives perspective-correct barycentrics.

use super::recipe::{Channel, MOST_CHANNELS, Recipe};

use crate::lanes::{
    Floats, LANES, Lanes, MaskExt, Select, Simd, SimdBase, SimdInt, Vec3s, fours, kernel, mask_of, pairs, prefetch,
    prefetch_item, set_bits,
};
use crate::math::{Vec2, Vec3};
use crate::pipeline::Break;
use crate::pipeline::geometry::{Draw, Projector, SpriteBatch};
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

/// Where a batch's attributes come from.
#[derive(Clone, Copy)]
enum Corners<'a> {
    Mesh(&'a Vertices),
    /// With the columns and rows of their sheet.
    Sprites(&'a SpriteBatch, [u32; 2]),
}

/// What all the visits of one draw share.
pub(super) struct Placed<'a> {
    draw: &'a Draw<'a>,
    sprites: &'a [SpriteBatch],
    projector: Projector,
    normal_matrix: Mat3,
    textured: bool,
}

impl<'a> Placed<'a> {
    #[inline]
    pub fn new(draw: &'a Draw<'a>, recipe: &Recipe, sprites: &'a [SpriteBatch], screen: &Screen) -> Self {
        let normal_matrix = if recipe.needs_normals { draw.normal_matrix() } else { Mat3::IDENTITY };
        Self {
            draw,
            sprites,
            projector: Projector::new(draw, screen),
            normal_matrix,
            textured: !recipe.channels().is_empty(),
        }
    }

    #[inline(always)]
    fn batch(&self, visit: &Visit) -> (&'a Batch, Corners<'a>) {
        let (number, clusters) = (visit.batch as usize, self.draw.clusters);
        match &self.draw.sprites {
            Some(all) => (&self.sprites[number].triangles, Corners::Sprites(&self.sprites[number], all.sheet)),
            None => (&clusters.batches[number], Corners::Mesh(&clusters.vertices[number])),
        }
    }

    /// Asks for what a later visit will need. A few of its vertices bring most of the others into the cache.
    #[inline]
    pub fn fetch_ahead<S: Simd>(&self, simd: S, visit: &Visit) {
        let mesh = self.draw.mesh;
        let (batch, Corners::Mesh(Vertices([first, _, third]))) = self.batch(visit) else { return };
        prefetch(simd, batch);
        let (normals, uvs) = (mesh.normals(), mesh.uv_sets().first().filter(|_| self.textured));
        for lane in (0..LANES).step_by(2) {
            for vertex in [first[lane], third[lane + 1]] {
                prefetch_item(simd, normals, vertex as usize);
                uvs.inspect(|uvs| prefetch_item(simd, uvs, vertex as usize));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Varyings {
    /// The point of the screen that the planes are measured from.
    pub origin: [Lanes<f32>; 2],
    /// The sum of all three weights, the second corner's weight, and the third's.
    pub weights: [Plane; 3],
    /// Whether no triangle that shows has any perspective in it.
    pub affine: bool,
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
            let (batch, corners) = placed.batch(visit);
            let clip = to_clip_space_untrimmed(simd, batch, projector);
            let side = self.set_up_weights(clip, draw, projector, visit.lanes);
            if recipe.needs_depth {
                self.weights(simd).store_varying(&mut self.depth, [clip[0].z, clip[1].z, clip[2].z]);
            }
            let mut of_normal_map = [[side; 3]; 2];
            for index in 0..recipe.channels().len() {
                let uvs = uvs(simd, &recipe.channels()[index], recipe, draw, corners);
                for (axis, values) in uvs.into_iter().enumerate() {
                    self.weights(simd).store_varying(&mut self.uvs[index][axis], values);
                }
                if recipe.normal.is_some_and(|map| map.channel == index) {
                    of_normal_map = uvs;
                }
            }
            if recipe.needs_colours {
                self.set_up_colours(simd, draw, corners);
            }
            if recipe.needs_normals {
                self.set_up_normals(batch, corners, placed, recipe.normal.map(|_| &of_normal_map), side);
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
        for lane in set_bits(clipped.bits()) {
            let (exact, sign) =
                clipped_weights([clip[0].lane(lane), clip[1].lane(lane), clip[2].lane(lane)], projector);
            let here = mask_of(simd, 1 << lane);
            for (weight, exact) in weights.iter_mut().zip(exact) {
                *weight = Vec3s::select(here, Vec3s::splat(simd, exact), *weight);
            }
            winding = here.select(one * sign, winding);
            origin = [here.select(zero, origin[0]), here.select(zero, origin[1])];
        }
        // Where w is the same at every corner, as on a sprite, nothing but rounding would make the sum vary.
        let even = scales[0].simd_eq(scales[1]) & scales[0].simd_eq(scales[2]) & !clipped;
        weights[0] = Vec3s { x: even.select(zero, weights[0].x), y: even.select(zero, weights[0].y), ..weights[0] };
        self.affine = lanes & !even.bits() == 0;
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
    fn set_up_colours<S: Simd>(&mut self, simd: S, draw: &Draw, corners: Corners) {
        self.flat_colour = matches!(corners, Corners::Sprites(..));
        let vertices = match corners {
            Corners::Mesh(vertices) => vertices,
            Corners::Sprites(sprites, _) => {
                return self.colour.iter_mut().zip(sprites.colour).for_each(|([first, ..], colour)| *first = colour);
            }
        };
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
        corners: Corners,
        placed: &Placed,
        normal_map_uvs: Option<&[[Floats<S>; 3]; 2]>,
        side: Floats<S>,
    ) {
        let (simd, draw) = (side.simd, placed.draw);
        let normals = if let (Some(normals), Corners::Mesh(vertices)) = (draw.mesh.padded_normals(), corners) {
            xyz(fetch(simd, normals, vertices))
        } else {
            let [ab, ac] = edges(simd, batch);
            [ab.normalize().cross(ac.normalize()); 3]
        };
        let weights @ Weights([sum, second, third]) = self.weights(simd);
        let sided = Weights([sum * side, second * side, third * side]);
        sided.store_direction(&mut self.normal, normals, &placed.normal_matrix);

        let Some([u, v]) = normal_map_uvs else { return };
        let (tangents, hands) = if let (given @ [_, ..], Corners::Mesh(vertices)) = (draw.mesh.tangents(), corners) {
            let tangents @ [a, b, c] = fetch(simd, given, vertices);
            (xyz(tangents), [a[3], b[3], c[3]])
        } else {
            // The direction in which u grows while v stays the same.
            let ([ab, ac], one) = (edges(simd, batch), Floats::splat(simd, 1.0));
            let ([u_ab, u_ac], [v_ab, v_ac]) = ([u[1] - u[0], u[2] - u[0]], [v[1] - v[0], v[2] - v[0]]);
            let sign = (u_ab * v_ac).simd_lt(u_ac * v_ab).select(-one, one);
            ([(ab * v_ac - ac * v_ab).normalize() * sign; 3], [-sign; 3])
        };
        sided.store_direction(&mut self.tangent, tangents, &draw.unit_scale_matrix());
        let hand = if draw.mirrored { -side } else { side };
        weights.store_varying(&mut self.hand, [hands[0] * hand, hands[1] * hand, hands[2] * hand]);
    }
}

/// One channel's texture coordinates, by axis and corner.
#[inline(always)]
fn uvs<S: Simd>(simd: S, channel: &Channel, recipe: &Recipe, draw: &Draw, corners: Corners) -> [[Floats<S>; 3]; 2] {
    let (mut u, mut v) = ([Floats::splat(simd, 0.0); 3], [Floats::splat(simd, 0.0); 3]);
    match (corners, draw.mesh.uv_sets().get(channel.uv_set)) {
        (Corners::Sprites(sprites, sheet), _) if channel.uv_set == 0 => {
            [u, v] = sprite_uvs(simd, sprites, sheet, recipe)
        }
        (Corners::Mesh(vertices), Some(set)) if !set.is_empty() => {
            for corner in 0..3 {
                [u[corner], v[corner]] = pairs(simd, set, &vertices.0[corner]);
            }
        }
        _ => {}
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

/// In a sheet, coordinates stop at the centres of a frame's outer texels, so that the filter does not reach the next.
#[inline(always)]
fn sprite_uvs<S: Simd>(simd: S, sprites: &SpriteBatch, sheet: [u32; 2], recipe: &Recipe) -> [[Floats<S>; 3]; 2] {
    let texel = recipe.base.filter(|_| sheet != [1, 1]).map_or(Vec2::ZERO, |map| 1.0 / map.mipmaps.full_size());
    let mut uvs = [[Floats::splat(simd, 0.0); 3]; 2];
    for (axis, corners) in uvs.iter_mut().enumerate() {
        let size = 1.0 / sheet[axis] as f32;
        let start = sprites.cell[axis].load(simd) * size + texel[axis] / 2.0;
        for (corner, in_frame) in corners.iter_mut().zip(&SpriteBatch::UVS[axis]) {
            *corner = in_frame.load(simd) * (size - texel[axis]) + start;
        }
    }
    uvs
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
