//! Looks up the indices by which a file's objects refer to each other.

use crate::import::ImportError;
use crate::import::context::Context;
use std::fmt::Display;

/// An entry of one of the file's lists, or an error if the index is out of range.
pub(super) fn entry<'a, T>(
    context: &Context,
    list: &'a [T],
    kind: &str,
    index: usize,
    place: impl Display,
) -> Result<&'a T, ImportError> {
    let missing = || {
        context.invalid(
            place,
            format_args!("there is no {kind} {index}: the file has {}", list.len()),
        )
    };
    list.get(index).ok_or_else(missing)
}

/// An entry that the model does not depend on. An index that is out of range gives a warning.
pub(super) fn optional_entry<'a, T>(
    context: &Context,
    list: &'a [T],
    kind: &str,
    index: usize,
    place: impl Display,
) -> Option<&'a T> {
    context
        .tolerate(entry(context, list, kind, index, place), "it is left out")
        .ok()
        .flatten()
}
