//! Reading a reference the way its author meant it, in any tree of files.

use super::{Found, ResolveError};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// A tree of files with a root that the search never leaves.
pub(super) trait Tree {
    fn root(&self) -> &Path;

    /// The one path by which the file at `path` is known. `path` is under the root and has no `..` in it.
    /// Names match if they are the same when [`folded`].
    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError>;

    /// The file with this [`folded`] name, if the tree holds exactly one.
    fn only_file_named(&self, name: &str) -> Option<PathBuf>;
}

/// A name as it is compared: in lower case, and with accents apart from their letters, as macOS writes them.
pub(super) fn folded(name: impl AsRef<OsStr>) -> String {
    name_from(name.as_ref().as_encoded_bytes())
        .nfd()
        .collect::<String>()
        .to_lowercase()
}

/// Neither a file's name nor a URI's escapes state an encoding. What is not UTF-8 was most likely written on Windows.
fn name_from(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(
        |_| {
            encoding_rs::WINDOWS_1252
                .decode_without_bom_handling(bytes)
                .0
        },
        Cow::from,
    )
}

/// A name from a format that states no encoding. If it is not UTF-8, escapes keep its bytes.
pub(crate) fn reference(name: &[u8]) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
    str::from_utf8(name).map_or_else(|_| percent_encode(name, ESCAPED).to_string(), String::from)
}

/// Looks for `reference`, written in a file in `folder`: first where it says, then by ever shorter ends of its path.
pub(super) fn find(
    tree: &impl Tree,
    reference: &str,
    folder: &Path,
) -> Result<Found, ResolveError> {
    let written = reference
        .trim()
        .trim_matches('"')
        .replace(['\t', '\n', '\r'], "")
        .replace('\\', "/");
    let scheme = written
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    let written = without_file_scheme(&written).unwrap_or(&written);
    // A per cent sign is an escape in a URI, but exporters also write plain paths.
    let unescaped = Cow::from(percent_decode_str(written));
    let mut spellings = vec![name_from(&unescaped).replace('\\', "/"), written.into()];
    spellings.dedup();

    let mut refusal = match scheme.as_deref() {
        Some("http" | "https" | "ftp") => ResolveError::Network,
        _ if String::from_utf8_lossy(&unescaped).contains(char::REPLACEMENT_CHARACTER) => {
            ResolveError::NotUtf8
        }
        _ => ResolveError::NotFound,
    };
    let under_root = |path: PathBuf| match without_dots(&path) {
        Some(path) if path.starts_with(tree.root()) => tree.file(&path),
        _ => Err(ResolveError::Outside(tree.root().into())),
    };
    for spelling in &spellings {
        match under_root(folder.join(spelling)) {
            Ok(path) => {
                return Ok(Found {
                    path,
                    guessed: false,
                });
            }
            Err(outside @ ResolveError::Outside(_)) => refusal = outside,
            Err(_) => {}
        }
    }

    const LONGEST_END: usize = 8;
    let guess = |spelling: &String| {
        let steps: Vec<_> = spelling
            .split('/')
            .filter(|step| !matches!(*step, "" | "." | ".."))
            .collect();
        let ends = (steps.len().saturating_sub(LONGEST_END)..steps.len())
            .map(|start| steps[start..].join("/"));
        ends.flat_map(|end| [folder.join(&end), tree.root().join(&end)])
            .find_map(|path| under_root(path).ok())
            .or_else(|| tree.only_file_named(&folded(steps.last()?)))
    };
    spellings
        .iter()
        .find_map(guess)
        .map(|path| Found {
            path,
            guessed: true,
        })
        .ok_or(refusal)
}

/// The path with each `.` and `..` worked out, unless it climbs above its own start.
pub(super) fn without_dots(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => plain.pop().then_some(())?,
            step => plain.push(step),
        }
    }
    Some(plain)
}

/// The path that a `file:` URI stands for. Anything else is a path already.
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
