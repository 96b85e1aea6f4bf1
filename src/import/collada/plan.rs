//! The node graph as the file defines it, in which one `<node>` may be instanced many times.
//!
//! Ten nodes that each instance the next ten times expand to 10¹⁰ nodes, so the instances are counted
//! before any is built. No function here is recursive, so deep nesting cannot overflow the stack.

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

/// One `<node>`, or a helper node for a unit conversion or an additional camera or light.
#[derive(Default)]
pub(super) struct Template<'a> {
    pub element: Option<Element<'a>>,
    pub name: &'a str,
    pub operations: Vec<Operation>,
    /// The sid of each operation, by which animations address it.
    pub sids: Vec<&'a str>,
    /// Indices into [`Plan::instances`].
    pub instances: Vec<usize>,
    pub camera: Option<Box<Camera>>,
    pub light: Option<Box<Light>>,
    /// Whether its meshes and lights, and those of its descendants, are not drawn.
    pub is_hidden: bool,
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
    /// The first is the root of the scene, and scales it to metres.
    pub templates: Vec<Template<'a>>,
    pub by_element: HashMap<Element<'a>, usize>,
    pub instances: Vec<Instance<'a>>,
    /// The primitives of each geometry that is drawn.
    pub primitives: Vec<Vec<Element<'a>>>,
    by_geometry: HashMap<Element<'a>, usize>,
    /// The templates that are not read yet, each with its convention.
    unread: Vec<(usize, Convention)>,
}

