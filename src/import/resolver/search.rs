//! Reading a reference the way its author meant it, in any tree of files.

use super::{Found, ResolveError};
use percent_encoding::percent_decode_str;
use std::path::{Component, Path, PathBuf};

/// A tree of files with a root that the search never leaves.
pub(super) trait Tree {
    fn root(&self) -> &Path;

    /// The one path by which the file at `path` is known. `path` is under the root and has no `..` in it.
    /// Any letter case matches.
    fn file(&self, path: &Path) -> Result<PathBuf, ResolveError>;

    /// The file with this name, in lower case, if the tree holds exactly one.
    fn only_file_named(&self, name: &str) -> Option<PathBuf>;
}

/// Looks for `reference`, written in a file in `folder`: first where it says, then by ever shorter ends of its path.
pub(super) fn find(tree: &impl Tree, reference: &str, folder: &Path) -> Result<Found, ResolveError> {
    let written = reference.trim().trim_matches('"').replace('\\', "/");
    let scheme = written.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    let written = without_file_scheme(&written).unwrap_or(&written);
    // A per cent sign is an escape in a URI, but exporters also write plain paths.
    let mut spellings = vec![percent_decode_str(written).decode_utf8_lossy().replace('\\', "/"), written.into()];
    spellings.dedup();

    let mut refusal = match scheme.as_deref() {
        Some("http" | "https" | "ftp") => ResolveError::Network,
        _ if spellings[0].contains(char::REPLACEMENT_CHARACTER) => ResolveError::NotUtf8,
        _ if spellings[0].contains(|mark| ('\u{300}'..='\u{36f}').contains(&mark)) => ResolveError::Decomposed,
        _ => ResolveError::NotFound,
    };
    let under_root = |path: PathBuf| match without_dots(&path) {
        Some(path) if path.starts_with(tree.root()) => tree.file(&path),
        _ => Err(ResolveError::Outside(tree.root().into())),
    };
    for spelling in &spellings {
        match under_root(folder.join(spelling)) {
            Ok(path) => return Ok(Found { path, guessed: false }),
            Err(outside @ ResolveError::Outside(_)) => refusal = outside,
            Err(_) => {}
        }
    }

    const LONGEST_END: usize = 8;
    let guess = |spelling: &String| {
        let steps: Vec<_> = spelling.split('/').filter(|step| !matches!(*step, "" | "." | "..")).collect();
        let ends = (steps.len().saturating_sub(LONGEST_END)..steps.len()).map(|start| steps[start..].join("/"));
        ends.flat_map(|end| [folder.join(&end), tree.root().join(&end)])
            .find_map(|path| under_root(path).ok())
            .or_else(|| tree.only_file_named(&steps.last()?.to_lowercase()))
    };
    spellings.iter().find_map(guess).map(|path| Found { path, guessed: true }).ok_or(refusal)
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
        Some(escaped) => percent_decode_str(escaped).decode_utf8_lossy().as_ref().into(),
        None => path.into(),
    }
}

fn without_file_scheme(uri: &str) -> Option<&str> {
    let (_, path) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
    let has_drive = matches!(path.as_bytes(), [b'/', letter, b':', ..] if letter.is_ascii_alphabetic());
    Some(if has_drive { &path[1..] } else { path })
}
