//! Terrain from a height field: a regular grid of heights.
//!
//! The grid's first row is at the far (+z) edge, and its first column at
//! the left (-x) one. Each cell is two triangles, and heights are read from those same triangles.
//!
//! ```text
//!   a---b   --> column, +x
//!   | \ |   |
//!   c---d   v   row, -z
//! ```

use super::random::gradient_noise;
use super::{Mesh, MeshData};
use crate::colour::Colour;
use crate::math::{DVec2, DVec3, Ray, Vec2, Vec3};
use rayon::prelude::*;

/// A height field in x and z, centred on its node's origin. Heights are along y.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    columns: usize,
    rows: usize,
    /// Along x and z, in metres.
    extent: DVec2,
    /// In metres, row by row.
    heights: Vec<f32>,
    /// The minimum and the maximum height.
    height_range: [f64; 2],
}

/// The parameters of fractal noise (fractional Brownian motion). The same values always give the same
/// terrain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    /// The random seed.
    pub seed: u64,
    /// About how many of the largest hills fit along x.
    pub hills: f64,
    /// The number of octaves. Each has twice the frequency of the previous one. At max 16 are used.
    pub octaves: u32,
    /// The persistence: the amplitude of each octave, divided by that of the previous one.
    pub roughness: f64,
    /// From 0 for round hills to 1 for sharp ridges.
    pub ridges: f64,
    /// Makes an island: the heights fade to 0 at the edge, over this fraction of the distance from
    /// the edge to the centre.
    pub coast: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self {
            seed: 0,
            hills: 3.0,
            octaves: 5,
            roughness: 0.45,
            ridges: 0.0,
            coast: 0.0,
        }
    }
}

/// Why a terrain could not be constructed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum TerrainError {
    #[error(
        "a grid of {columns}x{rows} heights is past the limit: sides run from 2 to {}",
        Terrain::MAX_SIDE
    )]
    Grid { columns: u32, rows: u32 },
    #[error("a terrain's width and depth must be above 0, and its heights finite")]
    Size,
}

impl Terrain {
    /// The maximum number of heights along one side.
    pub const MAX_SIDE: u32 = 8193;

    /// A grid of `columns` by `rows` heights spread over `size.x` by `size.z` metres.
    /// `height(column, row)` is multiplied by `size.y`.
    ///
    /// # Errors
    /// If the grid is too small or too large, the ground has no area, or a height is not finite.
    pub fn from_fn(
        [columns, rows]: [u32; 2],
        size: DVec3,
        height: impl Fn(u32, u32) -> f64 + Sync,
    ) -> Result<Self, TerrainError> {
        if ![columns, rows]
            .iter()
            .all(|side| (2..=Self::MAX_SIDE).contains(side))
        {
            return Err(TerrainError::Grid { columns, rows });
        }
        let in_metres = |index| (height(index % columns, index / columns) * size.y) as f32;
        let heights: Vec<f32> = (0..columns * rows).into_par_iter().map(in_metres).collect();
        if !(size.is_finite()
            && size.x > 0.0
            && size.z > 0.0
            && heights.iter().all(|height| height.is_finite()))
        {
            return Err(TerrainError::Size);
        }
        let height_range = range_of(&heights);
        let extent = DVec2::new(size.x, size.z);
        Ok(Self {
            columns: columns as usize,
            rows: rows as usize,
            extent,
            heights,
            height_range,
        })
    }

    /// One height for each pixel: black is 0 and white is `size.y`. A 16-bit image keeps its precision.
    ///
    /// # Errors
    /// As for [`from_fn`](Self::from_fn).
    pub fn from_image(image: &image::DynamicImage, size: DVec3) -> Result<Self, TerrainError> {
        let levels = image.to_rgb16();
        let grey =
            |x, y| levels.get_pixel(x, y).0.map(f64::from).iter().sum::<f64>() / (3.0 * 65_535.0);
        Self::from_fn([levels.width(), levels.height()], size, grey)
    }

    /// Hills whose lowest point is at 0 and whose highest is at `size.y`, unless the coast lowers it.
    ///
    /// # Errors
    /// As for [`from_fn`](Self::from_fn).
    pub fn from_noise(noise: &Noise, grid: [u32; 2], size: DVec3) -> Result<Self, TerrainError> {
        let cells = DVec2::from(grid.map(f64::from)) - 1.0;
        let step = noise.hills * DVec2::new(1.0, size.z / size.x) / cells;
        let raw = Self::from_fn(grid, size.with_y(1.0), |x, y| {
            noise.at(DVec2::new(x.into(), y.into()) * step)
        })?;
        let [lowest, highest] = raw.height_range;
        let range = if highest > lowest {
            highest - lowest
        } else {
            1.0
        };
        Self::from_fn(grid, size, |x, y| {
            let edge_distance = 1.0 - (2.0 * DVec2::new(x.into(), y.into()) / cells - 1.0).abs();
            let fade = if noise.coast > 0.0 {
                (edge_distance / noise.coast).min(DVec2::ONE)
            } else {
                DVec2::ONE
            };
            (raw.height(x as usize, y as usize) - lowest) / range
                * (fade * (2.0 - fade)).element_product()
        })
    }

