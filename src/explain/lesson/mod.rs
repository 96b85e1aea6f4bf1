//! One triangle and one pixel through every stage, with a picture and the numbers for each.

mod choice;
mod page;
mod topics;

pub use choice::Subject;

use super::address::{object_name, triangle_name};
use super::figures::{Frustum, Screen, Spaces, depth_of_interest};
use super::pixel::{History, shows};
use super::sheet::{Section, Sheet, number, row};
use super::triangle::{self, CORNERS, EDGES, Space, corners};
use super::{ExplainError, Explainer, point, why_dark};
use crate::math::{ClipPoint, DVec2, Projection};
use crate::pipeline::trace::TriangleTrace;
use crate::pipeline::{Look, Picture, Renderer, Settings};
use choice::Choice;
use topics::Topic;

/// The side of a tile in [`Look::Tiles`].
const TILE: u32 = 64;

/// The stages of one frame, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lesson {
    /// The triangle and the pixel that are followed, in words.
    pub subject: String,
    /// Model, world, view, clip, ndc, screen, tiles, samples, depth, shading and blending.
    pub steps: Vec<Step>,
}

/// One stage of a [`Lesson`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// One word, which also names it in the page's address.
    pub name: &'static str,
    /// Its heading.
    pub title: &'static str,
    /// What the stage is for.
    pub idea: &'static str,
    /// The file of Kawara's source that does it.
    pub source: &'static str,
    /// The stage, drawn.
    pub picture: Picture,
    /// What the picture shows.
    pub caption: String,
    /// The arithmetic.
    pub numbers: Sheet,
}

impl Topic {
    fn step(
        self,
        picture: Picture,
        caption: impl Into<String>,
        sections: impl IntoIterator<Item = Section>,
    ) -> Step {
        let (
            Self {
                name,
                title,
                idea,
                source,
            },
            sections,
        ) = (self, sections.into_iter().collect());
        Step {
            name,
            title,
            idea,
            source,
            picture,
            caption: caption.into(),
            numbers: Sheet { sections },
        }
    }
}

