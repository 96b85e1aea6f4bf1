//! What every reader is handed: its file's name, the way to other files, the limits and the warnings.

use super::{ImportError, Limit, Loaded, Options, Resolver, Unresolved, Warning};
use crate::bulk::Bulk;
use crate::digest::Digest;
use base64::Engine;
use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{ErrorKind, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A file with more defects than this is not made clearer by listing them.
const MAX_WARNINGS: usize = 200;

/// Bytes that may be borrowed, decoded or read from a file.
pub(crate) type Bytes<'a> = Box<dyn Deref<Target = [u8]> + Send + Sync + 'a>;

/// What follows the scheme, if a reference is a `data:` URI.
pub(crate) fn data_uri(reference: &str) -> Option<&str> {
    let (scheme, rest) = reference.trim_start().split_at_checked("data:".len())?;
    scheme.eq_ignore_ascii_case("data:").then_some(rest)
}

/// The text of a file: UTF-8, unless a byte order mark says otherwise.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// What one load has said, read and spent, over all its files.
#[derive(Default)]
pub(crate) struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    warnings: Vec<Warning>,
    files: Vec<(PathBuf, Digest)>,
    unresolved: Vec<Unresolved>,
    spent: [u64; Limit::COUNT],
}

impl Ledger {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_file(&self, path: &Path, contents: &[u8]) {
        let digest = Digest::of(contents);
        self.entries().files.push((path.into(), digest));
    }

    /// Tells `loaded` of the warnings, and of the files that were read or looked for.
    pub fn close(&self, loaded: &mut Loaded) {
        let Entries {
            warnings,
            mut files,
            mut unresolved,
            ..
        } = std::mem::take(&mut *self.entries());
        let mut seen = HashSet::new();
        files.retain(|(file, _)| seen.insert(file.clone()));
        unresolved.sort();
        unresolved.dedup();
        (loaded.files, loaded.digests) = files.into_iter().unzip();
        (loaded.warnings, loaded.unresolved) = (warnings, unresolved);
    }
}

