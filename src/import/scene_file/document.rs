//! The text of a scene file, and the conversion from a byte offset to a line and a column.

use crate::import::context::Context;
use crate::import::{ImportError, SourceLine};
use std::fmt::{self, Display};

/// The number of bytes between two entries of [`Document::checkpoints`].
const STRIDE: usize = 256;

/// The file that is being read.
pub(super) struct Document<'a> {
    pub context: Context<'a>,
    pub text: &'a str,
    /// The line and column at every `STRIDE` bytes, so that each warning does not count from the start of the file.
    checkpoints: Vec<(usize, usize)>,
}

/// The line and column that come after these bytes of UTF-8.
fn advance(start: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(start, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        // A continuation byte is part of the character before it.
        0x80..0xc0 => (line, column),
        _ => (line, column + 1),
    })
}

impl<'a> Document<'a> {
    pub fn new(context: Context<'a>, text: &'a str) -> Self {
        let mut checkpoints = vec![(1, 1)];
        for (index, chunk) in text.as_bytes().chunks_exact(STRIDE).enumerate() {
            checkpoints.push(advance(checkpoints[index], chunk));
        }
        Self {
            context,
            text,
            checkpoints,
        }
    }

    /// The line and column of a byte.
    pub fn place(&self, offset: usize) -> impl Display {
        fmt::from_fn(move |f| {
            let (chunks, rest) =
                self.text.as_bytes()[..offset.min(self.text.len())].as_chunks::<STRIDE>();
            let (line, column) = advance(self.checkpoints[chunks.len()], rest);
            write!(f, "line {line}, column {column}")
        })
    }

    pub fn error(&self, offset: usize, message: impl Display) -> ImportError {
        self.context.invalid(self.place(offset), message)
    }

    /// Adds the source line to an error whose place is in this file.
    pub fn with_source_line(&self, mut error: ImportError) -> ImportError {
        if let ImportError::Invalid {
            file, place, line, ..
        }
        | ImportError::Unsupported {
            file, place, line, ..
        }
        | ImportError::Reference {
            file, place, line, ..
        } = &mut error
            && file == self.context.file
        {
            *line = self.source_line(place).map(Box::new);
        }
        error
    }

    /// `place` is text from [`Self::place`]. Errors from outside this module keep only that text, and not the offset.
    fn source_line(&self, place: &str) -> Option<SourceLine> {
        let (number, column) = place.strip_prefix("line ")?.split_once(", column ")?;
        let number: usize = number.parse().ok()?;
        let text = self.text.split('\n').nth(number - 1)?;
        Some(SourceLine::new(text, number, column.parse().ok()?))
    }
}
