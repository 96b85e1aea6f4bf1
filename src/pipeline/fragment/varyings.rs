//! What varies across each of 16 triangles. This is only set up for triangles that show.
//!
//! In: a batch, and its vertices' attributes in model space. Out: for each triangle, three weights that are
//! linear on screen, and its attributes in view space.
//!
//! The weights come from the corners in homogeneous form (Olano and Greer, 1997), so they hold for the whole
//! triangle even where it was clipped. Dividing each by their sum gives perspective-correct barycentrics.

use super::recipe::{Channel, MOST_CHANNELS, Recipe};
use crate::lanes::{
    Floats, FloatsExt, Lanes, Select, Simd, SimdBase, SimdInt, SimdMask, Vec3s, kernel, mask_of, set_bits,
};
use crate::math::Vec2;
use crate::pipeline::Break;
use crate::pipeline::frame::Screen;
use crate::pipeline::geometry::{Draw, Projector};
use crate::pipeline::raster::{SUBPIXELS, Visit, to_clip_space, to_screen};
use crate::scene::{Batch, Topology};

/// One number's value at the first corner, and how much more it is at the second and at the third.
pub(super) type Varying = [Lanes<f32>; 3];

/// A value's change per column, its change per row, and the value at the triangle's origin.
pub(super) type Plane = [Lanes<f32>; 3];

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
    vertices: [[usize; 3]; 16],
}

