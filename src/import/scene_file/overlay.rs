//! Overlays: text and figures that are drawn over the picture.

use super::nodes::Builder;
use super::table::Table;
use super::value::Value;
use crate::colour::Colour;
use crate::import::messages::Result;
use crate::import::textures;
use crate::math::DVec2;
use crate::scene::{Figure, Font, Overlay, Place, Text};
use image::RgbaImage;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

const ANCHORS: &[(&str, [f64; 2])] = &[
    ("top-left", [0.0, 0.0]),
    ("top", [0.5, 0.0]),
    ("top-right", [1.0, 0.0]),
    ("left", [0.0, 0.5]),
    ("centre", [0.5, 0.5]),
    ("right", [1.0, 0.5]),
    ("bottom-left", [0.0, 1.0]),
    ("bottom", [0.5, 1.0]),
    ("bottom-right", [1.0, 1.0]),
];

/// A cache of the files that overlays use.
#[derive(Default)]
pub(super) struct Assets {
    fonts: BTreeMap<PathBuf, Font>,
    images: BTreeMap<PathBuf, Arc<RgbaImage>>,
}

pub(super) fn overlay(
    table: &mut Table,
    builder: &Builder,
    assets: &mut Assets,
) -> Result<Overlay> {
    let name = table.read_type(&["text", "image", "rectangle", "line"].map(|name| (name, name)))?;
    let colour = table
        .read("colour", Value::colour)?
        .unwrap_or(Colour::WHITE);
    let size = |value: Value| value.one_or_array(Value::positive).map(DVec2::from);
    let figure = match name {
        "text" => Text {
            colour,
            ..text(table, assets)?
        }
        .into(),
        "image" => {
            let file = table.require("file")?;
            let decode = || {
                Ok(
                    textures::picture(&file.document.context, file.place(), file.text()?)?
                        .into_rgba8()
                        .into(),
                )
            };
            Figure::Image {
                image: cached(&mut assets.images, file, decode)?,
                size: table.read("size", size)?,
                tint: colour,
            }
        }
        "rectangle" => Figure::Rectangle {
            size: size(table.require("size")?)?,
            colour,
        },
        _ => {
            let to = table.require("to")?.table(|table| place(table, builder))?;
            let line = Figure::Line {
                to,
                width: table.read("width", Value::positive)?.unwrap_or(1.0),
                colour,
            };
            return Ok(Overlay::new(place(table, builder)?, line));
        }
    };
    let mut overlay = Overlay::new(place(table, builder)?, figure);
    table.set("align", &mut overlay.align, fractions)?;
    Ok(overlay)
}

fn text(table: &mut Table, assets: &mut Assets) -> Result<Text> {
    let mut text = Text::new(table.require("text")?.text()?);
    table.set_f32("size", &mut text.size, |value| {
        value.number_in(1.0..=Text::MAX_SIZE.into())
    })?;
    table.set("background", &mut text.background, Value::colour)?;
    table.set_f32("padding", &mut text.padding, Value::not_negative)?;
    text.wrap = table
        .read("wrap", Value::positive)?
        .map(|pixels| pixels as f32);
    table.set("font", &mut text.font, |value| {
        let name = value.text()?;
        if !name.contains('.') {
            return value
                .choice(&[("mono", &Font::mono()), ("sans", &Font::sans())])
                .cloned();
        }
        cached(&mut assets.fonts, value, || {
            Font::from_bytes(value.document.context.read(value.place(), name)?.to_vec())
                .map_err(|error| value.error(error))
        })
    })?;
    Ok(text)
}

/// The result of `load` for a file. Each file is loaded only once.
fn cached<T: Clone>(
    cache: &mut BTreeMap<PathBuf, T>,
    file: Value,
    load: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let path = file.document.context.find(file.place(), file.text()?)?;
    if let Some(asset) = cache.get(&path) {
        return Ok(asset.clone());
    }
    let asset = load()?;
    cache.insert(path, asset.clone());
    Ok(asset)
}

fn place(table: &mut Table, builder: &Builder) -> Result<Place> {
    let node = table.read("node", |value| builder.node_named(value))?;
    let point = table.read("point", Value::vector)?;
    let is_pinned = node.is_some() || point.is_some();
    let place = match table.get("anchor") {
        Some(anchor) if is_pinned => {
            return Err(anchor.error("give an `anchor`, or a `node` or `point`, not both"));
        }
        Some(anchor) => Place::picture(fractions(anchor)?),
        None if is_pinned => Place::on_node(node, point.unwrap_or_default()),
        None => Place::picture(DVec2::ZERO),
    };
    Ok(place.moved(table.read("offset", Value::pair)?.unwrap_or_default()))
}

fn fractions(value: Value) -> Result<DVec2> {
    if value.is_text() {
        value.choice(ANCHORS).map(DVec2::from)
    } else {
        value.array(Value::fraction).map(DVec2::from)
    }
}
