//! Explains a whole view: its camera, its lights, and why each object is visible or not.

use super::address::{object_name, shell_safe_name};
use super::document::{Section, number, row, tuple};
use super::exposure::uses_studio_lights;
use super::hit_grid::{HitGrid, MAX_ANALYSIS_SIDE, downscaled};
use super::{DarkReason, ExplainError, Explainer, Explanation, why_dark};
use crate::math::{Bounds, DVec3};
use crate::pipeline::{Break, EmptyReason, Renderer};
use crate::scene::{LightKind, NodeId, Scene, View};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The maximum length of each list: visible objects, invisible objects and lights.
const MAX_LISTED: usize = 12;

struct Object {
    node: NodeId,
    /// Its bounding box in view space.
    bounds: Bounds,
    /// The fraction of the picture in which it is the visible surface.
    fraction: f64,
    /// Why it would be invisible even if it were the only object.
    invisible: Option<EmptyReason>,
    /// A pixel that shows it.
    pixel: Option<[u32; 2]>,
}

struct Overview<'a> {
    explainer: Explainer<'a>,
    view: View,
    objects: Vec<Object>,
    unlisted: usize,
    empty: Option<EmptyReason>,
    dark: Option<DarkReason>,
}

impl Explainer<'_> {
    /// Each view's camera and lights, and why each object is visible or not.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn overview(&self, renderer: &mut Renderer) -> Result<Explanation, ExplainError> {
        self.in_each_view(|view| {
            let overview = Overview::new(renderer, *self, view)?;
            Ok((overview.sections(), overview.json()))
        })
    }
}

impl<'a> Overview<'a> {
    fn new(
        renderer: &mut Renderer,
        explainer: Explainer<'a>,
        view: &View,
    ) -> Result<Self, ExplainError> {
        let Explainer {
            scene, settings, ..
        } = explainer;
        let grid = HitGrid::render(renderer, scene, view, settings, MAX_ANALYSIS_SIDE)?;
        let mut pixels: BTreeMap<NodeId, Vec<[u32; 2]>> = BTreeMap::new();
        for (pixel, hit) in grid.hits() {
            pixels.entry(hit.node).or_default().push(pixel);
        }

        let with_meshes = scene
            .visible_nodes()
            .filter(|(_, node)| !node.parts.is_empty())
            .map(|(id, _)| id);
        let (mut seen, unseen): (Vec<_>, Vec<_>) =
            with_meshes.partition(|node| pixels.contains_key(node));
        seen.sort_by_key(|node| std::cmp::Reverse(pixels[node].len()));

        let (small_view, small_settings) = downscaled(view, settings, MAX_ANALYSIS_SIDE);
        let mut objects = Vec::new();
        for &node in unseen
            .iter()
            .take(MAX_LISTED)
            .chain(seen.iter().take(MAX_LISTED))
        {
            let pixels = pixels.get(&node).map_or(&[][..], Vec::as_slice);
            let invisible = if pixels.is_empty() {
                renderer.why_empty(&isolated(scene, node), &small_view, &small_settings)?
            } else {
                None
            };
            let parts = &scene.node_slice()[node.index()].parts;
            let model_bounds = parts
                .iter()
                .map(|part| part.mesh.bounds())
                .fold(Bounds::EMPTY, Bounds::union);
            let view_from_model = view.camera.view_from_world() * scene.world_from_node(node);
            objects.push(Object {
                node,
                bounds: model_bounds.transformed(&view_from_model),
                fraction: pixels.len() as f64 / grid.point_count() as f64,
                invisible,
                pixel: pixels.get(pixels.len() / 2).copied(),
            });
        }
        Ok(Self {
            explainer,
            view: *view,
            unlisted: seen.len() + unseen.len() - objects.len(),
            objects,
            empty: renderer.why_empty(scene, view, settings)?,
            dark: why_dark(renderer, scene, view, settings)?,
        })
    }

    fn is_off(&self, part: Break) -> bool {
        self.explainer.settings.broken.has(part)
    }

    fn sections(&self) -> Vec<Section> {
        let mut sections = vec![
            self.camera_section(),
            self.lights_section(),
            self.objects_section(),
        ];
        if let Some(reason) = self.empty {
            sections.push(
                Section::new("Diagnosis").paragraph(format!("The picture is empty: {reason}.")),
            );
        } else if let Some(reason) = self.dark {
            sections.push(
                Section::new("Diagnosis").paragraph(format!("Every surface is black: {reason}.")),
            );
        }
        sections.push(self.suggestions_section());
        sections
    }

    fn camera_section(&self) -> Section {
        let camera = &self.view.camera;
        let plane = |depth: Option<f64>| {
            depth.map_or("fitted to the scene".into(), |depth| number(depth) + " m")
        };
        let near = if self.is_off(Break::NearClipping) {
            "not used".into()
        } else {
            plane(camera.near)
        };
        let rows = [
            row!["eye", tuple(camera.eye().to_array())],
            row![
                "looks along",
                tuple(camera.world_from_view.z_axis.to_array())
            ],
            row!["near plane", near],
            row!["far plane", plane(camera.far)],
        ];
        Section::new("Camera").table(&[], rows)
    }

