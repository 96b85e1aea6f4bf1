//! The triangle and the pixel on the screen: in the picture, under a magnifier, and among the layers.

use super::Drawn;
use super::sketch::{Ink, Sketch};
use crate::colour::Colour;
use crate::explain::Explainer;
use crate::explain::findings::SUBPIXELS;
use crate::explain::pixel::{History, straight};
use crate::explain::triangle::{CORNERS, EDGES};
use crate::math::{DVec2, Rect};
use crate::pipeline::trace::TriangleTrace;
use crate::pipeline::{Look, Picture, RenderError, Renderer, Settings};
use crate::scene::{Camera, Figure, Material, Overlay, Place, Scene, View};

/// The columns and rows of pixels under the magnifier.
const GRID: [u32; 2] = [11, 7];
/// So many of a sample's layers are drawn: the nearest.
const MOST_LAYERS: usize = 5;

/// What the figures show.
pub struct Screen<'a> {
    pub explainer: Explainer<'a>,
    pub view: View,
    pub triangle: &'a TriangleTrace,
    pub pixel: [u32; 2],
    pub size: [u32; 2],
}

/// Where a part of the screen lies in a figure.
#[derive(Clone, Copy)]
struct Placement {
    origin: DVec2,
    zoom: f64,
}

impl Placement {
    /// As large as fits in the middle of `room`.
    fn fitting(part: Rect, room: DVec2) -> Self {
        let zoom = (room / extent(part)).min_element();
        Self {
            origin: room / 2.0 - part.centre() * zoom,
            zoom,
        }
    }

    fn of(self, screen: DVec2) -> DVec2 {
        self.origin + screen * self.zoom
    }

    fn corners(self, part: Rect) -> [Place; 4] {
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]]
            .map(|ndc| Place::pixel(self.of(part.screen_from_ndc(ndc.into()))))
    }

    fn paste(self, sketch: &mut Sketch, picture: Picture, part: Rect) {
        sketch.paste(
            picture,
            self.corners(part)[0].offset,
            extent(part) * self.zoom,
        );
    }
}

fn extent(part: Rect) -> DVec2 {
    DVec2::new(part.width.into(), part.height.into())
}

fn centre_of([x, y]: [u32; 2]) -> DVec2 {
    DVec2::new(x.into(), y.into()) + 0.5
}

fn in_pixels([x, y]: [i64; 2]) -> DVec2 {
    DVec2::new(x as f64, y as f64) / SUBPIXELS
}

