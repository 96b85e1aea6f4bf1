//! The steps of a lesson from the viewport transform to the final colour.

use super::{LessonBuilder, Step, topics};
use crate::explain::document::{Section, row};
use crate::explain::figures::ScreenFigures;
use crate::explain::pixel::{PixelHistory, contributes};
use crate::explain::triangle::{self, EDGE_NAMES, Space};
use crate::explain::{ExplainError, Explainer, breaks, point, why_dark};
use crate::pipeline::trace::{SnappedTriangle, TriangleTrace};
use crate::pipeline::{Break, Renderer, ShadingMode};

/// The width and height of a tile in [`ShadingMode::Tiles`], in pixels.
const TILE_SIZE: u32 = 64;

impl LessonBuilder<'_> {
    pub(super) fn screen_steps(&self, renderer: &mut Renderer) -> Result<Vec<Step>, ExplainError> {
        let figures = ScreenFigures {
            explainer: self.explainer,
            view: self.selection.view,
            triangle: &self.selection.triangle,
            pixel: self.selection.pixel.pixel,
            size: self.size,
        };
        let diagnosis = self.diagnosis(renderer)?;
        Ok(vec![
            self.screen_step(renderer, &figures, diagnosis.clone())?,
            self.tiles_step(renderer, &figures)?,
            self.samples_step(renderer, &figures)?,
            self.depth_step(renderer, &figures)?,
            self.shading_step(renderer, &figures, diagnosis)?,
            self.blending_step(renderer, &figures)?,
        ])
    }

    fn history(&self) -> PixelHistory<'_> {
        PixelHistory {
            scene: self.explainer.scene,
            settings: self.explainer.settings,
            trace: &self.selection.pixel,
        }
    }

    /// Why the picture is empty or black, if it is. This replaces the usual caption.
    fn diagnosis(&self, renderer: &mut Renderer) -> Result<Option<String>, ExplainError> {
        let Explainer {
            scene, settings, ..
        } = self.explainer;
        let view = &self.selection.view;
        if let Some(reason) = renderer.why_empty(scene, view, settings)? {
            return Ok(Some(format!("The picture is empty: {reason}.")));
        }
        let reason = why_dark(renderer, scene, view, settings)?;
        Ok(reason.map(|reason| format!("Every surface is black: {reason}.")))
    }

    fn screen_step(
        &self,
        renderer: &mut Renderer,
        figures: &ScreenFigures,
        diagnosis: Option<String>,
    ) -> Result<Step, ExplainError> {
        let viewport = self.selection.view.viewport;
        let caption = diagnosis.unwrap_or(format!(
            "The picture, {} by {} pixels.",
            viewport.width, viewport.height
        ));
        let worked = [
            point::viewport_transform(self.vertex()),
            point::snapping(self.vertex()),
        ];
        let mut sections: Vec<_> = worked
            .into_iter()
            .flatten()
            .map(|section| self.for_vertex(section))
            .collect();
        sections.push(self.triangle_in(&[Space::Screen]));
        sections.push(triangle::facing(&self.selection.triangle));
        let picture = figures.picture(renderer, self.explainer.settings.shading)?;
        Ok(self.step(topics::SCREEN, picture, caption, sections))
    }

    fn tiles_step(
        &self,
        renderer: &mut Renderer,
        figures: &ScreenFigures,
    ) -> Result<Step, ExplainError> {
        let caption = "The number of triangles in each tile: blue for 1, through green, yellow and red to white for 4096.";
        let section = binning(figures.triangle, figures.pixel);
        Ok(self.step(
            topics::TILES,
            figures.picture(renderer, ShadingMode::Tiles)?,
            caption,
            [section],
        ))
    }

    fn samples_step(
        &self,
        renderer: &mut Renderer,
        figures: &ScreenFigures,
    ) -> Result<Step, ExplainError> {
        let [x, y] = figures.pixel_on_edge();
        let caption = format!(
            "The pixels around {x},{y}, which is outlined. Yellow samples are inside the triangle."
        );
        let sections = self.coverage(renderer, [x, y])?;
        Ok(self.step(
            topics::SAMPLES,
            figures.magnified(renderer, [x, y])?,
            caption,
            sections,
        ))
    }

    /// The edge functions, and their values at the samples of one pixel.
    fn coverage(
        &self,
        renderer: &mut Renderer,
        [x, y]: [u32; 2],
    ) -> Result<Vec<Section>, ExplainError> {
        let trace = &self.selection.triangle;
        let one_view = Explainer {
            views: &[self.selection.view],
            ..self.explainer
        };
        let samples = one_view.trace_pixel(renderer, [x, y])?.samples;
        let covered = |piece: &&SnappedTriangle| {
            samples
                .iter()
                .filter(|sample| piece.covers(sample.subpixel))
                .count()
        };
        let Some(piece) = trace.pieces.iter().rev().max_by_key(covered) else {
            return Ok(vec![triangle::facing(trace)]);
        };
        let rows = samples.iter().map(|sample| {
            let [bc, ca, ab] = piece
                .edges()
                .map(|edge| edge.at(sample.subpixel).to_string());
            let verdict = if piece.covers(sample.subpixel) {
                "in"
            } else {
                "out"
            };
            row![triangle::integer_pair(sample.subpixel), bc, ca, ab, verdict]
        });
        let title = if trace.was_clipped {
            "Edge functions of the piece at this pixel"
        } else {
            "Edge functions"
        };
        let [bc, ca, ab] = EDGE_NAMES;
        let values = Section::new(format!("The samples of {x},{y}"))
            .table(&["(x, y)", bc, ca, ab, ""], rows)
            .paragraph_if(
                trace.culled,
                "The triangle is culled, so the pipeline never evaluates these.",
            );
        Ok(vec![
            triangle::edge_functions(Section::new(title), piece),
            values,
        ])
    }

    fn depth_step(
        &self,
        renderer: &mut Renderer,
        figures: &ScreenFigures,
    ) -> Result<Step, ExplainError> {
        let broken = self.explainer.settings.broken;
        let depth = if broken.has(Break::PerspectiveCorrection) {
            "uncorrected depth"
        } else {
            "depth"
        };
        let surface = if broken.has(Break::DepthTest) {
            "last surface drawn"
        } else {
            "visible surface"
        };
        let caption =
            format!("The {depth} of the {surface}, from white at the near plane to dark far away.");
        let [x, y] = figures.pixel;
        let section = self
            .history()
            .triangle_list(Section::new(format!("Triangles at {x},{y}, nearest first")));
        Ok(self.step(
            topics::DEPTH,
            figures.picture(renderer, ShadingMode::Depth)?,
            caption,
            [section],
        ))
    }

    fn shading_step(
        &self,
        renderer: &mut Renderer,
        figures: &ScreenFigures,
        diagnosis: Option<String>,
    ) -> Result<Step, ExplainError> {
        let history = self.history();
        let fragments = &history.trace.fragments;
        let followed = fragments
            .iter()
            .position(|fragment| fragment.triangle == figures.triangle.triangle);
        let [x, y] = figures.pixel;
        let sections = match followed.or_else(|| fragments.iter().position(contributes)) {
            Some(index) => vec![
                history.attributes(
                    Section::new(format!("{} at {x},{y}", history.name(index))),
                    &fragments[index],
                ),
                history.lighting(Section::new("Lighting"), &fragments[index]),
            ],
            None => vec![
                Section::new(format!("Pixel {x},{y}")).paragraph("No triangle is shaded here."),
            ],
        };
        let caption = diagnosis.unwrap_or(
            "Texture coordinates select the base colour. Normals and lights then shade it.".into(),
        );
        Ok(self.step(
            topics::SHADING,
            figures.shading_inputs(renderer)?,
            caption,
            sections,
        ))
    }

    fn blending_step(
        &self,
        renderer: &mut Renderer,
        figures: &ScreenFigures,
    ) -> Result<Step, ExplainError> {
        let order = breaks::blend_order(self.explainer.settings.broken);
        let caption = format!(
            "The opaque and translucent surfaces, both together, and the marked pixel's layers {order}."
        );
        let history = self.history();
        Ok(self.step(
            topics::BLENDING,
            figures.layers(renderer, history)?,
            caption,
            history.blending(),
        ))
    }
}

