//! Stage 6, shade.
//!
//! In: coverage, which says which pixels each triangle has won. Out: a colour for each fragment, in
//! linear light. A fragment is one triangle in one pixel. Lighting is computed in view space.
//!
//! | File              | Step                                                                 |
//! |-------------------|----------------------------------------------------------------------|
//! | `inputs.rs`       | which attributes and textures a material needs                       |
//! | `attributes.rs`   | vertex attributes: normals, texture coordinates, colours, tangents   |
//! | `barycentrics.rs` | perspective-correct barycentric coordinates, as planes on the screen |
//! | `varyings.rs`     | a plane for each attribute                                           |
//! | `packets.rs`      | packs fragments side by side, for SIMD                               |
//! | `interpolate.rs`  | each attribute at each fragment                                      |
//! | `footprints.rs`   | the mip level and the texels that each fragment reads                |
//! | `texture.rs`      | bilinear and trilinear filtering                                     |
//! | `cube_map.rs`     | from a direction to a face of a cube map, and a point on it          |
//! | `lights.rs`       | the frame's lights in view space                                     |
//! | `shadow_camera.rs` | the camera and the size of each shadow map                          |
//! | `shadows.rs`      | shadow maps                                                          |
//! | `vertex_lighting.rs` | Gouraud shading: lighting at the vertices                         |
//! | `surface.rs`      | the fragment shader: textures, lights and the shading model          |
//! | `fog.rs`          | linear fog                                                           |
//! | `skybox.rs`       | the skybox, at the samples that no triangle covers                   |
//!
//! The shading models themselves, with the BRDF, are in [`crate::shading`].

mod attributes;
mod barycentrics;
mod cube_map;
mod fog;
mod footprints;
mod inputs;
mod interpolate;
mod lights;
mod packets;
mod shadow_camera;
mod shadows;
mod skybox;
mod surface;
mod texture;
mod varyings;
mod vertex_lighting;

pub(super) use footprints::mip_level;
pub(super) use inputs::Purpose;
pub(super) use interpolate::Fragments;
pub(super) use lights::{Lighting, MAX_LIGHTS};
pub(super) use packets::{Input, Packer, Packet};
pub(super) use shadows::ShadowCache;
pub(super) use surface::FragmentShader;

use super::debug;
use super::frame::{Frame, MAX_TILE, Tile, Worker};
use super::rasterize::VisibilityBuffer;
use super::resolve::encode_packet;
use crate::lanes::{MaskExt, PerFragment, Simd, SimdBase, expand, kernel};

/// Fills the tile's colour buffer with the background and the visible opaque fragments.
pub(super) fn opaque_to_colour_buffer<S: Simd, const SAMPLES: usize>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
) {
    let Worker {
        queue,
        visible,
        packer,
        shader,
        colour_buffer,
        rasterizer,
        ..
    } = worker;
    colour_buffer.clear::<SAMPLES>(tile, frame.view.background());
    shader
        .skybox
        .draw::<S, SAMPLES>(simd, frame, tile, &rasterizer.depth, colour_buffer);
    shade(
        simd,
        Input::new(frame, tile, visible, queue),
        packer,
        shader,
        |packet, colour| {
            colour_buffer.write::<S, SAMPLES>(simd, visible, packet.entries, colour);
        },
    );
}

/// The same, directly into `worker.pixels`, as 8-bit sRGB.
pub(super) fn opaque_to_srgb<S: Simd>(
    simd: S,
    worker: &mut Worker,
    frame: &Frame,
    tile: &Tile,
    background: [u8; 4],
) {
    let Worker {
        queue,
        visible,
        packer,
        shader,
        pixels,
        ..
    } = worker;
    let pixels = pixels.of_tile(tile);
    for row in pixels.chunks_exact_mut(MAX_TILE) {
        row[..tile.pixels.width as usize].fill(background);
    }
    shade(
        simd,
        Input::new(frame, tile, visible, queue),
        packer,
        shader,
        |packet, colour| {
            encode_packet(simd, packet.fragments, colour, frame.objects.space, pixels);
        },
    );
}

fn shade<S: Simd>(
    simd: S,
    input: Input,
    packer: &mut Packer,
    shader: &mut FragmentShader,
    mut write: impl FnMut(Packet, &[PerFragment; 4]),
) {
    let frame = input.frame;
    let is_debug = !frame.view.settings.shading.shows_materials();
    let purpose = if is_debug {
        Purpose::Debug
    } else {
        Purpose::Colour
    };
    packer.for_each_packet(simd, input, purpose, &mut |packet| {
        if is_debug {
            debug::colour_packet(simd, &packet, frame, &mut shader.colour);
        } else {
            shader.compute_colour(simd, &packet, frame);
        }
        write(packet, &shader.colour);
    });
}

/// The alpha test: writes the depth of the fragments whose opacity is at least `cutoff`.
///
/// Opacity is computed once for each pixel, so all of a pixel's samples pass or fail together.
pub(super) fn alpha_test<S: Simd, const SAMPLES: usize>(
    simd: S,
    input: Input,
    cutoff: f32,
    packer: &mut Packer,
    shader: &mut FragmentShader,
    depth: &mut VisibilityBuffer,
) {
    let list = input.list;
    packer.for_each_packet(simd, input, Purpose::Opacity, &mut |packet| {
        shader.compute_opacity(simd, &packet);
        let (opacity, depth) = (&shader.base[3], &mut *depth);
        kernel!(simd, {
            for (index, coverage, at) in list.in_packet(packet.entries) {
                let passed = expand(simd, opacity.window(at), coverage.pixels)
                    .simd_ge(cutoff)
                    .bits();
                let mut samples = list.samples::<SAMPLES>(index, coverage);
                for pixels in &mut samples {
                    *pixels &= passed;
                }
                depth.write(simd, coverage.block(), list.plane(coverage), samples);
            }
        });
    });
}
