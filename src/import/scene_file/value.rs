//! A value of the file with its position, so that an error can point at it.

use super::document::Document;
use super::spelling::Spelling;
use crate::colour::Colour;
use crate::import::ImportError;
use crate::import::messages::Result;
use crate::import::suggestion::suggestion;
use crate::math::{DVec2, DVec3};
use std::fmt::Display;
use std::ops::RangeInclusive;
use toml::Spanned;
use toml::de::DeValue;

/// Larger numbers, or their squares, would overflow `f32`.
const MAX_MAGNITUDE: f64 = 1e18;

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub document: &'a Document<'a>,
    /// Its key, or the key of the list that it is in.
    pub key: &'a str,
    pub raw: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    /// Its byte offset in the file. This is unique among values that are not tables.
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
    pub fn expected(self, expected: impl Display) -> ImportError {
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
        self.error(format_args!("`{}` takes {expected}, not {found}", self.key))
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

    /// The choice that this text names, in any accepted spelling.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let spelling = Spelling::new(text);
        let chosen = choices
            .iter()
            .find(|(name, _)| spelling.means(name))
            .map(|&(_, choice)| choice);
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

    fn number_where(self, expected: impl Display, is_valid: impl Fn(f64) -> bool) -> Result<f64> {
        let float = self
            .raw
            .get_ref()
            .as_float()
            .and_then(|digits| digits.as_str().parse().ok());
        match float.or(self.integer().map(|integer| integer as f64)) {
            Some(number) if number.abs() > MAX_MAGNITUDE => {
                Err(self.expected(format_args!("a number within ±{MAX_MAGNITUDE:e}")))
            }
            Some(number) if !number.is_nan() && is_valid(number) => Ok(number),
            _ => Err(self.expected(expected)),
        }
    }

    pub fn number(self) -> Result<f64> {
        self.number_where("a number", |_| true)
    }

    pub fn positive(self) -> Result<f64> {
        self.number_where("a number above 0", |number| number > 0.0)
    }

    pub fn not_negative(self) -> Result<f64> {
        self.number_where("a number that is 0 or more", |number| number >= 0.0)
    }

    pub fn number_in(self, range: RangeInclusive<f64>) -> Result<f64> {
        self.number_where(
            format_args!("a number from {} to {}", range.start(), range.end()),
            |number| range.contains(&number),
        )
    }

    pub fn fraction(self) -> Result<f64> {
        self.number_in(0.0..=1.0)
    }

    /// An angle from 0 to `max` degrees, converted to radians.
    pub fn angle(self, max: f64) -> Result<f64> {
        self.number_in(0.0..=max).map(f64::to_radians)
    }

    pub fn integer_in(self, range: RangeInclusive<u32>) -> Result<u32> {
        let expected = format_args!("a whole number from {} to {}", range.start(), range.end());
        let is_u32 =
            |number: f64| number.fract() == 0.0 && number >= 0.0 && number <= u32::MAX.into();
        self.number_where(expected, |number| {
            is_u32(number) && range.contains(&(number as u32))
        })
        .map(|number| number as u32)
    }

    pub fn count(self) -> Result<u32> {
        self.integer_in(0..=u32::MAX)
    }

    /// Not negative, because data outputs have -1 where there is no label.
    pub fn label(self) -> Result<i32> {
        Ok(self.integer_in(0..=i32::MAX as u32)? as i32)
    }

    pub fn seed(self) -> Result<u64> {
        self.integer()
            .map(|seed| seed as u64)
            .ok_or_else(|| self.expected("a whole number"))
    }

    /// The items of a list. Any other value is treated as a list of one.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> {
        let items = self
            .raw
            .get_ref()
            .as_array()
            .map_or(std::slice::from_ref(self.raw), |items| items);
        items.iter().map(move |raw| Self { raw, ..self })
    }

    /// One item, or a list of at least one.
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

    /// A list of exactly `N`, or one item that is repeated `N` times.
    pub fn one_or_array<T: Copy, const N: usize>(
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
