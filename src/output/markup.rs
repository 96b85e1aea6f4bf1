//! Escapes users' text for HTML and XML.

use std::fmt::{self, Write};

/// Displays text with HTML and XML escapes. It is safe between tags and in a quoted attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            '\'' | '\n' | '\t' => write!(f, "&#{};", u32::from(character)),
            // Control characters are not valid XML, and bidirectional controls would reorder the text around them.
            '\0'..' '
            | '\u{7f}'..'\u{a0}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{fffe}'..='\u{ffff}' => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}
