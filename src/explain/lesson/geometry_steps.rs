//! The steps of a lesson from model space to NDC.

use super::{LessonBuilder, Step, topics};
use crate::explain::address::object_name;
use crate::explain::document::number;
use crate::explain::figures::{Frustum, SpaceFigures, depth_of_interest};
use crate::explain::triangle::{self, Space};
use crate::explain::{ExplainError, point};
use crate::math::{ClipPoint, DVec2, Projection};
use crate::pipeline::{Break, Renderer};

impl LessonBuilder<'_> {
    pub(super) fn geometry_steps(
        &self,
        renderer: &mut Renderer,
    ) -> Result<Vec<Step>, ExplainError> {
        let figures = self.space_figures();
        Ok(vec![
            self.model_step(renderer, &figures)?,
            self.world_step(renderer, &figures)?,
            self.view_step(renderer, &figures)?,
            self.clip_step(renderer, &figures)?,
            self.ndc_step(renderer, &figures)?,
        ])
    }

    fn space_figures(&self) -> SpaceFigures<'_> {
        let selection = self.selection;
        let trace = &selection.triangle;
        let camera = selection.view.camera;
        let projection = self.vertex().projection;

        // The frustum is drawn to suit the depth of the triangle at the pixel.
        let fragment = selection
            .pixel
            .fragments
            .iter()
            .find(|fragment| fragment.triangle == trace.triangle);
        let depth = match fragment {
            Some(fragment) if fragment.view_z > 0.0 => fragment.view_z.into(),
            _ => depth_of_interest(&selection.hits, self.explainer.scene, &selection.view),
        };
        let view_from_clip = |clip: &ClipPoint| {
            ((DVec2::new(clip.x, clip.y) - projection.centre * clip.w) / projection.scale)
                .extend(clip.z)
        };
        SpaceFigures {
            scene: self.explainer.scene,
            camera,
            frustum: Frustum::around(camera.world_from_view, projection, depth),
            node: trace.triangle.node,
            model: trace.corners.map(|vertex| vertex.model),
            world: trace.corners.map(|vertex| vertex.world),
            view: trace.corners.map(|vertex| vertex.view),
            clipped: trace.polygon.iter().map(view_from_clip).collect(),
            size: self.size,
        }
    }

    fn model_step(
        &self,
        renderer: &mut Renderer,
        figures: &SpaceFigures,
    ) -> Result<Step, ExplainError> {
        let trace = &self.selection.triangle;
        let object = object_name(self.explainer.scene, trace.triangle.node);
        let [a, b, c] = trace.vertices;
        let section = self.triangle_in(&[Space::Model]).paragraph(format!(
            "A, B and C are vertices {a}, {b} and {c} of the mesh."
        ));
        let caption = format!("The mesh of object {object}, with its own origin and axes.");
        Ok(self.step(topics::MODEL, figures.model(renderer)?, caption, [section]))
    }

    fn world_step(
        &self,
        renderer: &mut Renderer,
        figures: &SpaceFigures,
    ) -> Result<Step, ExplainError> {
        let mut caption = String::from("The scene, with the camera's frustum in blue.");
        if figures.frustum.is_camera_plane != [true, true] {
            caption += &format!(" It is drawn {}.", depth_range(&figures.frustum.projection));
        }
        let sections = [
            self.for_vertex(point::model_to_world(self.vertex())),
            self.triangle_in(&[Space::Model, Space::World]),
        ];
        Ok(self.step(topics::WORLD, figures.world(renderer)?, caption, sections))
    }

    fn view_step(
        &self,
        renderer: &mut Renderer,
        figures: &SpaceFigures,
    ) -> Result<Step, ExplainError> {
        let caption = "The same scene, with the eye at the origin and z along the line of sight.";
        let sections = [
            self.for_vertex(point::world_to_view(self.vertex())),
            self.triangle_in(&[Space::World, Space::View]),
        ];
        Ok(self.step(topics::VIEW, figures.view(renderer)?, caption, sections))
    }

    fn clip_step(
        &self,
        renderer: &mut Renderer,
        figures: &SpaceFigures,
    ) -> Result<Step, ExplainError> {
        let trace = &self.selection.triangle;
        let caption = match (trace.was_clipped, trace.polygon.len()) {
            (false, _) if self.vertex().broken.has(Break::NearClipping) => {
                "Seen from above. The near plane is not used, and this triangle stays whole."
            }
            (false, _) => {
                "Seen from above. This triangle needs no clipping; --shading clipped shows those that do."
            }
            (true, 0) => "Seen from above. Clipping removes all of the triangle.",
            (true, _) => "Seen from above. The triangle, in red, is clipped to the yellow polygon.",
        };
        let sections = [
            self.for_vertex(point::view_to_clip(self.vertex())),
            triangle::clipping(trace),
        ];
        Ok(self.step(topics::CLIP, figures.clipping(renderer)?, caption, sections))
    }

    fn ndc_step(
        &self,
        renderer: &mut Renderer,
        figures: &SpaceFigures,
    ) -> Result<Step, ExplainError> {
        let projection = self.vertex().projection;
        let cube = Projection {
            near: self.cube_near_plane(&figures.frustum),
            ..figures.frustum.projection
        };
        let (picture, is_complete) = figures.cube(renderer, &cube)?;

        let mut caption = String::from(
            "The contents of the frustum after the divide. Distant objects are smaller.",
        );
        if cube.near != projection.near || cube.far != projection.far {
            caption += &format!(
                " To spread them out, this cube runs {}.",
                depth_range(&cube)
            );
        }
        if !is_complete {
            caption += " The farthest objects are left out.";
        }
        if self.vertex().broken.has(Break::NearClipping) {
            caption += " Geometry on the camera's side of the near plane is rasterized too, but is outside this cube.";
        }
        let mut sections = Vec::new();
        if let Some(divide) = point::perspective_divide(self.vertex()) {
            sections.push(self.for_vertex(divide));
        }
        sections.push(
            self.triangle_in(&[Space::Clip, Space::Ndc])
                .paragraph(depth_formula(&projection)),
        );
        Ok(self.step(topics::NDC, picture, caption, sections))
    }

    /// A fitted near plane may be a millimetre from the eye, which would put every object at the back of the cube.
    fn cube_near_plane(&self, frustum: &Frustum) -> f64 {
        let Projection { near, far, .. } = frustum.projection;
        let depths = self
            .selection
            .hits
            .hits()
            .map(|(_, hit)| f64::from(hit.depth));
        let nearest = depths.fold(far / 2.0, f64::min);
        if frustum.is_camera_plane[0] && near > nearest / 5.0 {
            near
        } else {
            (0.8 * nearest).max(far / 1e3)
        }
    }
}

fn depth_range(projection: &Projection) -> String {
    format!(
        "from z = {} to {}",
        number(projection.near),
        number(projection.far)
    )
}

fn depth_formula(projection: &Projection) -> String {
    let [near, far] = [projection.near, projection.far].map(number);
    let formula = if projection.perspective {
        format!("(1/{near} - 1/z) / (1/{near} - 1/{far})")
    } else {
        format!("(z - {near}) / ({far} - {near})")
    };
    format!("The third coordinate is {formula}: 0 at the near plane and 1 at the far plane.")
}