impl Explainer<'_> {
    /// Follows a triangle and a pixel through every stage, with pictures of this `size`.
    ///
    /// # Errors
    /// If the scene has no such triangle or pixel, or none at all, or if the frame cannot be drawn.
    pub fn lesson(
        &self,
        renderer: &mut Renderer,
        subject: &Subject,
        size: [u32; 2],
    ) -> Result<Lesson, ExplainError> {
        self.settings.check()?;
        Settings::new(size[0], size[1]).check()?;
        let choice = Choice::of(self, renderer, subject)?;
        let mut steps = self.steps_in_space(renderer, &choice, size)?;
        steps.extend(self.steps_on_screen(renderer, &choice, size)?);
        let (name, [x, y]) = (
            triangle_name(self.scene, choice.triangle.triangle),
            choice.pixel.pixel,
        );
        Ok(Lesson {
            subject: format!("following triangle {name} and pixel {x},{y}"),
            steps,
        })
    }

    fn steps_in_space(
        &self,
        renderer: &mut Renderer,
        choice: &Choice,
        size: [u32; 2],
    ) -> Result<Vec<Step>, ExplainError> {
        let Choice {
            view,
            glance,
            triangle: trace,
            corner,
            ..
        } = choice;
        let (point, projection) = (&trace.corners[*corner], trace.corners[0].projection);
        let depth =
            depth_to_draw(choice).unwrap_or_else(|| depth_of_interest(glance, self.scene, view));
        let frustum = Frustum::around(view.camera.world_from_view, projection, depth);
        let unprojected = |clip: &ClipPoint| {
            ((DVec2::new(clip.x, clip.y) - projection.centre * clip.w) / projection.scale)
                .extend(clip.z)
        };
        let spaces = Spaces {
            scene: self.scene,
            camera: view.camera,
            frustum,
            node: trace.triangle.node,
            model: trace.corners.map(|corner| corner.model),
            world: trace.corners.map(|corner| corner.world),
            view: trace.corners.map(|corner| corner.view),
            kept: trace.polygon.iter().map(unprojected).collect(),
            size,
        };
        let table = |spaces: &[(&str, Space)]| corners(Section::new("The triangle"), trace, spaces);
        let worked = |section: Section| Section {
            title: format!("{}, for {}", section.title, CORNERS[*corner]),
            ..section
        };

        let object = object_name(self.scene, trace.triangle.node);
        let [a, b, c] = trace.vertices;
        let model = table(&[("model", Space::Model)]).say(format!(
            "Its corners are vertices {a}, {b} and {c} of the mesh."
        ));
        let ends = match frustum.true_ends {
            [true, true] => String::new(),
            _ => format!(
                " It is drawn from z = {} to {}.",
                number(frustum.projection.near),
                number(frustum.projection.far)
            ),
        };
        let cube = Projection {
            near: nearest_to_draw(choice, &frustum),
            ..frustum.projection
        };
        let (cube_picture, is_whole) = spaces.cube(renderer, &cube)?;
        let mut cube_caption =
            "All that is in the frustum, divided. Far things have shrunk.".to_owned();
        if (cube.near, cube.far) != (projection.near, projection.far) {
            cube_caption += &format!(
                " To spread them out, this cube runs from z = {} to {}.",
                number(cube.near),
                number(cube.far)
            );
        }
        cube_caption += if is_whole {
            ""
        } else {
            " The farthest objects are left out."
        };
        let clipped = match (trace.was_clipped, trace.polygon.len()) {
            (false, _) => {
                "From above. This triangle needs no clipping; --shading clipped shows those that do."
            }
            (true, 0) => "From above. All of the triangle is cut away.",
            (true, _) => "From above. The red outline is cut down to the yellow polygon.",
        };
        Ok(vec![
            topics::MODEL.step(
                spaces.model(renderer)?,
                format!("The mesh of object {object}, round its own origin."),
                [model],
            ),
            topics::WORLD.step(
                spaces.world(renderer)?,
                format!("The scene, with the camera's frustum in blue.{ends}"),
                [
                    worked(point::to_world(point)),
                    table(&[("model", Space::Model), ("world", Space::World)]),
                ],
            ),
            topics::VIEW.step(
                spaces.view(renderer)?,
                "The same scene, with the eye at the origin and z along the line of sight.",
                [
                    worked(point::to_view(point)),
                    table(&[("world", Space::World), ("view", Space::View)]),
                ],
            ),
            topics::CLIP.step(
                spaces.clipping(renderer)?,
                clipped,
                [worked(point::to_clip(point)), triangle::clipping(trace)],
            ),
            topics::NDC.step(
                cube_picture,
                cube_caption,
                point::divide(point).map(worked).into_iter().chain([table(&[
                    ("clip", Space::Clip),
                    ("ndc", Space::Ndc),
                ])
                .say(depth_formula(&projection))]),
            ),
        ])
    }

    fn steps_on_screen(
        &self,
        renderer: &mut Renderer,
        choice: &Choice,
        size: [u32; 2],
    ) -> Result<Vec<Step>, ExplainError> {
        let Choice {
            view,
            triangle: trace,
            corner,
            pixel,
            ..
        } = choice;
        let screen = Screen {
            explainer: *self,
            view: *view,
            triangle: trace,
            pixel: pixel.pixel,
            size,
        };
        let history = History {
            scene: self.scene,
            settings: self.settings,
            trace: pixel,
        };
        let ([x, y], on_edge) = (pixel.pixel, screen.on_edge());

        let empty = renderer
            .why_empty(self.scene, view, self.settings)?
            .map(|reason| format!("The picture is empty: {reason}."));
        let dark = why_dark(renderer, self.scene, view, self.settings)?
            .map(|reason| format!("All is black: {reason}."));
        let size = format!(
            "The picture, {} by {} pixels.",
            view.viewport.width, view.viewport.height
        );
        let mut placed = point::to_screen(&trace.corners[*corner]);
        placed
            .iter_mut()
            .for_each(|section| section.title += &format!(", for {}", CORNERS[*corner]));
        placed.extend([
            corners(
                Section::new("The triangle"),
                trace,
                &[("screen", Space::Screen)],
            ),
            triangle::facing(trace),
        ]);

        let own = pixel
            .fragments
            .iter()
            .position(|fragment| fragment.triangle == trace.triangle);
        let shading = match own.or_else(|| pixel.fragments.iter().position(shows)) {
            Some(index) => {
                let fragment = &pixel.fragments[index];
                let attributes = history.attributes(
                    Section::new(format!("{} at {x},{y}", history.name(index))),
                    fragment,
                );
                vec![attributes, history.light(Section::new("Light"), fragment)]
            }
            None => vec![Section::new(format!("Pixel {x},{y}")).say("No triangle is shaded here.")],
        };
        Ok(vec![
            topics::SCREEN.step(
                screen.picture(renderer, self.settings.look)?,
                empty.clone().or(dark.clone()).unwrap_or(size),
                placed,
            ),
            topics::TILES.step(
                screen.picture(renderer, Look::Tiles)?,
                "Triangles in each tile: blue for 1, through green, yellow and red to white for 4096.",
                [tiles(trace, pixel.pixel)],
            ),
            topics::SAMPLES.step(
                screen.magnified(renderer, on_edge)?,
                format!(
                    "The pixels round {},{}, which is outlined. Yellow samples are inside the triangle.",
                    on_edge[0], on_edge[1]
                ),
                self.samples(renderer, choice, on_edge)?,
            ),
            topics::DEPTH.step(
                screen.picture(renderer, Look::Depth)?,
                "The depth of the nearest surface, from white at the near plane to dark far away.",
                [history.fates(Section::new(format!("Triangles over {x},{y}, nearest first")))],
            ),
            topics::SHADING.step(
                screen.ingredients(renderer)?,
                empty
                    .or(dark)
                    .unwrap_or("Texture coordinates find the base colour; normals and lamps light it.".into()),
                shading,
            ),
            topics::BLENDING.step(
                screen.layers(renderer, history)?,
                "The frame in two parts and whole, and the layers at the marked pixel from back to front.",
                history.blending(),
            ),
        ])
    }

    /// The edge functions, and their values at the samples of one pixel.
    fn samples(
        &self,
        renderer: &mut Renderer,
        choice: &Choice,
        pixel @ [x, y]: [u32; 2],
    ) -> Result<Vec<Section>, ExplainError> {
        let samples = Explainer {
            views: &[choice.view],
            ..*self
        }
        .trace_pixel(renderer, pixel)?
        .samples;
        let pieces = choice.triangle.pieces.iter().rev();
        let Some(piece) = pieces.max_by_key(|piece| {
            samples
                .iter()
                .filter(|at| piece.covers(at.subpixel))
                .count()
        }) else {
            return Ok(vec![triangle::facing(&choice.triangle)]);
        };
        let rows = samples.iter().map(|sample| {
            let [bc, ca, ab] = piece
                .edges()
                .map(|edge| edge.at(sample.subpixel).to_string());
            row![
                triangle::pair(sample.subpixel),
                bc,
                ca,
                ab,
                if piece.covers(sample.subpixel) {
                    "in"
                } else {
                    "out"
                }
            ]
        });
        let title = if choice.triangle.was_clipped {
            "Edge functions of the piece that is here"
        } else {
            "Edge functions"
        };
        let values = Section::new(format!("The samples of {x},{y}"))
            .table(&["(x, y)", EDGES[0], EDGES[1], EDGES[2], ""], rows)
            .say_if(
                choice.triangle.culled,
                "The triangle is culled, so the pipeline never gets this far with it.",
            );
        Ok(vec![triangle::edges(Section::new(title), piece), values])
    }
}

