//! The triangle and the pixel on the screen: in the picture, under a magnifier, and among the layers.

use super::Drawn;
use super::sketch::{Ink, Sketch};
use crate::colour::Colour;
use crate::explain::Explainer;
use crate::explain::pixel::{History, straight};
use crate::explain::point::SUBPIXELS;
use crate::explain::triangle::{CORNERS, EDGES};
use crate::math::{DVec2, Rect};
use crate::pipeline::trace::TriangleTrace;
use crate::pipeline::{Look, Picture, Renderer, Settings};
use crate::scene::{Camera, Figure, Material, Overlay, Place, Scene, View};

/// The columns and rows of pixels under the magnifier.
const GRID: [u32; 2] = [13, 8];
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
    fn fitting(part: Rect, corner: DVec2, room: DVec2) -> Self {
        let zoom = (room / extent(part)).min_element();
        Self { origin: corner + room / 2.0 - part.centre() * zoom, zoom }
    }

    fn of(self, screen: DVec2) -> DVec2 {
        self.origin + screen * self.zoom
    }

    fn corners(self, part: Rect) -> [Place; 4] {
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]]
            .map(|ndc| Place::pixel(self.of(part.screen_from_ndc(ndc.into()))))
    }

    fn paste(self, sketch: &mut Sketch, picture: Picture, part: Rect) {
        sketch.paste(picture, self.corners(part)[0].offset, extent(part) * self.zoom);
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
        let placement = Placement::fitting(self.area(), DVec2::ZERO, sketch.size());
        let picture = self.render(renderer, self.explainer.scene, Settings { look, ..self.within(self.area()) })?;
        placement.paste(&mut sketch, picture, self.area());
        let (corners, names): (Vec<_>, Vec<_>) = self.outline().map(|(at, name)| (placement.of(at), name)).unzip();
        sketch.polygon(&corners, &names);
        let pixel = Place::pixel(placement.of(centre_of(self.pixel)));
        sketch.dot(pixel, 18.0, Ink::DARK);
        sketch.dot(pixel, 11.0, Ink::PALE);
        sketch.label(pixel, DVec2::X, format!("{},{}", self.pixel[0], self.pixel[1]), Ink::PALE);
        sketch.draw(renderer, &Camera::default())
    }

    /// The pixel to magnify: the followed one if an edge passes close by, or else one on the triangle's outline.
    pub fn on_edge(&self) -> [u32; 2] {
        let (corners, pixel): (Vec<_>, _) = (self.outline().map(|(at, _)| at).collect(), centre_of(self.pixel));
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let feet = edges.map(|(&a, &b)| a.lerp(b, ((pixel - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)));
        let is_shown = |at: &DVec2| self.area().ndc_from_screen(*at).abs().cmplt(DVec2::ONE).all();
        let nearer = |a: &DVec2, b: &DVec2| a.distance(pixel).total_cmp(&b.distance(pixel));
        let Some(foot) = feet.filter(is_shown).min_by(nearer).filter(|foot| foot.distance(pixel) > 2.0) else {
            return self.pixel;
        };
        // A corner shows two edges. One pixel in from it, some samples are covered.
        let corner = corners.iter().copied().filter(is_shown).min_by(nearer);
        let at = corner.map(|corner| corner.move_towards(pixel, 1.5)).filter(is_shown).unwrap_or(foot);
        [at.x as u32, at.y as u32]
    }

    /// The pixels round `middle`, with their samples and the triangle's edges.
    pub fn magnified(&self, renderer: &mut Renderer, middle: [u32; 2]) -> Drawn {
        let (mut sketch, area) = (Sketch::blank(self.size), self.area());
        let [width, height] = [GRID[0].min(area.width), GRID[1].min(area.height)];
        let x = middle[0].saturating_sub(width / 2).clamp(area.x, area.right() - width);
        let y = middle[1].saturating_sub(height / 2).clamp(area.y, area.bottom() - height);
        let window = Rect { x, y, width, height };
        let placement = Placement::fitting(window, DVec2::ZERO, sketch.size());
        placement.paste(&mut sketch, self.render(renderer, self.explainer.scene, self.within(window))?, window);
        let veil = Figure::Rectangle { size: sketch.size(), colour: Ink::PAPER.solid().with_alpha(0.75) };
        sketch.scene.overlays.push(Overlay::new(Place::pixel(DVec2::ZERO), veil));

        let pixels = (y..window.bottom()).flat_map(|y| (x..window.right()).map(move |x| [x, y]));
        for [x, y] in pixels.clone() {
            let [left, corner, down, _] = placement.corners(Rect { x, y, width: 1, height: 1 });
            [left, down].into_iter().for_each(|end| sketch.line(corner, end, 2.0, Ink::DARK.solid()));
        }
        for piece in &self.triangle.pieces {
            let corners = piece.corners.map(|corner| placement.of(in_pixels(corner.subpixel)));
            sketch.outline(&corners.map(Place::pixel), Ink::MARK);
        }
        let samples = self.explainer.settings.samples.positions();
        let diameter = if samples.len() > 4 { 11.0 } else { 15.0 };
        for (pixel, offset) in pixels.flat_map(|pixel| samples.iter().map(move |offset| (pixel, offset))) {
            let sample = [0, 1].map(|axis| i64::from(pixel[axis]) * 256 + 128 + i64::from(offset[axis]) * 16);
            let (place, is_covered) = (Place::pixel(placement.of(in_pixels(sample))), self.covers(sample));
            sketch.dot(place, diameter + 4.0, Ink::DARK);
            sketch.dot(
                place,
                if is_covered { diameter } else { diameter / 2.0 },
                if is_covered { Ink::MARK } else { Ink::GRID },
            );
        }
        let square = placement.corners(Rect { x: middle[0], y: middle[1], width: 1, height: 1 });
        sketch.outline(&square, Ink::PALE);
        self.name_edges(&mut sketch, placement, window);
        sketch.draw(renderer, &Camera::default())
    }

    /// Names each edge of a whole triangle near where it leaves the window.
    fn name_edges(&self, sketch: &mut Sketch, placement: Placement, window: Rect) {
        let ([piece], false) = (&self.triangle.pieces[..], self.triangle.was_clipped) else { return };
        for (index, (edge, name)) in piece.edges().into_iter().zip(EDGES).enumerate() {
            let [a, b] = [1, 2].map(|step| in_pixels(piece.corners[(index + step) % 3].subpixel));
            let steps = (0..=a.distance(b) as u32 * 2).map(|step| a.move_towards(b, f64::from(step) / 2.0));
            let inside: Vec<_> = steps.filter(|&at| window.ndc_from_screen(at).abs().max_element() < 0.8).collect();
            if let Some(&at) = inside.get(inside.len() / 2).filter(|_| inside.len() > 1) {
                let outwards = -DVec2::new(edge.a as f64, edge.b as f64).normalize_or_zero();
                sketch.label(Place::pixel(placement.of(at + outwards * 0.5)), outwards, name, Ink::MARK);
            }
        }
    }

    /// The opaque things, the translucent ones, both together, and the steps at one sample of the pixel.
    pub fn layers(&self, renderer: &mut Renderer, history: History) -> Drawn {
        let (mut sketch, scene, area) = (Sketch::blank(self.size), self.explainer.scene, self.area());
        let (quarter, settings) = (sketch.size() / 2.0, self.within(area));
        let panels = [
            ("opaque", keeping(scene, |material| !is_translucent(material)), settings.background, [0.0, 0.0]),
            ("translucent", keeping(scene, is_translucent), Colour::TRANSPARENT, [1.0, 0.0]),
            ("blended", scene.clone(), settings.background, [0.0, 1.0]),
        ];
        for (title, scene, background, corner) in panels {
            let corner = quarter * DVec2::from(corner);
            let placement = Placement::fitting(area, corner + 4.0, quarter - 8.0);
            placement.paste(&mut sketch, self.render(renderer, &scene, Settings { background, ..settings })?, area);
            let (frame, pixel) = (placement.corners(area), Place::pixel(placement.of(centre_of(self.pixel))));
            (0..4).for_each(|at| sketch.line(frame[at], frame[(at + 1) % 4], 1.5, Ink::GRID.solid()));
            sketch.dot(pixel, 16.0, Ink::DARK);
            sketch.dot(pixel, 10.0, Ink::PALE);
            sketch.label(frame[0], DVec2::ONE, title, Ink::PALE);
        }
        draw_steps(&mut sketch, history, quarter);
        sketch.draw(renderer, &Camera::default())
    }

    /// The pixels of the picture that the view has.
    fn area(&self) -> Rect {
        let picture = self.explainer.settings.picture();
        self.view.viewport.intersection(picture).unwrap_or(picture)
    }

    fn within(&self, region: Rect) -> Settings {
        Settings { region: Some(region), ..*self.explainer.settings }
    }

    fn render(&self, renderer: &mut Renderer, scene: &Scene, settings: Settings) -> Drawn {
        let mut picture = Picture::new(settings.drawn().width, settings.drawn().height);
        renderer.render_into(scene, &[self.view], &settings, picture.as_chunks_mut().0)?;
        Ok(picture)
    }

    fn covers(&self, sample: [i64; 2]) -> bool {
        self.triangle.pieces.iter().any(|piece| piece.covers(sample))
    }

    /// What clipping leaves, on screen, with a name for each corner that the triangle had before.
    fn outline(&self) -> impl Iterator<Item = (DVec2, &'static str)> {
        self.triangle.polygon.iter().map(|&corner| {
            let own = CORNERS.into_iter().zip(&self.triangle.corners).find(|(_, own)| own.clip == corner);
            (self.view.viewport.screen_from_ndc(corner.ndc()), own.map_or("", |(name, _)| name))
        })
    }
}

