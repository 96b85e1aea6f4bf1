//! Figures that show the rendered picture, with the followed triangle and pixel marked on it.

use super::PictureResult;
use super::diagram::{Diagram, Palette};
use crate::explain::Explainer;
use crate::explain::outcome::in_pixels;
use crate::explain::triangle::VERTEX_NAMES;
use crate::math::{DVec2, Rect};
use crate::pipeline::trace::TriangleTrace;
use crate::pipeline::{Break, Picture, RenderError, Renderer, Settings, ShadingMode};
use crate::scene::{Camera, Place, Scene, View};

/// The inputs of the screen-space figures.
pub struct ScreenFigures<'a> {
    pub explainer: Explainer<'a>,
    pub view: View,
    pub triangle: &'a TriangleTrace,
    pub pixel: [u32; 2],
    pub size: [u32; 2],
}

/// The scale and translation from screen space to a figure's pixels.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    origin: DVec2,
    zoom: f64,
}

impl Placement {
    /// Centres `region` in a figure, as large as fits.
    pub fn fitting(region: Rect, figure_size: DVec2) -> Self {
        let zoom = (figure_size / size_of(region)).min_element();
        Self {
            origin: figure_size / 2.0 - region.centre() * zoom,
            zoom,
        }
    }

    pub fn apply(self, screen: DVec2) -> DVec2 {
        self.origin + screen * self.zoom
    }

    /// Clockwise from the top left.
    pub fn corners(self, region: Rect) -> [Place; 4] {
        [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]]
            .map(|ndc| Place::pixel(self.apply(region.screen_from_ndc(ndc.into()))))
    }

    pub fn paste(self, diagram: &mut Diagram, picture: Picture, region: Rect) {
        diagram.paste(
            picture,
            self.corners(region)[0].offset,
            size_of(region) * self.zoom,
        );
    }
}

fn size_of(region: Rect) -> DVec2 {
    DVec2::new(region.width.into(), region.height.into())
}

pub(super) fn centre_of([x, y]: [u32; 2]) -> DVec2 {
    DVec2::new(x.into(), y.into()) + 0.5
}

impl ScreenFigures<'_> {
    /// The view in a shading mode, with the triangle and the pixel marked.
    pub fn picture(&self, renderer: &mut Renderer, mode: ShadingMode) -> PictureResult {
        let mut diagram = Diagram::blank(self.size);
        let picture = self.render_in_mode(renderer, mode)?;
        self.paste_marked(&mut diagram, picture, true);
        diagram.draw(renderer, &Camera::default())
    }

    /// Three inputs of shading, and its result.
    pub fn shading_inputs(&self, renderer: &mut Renderer) -> PictureResult {
        let mut diagram = Diagram::blank(self.size);
        let panels = [
            ("texture coordinates", ShadingMode::Uvs),
            ("base colour", ShadingMode::Unlit),
            ("normals", ShadingMode::Normals),
            ("lit", ShadingMode::Lit),
        ];
        for (quadrant, (title, mode)) in (0..).zip(panels) {
            let picture = self.render_in_mode(renderer, mode)?;
            self.panel(renderer, &mut diagram, quadrant, title, picture)?;
        }
        diagram.draw(renderer, &Camera::default())
    }

    /// Puts a picture of the view in one quadrant of `figure`. The panel is drawn separately, which clips its lines.
    pub(super) fn panel(
        &self,
        renderer: &mut Renderer,
        figure: &mut Diagram,
        quadrant: u32,
        title: &str,
        picture: Picture,
    ) -> Result<(), RenderError> {
        let mut panel = Diagram::blank(self.size.map(|side| side.div_ceil(2)));
        let placement = self.paste_marked(&mut panel, picture, false);
        let border = placement.corners(self.area());
        for side in 0..4 {
            panel.line(
                border[side],
                border[(side + 1) % 4],
                6.0,
                Palette::DARK.colour(),
            );
        }

        let top_left = panel.size() * DVec2::new((quadrant % 2).into(), (quadrant / 2).into());
        figure.paste(
            panel.draw(renderer, &Camera::default())?,
            top_left,
            panel.size(),
        );
        figure.label(border[0].moved(top_left), DVec2::ONE, title, Palette::LIGHT);
        Ok(())
    }

    /// Fills the diagram with a picture of the view, and marks the triangle and the pixel.
    fn paste_marked(
        &self,
        diagram: &mut Diagram,
        picture: Picture,
        with_labels: bool,
    ) -> Placement {
        let placement = Placement::fitting(self.area(), diagram.size());
        placement.paste(diagram, picture, self.area());
        let (vertices, names): (Vec<_>, Vec<_>) = self
            .polygon()
            .map(|(position, name)| (placement.apply(position), name))
            .unzip();
        diagram.polygon(&vertices, if with_labels { &names } else { &[] });
        let pixel = Place::pixel(placement.apply(centre_of(self.pixel)));
        diagram.dot(pixel, 18.0, Palette::DARK);
        diagram.dot(pixel, 11.0, Palette::LIGHT);
        if with_labels {
            let legend = format!("\u{25cf} pixel {},{}", self.pixel[0], self.pixel[1]);
            diagram.label(
                Place::picture([1.0, 1.0]),
                -DVec2::ONE,
                legend,
                Palette::LIGHT,
            );
        }
        placement
    }

    /// The part of the viewport that is inside the picture.
    pub(super) fn area(&self) -> Rect {
        let picture = self.explainer.settings.picture();
        self.view.viewport.intersection(picture).unwrap_or(picture)
    }

    pub(super) fn settings_for(&self, region: Rect) -> Settings {
        Settings {
            region: Some(region),
            ..*self.explainer.settings
        }
    }

    fn render_in_mode(&self, renderer: &mut Renderer, mode: ShadingMode) -> PictureResult {
        let settings = Settings {
            shading: mode,
            ..self.settings_for(self.area())
        };
        self.render(renderer, self.explainer.scene, settings)
    }

    pub(super) fn render(
        &self,
        renderer: &mut Renderer,
        scene: &Scene,
        settings: Settings,
    ) -> PictureResult {
        let mut picture = Picture::new(settings.drawn().width, settings.drawn().height);
        renderer.render_into(scene, &[self.view], &settings, picture.as_chunks_mut().0)?;
        Ok(picture)
    }

    /// The clipped polygon in screen space. A vertex that the clipper added has an empty name.
    pub(super) fn polygon(&self) -> impl Iterator<Item = (DVec2, &'static str)> {
        self.triangle.polygon.iter().map(|&vertex| {
            let original = self
                .triangle
                .corners
                .iter()
                .position(|original| original.clip == vertex);
            let mut position = self.view.viewport.screen_from_ndc(vertex.ndc());
            if self.explainer.settings.broken.has(Break::SubPixelPrecision) {
                position = self.nearest_snapped_vertex(position);
            }
            (position, original.map_or("", |index| VERTEX_NAMES[index]))
        })
    }

    fn nearest_snapped_vertex(&self, position: DVec2) -> DVec2 {
        let vertices = self.triangle.pieces.iter().flat_map(|piece| piece.corners);
        vertices
            .map(|vertex| in_pixels(vertex.subpixel))
            .min_by(|a, b| a.distance(position).total_cmp(&b.distance(position)))
            .unwrap_or(position)
    }
}
