//! The looks that show the pipeline's own numbers in place of materials. Clarity comes before speed here.

use super::{Packed, mip_level};
use crate::colour::Colour;
use crate::lanes::{Simd, Strip};
use crate::math::Vec3;
use crate::pipeline::Look;
use crate::pipeline::frame::Frame;

/// Colours a strip by what [`Look`] asks for. All values are chosen in sRGB, so that they can be read off the picture.
pub(in crate::pipeline) fn colour_by_look<S: Simd>(
    simd: S,
    strip: &Packed,
    frame: &Frame,
    colour: &mut [Strip; 4],
) {
    let (fragments, projection) = (strip.fragments, &frame.screen.projection);
    let normal_to_world = frame.screen.camera.world_from_view.matrix3.as_mat3();
    let levels = (frame.screen.settings.look == Look::Mip)
        .then(|| mip_level(simd, strip))
        .flatten();
    for i in 0..fragments.len {
        let normal = Vec3::from_array(fragments.normal.each_ref().map(|axis| axis.0[i]))
            .normalize_or(Vec3::NEG_Z);
        let relief = 0.7 + 0.3 * normal.z.abs();
        let wire = (fragments.to_edge.0[i] * 1.2).clamp(0.12, 1.0);
        let srgb = match frame.screen.settings.look {
            Look::Wireframe => Vec3::splat(relief * wire),
            Look::Depth => {
                let [near, far] = [projection.near, projection.far].map(|z| z as f32);
                let far = far.min(frame.screen.deepest);
                Vec3::splat(
                    1.0 - 0.9 * ((fragments.depth.0[i] - near) / (far - near)).clamp(0.0, 1.0),
                )
            }
            Look::Normals => normal_to_world * normal * 0.5 + 0.5,
            Look::Uvs => {
                let uv = fragments.channels[0].at(i);
                (uv - uv.floor()).extend(0.0)
            }
            Look::Mip => {
                levels
                    .as_ref()
                    .map_or(Vec3::splat(0.5), |levels| heat(levels.0[i] / 6.0))
                    * relief
            }
            _ if fragments.clipped.0[i] > 0.0 => Vec3::new(1.0, 0.3, 0.2) * relief * wire,
            _ => Vec3::splat(0.8 * relief * wire),
        };
        let srgb = Vec3::select(srgb.cmpgt(Vec3::ZERO), srgb.min(Vec3::ONE), Vec3::ZERO);
        for (strip, value) in colour
            .iter_mut()
            .zip(Colour::srgb(srgb.x, srgb.y, srgb.z).to_array())
        {
            strip.0[i] = value;
        }
    }
}

/// From blue at 0 through cyan, green, yellow and red to white at 1.
pub(in crate::pipeline) fn heat(amount: f32) -> Vec3 {
    const STOPS: [[f32; 3]; 6] = [
        [0.15, 0.25, 0.75],
        [0.1, 0.7, 0.8],
        [0.25, 0.75, 0.25],
        [0.95, 0.85, 0.15],
        [0.9, 0.2, 0.15],
        [1.0; 3],
    ];
    let along = amount.clamp(0.0, 1.0) * 5.0;
    let stop = (along as usize).min(4);
    Vec3::from(STOPS[stop]).lerp(STOPS[stop + 1].into(), along - stop as f32)
}
