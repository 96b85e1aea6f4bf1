//! Reads the numbers after a PLY file's header, one at a time, from text or binary.

use super::header::Scalar;
use crate::import::words::{DECIMAL_COMMAS, Line, LineAt};

pub(super) trait Numbers {
    /// Moves on to the next row, and returns whether the file has one.
    fn next_row(&mut self) -> bool;

    /// The row's next number.
    fn number(&mut self, scalar: Scalar) -> Result<f64, String>;

    /// Checks the row that has been read.
    fn end_row(&mut self) -> Result<(), String> {
        Ok(())
    }

    /// What was repaired in the row that has been read.
    fn repair(&mut self) -> Option<&'static str> {
        None
    }

    /// Whether more than padding is left of a binary file.
    fn has_trailing_data(&self) -> bool {
        false
    }

    /// Where the row is.
    fn place(&self) -> String;
}

/// A row on each line, or on several whole lines.
pub(super) struct Text<'a, L> {
    pub text: &'a [u8],
    pub lines: L,
    pub line: Line<'a>,
    /// The row's first line, if that is not its only one.
    pub wrapped_from: Option<Line<'a>>,
}

impl<'a, L: Iterator<Item = Line<'a>>> Numbers for Text<'a, L> {
    #[inline]
    fn next_row(&mut self) -> bool {
        let Some(line) = self.lines.next() else {
            return false;
        };
        self.line = line;
        true
    }

    #[inline]
    fn number(&mut self, _: Scalar) -> Result<f64, String> {
        if self.line.is_finished()
            && let Some(next) = self.lines.next()
        {
            self.wrapped_from
                .get_or_insert(std::mem::replace(&mut self.line, next));
        }
        self.line.number()
    }

    /// A row that ends within a later line was too short, and has run into the next row.
    #[inline]
    fn end_row(&mut self) -> Result<(), String> {
        match self.wrapped_from.take() {
            Some(first) if !self.line.is_finished() => {
                self.line = first;
                Err("a number is missing from the row".into())
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn repair(&mut self) -> Option<&'static str> {
        if !self.line.is_finished() {
            Some("a row has more numbers than the header lists; they are not read")
        } else if self.line.had_decimal_comma {
            Some(DECIMAL_COMMAS)
        } else {
            None
        }
    }

    fn place(&self) -> String {
        LineAt(self.text, self.line.start).to_string()
    }
}

pub(super) struct Binary<'a, const BIG_ENDIAN: bool> {
    pub rest: &'a [u8],
    pub file_size: usize,
}

impl<const BIG_ENDIAN: bool> Binary<'_, BIG_ENDIAN> {
    /// The next bytes, least significant first.
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], &'static str> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk().ok_or("the file is cut off")?;
        self.rest = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl<const BIG_ENDIAN: bool> Numbers for Binary<'_, BIG_ENDIAN> {
    #[inline]
    fn next_row(&mut self) -> bool {
        !self.rest.is_empty()
    }

    #[inline(always)]
    fn number(&mut self, scalar: Scalar) -> Result<f64, String> {
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.take()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.take()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    fn has_trailing_data(&self) -> bool {
        self.rest
            .iter()
            .any(|&byte| byte != 0 && !byte.is_ascii_whitespace())
    }

    fn place(&self) -> String {
        format!("byte {}", self.file_size - self.rest.len())
    }
}
