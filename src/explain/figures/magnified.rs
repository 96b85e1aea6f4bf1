//! The coverage figure: a few magnified pixels with their samples, and the edges of the followed triangle.

use super::PictureResult;
use super::diagram::{Diagram, Palette};
use super::screen::{Placement, ScreenFigures, centre_of};
use crate::explain::outcome::in_pixels;
use crate::explain::triangle::EDGE_NAMES;
use crate::math::{DVec2, Rect};
use crate::pipeline::Renderer;
use crate::scene::{Camera, Place};

/// The number of columns and rows of pixels that are magnified.
const GRID: [u32; 2] = [11, 7];

fn rect_of([x, y]: [u32; 2]) -> Rect {
    Rect {
        x,
        y,
        width: 1,
        height: 1,
    }
}

fn closest_to(target: DVec2, points: impl Iterator<Item = DVec2>) -> Option<DVec2> {
    points.min_by(|a, b| a.distance(target).total_cmp(&b.distance(target)))
}

impl ScreenFigures<'_> {
    /// The pixel to magnify: the followed pixel if an edge is close to it, or else a pixel on the triangle's outline.
    pub fn pixel_on_edge(&self) -> [u32; 2] {
        let pixel = centre_of(self.pixel);
        let is_in_picture = |point: &DVec2| {
            self.area()
                .ndc_from_screen(*point)
                .abs()
                .cmplt(DVec2::ONE)
                .all()
        };
        let vertices: Vec<_> = self.polygon().map(|(position, _)| position).collect();
        let edges = vertices.iter().zip(vertices.iter().cycle().skip(1));
        let closest_on_each_edge = edges.map(|(&start, &end)| {
            let t = (pixel - start).dot(end - start) / start.distance_squared(end);
            start.lerp(end, t.clamp(0.0, 1.0))
        });
        let on_edge = match closest_to(pixel, closest_on_each_edge.filter(is_in_picture)) {
            Some(point) if point.distance(pixel) > 2.0 => point,
            _ => return self.pixel,
        };

        // A vertex is preferred, since it shows two edges. Of the 5x5 pixels around it, take the one nearest to half covered.
        let target =
            closest_to(pixel, vertices.iter().copied().filter(is_in_picture)).unwrap_or(on_edge);
        let neighbours = (0..25)
            .map(|index| target.floor() + DVec2::new((index % 5).into(), (index / 5).into()) - 1.5);
        let mut neighbours: Vec<_> = neighbours.filter(is_in_picture).collect();
        neighbours.sort_by(|a, b| a.distance(target).total_cmp(&b.distance(target)));
        let imbalance = |point: &DVec2| {
            let samples = self.sample_positions([point.x as u32, point.y as u32]);
            let balance: i32 = samples
                .map(|sample| if self.covers(sample) { 2 } else { -2 })
                .sum();
            // Measuring from 1 breaks ties in favour of more coverage.
            balance.abs_diff(1)
        };
        let chosen = neighbours
            .into_iter()
            .min_by_key(imbalance)
            .unwrap_or(target);
        [chosen.x as u32, chosen.y as u32]
    }

    /// The positions of a pixel's samples, in sub-pixels.
    fn sample_positions(&self, pixel: [u32; 2]) -> impl Iterator<Item = [i64; 2]> {
        // The offsets are in sixteenths of a pixel from its centre.
        let offsets = self.explainer.settings.samples.positions().iter();
        offsets.map(move |offset| {
            [0, 1].map(|axis| 256 * i64::from(pixel[axis]) + 128 + 16 * i64::from(offset[axis]))
        })
    }

    fn covers(&self, sample: [i64; 2]) -> bool {
        self.triangle
            .pieces
            .iter()
            .any(|piece| piece.covers(sample))
    }

    /// The pixels around `centre`, with their samples and the triangle's edges.
    pub fn magnified(&self, renderer: &mut Renderer, centre: [u32; 2]) -> PictureResult {
        let area = self.area();
        let width = GRID[0].min(area.width);
        let height = GRID[1].min(area.height);
        let window = Rect {
            x: centre[0]
                .saturating_sub(width / 2)
                .clamp(area.x, area.right() - width),
            y: centre[1]
                .saturating_sub(height / 2)
                .clamp(area.y, area.bottom() - height),
            width,
            height,
        };
        let mut diagram = Diagram::blank(self.size);
        let placement = Placement::fitting(window, diagram.size());
        let picture = self.render(renderer, self.explainer.scene, self.settings_for(window))?;
        placement.paste(&mut diagram, picture, window);
        // Dim the picture, so that the marks stand out.
        diagram.rectangle(
            DVec2::ZERO,
            diagram.size(),
            Palette::BACKGROUND.colour().with_alpha(0.75),
        );

        let pixels = (window.y..window.bottom())
            .flat_map(|y| (window.x..window.right()).map(move |x| [x, y]));
        for pixel in pixels.clone() {
            let [top_left, top_right, bottom_right, _] = placement.corners(rect_of(pixel));
            diagram.line(top_right, top_left, 2.0, Palette::DARK.colour());
            diagram.line(top_right, bottom_right, 2.0, Palette::DARK.colour());
        }
        for piece in &self.triangle.pieces {
            let vertices = piece
                .corners
                .map(|vertex| Place::pixel(placement.apply(in_pixels(vertex.subpixel))));
            diagram.outline(&vertices, Palette::TRIANGLE);
        }
        let diameter = if self.explainer.settings.samples.positions().len() > 4 {
            14.0
        } else {
            19.0
        };
        for sample in pixels.flat_map(|pixel| self.sample_positions(pixel)) {
            let place = Place::pixel(placement.apply(in_pixels(sample)));
            if self.covers(sample) {
                diagram.dot(place, diameter + 4.0, Palette::DARK);
                diagram.dot(place, diameter, Palette::TRIANGLE);
            } else {
                diagram.dot(place, diameter / 2.0, Palette::LIGHT);
            }
        }
        diagram.outline(&placement.corners(rect_of(centre)), Palette::LIGHT);
        self.label_edges(&mut diagram, placement, window);
        diagram.draw(renderer, &Camera::default())
    }

    /// Labels each edge of an unclipped triangle, at the middle of its part that is inside the window.
    fn label_edges(&self, diagram: &mut Diagram, placement: Placement, window: Rect) {
        if self.triangle.was_clipped {
            return;
        }
        for piece in &self.triangle.pieces {
            for (index, edge) in piece.edges().into_iter().enumerate() {
                let [start, end] =
                    [1, 2].map(|step| in_pixels(piece.corners[(index + step) % 3].subpixel));
                let half_pixel_steps = 0..=start.distance(end) as u32 * 2;
                let inside: Vec<_> = half_pixel_steps
                    .map(|step| start.move_towards(end, f64::from(step) / 2.0))
                    .filter(|&point| window.ndc_from_screen(point).abs().max_element() < 0.8)
                    .collect();
                if inside.len() > 1 {
                    let outwards = -DVec2::new(edge.a as f64, edge.b as f64).normalize_or_zero();
                    let position = placement.apply(inside[inside.len() / 2] + outwards * 0.5);
                    diagram.label(
                        Place::pixel(position),
                        outwards,
                        EDGE_NAMES[index],
                        Palette::TRIANGLE,
                    );
                }
            }
        }
    }
}
