//! Quads gathered into a mesh, in COLLADA's right-handed, y-up space.

use glam::{DVec2, DVec3};
use std::f64::consts::TAU;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: DVec3,
    pub normal: DVec3,
    /// (0, 0) is an image's bottom left.
    pub uv: DVec2,
    /// In sRGB.
    pub colour: DVec3,
}

/// Each quad runs anticlockwise, seen from its front.
#[derive(Default)]
pub struct Solid {
    pub quads: Vec<[Vertex; 4]>,
}

impl Solid {
    /// A smooth sheet of `across` by `up` quads. `at` gives the position and texture coordinate for a point
    /// of the unit square, which is seen from the front with x to the right and y up.
    pub fn sheet(&mut self, [across, up]: [u32; 2], at: impl Fn(DVec2) -> (DVec3, DVec2)) {
        let vertex = |column: u32, row: u32| {
            let point =
                DVec2::new(column.into(), row.into()) / DVec2::new(across.into(), up.into());
            // A little inside, where even the tip of a cone has a normal.
            let inside = point.clamp(DVec2::splat(1e-3), DVec2::splat(1.0 - 1e-3));
            let slope = |along: DVec2| at(inside + along * 1e-4).0 - at(inside - along * 1e-4).0;
            let (position, uv) = at(point);
            Vertex {
                position,
                normal: slope(DVec2::X)
                    .cross(slope(DVec2::Y))
                    .normalize_or(DVec3::Y),
                uv,
                colour: DVec3::ONE,
            }
        };
        for (x, y) in (0..up).flat_map(|y| (0..across).map(move |x| (x, y))) {
            self.quads.push([
                vertex(x, y),
                vertex(x + 1, y),
                vertex(x + 1, y + 1),
                vertex(x, y + 1),
            ]);
        }
    }

    /// A flat rectangle that reaches `right` and `up` each way from `centre`, with `repeats` of its texture.
    pub fn card(&mut self, centre: DVec3, right: DVec3, up: DVec3, repeats: DVec2) {
        self.sheet([1, 1], |at| {
            (
                centre + right * (2.0 * at.x - 1.0) + up * (2.0 * at.y - 1.0),
                at * repeats,
            )
        });
    }

    /// A squared timber from one point to another, with one texture to the metre.
    pub fn beam(&mut self, from: impl Into<DVec3>, to: impl Into<DVec3>, width: f64, height: f64) {
        let (from, to) = (from.into(), to.into());
        let along = (to - from) / 2.0;
        let side = DVec3::Y.cross(along).normalize_or(DVec3::X);
        let (side, top) = (
            side * width / 2.0,
            along.cross(side).normalize() * height / 2.0,
        );
        for (out, right, up) in [(side, -along, top), (top, along, side), (along, side, top)] {
            for sign in [1.0, -1.0] {
                let repeats = DVec2::new(right.length(), up.length()) * 2.0;
                self.card(from + along + out * sign, right * sign, up, repeats);
            }
        }
    }

    /// A round rod along a path, which gives the centre and radius for each share of its length.
    pub fn tube(&mut self, [sides, steps]: [u32; 2], path: impl Fn(f64) -> (DVec3, f64)) {
        let reference = (path(1.0).0 - path(0.0).0)
            .normalize()
            .any_orthonormal_vector();
        self.sheet([sides, steps], |at| {
            let ((centre, radius), along) = (
                path(at.y),
                (path(at.y + 1e-3).0 - path(at.y - 1e-3).0).normalize(),
            );
            let (out, turn) = (
                reference.reject_from(along).normalize(),
                DVec2::from_angle(at.x * TAU),
            );
            (
                centre + (out * turn.x + along.cross(out) * turn.y) * radius,
                at,
            )
        });
    }

    /// A profile of `[radius, height]` points, from the bottom up, spun round an upright axis.
    pub fn lathe(&mut self, base: impl Into<DVec3>, sides: u32, profile: &[[f64; 2]]) {
        let (base, steps) = (base.into(), profile.len() - 1);
        self.sheet([sides, steps as u32], |at| {
            let step = ((at.y * steps as f64) as usize).min(steps - 1);
            let point = DVec2::from(profile[step])
                .lerp(profile[step + 1].into(), at.y * steps as f64 - step as f64);
            let turn = DVec2::from_angle(at.x * TAU);
            (
                base + DVec3::new(turn.y * point.x, point.y, turn.x * point.x),
                at,
            )
        });
    }

    /// Colours the vertices of the quads from number `first` on.
    pub fn paint(&mut self, first: usize, colour: impl Fn(&Vertex) -> DVec3) {
        self.quads[first..]
            .as_flattened_mut()
            .iter_mut()
            .for_each(|vertex| vertex.colour = colour(vertex));
    }
}