/// A row for each layer of the sample that has most: its own colour, its name, and the colour that it leaves.
fn draw_steps(sketch: &mut Sketch, history: History, quarter: DVec2) {
    let Some(sample) = history.trace.samples.iter().max_by_key(|sample| sample.blends.len()) else { return };
    let start = (sample.winner.map_or("background".into(), |at| history.name(at)), sample.start, sample.start);
    let steps = sample
        .blends
        .iter()
        .map(|step| (history.name(step.fragment), history.trace.fragments[step.fragment].colour, step.result));
    let rows: Vec<_> = [start].into_iter().chain(steps).collect();
    let rows = &rows[rows.len().saturating_sub(MOST_LAYERS)..];
    let (side, margin) = (quarter.y / (rows.len().max(2) as f64 + 1.3), quarter.x / 30.0);
    let columns = [quarter.x + margin, 2.0 * quarter.x - margin - side];
    for (x, title, towards) in [(columns[0], "layer", 1.0), (columns[1] + side, "result", -1.0)] {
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
                if (x + y) % 2 == 0 { [90, 90, 90, 255] } else { [170, 170, 170, 255] }.into()
            });
            let size = DVec2::splat(side * 0.9);
            sketch.paste(checks, DVec2::new(x, y), size);
            let square = Figure::Rectangle { size, colour: straight(*colour) };
            sketch.scene.overlays.push(Overlay::new(Place::pixel([x, y]), square));
        }
        let name: String = name.chars().take(22).collect();
        sketch.label(Place::pixel([columns[0] + side * 0.9, y + side * 0.45]), DVec2::X, name, Ink::PALE);
    }
}

pub fn is_translucent(material: &Material) -> bool {
    material.alpha.is_blended()
}

/// The scene with only the things whose material is wanted, and no overlays. Nodes keep their numbers.
pub fn keeping(scene: &Scene, is_wanted: impl Fn(&Material) -> bool) -> Scene {
    let (mut scene, nothing) = (scene.clone(), crate::Mesh::new(Default::default()).ok().map(std::sync::Arc::new));
    scene.overlays.clear();
    for (_, node) in scene.nodes_mut() {
        node.particles.take_if(|particles| !is_wanted(&particles.material));
        // An empty mesh stands in, so that the other parts keep their numbers too.
        for (part, nothing) in
            node.parts.iter_mut().filter(|part| !is_wanted(&part.material)).zip(nothing.iter().cycle())
        {
            part.mesh = nothing.clone();
        }
    }
    scene
}
