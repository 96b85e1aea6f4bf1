//! Models, and other scene files, placed in a scene.

use super::material::Materials;
use super::placement::REPEATS;
use super::table::Table;
use super::value::Value;
use super::world::World;
use crate::import::context::Context;
use crate::import::formats::{self, Format};
use crate::import::messages::Result;
use crate::import::suggestion::suggestion;
use crate::import::{Limit, Loaded, joint_values, urdf};
use crate::math::UpAxis;
use crate::scene::{JointError, Scene};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each level uses stack space, so this limit cannot be raised.
const MAX_INCLUDE_DEPTH: usize = 32;
/// Names and animation data count as one instance for each this many bytes, which is about the size of a node.
const BYTES_PER_INSTANCE: usize = 256;

/// Reads an included scene file, which may place models and include other files.
type SceneReader = fn(&Context, &[u8], &mut Models) -> Result<Loaded>;

/// The files of one load. Each is read once, however often it is placed.
pub(super) struct Models {
    loaded: BTreeMap<PathBuf, Scene>,
    /// The scene files that are being read, outermost first.
    open: Vec<PathBuf>,
    read_scene: SceneReader,
}

impl Models {
    pub fn new(file: &Path, read_scene: SceneReader) -> Self {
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
        world: World,
    ) -> Result<Scene> {
        let mut model = self.load(table.require("file")?)?;
        let up_axes = [("x", UpAxis::X), ("y", UpAxis::Y), ("z", UpAxis::Z)];
        table.set("up_axis", &mut model.axes.up, |value| {
            value.choice(&up_axes)
        })?;
        let is_upright = table.read("upright", Value::flag)?;
        let is_upright = is_upright.unwrap_or(
            !world.is_right_handed()
                || table.get("up_axis").is_some()
                || model.axes.handedness != world.axes.handedness,
        );
        if !is_upright {
            model.axes.up = world.axes.up;
        }
        table.read("labels", |value| set_labels(value, &mut model))?;
        if let Some(material) = table.read("material", |value| materials.get(value))? {
            for part in model.nodes_mut().flat_map(|(_, node)| &mut node.parts) {
                part.material = material.clone();
            }
        }
        table.read("joints", |value| set_joints(value, &mut model))?;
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
            spend_on_copy(context, model)?;
            return Ok(model.clone());
        }
        let read_model = |reader| {
            let bytes = context.read_path(&path)?;
            formats::read_model(reader, &context.in_file(&path), &bytes)
        };
        let model = match Format::of(&path)? {
            Format::Model(reader) => read_model(reader)?.scene,
            Format::Urdf => read_model(urdf::read)?.scene,
            Format::SceneFile => {
                // Every level of inclusion caches a copy of all the levels below it.
                let included = self.include(file, &path)?;
                context.spend(Limit::Instances, instances_in(&included))?;
                included
            }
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
        if self.open.len() >= MAX_INCLUDE_DEPTH {
            let message = format!(
                "scene files include one another past the limit of {MAX_INCLUDE_DEPTH} levels"
            );
            return Err(file.error(message + "; include the inner ones from nearer the top"));
        }
        let context = &file.document.context;
        self.open.push(path.into());
        let included = (self.read_scene)(&context.in_file(path), &context.read_path(path)?, self)?;
        self.open.pop();
        let mut scene = included.scene;
        // These are not used, and would otherwise be cloned with every copy.
        scene.overlays.clear();
        scene.viewports.clear();
        Ok(scene)
    }
}

/// The memory that a copy of `model` takes, in units of one node. Meshes, textures and keyframes are shared.
fn instances_in(model: &Scene) -> usize {
    let mut instances = 0;
    let mut bytes = 0;
    for node in model.node_slice() {
        instances += 1 + node.parts.len();
        bytes += node.name.len();
        instances += node.robot.as_ref().map_or(0, |robot| robot.links().len());
        if let Some(rig) = &node.rig {
            bytes += size_of_val(&rig.operations[..])
                + size_of_val(&rig.weights[..])
                + size_of_val(&rig.joints[..]);
        }
    }
    for animation in &model.animations {
        instances += 1 + animation.channels.len();
        bytes += animation.name.len();
    }
    instances + bytes / BYTES_PER_INSTANCE
}

