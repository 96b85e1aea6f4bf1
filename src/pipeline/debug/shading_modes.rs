//! The debug shading modes that show a value of each fragment. This is scalar code, for clarity.

use crate::colour::Colour;
use crate::lanes::{PerFragment, Simd};
use crate::math::Vec3;
use crate::pipeline::ShadingMode;
use crate::pipeline::frame::Frame;
use crate::pipeline::shade::{Packet, mip_level};

/// Colours a packet. The colours are chosen in sRGB, so that values can be read from the picture.
pub(in crate::pipeline) fn colour_packet<S: Simd>(
    simd: S,
    packet: &Packet,
    frame: &Frame,
    colour: &mut [PerFragment; 4],
) {
    let fragments = packet.fragments;
    let view = &frame.view;
    let mode = view.settings.shading;
    let world_from_view = view.camera.world_from_view.matrix3.as_mat3();
    let levels = if mode == ShadingMode::Mip {
        mip_level(simd, packet)
    } else {
        None
    };
    for i in 0..fragments.len {
        let normal = fragments.normal_at(i).normalize_or(Vec3::NEG_Z);
        // A little shading shows the shape, and dark lines show the edges.
        let shade = 0.7 + 0.3 * normal.z.abs();
        let edges = (fragments.edge_distance.0[i] * 1.2).clamp(0.12, 1.0);
        let srgb = match mode {
            ShadingMode::Wireframe => Vec3::splat(shade * edges),
            ShadingMode::Depth => {
                let near = view.projection.near as f32;
                let far = (view.projection.far as f32).min(view.max_z);
                let fraction = (fragments.view_z.0[i] - near) / (far - near);
                Vec3::splat(1.0 - 0.9 * fraction.clamp(0.0, 1.0))
            }
            ShadingMode::Normals => world_from_view * normal * 0.5 + 0.5,
            ShadingMode::Uvs => {
                let uv = fragments.channels[0].at(i);
                (uv - uv.floor()).extend(0.0)
            }
            ShadingMode::Mip => match &levels {
                Some(levels) => heat_map(levels.0[i] / 6.0) * shade,
                None => Vec3::splat(0.5) * shade,
            },
            _ if fragments.was_clipped.0[i] > 0.0 => Vec3::new(1.0, 0.3, 0.2) * shade * edges,
            _ => Vec3::splat(0.8 * shade * edges),
        };
        // Unlike `clamp`, this also replaces NaN.
        let srgb = Vec3::select(srgb.cmpgt(Vec3::ZERO), srgb.min(Vec3::ONE), Vec3::ZERO);
        let linear = Colour::srgb(srgb.x, srgb.y, srgb.z);
        for (channel, value) in colour.iter_mut().zip(linear.to_array()) {
            channel.0[i] = value;
        }
    }
}

/// A colour in sRGB: from blue at 0, through cyan, green, yellow and red, to white at 1.
pub(super) fn heat_map(value: f32) -> Vec3 {
    const STOPS: [[f32; 3]; 6] = [
        [0.15, 0.25, 0.75],
        [0.1, 0.7, 0.8],
        [0.25, 0.75, 0.25],
        [0.95, 0.85, 0.15],
        [0.9, 0.2, 0.15],
        [1.0; 3],
    ];
    let position = value.clamp(0.0, 1.0) * 5.0;
    let stop = (position as usize).min(4);
    Vec3::from(STOPS[stop]).lerp(STOPS[stop + 1].into(), position - stop as f32)
}
