//! The first question: what does the camera see, and what became of each object that it does not?

use super::address::{object_name, typable};
use super::dark::uses_studio;
use super::glance::{Glance, reduced};
use super::sheet::{Section, number, row, tuple};
use super::{DarkReason, ExplainError, Explainer, Explanation, why_dark};
use crate::math::Bounds;
use crate::pipeline::{EmptyReason, Renderer};
use crate::scene::{LightKind, NodeId, Scene, View};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// So many of the largest objects are listed, and so many of those that do not show.
const LISTED: usize = 12;

struct Object {
    node: NodeId,
    /// Its box in view space.
    bounds: Bounds,
    /// The share of the picture where it is the nearest surface.
    share: f64,
    /// Why it would not show even if it were alone.
    absent: Option<EmptyReason>,
    /// A pixel that shows it.
    pixel: Option<[u32; 2]>,
}

struct Survey {
    view: View,
    objects: Vec<Object>,
    unlisted: usize,
    empty: Option<EmptyReason>,
    dark: Option<DarkReason>,
}

impl Explainer<'_> {
    /// Each view's camera and lights, and what became of each object.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn survey(&self, renderer: &mut Renderer) -> Result<Explanation, ExplainError> {
        self.in_each_view(|view| {
            let survey = Survey::of(renderer, self, view)?;
            Ok((survey.sections(self), survey.json(self.scene)))
        })
    }
}

impl Survey {
    fn of(
        renderer: &mut Renderer,
        explainer: &Explainer,
        view: &View,
    ) -> Result<Self, ExplainError> {
        let Explainer {
            scene, settings, ..
        } = *explainer;
        let glance = Glance::at(renderer, scene, view, settings, 1280)?;
        let mut pixels: BTreeMap<NodeId, Vec<[u32; 2]>> = BTreeMap::new();
        glance
            .hits()
            .for_each(|(pixel, hit)| pixels.entry(hit.node).or_default().push(pixel));

        let drawn = scene
            .nodes()
            .filter(|(_, node)| !node.parts.is_empty())
            .map(|(id, _)| id);
        let (mut seen, unseen): (Vec<_>, Vec<_>) =
            drawn.partition(|node| pixels.contains_key(node));
        seen.sort_by_key(|node| std::cmp::Reverse(pixels[node].len()));
        let (small, small_settings) = reduced(view, settings, 1280);
        let mut objects = Vec::new();
        for &node in unseen.iter().take(LISTED).chain(seen.iter().take(LISTED)) {
            let pixels = pixels.get(&node).map_or(&[][..], Vec::as_slice);
            let (alone, view_from_world) = (alone(scene, node), view.camera.view_from_world());
            let absent = if pixels.is_empty() {
                renderer.why_empty(&alone, &small, &small_settings)?
            } else {
                None
            };
            let boxes = scene.node_slice()[node.index()]
                .parts
                .iter()
                .map(|part| part.mesh.bounds());
            let bounds = boxes
                .fold(Bounds::EMPTY, Bounds::union)
                .transformed(&(view_from_world * scene.world_from_node(node)));
            let share = pixels.len() as f64 / glance.points() as f64;
            objects.push(Object {
                node,
                bounds,
                share,
                absent,
                pixel: pixels.get(pixels.len() / 2).copied(),
            });
        }
        Ok(Self {
            view: *view,
            unlisted: seen.len() + unseen.len() - objects.len(),
            objects,
            empty: renderer.why_empty(scene, view, settings)?,
            dark: why_dark(renderer, scene, view, settings)?,
        })
    }

    fn sections(&self, explainer: &Explainer) -> Vec<Section> {
        let (scene, camera) = (explainer.scene, &self.view.camera);
        let plane = |depth: Option<f64>| {
            depth.map_or("fitted to the scene".into(), |depth| number(depth) + " m")
        };
        let camera = Section::new("Camera").table(
            &[],
            [
                row!["eye", tuple(camera.eye().to_array())],
                row![
                    "looks along",
                    tuple(camera.world_from_view.z_axis.to_array())
                ],
                row!["near plane", plane(camera.near)],
                row!["far plane", plane(camera.far)],
            ],
        );
        let rows = self.objects.iter().map(|object| {
            let depths = format!(
                "{} to {}",
                number(object.bounds.min.z),
                number(object.bounds.max.z)
            );
            row![
                object_name(scene, object.node),
                if object.bounds.is_empty() {
                    "-".into()
                } else {
                    depths
                },
                object.fate()
            ]
        });
        let objects = Section::new("Objects")
            .table(&["object", "view z (m)", "what became of it"], rows)
            .say_if(self.objects.is_empty(), "There are no meshes.")
            .say_if(
                self.unlisted > 0,
                format!("{} more are not listed.", self.unlisted),
            );

        let empty = self
            .empty
            .map(|reason| format!("The picture is empty: {reason}."));
        let dark = self
            .dark
            .map(|reason| format!("Every surface is black: {reason}."));
        let verdict = empty
            .or(dark)
            .map(|verdict| Section::new("Verdict").say(verdict));
        let vertex = self.objects.first().map(|object| {
            row![
                format!("--vertex {}:0", typable(scene, object.node)),
                "follows a vertex to the screen"
            ]
        });
        let centre = self.view.viewport.screen_from_ndc(Default::default());
        let [x, y] = self
            .objects
            .iter()
            .find_map(|object| object.pixel)
            .unwrap_or([centre.x as u32, centre.y as u32]);
        let others = [
            row![format!("--pixel {x},{y}"), "gives a pixel's history"],
            row!["-o lesson.html", "shows every stage in pictures"],
        ];
        let next = Section::new("To look closer, add").table(&[], vertex.into_iter().chain(others));
        [camera, lights(explainer), objects]
            .into_iter()
            .chain(verdict)
            .chain([next])
            .collect()
    }