impl Screen<'_> {
    /// The view with this look, and the triangle and the pixel marked on it.
    pub fn picture(&self, renderer: &mut Renderer, look: Look) -> Drawn {
        let mut sketch = Sketch::blank(self.size);
        let picture = self.render(
            renderer,
            self.explainer.scene,
            Settings {
                look,
                ..self.within(self.area())
            },
        )?;
        self.marked(&mut sketch, picture, true);
        sketch.draw(renderer, &Camera::default())
    }

    /// The pixel to magnify: the followed one if an edge passes close by, or else one on the triangle's outline.
    pub fn on_edge(&self) -> [u32; 2] {
        let (corners, pixel): (Vec<_>, _) = (
            self.outline().map(|(at, _)| at).collect(),
            centre_of(self.pixel),
        );
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let feet = edges.map(|(&a, &b)| {
            a.lerp(
                b,
                ((pixel - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0),
            )
        });
        let is_shown = |at: &DVec2| {
            self.area()
                .ndc_from_screen(*at)
                .abs()
                .cmplt(DVec2::ONE)
                .all()
        };
        let nearer = |a: &DVec2, b: &DVec2| a.distance(pixel).total_cmp(&b.distance(pixel));
        let Some(foot) = feet
            .filter(is_shown)
            .min_by(nearer)
            .filter(|foot| foot.distance(pixel) > 2.0)
        else {
            return self.pixel;
        };
        // A corner shows two edges. The pixel beside it whose samples are most evenly divided has most to tell.
        let at = corners
            .iter()
            .copied()
            .filter(is_shown)
            .min_by(nearer)
            .unwrap_or(foot);
        let close =
            (0..25).map(|step| at.floor() + DVec2::new((step % 5).into(), (step / 5).into()) - 1.5);
        let unevenness = |&at: &DVec2| {
            let samples = self.samples_of([at.x as u32, at.y as u32]);
            samples
                .map(|sample| if self.covers(sample) { 2 } else { -2 })
                .sum::<i32>()
                .abs_diff(1)
        };
        let mut close: Vec<_> = close.filter(is_shown).collect();
        close.sort_by(|a, b| a.distance(at).total_cmp(&b.distance(at)));
        let at = close.into_iter().min_by_key(unevenness).unwrap_or(at);
        [at.x as u32, at.y as u32]
    }

    /// Where a pixel's samples are, in sub-pixels.
    fn samples_of(&self, pixel: [u32; 2]) -> impl Iterator<Item = [i64; 2]> {
        let place = move |sixteenths: &[i32; 2]| {
            [0, 1].map(|axis| (16 * i64::from(pixel[axis]) + 8 + i64::from(sixteenths[axis])) * 16)
        };
        self.explainer
            .settings
            .samples
            .positions()
            .iter()
            .map(place)
    }

    /// The pixels round `middle`, with their samples and the triangle's edges.
    pub fn magnified(&self, renderer: &mut Renderer, middle: [u32; 2]) -> Drawn {
        let (mut sketch, area) = (Sketch::blank(self.size), self.area());
        let [width, height] = [GRID[0].min(area.width), GRID[1].min(area.height)];
        let x = middle[0]
            .saturating_sub(width / 2)
            .clamp(area.x, area.right() - width);
        let y = middle[1]
            .saturating_sub(height / 2)
            .clamp(area.y, area.bottom() - height);
        let window = Rect {
            x,
            y,
            width,
            height,
        };
        let placement = Placement::fitting(window, sketch.size());
        placement.paste(
            &mut sketch,
            self.render(renderer, self.explainer.scene, self.within(window))?,
            window,
        );
        let veil = Figure::Rectangle {
            size: sketch.size(),
            colour: Ink::PAPER.solid().with_alpha(0.75),
        };
        sketch
            .scene
            .overlays
            .push(Overlay::new(Place::pixel(DVec2::ZERO), veil));

        let pixels = (y..window.bottom()).flat_map(|y| (x..window.right()).map(move |x| [x, y]));
        for [x, y] in pixels.clone() {
            let [left, corner, down, _] = placement.corners(Rect {
                x,
                y,
                width: 1,
                height: 1,
            });
            [left, down]
                .into_iter()
                .for_each(|end| sketch.line(corner, end, 2.0, Ink::DARK.solid()));
        }
        for piece in &self.triangle.pieces {
            let corners = piece
                .corners
                .map(|corner| placement.of(in_pixels(corner.subpixel)));
            sketch.outline(&corners.map(Place::pixel), Ink::MARK);
        }
        let diameter = if self.explainer.settings.samples.positions().len() > 4 {
            14.0
        } else {
            19.0
        };
        for sample in pixels.flat_map(|pixel| self.samples_of(pixel)) {
            let place = Place::pixel(placement.of(in_pixels(sample)));
            if self.covers(sample) {
                sketch.dot(place, diameter + 4.0, Ink::DARK);
                sketch.dot(place, diameter, Ink::MARK);
            } else {
                sketch.dot(place, diameter / 2.0, Ink::PALE);
            }
        }
        let square = placement.corners(Rect {
            x: middle[0],
            y: middle[1],
            width: 1,
            height: 1,
        });
        sketch.outline(&square, Ink::PALE);
        self.name_edges(&mut sketch, placement, window);
        sketch.draw(renderer, &Camera::default())
    }

    /// Names each edge of a whole triangle near where it leaves the window.
    fn name_edges(&self, sketch: &mut Sketch, placement: Placement, window: Rect) {
        let ([piece], false) = (&self.triangle.pieces[..], self.triangle.was_clipped) else {
            return;
        };
        for (index, (edge, name)) in piece.edges().into_iter().zip(EDGES).enumerate() {
            let [a, b] = [1, 2].map(|step| in_pixels(piece.corners[(index + step) % 3].subpixel));
            let steps =
                (0..=a.distance(b) as u32 * 2).map(|step| a.move_towards(b, f64::from(step) / 2.0));
            let inside: Vec<_> = steps
                .filter(|&at| window.ndc_from_screen(at).abs().max_element() < 0.8)
                .collect();
            if let Some(&at) = inside.get(inside.len() / 2).filter(|_| inside.len() > 1) {
                let outwards = -DVec2::new(edge.a as f64, edge.b as f64).normalize_or_zero();
                sketch.label(
                    Place::pixel(placement.of(at + outwards * 0.5)),
                    outwards,
                    name,
                    Ink::MARK,
                );
            }
        }
    }

    /// What goes into shading, and what comes out.
    pub fn ingredients(&self, renderer: &mut Renderer) -> Drawn {
        let mut sketch = Sketch::blank(self.size);
        let looks = [
            ("texture coordinates", Look::Uvs),
            ("base colour", Look::Unlit),
            ("normals", Look::Normals),
            ("lit", Look::Lit),
        ];
        for (quarter, (title, look)) in (0..).zip(looks) {
            let picture = self.render(
                renderer,
                self.explainer.scene,
                Settings {
                    look,
                    ..self.within(self.area())
                },
            )?;
            self.panel(renderer, &mut sketch, quarter, title, picture)?;
        }
        sketch.draw(renderer, &Camera::default())
    }

    /// The opaque things, the translucent ones, both together, and the steps at one sample of the pixel.
    pub fn layers(&self, renderer: &mut Renderer, history: History) -> Drawn {
        let (mut sketch, scene, settings) = (
            Sketch::blank(self.size),
            self.explainer.scene,
            self.within(self.area()),
        );
        let panels = [
            (
                "opaque",
                keeping(scene, |material| !is_translucent(material)),
                settings.background,
            ),
            (
                "translucent",
                keeping(scene, is_translucent),
                Colour::TRANSPARENT,
            ),
            ("blended", scene.clone(), settings.background),
        ];
        for (quarter, (title, scene, background)) in (0..).zip(panels) {
            let picture = self.render(
                renderer,
                &scene,
                Settings {
                    background,
                    ..settings
                },
            )?;
            self.panel(renderer, &mut sketch, quarter, title, picture)?;
        }
        draw_steps(&mut sketch, history);
        sketch.draw(renderer, &Camera::default())
    }

    /// Puts a picture of the view in one quarter of `whole`. It is a sketch of its own, so that no line strays out.
    fn panel(
        &self,
        renderer: &mut Renderer,
        whole: &mut Sketch,
        quarter: u32,
        title: &str,
        picture: Picture,
    ) -> Result<(), RenderError> {
        let mut sketch = Sketch::blank(self.size.map(|side| side.div_ceil(2)));
        let placement = self.marked(&mut sketch, picture, false);
        let frame = placement.corners(self.area());
        (0..4).for_each(|at| sketch.line(frame[at], frame[(at + 1) % 4], 6.0, Ink::DARK.solid()));

        let corner = sketch.size() * DVec2::new((quarter % 2).into(), (quarter / 2).into());
        whole.paste(
            sketch.draw(renderer, &Camera::default())?,
            corner,
            sketch.size(),
        );
        whole.label(frame[0].moved(corner), DVec2::ONE, title, Ink::PALE);
        Ok(())
    }

    /// Fills the sketch with a picture of the view, and marks the triangle and the pixel.
    fn marked(&self, sketch: &mut Sketch, picture: Picture, with_names: bool) -> Placement {
        let placement = Placement::fitting(self.area(), sketch.size());
        placement.paste(sketch, picture, self.area());
        let (corners, names): (Vec<_>, Vec<_>) = self
            .outline()
            .map(|(at, name)| (placement.of(at), name))
            .unzip();
        sketch.polygon(&corners, if with_names { &names } else { &[] });
        let pixel = Place::pixel(placement.of(centre_of(self.pixel)));
        sketch.dot(pixel, 18.0, Ink::DARK);
        sketch.dot(pixel, 11.0, Ink::PALE);
        if with_names {
            sketch.label(
                Place::picture([1.0, 1.0]),
                -DVec2::ONE,
                format!("\u{25cf} pixel {},{}", self.pixel[0], self.pixel[1]),
                Ink::PALE,
            );
        }
        placement
    }

    /// The pixels of the picture that the view has.
    fn area(&self) -> Rect {
        let picture = self.explainer.settings.picture();
        self.view.viewport.intersection(picture).unwrap_or(picture)
    }

    fn within(&self, region: Rect) -> Settings {
        Settings {
            region: Some(region),
            ..*self.explainer.settings
        }
    }

    fn render(&self, renderer: &mut Renderer, scene: &Scene, settings: Settings) -> Drawn {
        let mut picture = Picture::new(settings.drawn().width, settings.drawn().height);
        renderer.render_into(scene, &[self.view], &settings, picture.as_chunks_mut().0)?;
        Ok(picture)
    }

    fn covers(&self, sample: [i64; 2]) -> bool {
        self.triangle
            .pieces
            .iter()
            .any(|piece| piece.covers(sample))
    }

    /// What clipping leaves, on screen, with a name for each corner that the triangle had before.
    fn outline(&self) -> impl Iterator<Item = (DVec2, &'static str)> {
        self.triangle.polygon.iter().map(|&corner| {
            let own = CORNERS
                .into_iter()
                .zip(&self.triangle.corners)
                .find(|(_, own)| own.clip == corner);
            (
                self.view.viewport.screen_from_ndc(corner.ndc()),
                own.map_or("", |(name, _)| name),
            )
        })
    }
}