/// The surroundings of one file that is being read.
///
/// A `place` is where in that file, such as `"line 12"`, or `""`. It is only formatted if it is shown.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub file: &'a Path,
    pub resolver: &'a dyn Resolver,
    pub options: &'a Options,
    ledger: &'a Ledger,
    in_archive: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        file: &'a Path,
        resolver: &'a dyn Resolver,
        options: &'a Options,
        ledger: &'a Ledger,
    ) -> Self {
        Self {
            file,
            resolver,
            options,
            ledger,
            in_archive: false,
        }
    }

    /// The context of another file of the same load, such as an OBJ file's materials.
    pub fn in_file(self, file: &'a Path) -> Self {
        Self { file, ..self }
    }

    /// The same context for the files in an archive, which are not listed among those read.
    pub fn inside_archive(self, resolver: &'a dyn Resolver) -> Self {
        Self {
            resolver,
            in_archive: true,
            ..self
        }
    }

    /// Reports a repair, unless this file has had the same message. Warnings keep the order of the calls.
    pub fn warn(&self, place: impl Display, message: impl Display) {
        let warnings = &mut self.ledger.entries().warnings;
        if warnings.len() > MAX_WARNINGS {
            return;
        }
        let (file, message) = (self.file.to_owned(), message.to_string());
        if warnings
            .iter()
            .any(|said| said.message == message && said.file == file)
        {
            return;
        }
        warnings.push(if warnings.len() < MAX_WARNINGS {
            Warning {
                file,
                place: place.to_string(),
                message,
            }
        } else {
            Warning {
                file,
                place: String::new(),
                message: "further repairs are not listed".into(),
            }
        });
    }

    /// Turns an error into a warning that ends with `remedy`. A passed limit stays an error.
    pub fn tolerate<T>(
        &self,
        result: Result<T, ImportError>,
        remedy: &str,
    ) -> Result<Option<T>, ImportError> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error @ ImportError::Limit { .. }) => Err(error),
            Err(error) => {
                let (file, place, cause) = error.parts();
                self.in_file(file)
                    .warn(place, format_args!("{cause}; {remedy}"));
                Ok(None)
            }
        }
    }

    /// The error for a defect that has no sensible reading.
    pub fn invalid(&self, place: impl Display, message: impl Display) -> ImportError {
        ImportError::Invalid {
            file: self.file.into(),
            place: place.to_string(),
            message: message.to_string(),
        }
    }

    /// The error for a sound file that needs what Kawara does not do.
    pub fn unsupported(&self, place: impl Display, message: impl Display) -> ImportError {
        ImportError::Unsupported {
            file: self.file.into(),
            place: place.to_string(),
            message: message.to_string(),
        }
    }

    /// Holds one amount against a limit.
    pub fn check(&self, limit: Limit, amount: impl TryInto<u64>) -> Result<(), ImportError> {
        let checked = self
            .options
            .limits
            .check(limit, amount.try_into().unwrap_or(u64::MAX));
        checked.map_err(|source| ImportError::Limit {
            file: self.file.into(),
            source,
        })
    }

    /// Adds to the load's running total for a limit, and checks that. Call it before taking the memory.
    /// The mesh builder spends `Triangles`, and the texture loader `TotalTexels`.
    pub fn spend(&self, limit: Limit, amount: impl TryInto<u64>) -> Result<(), ImportError> {
        let spent = &mut self.ledger.entries().spent[limit as usize];
        *spent = spent.saturating_add(amount.try_into().unwrap_or(u64::MAX));
        self.check(limit, *spent)
    }

    /// The path of a file that this one names.
    pub fn find(&self, place: impl Display, reference: &str) -> Result<PathBuf, ImportError> {
        let found = self.resolver.find(reference, self.file);
        if !self.in_archive && found.as_ref().ok().is_none_or(|found| found.guessed) {
            self.ledger.entries().unresolved.push(Unresolved {
                reference: reference.into(),
                from: self.file.into(),
            });
        }
        let found = found.map_err(|source| ImportError::Reference {
            file: self.file.into(),
            place: place.to_string(),
            reference: reference.into(),
            source,
        })?;
        if found.guessed {
            let path = found.path.display();
            self.warn(
                place,
                format_args!("\"{reference}\" is not where the file says; \"{path}\" is used"),
            );
        }
        Ok(found.path)
    }

    /// The contents of a file that [`find`](Self::find) gave.
    pub fn read_path(&self, path: &Path) -> Result<Bulk<u8>, ImportError> {
        let unreadable = |source| ImportError::Io {
            file: path.into(),
            source,
        };
        let (size, mut contents) = self.resolver.open(path).map_err(unreadable)?;
        self.in_file(path).check(Limit::FileSize, size)?;
        let mut bytes = Bulk::try_zeroed(size as usize)
            .ok_or_else(|| unreadable(ErrorKind::OutOfMemory.into()))?;
        contents.read_exact(&mut bytes).map_err(unreadable)?;
        if !self.in_archive {
            self.ledger.note_file(path, &bytes);
        }
        Ok(bytes)
    }

    /// The contents of a file that this one names, or of a `data:` URI.
    pub fn read(&self, place: impl Display, reference: &str) -> Result<Bulk<u8>, ImportError> {
        let Some(uri) = data_uri(reference) else {
            return self.read_path(&self.find(place, reference)?);
        };
        let (kind, data) = uri
            .split_once(',')
            .ok_or_else(|| self.invalid(&place, "a data URI has no comma"))?;
        let data = Cow::from(percent_encoding::percent_decode_str(data));
        if !kind.trim_end().to_ascii_lowercase().ends_with("base64") {
            return Ok(Bulk::Ordinary(data.into_owned()));
        }
        let digits: Vec<u8> = data
            .iter()
            .copied()
            .filter(|&byte| byte > b' ' && byte != b'=')
            .collect();
        let decoded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits);
        decoded
            .map(Bulk::Ordinary)
            .map_err(|error| self.invalid(place, format_args!("a data URI is not base64: {error}")))
    }
}
