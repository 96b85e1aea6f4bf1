//! The screen is divided into tiles, and each tile into blocks of 4x4 pixels.
//!
//! A tile is one thread's job. A block is one SIMD vector, with a pixel in each lane:
//!
//! ```text
//!  0  1  2  3
//!  4  5  6  7
//!  8  9 10 11
//! 12 13 14 15
//! ```

use crate::lanes::{
    Floats, Ints, LANES, Lanes, MaskExt, Select, Simd, SimdBase, SimdInto, lane_numbers, lookup,
};
use crate::math::{Rect, Vec2};
use crate::pipeline::Samples;
use fearless_simd::Bytes;
use std::ops::Range;

/// The side of a block, in pixels.
pub(in crate::pipeline) const BLOCK: usize = 4;
/// The longest side of a tile, in pixels.
pub(in crate::pipeline) const MAX_TILE: usize = 128;
/// A block's number in its tile is `row * BLOCK_STRIDE + column`, whatever the size of the tile.
pub(in crate::pipeline) const BLOCK_STRIDE: usize = MAX_TILE / BLOCK;
pub(in crate::pipeline) const MAX_BLOCKS: usize = BLOCK_STRIDE * BLOCK_STRIDE;
/// The rasterizer counts pixels from this column and row of the tile, which halves the largest number.
pub(in crate::pipeline) const MIDDLE: i32 = MAX_TILE as i32 / 2;

/// The column and row of each lane, as in the figure above.
#[inline(always)]
pub(in crate::pipeline) fn lanes_in_square<S: Simd>(simd: S) -> [Ints<S>; 2] {
    [
        lane_numbers(simd) & (BLOCK as i32 - 1),
        lane_numbers(simd) >> BLOCK.ilog2(),
    ]
}

/// A constant table. For each column or row of blocks it has `$lanes` values, computed from the
/// column or row of a pixel, counted from [`MIDDLE`]. Each pixel fills `$repeats` consecutive lanes.
macro_rules! pixel_table {
    (|$pixel:ident| $value:expr; $lanes:expr, $repeats:expr) => {
        const {
            let mut table = [[0 as _; $lanes]; BLOCK_STRIDE];
            let mut at = 0;
            while at < BLOCK_STRIDE * $lanes {
                let (block, lane) = (at / $lanes, at % $lanes);
                let $pixel = (block * BLOCK + lane / $repeats) as i32 - MIDDLE;
                table[block][lane] = $value;
                at += 1;
            }
            table
        }
    };
}

#[repr(align(64))]
struct Aligned<T>([[T; LANES]; BLOCK_STRIDE]);

/// The column and row of each pixel of a block, counted from [`MIDDLE`].
#[inline(always)]
pub(in crate::pipeline) fn pixels_of_block<S: Simd>(simd: S, block: usize) -> [Floats<S>; 2] {
    static COLUMNS: [[f32; BLOCK]; BLOCK_STRIDE] = pixel_table!(|column| column as f32; BLOCK, 1);
    static ROWS: Aligned<f32> = Aligned(pixel_table!(|row| row as f32; LANES, BLOCK));
    let columns = Floats::block_splat(COLUMNS[block % BLOCK_STRIDE].simd_into(simd));
    [
        columns,
        ROWS.0[block / BLOCK_STRIDE % BLOCK_STRIDE].simd_into(simd),
    ]
}

/// The same as integers: the column in the low 16 bits of each lane, and the row in the high 16 bits.
#[inline(always)]
pub(in crate::pipeline) fn packed_pixels_of_block<S: Simd>(simd: S, block: usize) -> Ints<S> {
    static COLUMNS: [[i32; BLOCK]; BLOCK_STRIDE] = pixel_table!(|column| column & 0xffff; BLOCK, 1);
    static ROWS: Aligned<i32> = Aligned(pixel_table!(|row| row << 16; LANES, BLOCK));
    let columns = Ints::block_splat(COLUMNS[block % BLOCK_STRIDE].simd_into(simd));
    columns | Ints::from_slice(simd, &ROWS.0[block / BLOCK_STRIDE % BLOCK_STRIDE])
}

/// Writes a block at the start of `pixels`, whose rows are [`MAX_TILE`] apart.
#[inline(always)]
pub(in crate::pipeline) fn write_block<P: Copy>(pixels: &mut [P], block: &[P; LANES]) {
    let pixels = &mut pixels[..(BLOCK - 1) * MAX_TILE + BLOCK];
    for (y, row) in block.as_chunks::<BLOCK>().0.iter().enumerate() {
        pixels[y * MAX_TILE..][..BLOCK].copy_from_slice(row);
    }
}

/// A set of a tile's blocks: for each row, a bit for each column. The bits are stored as floats,
/// because [`lookup`] takes those.
#[derive(Default)]
pub(in crate::pipeline) struct BlockSet([Lanes<f32>; BLOCK_STRIDE / LANES]);

const _: () = assert!(BLOCK_STRIDE == u32::BITS as usize);

