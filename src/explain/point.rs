//! One point's way from model space to the sub-pixel grid, a section for each step.

use super::address::{Element, triangle_name};
use super::findings::{ClipTest, SUBPIXELS, coordinates, fate, landing, projection_rows};
use super::sheet::{Section, number, row, rows_of, tuple};
use super::{Address, ExplainError, Explainer, Explanation, NO_VIEW, json};
use crate::math::{DVec3, Projection};
use crate::pipeline::Renderer;
use crate::pipeline::trace::{PointSource, PointTrace, TriangleRef};
use crate::scene::{Scene, Topology};

/// So many of a vertex's triangles are traced with it.
const MOST_TRIANGLES: usize = 12;

impl Explainer<'_> {
    /// Follows a vertex through every space, and says what becomes of its triangles.
    ///
    /// # Errors
    /// If the scene has no such vertex, or the frame cannot be drawn.
    pub fn vertex(
        &self,
        renderer: &mut Renderer,
        address: &Address,
    ) -> Result<Explanation, ExplainError> {
        let (scene, vertex) = (self.scene, address.vertex(self.scene)?);
        let source = PointSource::Vertex {
            node: vertex.node,
            part: vertex.part,
            index: vertex.index,
        };
        let users = triangles_at(scene, vertex);
        self.in_each_view(|view| {
            let point = renderer
                .trace_point(scene, view, self.settings, source)?
                .ok_or(NO_VIEW)?;
            let mut triangles = Vec::new();
            for &user in users.iter().take(MOST_TRIANGLES) {
                triangles.extend(renderer.trace_triangle(scene, view, self.settings, user)?);
            }
            let rows = triangles
                .iter()
                .map(|trace| row![triangle_name(scene, trace.triangle), fate(trace)]);
            let more = users.len().saturating_sub(MOST_TRIANGLES);
            let ending = outcome(&point).table(&["triangle", "what becomes of it"], rows);
            let ending = ending.say_if(
                more > 0,
                format!("{more} more triangles share this vertex."),
            );

            let title =
                Section::new(format!("Vertex {}", vertex.vertex_name(scene))).say(HOW_TO_READ);
            let sections = [title, to_world(&point)]
                .into_iter()
                .chain(from_world(&point))
                .chain([ending])
                .collect();
            let mut json = json::point(&point);
            json["triangles"] = triangles
                .iter()
                .map(|trace| json::triangle(scene, trace))
                .collect();
            Ok((sections, json))
        })
    }

    /// Follows any point of the world.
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
            let title = Section::new(format!("Point {} of the world", tuple(world.to_array())))
                .say(HOW_TO_READ);
            Ok((
                [title]
                    .into_iter()
                    .chain(from_world(&point))
                    .chain([outcome(&point)])
                    .collect(),
                json::point(&point),
            ))
        })
    }
}

const HOW_TO_READ: &str = "Each row of a matrix, times the column beside it, gives one coordinate. Lengths are in metres.";

/// The triangles that have this vertex as a corner.
pub(super) fn triangles_at(scene: &Scene, vertex: Element) -> Vec<TriangleRef> {
    let Some(mesh) = vertex
        .mesh(scene)
        .filter(|mesh| mesh.topology() == Topology::Triangles)
    else {
        return vec![];
    };
    let users = mesh
        .indices()
        .chunks(3)
        .zip(0..)
        .filter(|(corners, _)| corners.contains(&vertex.index));
    users
        .map(|(_, index)| Element { index, ..vertex }.triangle(scene))
        .collect()
}

fn from_world(point: &PointTrace) -> impl Iterator<Item = Section> {
    [to_view(point), to_clip(point), clip_tests(point)]
        .into_iter()
        .chain(divide(point))
        .chain(to_screen(point))
}

pub(super) fn to_world(point: &PointTrace) -> Section {
    let matrix = point.world_from_model.matrix3;
    let zero_axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis]
        .iter()
        .filter(|axis| **axis == DVec3::ZERO)
        .count();
    Section::new("Model to world")
        .product(
            ["world", "model"],
            rows_of(&point.world_from_model),
            point.model.into(),
            &point.world.to_array(),
        )
        .say_if(
            zero_axes == 1,
            "A column is all 0, so the object is squashed flat: it has a scale of 0 on one axis.",
        )
        .say_if(
            zero_axes > 1,
            "Columns of 0 leave the object no area: it, or a parent, has a scale of 0.",
        )
        .say_if(
            matrix.determinant() < 0.0,
            "This matrix holds a mirror, which reverses the winding of its triangles.",
        )
}

