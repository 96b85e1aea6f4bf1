//! The hierarchy as the file has it, where one `<node>` may stand in many places.
//!
//! Ten nodes that each instance the next ten times make ten thousand million, so the places are
//! counted here, before any is made. Nothing recurses, so depth costs no stack.

use super::asset::Convention;
use super::document::Element;
use super::operation::operation;
use super::rigging::Rigging;
use super::{geometry, optics};
use crate::import::Limit;
use crate::import::messages::Result;
use crate::math::{Axes, Transform};
use crate::scene::{Camera, Light, Operation};
use hashbrown::HashMap;

/// One `<node>`, or a helper that holds what a node has no room for.
#[derive(Default)]
pub(super) struct Template<'a> {
    pub element: Option<Element<'a>>,
    pub name: &'a str,
    pub operations: Vec<Operation>,
    /// The sid of each operation, by which animations name it.
    pub sids: Vec<&'a str>,
    /// Indices into [`Plan::instances`].
    pub instances: Vec<usize>,
    pub camera: Option<Box<Camera>>,
    pub light: Option<Box<Light>>,
    /// Indices into [`Plan::templates`].
    pub children: Vec<usize>,
}

/// One `<instance_geometry>` or `<instance_controller>`.
pub(super) struct Instance<'a> {
    pub element: Element<'a>,
    pub rigging: Rigging<'a>,
    /// An index into [`Plan::primitives`].
    pub primitives: usize,
}

pub(super) struct Plan<'a> {
    pub root: Element<'a>,
    pub axes: Axes,
    /// The first holds the whole scene, and scales it to metres.
    pub templates: Vec<Template<'a>>,
    pub by_element: HashMap<Element<'a>, usize>,
    pub instances: Vec<Instance<'a>>,
    /// The primitives of each geometry that is drawn.
    pub primitives: Vec<Vec<Element<'a>>>,
    by_geometry: HashMap<Element<'a>, usize>,
    /// The templates that have yet to be read.
    unread: Vec<(usize, Convention)>,
}

impl<'a> Plan<'a> {
    pub fn new(root: Element<'a>) -> Result<Self> {
        let convention = Convention::of(root);
        let (templates, by_element, instances, primitives, by_geometry, unread) =
            Default::default();
        let mut plan = Self {
            root,
            axes: convention.axes(),
            templates,
            by_element,
            instances,
            primitives,
            by_geometry,
            unread,
        };
        let top = plan.helper(
            None,
            "",
            Convention {
                metres: 1.0,
                ..convention
            }
            .converting(convention),
        );
        plan.read_scene(top, convention)?;
        while let Some((template, convention)) = plan.unread.pop() {
            plan.read_node(template, convention)?;
        }
        plan.count()?;
        Ok(plan)
    }

    fn read_scene(&mut self, top: usize, convention: Convention) -> Result<()> {
        let root = self.root;
        let chosen = root
            .child("scene")
            .and_then(|scene| scene.child("instance_visual_scene"));
        let chosen =
            chosen.and_then(|it| it.follow("url", &["visual_scene"], "the first one is drawn"));
        let has_nodes = |scene: &Element| scene.child("node").is_some();
        if let Some(scene) = chosen.or_else(|| {
            root.in_libraries("library_visual_scenes", "visual_scene")
                .find(has_nodes)
        }) {
            self.templates[top].name = scene.label();
            let of_scene = Convention::of(scene);
            let holder = self.converted(top, convention, of_scene);
            return self.read_contents(holder, scene, of_scene);
        }
        for geometry in root.in_libraries("library_geometries", "geometry") {
            root.warn("the file has no visual scene; each geometry is drawn once, where it lies");
            let holder = self.helper(Some(top), geometry.label(), Transform::IDENTITY);
            self.add_instance(holder, geometry, geometry, convention)?;
        }
        Ok(())
    }

    fn read_node(&mut self, template: usize, convention: Convention) -> Result<()> {
        let Some(node) = self.templates[template].element else {
            return Ok(());
        };
        for child in node.children() {
            if let Some(operation) = operation(child)? {
                self.templates[template].operations.push(operation);
                self.templates[template]
                    .sids
                    .push(child.attribute("sid").unwrap_or_default());
            }
        }
        self.read_contents(template, node, convention)
    }