    fn lights_section(&self) -> Section {
        let Explainer {
            scene, settings, ..
        } = self.explainer;
        let section = Section::new("Lights");
        if uses_studio_lights(scene, settings) {
            return section.paragraph("The studio lights, which move with the camera.");
        }
        let lights: Vec<_> = scene
            .visible_nodes()
            .filter_map(|(id, node)| Some((id, node.light.as_deref()?)))
            .collect();
        let rows = lights.iter().take(MAX_LISTED).map(|&(node, light)| {
            let world_from_node = scene.world_from_node(node);
            let position = tuple(world_from_node.translation.to_array());
            let in_world = |direction: DVec3| {
                tuple(
                    world_from_node
                        .transform_vector3(direction)
                        .normalize_or_zero()
                        .to_array(),
                )
            };
            let kind = match light.kind {
                LightKind::Ambient => "ambient".into(),
                LightKind::Directional { direction } => {
                    format!("directional, along {}", in_world(direction))
                }
                LightKind::Point { .. } => format!("point, at {position}"),
                LightKind::Spot { direction, .. } => {
                    format!("spot, at {position} along {}", in_world(direction))
                }
            };
            row![
                object_name(scene, node),
                kind,
                format!("intensity {}", number(light.colour.max_element()))
            ]
        });
        let unlisted = lights.len().saturating_sub(MAX_LISTED);
        section
            .table(&[], rows)
            .paragraph_if(lights.is_empty(), "None.")
            .paragraph_if(unlisted > 0, format!("{unlisted} more are not listed."))
    }

    fn objects_section(&self) -> Section {
        let rows = self.objects.iter().map(|object| {
            let Bounds { min, max } = object.bounds;
            let depths = if object.bounds.is_empty() {
                "-".into()
            } else {
                format!("{} to {}", number(min.z), number(max.z))
            };
            row![
                object_name(self.explainer.scene, object.node),
                depths,
                self.outcome(object)
            ]
        });
        Section::new("Objects")
            .table(&["object", "view z (m)", "outcome"], rows)
            .paragraph_if(self.objects.is_empty(), "There are no meshes.")
            .paragraph_if(
                self.unlisted > 0,
                format!("{} more are not listed.", self.unlisted),
            )
    }

    /// Options to add to the command, with arguments that suit this scene.
    fn suggestions_section(&self) -> Section {
        let mut rows = Vec::new();
        if let Some(object) = self.objects.first() {
            let name = shell_safe_name(self.explainer.scene, object.node);
            rows.push(row![
                format!("--vertex {name}:0"),
                "follows a vertex to the screen"
            ]);
        }
        let centre = self.view.viewport.centre();
        let [x, y] = self
            .objects
            .iter()
            .find_map(|object| object.pixel)
            .unwrap_or([centre.x as u32, centre.y as u32]);
        rows.push(row![format!("--pixel {x},{y}"), "gives a pixel's history"]);
        rows.push(row!["-o lesson.html", "shows every stage in pictures"]);
        Section::new("For more detail, add").table(&[], rows)
    }

    fn json(&self) -> Value {
        let objects = self.objects.iter().map(|object| {
            json!({
                "node": object.node.index(),
                "name": self.explainer.scene.inherited_name(object.node),
                "view_z": [object.bounds.min.z, object.bounds.max.z],
                "share": object.fraction,
                "fate": self.outcome(object),
            })
        });
        let camera = &self.view.camera;
        json!({
            "eye": camera.eye(),
            "forward": camera.world_from_view.z_axis,
            "near": camera.near,
            "far": camera.far,
            "objects": objects.collect::<Value>(),
            "unlisted": self.unlisted,
            "empty": self.empty.map(|reason| reason.to_string()),
            "dark": self.dark.map(|reason| reason.to_string()),
        })
    }

    fn outcome(&self, object: &Object) -> String {
        if object.fraction >= 0.001 {
            return format!("fills {:.1}% of the picture", 100.0 * object.fraction);
        }
        match object.invisible {
            None if object.fraction > 0.0 => "fills under 0.1% of the picture",
            None if self.is_off(Break::DepthTest) => {
                "is overwritten by later objects, or shows only as a shadow"
            }
            None => "is hidden behind others, or shows only as a shadow",
            Some(EmptyReason::NoGeometry) => "has no triangles",
            Some(EmptyReason::Degenerate) => {
                "has no size: look for a scale of 0, here or on a parent"
            }
            Some(EmptyReason::BehindCamera) if self.is_off(Break::NearClipping) => {
                "is behind the camera, and covers no pixel after the divide by its negative w"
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

/// A scene that has only one node's meshes, with the same world transform as in `scene`.
pub(super) fn isolated(scene: &Scene, node: NodeId) -> Scene {
    let mut isolated = Scene::new();
    isolated.axes = scene.axes;
    isolated.add(crate::Node {
        parts: scene
            .node(node)
            .map(|node| node.parts.clone())
            .unwrap_or_default(),
        transform: scene.world_from_node(node),
        ..Default::default()
    });
    isolated
}