pub(super) fn to_view(point: &PointTrace) -> Section {
    Section::new("World to view")
        .product(
            ["view", "world"],
            rows_of(&point.view_from_world),
            point.world.into(),
            &point.view.to_array(),
        )
        .say_if(
            point.view_from_world.matrix3.determinant() < 0.0,
            "The world is right-handed, so this matrix mirrors it.",
        )
        .say_if(
            point.view.z < 0.0,
            "The eye looks along +z, and z is negative: the point is behind the camera.",
        )
}

pub(super) fn to_clip(point: &PointTrace) -> Section {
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
        let verdict = if test.passes() { "inside" } else { "OUTSIDE" };
        row![
            test.plane,
            test.rule,
            format!("{} <= {}", number(test.low), number(test.high)),
            verdict
        ]
    });
    Section::new("Clip tests").table(&[], rows)
}

pub(super) fn divide(point: &PointTrace) -> Option<Section> {
    let (ndc, clip) = (point.ndc?, point.clip);
    let rows = [("x", clip.x, ndc.x), ("y", clip.y, ndc.y)].map(|(axis, clipped, divided)| {
        row![
            format!("ndc {axis} = {axis} / w"),
            format!("= {} / {}", number(clipped), number(clip.w)),
            is(divided)
        ]
    });
    Some(Section::new("Divide").table(&[], rows))
}

/// The viewport transform, and then the snap if the point gets that far.
pub(super) fn to_screen(point: &PointTrace) -> Vec<Section> {
    let (Some(ndc), Some(screen)) = (point.ndc, point.screen) else {
        return Vec::new();
    };
    let (centre, half) = (
        point.viewport.centre(),
        point.viewport.pixels_per_ndc().abs(),
    );
    let rows = [(0, "screen x", '+'), (1, "screen y", '-')].map(|(axis, name, sign)| {
        let [centre, half, ndc] = [centre, half, ndc].map(|both| number(both[axis]));
        row![
            name,
            format!("= {centre} {sign} {half} * {ndc}"),
            is(screen[axis])
        ]
    });
    let snap = point.snapped.map(|snapped| {
        let rows = [(0, "x"), (1, "y")].map(|(axis, name)| {
            let (sum, steps) = (
                format!("= round(256 * {})", number(screen[axis])),
                snapped.subpixel[axis],
            );
            row![
                name,
                sum,
                format!("= {steps}"),
                format!("({} pixels)", number(steps as f64 / SUBPIXELS))
            ]
        });
        let stored = if point.projection.perspective {
            "= 1 / w"
        } else {
            "= -z"
        };
        let depth = row!["stored depth", stored, is(snapped.stored_depth.into())];
        Section::new("Snap to 256ths of a pixel").table(&[], rows.into_iter().chain([depth]))
    });
    [Section::new("Viewport").table(&[], rows)]
        .into_iter()
        .chain(snap)
        .collect()
}

fn is(value: f64) -> String {
    format!("= {}", number(value))
}

fn outcome(point: &PointTrace) -> Section {
    let (z, Projection { near, far, .. }) = (point.clip.z, point.projection);
    let failed = ClipTest::all(point)
        .into_iter()
        .find(|test| !test.passes())
        .map(|test| test.plane);
    Section::new("Outcome").say(match (landing(point), failed) {
        (Some([x, y]), _) => format!("It lands in pixel {x},{y}."),
        _ if !DVec3::new(point.clip.x, point.clip.y, z).is_finite() => {
            "Its coordinates are not finite.".into()
        }
        _ if z <= 0.0 => "It is behind the camera, so it is clipped before the divide.".into(),
        (_, Some("near")) => {
            format!(
                "It is clipped: at {} m it is nearer than the near plane, at {} m.",
                number(z),
                number(near)
            )
        }
        (_, Some("far")) => {
            format!(
                "It is clipped: at {} m it is beyond the far plane, at {} m.",
                number(z),
                number(far)
            )
        }
        (_, side) => format!(
            "It is outside the picture, past its {} edge.",
            side.unwrap_or("own")
        ),
    })
}