    fn read_contents(
        &mut self,
        template: usize,
        node: Element<'a>,
        convention: Convention,
    ) -> Result<()> {
        const LEFT_OUT: &str = "it is left out";
        for child in node.children() {
            let tags: &[&str] = match child.tag() {
                "node" => {
                    self.add_child(template, convention, child, convention.inside(child));
                    continue;
                }
                "instance_node" => &["node", "visual_scene"],
                "instance_geometry" => &["geometry", "controller"],
                "instance_controller" => &["controller", "geometry"],
                "instance_camera" => &["camera"],
                "instance_light" => &["light"],
                _ => continue,
            };
            let Some(target) = child.follow("url", tags, LEFT_OUT) else {
                continue;
            };
            match target.tag() {
                "node" | "visual_scene" => {
                    self.add_child(template, convention, target, Convention::of(target))
                }
                "camera" => {
                    target.charge_for_reading()?;
                    let holder = self.with_room(template, target, |it| it.camera.is_none());
                    self.templates[holder].camera = optics::camera(target).map(Box::new);
                }
                "light" => {
                    target.charge_for_reading()?;
                    let holder = self.with_room(template, target, |it| it.light.is_none());
                    self.templates[holder].light = optics::light(target).map(Box::new);
                }
                _ => self.add_instance(template, child, target, convention)?,
            }
        }
        Ok(())
    }

    fn add_child(
        &mut self,
        parent: usize,
        of_parent: Convention,
        node: Element<'a>,
        of_node: Convention,
    ) {
        let parent = self.converted(parent, of_parent, of_node);
        let child = *self.by_element.entry(node).or_insert_with(|| {
            self.unread.push((self.templates.len(), of_node));
            self.templates.push(Template {
                element: Some(node),
                name: node.label(),
                ..Template::default()
            });
            self.templates.len() - 1
        });
        self.templates[parent].children.push(child);
    }

    fn add_instance(
        &mut self,
        node: usize,
        element: Element<'a>,
        target: Element<'a>,
        of_node: Convention,
    ) -> Result<()> {
        let Some(rigging) = Rigging::of(target)? else {
            return Ok(());
        };
        let primitives = *self.by_geometry.entry(rigging.geometry).or_insert_with(|| {
            self.primitives
                .push(geometry::primitives_of(rigging.geometry).collect());
            self.primitives.len() - 1
        });
        let holder = self.converted(node, of_node, Convention::of(rigging.geometry));
        self.templates[holder].instances.push(self.instances.len());
        self.instances.push(Instance {
            element,
            rigging,
            primitives,
        });
        Ok(())
    }

    /// `parent`; or, if its child has other units or another up axis, a helper under it that converts.
    fn converted(&mut self, parent: usize, of_parent: Convention, of_child: Convention) -> usize {
        if of_child == of_parent {
            parent
        } else {
            self.helper(Some(parent), "", of_parent.converting(of_child))
        }
    }

    /// A scene's node holds one camera and one light; more go on helpers.
    fn with_room(
        &mut self,
        node: usize,
        item: Element<'a>,
        has_room: impl Fn(&Template) -> bool,
    ) -> usize {
        if node > 0 && has_room(&self.templates[node]) {
            node
        } else {
            self.helper(Some(node), item.label(), Transform::IDENTITY)
        }
    }

    fn helper(&mut self, parent: Option<usize>, name: &'a str, transform: Transform) -> usize {
        let operations = Vec::from_iter(
            (transform != Transform::IDENTITY).then(|| Operation::matrix(&transform)),
        );
        let helper = self.templates.len();
        self.templates.push(Template {
            name,
            operations,
            ..Template::default()
        });
        parent
            .into_iter()
            .for_each(|parent| self.templates[parent].children.push(helper));
        helper
    }

    /// Finds cycles, and holds the depth and size that the scene will have against the limits.
    fn count(&self) -> Result<()> {
        #[derive(Clone, Copy)]
        enum State {
            Unseen,
            Open,
            Counted { size: u64, depth: u64 },
        }
        let mut states = vec![State::Unseen; self.templates.len()];
        let mut path = vec![(0, self.templates[0].children.iter())];
        while let Some((index, children)) = path.last_mut() {
            if let Some(&child) = children.next() {
                match (states[child], self.templates[child].element) {
                    (State::Counted { .. }, _) => {}
                    (State::Open, Some(node)) => {
                        let id = node.attribute("id").unwrap_or(node.label());
                        return Err(node.invalid(format_args!(
                            "node \"{id}\" holds itself, through <instance_node>"
                        )));
                    }
                    _ => {
                        states[child] = State::Open;
                        path.push((child, self.templates[child].children.iter()));
                    }
                }
                continue;
            }
            let template = &self.templates[*index];
            let parts = template
                .instances
                .iter()
                .map(|&it| self.primitives[self.instances[it].primitives].len().max(1));
            // Each place gets its own copy of the name and, if it moves, of the operations.
            let bulk = template.name.len() / 128 + template.operations.len() / 8;
            let (mut size, mut depth) = ((1 + bulk + parts.sum::<usize>()) as u64, 0);
            for &child in &template.children {
                if let State::Counted {
                    size: more,
                    depth: below,
                } = states[child]
                {
                    (size, depth) = (size.saturating_add(more), depth.max(below + 1));
                }
            }
            states[*index] = State::Counted { size, depth };
            path.pop();
            if path.is_empty() {
                self.root.context().check(Limit::Nesting, depth)?;
                self.root.context().spend(Limit::Instances, size)?;
            }
        }
        Ok(())
    }
}