/// A row for each layer of the sample that has most: its own colour, its name, and the colour that it leaves.
fn draw_steps(sketch: &mut Sketch, history: History) {
    let quarter = sketch.size() / 2.0;
    let Some(sample) = history
        .trace
        .samples
        .iter()
        .max_by_key(|sample| sample.blends.len())
    else {
        return;
    };
    let start = (
        sample
            .winner
            .map_or("background".into(), |at| history.name(at)),
        sample.start,
        sample.start,
    );
    let steps = sample.blends.iter().map(|step| {
        (
            history.name(step.fragment),
            history.trace.fragments[step.fragment].colour,
            step.result,
        )
    });
    let rows: Vec<_> = [start].into_iter().chain(steps).collect();
    let rows = &rows[rows.len().saturating_sub(MOST_LAYERS)..];
    let (side, margin) = (
        quarter.y / (rows.len().max(2) as f64 + 1.3),
        quarter.x / 30.0,
    );
    let columns = [quarter.x + margin, 2.0 * quarter.x - margin - side];
    for (x, title, towards) in [
        (columns[0], "layer", 1.0),
        (columns[1] + side, "result", -1.0),
    ] {
        sketch.label(
            Place::pixel([x - towards * margin / 2.0, quarter.y + side / 2.0]),
            [towards, 0.0],
            title,
            Ink::PALE,
        );
    }
    for (row, (name, layer, result)) in rows.iter().enumerate() {
        let y = quarter.y + side * (row as f64 + 1.0);
        for (x, colour) in columns.into_iter().zip([layer, result]) {
            let checks = Picture::from_fn(4, 4, |x, y| {
                if (x + y) % 2 == 0 {
                    [90, 90, 90, 255]
                } else {
                    [170, 170, 170, 255]
                }
                .into()
            });
            let size = DVec2::splat(side * 0.9);
            sketch.paste(checks, DVec2::new(x, y), size);
            let square = Figure::Rectangle {
                size,
                colour: straight(*colour),
            };
            sketch
                .scene
                .overlays
                .push(Overlay::new(Place::pixel([x, y]), square));
        }
        let name: String = name.chars().take(22).collect();
        sketch.label(
            Place::pixel([columns[0] + side * 0.9, y + side * 0.45]),
            DVec2::X,
            name,
            Ink::PALE,
        );
    }
}

pub fn is_translucent(material: &Material) -> bool {
    material.alpha.is_blended()
}

/// The scene with only the things whose material is wanted, and no overlays. Nodes keep their numbers.
pub fn keeping(scene: &Scene, is_wanted: impl Fn(&Material) -> bool) -> Scene {
    let (mut scene, nothing) = (
        scene.clone(),
        crate::Mesh::new(Default::default())
            .ok()
            .map(std::sync::Arc::new),
    );
    scene.overlays.clear();
    for (_, node) in scene.nodes_mut() {
        node.particles
            .take_if(|particles| !is_wanted(&particles.material));
        // An empty mesh stands in, so that the other parts keep their numbers too.
        for (part, nothing) in node
            .parts
            .iter_mut()
            .filter(|part| !is_wanted(&part.material))
            .zip(nothing.iter().cycle())
        {
            part.mesh = nothing.clone();
        }
    }
    scene
}
