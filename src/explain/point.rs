//! Explains a point from model space to the sub-pixel grid, with a section for each step.

use super::address::{Element, triangle_name};
use super::document::{Section, number, row, rows_of, tuple};
use super::outcome::{
    ClipTest, coordinates, failed_planes, in_pixels, pixel_of, projection_rows, stored_depth,
    triangle_outcome,
};
use super::{Address, ExplainError, Explainer, Explanation, NO_VIEW, json};
use crate::math::{DVec2, DVec3};
use crate::pipeline::trace::{PointSource, PointTrace, TriangleRef};
use crate::pipeline::{Break, Renderer};
use crate::scene::{Scene, Topology};

/// The maximum number of a vertex's triangles that are traced with it.
const MAX_TRIANGLES: usize = 12;

const HOW_TO_READ: &str = "Each row of a matrix, times the column beside it, gives one coordinate. Lengths are in metres.";

impl Explainer<'_> {
    /// Follows a vertex through every coordinate space, and gives the outcome of each triangle that uses it.
    ///
    /// # Errors
    /// If the scene has no such vertex, or the frame cannot be drawn.
    pub fn vertex(
        &self,
        renderer: &mut Renderer,
        address: &Address,
    ) -> Result<Explanation, ExplainError> {
        let scene = self.scene;
        let vertex = address.vertex(scene)?;
        let source = PointSource::Vertex {
            node: vertex.node,
            part: vertex.part,
            index: vertex.index,
        };
        let triangles = triangles_using(scene, vertex);
        let unlisted = triangles.len().saturating_sub(MAX_TRIANGLES);
        self.in_each_view(|view| {
            let point = renderer
                .trace_point(scene, view, self.settings, source)?
                .ok_or(NO_VIEW)?;
            let mut traces = Vec::new();
            for &triangle in triangles.iter().take(MAX_TRIANGLES) {
                traces.extend(renderer.trace_triangle(scene, view, self.settings, triangle)?);
            }
            let rows = traces.iter().map(|trace| {
                row![
                    triangle_name(scene, trace.triangle),
                    triangle_outcome(trace)
                ]
            });

            let title = format!("Vertex {}", vertex.vertex_name(scene));
            let mut sections = vec![
                Section::new(title).paragraph(HOW_TO_READ),
                model_to_world(&point),
            ];
            sections.extend(world_to_screen(&point));
            sections.push(
                outcome(&point)
                    .table(&["triangle", "outcome"], rows)
                    .paragraph_if(
                        unlisted > 0,
                        format!("{unlisted} more triangles use this vertex."),
                    ),
            );
            let mut json = json::point(&point);
            json["triangles"] = traces
                .iter()
                .map(|trace| json::triangle(scene, trace))
                .collect();
            Ok((sections, json))
        })
    }

    /// Follows any point given in world space.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn point(
        &self,
        renderer: &mut Renderer,
        world: DVec3,
    ) -> Result<Explanation, ExplainError> {
        self.in_each_view(|view| {
            let source = PointSource::World(world);
            let point = renderer
                .trace_point(self.scene, view, self.settings, source)?
                .ok_or(NO_VIEW)?;
            let title = format!("Point {} in world space", tuple(world.to_array()));
            let mut sections = vec![Section::new(title).paragraph(HOW_TO_READ)];
            sections.extend(world_to_screen(&point));
            sections.push(outcome(&point));
            Ok((sections, json::point(&point)))
        })
    }
}

pub(super) fn triangles_using(scene: &Scene, vertex: Element) -> Vec<TriangleRef> {
    let mut triangles = Vec::new();
    if let Some(mesh) = vertex.mesh(scene)
        && mesh.topology() == Topology::Triangles
    {
        for (vertices, index) in mesh.indices().chunks(3).zip(0..) {
            if vertices.contains(&vertex.index) {
                triangles.push(Element { index, ..vertex }.triangle(scene));
            }
        }
    }
    triangles
}

fn world_to_screen(point: &PointTrace) -> Vec<Section> {
    let mut sections = vec![world_to_view(point), view_to_clip(point), clip_tests(point)];
    sections.extend(perspective_divide(point));
    sections.extend(viewport_transform(point));
    sections.extend(snapping(point));
    sections
}

pub(super) fn model_to_world(point: &PointTrace) -> Section {
    let matrix = point.world_from_model.matrix3;
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let zero_columns = columns
        .iter()
        .filter(|&&column| column == DVec3::ZERO)
        .count();
    Section::new("Model to world")
        .product(["world", "model"], rows_of(&point.world_from_model), point.model.into(), &point.world.to_array())
        .paragraph_if(zero_columns == 1, "One column is zero, so the object is flat: it has a scale of 0 on one axis.")
        .paragraph_if(zero_columns > 1, "Zero columns leave the object with no area: it, or a parent, has a scale of 0.")
        .paragraph_if(
            matrix.determinant() < 0.0,
            "The determinant is negative: this matrix includes a reflection, which reverses the winding.",
        )
}

