//! Builds the scene from the plan: reads the geometries and materials, and expands the node templates.

use super::controller::Controller;
use super::document::Element;
use super::geometry::{self, Needs};
use super::materials::Effects;
use super::plan::{Plan, Template};
use super::skeletons::Skeletons;
use crate::import::mesh::place;
use crate::import::messages::Result;
use crate::math::DVec3;
use crate::scene::{LightKind, Node, NodeId, Operation, Part, Scene};
use hashbrown::HashMap;

/// The mapping from the file's elements to the scene's nodes.
#[derive(Default)]
pub(super) struct Placements<'a> {
    /// The nodes built from each of the plan's templates, in scene order.
    pub of_template: Vec<Vec<NodeId>>,
    /// The nodes that each `<morph>` deforms.
    pub of_morph: HashMap<Element<'a>, Vec<NodeId>>,
}

/// The meshes and materials of one of the plan's instances.
struct Shape {
    origin: DVec3,
    parts: Vec<Part>,
    /// An index into the controllers.
    controller: Option<usize>,
}

pub(super) fn scene<'a>(plan: &Plan<'a>) -> Result<(Scene, Placements<'a>)> {
    let (shapes, controllers) = read_shapes(plan)?;
    let mut scene = Scene::new();
    scene.axes = plan.axes;
    let mut placements = Placements {
        of_template: vec![Vec::new(); plan.templates.len()],
        ..Placements::default()
    };
    let compose = |template: &Template| Operation::compose(&template.operations);
    let transforms: Vec<_> = plan.templates.iter().map(compose).collect();
    let uses_visibility = has_visible_mesh(plan);
    let mut rigged = Vec::new();

    let top = &plan.templates[0];
    let needs_top = !top.operations.is_empty() || !top.instances.is_empty();
    let roots = if needs_top {
        &[0]
    } else {
        top.children.as_slice()
    };
    let mut stack: Vec<_> = roots
        .iter()
        .rev()
        .map(|&root| (root, None, false))
        .collect();
    while let Some((index, parent, is_parent_hidden)) = stack.pop() {
        let template = &plan.templates[index];
        let is_hidden = is_parent_hidden || (uses_visibility && template.is_hidden);
        let node = Node {
            name: template.name.into(),
            transform: transforms[index],
            camera: template.camera.clone(),
            light: template.light.clone().filter(|_| !is_hidden),
            ..Node::default()
        };
        let node = scene.add_under(parent, node);
        placements.of_template[index].push(node);
        for &child in template.children.iter().rev() {
            stack.push((child, Some(node), is_hidden));
        }
        if is_hidden {
            continue;
        }
        for &instance in &template.instances {
            let shape = &shapes[instance];
            let parts = shape.parts.clone();
            if let Some(controller) = shape.controller {
                let child = Node {
                    name: template.name.into(),
                    parts,
                    ..Node::default()
                };
                let child = scene.add_under(node, child.at(shape.origin));
                rigged.push((child, &plan.instances[instance], &controllers[controller]));
            } else {
                place(&mut scene, node, shape.origin, parts);
            }
        }
    }

    // A skin may come before its skeleton, so joints are resolved after all nodes exist.
    if !rigged.is_empty() {
        let skeletons = Skeletons::new(plan, &scene, &placements.of_template);
        for (id, instance, controller) in rigged {
            let rig = controller.rig(instance.element, id, &mut scene, &skeletons)?;
            if let Some(node) = scene.node_mut(id) {
                node.rig = Some(Box::new(rig));
            }
            if let Some(morph) = instance.rigging.morph {
                placements.of_morph.entry(morph).or_default().push(id);
            }
        }
    }
    Ok((scene, placements))
}

