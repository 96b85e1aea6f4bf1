//! Explains a triangle up to rasterization: its vertices, clipping, edge functions and facing.

use super::address::triangle_name;
use super::document::{Section, number, row, tuple};
use super::outcome::{SUBPIXELS, coordinates, failed_planes, triangle_outcome};
use super::{Address, ExplainError, Explainer, Explanation, json};
use crate::pipeline::trace::{PointTrace, SnappedTriangle, TriangleRef, TriangleTrace};
use crate::pipeline::{Break, Renderer};
use crate::scene::View;

pub(super) const VERTEX_NAMES: [&str; 3] = ["A", "B", "C"];
/// The edge opposite each vertex.
pub(super) const EDGE_NAMES: [&str; 3] = ["BC", "CA", "AB"];

impl Explainer<'_> {
    /// Follows a triangle through clipping and culling to its edge functions.
    ///
    /// # Errors
    /// If the scene has no such triangle, or the frame cannot be drawn.
    pub fn triangle(
        &self,
        renderer: &mut Renderer,
        address: &Address,
    ) -> Result<Explanation, ExplainError> {
        let triangle = address.primitive(self.scene)?.triangle(self.scene);
        self.in_each_view(|view| {
            let trace = self.trace_triangle(renderer, view, triangle)?;
            let title = Section::new(format!("Triangle {}", triangle_name(self.scene, triangle)));
            let spaces = [Space::Model, Space::World, Space::View];
            let mut sections = vec![vertex_table(title, &trace, &spaces), clipping(&trace)];
            for (index, piece) in trace.pieces.iter().enumerate() {
                let title = if trace.was_clipped {
                    format!("Edge functions of piece {index}")
                } else {
                    "Edge functions".into()
                };
                sections.push(edge_functions(Section::new(title), piece));
            }
            sections.push(facing(&trace));
            Ok((sections, json::triangle(self.scene, &trace)))
        })
    }

    pub(super) fn trace_triangle(
        &self,
        renderer: &mut Renderer,
        view: &View,
        triangle: TriangleRef,
    ) -> Result<TriangleTrace, ExplainError> {
        let trace = renderer.trace_triangle(self.scene, view, self.settings, triangle)?;
        trace.ok_or(ExplainError::Nothing(
            "that triangle's coordinates are not finite, so it is never drawn",
        ))
    }
}

/// A coordinate space of the pipeline.
#[derive(Clone, Copy)]
pub(super) enum Space {
    Model,
    World,
    View,
    Clip,
    Ndc,
    Screen,
}

impl Space {
    fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::World => "world",
            Self::View => "view",
            Self::Clip => "clip",
            Self::Ndc => "ndc",
            Self::Screen => "screen",
        }
    }

    /// The point's coordinates in this space, as text.
    fn format(self, point: &PointTrace) -> String {
        match (self, point.ndc, point.screen) {
            (Self::Model, ..) => tuple(point.model.to_array()),
            (Self::World, ..) => tuple(point.world.to_array()),
            (Self::View, ..) => tuple(point.view.to_array()),
            (Self::Clip, ..) => tuple(coordinates(point.clip)),
            (Self::Ndc, Some(ndc), _) => {
                tuple([ndc.x, ndc.y, point.projection.ndc_depth(point.clip.z)])
            }
            (Self::Screen, _, Some(screen)) => tuple(screen.to_array()),
            (Self::Ndc | Self::Screen, ..) => "behind the camera".into(),
        }
    }
}

/// Adds a table of the three vertices, with a column for each space.
pub(super) fn vertex_table(section: Section, trace: &TriangleTrace, spaces: &[Space]) -> Section {
    let mut header = vec![""];
    header.extend(spaces.iter().map(|space| space.name()));
    let rows = VERTEX_NAMES
        .into_iter()
        .zip(&trace.corners)
        .map(|(name, vertex)| {
            let mut cells = row![name];
            cells.extend(spaces.iter().map(|space| space.format(vertex).into()));
            cells
        });
    section.table(&header, rows)
}

pub(super) fn clipping(trace: &TriangleTrace) -> Section {
    let before = VERTEX_NAMES
        .into_iter()
        .zip(&trace.corners)
        .map(|(name, vertex)| {
            let failed = failed_planes(vertex).join(", ");
            row![
                name,
                Space::Clip.format(vertex),
                if failed.is_empty() { "none" } else { &failed }
            ]
        });
    let after = trace
        .polygon
        .iter()
        .enumerate()
        .map(|(index, &vertex)| row![index.to_string(), tuple(coordinates(vertex))]);

    let PointTrace {
        projection, broken, ..
    } = trace.corners[0];
    let [near, far] = [projection.near, projection.far].map(number);
    let (planes, boundaries) = if broken.has(Break::NearClipping) {
        (
            format!("The near plane is not used. The far plane is at z = {far}."),
            "the far plane or the guard band",
        )
    } else {
        (
            format!("The near plane is at z = {near}, and the far plane at z = {far}."),
            "the near plane, the far plane or the guard band",
        )
    };
    let section = Section::new("Clipping")
        .paragraph(planes)
        .table(&["", "clip (x, y, z, w)", "outside"], before);
    match (trace.was_clipped, trace.polygon.len()) {
        (false, _) => section.paragraph(format!("No vertex is outside {boundaries}, so it stays whole.")),
        (true, 0) => section.paragraph("Clipping removes all of it."),
        (true, count) => section
            .paragraph(format!("Clipping leaves a polygon of {count} vertices, which is rasterized as a triangle fan."))
            .table(&["", "clip (x, y, z, w)"], after),
    }
}

/// Adds a triangle's snapped vertices and its three edge functions.
pub(super) fn edge_functions(section: Section, triangle: &SnappedTriangle) -> Section {
    let vertices: Vec<_> = VERTEX_NAMES
        .iter()
        .zip(triangle.corners)
        .map(|(name, vertex)| format!("{name} {}", integer_pair(vertex.subpixel)))
        .collect();
    let signed = |value: i64| format!("{} {}", if value < 0 { '-' } else { '+' }, value.abs());
    let minus = |value: i64| format!("{} {}", if value < 0 { '+' } else { '-' }, value.abs());
    let rows = EDGE_NAMES
        .into_iter()
        .zip(triangle.edges())
        .map(|(name, edge)| {
            let [x, y] = edge.start;
            row![
                format!(
                    "{name} = {} (x {}) {} (y {})",
                    edge.a,
                    minus(x),
                    signed(edge.b),
                    minus(y)
                ),
                if edge.inclusive {
                    "inside if >= 0"
                } else {
                    "inside if > 0"
                }
            ]
        });
    section
        .paragraph(format!("In 256ths of a pixel: {}.", vertices.join(", ")))
        .table(&[], rows)
}

pub(super) fn integer_pair([x, y]: [i64; 2]) -> String {
    format!("({x}, {y})")
}

pub(super) fn facing(trace: &TriangleTrace) -> Section {
    let double_area: i64 = trace.pieces.iter().map(SnappedTriangle::double_area).sum();
    let area = number(double_area.abs() as f64 / (2.0 * SUBPIXELS * SUBPIXELS));
    let winding = if double_area > 0 {
        "clockwise"
    } else {
        "counterclockwise"
    };
    Section::new("Facing")
        .paragraph_if(
            double_area != 0,
            format!("On screen its winding is {winding}, and its area is {area} square pixels."),
        )
        .paragraph(format!("It is {}.", triangle_outcome(trace)))
}
