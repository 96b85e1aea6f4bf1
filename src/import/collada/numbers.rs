//! Parses numbers and lists of numbers, which make up nearly all of a large file.

use super::document::Element;
use crate::import::byte_colours::{BYTE_COLOUR_WARNING, scale_if_bytes};
use crate::import::mesh::ABSENT;
use crate::import::messages::Result;
use crate::import::words;
use rayon::prelude::*;

/// The approximate number of bytes of a list that one task parses.
const BYTES_PER_TASK: usize = 128 << 10;

impl Element<'_> {
    /// Its text as a list of numbers.
    pub fn floats(self) -> Result<Vec<f64>> {
        list(
            self,
            |text| fast_float2::parse_partial(text).ok(),
            |word| unusual_float(self, word),
            "a number",
        )
    }

    /// Its text as a list of indices or counts. The -1 that exporters write for "none" becomes [`ABSENT`].
    pub fn indices(self) -> Result<Vec<u32>> {
        let unusual = |word: &str| match word.trim_end_matches(',').parse::<f64>().ok()? {
            -1.0 => Some(ABSENT),
            index => ((0.0..f64::from(ABSENT)).contains(&index) && index.fract() == 0.0)
                .then_some(index as u32),
        };
        list(self, leading_index, unusual, "an index or count in range")
    }

    /// Its text as one finite number. Anything else gives a warning and `None`.
    pub fn float(self) -> Option<f64> {
        self.finite(&self.text(), self.tag())
    }

    /// The number in a child element, if there is one.
    pub fn float_of(self, child: &str) -> Option<f64> {
        self.child(child)?.float()
    }

    /// The number in an attribute, if there is one.
    pub fn float_attribute(self, name: &str) -> Option<f64> {
        self.finite(self.attribute(name)?, name)
    }

    /// The count or offset in an attribute, if there is one.
    pub fn count_attribute(self, name: &str) -> Option<usize> {
        self.float_attribute(name)
            .map(|count| count.min(f64::from(u32::MAX)) as usize)
    }

    /// Whether its text is `true` or a number other than zero.
    pub fn is_true(self) -> bool {
        let text = self.text();
        text.eq_ignore_ascii_case("true") || text.parse::<f64>().is_ok_and(|number| number != 0.0)
    }

    /// Its text as red, green, blue and alpha, in the file's colour space. Anything else gives a warning and `None`.
    pub fn colour(self) -> Option<[f32; 4]> {
        let numbers = self
            .floats()
            .ok()
            .filter(|numbers| numbers.iter().all(|number| number.is_finite()));
        let colour = match numbers.as_deref() {
            Some(&[grey]) => [grey, grey, grey, 1.0],
            Some(&[r, g, b]) => [r, g, b, 1.0],
            Some(&[r, g, b, a, ..]) => [r, g, b, a],
            _ => {
                self.warn(format_args!(
                    "\"{:.60}\" is not a colour; it is ignored",
                    self.text()
                ));
                return None;
            }
        };
        Some(colour.map(|value| value.clamp(0.0, 1e9) as f32))
    }

    /// Like [`colour`](Self::colour), but a colour from 0 to 255 is scaled to 0 to 1, with a warning.
    pub fn unit_colour(self) -> Option<[f32; 4]> {
        let mut colour = [self.colour()?];
        if scale_if_bytes(&mut colour) {
            self.warn(BYTE_COLOUR_WARNING);
        }
        Some(colour[0])
    }

    fn finite(self, word: &str, what: &str) -> Option<f64> {
        let number = word
            .parse()
            .ok()
            .or_else(|| unusual_float(self, word))
            .filter(|number: &f64| number.is_finite());
        if number.is_none() {
            self.warn(format_args!(
                "{what} \"{word:.60}\" is not a number; it is ignored"
            ));
        }
        number
    }
}

/// The fast path: a plain decimal index at the start of `text`, and its length in bytes.
fn leading_index(text: &[u8]) -> Option<(u32, usize)> {
    let (mut index, mut length) = (0, 0);
    for digit in text
        .iter()
        .take(9)
        .map(|byte| byte.wrapping_sub(b'0'))
        .take_while(|&digit| digit < 10)
    {
        index = index * 10 + u32::from(digit);
        length += 1;
    }
    (length > 0).then_some((index, length))
}

fn unusual_float(element: Element, word: &str) -> Option<f64> {
    let number = words::unusual_float(word)?;
    if words::has_decimal_comma(word) {
        element.warn(words::DECIMAL_COMMAS);
    }
    Some(number)
}

/// Parses a list. `usual` is the fast path, which reads a prefix of the text. `unusual` parses each word
/// that the fast path does not consume completely.
fn list<T: Copy + Send + Sync>(
    element: Element,
    usual: impl Fn(&[u8]) -> Option<(T, usize)> + Sync,
    unusual: impl Fn(&str) -> Option<T> + Sync,
    expected: &str,
) -> Result<Vec<T>> {
    let parse = |piece: &str| {
        let bytes = piece.as_bytes();
        let mut offset = 0;
        let mut numbers = Vec::with_capacity(piece.len() / 6 + 1);
        while let Some(&first) = bytes.get(offset) {
            if first <= b' ' {
                offset += 1;
            } else if let Some((number, length)) = usual(&bytes[offset..])
                && bytes.get(offset + length).is_none_or(|&next| next <= b' ')
            {
                numbers.push(number);
                offset += length + 1;
            } else {
                let run = &piece[offset..word_end(piece, offset)];
                // Text pasted from a web page may contain Unicode spaces.
                for word in run.split_whitespace() {
                    let invalid = || {
                        element.invalid(format_args!(
                            "\"{word:.60}\" in <{}> is not {expected}",
                            element.tag()
                        ))
                    };
                    numbers.push(unusual(word).ok_or_else(invalid)?);
                }
                offset += run.len();
            }
        }
        Ok(numbers)
    };
    let text = element.text();
    if text.len() <= BYTES_PER_TASK {
        return parse(&text);
    }
    let mut pieces = Vec::new();
    let mut rest = &*text;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(word_end(rest, BYTES_PER_TASK));
        pieces.push(piece);
        rest = after;
    }
    // Working in batches keeps the partial lists in cache, and avoids storing the whole list twice.
    let mut numbers = Vec::new();
    for batch in pieces.chunks(8 * rayon::current_num_threads()) {
        for piece in batch
            .par_iter()
            .map(|piece| parse(piece))
            .collect::<Vec<Result<_>>>()
        {
            numbers.extend_from_slice(&piece?);
        }
    }
    Ok(numbers)
}

fn word_end(text: &str, from: usize) -> usize {
    (from..text.len())
        .find(|&offset| text.as_bytes()[offset] <= b' ')
        .unwrap_or(text.len())
}
