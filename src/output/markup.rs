//! Users' text in a page or a report.

use std::fmt::{self, Write};

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            '\'' | '\n' | '\t' => write!(f, "&#{};", u32::from(character)),
            // XML cannot hold these even as numbers, or they would reorder the text around them.
            '\0'..' '
            | '\u{7f}'..'\u{a0}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{fffe}'..='\u{ffff}' => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}
