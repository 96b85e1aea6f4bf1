//! Parses XML, and repairs the syntax errors that exporters commonly make.

use crate::import::Limit;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::large_array::LargeArray;
use roxmltree::{Document, Error, ParsingOptions};
use std::borrow::Cow;
use typed_arena::Arena;

/// A format that is written in XML.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub name: &'static str,
    /// The tag of its root element.
    pub root: &'static str,
}

/// Parses a file, and checks its root element. Text that had to be converted or repaired is stored in `texts`.
pub(super) fn parse<'a>(
    context: &Context,
    bytes: &'a [u8],
    texts: &'a Arena<LargeArray<u8>>,
    dialect: Dialect,
) -> Result<Document<'a>> {
    let document = parse_any(context, bytes, texts, dialect)?;
    match document.root_element().tag_name().name() {
        root if root == dialect.root => Ok(document),
        root => Err(context.invalid(
            "",
            format_args!("this is not {}: its root element is <{root}>", dialect.name),
        )),
    }
}

fn parse_any<'a>(
    context: &Context,
    bytes: &'a [u8],
    texts: &'a Arena<LargeArray<u8>>,
    Dialect { name, root }: Dialect,
) -> Result<Document<'a>> {
    let store = |text: String| {
        str::from_utf8(texts.alloc(LargeArray::Heap(text.into_bytes()))).unwrap_or_default()
    };
    let text = match xmldecl::parse(bytes)
        .unwrap_or(encoding_rs::UTF_8)
        .decode(bytes)
        .0
    {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => store(text),
    };
    let text = text.trim_matches(|character| character <= ' ');
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    context.check(Limit::Elements, count(b'<') + count(b'='))?;

    // Entity expansion can make a small file huge, and no exporter declares entities.
    let options = || ParsingOptions {
        allow_dtd: !text.contains("<!ENTITY"),
        ..ParsingOptions::default()
    };
    let error = match Document::parse_with_options(text, options()) {
        Ok(document) => return Ok(document),
        Err(error) => error,
    };
    let place = format!("line {}", error.pos().row);
    if text.starts_with('<')
        && error != Error::DtdDetected
        && let Ok(document) = Document::parse_with_options(store(repair(text, root)), options())
    {
        context.warn(
            place,
            format_args!(
                "the XML is not well-formed ({error}); such errors are skipped or read as plain text"
            ),
        );
        return Ok(document);
    }
    Err(match error {
        _ if text.is_empty() => context.invalid("", "the file is empty"),
        _ if !text.starts_with('<') => {
            let start: String = text.chars().take(40).collect();
            context.invalid(
                "",
                format_args!("this is not {name}, nor any XML: it starts with {start:?}"),
            )
        }
        Error::DtdDetected => context.unsupported(
            "",
            "XML entity declarations are not read; write their values out",
        ),
        _ if text.contains(&format!("<{root}")) && !text.contains(&format!("</{root}")) => {
            let place = format!("line {}", count(b'\n') + 1);
            context.invalid(
                place,
                format_args!("the file is cut off before its closing </{root}> ({error})"),
            )
        }
        _ => context.invalid(place, format_args!("the XML is not well-formed: {error}")),
    })
}

/// Escapes the special characters that exporters copy from names and paths. Removes comments, processing
/// instructions, namespace prefixes and everything after the root element. Line numbers do not change.
fn repair(text: &str, root: &str) -> String {
    let text = text
        .split_inclusive(&format!("</{root}>"))
        .next()
        .unwrap_or_default();
    let needs_prefixes = text.contains(&format!(":{root}"));
    let mut repaired = String::with_capacity(text.len());
    let mut in_tag = false;
    let mut quote = None;
    // The end of the current comment or processing instruction, and of the current CDATA section.
    let (mut dropped_until, mut verbatim_until) = (0, 0);
    for (offset, character) in text.char_indices() {
        let rest = &text[offset..];
        if offset >= verbatim_until.max(dropped_until)
            && quote.is_none()
            && let Some((_, end)) = [("<!--", "-->"), ("<?", "?>")]
                .into_iter()
                .find(|(start, _)| rest.starts_with(start))
        {
            dropped_until = offset
                + rest
                    .find(end)
                    .map_or(rest.len(), |length| length + end.len());
        }
        match character {
            _ if offset < dropped_until && character != '\n' => continue,
            '\0'..' ' if !matches!(character, '\t' | '\n' | '\r') => {
                repaired.push(' ');
                continue;
            }
            _ if offset < verbatim_until => {}
            '&' if !starts_with_reference(rest) => {
                repaired.push_str("&amp;");
                continue;
            }
            '<' if quote.is_some() || !starts_with_tag(rest) => {
                repaired.push_str("&lt;");
                continue;
            }
            ':' if in_tag && quote.is_none() && !needs_prefixes => {
                repaired.push('_');
                continue;
            }
            '<' if rest.starts_with("<![CDATA[") => {
                verbatim_until = offset + rest.find("]]>").unwrap_or(rest.len())
            }
            '<' => in_tag = true,
            '>' if quote.is_none() => in_tag = false,
            '"' | '\'' if in_tag && quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        repaired.push(character);
    }
    repaired
}

fn starts_with_reference(text: &str) -> bool {
    let named = ["&amp;", "&lt;", "&gt;", "&quot;", "&apos;"]
        .iter()
        .any(|name| text.starts_with(name));
    let code = || {
        let rest = text.strip_prefix("&#")?;
        let (digits, radix) = rest
            .strip_prefix('x')
            .map_or((rest, 10), |digits| (digits, 16));
        let (digits, after) = digits.split_at(digits.find(|digit: char| !digit.is_digit(radix))?);
        u32::from_str_radix(digits, radix)
            .ok()
            .filter(|_| after.starts_with(';'))
    };
    named
        || matches!(
            code(),
            Some(0x9 | 0xa | 0xd | 0x20..0xd800 | 0xe000..0xfffe | 0x1_0000..0x11_0000)
        )
}

/// Whether a `<` could be the start of a tag.
fn starts_with_tag(text: &str) -> bool {
    let name = &text[1..];
    let after =
        name.trim_start_matches(|letter: char| letter.is_alphanumeric() || "_-.:".contains(letter));
    name.starts_with(['/', '!'])
        || (name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
            && after.starts_with(['>', '/', ' ', '\t', '\n', '\r']))
}
