//! The screen is cut into tiles, and tiles into blocks of 4x4 pixels, one pixel to a lane.
//!
//! ```text
//!  0  1  2  3
//!  4  5  6  7      the lanes of a block
//!  8  9 10 11
//! 12 13 14 15
//! ```

use super::Samples;
use crate::lanes::{
    Floats, Ints, LANES, Lanes, MaskExt, Select, Simd, SimdBase, SimdInto, lane_numbers, lookup,
};
use crate::math::{DVec2, Rect, Vec2};
use fearless_simd::Bytes;

/// The pixels along a block's side.
pub(super) const BLOCK: usize = 4;
/// The most pixels along a tile's side.
pub(super) const MAX_TILE: usize = 128;
/// A block's number in its tile is `row * BLOCK_STRIDE + column`, whatever the tile's size.
pub(super) const BLOCK_STRIDE: usize = MAX_TILE / BLOCK;
pub(super) const MAX_BLOCKS: usize = BLOCK_STRIDE * BLOCK_STRIDE;
/// Pixels in a tile are counted from the centre of this column and row, which halves the largest distance.
pub(super) const MIDDLE: i32 = MAX_TILE as i32 / 2;

/// Each lane's column and row, as in the figure above.
#[inline(always)]
pub(super) fn lanes_in_square<S: Simd>(simd: S) -> [Ints<S>; 2] {
    [
        lane_numbers(simd) & (BLOCK as i32 - 1),
        lane_numbers(simd) >> BLOCK.ilog2(),
    ]
}

/// For each column or row of blocks, the columns or rows of its pixels, from the tile's [`MIDDLE`].
macro_rules! pixel_table {
    (|$pixel:ident| $value:expr; $LANES:expr, $lanes_per_step:expr) => {
        const {
            let (mut table, mut at) = ([[0 as _; $LANES]; BLOCK_STRIDE], 0);
            while at < BLOCK_STRIDE * $LANES {
                let (block, lane) = (at / $LANES, at % $LANES);
                let $pixel = (block * BLOCK + lane / $lanes_per_step) as i32 - MIDDLE;
                table[block][lane] = $value;
                at += 1;
            }
            table
        }
    };
}

/// The column and row of each pixel of a block.
#[inline(always)]
pub(super) fn pixels_of_block<S: Simd>(simd: S, block: usize) -> [Floats<S>; 2] {
    static COLUMNS: [[f32; BLOCK]; BLOCK_STRIDE] = pixel_table!(|column| column as f32; BLOCK, 1);
    static ROWS: Aligned<f32> = Aligned(pixel_table!(|row| row as f32; LANES, BLOCK));
    let columns = Floats::block_splat(COLUMNS[block % BLOCK_STRIDE].simd_into(simd));
    [
        columns,
        ROWS.0[block / BLOCK_STRIDE % BLOCK_STRIDE].simd_into(simd),
    ]
}

/// The same as whole numbers: the column in the low half of each lane, and the row in the high half.
#[inline(always)]
pub(super) fn packed_pixels_of_block<S: Simd>(simd: S, block: usize) -> Ints<S> {
    static COLUMNS: [[i32; BLOCK]; BLOCK_STRIDE] = pixel_table!(|column| column & 0xffff; BLOCK, 1);
    static ROWS: Aligned<i32> = Aligned(pixel_table!(|row| row << 16; LANES, BLOCK));
    let columns = Ints::block_splat(COLUMNS[block % BLOCK_STRIDE].simd_into(simd));
    columns | Ints::from_slice(simd, &ROWS.0[block / BLOCK_STRIDE % BLOCK_STRIDE])
}

#[repr(align(64))]
struct Aligned<T>([[T; LANES]; BLOCK_STRIDE]);

/// Writes a block at the start of `pixels`, whose rows are [`MAX_TILE`] apart.
#[inline(always)]
pub(super) fn put_block<P: Copy>(pixels: &mut [P], lanes: &[P; LANES]) {
    let pixels = &mut pixels[..(BLOCK - 1) * MAX_TILE + BLOCK];
    for (y, row) in lanes.as_chunks::<BLOCK>().0.iter().enumerate() {
        pixels[y * MAX_TILE..][..BLOCK].copy_from_slice(row);
    }
}

/// Some of a tile's blocks: for each row, a bit for each column. They are kept as floats, for [`lookup`].
#[derive(Default)]
pub(super) struct BlockSet([Lanes<f32>; BLOCK_STRIDE / LANES]);

const _: () = assert!(BLOCK_STRIDE == u32::BITS as usize);

