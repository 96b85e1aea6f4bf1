//! The FLIP error, tile by tile: it is zero far from any change, and a whole picture would take much memory.

use super::pair::{Pair, Rgba};
use crate::math::Rect;
use rayon::prelude::*;

const TILE: u32 = 192;
/// The radius of FLIP's widest filter, at its default viewing distance.
const REACH: u32 = 10;

/// The sum of the errors of all pixels that are compared. `changed` holds every one that differs.
pub(super) fn total(pair: Pair, changed: Rect) -> f64 {
    let area = widened(changed, pair);
    let tile = |x, y| Rect {
        x,
        y,
        width: TILE.min(area.right() - x),
        height: TILE.min(area.bottom() - y),
    };
    let starts = |from, to| (from..to).step_by(TILE as usize);
    let tiles: Vec<Rect> = starts(area.y, area.bottom())
        .flat_map(|y| starts(area.x, area.right()).map(move |x| tile(x, y)))
        .collect();
    // Added up in order, so that threads cannot change the result.
    tiles
        .into_par_iter()
        .map(|tile| total_in(pair, tile))
        .collect::<Vec<_>>()
        .iter()
        .sum()
}

fn widened(rect: Rect, pair: Pair) -> Rect {
    let (x, y) = (rect.x.saturating_sub(REACH), rect.y.saturating_sub(REACH));
    let (right, bottom) = (
        pair.size().0.min(rect.right() + REACH),
        pair.size().1.min(rect.bottom() + REACH),
    );
    Rect {
        x,
        y,
        width: right - x,
        height: bottom - y,
    }
}

fn total_in(pair: Pair, tile: Rect) -> f64 {
    let seen = widened(tile, pair);
    let (rows, columns) = (
        seen.y..seen.bottom(),
        seen.x as usize..seen.right() as usize,
    );
    if rows
        .clone()
        .all(|y| pair.before.row(y)[columns.clone()] == pair.after.row(y)[columns.clone()])
    {
        return 0.0;
    }
    let (mut before, mut after) = (
        Vec::with_capacity(seen.area()),
        Vec::with_capacity(seen.area()),
    );
    for y in rows.clone() {
        let (old, new) = (pair.before.row(y), pair.after.row(y));
        before.extend(columns.clone().map(|x| over_grey(old[x])));
        after.extend(columns.clone().map(|x| {
            over_grey(if pair.is_compared(x, y) {
                new[x]
            } else {
                old[x]
            })
        }));
    }
    let image =
        |rgb: Vec<[u8; 3]>| flip_rs::RgbImage::new(columns.len(), rows.len(), rgb.into_flattened());
    let errors = image(before)
        .and_then(|before| flip_rs::ldr_flip(&before, &image(after)?, flip_rs::DEFAULT_PPD));
    let Ok(errors) = errors else { return f64::NAN };
    let places = rows
        .clone()
        .flat_map(|y| columns.clone().map(move |x| (x, y)));
    let counted = errors
        .pixels()
        .iter()
        .zip(places)
        .filter(|&(_, (x, y))| tile.contains(x as u32, y) && pair.is_compared(x, y));
    counted.map(|(&error, _)| f64::from(error)).sum()
}

/// FLIP knows no alpha.
fn over_grey(pixel: Rgba) -> [u8; 3] {
    let [r, g, b, a] = pixel.map(u32::from);
    [r, g, b].map(|code| ((code * a + 128 * (255 - a) + 127) / 255) as u8)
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
        (0..60).for_each(|_| {
            after.put_pixel(
                random.u32(3..450),
                random.u32(..220),
                [0, 255, 0, 255].into(),
            )
        });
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
