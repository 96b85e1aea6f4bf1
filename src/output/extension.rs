//! Finds a file's format from its extension.

use super::format::EXTENSIONS;
use super::{DataFormat, Format, OutputError};
use std::path::Path;

impl Format {
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, OutputError> {
        format_of(path.as_ref(), EXTENSIONS)
            .ok_or_else(|| OutputError::UnknownFormat(path.as_ref().into()))
    }
}

impl DataFormat {
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, OutputError> {
        let format = format_of(
            path.as_ref(),
            &[("npy", Self::Npy), ("exr", Self::Exr), ("png", Self::Png)],
        );
        format.ok_or_else(|| OutputError::UnknownDataFormat(path.as_ref().into()))
    }
}

fn format_of<T: Copy>(path: &Path, extensions: &[(&str, T)]) -> Option<T> {
    let extension = path.extension()?;
    extensions
        .iter()
        .find(|(known, _)| extension.eq_ignore_ascii_case(known))
        .map(|&(_, format)| format)
}
