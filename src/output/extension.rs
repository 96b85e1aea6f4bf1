//! Telling a file's format from its name.

use super::format::EXTENSIONS;
use super::{DataFormat, Format, OutputError};
use std::path::Path;

impl Format {
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, OutputError> {
        named_by(path.as_ref(), EXTENSIONS)
            .ok_or_else(|| OutputError::UnknownFormat(path.as_ref().into()))
    }
}

impl DataFormat {
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, OutputError> {
        let format = named_by(
            path.as_ref(),
            &[("npy", Self::Npy), ("exr", Self::Exr), ("png", Self::Png)],
        );
        format.ok_or_else(|| OutputError::UnknownDataFormat(path.as_ref().into()))
    }
}

fn named_by<T: Copy>(path: &Path, extensions: &[(&str, T)]) -> Option<T> {
    let extension = path.extension()?;
    extensions
        .iter()
        .find(|(known, _)| extension.eq_ignore_ascii_case(known))
        .map(|&(_, format)| format)
}
