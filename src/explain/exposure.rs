//! Diagnoses a picture whose surfaces are all black, or mostly overexposed.

use super::hit_grid::{MAX_ANALYSIS_SIDE, downscaled};
use crate::colour::Colour;
use crate::pipeline::{LightChoice, RenderError, Renderer, Settings, ShadingMode};
use crate::scene::{Light, Scene, View};

/// Lights that an artist adjusted by eye are weaker than this, so most scenes skip the overexposure test.
const VERY_STRONG_LIGHT: f32 = 100.0;

/// Why every surface in view is black, although its base colour is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is the description")]
pub enum DarkReason {
    #[error("the scene has no light; add one, or use the studio lights")]
    NoLight,
    #[error("every light is black or has an intensity of 0")]
    LightsOff,
    #[error(
        "no light reaches the surfaces in view; check the lights' positions, directions and ranges, and the normals"
    )]
    LightsMiss,
}

/// Why everything in `view` is black. `None` if it is not, if the view is empty, or if the base colours are black.
///
/// # Errors
/// As [`Renderer::render`].
pub fn why_dark(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    settings: &Settings,
) -> Result<Option<DarkReason>, RenderError> {
    if settings.shading != ShadingMode::Lit || uses_studio_lights(scene, settings) {
        return Ok(None);
    }
    let mut is_black = |look| -> Result<bool, RenderError> {
        let settings = Settings {
            shading: look,
            ..*settings
        };
        let values = brightness(renderer, scene, view, &settings, MAX_ANALYSIS_SIDE)?;
        Ok(values.iter().all(|&value| value == 0))
    };
    if !is_black(ShadingMode::Lit)? || is_black(ShadingMode::Unlit)? {
        return Ok(None);
    }
    Ok(Some(if !has_lights(scene) {
        DarkReason::NoLight
    } else if lights(scene).all(|light| light.colour.max_element() <= 0.0) {
        DarkReason::LightsOff
    } else {
        DarkReason::LightsMiss
    }))
}

/// Whether very strong lights, such as those given in real candela or lux, saturate most of the lit pixels of `view`.
///
/// # Errors
/// As [`Renderer::render`].
pub fn is_overexposed(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    settings: &Settings,
) -> Result<bool, RenderError> {
    let has_strong_light =
        lights(scene).any(|light| light.colour.max_element() > VERY_STRONG_LIGHT);
    if settings.shading != ShadingMode::Lit
        || uses_studio_lights(scene, settings)
        || !has_strong_light
    {
        return Ok(false);
    }
    let mut lit_by = |lights| {
        brightness(
            renderer,
            scene,
            view,
            &Settings {
                lights,
                ..*settings
            },
            128,
        )
    };
    let with_own_lights = lit_by(LightChoice::Scene)?;
    let with_studio_lights = lit_by(LightChoice::Studio)?;

    let mut lit = 0;
    let mut saturated = 0;
    for (own, studio) in with_own_lights.into_iter().zip(with_studio_lights) {
        // A pixel that the studio lights also saturate is bright by its own colour, as a lamp or a sky is.
        if own > 0 && studio < u8::MAX {
            lit += 1;
            saturated += usize::from(own == u8::MAX);
        }
    }
    Ok(2 * saturated > lit)
}

/// The largest sRGB channel of each pixel, in a small picture on black with no overlays.
fn brightness(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    settings: &Settings,
    max_side: u32,
) -> Result<Vec<u8>, RenderError> {
    let (view, mut settings) = downscaled(view, settings, max_side);
    settings.background = Colour::BLACK;
    let mut scene = scene.clone();
    scene.overlays.clear();
    let picture = renderer.render(&scene, &view.camera, &settings)?;
    Ok(picture
        .pixels()
        .map(|pixel| pixel[0].max(pixel[1]).max(pixel[2]))
        .collect())
}

fn lights(scene: &Scene) -> impl Iterator<Item = &Light> {
    scene
        .visible_nodes()
        .filter_map(|(_, node)| node.light.as_deref())
}

pub(super) fn has_lights(scene: &Scene) -> bool {
    lights(scene).next().is_some()
}

pub(super) fn uses_studio_lights(scene: &Scene, settings: &Settings) -> bool {
    settings.lights.uses_studio(has_lights(scene))
}
