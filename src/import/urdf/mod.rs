//! The URDF reader. `docs/urdf.md` is the reference.
//!
//! ```text
//! bytes --xml--> elements --tree--> links and joints --visuals--> Scene
//! ```
//!
//! Only what a picture needs is read: collision shapes, inertia and simulator extensions are skipped. The `urdf-rs`
//! crate refuses a file for a defect in any of those, and has no limits.

mod element;
mod materials;
mod tree;
mod visuals;
mod xacro;

pub(super) use xacro::refusal as xacro_refusal;

use super::context::Context;
use super::messages::Result;
use super::{Limit, Loaded, xml};
use crate::math::{Axes, UpAxis};
use crate::scene::{Node, NodeId, Robot, Scene};
use element::Element;
use tree::Tree;
use visuals::Visuals;

const DIALECT: xml::Dialect = xml::Dialect {
    name: "URDF",
    root: "robot",
};

pub(super) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded> {
    let texts = typed_arena::Arena::new();
    let document = xml::parse(context, bytes, &texts, DIALECT)?;
    xacro::check(context, &document)?;
    let root = Element::new(context, document.root_element());
    let tree = Tree::read(root)?;
    context.spend(Limit::Instances, tree.links.len() + 1)?;

    let mut scene = Scene::new();
    scene.axes = Axes::right_handed(UpAxis::Z);
    let holder = scene.add(Node::default());
    let mut visuals = Visuals::new(root)?;
    let mut nodes = vec![NodeId::NONE; tree.links.len()];
    for &(link, parent) in &tree.top_down {
        let (name, element) = tree.links[link];
        let parent = parent.map_or(holder, |parent| nodes[parent]);
        nodes[link] = scene.add_under(parent, Node::default().named(name));
        for visual in element.children("visual") {
            visuals.add(visual, &mut scene, nodes[link])?;
        }
    }
    let name = root.attribute("name").unwrap_or_default().into();
    let links = tree.links.iter().map(|&(name, _)| name.into()).collect();
    scene.attach_robot(holder, Robot::new(name, links, tree.joints, nodes));
    (scene.set_joints(holder, tree.initial)).map_err(|error| root.error(error))?;
    Ok(scene.into())
}
