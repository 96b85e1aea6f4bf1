//! The FLIP perceptual error. It is computed in tiles, to bound memory and to skip areas that did not change.

use super::pair::{Pair, Rgba};
use crate::math::Rect;
use rayon::prelude::*;

const TILE_SIZE: u32 = 192;
/// The radius in pixels of FLIP's widest filter, at its default viewing distance.
const FILTER_RADIUS: u32 = 10;

/// The sum of the errors of all compared pixels. `changed` is the bounding box of those that differ.
pub(super) fn total_error(pair: Pair, changed: Rect) -> f64 {
    let area = with_margin(changed, pair);
    let mut tiles = Vec::new();
    for y in (area.y..area.bottom()).step_by(TILE_SIZE as usize) {
        for x in (area.x..area.right()).step_by(TILE_SIZE as usize) {
            let width = TILE_SIZE.min(area.right() - x);
            let height = TILE_SIZE.min(area.bottom() - y);
            tiles.push(Rect {
                x,
                y,
                width,
                height,
            });
        }
    }
    let errors: Vec<f64> = tiles
        .into_par_iter()
        .map(|tile| tile_error(pair, tile))
        .collect();
    // The tiles are added in order, so that the result does not depend on the number of threads.
    errors.iter().sum()
}

/// `rect` grown by the filter's radius, and clamped to the picture.
fn with_margin(rect: Rect, pair: Pair) -> Rect {
    let (width, height) = pair.size();
    let x = rect.x.saturating_sub(FILTER_RADIUS);
    let y = rect.y.saturating_sub(FILTER_RADIUS);
    let right = width.min(rect.right() + FILTER_RADIUS);
    let bottom = height.min(rect.bottom() + FILTER_RADIUS);
    Rect {
        x,
        y,
        width: right - x,
        height: bottom - y,
    }
}

fn tile_error(pair: Pair, tile: Rect) -> f64 {
    let window = with_margin(tile, pair);
    let rows = window.y..window.bottom();
    let columns = window.x as usize..window.right() as usize;
    let is_row_equal =
        |y| pair.before.row(y)[columns.clone()] == pair.after.row(y)[columns.clone()];
    if rows.clone().all(is_row_equal) {
        return 0.0;
    }

    let pixels = || {
        rows.clone()
            .flat_map(|y| columns.clone().map(move |x| (x, y)))
    };
    let mut before = Vec::with_capacity(window.area());
    let mut after = Vec::with_capacity(window.area());
    for (x, y) in pixels() {
        // A masked pixel is made the same on both sides, so that the filter spreads no error from it.
        let later = if pair.is_compared(x, y) {
            pair.after
        } else {
            pair.before
        };
        before.push(over_grey(pair.before.row(y)[x]));
        after.push(over_grey(later.row(y)[x]));
    }
    let image =
        |rgb: Vec<[u8; 3]>| flip_rs::RgbImage::new(columns.len(), rows.len(), rgb.into_flattened());
    let errors = image(before)
        .and_then(|before| flip_rs::ldr_flip(&before, &image(after)?, flip_rs::DEFAULT_PPD));
    let Ok(errors) = errors else { return f64::NAN };

    let mut total = 0.0;
    for (&error, (x, y)) in errors.pixels().iter().zip(pixels()) {
        if tile.contains(x as u32, y) && pair.is_compared(x, y) {
            total += f64::from(error);
        }
    }
    total
}

/// Composites a pixel over mid grey, because FLIP has no alpha channel.
fn over_grey(pixel: Rgba) -> [u8; 3] {
    let [r, g, b, a] = pixel.map(u32::from);
    [r, g, b].map(|value| ((value * a + 128 * (255 - a) + 127) / 255) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::{Comparison, Tolerance};
    use crate::pipeline::Picture;

    #[test]
    fn tiles_add_up_to_the_whole() {
        let mut random = fastrand::Rng::with_seed(5);
        let before = Picture::from_fn(450, 230, |x, y| {
            [x as u8, y as u8, random.u8(..), 255].into()
        });
        let mut after = before.clone();
        for _ in 0..60 {
            after.put_pixel(
                random.u32(3..450),
                random.u32(..220),
                [0, 255, 0, 255].into(),
            );
        }
        let whole = [&before, &after].map(|picture| {
            flip_rs::RgbImage::new(
                450,
                230,
                picture
                    .pixels()
                    .flat_map(|pixel| over_grey(pixel.0))
                    .collect(),
            )
            .unwrap()
        });
        let errors = flip_rs::ldr_flip(&whole[0], &whole[1], flip_rs::DEFAULT_PPD).unwrap();
        let expected = errors
            .pixels()
            .iter()
            .map(|&error| f64::from(error))
            .sum::<f64>()
            / (450.0 * 230.0);
        let found = Comparison::new(&before, &after, &Tolerance::default())
            .unwrap()
            .flip();
        assert!(
            expected > 0.0 && (found / expected - 1.0).abs() < 1e-9,
            "{found} is not {expected}"
        );
    }
}
