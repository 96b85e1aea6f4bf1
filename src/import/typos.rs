//! The rule for when a valid name is close enough to a wrong one to be suggested.

/// Longer names are not compared, since the edit distance takes quadratic time.
const MAX_LENGTH: usize = 100;

/// Whether two names differ only by case and one edit, or by two edits if one has seven or more characters.
///
/// An edit inserts, deletes or replaces a character, or swaps two adjacent ones. Names under three characters allow none.
pub fn is_likely_typo(written: &str, valid: &str) -> bool {
    let [written_length, valid_length] =
        [written, valid].map(|name| name.chars().take(MAX_LENGTH).count());
    let max_edits = match written_length.max(valid_length) {
        ..3 => 0,
        3..7 => 1,
        7..MAX_LENGTH => 2,
        _ => return false,
    };
    written_length.abs_diff(valid_length) <= max_edits
        && strsim::osa_distance(&written.to_lowercase(), &valid.to_lowercase()) <= max_edits
}
