//! The blending figure: the opaque and translucent surfaces separately, and the blend steps at one sample.

use super::PictureResult;
use super::diagram::{Diagram, Palette};
use super::screen::ScreenFigures;
use crate::colour::Colour;
use crate::explain::pixel::PixelHistory;
use crate::math::DVec2;
use crate::pipeline::{Picture, Renderer, Settings};
use crate::scene::{Camera, Material, Mesh, Place, Scene};
use std::sync::Arc;

/// The maximum number of a sample's layers that are drawn. The last ones to be blended are kept.
const MAX_LAYERS: usize = 5;

impl ScreenFigures<'_> {
    /// The opaque surfaces, the translucent ones, both together, and the blend steps at one sample of the pixel.
    pub(in crate::explain) fn layers(
        &self,
        renderer: &mut Renderer,
        history: PixelHistory,
    ) -> PictureResult {
        let mut diagram = Diagram::blank(self.size);
        let scene = self.explainer.scene;
        let settings = self.settings_for(self.area());
        let panels = [
            (
                "opaque",
                filtered(scene, |material| !is_translucent(material)),
                settings.background,
            ),
            (
                "translucent",
                filtered(scene, is_translucent),
                Colour::TRANSPARENT,
            ),
            ("blended", scene.clone(), settings.background),
        ];
        for (quadrant, (title, scene, background)) in (0..).zip(panels) {
            let picture = self.render(
                renderer,
                &scene,
                Settings {
                    background,
                    ..settings
                },
            )?;
            self.panel(renderer, &mut diagram, quadrant, title, picture)?;
        }
        draw_blend_steps(&mut diagram, history);
        diagram.draw(renderer, &Camera::default())
    }
}

/// Fills the bottom right quadrant with a row for each layer of the sample that has the most layers.
/// A row has the layer's colour, its name, and the result of blending it.
fn draw_blend_steps(diagram: &mut Diagram, history: PixelHistory) {
    let Some(sample) = history
        .trace
        .samples
        .iter()
        .max_by_key(|sample| sample.blends.len())
    else {
        return;
    };
    let mut rows = vec![(
        history.winner_name(sample.winner),
        sample.start,
        sample.start,
    )];
    for step in &sample.blends {
        rows.push((
            history.name(step.fragment),
            history.trace.fragments[step.fragment].colour,
            step.result,
        ));
    }
    let rows = &rows[rows.len().saturating_sub(MAX_LAYERS)..];

    let quadrant = diagram.size() / 2.0;
    let row_height = quadrant.y / (rows.len().max(2) as f64 + 1.3);
    let margin = quadrant.x / 30.0;
    let layer_x = quadrant.x + margin;
    let result_x = 2.0 * quadrant.x - margin - row_height;
    let heading_y = quadrant.y + row_height / 2.0;
    diagram.label(
        Place::pixel([layer_x - margin / 2.0, heading_y]),
        DVec2::X,
        "layer",
        Palette::LIGHT,
    );
    diagram.label(
        Place::pixel([result_x + row_height + margin / 2.0, heading_y]),
        DVec2::NEG_X,
        "result",
        Palette::LIGHT,
    );

    let swatch_size = DVec2::splat(row_height * 0.9);
    for (index, (name, layer, result)) in rows.iter().enumerate() {
        let y = quadrant.y + row_height * (index as f64 + 1.0);
        for (x, colour) in [(layer_x, layer), (result_x, result)] {
            diagram.paste(checkerboard(), DVec2::new(x, y), swatch_size);
            diagram.rectangle(
                DVec2::new(x, y),
                swatch_size,
                history.unpremultiplied(*colour),
            );
        }
        let name: String = name.chars().take(22).collect();
        diagram.label(
            Place::pixel([layer_x + swatch_size.x, y + swatch_size.y / 2.0]),
            DVec2::X,
            name,
            Palette::LIGHT,
        );
    }
}

/// A backdrop that makes transparency visible.
fn checkerboard() -> Picture {
    Picture::from_fn(4, 4, |x, y| {
        let grey = if (x + y) % 2 == 0 { 90 } else { 170 };
        [grey, grey, grey, 255].into()
    })
}

pub fn is_translucent(material: &Material) -> bool {
    material.alpha.is_blended()
}

/// The scene with no overlays, and only the meshes and particles whose material passes `keep`. Nodes keep their ids.
pub fn filtered(scene: &Scene, keep: impl Fn(&Material) -> bool) -> Scene {
    let mut scene = scene.clone();
    scene.overlays.clear();
    let Ok(empty_mesh) = Mesh::new(Default::default()).map(Arc::new) else {
        return scene;
    };
    for (_, node) in scene.nodes_mut() {
        node.particles
            .take_if(|particles| !keep(&particles.material));
        // An empty mesh replaces each removed one, so that the other parts keep their indices.
        for part in &mut node.parts {
            if !keep(&part.material) {
                part.mesh = empty_mesh.clone();
            }
        }
    }
    scene
}
