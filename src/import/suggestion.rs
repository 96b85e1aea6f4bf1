//! Advice for a name that is not valid.

use crate::import::is_likely_typo;

/// The maximum number of valid names that are listed.
const MAX_LISTED: usize = 40;

/// Suggests the valid name that `wrong` is a typo of. If there is none, it lists the valid names.
pub(super) fn suggestion<'n>(wrong: &str, valid: impl Iterator<Item = &'n str>) -> String {
    let mut names: Vec<_> = valid.collect();
    names.sort_unstable();
    names.dedup();
    let close = names.iter().filter(|name| is_likely_typo(wrong, name));
    if let Some(closest) = close.min_by_key(|name| strsim::osa_distance(wrong, name)) {
        return format!("did you mean \"{closest}\"?");
    }
    match names.len() {
        0 => "the file has none".into(),
        1 => format!("the only choice is {}", names[0]),
        2..=MAX_LISTED => format!("the choices are {}", names.join(", ")),
        _ => format!("the choices include {}", names[..MAX_LISTED].join(", ")),
    }
}
