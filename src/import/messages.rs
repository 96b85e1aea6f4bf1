//! Warnings for defects that were repaired, and errors for those that could not be.

use super::{LimitError, ResolveError, SourceLine};
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

pub(super) type Result<T> = std::result::Result<T, ImportError>;

/// A defect that was repaired.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// The file that has it.
    pub file: PathBuf,
    /// Where it first occurs, such as "line 12". Empty for the file as a whole.
    pub place: String,
    /// What is wrong, and what was done about it.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            Location(&self.file, &self.place),
            Printable(&self.message)
        )
    }
}

/// Why a file could not be loaded. Each message includes the cause and names the file.
#[derive(Debug)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "the fields are those of a `Warning`, and the cause"
)]
pub enum ImportError {
    /// The file cannot be read, or there is not enough memory for it.
    Io {
        file: PathBuf,
        source: std::io::Error,
    },
    /// Its extension is none of the `known` ones.
    UnknownFormat {
        file: PathBuf,
        known: Vec<&'static str>,
    },
    /// It has a defect that cannot be repaired.
    Invalid {
        file: PathBuf,
        place: String,
        message: String,
        line: Option<Box<SourceLine>>,
    },
    /// It is valid, but needs a feature that Kawara lacks.
    Unsupported {
        file: PathBuf,
        place: String,
        message: String,
        line: Option<Box<SourceLine>>,
    },
    /// It requires another file, which is missing or may not be read.
    Reference {
        file: PathBuf,
        place: String,
        reference: String,
        source: ResolveError,
        line: Option<Box<SourceLine>>,
    },
    /// It exceeds a limit.
    Limit { file: PathBuf, source: LimitError },
}

impl ImportError {
    /// The file, the place in it and the cause.
    pub(super) fn parts(&self) -> (&Path, &str, String) {
        match self {
            Self::Io { file, source } => (file, "", format!("cannot be read: {source}")),
            Self::UnknownFormat { file, known } => (
                file,
                "",
                format!(
                    "the format is not known; the name must end in one of .{}",
                    known.join(", .")
                ),
            ),
            Self::Invalid {
                file,
                place,
                message,
                ..
            }
            | Self::Unsupported {
                file,
                place,
                message,
                ..
            } => (file, place, message.clone()),
            Self::Reference {
                file,
                place,
                reference,
                source,
                ..
            } => (file, place, format!("\"{reference}\" {source}")),
            Self::Limit { file, source } => (file, "", source.to_string()),
        }
    }
}

impl ImportError {
    /// The file that has the error. It may be one that the loaded file refers to.
    pub fn file(&self) -> &Path {
        self.parts().0
    }

    /// The line that has the error, if the file is a scene file. The error's message ends with it.
    pub fn source_line(&self) -> Option<&SourceLine> {
        match self {
            Self::Invalid { line, .. }
            | Self::Unsupported { line, .. }
            | Self::Reference { line, .. } => line.as_deref(),
            _ => None,
        }
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (file, place, cause) = self.parts();
        write!(f, "{}: {}", Location(file, place), Printable(&cause))?;
        match self.source_line() {
            Some(line) => write!(f, "\n{line}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for ImportError {}

/// A file and a place in it.
struct Location<'a>(&'a Path, &'a str);

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.1.is_empty() { "" } else { ", " };
        write!(
            f,
            "{}{separator}{}",
            Printable(&self.0.to_string_lossy()),
            Printable(self.1)
        )
    }
}

/// Text that quotes a file, made safe for a terminal: control characters are escaped, and the middle
/// of a very long text is left out.
struct Printable<'a>(&'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const KEPT_AT_EACH_END: usize = 500;
        let left_out = KEPT_AT_EACH_END..self.0.chars().count().saturating_sub(KEPT_AT_EACH_END);
        for (index, character) in self.0.chars().enumerate() {
            if left_out.contains(&index) {
                f.write_str(if index == left_out.start { "..." } else { "" })?;
            } else if character.is_control() {
                write!(f, "{}", character.escape_default())?;
            } else {
                f.write_char(character)?;
            }
        }
        Ok(())
    }
}
