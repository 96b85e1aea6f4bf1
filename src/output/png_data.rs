//! Filters and compresses a PNG's pixels on all threads.
//!
//! The `png` crate's own writer uses one thread, and takes a quarter or more of the CPU time of a simple 4K picture.
//!
//! The rows are cut into stripes, whose height depends only on the width. `fdeflate` compresses each stripe to a
//! complete zlib stream, and those are joined into one, as `pigz` does:
//!
//! ```text
//! header | stripe's block, empty block | stripe's block, empty block | ... | last empty block | checksum
//! ```

use rayon::prelude::*;
use std::io;

const STRIPE_PIXELS: usize = 1 << 15;
/// The Paeth filter's type byte, which starts each row. Trying every filter would take longer and save under 5%.
const PAETH: u8 = 4;
/// The body of an empty stored deflate block: a length of 0, and its complement.
const EMPTY: [u8; 4] = [0, 0, 0xff, 0xff];

const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];

/// The zlib stream of one picture, which is passed to `emit` in pieces.
pub(super) struct PngData<Emit> {
    emit: Emit,
    /// The last row so far, from which the next is predicted.
    above: Vec<u8>,
    checksum: Adler32,
}

impl<Emit: FnMut(&[u8]) -> io::Result<()>> PngData<Emit> {
    /// Starts a picture whose `width` is not 0.
    pub fn new(width: u32, mut emit: Emit) -> io::Result<Self> {
        emit(&ZLIB_HEADER)?;
        Ok(Self {
            emit,
            above: vec![0; width as usize * 4],
            checksum: Adler32 { a: 1, b: 0 },
        })
    }

    /// Adds one or more whole rows.
    pub fn add(&mut self, rows: &[[u8; 4]]) -> io::Result<()> {
        let bytes = rows.as_flattened();
        let row_length = self.above.len();
        let stripe_length = (STRIPE_PIXELS * 4).next_multiple_of(row_length);
        let previous_row = &self.above[..];
        let compress = |(index, rows): (usize, &[u8])| {
            let above = match index {
                0 => previous_row,
                _ => &bytes[index * stripe_length - row_length..][..row_length],
            };
            Stripe::compress(rows, above)
        };
        let stripes = bytes.par_chunks(stripe_length).enumerate().map(compress);
        for stripe in stripes.collect::<io::Result<Vec<_>>>()? {
            self.checksum = self.checksum.combine(stripe.checksum, stripe.length);
            (self.emit)(&stripe.blocks)?;
        }
        self.above
            .copy_from_slice(&bytes[bytes.len() - row_length..]);
        Ok(())
    }

    /// Ends the stream with a final empty block and the checksum.
    pub fn finish(mut self) -> io::Result<()> {
        const FINAL_STORED_BLOCK: u8 = 1;
        let Adler32 { a, b } = self.checksum;
        (self.emit)(
            &[
                &[FINAL_STORED_BLOCK][..],
                &EMPTY,
                &b.to_be_bytes(),
                &a.to_be_bytes(),
            ]
            .concat(),
        )
    }
}

/// Compressed rows that end on a byte boundary, so that others can follow.
struct Stripe {
    blocks: Vec<u8>,
    checksum: Adler32,
    /// In bytes, before compression.
    length: usize,
}

impl Stripe {
    fn compress<'a>(rows: &'a [u8], mut above: &'a [u8]) -> io::Result<Self> {
        let mut compressor = fdeflate::Compressor::new(Vec::with_capacity(rows.len() / 4))?;
        let mut filtered = vec![PAETH; 1 + above.len()];
        for row in rows.chunks(above.len()) {
            filter(row, above, &mut filtered[1..]);
            compressor.write_data(&filtered)?;
            above = row;
        }
        let zlib = compressor.finish()?;
        let [
            _,
            _,
            first,
            ref middle @ ..,
            last,
            b_high,
            b_low,
            a_high,
            a_low,
        ] = zlib[..]
        else {
            return Err(io::Error::other("the compressor gave no block"));
        };
        // The first bit, BFINAL, is cleared, because more blocks follow. The block's last code ends with a 1 bit, and
        // zeros pad the byte. The empty block's header is three zero bits: it uses that padding if there is enough.
        let zeros: &[u8] = if last.leading_zeros() < 3 { &[0] } else { &[] };
        Ok(Self {
            blocks: [&[first & !1][..], middle, &[last], zeros, &EMPTY].concat(),
            checksum: Adler32 {
                a: u16::from_be_bytes([a_high, a_low]),
                b: u16::from_be_bytes([b_high, b_low]),
            },
            length: rows.len() / above.len() * filtered.len(),
        })
    }
}

/// The Paeth filter: subtracts from each byte the neighbour that is nearest to `left + up - upper_left`.
fn filter(row: &[u8], above: &[u8], filtered: &mut [u8]) {
    // The first pixel has no left neighbour, so its predictor is the pixel above.
    for channel in 0..4 {
        filtered[channel] = row[channel].wrapping_sub(above[channel]);
    }
    let neighbours = row.iter().zip(&above[4..]).zip(above);
    let bytes = filtered[4..].iter_mut().zip(&row[4..]);
    for ((filtered, byte), ((&left, &up), &upper_left)) in bytes.zip(neighbours) {
        *filtered = byte.wrapping_sub(paeth_predictor(left, up, upper_left));
    }
}

#[inline(always)]
fn paeth_predictor(left: u8, up: u8, upper_left: u8) -> u8 {
    let left_distance = up.abs_diff(upper_left);
    let up_distance = left.abs_diff(upper_left);
    // If `left` and `up` are on the same side of `upper_left`, it is the farthest. This keeps the arithmetic in 8 bits.
    let upper_left_distance = if (left < upper_left) == (up < upper_left) {
        u8::MAX
    } else {
        left_distance.abs_diff(up_distance)
    };
    let nearer_above = if up_distance <= upper_left_distance {
        up
    } else {
        upper_left
    };
    if left_distance <= up_distance.min(upper_left_distance) {
        left
    } else {
        nearer_above
    }
}

/// The Adler32-32 checksum.
#[derive(Clone, Copy)]
struct Adler32 {
    /// 1 plus the sum of the bytes.
    a: u16,
    /// The sum of the values of `a` after each byte.
    b: u16,
}

impl Adler32 {
    /// The checksum of these bytes followed by `length` more, whose own checksum is `next`.
    fn combine(self, next: Self, length: usize) -> Self {
        const MODULUS: u64 = 65521;
        let byte_sum = u64::from(self.a) + MODULUS - 1;
        let a = byte_sum + u64::from(next.a);
        let b = u64::from(self.b) + u64::from(next.b) + byte_sum * length as u64;
        Self {
            a: (a % MODULUS) as u16,
            b: (b % MODULUS) as u16,
        }
    }
}
