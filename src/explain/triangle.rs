//! One triangle's way to the rasterizer: its corners, clipping, facing and edge functions.

use super::address::triangle_name;
use super::findings::{ClipTest, SUBPIXELS, coordinates, fate};
use super::sheet::{Cell, Section, number, row, tuple};
use super::{Address, ExplainError, Explainer, Explanation, json};
use crate::pipeline::Renderer;
use crate::pipeline::trace::{PointTrace, SnappedTriangle, TriangleRef, TriangleTrace};
use crate::scene::View;

/// What a triangle's corners are called, and the edge opposite each.
pub(super) const CORNERS: [&str; 3] = ["A", "B", "C"];
pub(super) const EDGES: [&str; 3] = ["BC", "CA", "AB"];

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
            let spaces = [
                ("model", Space::Model),
                ("world", Space::World),
                ("view", Space::View),
            ];
            let title = Section::new(format!("Triangle {}", triangle_name(self.scene, triangle)));
            let mut sections = vec![corners(title, &trace, &spaces), clipping(&trace)];
            sections.extend(trace.pieces.iter().enumerate().map(|(index, piece)| {
                let title = if trace.was_clipped {
                    format!("Edges of piece {index}")
                } else {
                    "Edges".into()
                };
                edges(Section::new(title), piece)
            }));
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
    fn of(self, point: &PointTrace) -> String {
        let undivided = || "behind the eye".into();
        match self {
            Self::Model => tuple(point.model.to_array()),
            Self::World => tuple(point.world.to_array()),
            Self::View => tuple(point.view.to_array()),
            Self::Clip => tuple(coordinates(point.clip)),
            Self::Ndc => point.ndc.map_or_else(undivided, |ndc| {
                tuple([ndc.x, ndc.y, point.projection.ndc_depth(point.clip.z)])
            }),
            Self::Screen => point
                .screen
                .map_or_else(undivided, |screen| tuple(screen.to_array())),
        }
    }
}

/// Adds a table of the three corners, with a column for each space.
pub(super) fn corners(
    section: Section,
    trace: &TriangleTrace,
    spaces: &[(&str, Space)],
) -> Section {
    let header: Vec<_> = [""]
        .into_iter()
        .chain(spaces.iter().map(|space| space.0))
        .collect();
    let row = |(name, corner): (&str, &PointTrace)| {
        [Cell::from(name)]
            .into_iter()
            .chain(spaces.iter().map(|space| space.1.of(corner).into()))
            .collect()
    };
    section.table(&header, CORNERS.into_iter().zip(&trace.corners).map(row))
}

pub(super) fn clipping(trace: &TriangleTrace) -> Section {
    let before = CORNERS
        .into_iter()
        .zip(&trace.corners)
        .map(|(name, corner)| {
            let failed: Vec<_> = ClipTest::all(corner)
                .into_iter()
                .filter(|test| !test.passes())
                .map(|test| test.plane)
                .collect();
            row![
                name,
                Space::Clip.of(corner),
                if failed.is_empty() {
                    "none".into()
                } else {
                    failed.join(", ")
                }
            ]
        });
    let after = trace
        .polygon
        .iter()
        .enumerate()
        .map(|(index, &at)| row![index.to_string(), tuple(coordinates(at))]);
    let projection = trace.corners[0].projection;
    let section = Section::new("Clipping")
        .say(format!(
            "The near plane is at z = {}, and the far plane at z = {}.",
            number(projection.near),
            number(projection.far)
        ))
        .table(&["", "clip (x, y, z, w)", "outside"], before);
    match (trace.was_clipped, trace.polygon.len()) {
        (false, _) => section.say(
            "No corner is outside the near or far plane, or the guard band, so it stays whole.",
        ),
        (true, 0) => section.say("Clipping leaves nothing of it."),
        (true, count) => section
            .say(format!(
                "Clipping leaves {count} corners, which go on as a fan of triangles."
            ))
            .table(&["", "clip (x, y, z, w)"], after),
    }
}

/// Adds a triangle's snapped corners and its three edge functions.
pub(super) fn edges(section: Section, triangle: &SnappedTriangle) -> Section {
    let corners = CORNERS
        .iter()
        .zip(triangle.corners)
        .map(|(name, corner)| format!("{name} {}", pair(corner.subpixel)));
    let less = |axis, start: i64| {
        format!(
            "({axis} {} {})",
            if start < 0 { '+' } else { '-' },
            start.abs()
        )
    };
    let rows = EDGES.into_iter().zip(triangle.edges()).map(|(name, edge)| {
        let (sign, [x, y]) = (if edge.b < 0 { '-' } else { '+' }, edge.start);
        let function = format!(
            "{name} = {} {} {sign} {} {}",
            edge.a,
            less('x', x),
            edge.b.abs(),
            less('y', y)
        );
        row![
            function,
            if edge.is_top_left() {
                "inside if >= 0"
            } else {
                "inside if > 0"
            }
        ]
    });
    section
        .say(format!(
            "In 256ths of a pixel: {}.",
            corners.collect::<Vec<_>>().join(", ")
        ))
        .table(&[], rows)
}

pub(super) fn pair([x, y]: [i64; 2]) -> String {
    format!("({x}, {y})")
}

pub(super) fn facing(trace: &TriangleTrace) -> Section {
    let double_area: i64 = trace.pieces.iter().map(SnappedTriangle::double_area).sum();
    let area = number(double_area.abs() as f64 / (2.0 * SUBPIXELS * SUBPIXELS));
    let way = if double_area > 0 {
        "clockwise"
    } else {
        "anticlockwise"
    };
    Section::new("Facing")
        .say_if(
            double_area != 0,
            format!("On screen its corners run {way}, round {area} square pixels."),
        )
        .say(format!("It is {}.", fate(trace)))
}
