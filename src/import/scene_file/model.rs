//! Models, and other scene files, placed in a scene.

use super::material::Materials;
use super::placement::REPEATS;
use super::suggestion::suggestion;
use super::table::Table;
use super::value::Value;
use crate::import::context::Context;
use crate::import::formats::{self, Format};
use crate::import::messages::Result;
use crate::import::{Limit, Loaded};
use crate::math::UpAxis;
use crate::scene::Scene;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each level takes stack, so this limit cannot be raised.
const DEEPEST_INCLUSION: usize = 32;

/// Reads an included scene file, which may place models and include files in its turn.
type SceneReader = fn(&Context, &[u8], &mut Models) -> Result<Loaded>;

/// The files of one load. Each is read once, however often it is placed.
pub(super) struct Models {
    loaded: BTreeMap<PathBuf, Scene>,
    /// The scene files that are being read, outermost first.
    open: Vec<PathBuf>,
    read_scene: SceneReader,
}

impl Models {
    pub fn starting_at(file: &Path, read_scene: SceneReader) -> Self {
        Self {
            loaded: BTreeMap::new(),
            open: vec![file.into()],
            read_scene,
        }
    }

    pub fn read<'a>(
        &mut self,
        table: &mut Table<'a>,
        materials: &mut Materials<'a>,
    ) -> Result<Scene> {
        let mut model = self.load(table.need("file")?)?;
        let up_axes = [("x", UpAxis::X), ("y", UpAxis::Y), ("z", UpAxis::Z)];
        table.set("up_axis", &mut model.axes.up, |value| {
            value.choice(&up_axes)
        })?;
        if let Some(material) = table.read("material", |value| materials.get(value))? {
            model
                .nodes_mut()
                .flat_map(|(_, node)| &mut node.parts)
                .for_each(|part| part.material = material.clone());
        }
        match table.get("animation") {
            Some(value) if value.is_table() => value.table(|table| play(table, &mut model))?,
            Some(value) => select(value, &mut model)?,
            None => {}
        }
        Ok(model)
    }

    fn load(&mut self, file: Value) -> Result<Scene> {
        let context = &file.document.context;
        let path = context.find(file.place(), file.text()?)?;
        if let Some(model) = self.loaded.get(&path) {
            // Its reader paid for the first copy.
            let nodes = model.node_slice().iter();
            let channels: usize = model
                .animations
                .iter()
                .map(|animation| animation.channels.len())
                .sum();
            context.spend(
                Limit::Instances,
                channels
                    + nodes
                        .clone()
                        .map(|node| 1 + node.parts.len())
                        .sum::<usize>(),
            )?;
            let emitters = nodes.filter_map(|node| node.emitter.as_ref());
            context.spend(
                Limit::Particles,
                emitters.map(|emitter| emitter.most_alive()).sum::<f64>() as u64,
            )?;
            return Ok(model.clone());
        }
        let model = match Format::of(&path)? {
            Format::Model(reader) => {
                formats::read_model(reader, &context.in_file(&path), &context.read_path(&path)?)?
                    .scene
            }
            Format::SceneFile => self.include(file, &path)?,
        };
        self.loaded.insert(path, model.clone());
        Ok(model)
    }

    fn include(&mut self, file: Value, path: &Path) -> Result<Scene> {
        if let Some(first) = self.open.iter().position(|open| open == path) {
            let cycle = self.open[first..].iter().chain(&self.open[first..=first]);
            let names: Vec<_> = cycle
                .map(|path| path.file_name().unwrap_or_default().to_string_lossy())
                .collect();
            return Err(file.error(format_args!(
                "this makes a cycle of files: {}",
                names.join(" includes ")
            )));
        }
        if self.open.len() >= DEEPEST_INCLUSION {
            let message = format!(
                "scene files include one another past the limit of {DEEPEST_INCLUSION} levels"
            );
            return Err(file.error(message + "; include the inner ones from nearer the top"));
        }
        let context = &file.document.context;
        self.open.push(path.into());
        let included = (self.read_scene)(&context.in_file(path), &context.read_path(path)?, self)?;
        self.open.pop();
        Ok(included.scene)
    }
}

/// Plays the animation with this name or number; or, for `false`, none.
fn select(value: Value, model: &mut Scene) -> Result<()> {
    if let Ok(plays) = value.flag() {
        model.animations.retain(|_| plays);
        return Ok(());
    }
    let wanted = if value.is_text() {
        value.text()?.to_owned()
    } else {
        value.count()?.to_string()
    };
    model.select_animation(&wanted).map_err(|error| {
        match value.is_text() && !error.known.is_empty() {
            true => {
                let advice = suggestion(&wanted, error.known.iter().map(String::as_str));
                value.error(format_args!(
                    "the model has no animation named \"{wanted}\"; {advice}"
                ))
            }
            false => value.error(error),
        }
    })
}

fn play(table: &mut Table, model: &mut Scene) -> Result<()> {
    table.read("name", |name| select(name, model))?;
    let speed = table.read("speed", Value::positive)?.unwrap_or(1.0);
    let delay = table.read("delay", Value::number)?.unwrap_or(0.0);
    let repeat = table.read("repeat", |value| value.choice(REPEATS))?;
    for animation in &mut model.animations {
        animation.speed *= speed;
        animation.delay = animation.delay / speed + delay;
        animation.repeat = repeat.unwrap_or(animation.repeat);
    }
    Ok(())
}
