//! The tokeniser for OBJ, MTL and the text forms of STL and PLY: lines of words and numbers.
//!
//! The text stays as bytes. These formats state no encoding, and decoding could make two different names equal.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

/// The bytes of a text file, in UTF-8 if a byte order mark gives their encoding.
pub(super) fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes).map(|_| super::context::text(bytes)) {
        Some(Cow::Borrowed(text)) => text.as_bytes().into(),
        Some(Cow::Owned(text)) => text.into_bytes().into(),
        None => bytes.into(),
    }
}

/// Where the line that `start` is in ends.
pub(super) fn line_end(text: &[u8], start: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |length| start + length)
}

/// Splits a text at line ends, into pieces that are parsed in parallel. The pieces do not depend on the thread count.
pub(super) fn pieces(text: &[u8]) -> Vec<Range<usize>> {
    const PIECE_SIZE: usize = 1 << 20;
    let from = |start: usize| {
        (start < text.len()).then(|| start..line_end(text, text.len().min(start + PIECE_SIZE)))
    };
    std::iter::successors(from(0), |piece| from(piece.end)).collect()
}

/// The lines in a part of a text that are not blank or comments.
pub(super) fn lines(
    text: &[u8],
    Range { mut start, end }: Range<usize>,
) -> impl Iterator<Item = Line<'_>> {
    std::iter::from_fn(move || {
        while start < end {
            let mut line = Line {
                rest: &text[start..line_end(text, start)],
                start,
                had_decimal_comma: false,
            };
            start += line.rest.len() + 1;
            if !line.is_finished() {
                return Some(line);
            }
        }
        None
    })
}

/// A text and a byte offset, displayed as a line number. Lines are counted only when it is displayed.
#[derive(Clone, Copy)]
pub(super) struct LineAt<'a>(pub &'a [u8], pub usize);

impl LineAt<'_> {
    pub fn number(self) -> usize {
        let Self(text, at) = self;
        1 + memchr::memchr2_iter(b'\n', b'\r', &text[..at])
            .filter(|&at| !text[at..].starts_with(b"\r\n"))
            .count()
    }
}

impl fmt::Display for LineAt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}", self.number())
    }
}

/// Finds the line numbers of many offsets in ascending order, in one pass over the text.
pub(super) struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    number: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            offset: 0,
            number: 1,
        }
    }

    pub fn number_at(&mut self, offset: usize) -> usize {
        self.number += LineAt(&self.text[self.offset..], offset - self.offset).number() - 1;
        self.offset = offset;
        self.number
    }
}

/// What is left to read of one line. A `#` starts a comment.
#[derive(Clone, Copy, Default)]
pub(super) struct Line<'a> {
    rest: &'a [u8],
    /// Where the line starts in its text.
    pub start: usize,
    /// Whether a number that has been read needs the warning [`DECIMAL_COMMAS`].
    pub had_decimal_comma: bool,
}

pub(super) const DECIMAL_COMMAS: &str =
    "numbers are written with decimal commas; they are read as points";

pub(super) fn has_decimal_comma(word: &str) -> bool {
    word.trim_end_matches(',').contains(',')
}

/// Parses a number with a decimal comma, a Fortran exponent or a Unicode minus sign, or a NaN from Microsoft's C library.
pub(super) fn unusual_float(word: &str) -> Option<f64> {
    let word = word
        .trim_end_matches(',')
        .to_ascii_lowercase()
        .replacen(',', ".", 1)
        .replace('\u{2212}', "-");
    let unsigned = word.trim_start_matches(['-', '+']);
    if ["1.#", "nan("]
        .iter()
        .any(|start| unsigned.starts_with(start))
    {
        return Some(f64::NAN);
    }
    word.replace('d', "e").parse().ok()
}

/// Pasted text has these in place of spaces.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// Whether a word ends where `rest` begins.
#[inline]
fn ends_word(rest: &[u8]) -> bool {
    rest.first()
        .is_none_or(|&byte| byte <= b' ' || byte == b'#')
        || rest.starts_with(NO_BREAK_SPACE)
}

impl<'a> Line<'a> {
    /// Skips white space, and returns whether there are no more words.
    #[inline]
    pub fn is_finished(&mut self) -> bool {
        loop {
            match self.rest {
                // Files that have been concatenated have byte order marks within them.
                [..=b' ', rest @ ..] | [0xc2, 0xa0, rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] => {
                    self.rest = rest
                }
                rest => return matches!(rest, [] | [b'#', ..]),
            }
        }
    }

    #[inline]
    pub fn word(&mut self) -> Option<&'a [u8]> {
        if self.is_finished() {
            return None;
        }
        let length = (1..self.rest.len())
            .find(|&at| ends_word(&self.rest[at..]))
            .unwrap_or(self.rest.len());
        self.rest.split_off(..length)
    }

    /// The next word in lower case, written into `buffer`. It is truncated if it does not fit.
    #[inline]
    pub fn keyword<'b>(&mut self, buffer: &'b mut [u8; 24]) -> &'b [u8] {
        let word = self.word().unwrap_or_default();
        for (to, from) in buffer.iter_mut().zip(word) {
            *to = from.to_ascii_lowercase();
        }
        &buffer[..word.len().min(buffer.len())]
    }

    /// The next word as a number, or an error that quotes it.
    #[inline]
    pub fn number(&mut self) -> Result<f64, String> {
        if self.is_finished() {
            return Err("a number is missing; the file may be cut off".into());
        }
        match fast_float2::parse_partial(self.rest) {
            Ok((number, length)) if self.rest.get(length).is_none_or(|&byte| byte <= b' ') => {
                self.rest = &self.rest[length..];
                Ok(number)
            }
            _ => self.unusual_number(),
        }
    }

    #[cold]
    fn unusual_number(&mut self) -> Result<f64, String> {
        // This word may have a `#` in it, as in 1.#INF, or be followed at once by a comment.
        let length = self
            .rest
            .iter()
            .position(|&byte| byte <= b' ')
            .unwrap_or(self.rest.len());
        if let Some(number) =
            unusual_float(&String::from_utf8_lossy(&self.rest[..length])).filter(|it| it.is_nan())
        {
            self.rest = &self.rest[length..];
            return Ok(number);
        }
        let word = String::from_utf8_lossy(self.word().unwrap_or_default());
        self.had_decimal_comma |= has_decimal_comma(&word);
        unusual_float(&word).ok_or_else(|| format!("\"{word}\" is not a number"))
    }

    /// The next three numbers.
    #[inline]
    pub fn three_numbers(&mut self) -> Result<[f64; 3], String> {
        Ok([self.number()?, self.number()?, self.number()?])
    }

    /// The next word if it is a number. Otherwise nothing is read.
    #[inline]
    pub fn optional_number(&mut self) -> Option<f64> {
        if self.is_finished() {
            return None;
        }
        let mut ahead = *self;
        let number = ahead.number().ok()?;
        *self = ahead;
        Some(number)
    }

    /// The rest of the line, as a name that may have spaces and `#` in it.
    pub fn name(mut self) -> &'a [u8] {
        self.is_finished();
        let mut name = self.rest;
        while let [rest @ .., ..=b' '] | [rest @ .., 0xc2, 0xa0] = name {
            name = rest;
        }
        name
    }
}
