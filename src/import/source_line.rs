//! The line of a file that an error is in, with the error's column marked.

use std::fmt;
use textwrap::core::display_width;

/// The maximum number of characters that are shown on each side of the marked one.
const CONTEXT: usize = 60;

/// A line of a scene file. It displays as two lines: the text, and a `^` under the error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    number: usize,
    before: String,
    from_error: String,
}

impl SourceLine {
    /// `number` and `column` count from 1, and `column` counts characters.
    pub(super) fn new(text: &str, number: usize, column: usize) -> Self {
        let text = text.trim_end();
        let start = (column - 1).saturating_sub(CONTEXT);
        let mut characters = text.chars().skip(start).map(printable);
        let mut before: String = characters.by_ref().take(column - 1 - start).collect();
        let mut from_error: String = characters.by_ref().take(CONTEXT).collect();
        if start > 0 {
            before.insert_str(0, "...");
        }
        if characters.next().is_some() {
            from_error += "...";
        }
        Self {
            number,
            before,
            from_error,
        }
    }
}

/// Replaces a character that a terminal would act on.
fn printable(character: char) -> char {
    match character {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let number = self.number.to_string();
        writeln!(f, "{number} | {}{}", self.before, self.from_error)?;
        write!(
            f,
            "{} | {}^",
            " ".repeat(number.len()),
            " ".repeat(display_width(&self.before))
        )
    }
}
