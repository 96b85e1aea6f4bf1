//! "Did you mean ...?"

/// How alike two names must be, from 0 to 1, for one to be taken as a slip for the other.
const ALIKE: f64 = 0.6;

pub(super) fn likeness(one: &str, other: &str) -> f64 {
    let [one, other] =
        [one, other].map(|name| name.chars().take(64).collect::<String>().to_lowercase());
    strsim::normalized_damerau_levenshtein(&one, &other)
}

/// What to write in place of `wrong`: the nearest valid name, and the rest too unless that is very near.
pub(super) fn suggestion<'n>(wrong: &str, valid: impl Iterator<Item = &'n str>) -> String {
    const LISTED: usize = 40;
    let mut names: Vec<_> = valid.map(|name| (likeness(wrong, name), name)).collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    names.dedup();
    let mut others: Vec<_> = names
        .iter()
        .skip(1)
        .take(LISTED)
        .map(|&(_, name)| name)
        .collect();
    others.sort_unstable();
    match names.first() {
        None => "the file has none".into(),
        Some((likeness, nearest)) if *likeness >= ALIKE || others.is_empty() => {
            format!("did you mean \"{nearest}\"?")
        }
        Some((_, nearest)) => format!(
            "the nearest is \"{nearest}\", and others are {}",
            others.join(", ")
        ),
    }
}
