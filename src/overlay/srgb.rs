//! Lookup tables between 8-bit sRGB pixels and linear light with premultiplied alpha.

use super::blend::Rgba;
use crate::colour::linear_from_srgb;
use std::sync::LazyLock;

/// For encoding, linear values from 0 to 1 are divided into this many equal buckets. The thresholds
/// between sRGB codes are more than 1/4096 apart, so a bucket contains at most one.
const BUCKETS: usize = 4096;

pub(crate) struct Tables {
    /// The linear value of each code.
    linear: [f32; 256],
    /// For each code, the smallest linear value that rounds to the next code.
    thresholds: [f32; 256],
    /// The code at the lower end of each bucket. Bucket `n` is centred on `n / BUCKETS`.
    code_at_bucket: [u8; BUCKETS + 1],
}

pub(crate) static SRGB: LazyLock<Tables> = LazyLock::new(|| {
    let mut thresholds: [f32; 256] =
        std::array::from_fn(|code| linear_from_srgb((code as f32 + 0.5) / 255.0));
    thresholds[255] = f32::NAN;
    let code_at = |bucket| {
        thresholds.partition_point(|&threshold| threshold <= (bucket as f32 - 0.5) / BUCKETS as f32)
            as u8
    };
    let linear = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    Tables {
        linear,
        thresholds,
        code_at_bucket: std::array::from_fn(code_at),
    }
});

impl Tables {
    #[inline]
    pub fn decode(&self, [r, g, b, a]: [u8; 4]) -> Rgba {
        let alpha = f32::from(a) / 255.0;
        let [r, g, b] = [r, g, b].map(|code| self.linear[usize::from(code)]);
        [r, g, b, 1.0].map(|channel| channel * alpha)
    }

    #[inline]
    pub fn encode(&self, [r, g, b, alpha]: Rgba) -> [u8; 4] {
        let inv_alpha = 1.0 / alpha;
        let channel = |premultiplied: f32| {
            let value = premultiplied * inv_alpha;
            let code = self.code_at_bucket[nearest_bucket(value)];
            code + u8::from(value >= self.thresholds[usize::from(code)])
        };
        [
            channel(r),
            channel(g),
            channel(b),
            (alpha * 255.0 + 0.5) as u8,
        ]
    }
}

/// Adding 2²³ rounds a float to an integer, and leaves that in its low bits. This is faster than
/// `as`.
#[inline]
fn nearest_bucket(value: f32) -> usize {
    let value = if value > 0.0 { value } else { 0.0 };
    let value = if value < 1.0 { value } else { 1.0 };
    usize::from((value * BUCKETS as f32 + 8_388_608.0).to_bits() as u16)
}
