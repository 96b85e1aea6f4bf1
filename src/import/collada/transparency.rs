//! `<transparent>` and `<transparency>`, which exporters interpret in different ways.
//!
//! With a colour or texel t and a factor f, the four modes give these opacities:
//!
//! | A_ONE (the default) | A_ZERO      | RGB_ONE          | RGB_ZERO             |
//! |---------------------|-------------|------------------|----------------------|
//! | t.a f               | 1 - t.a f   | luminance(t) f   | 1 - luminance(t) f   |

use super::asset::Exporter;
use super::document::Element;
use super::parameters::Parameters;
use crate::import::textures::{OpacityChannel, Usage};

/// Where a surface's opacity comes from.
pub(super) struct Transparency {
    /// Multiplies the opacity from `map`.
    pub opacity: f32,
    pub map: OpacityMap,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OpacityMap {
    None,
    /// The alpha channel of the base colour's texture.
    BaseAlpha,
    /// The `<transparent>` texture, with this usage.
    Own(Usage),
}

/// Which image `<transparent>` has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Image {
    None,
    SameAsBase,
    Other,
}

pub(super) fn read<'a>(
    shader: Element<'a>,
    exporter: &Exporter,
    parameters: &Parameters<'a>,
    image: Image,
) -> Transparency {
    let transparent = shader.child("transparent");

    let stated_mode = transparent.and_then(|transparent| transparent.attribute("opaque"));
    let mode = stated_mode.unwrap_or("A_ONE").to_ascii_uppercase();
    let by_luminance = mode.starts_with("RGB");
    let inverted = mode.ends_with("ZERO");
    let stated_factor = parameters
        .float(shader.child("transparency"))
        .map(|factor| factor.clamp(0.0, 1.0));

    let is_known_to_invert = exporter.is("fbx collada")
        || exporter
            .version_of("sketchup")
            .is_some_and(|version| version < (7, 1));
    let factor = match stated_factor {
        Some(factor) if is_known_to_invert && mode == "A_ONE" => {
            shader.warn(
                "this file's exporter writes <transparency> with the opposite meaning; it is inverted",
            );
            1.0 - factor
        }
        factor => factor.unwrap_or(1.0),
    };

    let channel = if by_luminance {
        OpacityChannel::Brightness
    } else {
        OpacityChannel::Either
    };
    let (opacity, map) = match image {
        // An image's luminance is never intended as its own opacity, so its alpha is used in any mode.
        Image::SameAsBase if inverted && by_luminance => (1.0, OpacityMap::BaseAlpha),
        Image::SameAsBase if !inverted && !by_luminance => (factor, OpacityMap::BaseAlpha),
        Image::SameAsBase | Image::Other if inverted => (
            1.0,
            OpacityMap::Own(Usage::Transparency {
                channel,
                amount: (factor * 255.0).round() as u8,
            }),
        ),
        Image::SameAsBase | Image::Other => (factor, OpacityMap::Own(Usage::Opacity(channel))),
        Image::None => {
            let [r, g, b, a] = parameters
                .colour(transparent)
                .unwrap_or([if inverted { 0.0 } else { 1.0 }; 4]);
            // The specification's weights, applied without a colour space conversion.
            let luminance = if r == g && g == b {
                r
            } else {
                0.212_671 * r + 0.715_160 * g + 0.072_169 * b
            };
            let amount = (if by_luminance { luminance } else { a } * factor).min(1.0);
            // SketchUp always uses the alpha channel of a texture.
            let map = if exporter.is("sketchup") {
                OpacityMap::BaseAlpha
            } else {
                OpacityMap::None
            };
            (if inverted { 1.0 - amount } else { amount }, map)
        }
    };
    if opacity == 0.0 && (stated_mode.is_none() || is_known_to_invert) {
        shader.warn("a material would be fully transparent, which some exporters write for opaque; it is drawn opaque");
        return Transparency { opacity: 1.0, map };
    }
    Transparency { opacity, map }
}