impl<'a> Plan<'a> {
    pub fn new(root: Element<'a>) -> Result<Self> {
        let convention = Convention::of(root);
        let mut plan = Self {
            root,
            axes: convention.axes(),
            templates: Vec::new(),
            by_element: HashMap::new(),
            instances: Vec::new(),
            primitives: Vec::new(),
            by_geometry: HashMap::new(),
            unread: Vec::new(),
        };
        let in_metres = Convention {
            metres: 1.0,
            ..convention
        };
        let top = plan.helper(None, "", in_metres.converting(convention));
        plan.read_scene(top, convention)?;
        while let Some((template, convention)) = plan.unread.pop() {
            plan.read_node(template, convention)?;
        }
        plan.check_size()?;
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
            root.warn(
                "the file has no visual scene; each geometry is drawn once, without a transform",
            );
            let holder = self.helper(Some(top), geometry.label(), Transform::IDENTITY);
            self.add_instance(holder, geometry, geometry, convention)?;
        }
        Ok(())
    }

    fn read_node(&mut self, template: usize, convention: Convention) -> Result<()> {
        let Some(node) = self.templates[template].element else {
            return Ok(());
        };
        let (mut operations, mut sids) = (Vec::new(), Vec::new());
        for child in node.children() {
            match operation(child) {
                Ok(Some(operation)) => {
                    operations.push(operation);
                    sids.push(child.attribute("sid").unwrap_or_default());
                }
                Ok(None) => {}
                Err(error) if can_be_left_out(node) => {
                    let remedy = "the node and its children are left out";
                    return node.context().tolerate::<()>(Err(error), remedy).map(drop);
                }
                Err(error) => return Err(error),
            }
        }
        self.templates[template].operations = operations;
        self.templates[template].sids = sids;
        self.templates[template].is_hidden = is_hidden(node);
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
                    let of_child = convention.inside(child);
                    let parent = self.converted(template, convention, of_child);
                    self.add_child(parent, child, of_child);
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
            let of_target = convention.of_instanced(node, target);
            match target.tag() {
                "node" | "visual_scene" => {
                    let parent = self.converted(template, convention, of_target);
                    // The template is shared by all instances, so its contents must not depend on this one.
                    self.add_child(parent, target, Convention::of(target));
                }
                "camera" => {
                    target.charge_for_reading()?;
                    let holder = self.node_for_item(template, target, |it| it.camera.is_none());
                    self.templates[holder].camera =
                        optics::camera(target, of_target.metres).map(Box::new);
                }
                "light" => {
                    target.charge_for_reading()?;
                    let holder = self.node_for_item(template, target, |it| it.light.is_none());
                    self.templates[holder].light =
                        optics::light(target, of_target.metres).map(Box::new);
                }
                _ => self.add_instance(template, child, target, convention)?,
            }
        }
        Ok(())
    }

    /// Adds `node` under `parent`. `of_node` is the convention inside it.
    fn add_child(&mut self, parent: usize, node: Element<'a>, of_node: Convention) {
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
        let of_geometry = of_node.of_instanced(element, rigging.geometry);
        let holder = self.converted(node, of_node, of_geometry);
        self.templates[holder].instances.push(self.instances.len());
        self.instances.push(Instance {
            element,
            rigging,
            primitives,
        });
        Ok(())
    }

    /// Returns `parent`, or a new helper under it if the child needs a conversion of unit or up axis.
    fn converted(&mut self, parent: usize, of_parent: Convention, of_child: Convention) -> usize {
        if of_child == of_parent {
            parent
        } else {
            self.helper(Some(parent), "", of_parent.converting(of_child))
        }
    }

    /// Returns `node` if it has no such item yet, or else a new helper. A node has one camera and one light at most.
    fn node_for_item(
        &mut self,
        node: usize,
        item: Element<'a>,
        is_free: impl Fn(&Template) -> bool,
    ) -> usize {
        if node > 0 && is_free(&self.templates[node]) {
            node
        } else {
            self.helper(Some(node), item.label(), Transform::IDENTITY)
        }
    }

    fn helper(&mut self, parent: Option<usize>, name: &'a str, transform: Transform) -> usize {
        let mut operations = Vec::new();
        if transform != Transform::IDENTITY {
            operations.push(Operation::matrix(&transform));
        }
        let helper = self.templates.len();
        self.templates.push(Template {
            name,
            operations,
            ..Template::default()
        });
        if let Some(parent) = parent {
            self.templates[parent].children.push(helper);
        }
        helper
    }

    /// Refuses cycles, and checks the depth and size of the expanded scene against the limits.
    fn check_size(&self) -> Result<()> {
        #[derive(Clone, Copy)]
        enum State {
            Unvisited,
            InProgress,
            Counted { size: u64, depth: u64 },
        }
        let mut states = vec![State::Unvisited; self.templates.len()];
        // A depth-first traversal. Each entry is a template, and its children that are not yet visited.
        let mut path = vec![(0, self.templates[0].children.iter())];
        while let Some((index, children)) = path.last_mut() {
            if let Some(&child) = children.next() {
                match (states[child], self.templates[child].element) {
                    (State::Counted { .. }, _) => {}
                    (State::InProgress, Some(node)) => {
                        let id = node.attribute("id").unwrap_or(node.label());
                        return Err(node.invalid(format_args!(
                            "node \"{id}\" contains itself, through <instance_node>"
                        )));
                    }
                    _ => {
                        states[child] = State::InProgress;
                        path.push((child, self.templates[child].children.iter()));
                    }
                }
                continue;
            }
            let template = &self.templates[*index];
            let mut size = self.own_size(template);
            let mut depth = 0;
            for &child in &template.children {
                if let State::Counted {
                    size: child_size,
                    depth: child_depth,
                } = states[child]
                {
                    size = size.saturating_add(child_size);
                    depth = depth.max(child_depth + 1);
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

    /// What one copy of a template counts towards [`Limit::Instances`], without its children.
    fn own_size(&self, template: &Template) -> u64 {
        let primitives =
            |&instance: &usize| self.primitives[self.instances[instance].primitives].len();
        let parts: usize = template
            .instances
            .iter()
            .map(|it| primitives(it).max(1))
            .sum();
        // Each copy stores the name and, if it is animated, the operations.
        let copied_data = template.name.len() / 128 + template.operations.len() / 8;
        (1 + parts + copied_data) as u64
    }
}

/// Whether a node with an invalid transform is only a camera, a light, or a group of them.
fn can_be_left_out(node: Element) -> bool {
    let affects_meshes = |element: Element| {
        let is_joint = element.tag() == "node" && element.attribute("type") == Some("JOINT");
        is_joint
            || matches!(
                element.tag(),
                "instance_geometry" | "instance_controller" | "instance_node"
            )
    };
    if node
        .child("instance_camera")
        .or(node.child("instance_light"))
        .is_some()
    {
        !node.children().any(affects_meshes)
    } else {
        !node.descendants().any(affects_meshes)
    }
}

/// Whether the `<visibility>` extra, which the Maya, 3ds Max and FBX exporters write, hides a node.
fn is_hidden(node: Element) -> bool {
    let techniques = node.children_named("extra").flat_map(Element::children);
    let mut flags = techniques.filter_map(|technique| technique.child("visibility"));
    flags.any(|flag| !flag.text().is_empty() && !flag.is_true())
}