impl Varyings {
    pub fn set_up<S: Simd>(&mut self, simd: S, draw: &Draw, visit: &Visit, recipe: &Recipe, screen: &Screen) {
        kernel!(simd, {
            let (mesh, batch) = (draw.mesh, &draw.clusters.batches[visit.batch as usize]);
            for lane in set_bits(visit.lanes) {
                self.vertices[lane] = mesh.triangle(batch.numbers.0[lane]);
            }
            // All attributes are fetched before any is used, so that their cache misses overlap.
            let fetch = Fetch { vertices: &self.vertices, lanes: visit.lanes };
            if recipe.needs_normals {
                fetch.corners(bytemuck::cast_slice(mesh.normals()), &mut self.normal);
            }
            if recipe.normal.is_some() {
                fetch.corners(mesh.tangents(), &mut self.tangent);
            }
            if recipe.needs_colours {
                fetch.corners(mesh.colours(), &mut self.colour);
            }
            for (uv, channel) in self.uvs.iter_mut().zip(recipe.channels()) {
                match mesh.uv_sets().get(channel.uv_set) {
                    Some(set) if !set.is_empty() => fetch.corners(bytemuck::cast_slice(set), uv),
                    _ => *uv = Default::default(),
                }
            }

            let side = self.set_up_weights(simd, batch, draw, &Projector::new(draw, screen), visit.lanes);
            for (uv, channel) in self.uvs.iter_mut().zip(recipe.channels()) {
                set_up_uvs(simd, uv, channel, draw);
            }
            if recipe.needs_colours {
                for (index, channel) in self.colour.iter_mut().enumerate() {
                    match draw.sprite {
                        Some((sprite, _)) => store(channel, [Floats::splat(simd, sprite.colour.to_array()[index]); 3]),
                        None => store(channel, load(simd, channel)),
                    }
                }
            }
            if recipe.needs_normals {
                self.set_up_normals(batch, draw, recipe, side);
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
        let clip = to_clip_space(simd, batch, projector);
        let snapped = [to_screen(clip[0], projector), to_screen(clip[1], projector), to_screen(clip[2], projector)];
        let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
        store(&mut self.depth, [clip[0].z, clip[1].z, clip[2].z]);

        // Each corner is (x, y, w) times a scale: 1/w if the triangle is whole, so that the corner is exactly where
        // the rasterizer had it, and otherwise whatever keeps the numbers small.
        let mut corners = [Vec3s { x: zero, y: zero, z: one }; 3];
        let mut scales = [one; 3];
        let pixels = 1.0 / SUBPIXELS as f32;
        for i in 0..3 {
            corners[i].x = (snapped[i].x - snapped[0].x).to_float::<Floats<S>>() * pixels;
            corners[i].y = (snapped[i].y - snapped[0].y).to_float::<Floats<S>>() * pixels;
            scales[i] = if projector.broken.has(Break::PerspectiveCorrection) { one } else { snapped[i].per_w };
        }
        let mut origin = [snapped[0].x.to_float::<Floats<S>>() * pixels, snapped[0].y.to_float::<Floats<S>>() * pixels];
        let clipped = !(snapped[0].inside & snapped[1].inside & snapped[2].inside) & mask_of(simd, lanes);
        self.clipped.store(clipped.select(one, zero));
        if clipped.any_true() {
            for i in 0..3 {
                let corner = Vec3s { z: projector.w(clip[i]), ..clip[i] };
                let scale = 1.0 / corner.x.abs().at_least(corner.y.abs()).at_least(corner.z.abs());
                corners[i] = Vec3s::select(clipped, corner * scale * projector.pixels_per_ndc.extend(1.0), corners[i]);
                scales[i] = clipped.select(scale, scales[i]);
            }
            origin = [clipped.select(zero, origin[0]), clipped.select(zero, origin[1])];
        }

        // A corner's weight is 0 on the line through the other two, and that line is their cross product.
        let [a, b, c] = corners;
        let weights = [b.cross(c) * scales[0], c.cross(a) * scales[1], a.cross(b) * scales[2]];
        for (plane, weight) in
            self.weights.iter_mut().zip([weights[0] + weights[1] + weights[2], weights[1], weights[2]])
        {
            weight.store_lanes(plane);
        }
        self.origin[0].store(origin[0]);
        self.origin[1].store(origin[1]);

        let front = if draw.mirrored { -one } else { one };
        if projector.topology == Topology::Triangles {
            a.dot(b.cross(c)).simd_lt(0.0).select(-front, front)
        } else {
            one
        }
    }

    /// `side` turns the whole tangent frame round where a back face is seen.
    #[inline(always)]
    fn set_up_normals<S: Simd>(&mut self, batch: &Batch, draw: &Draw, recipe: &Recipe, side: Floats<S>) {
        let simd = side.simd;
        let normals = if draw.mesh.normals().is_empty() {
            let [ab, ac] = edges(simd, batch);
            [ab.normalize().cross(ac.normalize()); 3]
        } else {
            load_vectors(simd, &self.normal)
        };
        store_turned(&mut self.normal, normals, &draw.normal_matrix(), side);

        let Some(normal_map) = recipe.normal else { return };
        let (tangents, hands) = if draw.mesh.tangents().is_empty() {
            // The direction in which u grows while v stays the same.
            let ([ab, ac], [u, v]) = (edges(simd, batch), &self.uvs[normal_map.channel]);
            let ([_, u_ab, u_ac], [_, v_ab, v_ac]) = (load(simd, u), load(simd, v));
            let one = Floats::splat(simd, 1.0);
            let sign = (u_ab * v_ac).simd_lt(u_ac * v_ab).select(-one, one);
            ([(ab * v_ac - ac * v_ab).normalize() * sign; 3], [-sign; 3])
        } else {
            (load_vectors(simd, &self.tangent), load(simd, &self.tangent[3]))
        };
        store_turned(&mut self.tangent, tangents, &draw.unit_scale_matrix(), side);
        let hand = if draw.mirrored { -side } else { side };
        store(&mut self.tangent[3], [hands[0] * hand, hands[1] * hand, hands[2] * hand]);
    }
}

struct Fetch<'a> {
    vertices: &'a [[usize; 3]; 16],
    lanes: u16,
}

impl Fetch<'_> {
    /// Copies an attribute, if the mesh has it, into `values[component][corner]`.
    #[inline(always)]
    fn corners<const COMPONENTS: usize>(&self, attribute: &[[f32; COMPONENTS]], values: &mut [Varying; COMPONENTS]) {
        for lane in set_bits(if attribute.is_empty() { 0 } else { self.lanes }) {
            for (corner, &vertex) in self.vertices[lane].iter().enumerate() {
                for (varying, &value) in values.iter_mut().zip(&attribute[vertex]) {
                    varying[corner].0[lane] = value;
                }
            }
        }
    }
}

#[inline(always)]
fn set_up_uvs<S: Simd>(simd: S, [us, vs]: &mut [Varying; 2], channel: &Channel, draw: &Draw) {
    let (mut u, mut v) = (load(simd, us), load(simd, vs));
    let frame_of_sheet = draw.sprite.map(|(sprite, sheet)| {
        let [columns, rows] = [sheet[0].max(1), sheet[1].max(1)];
        let size = 1.0 / Vec2::new(columns as f32, rows as f32);
        [
            size * Vec2::X,
            size * Vec2::Y,
            size * Vec2::new((sprite.frame % columns) as f32, (sprite.frame / columns % rows) as f32),
        ]
    });
    for [per_u, per_v, offset] in
        [frame_of_sheet, Some(channel.transform).filter(|&t| t != Channel::PLAIN.transform)].into_iter().flatten()
    {
        for (u, v) in u.iter_mut().zip(&mut v) {
            (*u, *v) = (*u * per_u.x + *v * per_v.x + offset.x, *u * per_u.y + *v * per_v.y + offset.y);
        }
    }
    store(us, u);
    store(vs, v);
}

/// From the first corner to the second and to the third, in model space.
#[inline(always)]
fn edges<S: Simd>(simd: S, batch: &Batch) -> [Vec3s<S>; 2] {
    let first = Vec3s::from_lanes(simd, &batch.corners[0]);
    [Vec3s::from_lanes(simd, &batch.corners[1]) - first, Vec3s::from_lanes(simd, &batch.corners[2]) - first]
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
fn load_vectors<S: Simd>(simd: S, components: &[Varying]) -> [Vec3s<S>; 3] {
    let (x, y, z) = (load(simd, &components[0]), load(simd, &components[1]), load(simd, &components[2]));
    [Vec3s { x: x[0], y: y[0], z: z[0] }, Vec3s { x: x[1], y: y[1], z: z[1] }, Vec3s { x: x[2], y: y[2], z: z[2] }]
}

#[inline(always)]
fn store_turned<S: Simd>(components: &mut [Varying], [a, b, c]: [Vec3s<S>; 3], matrix: &glam::Mat3, sign: Floats<S>) {
    let [a, b, c] = [a.turned(matrix) * sign, b.turned(matrix) * sign, c.turned(matrix) * sign];
    store(&mut components[0], [a.x, b.x, c.x]);
    store(&mut components[1], [a.y, b.y, c.y]);
    store(&mut components[2], [a.z, b.z, c.z]);
}
