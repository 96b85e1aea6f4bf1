//! A PNG's pixels, filtered and compressed on all threads.
//!
//! The rows are cut into stripes, whose height depends only on the width. `fdeflate` makes a whole zlib stream of
//! each, and those are spliced into one:
//!
//! ```text
//! header | stripe's block, empty block | stripe's block, empty block | ... | last empty block | checksum
//! ```

use rayon::prelude::*;
use std::io;

const STRIPE_PIXELS: usize = 1 << 15;
/// The number of the filter, which starts each row. Trying every filter would take longer and save under 5%.
const PAETH: u8 = 4;
/// A stored block's length of 0, and its complement.
const EMPTY: [u8; 4] = [0, 0, 0xff, 0xff];

/// The zlib stream of one picture, which `emit` gets in pieces.
pub(super) struct PngData<Emit> {
    emit: Emit,
    /// The last row so far, from which the next is predicted.
    above: Vec<u8>,
    checksum: Adler,
}

impl<Emit: FnMut(&[u8]) -> io::Result<()>> PngData<Emit> {
    /// Starts a picture whose `width` is not 0.
    pub fn new(width: u32, mut emit: Emit) -> io::Result<Self> {
        emit(&[0x78, 0x01])?;
        Ok(Self {
            emit,
            above: vec![0; width as usize * 4],
            checksum: Adler([1, 0]),
        })
    }

    /// Adds one or more whole rows.
    pub fn add(&mut self, rows: &[[u8; 4]]) -> io::Result<()> {
        let (bytes, row) = (rows.as_flattened(), self.above.len());
        let (stripe, first) = ((STRIPE_PIXELS * 4).next_multiple_of(row), &self.above[..]);
        let above = |number: usize| {
            if number == 0 {
                first
            } else {
                &bytes[number * stripe - row..][..row]
            }
        };
        let stripes = bytes
            .par_chunks(stripe)
            .enumerate()
            .map(|(number, rows)| Stripe::of(rows, above(number)));
        for stripe in stripes.collect::<io::Result<Vec<_>>>()? {
            self.checksum = self.checksum.then(stripe.checksum, stripe.length);
            (self.emit)(&stripe.blocks)?;
        }
        self.above.copy_from_slice(&bytes[bytes.len() - row..]);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        let [sum, sums] = self.checksum.0.map(u16::to_be_bytes);
        (self.emit)(&[&[1][..], &EMPTY, &sums, &sum].concat())
    }
}

/// Compressed rows that end on a whole byte, so that others can follow.
struct Stripe {
    blocks: Vec<u8>,
    checksum: Adler,
    /// Before compression.
    length: usize,
}

impl Stripe {
    fn of<'a>(rows: &'a [u8], mut above: &'a [u8]) -> io::Result<Self> {
        let mut compressor = fdeflate::Compressor::new(Vec::with_capacity(rows.len() / 4))?;
        let mut filtered = vec![PAETH; 1 + above.len()];
        for row in rows.chunks(above.len()) {
            filter(row, above, &mut filtered[1..]);
            compressor.write_data(&filtered)?;
            above = row;
        }
        let zlib = compressor.finish()?;
        let [_, _, first, ref middle @ .., last, a, b, c, d] = zlib[..] else {
            return Err(io::Error::other("the compressor gave no block"));
        };
        // The first bit marks the block as the last, which it no longer is. The block ends with a one, and then
        // zeros fill the byte. The empty block starts with three zeros, and is then aligned in the same way.
        let zeros: &[u8] = if last.leading_zeros() < 3 { &[0] } else { &[] };
        Ok(Self {
            blocks: [&[first & !1][..], middle, &[last], zeros, &EMPTY].concat(),
            checksum: Adler([[c, d], [a, b]].map(u16::from_be_bytes)),
            length: rows.len() / above.len() * filtered.len(),
        })
    }
}

/// Each byte, less Paeth's guess at it: whichever of its three neighbours is nearest to `left + up - corner`.
fn filter(row: &[u8], above: &[u8], filtered: &mut [u8]) {
    let guess = |left: u8, up: u8, corner: u8| {
        let (from_left, from_up) = (up.abs_diff(corner), left.abs_diff(corner));
        // With both on one side of the corner, the corner is the farthest. This keeps the sums in 8 bits.
        let from_corner = if (left < corner) == (up < corner) {
            u8::MAX
        } else {
            from_left.abs_diff(from_up)
        };
        let up_or_corner = if from_up <= from_corner { up } else { corner };
        if from_left <= from_up.min(from_corner) {
            left
        } else {
            up_or_corner
        }
    };
    (0..4).for_each(|at| filtered[at] = row[at].wrapping_sub(above[at]));
    let neighbours = row.iter().zip(&above[4..]).zip(above);
    for ((filtered, byte), ((&left, &up), &corner)) in
        filtered[4..].iter_mut().zip(&row[4..]).zip(neighbours)
    {
        *filtered = byte.wrapping_sub(guess(left, up, corner));
    }
}

/// Adler-32: one plus the sum of the bytes, and the sum of those sums.
#[derive(Clone, Copy)]
struct Adler([u16; 2]);

impl Adler {
    /// The checksum of these bytes followed by `length` more.
    fn then(self, next: Self, length: usize) -> Self {
        const MODULUS: u64 = 65521;
        let [[sum, sums], [next_sum, next_sums]] = [self, next].map(|it| it.0.map(u64::from));
        let carried = sum + MODULUS - 1;
        Self(
            [
                carried + next_sum,
                sums + next_sums + carried * length as u64,
            ]
            .map(|it| (it % MODULUS) as u16),
        )
    }
}
