//! Kawara's own scene files, in TOML. `docs/scene-files.md` is the reference.
//!
//! A model's small defects are repaired, because its user did not write it. A scene file is typed by
//! hand, so each mistake is an error that shows its line and says what to write instead.

mod camera;
mod document;
mod geometry;
mod lights;
mod material;
mod model;
mod nodes;
mod overlay;
mod particles;
mod placement;
mod render;
mod rotation;
mod spelling;

mod table;
mod texture;
mod value;
mod world;

use super::Loaded;
use super::context::{self, Context};
use super::messages::Result;
use document::Document;
use material::Materials;
use model::Models;
use nodes::{Builder, Entry, KINDS};
use table::Table;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use value::Value;
use world::World;

/// The newest version of the format. Every later release still reads it.
const VERSION: u32 = 1;

pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded> {
    let mut loaded = read_file(context, bytes, &mut Models::new(context.file, read_file))?;
    loaded.scene.set_time(0.0);
    Ok(loaded)
}

/// Reads the top-level file, or one that it includes.
fn read_file(context: &Context, bytes: &[u8], models: &mut Models) -> Result<Loaded> {
    let text = context::text(bytes);
    let document = Document::new(*context, &text);
    read_document(&document, models).map_err(|error| document.with_source_line(error))
}

fn read_document(document: &Document, models: &mut Models) -> Result<Loaded> {
    let context = &document.context;
    let parsed = DeTable::parse(document.text).map_err(|error| {
        let offset = error.span().unwrap_or_default().start;
        document.error(
            offset,
            format_args!(
                "this is not valid TOML: {}{}",
                error.message(),
                hint(document.text, offset)
            ),
        )
    })?;
    let raw = &Spanned::new(0..0, DeValue::Table(parsed.into_inner()));
    let mut file = Value {
        document,
        key: "",
        raw,
    }
    .open()?;

    check_version(&mut file)?;
    let world = World::read(&mut file)?;
    let [render, materials, ground, skybox, fog] =
        ["render", "material", "ground", "skybox", "fog"].map(|key| file.get(key));
    let mut all = |key| file.get(key).into_iter().flat_map(Value::items);
    let viewports = all("viewport");
    let overlays = all("overlay");
    let mut entries = Vec::new();
    for &(key, kind) in KINDS {
        entries.extend(all(key).map(|value| Entry { kind, value }));
    }
    entries.sort_by_key(|entry| entry.value.offset());
    file.check_all_keys_read()?;

    let nodes = entries.iter().map(|entry| entry.value);
    let materials = Materials::read(context, world.axes, materials, nodes, skybox)?;
    let skybox = skybox.map(|value| value.table(|table| world::skybox(table, &materials.textures)));
    let mut builder = Builder::new(world, materials, models);
    builder.scene.skybox = skybox.transpose()?.flatten();
    builder.scene.fog = fog.map(|value| value.table(world::fog)).transpose()?;
    builder.add_all(&entries)?;
    // Fitting the ground visits every instance of every mesh, so this limit is checked first.
    context.check_drawn_triangles(&builder.scene)?;
    if let Some(ground) = ground {
        ground.table(|table| geometry::ground(table, &mut builder.scene))?;
    }
    for viewport in viewports {
        let viewport = viewport.table(|table| render::viewport(table, &builder))?;
        builder.scene.viewports.push(viewport);
    }
    let mut assets = overlay::Assets::default();
    for overlay in overlays {
        let overlay = overlay.table(|table| overlay::overlay(table, &builder, &mut assets))?;
        builder.scene.overlays.push(overlay);
    }
    let (settings, camera) = match render {
        Some(value) => value.table(|table| render::settings(table, &builder))?,
        None => Default::default(),
    };
    let camera = camera.or(builder.first_camera);
    Ok(Loaded {
        settings: Some(settings),
        camera,
        ..builder.scene.into()
    })
}

fn check_version(file: &mut Table) -> Result<()> {
    let Some(value) = file.get("version") else {
        return Err(file.value.error(format_args!(
            "a scene file starts with the line `version = {VERSION}`"
        )));
    };
    match value.count()? {
        0 => Err(value.expected(VERSION)),
        1..=VERSION => Ok(()),
        newer => {
            let message = format!(
                "the format's version is {newer}, and this release reads {VERSION}; update Kawara"
            );
            Err(value.document.context.unsupported(value.place(), message))
        }
    }
}

/// Explains common typing mistakes for which the TOML parser's message is unclear.
fn hint(text: &str, offset: usize) -> &'static str {
    let start = text[..text.floor_char_boundary(offset)]
        .rfind('\n')
        .map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let value = line
        .split_once('=')
        .map_or("", |(_, value)| value.trim_start());
    if line.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
        " (the line has curly quotes; type straight ones)"
    } else if line.contains(['\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}']) {
        " (the line has a no-break, wide or zero-width space; type a plain one)"
    } else if line.contains('\u{2212}') {
        " (the line has a typeset minus sign; type a hyphen)"
    } else if line.starts_with("```") {
        " (the line is a Markdown code fence; delete it and the closing one)"
    } else if value.starts_with('#') {
        " (a colour goes in quotes, as # starts a comment)"
    } else if value.starts_with('"') && value.contains('\\') {
        " (in a path, write / or use single quotes)"
    } else {
        ""
    }
}
