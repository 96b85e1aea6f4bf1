//! Colour quantisation for GIF, by variance-based splitting (a variant of median cut): the cluster of colours with the
//! largest squared error is split at its mean, until there are 256 clusters.
//!
//! The `gif` crate's own NeuQuant takes many times as long as drawing the frame, and has a larger error.

use hashbrown::HashMap;

type Rgb = [u8; 3];

/// A picture as indices into a palette.
pub(super) struct Indexed {
    pub palette: Vec<Rgb>,
    pub indices: Vec<u8>,
    /// The index for the pixels that are less than half opaque, if there are any.
    pub transparent_index: Option<u8>,
}

/// One of the picture's distinct colours.
#[derive(Clone, Copy)]
struct HistogramEntry {
    rgb: Rgb,
    pixels: u32,
    /// Its index, in order of first appearance.
    number: u32,
}

/// Colours that map to one entry of the palette.
struct Cluster {
    colours: Vec<HistogramEntry>,
    mean: [f64; 3],
    /// For each channel, the sum over all pixels of the squared distance from the mean.
    errors: [f64; 3],
}

impl Cluster {
    fn of(colours: Vec<HistogramEntry>) -> Self {
        let mut pixels = 0;
        let mut sums = [0; 3];
        let mut squares = [0; 3];
        for colour in &colours {
            pixels += u64::from(colour.pixels);
            for (channel, value) in colour.rgb.map(u64::from).into_iter().enumerate() {
                sums[channel] += u64::from(colour.pixels) * value;
                squares[channel] += u64::from(colour.pixels) * value * value;
            }
        }
        let mean = sums.map(|sum| sum as f64 / pixels as f64);
        Self {
            colours,
            mean,
            errors: [0, 1, 2]
                .map(|channel| squares[channel] as f64 - sums[channel] as f64 * mean[channel]),
        }
    }

    fn error(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// Splits at the mean of the channel with the largest variance.
    fn split(self) -> [Self; 2] {
        let channel = (0..3)
            .max_by(|&a, &b| self.errors[a].total_cmp(&self.errors[b]))
            .unwrap_or(0);
        let threshold = self.mean[channel] as u8;
        let (below, above) = self
            .colours
            .into_iter()
            .partition(|colour| colour.rgb[channel] <= threshold);
        [Self::of(below), Self::of(above)]
    }
}

impl Indexed {
    /// A picture whose colours all fit in the palette keeps them exactly.
    pub fn of(pixels: &[[u8; 4]]) -> Self {
        const TRANSPARENT: u32 = u32::MAX;
        // Build the histogram, and run-length encode the picture.
        let mut colours = Vec::<HistogramEntry>::new();
        let mut numbers_by_colour = HashMap::new();
        let mut runs = Vec::new();
        let mut has_transparency = false;
        for run in pixels.chunk_by(|a, b| a == b) {
            let [r, g, b, a] = run[0];
            let length = run.len() as u32;
            if a < 128 {
                has_transparency = true;
                runs.push((TRANSPARENT, length));
                continue;
            }
            let number = *numbers_by_colour
                .entry(u32::from_le_bytes([r, g, b, 0]))
                .or_insert_with(|| {
                    colours.push(HistogramEntry {
                        rgb: [r, g, b],
                        pixels: 0,
                        number: colours.len() as u32,
                    });
                    colours.len() as u32 - 1
                });
            colours[number as usize].pixels += length;
            runs.push((number, length));
        }

        let mut palette_indices = vec![0; colours.len()];
        let mut clusters = vec![Cluster::of(colours)];
        while clusters.len() < 256 - usize::from(has_transparency) {
            let divisible = clusters
                .iter()
                .enumerate()
                .filter(|(_, cluster)| cluster.colours.len() > 1);
            let Some((worst, _)) = divisible.max_by(|a, b| a.1.error().total_cmp(&b.1.error()))
            else {
                break;
            };
            let halves = clusters.swap_remove(worst).split();
            clusters.extend(halves);
        }
        for (cluster, palette_index) in clusters.iter().zip(0..=u8::MAX) {
            for colour in &cluster.colours {
                palette_indices[colour.number as usize] = palette_index;
            }
        }

        let mut palette: Vec<Rgb> = clusters
            .iter()
            .map(|cluster| cluster.mean.map(|value| (value + 0.5) as u8))
            .collect();
        let transparent_index = has_transparency.then_some(palette.len() as u8);
        if has_transparency {
            palette.push([0; 3]);
        }
        let mut indices = Vec::with_capacity(pixels.len());
        for (number, length) in runs {
            let palette_index = palette_indices
                .get(number as usize)
                .copied()
                .or(transparent_index)
                .unwrap_or(0);
            indices.extend(std::iter::repeat_n(palette_index, length as usize));
        }
        Self {
            palette,
            indices,
            transparent_index,
        }
    }
}
