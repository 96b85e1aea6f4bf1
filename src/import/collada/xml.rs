//! From bytes to an XML tree, past the slips that exporters make.

use super::Result;
use crate::import::Limit;
use crate::import::context::Context;
use roxmltree::{Document, Error, ParsingOptions};
use std::borrow::Cow;
use typed_arena::Arena;

/// Parses a file. Text that had to be converted or mended is kept in `texts`.
pub(super) fn parse<'a>(context: &Context, bytes: &'a [u8], texts: &'a Arena<Vec<u8>>) -> Result<Document<'a>> {
    let keep = |text: String| str::from_utf8(texts.alloc(text.into_bytes())).unwrap_or_default();
    let text = match xmldecl::parse(bytes).unwrap_or(encoding_rs::UTF_8).decode(bytes).0 {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => keep(text),
    };
    let text = text.trim_matches(|character| character <= ' ');
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    context.check(Limit::Elements, count(b'<') + count(b'='))?;

    // Entities are the way to make a small file huge, and no exporter declares any.
    let options = || ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let error = match Document::parse_with_options(text, options()) {
        Ok(document) => return Ok(document),
        Err(error) => error,
    };
    let place = format!("line {}", error.pos().row);
    if let Error::MalformedEntityReference(_)
    | Error::UnknownEntityReference(..)
    | Error::NonXmlChar(..)
    | Error::InvalidAttributeValue(_)
    | Error::InvalidChar(_, b'<', _) = error
        && let Ok(document) = Document::parse_with_options(keep(escape_strays(text)), options())
    {
        context.warn(place, "a character that XML forbids here, such as a bare & or <, is taken as plain text");
        return Ok(document);
    }
    Err(match error {
        _ if text.is_empty() => context.invalid("", "the file is empty"),
        _ if !text.starts_with('<') => {
            let start: String = text.chars().take(40).collect();
            context.invalid("", format_args!("this is not COLLADA, nor any XML: it starts with {start:?}"))
        }
        Error::DtdDetected => context.unsupported("", "XML entity declarations are not read; write their values out"),
        _ if text.contains("<COLLADA") && !text.contains("</COLLADA") => {
            let place = format!("line {}", count(b'\n') + 1);
            context.invalid(place, format_args!("the file is cut off before its closing </COLLADA> ({error})"))
        }
        _ => context.invalid(place, format_args!("the XML is broken: {error}")),
    })
}

/// Escapes what exporters copy from names and paths without escaping it. Lines keep their numbers.
fn escape_strays(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let (mut in_tag, mut quote, mut verbatim_until) = (false, None, 0);
    for (at, character) in text.char_indices() {
        let rest = &text[at..];
        match character {
            '\0'..' ' if !matches!(character, '\t' | '\n' | '\r') => {
                mended.push(' ');
                continue;
            }
            _ if at < verbatim_until => {}
            '&' if !starts_with_reference(rest) => {
                mended.push_str("&amp;");
                continue;
            }
            '<' if quote.is_some() => {
                mended.push_str("&lt;");
                continue;
            }
            '<' if rest.starts_with("<!--") => verbatim_until = at + rest.find("-->").unwrap_or(rest.len()),
            '<' if rest.starts_with("<![CDATA[") => verbatim_until = at + rest.find("]]>").unwrap_or(rest.len()),
            '<' => in_tag = true,
            '>' if quote.is_none() => in_tag = false,
            '"' | '\'' if in_tag && quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        mended.push(character);
    }
    mended
}

fn starts_with_reference(text: &str) -> bool {
    let named = ["&amp;", "&lt;", "&gt;", "&quot;", "&apos;"].iter().any(|name| text.starts_with(name));
    let digits =
        text.strip_prefix("&#").map(|rest| rest.trim_start_matches(|c: char| c == 'x' || c.is_ascii_hexdigit()));
    named || digits.is_some_and(|rest| rest.starts_with(';'))
}
