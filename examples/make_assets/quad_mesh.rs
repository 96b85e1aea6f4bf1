//! Builds meshes of quads, in COLLADA's right-handed, y-up space.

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

/// Each quad's winding is counterclockwise, seen from its front.
#[derive(Default)]
pub struct QuadMesh {
    pub quads: Vec<[Vertex; 4]>,
}

impl QuadMesh {
    /// Adds a parametric surface of `across` by `up` quads, with smooth normals. `at` gives the
    /// position and texture coordinate for a point of the unit square, which is seen from the front
    /// with x to the right and y up.
    pub fn surface(&mut self, [across, up]: [u32; 2], at: impl Fn(DVec2) -> (DVec3, DVec2)) {
        let vertex = |column: u32, row: u32| {
            let point =
                DVec2::new(column.into(), row.into()) / DVec2::new(across.into(), up.into());
            // The normal is the cross product of the partial derivatives. They are taken slightly
            // inside the square, so that the tip of a cone has a normal too.
            let inside = point.clamp(DVec2::splat(1e-3), DVec2::splat(1.0 - 1e-3));
            let derivative =
                |along: DVec2| at(inside + along * 1e-4).0 - at(inside - along * 1e-4).0;
            let (position, uv) = at(point);
            Vertex {
                position,
                normal: derivative(DVec2::X)
                    .cross(derivative(DVec2::Y))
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

    /// Adds a rectangle with the half-axes `right` and `up`. Its texture is repeated `repeats` times.
    pub fn rectangle(&mut self, centre: DVec3, right: DVec3, up: DVec3, repeats: DVec2) {
        self.surface([1, 1], |at| {
            (
                centre + right * (2.0 * at.x - 1.0) + up * (2.0 * at.y - 1.0),
                at * repeats,
            )
        });
    }

    /// Adds a box from one point to another. Its texture repeats once per metre.
    pub fn beam(&mut self, from: impl Into<DVec3>, to: impl Into<DVec3>, width: f64, height: f64) {
        let (from, to) = (from.into(), to.into());
        let along = (to - from) / 2.0;
        let side = DVec3::Y.cross(along).normalize_or(DVec3::X);
        let (side, top) = (
            side * width / 2.0,
            along.cross(side).normalize() * height / 2.0,
        );
        for (outward, right, up) in [(side, -along, top), (top, along, side), (along, side, top)] {
            for sign in [1.0, -1.0] {
                let repeats = DVec2::new(right.length(), up.length()) * 2.0;
                self.rectangle(from + along + outward * sign, right * sign, up, repeats);
            }
        }
    }

    /// Adds a tube. `path` gives the centre and the radius for a parameter from 0 to 1.
    pub fn tube(&mut self, [sides, steps]: [u32; 2], path: impl Fn(f64) -> (DVec3, f64)) {
        let reference = (path(1.0).0 - path(0.0).0)
            .normalize()
            .any_orthonormal_vector();
        self.surface([sides, steps], |at| {
            let (centre, radius) = path(at.y);
            let along = (path(at.y + 1e-3).0 - path(at.y - 1e-3).0).normalize();
            let outward = reference.reject_from(along).normalize();
            let on_circle = DVec2::from_angle(at.x * TAU);
            (
                centre + (outward * on_circle.x + along.cross(outward) * on_circle.y) * radius,
                at,
            )
        });
    }

    /// Adds a surface of revolution about a vertical axis, from a profile of `[radius, height]`
    /// points listed from the bottom up.
    pub fn lathe(&mut self, base: impl Into<DVec3>, sides: u32, profile: &[[f64; 2]]) {
        let base = base.into();
        let steps = profile.len() - 1;
        self.surface([sides, steps as u32], |at| {
            let step = ((at.y * steps as f64) as usize).min(steps - 1);
            let point = DVec2::from(profile[step])
                .lerp(profile[step + 1].into(), at.y * steps as f64 - step as f64);
            let on_circle = DVec2::from_angle(at.x * TAU);
            (
                base + DVec3::new(on_circle.y * point.x, point.y, on_circle.x * point.x),
                at,
            )
        });
    }

    /// Colours the vertices of the quads from number `first` on.
    pub fn paint(&mut self, first: usize, colour: impl Fn(&Vertex) -> DVec3) {
        for vertex in self.quads[first..].as_flattened_mut() {
            vertex.colour = colour(vertex);
        }
    }
}
