//! Why a picture that is not empty is black, or white.

use super::glance::reduced;
use crate::colour::Colour;
use crate::pipeline::{LightChoice, Look, RenderError, Renderer, Settings};
use crate::scene::{Scene, View};

/// Why every surface in view is black, although it has a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is the description")]
pub enum DarkReason {
    #[error("the scene has no light; add one, or use the studio's")]
    NoLight,
    #[error("every light is black or has an intensity of 0")]
    LightsOff,
    #[error(
        "no light reaches the surfaces in view; check where the lights stand and point, their range, and the normals"
    )]
    LightsMiss,
}

/// Why all that `view` shows is black; `None` if it is not, if it shows nothing, or if black is its colour.
///
/// # Errors
/// As [`Renderer::render`].
pub fn why_dark(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    settings: &Settings,
) -> Result<Option<DarkReason>, RenderError> {
    if settings.look != Look::Lit || uses_studio(scene, settings) {
        return Ok(None);
    }
    let (view, settings) = reduced(view, settings, 1280);
    let mut bare = scene.clone();
    bare.overlays.clear();
    let mut is_black = |look| {
        let settings = Settings {
            look,
            background: Colour::BLACK,
            ..settings
        };
        let picture = renderer.render(&bare, &view.camera, &settings)?;
        Ok::<_, RenderError>(picture.pixels().all(|pixel| pixel.0[..3] == [0; 3]))
    };
    if !is_black(Look::Lit)? || is_black(Look::Unlit)? {
        return Ok(None);
    }
    let lights: Vec<_> = scene
        .nodes()
        .filter_map(|(_, node)| node.light.as_deref())
        .collect();
    Ok(Some(if lights.is_empty() {
        DarkReason::NoLight
    } else if lights.iter().all(|light| light.colour.max_element() <= 0.0) {
        DarkReason::LightsOff
    } else {
        DarkReason::LightsMiss
    }))
}

/// Whether very strong lights take most of what they reach in `view` past white, as those in real candela or lux do.
///
/// # Errors
/// As [`Renderer::render`].
pub fn is_burnt_out(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    settings: &Settings,
) -> Result<bool, RenderError> {
    /// Lights that were set by eye are weaker than this, so most scenes need no second look.
    const VERY_STRONG: f32 = 100.0;
    let mut lights = scene.nodes().filter_map(|(_, node)| node.light.as_deref());
    if settings.look != Look::Lit
        || uses_studio(scene, settings)
        || !lights.any(|light| light.colour.max_element() > VERY_STRONG)
    {
        return Ok(false);
    }
    let (view, settings) = reduced(view, settings, 128);
    let mut bare = scene.clone();
    bare.overlays.clear();
    let mut brightness = |lights| {
        let picture = renderer.render(
            &bare,
            &view.camera,
            &Settings {
                lights,
                background: Colour::BLACK,
                ..settings
            },
        )?;
        Ok::<Vec<u8>, RenderError>(
            picture
                .pixels()
                .map(|pixel| pixel[0].max(pixel[1]).max(pixel[2]))
                .collect(),
        )
    };
    // What is white in the studio too, such as a lamp or a sky, is so by its own colour.
    let (own, studio) = (
        brightness(LightChoice::Scene)?,
        brightness(LightChoice::Studio)?,
    );
    let lit = || {
        own.iter()
            .zip(&studio)
            .filter(|&(&own, &studio)| own > 0 && studio < u8::MAX)
    };
    Ok(2 * lit().filter(|&(&own, _)| own == u8::MAX).count() > lit().count())
}

pub(super) fn uses_studio(scene: &Scene, settings: &Settings) -> bool {
    let has_lights = || scene.nodes().any(|(_, node)| node.light.is_some());
    settings.lights == LightChoice::Studio || settings.lights == LightChoice::Auto && !has_lights()
}
