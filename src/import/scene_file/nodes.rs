//! Builds the scene graph. Nodes are added in the order of the file, except that a parent comes before its children.

use super::material::Materials;
use super::model::Models;
use super::placement::{Ground, Placement};
use super::table::Table;
use super::value::Value;
use super::world::World;
use super::{camera, geometry, lights, particles};
use crate::import::Limit;
use crate::import::messages::Result;
use crate::import::suggestion::suggestion;
use crate::math::{DMat3, Transform};
use crate::scene::{Node, NodeId, Scene};
use std::cell::OnceCell;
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

/// A table that defines a node.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub kind: Kind,
    pub value: Value<'a>,
}

/// The scene that is being built.
pub(super) struct Builder<'a, 'm> {
    pub scene: Scene,
    /// The first camera of the file itself, not of its models.
    pub first_camera: Option<NodeId>,
    world: World,
    materials: Materials<'a>,
    models: &'m mut Models,
    shapes: geometry::Shapes,
    /// The index of the entry with each name.
    named: BTreeMap<&'a str, usize>,
    /// `None` for an entry that has not been added yet.
    added: Vec<Option<AddedEntry>>,
}

#[derive(Clone)]
struct AddedEntry {
    /// The indices of its own node, and then of its model's nodes.
    nodes: Range<usize>,
    /// The first node of its model with each name. It is built at the first look-up.
    by_name: OnceCell<BTreeMap<String, NodeId>>,
}

impl<'a, 'm> Builder<'a, 'm> {
    pub fn new(world: World, materials: Materials<'a>, models: &'m mut Models) -> Self {
        let mut scene = Scene::new();
        scene.axes = world.axes;
        Self {
            scene,
            world,
            first_camera: None,
            materials,
            models,
            shapes: geometry::Shapes::default(),
            named: BTreeMap::new(),
            added: Vec::new(),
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
                let place = entries[other].value.place();
                return Err(name.error(format_args!(
                    "the name \"{}\" is taken by the table at {place}",
                    name.text()?
                )));
            }
        }
        self.added = vec![None; entries.len()];
        let mut depths = vec![0; entries.len()];
        let mut reached = vec![false; entries.len()];
        for first in 0..entries.len() {
            // Collect the ancestors that have not been added yet, and then add them from the top down.
            let mut waiting = Vec::new();
            let mut next = Some(first);
            while let Some(index) = next
                && self.added[index].is_none()
            {
                if reached[index]
                    && let Some(parent) = parents[index]
                {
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
                let Entry { kind, value } = entries[index];
                let start = self.scene.nodes().len();
                depth += 1;
                depths[index] = depth;
                value.document.context.check(Limit::Nesting, depth)?;
                value.document.context.spend(Limit::Instances, 1)?;
                value.table(|table| self.add(kind, table))?;
                self.added[index] = Some(AddedEntry {
                    nodes: start..self.scene.nodes().len(),
                    by_name: OnceCell::new(),
                });
            }
        }
        let first_camera = entries
            .iter()
            .zip(&self.added)
            .find(|(entry, _)| entry.kind == Kind::Camera);
        self.first_camera =
            first_camera.and_then(|(_, added)| Some(NodeId(added.as_ref()?.nodes.start as u32)));
        Ok(())
    }

    /// The node that a value names: `"name"`, or `"model/name"` for one inside a model.
    pub fn node_named(&self, value: Value) -> Result<NodeId> {
        let (entry, inner) = self.entry_named(value)?;
        let added = self.added[entry]
            .as_ref()
            .ok_or_else(|| value.error("this node is not defined yet"))?;
        let Some(inner) = inner else {
            return Ok(NodeId(added.nodes.start as u32));
        };
        let by_name = added.by_name.get_or_init(|| {
            let mut by_name = BTreeMap::new();
            for index in added.nodes.clone().skip(1) {
                let name = self.scene.node_slice()[index].name.clone();
                by_name.entry(name).or_insert(NodeId(index as u32));
            }
            by_name
        });
        by_name.get(inner).copied().ok_or_else(|| {
            let advice = suggestion(
                inner,
                by_name
                    .keys()
                    .map(String::as_str)
                    .filter(|name| !name.is_empty()),
            );
            value.error(format_args!(
                "the model has no node named \"{inner}\"; {advice}"
            ))
        })
    }

    /// The index of the entry that a value names, and the part of the name after a `/`.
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
        let world = self.world;
        let terrain = parent.and_then(|parent| self.terrain_of(parent));
        let placement = Placement::read(table, terrain, world)?;
        let materials = &mut self.materials;
        let mut node = match kind {
            Kind::Group | Kind::Model => Node::default(),
            Kind::Shape => Node::mesh(self.shapes.read(table, world.axes)?, materials.of(table)?),
            Kind::Mesh => geometry::mesh(table, materials)?,
            Kind::Terrain => geometry::terrain(table, materials, world.axes)?,
            Kind::Emitter => particles::emitter(table, materials, world.axes)?,
            Kind::Sprites => particles::sprites(table, materials)?,
            Kind::Light => Node::light(lights::light(table, world)?),
            Kind::Camera => Node::camera(camera::camera(table, world)?),
        };
        // A terrain is left-handed and y-up. In another world a child holds it, and converts its axes.
        let terrain = (kind == Kind::Terrain && world.is_right_handed()).then(|| {
            let transform = Transform::from_mat3(world.axes.world_from_upright());
            std::mem::take(&mut node).with_transform(transform)
        });
        node.label = table.read("label", Value::label)?;
        table.set("hidden", &mut node.hidden, Value::flag)?;
        let id = self.scene.add_under(parent, node.named(name));
        placement.apply(id, &mut self.scene);
        if kind == Kind::Camera {
            camera::check_not_mirrored(table, &self.scene, id)?;
        }
        if let Some(terrain) = terrain {
            self.scene.add_under(id, terrain);
        }
        if kind == Kind::Model {
            let model = self.models.read(table, materials, world)?;
            self.scene.insert(id, model);
        }
        Ok(())
    }

    /// The terrain of a node that a `[[terrain]]` table made.
    fn terrain_of(&self, id: NodeId) -> Option<Ground<'_>> {
        if let Some(terrain) = &self.scene.node(id)?.terrain {
            return Some(Ground {
                terrain,
                parent_from_terrain: DMat3::IDENTITY,
            });
        }
        let first_child = NodeId(id.0 + 1);
        let holder = self.scene.node(first_child)?;
        let is_holder = self.world.is_right_handed() && self.scene.parent(first_child) == Some(id);
        Some(Ground {
            terrain: holder.terrain.as_deref().filter(|_| is_holder)?,
            parent_from_terrain: holder.transform.matrix3,
        })
    }
}