pub(super) fn world_to_view(point: &PointTrace) -> Section {
    Section::new("World to view")
        .product(["view", "world"], rows_of(&point.view_from_world), point.world.into(), &point.view.to_array())
        .paragraph_if(
            point.view_from_world.matrix3.determinant() < 0.0,
            "The world is right-handed and view space is left-handed, so this matrix includes a reflection.",
        )
        .paragraph_if(point.view.z < 0.0, "The camera looks along +z, and z is negative: the point is behind the camera.")
}

pub(super) fn view_to_clip(point: &PointTrace) -> Section {
    let matrix = projection_rows(&point.projection);
    Section::new("View to clip").product(
        ["clip", "view"],
        matrix,
        point.view.into(),
        &coordinates(point.clip),
    )
}

fn clip_tests(point: &PointTrace) -> Section {
    let rows = ClipTest::all(point).map(|test| {
        let verdict = match (test.applies, test.passes()) {
            (false, _) => "not tested",
            (true, true) => "inside",
            (true, false) => "OUTSIDE",
        };
        row![
            test.plane,
            test.rule,
            format!("{} <= {}", number(test.low), number(test.high)),
            verdict
        ]
    });
    Section::new("Clip tests").table(&[], rows)
}

pub(super) fn perspective_divide(point: &PointTrace) -> Option<Section> {
    let ndc = point.ndc?;
    let clip = point.clip;
    let rows = [("x", clip.x, ndc.x), ("y", clip.y, ndc.y)].map(|(axis, before, after)| {
        row![
            format!("ndc {axis} = {axis} / w"),
            format!("= {} / {}", number(before), number(clip.w)),
            equals(after)
        ]
    });
    Some(Section::new("Perspective divide").table(&[], rows))
}

pub(super) fn viewport_transform(point: &PointTrace) -> Option<Section> {
    let ndc = point.ndc?;
    let screen = point.screen?;
    let centre = point.viewport.centre();
    let half_size = point.viewport.pixels_per_ndc().abs();
    let rows = [(0, "screen x", '+'), (1, "screen y", '-')].map(|(axis, name, sign)| {
        let [centre, half_size, ndc] = [centre, half_size, ndc].map(|vector| number(vector[axis]));
        row![
            name,
            format!("= {centre} {sign} {half_size} * {ndc}"),
            equals(screen[axis])
        ]
    });
    Some(Section::new("Viewport transform").table(&[], rows))
}

/// The conversion to fixed point, if the point reaches it without being clipped.
pub(super) fn snapping(point: &PointTrace) -> Option<Section> {
    let screen = point.screen?;
    let subpixel = point.snapped?.subpixel;
    let to_whole_pixels = point.broken.has(Break::SubPixelPrecision);
    // Positions are rounded relative to the viewport's centre, which is at a half pixel if the size is odd.
    let grid_offset: DVec2 = point.viewport.centre().fract();

    let mut rows = Vec::new();
    for (axis, name) in ["x", "y"].into_iter().enumerate() {
        let position = number(screen[axis]);
        let formula = if !to_whole_pixels {
            format!("= round(256 * {position})")
        } else if grid_offset[axis] == 0.0 {
            format!("= 256 * round({position})")
        } else {
            format!("= 256 * (round({position} - 0.5) + 0.5)")
        };
        let pixels = number(in_pixels(subpixel)[axis]);
        rows.push(row![
            name,
            formula,
            format!("= {}", subpixel[axis]),
            format!("({pixels} pixels)")
        ]);
    }
    if let Some(depth) = stored_depth(point) {
        let formula = if point.projection.perspective {
            "= 1 / w"
        } else {
            "= -z"
        };
        rows.push(row!["stored depth", formula, equals(depth.into())]);
    }
    let title = if to_whole_pixels {
        "Snap to whole pixels"
    } else {
        "Snap to 256ths of a pixel"
    };
    Some(Section::new(title).table(&[], rows))
}

fn equals(value: f64) -> String {
    format!("= {}", number(value))
}

fn outcome(point: &PointTrace) -> Section {
    let clip = point.clip;
    let [z, near, far] = [clip.z, point.projection.near, point.projection.far].map(number);
    let result = if let Some([x, y]) = pixel_of(point) {
        format!("It lands in pixel {x},{y}.")
    } else if !DVec3::new(clip.x, clip.y, clip.z).is_finite() {
        "Its coordinates are not finite.".into()
    } else {
        match failed_planes(point).first().copied() {
            Some("near") if clip.z <= 0.0 => {
                "It is behind the camera, so it is clipped before the divide.".into()
            }
            Some("near") => {
                format!("It is clipped: at {z} m it is nearer than the near plane, at {near} m.")
            }
            Some("far") => {
                format!("It is clipped: at {z} m it is beyond the far plane, at {far} m.")
            }
            _ if point.ndc.is_none() => "Its w is 0, so it has no position on screen.".into(),
            side => format!(
                "It is outside the picture, past the {} edge.",
                side.unwrap_or("outer")
            ),
        }
    };
    Section::new("Outcome")
        .paragraph_if(
            clip.w < 0.0 && point.ndc.is_some(),
            "It is behind the camera, and the divide by its negative w mirrors it to the opposite side.",
        )
        .paragraph(result)
}