/// The tiles that the triangle's bounding box overlaps, and the tile of the pixel.
fn binning(trace: &TriangleTrace, [x, y]: [u32; 2]) -> Section {
    let viewport = trace.corners[0].viewport;
    let origin = [viewport.x, viewport.y];
    let size = [viewport.width, viewport.height];
    let tile_range = |axis: usize| {
        let vertices = trace.pieces.iter().flat_map(|piece| piece.corners);
        let pixels =
            vertices.map(|vertex| vertex.subpixel[axis].div_euclid(256) - i64::from(origin[axis]));
        let first = pixels.clone().min()?.max(0);
        let last = pixels.max()?.min(i64::from(size[axis]) - 1);
        (first <= last).then(|| {
            format!(
                "{} to {}",
                first / i64::from(TILE_SIZE),
                last / i64::from(TILE_SIZE)
            )
        })
    };
    let overlapped = match (tile_range(0), tile_range(1)) {
        (Some(columns), Some(rows)) => format!("columns {columns}, rows {rows}"),
        _ => "none".into(),
    };
    let [columns, rows] = size.map(|side| side.div_ceil(TILE_SIZE));
    let table = [
        row![
            "tiles",
            format!("{columns} by {rows}, of {TILE_SIZE}x{TILE_SIZE} pixels")
        ],
        row!["the triangle's bounding box", overlapped],
        row![
            format!("pixel {x},{y}"),
            format!(
                "column {}, row {}",
                (x - viewport.x) / TILE_SIZE,
                (y - viewport.y) / TILE_SIZE
            )
        ],
    ];
    Section::new("Binning").table(&[], table).paragraph(
        "A real frame's tiles are 32 to 128 pixels wide, depending on the sample and thread counts. The picture is the same.",
    )
}
