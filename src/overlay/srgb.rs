//! Between 8-bit sRGB pixels and premultiplied light, by table.

use super::blend::Rgba;
use crate::colour::linear_from_srgb;
use std::sync::LazyLock;

/// No two codes start within 1/4096 of each other, so at most one starts inside a bucket.
const BUCKETS: usize = 4096;

pub(crate) struct Tables {
    light: [f32; 256],
    /// The light from which the next code is nearer than this one.
    upper_edge: [f32; 256],
    /// The code at the lower end of each bucket. Bucket `n` is centred on `n / BUCKETS`.
    code_at_bucket: [u8; BUCKETS + 1],
}

pub(crate) static SRGB: LazyLock<Tables> = LazyLock::new(|| {
    let mut upper_edge: [f32; 256] =
        std::array::from_fn(|code| linear_from_srgb((code as f32 + 0.5) / 255.0));
    upper_edge[255] = f32::NAN;
    let code_at = |bucket| {
        upper_edge.partition_point(|&edge| edge <= (bucket as f32 - 0.5) / BUCKETS as f32) as u8
    };
    let light = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    Tables {
        light,
        upper_edge,
        code_at_bucket: std::array::from_fn(code_at),
    }
});

impl Tables {
    #[inline]
    pub fn decode(&self, [r, g, b, a]: [u8; 4]) -> Rgba {
        let alpha = f32::from(a) / 255.0;
        let [r, g, b] = [r, g, b].map(|code| self.light[usize::from(code)]);
        [r, g, b, 1.0].map(|channel| channel * alpha)
    }

    #[inline]
    pub fn encode(&self, [r, g, b, alpha]: Rgba) -> [u8; 4] {
        let straighten = 1.0 / alpha;
        let channel = |premultiplied: f32| {
            let light = premultiplied * straighten;
            let code = self.code_at_bucket[nearest_bucket(light)];
            code + u8::from(light >= self.upper_edge[usize::from(code)])
        };
        [
            channel(r),
            channel(g),
            channel(b),
            (alpha * 255.0 + 0.5) as u8,
        ]
    }
}

/// Adding 2²³ rounds a float to a whole number and leaves that in its low bits, which is quicker than `as`.
#[inline]
fn nearest_bucket(light: f32) -> usize {
    let light = if light > 0.0 { light } else { 0.0 };
    let light = if light < 1.0 { light } else { 1.0 };
    usize::from((light * BUCKETS as f32 + 8_388_608.0).to_bits() as u16)
}
