//! Splits a GLB file into its chunks, and parses the JSON into a [`Document`].

use super::document::{Asset, Document, Version};
use super::{extensions, memory, repair};
use crate::import::ImportError;
use crate::import::context::Context;
use std::fmt::Display;

/// The JSON chunk and the binary chunk of a GLB file.
pub(super) fn split_glb<'a>(
    context: &Context,
    bytes: &'a [u8],
) -> Result<(&'a [u8], &'a [u8]), ImportError> {
    const FILE_HEADER: usize = 12;
    const CHUNK_HEADER: usize = 8;
    let u32_at = |offset| Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize);
    if let Some(version) = u32_at(4).filter(|&version| version != 2) {
        return Err(wrong_version(context, version));
    }
    let (mut json, mut binary) = (None, None);
    let mut offset = FILE_HEADER;
    while let Some(length) = u32_at(offset)
        && let Some(kind) = bytes.get(offset + 4..offset + CHUNK_HEADER)
    {
        let rest = &bytes[offset + CHUNK_HEADER..];
        match (kind, rest.get(..length)) {
            (b"JSON", Some(chunk)) => json = json.or(Some(chunk)),
            (b"BIN\0", Some(chunk)) => binary = binary.or(Some(chunk)),
            (b"JSON" | b"BIN\0", None) => {
                let found = rest.len();
                return Err(context.invalid(
                    format_args!("byte {offset}"),
                    format_args!("the file is cut off: a chunk of {length} bytes has only {found}"),
                ));
            }
            (_, Some(_)) => {}
            (_, None) => break,
        }
        offset += CHUNK_HEADER + length;
    }
    let json = json.ok_or_else(|| context.invalid("", "the file is cut off before its JSON"))?;
    Ok((json, binary.unwrap_or_default()))
}

/// Parses the JSON. The document borrows from its text, so repaired text is stored in `repaired`.
pub(super) fn document<'a>(
    context: &Context,
    json: &'a str,
    repaired: &'a mut Option<String>,
) -> Result<Document<'a>, ImportError> {
    memory::check_json_size(context, json)?;
    let document = match serde_json::from_str(json) {
        Ok(document) => document,
        Err(error) => parse_repaired(context, json, repaired, &error)?,
    };
    check_version(context, &document.asset)?;
    extensions::check_required(context, &document)?;
    Ok(document)
}

/// The second attempt, for JSON that failed to parse with `error`.
fn parse_repaired<'a>(
    context: &Context,
    json: &str,
    repaired: &'a mut Option<String>,
    error: &serde_json::Error,
) -> Result<Document<'a>, ImportError> {
    // glTF 1.0 has a different structure, so its version is a more useful error.
    if let Ok(Version { asset }) = serde_json::from_str(json) {
        check_version(context, &asset)?;
    }
    if !error.is_eof()
        && let Some(repair) = repair::repair(context, json)?
        && let Ok(mut document) = serde_json::from_str::<Document>(repaired.insert(repair.json))
    {
        for (node, cause) in repair.invalid_transforms {
            document.nodes[node].invalid_transform = Some(cause);
        }
        return Ok(document);
    }
    let cause = if error.is_eof() {
        "the file is cut off"
    } else {
        "this is not valid glTF"
    };
    let line = json.lines().nth(error.line().saturating_sub(1));
    let line = line.unwrap_or_default();
    let near = line[line.floor_char_boundary(error.column().saturating_sub(20))..].trim();
    Err(context.invalid("", format_args!("{cause}: {error}, near `{near:.40}`")))
}

fn check_version(context: &Context, asset: &Asset) -> Result<(), ImportError> {
    let [version, min_version] =
        [&asset.version, &asset.min_version].map(|value| value.to_string().replace('"', ""));
    if !matches!(version.split('.').next(), Some("2" | "null")) {
        return Err(wrong_version(context, version));
    }
    // A later 2.x file can be read as 2.0, unless its `minVersion` is higher.
    if min_version.parse().is_ok_and(|version: f64| version > 2.0) {
        return Err(wrong_version(context, min_version));
    }
    Ok(())
}

fn wrong_version(context: &Context, version: impl Display) -> ImportError {
    context.unsupported(
        "",
        format_args!("this is glTF version {version}; only version 2.0 is read, so convert it"),
    )
}