/// Counts another copy of `model` against the limits. The first copy was counted when its file was read.
fn spend_on_copy(context: &Context, model: &Scene) -> Result<()> {
    let mut particles = 0.0;
    let mut deformed = 0;
    for node in model.node_slice() {
        if let Some(emitter) = &node.emitter {
            particles += emitter.most_alive();
        } else if let Some(fixed) = &node.particles {
            particles += fixed.sprites.len() as f64;
        }
        // Each copy of a skinned or morphed mesh gets its own vertices when it is posed.
        for deformer in node.rig.iter().flat_map(|rig| &rig.deformers) {
            deformed += deformer
                .rest
                .primitive_count()
                .max(deformer.rest.positions().len());
        }
    }
    context.spend(Limit::Instances, instances_in(model))?;
    context.spend(Limit::Particles, particles as u64)?;
    context.spend(Limit::Triangles, deformed)
}

/// Applies `labels`: a table of labels by the names of the model's nodes.
fn set_labels(value: Value, model: &mut Scene) -> Result<()> {
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, node) in model.nodes_mut().filter(|(_, node)| !node.name.is_empty()) {
        by_name
            .entry(node.name.as_str())
            .or_default()
            .push(&mut node.label);
    }
    for label in value.open()?.values() {
        let Some(labels) = by_name.get_mut(label.key) else {
            let advice = suggestion(label.key, by_name.keys().copied());
            return Err(label.error(format_args!(
                "the model has no node named \"{}\"; {advice}",
                label.key
            )));
        };
        for target in labels {
            **target = Some(label.label()?);
        }
    }
    Ok(())
}

/// Applies `joints`: a table of positions by name, or a list of all of them.
fn set_joints(value: Value, model: &mut Scene) -> Result<()> {
    let number = |value: Value| {
        let number = match value.text() {
            Ok(text) => joint_values::parse(text),
            Err(_) => value.number().ok(),
        };
        number.ok_or_else(|| value.expected("radians or metres, or degrees as in \"90deg\""))
    };
    let (id, robot) = match model.robots().collect::<Vec<_>>()[..] {
        [only] => only,
        [] => return Err(value.error(JointError::NoRobot)),
        _ => {
            return Err(
                value.error("this file has several robots; give `joints` where each is placed")
            );
        }
    };
    let mut joints = Vec::new();
    if value.is_table() {
        for joint in value.open()?.values() {
            if robot.joint(joint.key).is_none() {
                let movable = robot.joints().iter().filter(|it| it.is_independent());
                let advice = suggestion(joint.key, movable.map(|it| it.name.as_str()));
                return Err(joint.error(format_args!(
                    "the robot has no joint \"{}\"; {advice}",
                    joint.key
                )));
            }
            joints.push((joint.key.into(), joint.list(number)?));
        }
    } else {
        joints = joint_values::in_order(robot, &value.list(number)?)
            .map_err(|error| value.error(error))?;
    }
    for warning in joint_values::limit_warnings(robot, &joints) {
        value.document.context.warn(value.place(), warning);
    }
    model
        .set_joints(id, joints)
        .map_err(|error| value.error(error))
}

/// Selects the animation with this name or number. `false` selects none.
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
        if !value.is_text() || error.known.is_empty() {
            return value.error(error);
        }
        let advice = suggestion(&wanted, error.known.iter().map(String::as_str));
        value.error(format_args!(
            "the model has no animation named \"{wanted}\"; {advice}"
        ))
    })
}

/// Applies an `animation` table.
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
