//! The hierarchy: each node's table becomes a node, in the order of the file but after its parent.

use super::material::Materials;
use super::model::Models;
use super::placement::Placement;
use super::suggestion::suggestion;
use super::table::Table;
use super::value::Value;
use super::{geometry, optics, particles};
use crate::import::Limit;
use crate::import::messages::Result;
use crate::scene::{Node, NodeId, Scene};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Group,
    Model,
    Shape,
    Mesh,
    Terrain,
    Emitter,
    Sprites,
    Light,
    Camera,
}

pub(super) const KINDS: &[(&str, Kind)] = &[
    ("group", Kind::Group),
    ("model", Kind::Model),
    ("shape", Kind::Shape),
    ("mesh", Kind::Mesh),
    ("terrain", Kind::Terrain),
    ("emitter", Kind::Emitter),
    ("sprites", Kind::Sprites),
    ("light", Kind::Light),
    ("camera", Kind::Camera),
];

/// A table that makes a node.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub kind: Kind,
    pub value: Value<'a>,
}

/// A scene as it grows.
pub(super) struct Builder<'a, 'm> {
    pub scene: Scene,
    /// The first camera that the file itself holds.
    pub first_camera: Option<NodeId>,
    materials: Materials<'a>,
    models: &'m mut Models,
    shapes: geometry::Shapes,
    /// Which entry has each name.
    named: BTreeMap<&'a str, usize>,
    /// For each entry that has been added: its own node, then those of its model.
    added: Vec<Option<Range<usize>>>,
}

impl<'a, 'm> Builder<'a, 'm> {
    pub fn new(materials: Materials<'a>, models: &'m mut Models) -> Self {
        let (shapes, named, added) = Default::default();
        Self {
            scene: Scene::new(),
            first_camera: None,
            materials,
            models,
            shapes,
            named,
            added,
        }
    }

    pub fn add_all(&mut self, entries: &[Entry<'a>]) -> Result<()> {
        let mut parents = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            let mut table = entry.value.open()?;
            parents.push(table.get("parent"));
            if let Some(name) = table.get("name")
                && let Some(other) = self.named.insert(name.text()?, index)
            {
                let (name, place, other) = (name.text()?, name, entries[other].value.place());
                return Err(place.error(format_args!(
                    "the name \"{name}\" is taken by the table at {other}"
                )));
            }
        }
        self.added = vec![None; entries.len()];
        let mut depths = vec![0; entries.len()];
        let mut reached = vec![false; entries.len()];
        for first in 0..entries.len() {
            // Climb to a root or to a node that is already there, then add the way back down.
            let (mut waiting, mut next) = (Vec::new(), Some(first));
            while let Some(index) = next.filter(|&index| self.added[index].is_none()) {
                if let (true, Some(parent)) = (reached[index], parents[index]) {
                    return Err(parent.error(
                        "this makes a cycle: the node is its own parent, or its parent's ancestor",
                    ));
                }
                reached[index] = true;
                waiting.push(index);
                next = parents[index]
                    .map(|parent| self.entry_named(parent))
                    .transpose()?
                    .map(|(index, _)| index);
            }
            let mut depth = next.map_or(0, |index| depths[index]);
            for index in waiting.into_iter().rev() {
                let (Entry { kind, value }, start) = (entries[index], self.scene.nodes().len());
                depth += 1;
                depths[index] = depth;
                value.document.context.check(Limit::Nesting, depth)?;
                value.document.context.spend(Limit::Instances, 1)?;
                value.table(|table| self.add(kind, table))?;
                self.added[index] = Some(start..self.scene.nodes().len());
            }
        }
        let first_camera = entries
            .iter()
            .zip(&self.added)
            .find(|(entry, _)| entry.kind == Kind::Camera);
        self.first_camera =
            first_camera.and_then(|(_, nodes)| Some(NodeId(nodes.as_ref()?.start as u32)));
        Ok(())
    }

    /// The node that a value names: `"name"`, or `"model/name"` for one inside a model.
    pub fn node_named(&self, value: Value) -> Result<NodeId> {
        let (entry, inner) = self.entry_named(value)?;
        let nodes = self.added[entry].clone().unwrap_or_default();
        let Some(inner) = inner else {
            return Ok(NodeId(nodes.start as u32));
        };
        let inside = nodes.skip(1).map(|index| {
            (
                NodeId(index as u32),
                self.scene.node_slice()[index].name.as_str(),
            )
        });
        inside
            .clone()
            .find(|&(_, name)| name == inner)
            .map(|(id, _)| id)
            .ok_or_else(|| {
                let advice = suggestion(
                    inner,
                    inside.map(|(_, name)| name).filter(|name| !name.is_empty()),
                );
                value.error(format_args!(
                    "the model has no node named \"{inner}\"; {advice}"
                ))
            })
    }

    fn entry_named<'v>(&self, value: Value<'v>) -> Result<(usize, Option<&'v str>)> {
        let name = value.text()?;
        let whole = self.named.get(name).map(|&entry| (entry, None));
        let inside = || {
            name.split_once('/')
                .and_then(|(model, inner)| Some((*self.named.get(model)?, Some(inner))))
        };
        whole.or_else(inside).ok_or_else(|| {
            let advice = suggestion(name, self.named.keys().copied());
            value.error(format_args!("there is no node named \"{name}\"; {advice}"))
        })
    }

    fn add(&mut self, kind: Kind, table: &mut Table<'a>) -> Result<()> {
        let name = table.read("name", Value::text)?.unwrap_or_default();
        let parent = table.read("parent", |parent| self.node_named(parent))?;
        let terrain = parent.and_then(|parent| self.scene.node(parent)?.terrain.as_deref());
        let placement = Placement::read(table, terrain)?;
        let node = match kind {
            Kind::Group | Kind::Model => Node::default(),
            Kind::Shape => Node::mesh(self.shapes.read(table)?, self.materials.of(table)?),
            Kind::Mesh => geometry::mesh(table, &mut self.materials)?,
            Kind::Terrain => geometry::terrain(table, &mut self.materials)?,
            Kind::Emitter => particles::emitter(table, &mut self.materials)?,
            Kind::Sprites => particles::sprites(table, &mut self.materials)?,
            Kind::Light => Node::light(optics::light(table)?),
            Kind::Camera => Node::camera(optics::camera(table)?),
        };
        let id = self.scene.add_under(parent, node.named(name));
        placement.apply(id, &mut self.scene);
        if kind == Kind::Model {
            let model = self.models.read(table, &mut self.materials)?;
            self.scene.insert(id, model);
        }
        Ok(())
    }
}
