//! From the plan to a scene: reads the geometries and materials, and makes a node for each place.

use super::controller::Controller;
use super::document::Element;
use super::geometry::{self, Needs};
use super::materials::Effects;
use super::plan::Plan;
use super::skeletons::Skeletons;
use crate::import::mesh::place;
use crate::import::messages::Result;
use crate::math::DVec3;
use crate::scene::{Node, NodeId, Operation, Part, Rig, Scene};
use hashbrown::HashMap;

/// Where the file's elements have ended up in the scene.
#[derive(Default)]
pub(super) struct Placements<'a> {
    /// The nodes made from each of the plan's templates, in scene order.
    pub of_template: Vec<Vec<NodeId>>,
    /// The nodes that each `<morph>` shapes.
    pub of_morph: HashMap<Element<'a>, Vec<NodeId>>,
}

/// One of the plan's instances, ready to be placed.
struct Shape {
    origin: DVec3,
    parts: Vec<Part>,
    /// An index into the controllers.
    controller: Option<usize>,
}

pub(super) fn scene<'a>(plan: &Plan<'a>) -> Result<(Scene, Placements<'a>)> {
    let (shapes, controllers) = shapes(plan)?;
    let mut scene = Scene::new();
    scene.axes = plan.axes;
    let mut placements = Placements {
        of_template: vec![Vec::new(); plan.templates.len()],
        ..Placements::default()
    };
    let transforms: Vec<_> = plan
        .templates
        .iter()
        .map(|template| Operation::compose(&template.operations))
        .collect();
    let mut rigged = Vec::new();

    let top = &plan.templates[0];
    let needs_top = !top.operations.is_empty() || !top.instances.is_empty();
    let roots = if needs_top {
        &[0]
    } else {
        top.children.as_slice()
    };
    let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, None)).collect();
    while let Some((index, parent)) = pending.pop() {
        let template = &plan.templates[index];
        let (camera, light) = (template.camera.clone(), template.light.clone());
        let node = Node {
            name: template.name.into(),
            transform: transforms[index],
            camera,
            light,
            ..Node::default()
        };
        let node = scene.add_under(parent, node);
        placements.of_template[index].push(node);
        for &instance in &template.instances {
            let Shape {
                origin,
                parts,
                controller,
            } = &shapes[instance];
            match *controller {
                Some(controller) => {
                    let holder = Node {
                        name: template.name.into(),
                        parts: parts.clone(),
                        ..Node::default()
                    };
                    rigged.push((
                        scene.add_under(node, holder.at(*origin)),
                        instance,
                        controller,
                    ));
                }
                None => drop(place(&mut scene, node, *origin, parts.clone())),
            }
        }
        pending.extend(
            template
                .children
                .iter()
                .rev()
                .map(|&child| (child, Some(node))),
        );
    }

    // A skin may come before its skeleton, so joints are looked for only now.
    let mut skeletons = None;
    for (node, instance, controller) in rigged {
        let (instance, controller) = (&plan.instances[instance], &controllers[controller]);
        let skeletons =
            skeletons.get_or_insert_with(|| Skeletons::new(plan, &scene, &placements.of_template));
        let rig: Rig = controller.rig(instance.element, node, &scene, skeletons)?;
        scene
            .node_mut(node)
            .into_iter()
            .for_each(|node| node.rig = Some(Box::new(rig.clone())));
        instance
            .rigging
            .morph
            .into_iter()
            .for_each(|morph| placements.of_morph.entry(morph).or_default().push(node));
    }
    Ok((scene, placements))
}

fn shapes<'a>(plan: &Plan<'a>) -> Result<(Vec<Shape>, Vec<Controller>)> {
    // Effects come first, since they say which meshes need tangents.
    let (mut effects, mut all_bindings) = (Effects::new(), Vec::new());
    let (mut wanted, mut by_element) = (Vec::new(), HashMap::new());
    let mut want = |geometry, more: Needs| {
        let index = *by_element.entry(geometry).or_insert_with(|| {
            wanted.push((geometry, Needs::default()));
            wanted.len() - 1
        });
        let needs: &mut Needs = &mut wanted[index].1;
        *needs = Needs {
            sources: needs.sources || more.sources,
            flat: needs.flat || more.flat,
            tangents: needs.tangents.or(more.tangents),
        };
    };
    let (mut riggings, mut by_rigging) = (Vec::new(), HashMap::new());
    for instance in &plan.instances {
        let bindings = effects.bind(instance.element, &plan.primitives[instance.primitives])?;
        let tangents = bindings
            .values()
            .filter_map(|binding| effects.normal_map_set(binding))
            .min();
        want(
            instance.rigging.geometry,
            Needs {
                sources: instance.rigging.deforms(),
                flat: instance.rigging.morph.is_some(),
                tangents,
            },
        );
        all_bindings.push(bindings);
        if instance.rigging.deforms() && !by_rigging.contains_key(&instance.rigging) {
            let targets = instance.rigging.morph_targets()?;
            targets.iter().flatten().for_each(|&target| {
                want(
                    target,
                    Needs {
                        sources: true,
                        flat: true,
                        tangents: None,
                    },
                )
            });
            by_rigging.insert(instance.rigging, riggings.len());
            riggings.push((instance.rigging, targets));
        }
    }

    let (geometries, materials) =
        rayon::join(|| geometry::read_all(&wanted), || effects.finish(plan.root));
    let (geometries, mut materials) = (geometries?, materials?);
    let geometry = |element: Element<'a>| &geometries[by_element[&element]];
    let controllers = riggings.iter().map(|(rigging, targets)| {
        let targets: Vec<_> = targets.iter().map(|target| target.map(geometry)).collect();
        Controller::read(rigging, geometry(rigging.geometry), &targets)
    });
    let shapes = plan
        .instances
        .iter()
        .zip(&all_bindings)
        .map(|(instance, bindings)| {
            let geometry = geometry(instance.rigging.geometry);
            let parts = geometry.primitives.iter().map(|primitive| {
                Part::new(
                    primitive.mesh.clone(),
                    materials.get(bindings, primitive, geometry.double_sided),
                )
            });
            Shape {
                origin: geometry.origin,
                parts: parts.collect(),
                controller: by_rigging.get(&instance.rigging).copied(),
            }
        });
    Ok((shapes.collect(), controllers.collect::<Result<_>>()?))
}
