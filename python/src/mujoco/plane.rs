//! The grid that a plane is divided into.
//!
//! MuJoCo lights a plane at the vertices of a grid with up to 200x200 cells. Lighting changes quickly
//! only near the camera and the spot lights, so most lines that are far from them are skipped.

use super::Visual;
use super::primitives::Primitive;
use super::records::{Geom, LightType};
use super::snapshot::Snapshot;
use kawara::math::{DVec3, Vec2};

const MAX_CELLS: usize = 200;
/// The edge of a spot light's cone may be blurred if the light is at most this bright there.
const MAX_BLURRED_STEP: f32 = 0.1;

/// A point of the plane near which lighting changes quickly.
struct Focus {
    point: Vec2,
    /// Within this distance of it, lighting changes no faster than at this distance.
    radius: f32,
    /// Whether every line within `radius` is needed, because a spot light has a sharp edge there.
    is_sharp: bool,
}

/// The plane as two triangles.
pub fn outline(geom: &Geom, visual: &Visual) -> Primitive {
    Primitive::Plane([0, 1].map(|axis| {
        let lines = all_lines(geom, axis, visual);
        vec![lines[0].to_bits(), lines[lines.len() - 1].to_bits()]
    }))
}

/// The plane with the lines that matter in this frame.
pub fn grid(geom: &Geom, snapshot: &Snapshot, visual: &Visual) -> Primitive {
    let geom_from_world = kawara::math::rigid_inverse(&geom.world_from_geom);
    let below = |point: DVec3, radius: f64| Focus {
        point: geom_from_world.transform_point3(point).truncate().as_vec2(),
        radius: radius.abs() as f32,
        is_sharp: false,
    };
    let eye = snapshot.eye.position;
    let mut foci = vec![below(eye, geom.height_of(eye) / 3.0)];
    for light in snapshot
        .lights
        .iter()
        .filter(|light| light.kind == LightType::Spot)
    {
        let height = geom.height_of(light.position);
        let radius = height * f64::from(light.cutoff).min(1.0) / 2.0;
        foci.push(below(light.position, radius));
        let tilt = light
            .direction
            .angle_between(geom.world_from_geom.z_axis * -height.signum())
            as f32;
        let at_edge = libm::powf(libm::cosf(light.cutoff), light.exponent)
            * (light.diffuse + light.ambient).max_element();
        if at_edge > MAX_BLURRED_STEP {
            let reach = height * f64::from(libm::tanf((tilt + light.cutoff).min(1.4)));
            foci.push(Focus {
                is_sharp: true,
                ..below(light.position, reach)
            });
        }
        let to_plane = -height / light.direction.dot(geom.world_from_geom.z_axis);
        if to_plane > 0.0 && to_plane.is_finite() {
            foci.push(below(light.position + light.direction * to_plane, radius));
        }
    }
    // A cell may be as wide as its distance from the nearest focus, divided by this.
    let detail = if snapshot.flags.wireframe {
        MAX_CELLS
    } else {
        (visual.height as usize / 32).max(4)
    };
    Primitive::Plane(
        [0, 1].map(|axis| thinned(&all_lines(geom, axis, visual), &foci, axis, detail)),
    )
}

/// MuJoCo's grid lines along one axis.
fn all_lines(geom: &Geom, axis: usize, visual: &Visual) -> Vec<f32> {
    let evenly = |cells: usize, half_size: f32| {
        (0..=cells).map(move |line| half_size * (2.0 * line as f32 / cells as f32 - 1.0))
    };
    let half_size = geom.size[axis];
    if geom.data_id.is_none() {
        return evenly(visual.numquads as usize, half_size).collect();
    }
    if half_size > 0.0 {
        // Cells of the given spacing from the centre, and narrower ones at the two ends.
        let half_cell = geom.size.z.max(half_size / (MAX_CELLS - 2) as f32);
        let cells = (half_size / half_cell * (1.0 + 4.0 * f32::EPSILON)) as usize / 2 * 2;
        let inner = (0..=cells.min(MAX_CELLS)).map(|line| {
            (half_cell * (2.0 * line as f32 - cells as f32)).clamp(-half_size, half_size)
        });
        return [-half_size]
            .into_iter()
            .chain(inner)
            .chain([half_size])
            .collect();
    }
    // An infinite plane reaches past the far plane. MuJoCo moves it with the camera in steps.
    let size = 2.1 * visual.far;
    let step = match geom.texturing {
        Some(texturing) if texturing.repeat[axis] > 0.0 => 2.0 / texturing.repeat[axis],
        _ => size / (MAX_CELLS - 2) as f32,
    };
    evenly(MAX_CELLS, size / 2.0 + step).collect()
}

/// The bits of the lines that are kept. Their spacing is a power of two, and a focus is rounded to a
/// multiple of four lines, so the result rarely changes from frame to frame.
fn thinned(lines: &[f32], foci: &[Focus], axis: usize, detail: usize) -> Vec<u32> {
    let last = lines.len() - 1;
    let cell = (lines[last] - lines[0]) / last as f32;
    let in_lines = |focus: &Focus| {
        let line = lines.partition_point(|&line| line < focus.point[axis]);
        let radius = ((focus.radius / cell) as usize).max(1);
        let radius = if focus.is_sharp {
            radius.min(last).next_multiple_of(4) + 4
        } else {
            1 << radius.ilog2()
        };
        ((line + 1) / 4 * 4, radius, focus.is_sharp)
    };
    let foci: Vec<_> = foci.iter().map(in_lines).collect();
    let is_kept = |&line: &usize| {
        let distances =
            foci.iter()
                .map(|&(centre, radius, is_sharp)| match line.abs_diff(centre) {
                    distance if is_sharp && distance <= radius => 0,
                    distance => distance.max(radius),
                });
        let spacing = (distances.min().unwrap_or(0) / detail).max(1);
        line.trailing_zeros() >= spacing.ilog2() || line == last
    };
    (0..=last)
        .filter(is_kept)
        .map(|line| lines[line].to_bits())
        .collect()
}