impl BlockSet {
    #[inline(always)]
    pub fn set_row(&mut self, row: usize, columns: u32) {
        self.0[row / LANES].0[row % LANES] = f32::from_bits(columns);
    }

    /// A bit for each of 16 blocks that is not in the set.
    #[inline(always)]
    pub fn lacks<S: Simd>(&self, blocks: Ints<S>) -> u16 {
        let (row, column) = (
            blocks >> BLOCK_STRIDE.ilog2(),
            blocks & (BLOCK_STRIDE as i32 - 1),
        );
        let [upper, lower] = &self.0;
        let in_row: Ints<S> = row
            .simd_lt(LANES as i32)
            .select(lookup(upper, row), lookup(lower, row))
            .bitcast();
        (in_row >> column & 1).simd_eq(0).bits()
    }
}

/// Tiles over the pixels that one view draws.
#[derive(Clone, Copy, Debug)]
pub(super) struct TileGrid {
    pub area: Rect,
    /// The top left corner of `area`, from the viewport's centre.
    pub corner: Vec2,
    /// The base-2 logarithms of a tile's width and height.
    pub shift: [u32; 2],
    pub columns: usize,
    pub rows: usize,
}

impl TileGrid {
    /// Large tiles set fewer triangles up twice; small ones fit the cache, and give every thread work.
    pub fn new(area: Rect, viewport: Rect, samples: Samples) -> Self {
        const SHIFTS: [[u32; 2]; 4] = [[7, 7], [7, 6], [6, 6], [5, 5]];
        let grid = |shift| Self::with_shift(area, viewport, shift);
        let largest = match samples {
            Samples::One => 0,
            Samples::Four => 1,
            Samples::Eight => 2,
        };
        let enough = |grid: &Self| grid.len() >= 6 * rayon::current_num_threads();
        SHIFTS[largest..]
            .iter()
            .copied()
            .map(grid)
            .find(enough)
            .unwrap_or(grid(SHIFTS[3]))
    }

    /// Tiles of 64x64 from the viewport's corner, which may reach past `area`: for a picture that shows its tiles.
    pub fn fixed(area: Rect, viewport: Rect) -> Self {
        let (x, y) = (
            area.x - (area.x - viewport.x) % 64,
            area.y - (area.y - viewport.y) % 64,
        );
        let (width, height) = (
            (area.right() - x).next_multiple_of(64),
            (area.bottom() - y).next_multiple_of(64),
        );
        Self::with_shift(
            Rect {
                x,
                y,
                width,
                height,
            }
            .intersection(viewport)
            .unwrap_or(area),
            viewport,
            [6, 6],
        )
    }

    fn with_shift(area: Rect, viewport: Rect, shift: [u32; 2]) -> Self {
        let corner = (DVec2::new(area.x.into(), area.y.into()) - viewport.centre()).as_vec2();
        let (columns, rows) = (
            area.width.div_ceil(1 << shift[0]) as usize,
            area.height.div_ceil(1 << shift[1]) as usize,
        );
        Self {
            area,
            corner,
            shift,
            columns,
            rows,
        }
    }

    pub fn len(&self) -> usize {
        self.columns * self.rows
    }

    /// Tiles are numbered down each column, so that threads at work on neighbours write to different rows.
    pub fn number(&self, column: usize, row: usize) -> usize {
        column * self.rows + row
    }

    pub fn tile(&self, number: usize) -> Tile {
        let (column, row) = (number / self.rows, number % self.rows);
        let (x, y) = (
            (column as u32) << self.shift[0],
            (row as u32) << self.shift[1],
        );
        let (width, height) = (
            (self.area.width - x).min(1 << self.shift[0]),
            (self.area.height - y).min(1 << self.shift[1]),
        );
        let middle = self.corner + Vec2::new(x as f32, y as f32) + (MIDDLE as f32 + 0.5);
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
pub(super) struct Tile {
    pub number: usize,
    pub row: usize,
    /// Within the grid's area.
    pub pixels: Rect,
    /// The centre of the [`MIDDLE`] pixel, from the viewport's centre.
    pub middle: Vec2,
}

impl Tile {
    /// The number of its columns and rows of blocks.
    pub fn block_counts(&self) -> [usize; 2] {
        [self.pixels.width, self.pixels.height].map(|pixels| (pixels as usize).div_ceil(BLOCK))
    }

    /// One more than its highest block number.
    pub fn block_limit(&self) -> usize {
        self.block_counts()[1] * BLOCK_STRIDE
    }

    /// The numbers of its blocks, a row at a time.
    pub fn block_rows(&self) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let [columns, rows] = self.block_counts();
        (0..rows).map(move |row| row * BLOCK_STRIDE..row * BLOCK_STRIDE + columns)
    }
}