/// The depth of the triangle where the pixel shows it, so that the frustum is drawn to suit it.
fn depth_to_draw(choice: &Choice) -> Option<f64> {
    let own = choice
        .pixel
        .fragments
        .iter()
        .find(|fragment| fragment.triangle == choice.triangle.triangle);
    own.map(|fragment| f64::from(fragment.depth))
        .filter(|&depth| depth > 0.0)
}

/// A near plane that was fitted may be a millimetre from the eye, which would press everything against the back of the cube.
fn nearest_to_draw(choice: &Choice, frustum: &Frustum) -> f64 {
    let Projection { near, far, .. } = frustum.projection;
    let nearest = choice
        .glance
        .hits()
        .map(|(_, hit)| f64::from(hit.depth))
        .fold(far / 2.0, f64::min);
    if frustum.true_ends[0] && near > nearest / 5.0 {
        near
    } else {
        (0.8 * nearest).max(far / 1e3)
    }
}

fn depth_formula(
    &Projection {
        perspective,
        near,
        far,
        ..
    }: &Projection,
) -> String {
    let [near, far] = [near, far].map(number);
    let formula = match perspective {
        true => format!("(1/{near} - 1/z) / (1/{near} - 1/{far})"),
        false => format!("(z - {near}) / ({far} - {near})"),
    };
    format!("The third coordinate is {formula}: 0 at the near plane and 1 at the far one.")
}

fn tiles(trace: &TriangleTrace, [x, y]: [u32; 2]) -> Section {
    let viewport = trace.corners[0].viewport;
    let (corner, pixels) = ([viewport.x, viewport.y], [viewport.width, viewport.height]);
    let [columns, rows] = pixels.map(|side| side.div_ceil(TILE));
    let range = |axis: usize| {
        let corners = trace.pieces.iter().flat_map(|piece| piece.corners);
        let places = corners.map(|at| at.subpixel[axis].div_euclid(256) - i64::from(corner[axis]));
        let (first, last) = (
            places.clone().min()?.max(0),
            places.max()?.min(i64::from(pixels[axis]) - 1),
        );
        (first <= last)
            .then(|| format!("{} to {}", first / i64::from(TILE), last / i64::from(TILE)))
    };
    let reached = range(0)
        .zip(range(1))
        .map_or("none".into(), |(columns, rows)| {
            format!("columns {columns}, rows {rows}")
        });
    let of_pixel = format!(
        "column {}, row {}",
        (x - viewport.x) / TILE,
        (y - viewport.y) / TILE
    );
    let facts = [
        row![
            "tiles",
            format!("{columns} by {rows}, of {TILE}x{TILE} pixels")
        ],
        row!["the triangle's box", reached],
        row![format!("pixel {x},{y}"), of_pixel],
    ];
    let note = "A real frame's tiles are 32 to 128 pixels wide, to suit the samples and threads. No pixel depends on that.";
    Section::new("Binning").table(&[], facts).say(note)
}