/// Whether some mesh is not hidden. If all are, the `<visibility>` extras are ignored, with a warning.
fn has_visible_mesh(plan: &Plan) -> bool {
    let mut visited = vec![false; plan.templates.len()];
    let mut stack = vec![0];
    while let Some(index) = stack.pop() {
        let template = &plan.templates[index];
        if template.is_hidden || std::mem::replace(&mut visited[index], true) {
            continue;
        }
        if !template.instances.is_empty() {
            return true;
        }
        stack.extend(&template.children);
    }
    if !plan.instances.is_empty() {
        plan.root
            .warn("<visibility> hides every mesh; they are all drawn");
    }
    false
}

/// The geometries to read, in order of first use, and what each is needed for.
#[derive(Default)]
struct Requests<'a> {
    list: Vec<(Element<'a>, Needs)>,
    indices: HashMap<Element<'a>, usize>,
}

impl<'a> Requests<'a> {
    fn needs_of(&mut self, geometry: Element<'a>) -> &mut Needs {
        let index = *self.indices.entry(geometry).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push((geometry, Needs::default()));
        }
        &mut self.list[index].1
    }
}

/// One shape for each of the plan's instances, and the controllers that they use.
fn read_shapes<'a>(plan: &Plan<'a>) -> Result<(Vec<Shape>, Vec<Controller>)> {
    // Effects are read first, because they determine which meshes need tangents.
    let mut effects = Effects::new();
    let mut all_bindings = Vec::new();
    let mut requests = Requests::default();
    let mut riggings = Vec::new();
    let mut rigging_indices = HashMap::new();
    for instance in &plan.instances {
        let rigging = instance.rigging;
        let bindings = effects.bind(instance.element, &plan.primitives[instance.primitives])?;
        // The choice must not depend on the order of the hash map.
        let normal_map = bindings
            .iter()
            .filter_map(|(symbol, binding)| Some((symbol, effects.normal_map_layout(binding)?)))
            .min_by_key(|&(symbol, layout)| (layout.set, symbol));
        let needs = requests.needs_of(rigging.geometry);
        needs.is_drawn = true;
        needs.is_deformed |= rigging.deforms();
        needs.is_morphed |= rigging.morph.is_some();
        needs.normal_map = needs.normal_map.or(normal_map.map(|(_, layout)| layout));
        all_bindings.push(bindings);

        if rigging.deforms() && !rigging_indices.contains_key(&rigging) {
            let targets = rigging.morph_targets()?;
            for &target in targets.iter().flatten() {
                let needs = requests.needs_of(target);
                needs.is_deformed = true;
                needs.is_morphed = true;
            }
            rigging_indices.insert(rigging, riggings.len());
            riggings.push((rigging, targets));
        }
    }

    let mut lights = plan.templates.iter().flat_map(|template| &template.light);
    let has_ambient_light = lights.any(|light| light.kind == LightKind::Ambient);
    let (geometries, materials) = rayon::join(
        || geometry::read_all(&requests.list),
        || effects.finish(plan.root, has_ambient_light),
    );
    let geometries = geometries?;
    let mut materials = materials?;
    let geometry_of = |element: Element<'a>| &geometries[requests.indices[&element]];

    let mut controllers = Vec::new();
    for (rigging, targets) in &riggings {
        let targets: Vec<_> = targets
            .iter()
            .map(|target| target.map(geometry_of))
            .collect();
        controllers.push(Controller::read(
            rigging,
            geometry_of(rigging.geometry),
            &targets,
        )?);
    }
    let mut shapes = Vec::new();
    for (instance, bindings) in plan.instances.iter().zip(&all_bindings) {
        let geometry = geometry_of(instance.rigging.geometry);
        let parts = geometry.primitives.iter().map(|primitive| {
            let material = materials.get(bindings, primitive, geometry.double_sided);
            Part::new(primitive.mesh.clone(), material)
        });
        shapes.push(Shape {
            origin: geometry.origin,
            parts: parts.collect(),
            controller: rigging_indices.get(&instance.rigging).copied(),
        });
    }
    Ok((shapes, controllers))
}
