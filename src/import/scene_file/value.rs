//! One value of the file, which knows where it stands and so can say where it is wrong.

use super::suggestion::suggestion;
use crate::colour::Colour;
use crate::import::ImportError;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::math::{DVec2, DVec3};
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use toml::Spanned;
use toml::de::DeValue;

/// Larger numbers, or their squares, would not survive as `f32`.
const LARGEST: f64 = 1e18;

/// The file that is being read.
pub(super) struct Document<'a> {
    pub context: Context<'a>,
    text: &'a str,
    /// The line and column at every `STRIDE` bytes, so that a file with many warnings is not counted through for each.
    milestones: Vec<(usize, usize)>,
}

const STRIDE: usize = 256;

/// The line and column that come after these bytes of UTF-8.
fn advance(start: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(start, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        0x80..0xc0 => (line, column),
        _ => (line, column + 1),
    })
}

impl<'a> Document<'a> {
    pub fn new(context: Context<'a>, text: &'a str) -> Self {
        let mut milestones = vec![(1, 1)];
        for (index, stretch) in text.as_bytes().chunks_exact(STRIDE).enumerate() {
            milestones.push(advance(milestones[index], stretch));
        }
        Self {
            context,
            text,
            milestones,
        }
    }

    /// The line and column of a byte.
    pub fn place(&self, offset: usize) -> impl Display {
        fmt::from_fn(move |f| {
            let (strides, rest) =
                self.text.as_bytes()[..offset.min(self.text.len())].as_chunks::<STRIDE>();
            let (line, column) = advance(self.milestones[strides.len()], rest);
            write!(f, "line {line}, column {column}")
        })
    }

    pub fn error(&self, offset: usize, message: impl Display) -> ImportError {
        self.context.invalid(self.place(offset), message)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub document: &'a Document<'a>,
    /// The key that it, or the list that it is in, stands under.
    pub key: &'a str,
    pub raw: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    /// Where it starts in the file. No two values that are not tables share this.
    pub fn offset(self) -> usize {
        self.raw.span().start
    }

    pub fn place(self) -> impl Display {
        self.document.place(self.offset())
    }

    pub fn error(self, message: impl Display) -> ImportError {
        self.document.error(self.offset(), message)
    }

    /// The error for a value that is not what its key takes.
    pub fn expected(self, wanted: impl Display) -> ImportError {
        let found = match self.raw.get_ref() {
            DeValue::Table(_) => "a table".into(),
            DeValue::Array(items) => format!("a list of {}", items.len()),
            _ => self
                .document
                .text
                .get(self.raw.span())
                .unwrap_or_default()
                .to_owned(),
        };
        self.error(format_args!("`{}` takes {wanted}, not {found}", self.key))
    }

    pub fn is_list(self) -> bool {
        self.raw.get_ref().is_array()
    }

    pub fn is_table(self) -> bool {
        self.raw.get_ref().is_table()
    }

    pub fn is_text(self) -> bool {
        self.raw.get_ref().is_str()
    }

    pub fn flag(self) -> Result<bool> {
        self.raw
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.expected("true or false"))
    }

    pub fn text(self) -> Result<&'a str> {
        self.raw
            .get_ref()
            .as_str()
            .ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn colour(self) -> Result<Colour> {
        let text = self.text().map_err(|_| {
            self.expected("a CSS colour in quotes, such as \"#ff8800\" or \"teal\"")
        })?;
        text.parse().map_err(|error| self.error(error))
    }

    /// One of some named things.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let chosen = choices
            .iter()
            .find(|(name, _)| *name == text)
            .map(|&(_, thing)| thing);
        let names = choices.iter().map(|&(name, _)| name);
        chosen.ok_or_else(|| {
            self.error(format_args!(
                "`{}` cannot be \"{text}\"; {}",
                self.key,
                suggestion(text, names)
            ))
        })
    }

    fn integer(self) -> Option<i128> {
        let digits = self.raw.get_ref().as_integer()?;
        i128::from_str_radix(digits.as_str(), digits.radix()).ok()
    }

    fn number_that(self, wanted: impl Display, is_fit: impl Fn(f64) -> bool) -> Result<f64> {
        let fraction = self
            .raw
            .get_ref()
            .as_float()
            .and_then(|digits| digits.as_str().parse().ok());
        match fraction.or(self.integer().map(|whole| whole as f64)) {
            Some(number) if number.abs() > LARGEST => {
                Err(self.expected(format_args!("a number within ±{LARGEST:e}")))
            }
            Some(number) if !number.is_nan() && is_fit(number) => Ok(number),
            _ => Err(self.expected(wanted)),
        }
    }

    pub fn number(self) -> Result<f64> {
        self.number_that("a number", |_| true)
    }

    pub fn positive(self) -> Result<f64> {
        self.number_that("a number above 0", |number| number > 0.0)
    }

    pub fn not_negative(self) -> Result<f64> {
        self.number_that("a number that is 0 or more", |number| number >= 0.0)
    }

    pub fn within(self, range: RangeInclusive<f64>) -> Result<f64> {
        self.number_that(
            format_args!("a number from {} to {}", range.start(), range.end()),
            |it| range.contains(&it),
        )
    }

    pub fn fraction(self) -> Result<f64> {
        self.within(0.0..=1.0)
    }

    /// Degrees up to `most`, as radians.
    pub fn angle(self, most: f64) -> Result<f64> {
        self.within(0.0..=most).map(f64::to_radians)
    }

    pub fn whole(self, range: RangeInclusive<u32>) -> Result<u32> {
        let wanted = format_args!("a whole number from {} to {}", range.start(), range.end());
        let fits =
            |number: f64| number.fract() == 0.0 && number >= 0.0 && number <= u32::MAX.into();
        self.number_that(wanted, |number| {
            fits(number) && range.contains(&(number as u32))
        })
        .map(|number| number as u32)
    }

    pub fn count(self) -> Result<u32> {
        self.whole(0..=u32::MAX)
    }

    pub fn seed(self) -> Result<u64> {
        self.integer()
            .map(|seed| seed as u64)
            .ok_or_else(|| self.expected("a whole number"))
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> {
        let items = self
            .raw
            .get_ref()
            .as_array()
            .map_or(std::slice::from_ref(self.raw), |items| items);
        items.iter().map(move |raw| Self { raw, ..self })
    }

    /// One thing, or a list of at least one.
    pub fn list<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        if self.items().len() == 0 {
            return Err(self.expected("at least one item"));
        }
        self.items().map(read).collect()
    }

    /// A list of exactly `N`.
    pub fn array<T, const N: usize>(self, read: impl FnMut(Self) -> Result<T>) -> Result<[T; N]> {
        let wrong_length = || self.expected(format_args!("a list of {N} in square brackets"));
        if self.items().len() != N {
            return Err(wrong_length());
        }
        self.list(read)?.try_into().map_err(|_| wrong_length())
    }

    /// A list of exactly `N`, or one thing that stands for them all.
    pub fn each<T: Copy, const N: usize>(
        self,
        mut read: impl FnMut(Self) -> Result<T>,
    ) -> Result<[T; N]> {
        if self.is_list() {
            self.array(read)
        } else {
            Ok([read(self)?; N])
        }
    }

    pub fn pair(self) -> Result<DVec2> {
        self.array(Self::number).map(DVec2::from_array)
    }

    pub fn vector(self) -> Result<DVec3> {
        self.array(Self::number).map(DVec3::from_array)
    }

    pub fn direction(self) -> Result<DVec3> {
        self.vector()?
            .try_normalize()
            .ok_or_else(|| self.error(format_args!("`{}` cannot be all zeros", self.key)))
    }
}