    /// The lowest and the highest height.
    pub fn height_range(&self) -> [f64; 2] {
        self.height_range
    }

    /// The height of the triangle that is drawn over `x, z`; `None` outside the grid.
    pub fn height_at(&self, x: f64, z: f64) -> Option<f64> {
        self.grid_point(x, z)
            .map(|point| self.height_and_gradient(point).0)
    }

    /// The normal of the triangle that is drawn over `x, z`; `None` outside the grid.
    pub fn normal_at(&self, x: f64, z: f64) -> Option<DVec3> {
        self.grid_point(x, z)
            .map(|point| self.normal(self.height_and_gradient(point).1))
    }

    /// Ray-terrain intersection: the smallest `t` at which `ray` hits the surface, from above or from
    /// below.
    pub fn meet_ray(&self, ray: &Ray) -> Option<f64> {
        let start = self.grid_from_model(ray.origin.x, ray.origin.z);
        let step = DVec2::new(ray.direction.x, -ray.direction.z) / self.spacing();
        let [lowest, highest] = self.height_range;
        let margin = 1e-3 * (1.0 + highest.abs().max(lowest.abs()));
        // Clip the ray to the terrain's bounding box, one axis at a time (the slab method).
        let (mut enter, mut exit) = (0f64, f64::INFINITY);
        for (start, step, min, max) in [
            (start.x, step.x, 0.0, self.cells().x),
            (start.y, step.y, 0.0, self.cells().y),
            (
                ray.origin.y,
                ray.direction.y,
                lowest - margin,
                highest + margin,
            ),
        ] {
            if step.is_normal() {
                let [t0, t1] = [min, max].map(|side| (side - start) / step);
                enter = enter.max(t0.min(t1));
                exit = exit.min(t0.max(t1));
            } else if !(min..=max).contains(&start) {
                return None;
            }
        }
        if !(enter <= exit && exit.is_finite() && start.is_finite() && step.is_finite()) {
            return None;
        }
        // The ray's height above the ground is piecewise linear in t, with a breakpoint wherever the
        // ray passes over a triangle's edge. The hit is in the first piece that contains a zero.
        let mut breakpoints = vec![enter, exit];
        let max_edges = (self.columns + self.rows) as f64;
        for (start, step) in [
            (start.x, step.x),
            (start.y, step.y),
            (start.x - start.y, step.x - step.y),
        ] {
            let [from, to] = [enter, exit].map(|t| (start + t * step).clamp(-max_edges, max_edges));
            let edges = from.min(to).floor() as i32 + 1..from.max(to).ceil() as i32;
            breakpoints.extend(edges.map(|edge| (f64::from(edge) - start) / step));
        }
        breakpoints.sort_by(f64::total_cmp);
        let height_above = |t: f64| ray.at(t).y - self.height_and_gradient(start + t * step).0;
        breakpoints.windows(2).find_map(|pair| {
            let (from, to) = (height_above(pair[0]), height_above(pair[1]));
            let fraction = if from == 0.0 { 0.0 } else { from / (from - to) };
            (0.0..=1.0)
                .contains(&fraction)
                .then(|| pair[0] + fraction * (pair[1] - pair[0]))
        })
    }

    /// The triangles, with smooth normals. A texture covers them once, oriented like a height image.
    pub fn mesh(&self) -> Mesh {
        Mesh::new(self.mesh_data()).expect("a grid's indices are in range")
    }

    /// Like [`mesh`](Self::mesh), with each vertex coloured by `paint(position, normal)`.
    pub fn painted_mesh(&self, paint: impl Fn(Vec3, Vec3) -> Colour + Sync) -> Mesh {
        let mut data = self.mesh_data();
        let vertices = data.positions.par_iter().zip(&data.normals);
        data.colours = vertices
            .map(|(&position, &normal)| paint(position, normal).to_array())
            .collect();
        Mesh::new(data).expect("a grid's indices are in range")
    }

    /// The normal at a point on the ground. Rounding may have put the point just outside the grid.
    pub(super) fn normal_near(&self, point: DVec3) -> DVec3 {
        self.normal(
            self.height_and_gradient(self.grid_from_model(point.x, point.z))
                .1,
        )
    }

