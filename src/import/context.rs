//! The context that every reader gets: its file's name, the resolver, the limits and the list of warnings.

use super::{Found, ImportError, Limit, Loaded, Options, Resolver, Unresolved, Warning};
use crate::digest::Digest;
use crate::large_array::LargeArray;
use crate::scene::Scene;
use base64::Engine;
use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{ErrorKind, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Further warnings are not listed.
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

/// The warnings, the files read and the totals for the limits, over all the files of one load.
#[derive(Default)]
pub(crate) struct LoadRecord(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    warnings: Vec<Warning>,
    files: Vec<(PathBuf, Digest)>,
    unresolved: Vec<Unresolved>,
    spent: [u64; Limit::COUNT],
}

impl LoadRecord {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_file(&self, path: &Path, contents: &[u8]) {
        let digest = Digest::of(contents);
        self.entries().files.push((path.into(), digest));
    }

    /// Moves the warnings, and the lists of files that were read or not found, into `loaded`.
    pub fn move_into(&self, loaded: &mut Loaded) {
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
        loaded.warnings = warnings;
        loaded.unresolved = unresolved;
    }
}

/// The context of one file that is being read.
///
/// A `place` is a location in that file, such as `"line 12"`, or `""`. It is only formatted if it is shown.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub file: &'a Path,
    pub resolver: &'a dyn Resolver,
    pub options: &'a Options,
    record: &'a LoadRecord,
    in_archive: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        file: &'a Path,
        resolver: &'a dyn Resolver,
        options: &'a Options,
        record: &'a LoadRecord,
    ) -> Self {
        Self {
            file,
            resolver,
            options,
            record,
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
        let warnings = &mut self.record.entries().warnings;
        if warnings.len() > MAX_WARNINGS {
            return;
        }
        let file = self.file.to_owned();
        let message = message.to_string();
        if warnings
            .iter()
            .any(|earlier| earlier.message == message && earlier.file == file)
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

    /// Turns an error into a warning that ends with `remedy`. An exceeded limit or a lack of memory stays an error.
    pub fn tolerate<T>(
        &self,
        result: Result<T, ImportError>,
        remedy: &str,
    ) -> Result<Option<T>, ImportError> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error @ ImportError::Limit { .. }) => Err(error),
            Err(ImportError::Io { source, .. }) if source.kind() == ErrorKind::OutOfMemory => {
                Err(self.out_of_memory())
            }
            Err(error) => {
                let (file, place, cause) = error.parts();
                self.in_file(file)
                    .warn(place, format_args!("{cause}; {remedy}"));
                Ok(None)
            }
        }
    }

    /// The error for a defect that cannot be repaired.
    pub fn invalid(&self, place: impl Display, message: impl Display) -> ImportError {
        ImportError::Invalid {
            file: self.file.into(),
            place: place.to_string(),
            message: message.to_string(),
            line: None,
        }
    }

    /// The error for a valid file that needs a feature which Kawara lacks.
    pub fn unsupported(&self, place: impl Display, message: impl Display) -> ImportError {
        ImportError::Unsupported {
            file: self.file.into(),
            place: place.to_string(),
            message: message.to_string(),
            line: None,
        }
    }

    /// Checks one amount against a limit.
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

    /// Checks the number of primitives that drawing `scene` takes, with every instance counted.
    pub fn check_drawn_triangles(&self, scene: &Scene) -> Result<(), ImportError> {
        let parts = scene.node_slice().iter().flat_map(|node| &node.parts);
        let count: u64 = parts.map(|part| part.mesh.primitive_count() as u64).sum();
        self.check(Limit::DrawnTriangles, count)
    }

    /// Adds to the load's running total for a limit, and checks that. Call it before allocating.
    /// The mesh builder does this for `Triangles`, and the texture loader for `TotalTexels`.
    pub fn spend(&self, limit: Limit, amount: impl TryInto<u64>) -> Result<(), ImportError> {
        let spent = &mut self.record.entries().spent[limit as usize];
        *spent = spent.saturating_add(amount.try_into().unwrap_or(u64::MAX));
        self.check(limit, *spent)
    }

    /// Counts the triangles of a shape or a terrain. A few bytes can ask for millions, so they have a lower limit too.
    pub fn spend_on_generated(&self, triangles: u64) -> Result<(), ImportError> {
        self.spend(Limit::Triangles, triangles)?;
        self.spend(Limit::GeneratedTriangles, triangles)
    }

    /// The error for a failed allocation.
    pub fn out_of_memory(&self) -> ImportError {
        ImportError::Io {
            file: self.file.into(),
            source: ErrorKind::OutOfMemory.into(),
        }
    }

    /// Checks that this many bytes can be allocated now. Call it before a step that makes large `Vec`s, because
    /// a `Vec` aborts the process when its allocation fails. The memory is not touched, so the check is fast.
    pub fn check_memory(&self, bytes: impl TryInto<usize>) -> Result<(), ImportError> {
        const MIN_CHECKED: usize = 1 << 20;
        let bytes = bytes.try_into().unwrap_or(usize::MAX);
        let mut trial = Vec::<u8>::new();
        if bytes >= MIN_CHECKED && trial.try_reserve_exact(bytes).is_err() {
            return Err(self.out_of_memory());
        }
        // Without this, the compiler could remove the unused allocation.
        std::hint::black_box(trial);
        Ok(())
    }

    /// The path of a file that this one names.
    pub fn find(&self, place: impl Display, reference: &str) -> Result<PathBuf, ImportError> {
        self.find_any(place, reference, [])
    }

    /// Like [`find`](Self::find), but if there is no such file, it tries each of the `alternatives`.
    pub fn find_any(
        &self,
        place: impl Display,
        reference: &str,
        alternatives: impl IntoIterator<Item = String>,
    ) -> Result<PathBuf, ImportError> {
        let found = self.resolver.find(reference, self.file).or_else(|error| {
            let find = |name: String| self.resolver.find(&name, self.file).ok();
            let found = alternatives.into_iter().find_map(find).ok_or(error)?;
            Ok(Found {
                guessed: true,
                ..found
            })
        });
        if !self.in_archive && found.as_ref().ok().is_none_or(|found| found.guessed) {
            self.record.entries().unresolved.push(Unresolved {
                reference: reference.into(),
                from: self.file.into(),
            });
        }
        let found = found.map_err(|source| ImportError::Reference {
            file: self.file.into(),
            place: place.to_string(),
            reference: reference.into(),
            source,
            line: None,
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
    pub fn read_path(&self, path: &Path) -> Result<LargeArray<u8>, ImportError> {
        let unreadable = |source| ImportError::Io {
            file: path.into(),
            source,
        };
        let (size, mut contents) = self.resolver.open(path).map_err(unreadable)?;
        self.in_file(path).check(Limit::FileSize, size)?;
        let mut bytes = LargeArray::try_zeroed(size as usize)
            .ok_or_else(|| unreadable(ErrorKind::OutOfMemory.into()))?;
        contents.read_exact(&mut bytes).map_err(unreadable)?;
        if !self.in_archive {
            self.record.note_file(path, &bytes);
        }
        Ok(bytes)
    }

    /// The contents of a file that this one names, or of a `data:` URI.
    pub fn read(
        &self,
        place: impl Display,
        reference: &str,
    ) -> Result<LargeArray<u8>, ImportError> {
        let Some(uri) = data_uri(reference) else {
            return self.read_path(&self.find(place, reference)?);
        };
        let (kind, data) = uri
            .split_once(',')
            .ok_or_else(|| self.invalid(&place, "a data URI has no comma"))?;
        let data = Cow::from(percent_encoding::percent_decode_str(data));
        if !kind.trim_end().to_ascii_lowercase().ends_with("base64") {
            return Ok(LargeArray::Heap(data.into_owned()));
        }
        let digits: Vec<u8> = data
            .iter()
            .copied()
            .filter(|&byte| byte > b' ' && byte != b'=')
            .collect();
        let decoded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits);
        decoded
            .map(LargeArray::Heap)
            .map_err(|error| self.invalid(place, format_args!("a data URI is not base64: {error}")))
    }
}