impl BlockSet {
    pub fn all_but(blocks: &[usize]) -> Self {
        let mut set = Self([Lanes::splat(f32::from_bits(u32::MAX)); _]);
        for block in blocks {
            let row = block / BLOCK_STRIDE;
            set.set_row(row, set.row(row) & !(1 << (block % BLOCK_STRIDE)));
        }
        set
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> u32 {
        self.0[row / LANES].0[row % LANES].to_bits()
    }

    #[inline(always)]
    pub fn set_row(&mut self, row: usize, columns: u32) {
        self.0[row / LANES].0[row % LANES] = f32::from_bits(columns);
    }

    /// A bit for each of 16 blocks that is not in the set.
    #[inline(always)]
    pub fn lacks<S: Simd>(&self, blocks: Ints<S>) -> u16 {
        let row = blocks >> BLOCK_STRIDE.ilog2();
        let column = blocks & (BLOCK_STRIDE as i32 - 1);
        let [upper, lower] = &self.0;
        let in_row = row
            .simd_lt(LANES as i32)
            .select(lookup(upper, row), lookup(lower, row));
        ((in_row.bitcast::<Ints<S>>() >> column) & 1)
            .simd_eq(0)
            .bits()
    }
}

/// The tiles that cover the pixels which one view draws.
#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct TileGrid {
    pub area: Rect,
    /// The top left corner of `area`, from the viewport's centre.
    pub top_left: Vec2,
    /// The base-2 logarithms of a tile's width and height.
    pub log2_size: [u32; 2],
    pub columns: usize,
    pub rows: usize,
}

impl TileGrid {
    /// Chooses the size of the tiles. With large ones, fewer triangles are set up more than once.
    /// Small ones fit the cache, and give every thread work.
    pub fn new(area: Rect, viewport: Rect, samples: Samples, threads: usize) -> Self {
        const LOG2_SIZES: [[u32; 2]; 5] = [[7, 7], [7, 6], [6, 6], [6, 5], [5, 5]];
        let largest = match samples {
            Samples::One => 0,
            Samples::Four => 1,
            Samples::Eight => 2,
        };
        let mut grids = LOG2_SIZES[largest..]
            .iter()
            .map(|&size| Self::with_size(area, viewport, size));
        // Small tiles cost much more for each pixel, so a less even division of the work is accepted there.
        let has_enough_tiles = |grid: &Self| {
            threads == 1 || grid.len() >= if grid.log2_size[1] > 5 { 6 } else { 4 } * threads
        };
        grids
            .find(has_enough_tiles)
            .unwrap_or(Self::with_size(area, viewport, LOG2_SIZES[4]))
    }

    /// For a picture that shows its tiles: 64x64 pixels each, aligned to the viewport. They may
    /// reach past `area`.
    pub fn fixed(area: Rect, viewport: Rect) -> Self {
        let x = area.x - (area.x - viewport.x) % 64;
        let y = area.y - (area.y - viewport.y) % 64;
        let width = (area.right() - x).next_multiple_of(64);
        let height = (area.bottom() - y).next_multiple_of(64);
        let aligned = Rect {
            x,
            y,
            width,
            height,
        }
        .intersection(viewport)
        .unwrap_or(area);
        Self::with_size(aligned, viewport, [6, 6])
    }

    fn with_size(area: Rect, viewport: Rect, log2_size: [u32; 2]) -> Self {
        Self {
            area,
            top_left: (area.corner() - viewport.centre()).as_vec2(),
            log2_size,
            columns: area.width.div_ceil(1 << log2_size[0]) as usize,
            rows: area.height.div_ceil(1 << log2_size[1]) as usize,
        }
    }

    pub fn len(&self) -> usize {
        self.columns * self.rows
    }

    /// Tiles are numbered down each column, so that threads with consecutive tiles write to
    /// different rows of the target.
    pub fn number(&self, column: usize, row: usize) -> usize {
        column * self.rows + row
    }

    pub fn tile(&self, number: usize) -> Tile {
        let (column, row) = (number / self.rows, number % self.rows);
        let x = (column as u32) << self.log2_size[0];
        let y = (row as u32) << self.log2_size[1];
        let width = (self.area.width - x).min(1 << self.log2_size[0]);
        let height = (self.area.height - y).min(1 << self.log2_size[1]);
        let middle = self.top_left + Vec2::new(x as f32, y as f32) + (MIDDLE as f32 + 0.5);
        Tile {
            number,
            row,
            pixels: Rect {
                x,
                y,
                width,
                height,
            },
            middle,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::pipeline) struct Tile {
    pub number: usize,
    pub row: usize,
    /// Within the grid's area.
    pub pixels: Rect,
    /// The centre of the [`MIDDLE`] pixel, from the viewport's centre.
    pub middle: Vec2,
}

impl Tile {
    /// Divides its longer side between two blocks. Both parts keep its number, and so its bin.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let Rect { width, height, .. } = self.pixels;
        let half = (width.max(height) / 2).next_multiple_of(BLOCK as u32);
        let (mut first, mut second) = (*self, *self);
        if width >= height {
            first.pixels.width = half;
            second.pixels.x += half;
            second.pixels.width = width.checked_sub(half)?;
            second.middle.x += half as f32;
        } else {
            first.pixels.height = half;
            second.pixels.y += half;
            second.pixels.height = height.checked_sub(half)?;
            second.middle.y += half as f32;
        }
        (half > 0 && second.pixels.area() > 0).then_some([first, second])
    }

    /// The number of its columns and rows of blocks.
    pub fn block_counts(&self) -> [usize; 2] {
        [self.pixels.width, self.pixels.height].map(|pixels| (pixels as usize).div_ceil(BLOCK))
    }

    /// A bound on its block numbers.
    pub fn block_limit(&self) -> usize {
        self.block_counts()[1] * BLOCK_STRIDE
    }

    /// The numbers of its blocks, row by row.
    pub fn block_rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let [columns, rows] = self.block_counts();
        (0..rows).map(move |row| row * BLOCK_STRIDE..row * BLOCK_STRIDE + columns)
    }

    /// The corners of a slightly larger rectangle, in pixels from the viewport's centre.
    #[inline(always)]
    pub fn bounds_with_margin(&self) -> [Vec2; 2] {
        let first = self.middle - MIDDLE as f32;
        let size = Vec2::new(self.pixels.width as f32, self.pixels.height as f32);
        [first - 2.0, first + size + 1.0]
    }
}
