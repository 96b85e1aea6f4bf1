//! Between 8-bit sRGB pixels and premultiplied light, by table.

use super::light::Light;
use crate::colour::linear_from_srgb;
use std::sync::LazyLock;

/// No two codes start within 1/4096 of each other, so at most one starts inside a bucket.
const BUCKETS: usize = 4096;

struct Tables {
    light: [f32; 256],
    /// The light from which the next code is nearer than this one.
    upper_edge: [f32; 256],
    code_at_bucket: [u8; BUCKETS + 1],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut upper_edge: [f32; 256] = std::array::from_fn(|code| linear_from_srgb((code as f32 + 0.5) / 255.0));
    upper_edge[255] = f32::NAN;
    let code_at = |bucket| upper_edge.partition_point(|&edge| edge <= bucket as f32 / BUCKETS as f32) as u8;
    let light = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    Tables { light, upper_edge, code_at_bucket: std::array::from_fn(code_at) }
});

#[inline]
pub(super) fn decode([r, g, b, a]: [u8; 4]) -> Light {
    let (light, alpha) = (&TABLES.light, f32::from(a) / 255.0);
    let channel = |code: u8| light[usize::from(code)] * alpha;
    [channel(r), channel(g), channel(b), alpha]
}

#[inline]
pub(super) fn encode([r, g, b, alpha]: Light) -> [u8; 4] {
    let (tables, straighten) = (&*TABLES, 1.0 / alpha);
    let channel = |premultiplied: f32| {
        let light = premultiplied * straighten;
        let code = tables.code_at_bucket[((light * BUCKETS as f32) as u32 as usize).min(BUCKETS)];
        code + u8::from(light >= tables.upper_edge[usize::from(code)])
    };
    [channel(r), channel(g), channel(b), (alpha * 255.0 + 0.5) as u8]
}
