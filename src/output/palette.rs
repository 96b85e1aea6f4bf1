//! Choosing a GIF's 256 colours, by halving the group of colours with the greatest error until there are enough.
//!
//! The `gif` crate's own NeuQuant takes many times as long as drawing the frame, and strays farther.

use hashbrown::HashMap;

type Rgb = [u8; 3];

/// A picture as places in a palette.
pub(super) struct Indexed {
    pub palette: Vec<Rgb>,
    pub indices: Vec<u8>,
    /// The place of the pixels that are less than half opaque, if there are any.
    pub clear: Option<u8>,
}

/// One of the picture's distinct colours.
#[derive(Clone, Copy)]
struct Shade {
    rgb: Rgb,
    pixels: u32,
    /// Counted in order of first appearance.
    number: u32,
}

/// Shades that share one colour of the palette.
struct Group {
    shades: Vec<Shade>,
    mean: [f64; 3],
    /// For each channel, the sum over all pixels of the squared distance from the mean.
    errors: [f64; 3],
}

impl Group {
    fn of(shades: Vec<Shade>) -> Self {
        let (mut pixels, mut sums, mut squares) = (0, [0; 3], [0; 3]);
        for shade in &shades {
            pixels += u64::from(shade.pixels);
            for (channel, code) in shade.rgb.map(u64::from).into_iter().enumerate() {
                sums[channel] += u64::from(shade.pixels) * code;
                squares[channel] += u64::from(shade.pixels) * code * code;
            }
        }
        let mean = sums.map(|sum| sum as f64 / pixels as f64);
        Self {
            shades,
            mean,
            errors: [0, 1, 2].map(|it| squares[it] as f64 - sums[it] as f64 * mean[it]),
        }
    }

    fn error(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// Those below and above the mean, in the channel that varies most.
    fn halves(self) -> [Self; 2] {
        let channel = (0..3)
            .max_by(|&a, &b| self.errors[a].total_cmp(&self.errors[b]))
            .unwrap_or(0);
        let middle = self.mean[channel] as u8;
        <[Vec<_>; 2]>::from(
            self.shades
                .into_iter()
                .partition(|shade| shade.rgb[channel] <= middle),
        )
        .map(Self::of)
    }
}

impl Indexed {
    /// A picture that has no more colours than fit keeps them exactly.
    pub fn of(pixels: &[[u8; 4]]) -> Self {
        const CLEAR: u32 = u32::MAX;
        let (mut shades, mut known) = (Vec::<Shade>::new(), HashMap::new());
        let (mut runs, mut has_clear) = (Vec::new(), false);
        for run in pixels.chunk_by(|a, b| a == b) {
            let ([r, g, b, a], length) = (run[0], run.len() as u32);
            if a < 128 {
                has_clear = true;
                runs.push((CLEAR, length));
                continue;
            }
            let number = *known
                .entry(u32::from_le_bytes([r, g, b, 0]))
                .or_insert_with(|| {
                    shades.push(Shade {
                        rgb: [r, g, b],
                        pixels: 0,
                        number: shades.len() as u32,
                    });
                    shades.len() as u32 - 1
                });
            shades[number as usize].pixels += length;
            runs.push((number, length));
        }

        let (mut places, mut groups) = (vec![0; shades.len()], vec![Group::of(shades)]);
        while groups.len() < 256 - usize::from(has_clear) {
            let divisible = groups
                .iter()
                .enumerate()
                .filter(|(_, group)| group.shades.len() > 1);
            let Some((worst, _)) = divisible.max_by(|a, b| a.1.error().total_cmp(&b.1.error()))
            else {
                break;
            };
            let halves = groups.swap_remove(worst).halves();
            groups.extend(halves);
        }
        for (group, place) in groups.iter().zip(0..=u8::MAX) {
            group
                .shades
                .iter()
                .for_each(|shade| places[shade.number as usize] = place);
        }

        let mut palette: Vec<Rgb> = groups
            .iter()
            .map(|group| group.mean.map(|code| (code + 0.5) as u8))
            .collect();
        let clear = has_clear.then_some(palette.len() as u8);
        palette.extend(clear.map(|_| [0; 3]));
        let mut indices = Vec::with_capacity(pixels.len());
        for (number, length) in runs {
            let place = places.get(number as usize).copied().or(clear).unwrap_or(0);
            indices.extend(std::iter::repeat_n(place, length as usize));
        }
        Self {
            palette,
            indices,
            clear,
        }
    }
}
