//! Filters clap's "a similar argument exists" tips, which by default also name arguments that are not close.

use crate::import::is_likely_typo;
use clap::error::{ContextKind, ContextValue};

/// Removes each suggested command, option or value that what the user wrote is not a likely typo of.
pub fn remove_distant_suggestions(error: &mut clap::Error) {
    for (written, suggested) in [
        (
            ContextKind::InvalidSubcommand,
            ContextKind::SuggestedSubcommand,
        ),
        (ContextKind::InvalidArg, ContextKind::SuggestedArg),
        (ContextKind::InvalidValue, ContextKind::SuggestedValue),
    ] {
        let Some(written) = error.get(written).map(ToString::to_string) else {
            continue;
        };
        let mut names = match error.remove(suggested) {
            Some(ContextValue::String(name)) => vec![name],
            Some(ContextValue::Strings(names)) => names,
            _ => continue,
        };
        names.retain(|name| {
            is_likely_typo(
                written.trim_start_matches('-'),
                name.trim_start_matches('-'),
            )
        });
        if !names.is_empty() {
            error.insert(suggested, ContextValue::Strings(names));
        }
    }
}