    fn mesh_data(&self) -> MeshData {
        let points = || {
            (0..self.heights.len())
                .into_par_iter()
                .map(|i| (i % self.columns, i / self.columns))
        };
        let uv =
            |(column, row): (usize, usize)| DVec2::new(column as f64, row as f64) / self.cells();
        let position = |(column, row)| {
            let across = (uv((column, row)) - 0.5) * self.extent;
            DVec3::new(across.x, self.height(column, row), -across.y).as_vec3()
        };
        let normal = |(column, row): (usize, usize)| {
            let (left, right) = (column.saturating_sub(1), (column + 1).min(self.columns - 1));
            let (far, near) = (row.saturating_sub(1), (row + 1).min(self.rows - 1));
            // Central differences, or one-sided ones at the border.
            let gradient_x =
                (self.height(right, row) - self.height(left, row)) / (right - left) as f64;
            let gradient_y =
                (self.height(column, near) - self.height(column, far)) / (near - far) as f64;
            self.normal(DVec2::new(gradient_x, gradient_y)).as_vec3()
        };
        let columns = self.columns as u32;
        let top_left_vertices = (0..self.rows as u32 - 1)
            .flat_map(|row| (0..columns - 1).map(move |x| row * columns + x));
        MeshData {
            indices: top_left_vertices
                .flat_map(|a| [a, a + 1, a + columns + 1, a, a + columns + 1, a + columns])
                .collect(),
            positions: points().map(position).collect(),
            normals: points().map(normal).collect(),
            uv_sets: vec![
                points()
                    .map(|point| uv(point).as_vec2())
                    .collect::<Vec<Vec2>>(),
            ],
            ..MeshData::default()
        }
    }

    fn height(&self, column: usize, row: usize) -> f64 {
        self.heights[row * self.columns + column].into()
    }

    fn cells(&self) -> DVec2 {
        DVec2::new(self.columns as f64, self.rows as f64) - 1.0
    }

    fn spacing(&self) -> DVec2 {
        self.extent / self.cells()
    }

    fn grid_from_model(&self, x: f64, z: f64) -> DVec2 {
        (DVec2::new(x, -z) / self.extent + 0.5) * self.cells()
    }

    fn grid_point(&self, x: f64, z: f64) -> Option<DVec2> {
        let is_inside = DVec2::new(x, z).abs().cmple(self.extent / 2.0).all();
        is_inside.then(|| self.grid_from_model(x, z))
    }

    /// The height at a point in grid coordinates, and its change for each column and each row.
    fn height_and_gradient(&self, point: DVec2) -> (f64, DVec2) {
        let column = (point.x as usize).min(self.columns - 2);
        let row = (point.y as usize).min(self.rows - 2);
        let within = point - DVec2::new(column as f64, row as f64);
        let [a, b, c, d] =
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| self.height(column + x, row + y));
        let gradient = if within.x >= within.y {
            DVec2::new(b - a, d - b)
        } else {
            DVec2::new(d - c, c - a)
        };
        (a + gradient.dot(within), gradient)
    }

    fn normal(&self, gradient: DVec2) -> DVec3 {
        let slope = gradient / self.spacing();
        DVec3::new(-slope.x, 1.0, slope.y).normalize_or(DVec3::Y)
    }
}

fn range_of(heights: &[f32]) -> [f64; 2] {
    let extremes = [
        heights.iter().min_by(|a, b| a.total_cmp(b)),
        heights.iter().max_by(|a, b| a.total_cmp(b)),
    ];
    extremes.map(|height| height.copied().unwrap_or_default().into())
}

impl Noise {
    /// The sum over octaves i of `roughness^i * lerp(n, -2|n|, ridges)`, where n is gradient noise at
    /// `2^i * point`.
    fn at(&self, mut point: DVec2) -> f64 {
        let mut sum = 0.0;
        let mut amplitude = 1.0;
        for octave in 0..self.octaves.min(16) {
            // Each octave is rotated and translated, so that their lattices do not line up.
            point = DVec2::new(0.8, 0.6).rotate(point) + 0.37;
            let noise = gradient_noise(
                self.seed.wrapping_mul(16).wrapping_add(octave.into()),
                point,
            );
            sum += amplitude * (noise + self.ridges * (-2.0 * noise.abs() - noise));
            point *= 2.0;
            amplitude *= self.roughness;
        }
        sum
    }
}

#[cfg(feature = "serialise")]
impl Terrain {
    pub(super) fn to_parts(&self) -> ([u32; 2], DVec2, &[f32]) {
        (
            [self.columns as u32, self.rows as u32],
            self.extent,
            &self.heights,
        )
    }

    pub(super) fn from_parts(
        ([columns, rows], extent, heights): ([u32; 2], DVec2, Vec<f32>),
    ) -> Option<Self> {
        if heights.len() as u64 != u64::from(columns) * u64::from(rows) {
            return None;
        }
        let height = |column, row| heights[(row * columns + column) as usize].into();
        Self::from_fn([columns, rows], DVec3::new(extent.x, 1.0, extent.y), height).ok()
    }
}
