//! Searches a tree of files for the one that a reference means.

use super::{Found, ResolveError, Resolver};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// A tree of files, on disk or in memory.
pub(super) trait Tree: Resolver {
    /// The folder that the search never leaves.
    fn base(&self) -> &Path;

    /// The error for a path that may not be read.
    fn outside_error(&self) -> ResolveError;

    /// The canonical path of the file at `path`, which is under the base and has no `..` in it.
    /// Names match if they are the same when [`folded`].
    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError>;

    /// The file with this [`folded`] name, if the tree holds exactly one.
    fn only_file_named(&self, name: &str) -> Option<PathBuf>;
}

/// A name in the form used for comparison: lower case, and in Unicode normalisation form D, as macOS writes it.
pub(super) fn folded(name: impl AsRef<OsStr>) -> String {
    decode_name(name.as_ref().as_encoded_bytes())
        .nfd()
        .collect::<String>()
        .to_lowercase()
}

/// File names and percent escapes do not state an encoding. What is not UTF-8 is read as Windows-1252.
fn decode_name(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(name) => name.into(),
        Err(_) => {
            encoding_rs::WINDOWS_1252
                .decode_without_bom_handling(bytes)
                .0
        }
    }
}

/// A name from a format that states no encoding. If it is not UTF-8, its bytes are kept as percent escapes.
pub(crate) fn reference(name: &[u8]) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
    str::from_utf8(name).map_or_else(|_| percent_encode(name, ESCAPED).to_string(), String::from)
}

/// The paths that a reference may mean. A per cent sign is an escape in a URI, but exporters also write paths
/// without escapes.
fn spellings(reference: &str) -> Vec<String> {
    let written = cleaned(reference);
    let written = without_file_scheme(&written).unwrap_or(&written);
    let unescaped = Cow::from(percent_decode_str(written));
    let mut spellings = vec![decode_name(&unescaped).replace('\\', "/"), written.into()];
    spellings.dedup();
    spellings
}

fn cleaned(reference: &str) -> String {
    without_quotes(reference.trim())
        .replace(['\t', '\n', '\r'], "")
        .replace('\\', "/")
}

fn under_base(tree: &impl Tree, path: &Path) -> Result<PathBuf, ResolveError> {
    match without_dots(path) {
        Some(path) if path.starts_with(tree.base()) => tree.file(&path),
        _ => Err(tree.outside_error()),
    }
}

/// Looks for `reference`, written in a file in `folder`, only at the path given.
pub(super) fn find_exactly(
    tree: &impl Tree,
    reference: &str,
    folder: &Path,
) -> Result<Found, ResolveError> {
    let written = cleaned(reference);
    let scheme = written
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    let unescaped = percent_decode_str(&written).decode_utf8_lossy();
    let mut error = match scheme.as_deref() {
        Some("http" | "https" | "ftp") => ResolveError::Network,
        _ if unescaped.contains(char::REPLACEMENT_CHARACTER) => ResolveError::NotUtf8,
        _ => ResolveError::NotFound,
    };
    for spelling in spellings(reference) {
        match under_base(tree, &folder.join(spelling)) {
            Ok(path) => {
                return Ok(Found {
                    path,
                    guessed: false,
                });
            }
            Err(outside @ ResolveError::Outside(_)) => error = outside,
            Err(_) => {}
        }
    }
    Err(error)
}

/// Looks for `reference`, written in a file in `folder`: first at the path given, then at shorter and shorter suffixes of it.
pub(super) fn find(
    tree: &impl Tree,
    reference: &str,
    folder: &Path,
) -> Result<Found, ResolveError> {
    let error = match find_exactly(tree, reference, folder) {
        Ok(found) => return Ok(found),
        Err(error) => error,
    };
    const MAX_SUFFIX_COMPONENTS: usize = 8;
    let guess = |spelling: &String| {
        let components: Vec<_> = spelling
            .split('/')
            .filter(|component| !matches!(*component, "" | "." | ".."))
            .collect();
        let suffixes = (components.len().saturating_sub(MAX_SUFFIX_COMPONENTS)..components.len())
            .map(|start| components[start..].join("/"));
        suffixes
            .flat_map(|suffix| [folder.join(&suffix), tree.base().join(&suffix)])
            .find_map(|path| under_base(tree, &path).ok())
            .or_else(|| tree.only_file_named(&folded(components.last()?)))
    };
    spellings(reference)
        .iter()
        .find_map(guess)
        .map(|path| Found {
            path,
            guessed: true,
        })
        .ok_or(error)
}

/// Some exporters put a name in quotes if it has spaces.
pub(crate) fn without_quotes(name: &str) -> &str {
    let single_quoted = name.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
    single_quoted.unwrap_or(name).trim_matches('"')
}

/// The path with each `.` and `..` resolved, or `None` if it leads above its own start.
pub(super) fn without_dots(path: &Path) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                if !resolved.pop() {
                    return None;
                }
            }
            component => resolved.push(component),
        }
    }
    Some(resolved)
}

/// The path that a `file:` URI stands for. Anything else is returned unchanged.
pub(crate) fn path_from_uri(path: &Path) -> PathBuf {
    match path.to_str().and_then(without_file_scheme) {
        Some(escaped) => percent_decode_str(escaped)
            .decode_utf8_lossy()
            .as_ref()
            .into(),
        None => path.into(),
    }
}

fn without_file_scheme(uri: &str) -> Option<&str> {
    let (_, path) = uri
        .split_once(':')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = path
        .strip_prefix("//localhost")
        .or(path.strip_prefix("//"))
        .unwrap_or(path);
    let has_drive =
        matches!(path.as_bytes(), [b'/', letter, b':', ..] if letter.is_ascii_alphabetic());
    Some(if has_drive { &path[1..] } else { path })
}