    fn json(&self, scene: &Scene) -> Value {
        let object = |object: &Object| {
            json!({
                "node": object.node.index(),
                "name": scene.inherited_name(object.node),
                "view_z": [object.bounds.min.z, object.bounds.max.z],
                "share": object.share,
                "fate": object.fate(),
            })
        };
        let camera = &self.view.camera;
        json!({
            "eye": camera.eye(),
            "forward": camera.world_from_view.z_axis,
            "near": camera.near,
            "far": camera.far,
            "objects": self.objects.iter().map(object).collect::<Value>(),
            "unlisted": self.unlisted,
            "empty": self.empty.map(|reason| reason.to_string()),
            "dark": self.dark.map(|reason| reason.to_string()),
        })
    }
}

impl Object {
    fn fate(&self) -> String {
        match self.absent {
            None if self.share >= 0.001 => {
                return format!("fills {:.1}% of the picture", 100.0 * self.share);
            }
            None if self.share > 0.0 => "fills under 0.1% of the picture",
            None => "hidden behind others, or shows only as a shadow",
            Some(EmptyReason::NoGeometry) => "has no triangles",
            Some(EmptyReason::Degenerate) => {
                "has no size: look for a scale of 0, here or on a parent"
            }
            Some(EmptyReason::BehindCamera) => "is behind the camera: its z is not above 0",
            Some(EmptyReason::BeforeNear) => "is clipped: nearer than the near plane",
            Some(EmptyReason::BeyondFar) => "is clipped: beyond the far plane",
            Some(EmptyReason::OutsideView | EmptyReason::NoView) => "is outside the view",
            Some(EmptyReason::BackFaces) => {
                "is culled: it shows only back faces, so its winding may be wrong"
            }
            Some(EmptyReason::FrontFaces) => "is culled: it shows only front faces",
            Some(EmptyReason::Transparent) => "is transparent",
            Some(EmptyReason::TooSmall) => {
                "is too small, or too nearly edge-on, to cover a pixel's centre"
            }
        }
        .into()
    }
}

/// A scene of one node's meshes, where they stand in `scene`.
pub(super) fn alone(scene: &Scene, node: NodeId) -> Scene {
    let mut alone = Scene::new();
    alone.axes = scene.axes;
    let parts = scene
        .node(node)
        .map(|node| node.parts.clone())
        .unwrap_or_default();
    alone.add(crate::Node {
        parts,
        transform: scene.world_from_node(node),
        ..Default::default()
    });
    alone
}

fn lights(explainer: &Explainer) -> Section {
    let (scene, section) = (explainer.scene, Section::new("Lights"));
    if uses_studio(scene, explainer.settings) {
        return section.say("The studio's, which move with the camera.");
    }
    let lights: Vec<_> = scene
        .nodes()
        .filter_map(|(id, node)| Some((id, node.light.as_deref()?)))
        .collect();
    let rows = lights.iter().take(LISTED).map(|&(node, light)| {
        let world_from_node = scene.world_from_node(node);
        let at = tuple(world_from_node.translation.to_array());
        let along = |direction| {
            tuple(
                world_from_node
                    .transform_vector3(direction)
                    .normalize_or_zero()
                    .to_array(),
            )
        };
        let kind = match light.kind {
            LightKind::Ambient => "ambient".into(),
            LightKind::Directional { direction } => format!("shines along {}", along(direction)),
            LightKind::Point { .. } => format!("shines from {at}"),
            LightKind::Spot { direction, .. } => {
                format!("shines from {at} along {}", along(direction))
            }
        };
        row![
            object_name(scene, node),
            kind,
            format!("intensity {}", number(light.colour.max_element()))
        ]
    });
    let more = lights.len().saturating_sub(LISTED);
    section
        .table(&[], rows)
        .say_if(lights.is_empty(), "None.")
        .say_if(more > 0, format!("{more} more are not listed."))
}
